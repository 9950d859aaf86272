"""A `TileModel` as JSON. Floats are written so that they are read back exactly."""

import json
from itertools import pairwise
from typing import Any

import numpy as np

from tilework.core.arrays import Array, Matrix, compute_offsets
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.tile_model import TileModel
from tilework.tiling.serialization.container import encode_json

_LINKS = "identity", "logistic"
_MIN_POSITIVE, _MAX_MAGNITUDE, _MAX_PROBABILITY = 1e-100, 1e100, np.nextafter(1, 0)


def encode_model(model: TileModel) -> bytes:
    tiles = [
        {
            "items": model.item_matrix.indices[start:end].tolist(),
            "densities": model.densities[start:end].tolist(),
            "item_evidence": model.item_evidence[start:end].tolist(),
            "prior": float(model.priors[tile]),
            "evidence": float(model.evidence[tile]),
            "background_density": float(model.background_densities[tile]),
        }
        for tile, (start, end) in enumerate(pairwise(model.item_matrix.indptr))
    ]
    return encode_json(
        {
            "link": _LINKS[model.is_logistic],
            "row_shape": model.row_shape,
            "item_rates": model.item_rates.tolist(),
            "item_offsets": model.item_offsets.tolist(),
            "tiles": tiles,
        }
    )


def decode_model(text: bytes, shown_items: RaggedArray, n_items: int) -> TileModel:
    """Validate everything that the kernels rely on. The model starts with `shown_items`."""
    content = json.loads(text)
    tiles = content["tiles"]
    item_matrix = _decode_item_matrix([tile["items"] for tile in tiles], n_items)
    leading = RaggedArray.from_matrix(item_matrix[: len(shown_items.offsets) - 1])
    if not all(map(np.array_equal, leading, shown_items)):
        raise ValueError("its model does not start with its tiles")

    def decode_by_tile(name: str, low: float, high: float) -> Array:
        return decode_numbers(name, [tile[name] for tile in tiles], len(tiles), low, high)

    def decode_by_item(name: str, low: float, high: float) -> Array:
        lists = (decode_numbers(name, t[name], len(t["items"]), low, high) for t in tiles)
        return np.concatenate([np.empty(0), *lists])

    if content["link"] not in _LINKS:
        raise ValueError(f"its link is not one of {_LINKS}")
    return TileModel(
        bool(_LINKS.index(content["link"])),
        float(
            decode_numbers("row_shape", [content["row_shape"]], 1, _MIN_POSITIVE, _MAX_MAGNITUDE)[0]
        ),
        decode_numbers("item_rates", content["item_rates"], n_items, _MIN_POSITIVE, _MAX_MAGNITUDE),
        decode_numbers("item_offsets", content["item_offsets"], n_items, 0, _MAX_MAGNITUDE),
        item_matrix,
        priors=decode_by_tile("prior", _MIN_POSITIVE, _MAX_PROBABILITY),
        evidence=decode_by_tile("evidence", -_MAX_MAGNITUDE, _MAX_MAGNITUDE),
        background_densities=decode_by_tile("background_density", 0, 1),
        densities=decode_by_item("densities", _MIN_POSITIVE, _MAX_PROBABILITY),
        item_evidence=decode_by_item("item_evidence", -_MAX_MAGNITUDE, _MAX_MAGNITUDE),
    )


def decode_numbers(name: str, values: Any, length: int, low: float, high: float) -> Array:
    numbers = np.array(values, np.float64)
    if numbers.shape != (length,) or not ((low <= numbers) & (numbers <= high)).all():
        raise ValueError(f"its {name} is not {length:,} numbers from {low:g} to {high:g}")
    return numbers


def _decode_item_matrix(itemsets: list[list[int]], n_items: int) -> Matrix:
    for items in itemsets:
        is_integral = all(type(item) is int for item in items)
        if not is_integral or not all(a < b for a, b in pairwise([-1, *items, n_items])):
            raise ValueError(f"a model tile's items are not ascending indices below {n_items:,}")
    offsets = compute_offsets(np.array(list(map(len, itemsets)), np.int64))
    indices = np.array([item for items in itemsets for item in items], np.uint32)
    return RaggedArray(offsets, indices).to_matrix(n_items)

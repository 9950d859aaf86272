"""The fields of the current format version, as docs/format.md specifies them."""

import json

from tilework.core.arrays import Matrix
from tilework.core.transactions import MAX_NONZEROS, ReadMetadata, Transactions, validate_size
from tilework.tiling.model.coverage import count_cells
from tilework.tiling.model.measured_tiling import MeasuredTiling, subtract_from_tiles
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.tile_names import TileNames
from tilework.tiling.model.tiles import Tiles
from tilework.tiling.serialization.container import Fields, encode_json
from tilework.tiling.serialization.index_lists import (
    decode_cells,
    decode_tiles,
    encode_cells,
    encode_tiles,
)
from tilework.tiling.serialization.labels import (
    decode_labels,
    decode_options,
    encode_labels,
    encode_options,
    encode_value,
)
from tilework.tiling.serialization.model_field import decode_model, decode_numbers, encode_model

VERSION_1_FIELD_NAMES = {
    *("format", "version", "sha256", "shape", "figures", "options", "reading", "row_labels"),
    *("item_labels", "item_codes", "tiles", "uncovered", "covered", "false_positives"),
}
FIELD_NAMES = VERSION_1_FIELD_NAMES | {"model", "stability", "unknown", "tile_names"}
_NO_CELLS = encode_json({"items": [], "rows": []})


def encode_tiling(tiling: MeasuredTiling) -> Fields:
    """The fields, in file order."""
    data = tiling.data
    reading = {
        "description": data.reading.description,
        "options": encode_options(data.reading.options),
    } | ({"column_names": data.reading.column_names} if any(data.reading.column_names) else {})
    fields = {
        "shape": encode_json(data.shape),
        "figures": encode_json(_get_metrics(tiling)),
        "options": encode_json(encode_options(tiling.options)),
        "reading": encode_json(reading),
        "row_labels": encode_json(encode_labels(data.row_labels)),
        "item_labels": encode_json(encode_labels(data.item_labels)),
        "tiles": encode_tiles(tiling.rows_by_tile, tiling.item_matrix),
        "tile_names": _encode_names(tiling.names),
        "uncovered": encode_cells(tiling.select_nonzeros(covered=False)),
    }
    if data.has_item_names:
        fields["item_codes"] = encode_json(list(map(encode_value, data.item_codes)))
    # Either set of cells determines the other, so the smaller one is saved.
    if tiling.false_positives > tiling.covered:
        fields["covered"] = encode_cells(tiling.select_nonzeros(covered=True))
    elif tiling.false_positives:
        others = data.matrix + data.unknown_matrix
        cells = subtract_from_tiles(tiling.row_matrix, tiling.item_matrix, others)
        fields["false_positives"] = encode_cells(cells)
    else:
        fields["false_positives"] = _NO_CELLS
    if data.n_unknown:
        fields["unknown"] = encode_cells(data.unknown_matrix)
    if tiling.model is not None:
        fields["model"] = encode_model(tiling.model)
    if tiling.stability is not None:
        fields["stability"] = encode_json(tiling.stability.tolist())
    return fields


def decode_tiling(fields: Fields) -> MeasuredTiling:
    """Rebuild the data and recount the metrics. Long fields are popped, to free their text."""
    n_rows, n_items = json.loads(fields["shape"])
    validate_size(n_rows, n_items, 0)
    shape = n_rows, n_items
    tiles, reading = decode_tiles(fields.pop("tiles"), shape), json.loads(fields["reading"])
    row_title, item_title = map(str, reading.get("column_names", ("", "")))
    unknown = decode_cells(fields.pop("unknown", _NO_CELLS), shape)
    data = Transactions(
        _decode_covered(fields, tiles, unknown) + decode_cells(fields.pop("uncovered"), shape),
        decode_labels(json.loads(fields.pop("row_labels"))),
        decode_labels(json.loads(fields.pop("item_labels"))),
        ReadMetadata(
            reading["description"], decode_options(reading["options"]), (row_title, item_title)
        ),
        decode_labels(json.loads(fields.pop("item_codes", b"null"))),
    ).with_unknown(unknown)
    options = decode_options(json.loads(fields["options"]))
    may_lack_rows = bool(Policy.from_saved(data, options).given_tiles)
    may_lack_rows |= options.get("method") == "tables"
    if not all(side.get_lengths().all() for side in tiles[may_lack_rows:]):
        raise ValueError("a tile has no rows or no items")
    model = decode_model(fields["model"], tiles.items, n_items) if "model" in fields else None
    tiling = MeasuredTiling(data, tiles, options, model=model)
    if "stability" in fields:
        values = json.loads(fields["stability"])
        tiling = tiling.with_stability(decode_numbers("stability", values, len(tiling), 0, 1))
    if "tile_names" in fields:
        tiling = tiling.with_names(_decode_names(fields["tile_names"], len(tiling)))
    if _get_metrics(tiling) != json.loads(fields["figures"]):
        raise ValueError("its figures differ from those recounted from its tiles")
    return tiling


def _encode_names(names: TileNames) -> bytes:
    given = [tile for tile, is_default in enumerate(names.is_default) if not is_default]
    return encode_json({"names": names.texts, "given": given, "retired": names.retired})


def _decode_names(text: bytes, n_tiles: int) -> TileNames:
    content = json.loads(text)
    texts, given = content["names"], set(content["given"])
    is_text = all(isinstance(name, str) and name for name in texts + content["retired"])
    if not (is_text and isinstance(texts, list) and len(texts) == n_tiles):
        raise ValueError(f"its tile_names are not {n_tiles:,} texts")
    names = TileNames.from_given(texts, texts, content["retired"])
    return names._replace(is_default=tuple(tile not in given for tile in range(n_tiles)))


def _decode_covered(fields: Fields, tiles: Tiles, unknown: Matrix) -> Matrix:
    """The nonzeros inside the tiles."""
    shape = unknown.shape
    if "covered" in fields:
        return decode_cells(fields.pop("covered"), shape)
    others = decode_cells(fields.pop("false_positives"), shape) + unknown
    if count_cells(tiles, shape) - others.nnz > MAX_NONZEROS:
        raise ValueError(f"its tiles contain more than the limit of {MAX_NONZEROS:,} ones")
    row_matrix = tiles.rows.to_matrix(shape[0]).T.tocsr()
    return subtract_from_tiles(row_matrix, tiles.items.to_matrix(shape[1]), others)


def _get_metrics(tiling: MeasuredTiling) -> dict[str, int]:
    return {
        "ones": tiling.data.n_ones,
        "cost": tiling.cost,
        "covered": tiling.covered,
        "false_positives": tiling.false_positives,
    }

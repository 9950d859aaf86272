"""The move that splits a tile in two, along the first principal component of its cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.tiling.discovery.moves import (
    TileFitter,
    Tiles,
    accept_if_better,
    build_uniform_start,
    fit_jointly,
)
from tilework.tiling.discovery.observations import Observations
from tilework.tiling.discovery.tile_fit import MIN_TILE_ITEMS, FittedTile, TileStart

_MIN_ROWS, _MAX_SAMPLED_ROWS = 6, 300
_POWER_ITERATIONS = 6
_VARIANCE_FLOOR = 0.05  # Keeps the rare zeros of a nearly constant item from dominating.
_MIN_EIGENVALUE_RATIO = 0.95  # To the Marchenko-Pastur edge of independent items.
_MIN_RELATIVE_LOADING = 0.5  # Of an item in the group that leaves, to the highest loading.
_MIN_RELATIVE_DENSITY = 0.5  # Of an item in one part of the rows, to that in the other part.
_DENSITY_RANGE = 0.2, 0.95  # That a part's fit starts in.


class _Component(NamedTuple):
    loadings: Array  # For each item. The largest in magnitude is positive.
    is_positive: Array  # For each sampled row, by its score.


def split_tile(fitter: TileFitter, old: Tiles) -> Tiles | None:
    """Replace a tile by a pair of tiles with more evidence."""
    tile = old[0]
    if len(tile.items) <= MIN_TILE_ITEMS or len(tile.rows) < _MIN_ROWS:
        return None
    cells = _sample_cells(fitter.inputs.data, tile)
    component = _find_component(cells)
    if component is None:
        return None
    candidates = [
        fit_jointly(fitter, old, starts)
        for starts in _propose_pairs(tile.parameters, cells, component)
        if min(len(start.items) for start in starts) >= MIN_TILE_ITEMS
    ]
    return accept_if_better(fitter, old, *candidates)


def _propose_pairs(
    tile: TileStart, cells: Array, component: _Component
) -> Iterator[tuple[TileStart, TileStart]]:
    """A group of items leaves to a nested tile. Or the rows are divided, and may share items."""
    parts = component.is_positive, ~component.is_positive
    densities = [cells[part].mean(axis=0) for part in parts]

    def build_part(index: int, has_item: Array) -> TileStart:
        density = float(np.clip(densities[index][has_item].mean(), *_DENSITY_RANGE))
        return build_uniform_start(tile.items[has_item], density, tile.prior * parts[index].mean())

    is_left = component.loadings < _MIN_RELATIVE_LOADING * component.loadings.max()
    rest = tile._replace(items=tile.items[is_left], densities=tile.densities[is_left])
    yield rest, build_part(0, ~is_left)
    min_densities = _MIN_RELATIVE_DENSITY * np.maximum(*densities)
    has_items = [each >= min_densities for each in densities]
    if not any(has_item.all() or not has_item.any() for has_item in has_items):
        yield build_part(0, has_items[0]), build_part(1, has_items[1])


def _find_component(cells: Array) -> _Component | None:
    """The first principal component, if it is stronger than independent items would give."""
    means = cells.mean(axis=0)
    standardized = (cells - means) / np.sqrt(means * (1 - means) + _VARIANCE_FLOOR)
    # `einsum` uses no BLAS, whose threads could change the rounding.
    scores = standardized[:, np.argmax(np.einsum("ij,ij->j", standardized, standardized))]
    for _ in range(_POWER_ITERATIONS):
        loadings = np.einsum("i,ij->j", scores / (np.sqrt((scores**2).sum()) + 1e-30), standardized)
        scores = np.einsum("ij,j->i", standardized, loadings)
    if (loadings**2).sum() < _MIN_EIGENVALUE_RATIO * np.sqrt(cells.shape).sum() ** 2:
        return None
    sign = np.sign(loadings[np.argmax(np.abs(loadings))])
    return _Component(sign * loadings, sign * scores > 0)


def _sample_cells(data: Observations, tile: FittedTile) -> Array:
    """Some of the tile's rows × its items, as 0.0 and 1.0. Rows are in a random order."""
    rows, entries = tile.rows[:_MAX_SAMPLED_ROWS], tile.messages.entries
    entries = entries[data.by_item.indices[entries] <= rows[-1]]
    entry_rows = data.by_item.indices[entries]
    positions = np.searchsorted(rows, entry_rows)
    is_sampled = rows[positions] == entry_rows
    columns = np.searchsorted(data.by_item.offsets[tile.items], entries[is_sampled], "right") - 1
    cells = np.zeros((len(rows), len(tile.items)))
    cells[positions[is_sampled], columns] = 1
    return cells

"""Find a tile so dominant that the rates of its rows and items mimic it.

No fit at those rates can find such an *absorbed* tile, so it is grown on a flat background. There,
long rows and popular items look like a tile too. The two differ outside the tile: long rows have
more of the other items as well, and a real tile's rows do not.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.tiling.discovery.background import (
    Background,
    compute_probabilities,
    estimate_cell_counts,
)
from tilework.tiling.discovery.moves import TileFitter, grow_seed
from tilework.tiling.discovery.observations import UNKNOWN_RATE, Observations
from tilework.tiling.discovery.tile_fit import FittedTile

_MIN_ITEM_COUNT = 3
_MIN_UNKNOWN_RATE = 0.99 * UNKNOWN_RATE  # Adding and removing tiles rounds it.
_MIN_COVERING_RATE = 0.1  # A nonzero with this much from other tiles is not counted.
# The rows' other nonzeros must be this far below what their rates predict, by ratio and in standard
# deviations, and at most this multiple of what the remaining rows have.
_MAX_PREDICTED_RATIO, _MIN_DEVIATIONS, _MAX_PEER_RATIO = 0.85, 2.5, 2.5
# A *dominant* tile has this many nonzeros in each row, and this fraction of those in no other tile.
_MIN_DOMINANT_WIDTH, _MIN_DOMINANT_FRACTION = 25, 0.25


def allows_dominant_tile(data: Observations) -> bool:
    lengths = data.by_row.get_lengths()
    long_row_nonzeros = lengths[lengths >= _MIN_DOMINANT_WIDTH].sum()
    return bool(long_row_nonzeros >= _MIN_DOMINANT_FRACTION * lengths.sum())


def _is_dominant(data: Observations, tile: FittedTile) -> bool:
    nonzero_count = len(tile.messages.entries)
    uncovered_count = np.count_nonzero(data.tile_rates < _MIN_COVERING_RATE)
    is_wide = nonzero_count >= _MIN_DOMINANT_WIDTH * len(tile.rows)
    return bool(is_wide and nonzero_count >= _MIN_DOMINANT_FRACTION * uncovered_count)


def grow_absorbed_tile(
    fitter: TileFitter, anchor: int, seed: np.void, flat_background: Background, only_dominant: bool
) -> FittedTile | None:
    data, background = fitter.inputs.data, fitter.inputs.background
    tile = grow_seed(fitter.with_background(flat_background), anchor, seed, None)
    if not tile.is_supported or len(tile.items) < _MIN_ITEM_COUNT:
        return None
    if only_dominant and not _is_dominant(data, tile):
        return None
    observed, peer_count = _count_other_nonzeros(data, tile)
    peer_estimate = (peer_count + 1) * len(tile.rows) / max(data.n_rows - len(tile.rows), 1)
    # With offsets for all other items, the row rates would be free to mimic the tile exactly.
    proportional = background._replace(
        item_rates=background.item_rates + background.item_offsets,
        item_offsets=np.zeros(data.n_items),
    )
    other_items = np.delete(np.arange(data.n_items), tile.items)
    predicted, total = (
        _estimate_known_count(data, proportional, rows, other_items)
        for rows in (tile.rows, np.arange(data.n_rows))
    )
    variance = predicted * max(1 - predicted / max(total, 1e-9), 0)  # Binomial, given the total.
    limit = min(
        _MAX_PREDICTED_RATIO * predicted,
        predicted - _MIN_DEVIATIONS * np.sqrt(variance),
        _MAX_PEER_RATIO * peer_estimate,
    )
    return tile if observed < limit else None


def _estimate_known_count(
    data: Observations, background: Background, rows: Array, items: Array
) -> float:
    """The expected nonzeros of the background in the known cells of `rows` × `items`."""
    count = estimate_cell_counts(background, rows, items)
    if not data.unknown_counts.any():
        return count
    entries = np.flatnonzero(data.tile_rates > _MIN_UNKNOWN_RATE)
    entry_rows = data.by_item.indices[entries]
    entry_items = np.searchsorted(data.by_item.offsets, entries, "right") - 1
    is_inside = np.isin(entry_rows, rows) & np.isin(entry_items, items)
    unknown = compute_probabilities(background, background.row_rates[entry_rows], entry_items)
    return max(count - float(unknown[is_inside].sum()), 0.0)


def _count_other_nonzeros(data: Observations, tile: FittedTile) -> tuple[int, int]:
    """The nonzeros of other items that no tile covers: in the tile's rows, and in the rest."""
    is_counted = data.tile_rates < _MIN_COVERING_RATE
    for item in tile.items:
        is_counted[data.by_item.offsets[item] : data.by_item.offsets[item + 1]] = False
    is_member = np.zeros(data.n_rows, np.bool_)
    is_member[tile.rows] = True
    inside_count = int(np.count_nonzero(is_counted & is_member[data.by_item.indices]))
    return inside_count, int(np.count_nonzero(is_counted)) - inside_count

"""The selection of highlighted tiles and their colors, shared by the figure and the report."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.validation import validate_integer
from tilework.presentation.text.summary import find_patterns
from tilework.tiling.model.measured_tiling import MeasuredTiling

# From the color-blind-safe palettes of Okabe and Ito and of Paul Tol.
# No 12 colors are all pairwise distinguishable, so tiles are also labeled with their indices.
TILE_COLORS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#DDCC77", "#AA4499"),
)
OTHER_TILES_COLOR, FALSE_NEGATIVE_COLOR = "#8496B0", "#BDB6AC"
UNKNOWN_COLOR = "#F0E442"  # Gray would pass for sparse false negatives.
_MIN_LEFTOVER_COVERAGE = 0.01  # The fraction of the nonzeros that a highlighted leftover must add.
_MAJOR_COVERAGE = 0.2  # A discovered tile that adds this much comes first, whatever its evidence.


def select_highlighted_tiles(tiling: MeasuredTiling, max_tiles: int) -> Array:
    """Up to `max_tiles` tile indices, ascending: the first patterns, and then leftovers.

    Negligible leftovers are excluded, unless there are no other tiles. A tile without rows has no
    cell to color, and is always excluded.
    """
    is_leftover = np.ones(len(tiling), bool)
    is_leftover[find_patterns(tiling)] = False
    min_added = _MIN_LEFTOVER_COVERAGE * tiling.data.n_ones
    is_negligible = is_leftover & (tiling.added_counts < min_added)
    is_major = tiling.added_counts >= _MAJOR_COVERAGE * tiling.data.n_ones
    ranked = np.lexsort((~is_major & (tiling.model is not None), is_leftover))
    ranked = ranked[np.diff(tiling.rows_by_tile.indptr)[ranked] > 0]
    ranked = ranked if is_negligible[ranked].all() else ranked[~is_negligible[ranked]]
    return np.sort(ranked[: validate_integer("max_tiles", max_tiles)])

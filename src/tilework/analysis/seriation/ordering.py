"""Order both axes of a tiling, and measure the result."""

from typing import NamedTuple

import numpy as np

from tilework.analysis.seriation.axis_order import AxisOrder, align_with_diagonal, compute_spans
from tilework.analysis.seriation.placement import order_by_count, order_by_pattern, order_indices
from tilework.core.arrays import Array, as_read_only, invert_permutation
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.measured_tiling import MeasuredTiling


class MatrixOrder(NamedTuple):
    rows: Array  # Row indices, from top to bottom.
    items: Array  # Item indices, from left to right.
    tiles: Array  # The indices of the tiles that the order is for.
    visual_cost: int
    fragments: int


def order_matrix(tiling: MeasuredTiling, tile_indices: Array) -> MatrixOrder:
    """Order the rows and the items for these tiles, with the first toward the top left.

    A tile without rows occupies no cell, so it is ignored on both axes.
    """
    matrix, (n_rows, n_items) = tiling.data.matrix, tiling.data.shape
    nonempty = tile_indices[np.diff(tiling.rows_by_tile.indptr)[tile_indices] > 0]
    tile_rows, tile_items = tiling.rows_by_tile[nonempty], tiling.item_matrix[nonempty]
    row_axis = AxisOrder.from_tiles(RaggedArray.from_matrix(tile_rows), n_rows)
    item_axis = AxisOrder.from_tiles(RaggedArray.from_matrix(tile_items), n_items)
    if len(nonempty):
        row_axis, item_axis = align_with_diagonal(row_axis, item_axis)

    by_item = RaggedArray.from_matrix(matrix).transpose(n_items)
    items = order_indices(item_axis, by_item.to_matrix(n_rows), tile_rows, order_by_count(by_item))
    rows = order_indices(row_axis, matrix, tile_items, order_by_pattern(matrix, items))

    metrics = _measure_order(row_axis.tiles, rows), _measure_order(item_axis.tiles, items)
    visual_cost, fragments = np.add(*metrics).tolist()
    rows, items, tiles = (as_read_only(array, np.int64) for array in (rows, items, tile_indices))
    return MatrixOrder(rows, items, tiles, visual_cost, fragments)


def _measure_order(tiles: RaggedArray, order: Array) -> tuple[int, int]:
    """Return the visual cost and the number of fragments on one axis."""
    ranks = invert_permutation(order)
    first, last = compute_spans(tiles, ranks)
    # The stride leaves an unused key between tiles, so that their fragments cannot join.
    keys = np.sort(tiles.get_list_indices() * (len(order) + 1) + ranks[tiles.indices])
    return int((last - first).sum()), int((np.diff(keys, prepend=-2) > 1).sum())

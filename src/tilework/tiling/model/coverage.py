"""Count what a list of tiles covers, without materializing their cells.

`data` lists each row's items. A nonzero is identified by its offset in `data.indices`.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, prefetch
from tilework.core.structures.heap import HEAP_ENTRY, heapify, pop_heap, sift_down
from tilework.core.structures.ragged_array import RaggedArray, bisect_left, get_list
from tilework.core.transactions import Transactions
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.tiles import Tiles

_PREFETCH_BATCH_SIZE = 16
_MAX_CACHED_NONZEROS = 1 << 18  # Up to this many fit in the CPU cache and need no prefetch.


class Coverage(NamedTuple):
    cover_counts: Array  # For each nonzero, the number of tiles that contain it.
    nonzero_counts: Array  # For each tile, the number of nonzeros inside it.
    added_counts: Array  # For each tile, the number of those that are in no earlier tile.


def measure_coverage(data: RaggedArray, tiles: Tiles) -> Coverage:
    n_tiles = tiles.count()
    coverage = Coverage(
        np.zeros(len(data.indices), np.int32),
        np.zeros(n_tiles, np.int64),
        np.zeros(n_tiles, np.int64),
    )
    _count_coverage(data, tiles, coverage, _allocate_row_buffer(data))
    return coverage


def measure_metrics(data: Transactions, tiles: Tiles) -> Metrics:
    covered = int(measure_coverage(RaggedArray.from_matrix(data.matrix), tiles).added_counts.sum())
    false_positives = count_false_positives(data, tiles, covered)
    return Metrics(tiles.count(), int(tiles.get_costs().sum()), covered, false_positives)


def count_false_positives(data: Transactions, tiles: Tiles, covered: int) -> int:
    """Count the zeros inside at least one tile, given the nonzeros."""
    unknown_count = measure_unknown_coverage(data, tiles).added_counts.sum()
    return count_cells(tiles, data.shape) - covered - int(unknown_count)


def measure_unknown_coverage(data: Transactions, tiles: Tiles) -> Coverage:
    """`measure_coverage`, of the unknown cells instead of the nonzeros."""
    if not data.n_unknown:
        return Coverage(np.empty(0, np.int32), *np.zeros((2, tiles.count()), np.int64))
    return measure_coverage(RaggedArray.from_matrix(data.unknown_matrix), tiles)


def count_cells(tiles: Tiles, shape: tuple[int, int]) -> int:
    """Count the cells inside at least one tile."""
    return int(count_cells_by_row(tiles, shape).sum())


def count_cells_by_row(tiles: Tiles, shape: tuple[int, int]) -> Array:
    """`count_cells` for each row. Rows with the same tiles share one computation."""
    row_tiles = tiles.rows.transpose(shape[0])
    representatives, row_groups = row_tiles.group_equal()
    sizes = np.zeros(len(representatives), np.int64)
    _count_union_sizes(row_tiles.take(representatives), tiles.items, np.full(shape[1], -1), sizes)
    return sizes.take(row_groups)


def drop_redundant_tiles(data: RaggedArray, tiles: Tiles) -> Tiles:
    """Drop tiles whose nonzeros are all in other tiles, in order of decreasing cost."""
    order = np.argsort(-tiles.get_costs(), kind="stable")
    is_required = np.ones(len(order), np.bool_)
    cover_counts = measure_coverage(data, tiles).cover_counts
    _mark_required_tiles(data, tiles, order, cover_counts, is_required, _allocate_row_buffer(data))
    return tiles.take(np.flatnonzero(is_required))


def order_by_added_coverage(data: RaggedArray, tiles: Tiles) -> Tiles:
    """Order the tiles greedily: each adds the most nonzeros to those before it."""
    queue, order = np.empty(tiles.count(), HEAP_ENTRY), np.empty(tiles.count(), np.int64)
    queue["key"] = -tiles.rows.get_lengths() * tiles.items.get_lengths()
    queue["id"] = range(len(queue))
    is_uncovered = np.ones(len(data.indices), np.bool_)
    _order_tiles_greedily(data, tiles, queue, is_uncovered, order, _allocate_row_buffer(data))
    return tiles.take(order)


def drop_inexact_rows(data: RaggedArray, tiles: Tiles) -> Tiles:
    """Keep in each tile only the rows that contain all of its items, which may be none."""
    return Tiles(tiles.rows.select_entries(find_exact_assignments(data, tiles)), tiles.items)


def find_exact_assignments(data: RaggedArray, tiles: Tiles) -> Array:
    """For each entry of `tiles.rows`, whether the row contains all items of the tile."""
    sizes = np.repeat(tiles.items.get_lengths(), tiles.rows.get_lengths())
    return np.asarray(count_assigned_nonzeros(data, tiles) == sizes)


def count_assigned_nonzeros(data: RaggedArray, tiles: Tiles) -> Array:
    """For each entry of `tiles.rows`, the number of the tile's items that the row contains."""
    counts = np.empty(len(tiles.rows.indices), np.int64)
    _count_row_nonzeros(data, tiles, counts, _allocate_row_buffer(data))
    return counts


def find_first_tiles(data: RaggedArray, tiles: Tiles) -> Array:
    """For each nonzero, the first tile that contains it, or -1."""
    first_tiles = np.full(len(data.indices), -1)
    _mark_first_tiles(data, tiles, first_tiles, _allocate_row_buffer(data))
    return first_tiles


def _allocate_row_buffer(data: RaggedArray) -> Array:
    """The branchless loops of `_find_nonzeros` write one element past their result."""
    return np.empty(data.get_lengths().max(initial=0) + 1, np.int64)


@inline
def _prefetch_rows(data: RaggedArray, rows: Array, index: int, values: Array) -> None:
    """In a loop over `rows`, prefetch the next batch's items, and their `values` by nonzero."""
    size = _PREFETCH_BATCH_SIZE
    if index % size == 0 and len(data.indices) > _MAX_CACHED_NONZEROS:
        for row in rows[index + 2 * size if index else 0 : index + 3 * size]:
            prefetch(data.offsets, np.int64(row))
        for row in rows[index + size if index else 0 : index + 2 * size]:
            for offset in data.offsets[row], data.offsets[row + 1] - 1:
                prefetch(data.indices, offset)
                prefetch(values, offset)


@inline
def _find_nonzeros(data: RaggedArray, row: int, items: Array, buffer: Array) -> int:
    """Write the offsets of the nonzeros in `row` × `items` to `buffer`. Return their number."""
    row_items, row_offset = get_list(data, row), data.offsets[row]
    n_matches = 0
    if len(items) <= len(row_items):
        for item in items:
            index = min(bisect_left(row_items, item), len(row_items) - 1)
            buffer[n_matches] = row_offset + index
            n_matches += row_items[index] == item
    else:
        for index in range(len(row_items)):
            match = min(bisect_left(items, row_items[index]), len(items) - 1)
            buffer[n_matches] = row_offset + index
            n_matches += items[match] == row_items[index]
    return n_matches


@kernel
def _count_coverage(data: RaggedArray, tiles: Tiles, coverage: Coverage, buffer: Array) -> None:
    """Add each tile, in order, to the counts of `coverage`."""
    for tile in range(len(coverage.nonzero_counts)):
        rows, items = get_list(tiles.rows, tile), get_list(tiles.items, tile)
        for index, row in enumerate(rows):
            _prefetch_rows(data, rows, index, coverage.cover_counts)
            n_nonzeros = _find_nonzeros(data, row, items, buffer)
            coverage.nonzero_counts[tile] += n_nonzeros
            for nonzero in buffer[:n_nonzeros]:
                coverage.added_counts[tile] += coverage.cover_counts[nonzero] == 0
                coverage.cover_counts[nonzero] += 1


@kernel
def _mark_first_tiles(data: RaggedArray, tiles: Tiles, first_tiles: Array, buffer: Array) -> None:
    for tile in range(len(tiles.rows.offsets) - 2, -1, -1):
        items = get_list(tiles.items, tile)
        for row in get_list(tiles.rows, tile):
            for nonzero in buffer[: _find_nonzeros(data, row, items, buffer)]:
                first_tiles[nonzero] = tile


@kernel
def _count_row_nonzeros(data: RaggedArray, tiles: Tiles, counts: Array, buffer: Array) -> None:
    for tile in range(len(tiles.rows.offsets) - 1):
        items = get_list(tiles.items, tile)
        for offset in range(tiles.rows.offsets[tile], tiles.rows.offsets[tile + 1]):
            row = tiles.rows.indices[offset]
            counts[offset] = _find_nonzeros(data, row, items, buffer)


@kernel
def _count_union_sizes(
    group_tiles: RaggedArray, tile_items: RaggedArray, visit_stamps: Array, sizes: Array
) -> None:
    """For each group, count the distinct items of its tiles."""
    for group in range(len(sizes)):
        for tile in get_list(group_tiles, group):
            for item in get_list(tile_items, tile):
                sizes[group] += visit_stamps[item] != group
                visit_stamps[item] = group


@kernel
def _mark_required_tiles(
    data: RaggedArray,
    tiles: Tiles,
    order: Array,
    cover_counts: Array,
    is_required: Array,
    buffer: Array,
) -> None:
    """A tile is required if it alone covers some nonzero. Others leave `cover_counts` at once."""
    for tile in order:
        rows, items = get_list(tiles.rows, tile), get_list(tiles.items, tile)
        has_exclusive_nonzero = False
        for row in rows:
            for nonzero in buffer[: _find_nonzeros(data, row, items, buffer)]:
                has_exclusive_nonzero |= cover_counts[nonzero] == 1
            if has_exclusive_nonzero:
                break
        is_required[tile] = has_exclusive_nonzero
        if not has_exclusive_nonzero:
            for row in rows:
                for nonzero in buffer[: _find_nonzeros(data, row, items, buffer)]:
                    cover_counts[nonzero] -= 1


@kernel
def _order_tiles_greedily(
    data: RaggedArray, tiles: Tiles, queue: Array, is_uncovered: Array, order: Array, buffer: Array
) -> None:
    """Lazy greedy: gains never increase, so a tile still at the top after an update is the best."""
    n_queued = len(queue)
    heapify(queue, n_queued)
    while n_queued:
        tile, gain = queue[0].id, 0
        rows, items = get_list(tiles.rows, tile), get_list(tiles.items, tile)
        for index, row in enumerate(rows):
            _prefetch_rows(data, rows, index, is_uncovered)
            for nonzero in buffer[: _find_nonzeros(data, row, items, buffer)]:
                gain += is_uncovered[nonzero]
        sift_down(queue, n_queued, 0, -float(gain), tile)
        if queue[0].id == tile:
            order[len(queue) - n_queued] = tile
            n_queued = pop_heap(queue, n_queued)
            for row in rows:
                for nonzero in buffer[: _find_nonzeros(data, row, items, buffer)]:
                    is_uncovered[nonzero] = False

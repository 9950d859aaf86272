"""Count very many itemsets in sparse data, by *prefix group*: the sets with one rarest item.

Intersecting bitmaps for each set takes time proportional to sets × rows. One scan of the rows that
contain the rarest item serves the whole group.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.jit import kernel, prefetch, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.bits import NO_BITS, ONE, get_bit_mask
from tilework.core.structures.ragged_array import RaggedArray, contains_index, get_list

UNCOUNTED = -1
_GROUPS_PER_CALL = 64
_TRIAL_ROWS = 100  # A scan may be this many rows behind the pace of the bitmap method.
_PREFETCH_DISTANCE = 8  # In rows.
# Estimated nanoseconds.
_WORK_PER_ROW, _WORK_PER_SCANNED_ITEM, _WORK_PER_SUBSET_TEST = 20, 3, 10
_WORK_PER_BINARY_SEARCH, _WORK_PER_SPARSE_WORD = 30, 10


class _CountingIndex(NamedTuple):
    rows: RaggedArray
    rows_by_item: RaggedArray
    weights: Array  # int64, for each row. Empty if the rows are unweighted.
    sets: RaggedArray  # Sorted by their rarest item, and then by their second rarest.
    group_offsets: Array  # For each item, the first set in which it is the rarest.
    second_items: Array  # For each set, its second rarest item, or else its only one.
    signatures: Array  # For each set, its items folded into one word: a quick subset test.
    counts: Array


class _Workspace(NamedTuple):
    # For each item, the group's range of sets in which it is second rarest. Zero between groups.
    range_starts: Array
    range_ends: Array
    last_rows: Array  # For each item, the last scanned row that contained it.


def count_prefix_groups(
    rows: RaggedArray, n_items: int, sets: RaggedArray, weights: Array | None, threads: int
) -> Array:
    """Each set's count, or UNCOUNTED where bitmaps are faster. No set may be empty."""
    rows_by_item = rows.transpose(n_items)
    rarest_items, second_items = _find_two_rarest(sets, rows_by_item.get_lengths())
    order = np.argsort(rarest_items << 32 | second_items)
    sets = sets.take(order)
    index = _CountingIndex(
        rows,
        rows_by_item,
        np.empty(0, np.int64) if weights is None else weights,
        sets,
        compute_offsets(np.bincount(rarest_items, minlength=n_items)),
        second_items[order],
        np.bitwise_or.reduceat(ONE << (sets.indices & 63), sets.offsets[:-1]),
        np.zeros(len(order), np.int64),
    )

    def count_chunks(starts: Iterator[int]) -> Iterator[None]:
        range_starts, range_ends = np.zeros((2, n_items), np.uint32)
        workspace = _Workspace(range_starts, range_ends, np.full(n_items, -1, np.int32))
        for start in starts:
            _count_groups(start, min(start + _GROUPS_PER_CALL, n_items), index, workspace)
            yield

    distribute_tasks(range(0, n_items, _GROUPS_PER_CALL), count_chunks, threads)
    counts = np.empty_like(index.counts)
    counts[order] = index.counts
    return counts


def _find_two_rarest(sets: RaggedArray, item_counts: Array) -> tuple[Array, Array]:
    keys, lengths = item_counts[sets.indices] << 32 | sets.indices, sets.get_lengths()
    rarest = np.minimum.reduceat(keys, sets.offsets[:-1])
    keys[keys == np.repeat(rarest, lengths)] |= 1 << 62  # Now last, unless it is the only item.
    return rarest & 0xFFFFFFFF, np.minimum.reduceat(keys, sets.offsets[:-1]) & 0xFFFFFFFF


@kernel
def _count_groups(
    first_item: int, end_item: int, index: _CountingIndex, workspace: _Workspace
) -> None:
    """Count the prefix groups of these items, where a scan beats the bitmaps' estimated work."""
    n_words = len(index.rows.offsets) // 64
    for rarest in range(first_item, end_item):
        start, end = index.group_offsets[rarest], index.group_offsets[rarest + 1]
        for set_index in range(start, end):
            second = index.second_items[set_index]
            if not workspace.range_ends[second]:
                workspace.range_starts[second] = set_index
            workspace.range_ends[second] = set_index + 1
        rows = get_list(index.rows_by_item, rarest)
        work_per_set = n_words if 2 * len(rows) >= n_words else _WORK_PER_SPARSE_WORD * len(rows)
        is_counted = _scan_rows(rows, start, end, (end - start) * work_per_set, index, workspace)
        for set_index in range(start, end):
            second = index.second_items[set_index]
            workspace.range_starts[second] = workspace.range_ends[second] = 0
            if not is_counted:
                index.counts[set_index] = UNCOUNTED


@subroutine
def _scan_rows(
    rows: Array, start: int, end: int, max_work: int, index: _CountingIndex, workspace: _Workspace
) -> bool:
    """Count sets `start` to `end` in `rows`. Return False once on course to exceed `max_work`."""
    work, last = 0, len(rows) - 1
    search_work = _WORK_PER_BINARY_SEARCH * (index.sets.offsets[end] - index.sets.offsets[start])
    for position, row in enumerate(rows):
        prefetch(index.rows.offsets, np.int64(rows[min(position + 2 * _PREFETCH_DISTANCE, last)]))
        later_row = np.int64(rows[min(position + _PREFETCH_DISTANCE, last)])
        prefetch(index.rows.indices, index.rows.offsets[later_row])
        prefetch(index.rows.indices, index.rows.offsets[later_row + 1] - 1)
        items, absent_bits = get_list(index.rows, row), ~NO_BITS
        scan_work = _WORK_PER_SCANNED_ITEM * len(items)
        work += _WORK_PER_ROW + min(scan_work, search_work)
        if work > max_work * min(1.0, (position + _TRIAL_ROWS) / len(rows)):
            return False
        weight = index.weights[row] if len(index.weights) else 1
        if search_work < scan_work:
            _search_long_row(row, weight, start, end, index)
            continue
        for item in items:
            workspace.last_rows[item] = row
            absent_bits &= ~get_bit_mask(item)
        for item in items:
            work += int(np.int64(workspace.range_ends[item] - workspace.range_starts[item])) // 2
            for set_index in range(workspace.range_starts[item], workspace.range_ends[item]):
                if not index.signatures[set_index] & absent_bits:
                    is_subset = True
                    for other in get_list(index.sets, set_index):
                        is_subset &= workspace.last_rows[other] == row
                    index.counts[set_index] += weight * is_subset
                    work += _WORK_PER_SUBSET_TEST
    return True


@subroutine
def _search_long_row(row: int, weight: int, start: int, end: int, index: _CountingIndex) -> None:
    """Test the sets by binary search. Scanning the row for each of its items is quadratic."""
    for set_index in range(start, end):
        for item in get_list(index.sets, set_index):
            if not contains_index(index.rows, row, item):
                break
        else:
            index.counts[set_index] += weight

"""Count given itemsets, by intersecting their items' bitmaps."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.bits import ONE, Word, count_trailing_zeros, popcount
from tilework.core.structures.item_bitmaps import (
    ItemBitmaps,
    build_item_bitmaps,
    get_item_words,
    intersect_item_bitmaps,
)
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.mining.counting.prefix_groups import UNCOUNTED, count_prefix_groups

_WORDS_PER_CALL = 1 << 22
_MIN_BLOCK_ROWS = 100_000
_MIN_SETS_TO_MERGE_ROWS = 2000
_MIN_MERGE_RATIO = 8  # Weighted counting is slower, so merging must divide the rows by this.
_MIN_WORK_FOR_PREFIX_GROUPS = 1e11  # Sets × rows.
_MIN_NONZEROS_PER_LIST = 50  # Each block costs a little for each set and each item.


class CountingWorkspace(NamedTuple):
    """What one thread needs to count an itemset in the data."""

    bitmaps: ItemBitmaps
    weights: Array  # int64, for each row. Empty if the rows are unweighted.
    word_indices: Array  # Scratch for `intersect_item_bitmaps`.
    row_bits: Array

    @classmethod
    def allocate(cls, bitmaps: ItemBitmaps, weights: Array | None) -> Self:
        scratch = np.empty(bitmaps.n_words, np.uint32), np.empty(bitmaps.n_words, np.uint64)
        # A result's weights are read-only, which would compile each kernel a second time.
        writable = (
            np.empty(0, np.int64) if weights is None else np.require(weights, requirements="W")
        )
        return cls(bitmaps, writable, *scratch)


def count_in_matrix(
    matrix: Matrix, sets: RaggedArray, weights: Array | None, threads: int
) -> Array:
    """Each set's count. The index after the last item stands for an item that no row contains."""
    (row_count, item_count), lengths = matrix.shape, sets.get_lengths()
    counts = np.where(lengths, 0, row_count if weights is None else weights.sum())
    is_countable = lengths > 0
    if (is_unknown := sets.indices == item_count).any():
        is_countable[sets.get_list_indices()[is_unknown]] = False
    pending = np.flatnonzero(is_countable)
    if len(pending) > _MIN_SETS_TO_MERGE_ROWS:
        matrix, weights = _merge_duplicate_rows(matrix, weights)
    if len(pending) * matrix.shape[0] > _MIN_WORK_FOR_PREFIX_GROUPS:
        rows = RaggedArray.from_matrix(matrix)
        counts[pending] = count_prefix_groups(
            rows, item_count, sets.take(pending), weights, threads
        )
        pending = np.flatnonzero(counts == UNCOUNTED)
        counts[pending] = 0
    for block in _split_row_blocks(matrix, len(pending)):
        bitmaps = build_item_bitmaps(matrix[block])
        _add_counts(
            counts, pending, sets, bitmaps, weights if weights is None else weights[block], threads
        )
    return counts


class BatchCounter:
    """Counts many batches of sets in one matrix, whose bitmaps it builds only once."""

    def __init__(self, matrix: Matrix, threads: int) -> None:
        self._matrix, self._threads = matrix, threads

    @cached_property
    def _bitmaps(self) -> ItemBitmaps:
        return build_item_bitmaps(self._matrix)

    def count_sets(self, sets: RaggedArray) -> Array:
        representatives, groups = sets.group_equal()  # Many rules share an itemset or a side.
        sets, (row_count, item_count) = sets.take(representatives), self._matrix.shape
        is_large = len(representatives) * row_count > _MIN_WORK_FOR_PREFIX_GROUPS
        if is_large or item_count in sets.indices:
            return count_in_matrix(self._matrix, sets, None, self._threads)[groups]
        counts = np.where(sets.get_lengths(), 0, row_count)
        pending = np.flatnonzero(sets.get_lengths())
        _add_counts(counts, pending, sets, self._bitmaps, None, self._threads)
        return counts[groups]


def _split_row_blocks(matrix: Matrix, n_sets: int) -> list[slice]:
    """Ranges of rows whose bitmaps fit in the processor's caches."""
    n_rows, n_items = matrix.shape
    n_blocks = min(
        n_rows // _MIN_BLOCK_ROWS, matrix.nnz // (_MIN_NONZEROS_PER_LIST * (n_sets + n_items) + 1)
    )
    cuts = [n_rows * block // n_blocks for block in range(1, n_blocks)]
    return [slice(*ends) for ends in pairwise([0, *cuts, None])]


def _merge_duplicate_rows(matrix: Matrix, weights: Array | None) -> tuple[Matrix, Array | None]:
    """Duplicate rows as weighted ones, if that leaves far fewer."""
    representatives, groups = RaggedArray.from_matrix(matrix).group_equal()
    if _MIN_MERGE_RATIO * len(representatives) > len(groups):
        return matrix, weights
    merged = np.zeros(len(representatives), np.int64)
    np.add.at(merged, groups, 1 if weights is None else weights)
    return matrix[representatives], merged


def get_sets_per_call(bitmaps: ItemBitmaps) -> int:
    """How many sets a kernel may count between two cancellation points."""
    return 1 + _WORDS_PER_CALL // (bitmaps.n_words + 256)


def _add_counts(
    counts: Array,
    pending: Array,
    sets: RaggedArray,
    bitmaps: ItemBitmaps,
    weights: Array | None,
    threads: int,
) -> None:
    sets_per_call = get_sets_per_call(bitmaps)

    def count_chunks(starts: Iterator[int]) -> Iterator[None]:
        workspace = CountingWorkspace.allocate(bitmaps, weights)
        for start in starts:
            _count_sets(sets, pending[start : start + sets_per_call], workspace, counts)
            yield

    distribute_tasks(range(0, len(pending), sets_per_call), count_chunks, threads)


@subroutine
def count_itemset(items: Array, workspace: CountingWorkspace) -> int:
    """The total weight of the rows that contain all `items`. There must be at least one."""
    if len(items) == 2 and not len(workspace.weights):
        first, second = (
            get_item_words(workspace.bitmaps, items[0]),
            get_item_words(workspace.bitmaps, items[1]),
        )
        if len(first) == len(second) == workspace.bitmaps.n_words:  # One pass, with no stores.
            total = 0
            for index in range(len(first)):
                total += popcount(first[index] & second[index])
            return total
    n_words = intersect_item_bitmaps(
        items, workspace.bitmaps, workspace.word_indices, workspace.row_bits
    )
    return count_workspace_rows(n_words, workspace)


@inline
def count_workspace_rows(n_words: int, workspace: CountingWorkspace) -> int:
    """The total weight of the rows in the first `n_words` words of `workspace.row_bits`."""
    total = 0
    if not len(workspace.weights):  # A loop of its own, so that it vectorizes.
        for rows in workspace.row_bits[:n_words]:
            total += popcount(rows)
        return total
    for index in range(n_words):
        rows, word_index = workspace.row_bits[index], workspace.word_indices[index]
        total += count_word_rows(rows, word_index, workspace.weights)
    return total


@inline
def count_word_rows(rows: Word, word_index: int, weights: Array) -> int:
    """The total weight of the rows in one word of a bitmap. `weights` may be empty."""
    if not len(weights):
        return popcount(rows)
    total = 0
    while rows:
        total += weights[64 * word_index + count_trailing_zeros(rows)]
        rows &= rows - ONE
    return total


@kernel
def _count_sets(
    sets: RaggedArray, pending: Array, workspace: CountingWorkspace, counts: Array
) -> None:
    for index in pending:
        counts[index] += count_itemset(get_list(sets, index), workspace)

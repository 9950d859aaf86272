"""Count within an itemset's *known rows*: those in which none of its items is unknown.

Items that are unknown in the same rows share one *representative*. An itemset's *pattern* is the
set of its items' representatives, so itemsets with equal patterns have the same known rows.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.jit import inline, inline_view, kernel
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.bits import NO_BITS
from tilework.core.structures.item_bitmaps import (
    ItemBitmaps,
    build_item_bitmaps,
    find_slot,
    intersect_item_bitmaps,
)
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.mining.counting.itemset_counts import (
    CountingWorkspace,
    count_itemset,
    count_word_rows,
    count_workspace_rows,
    get_sets_per_call,
)

_NO_REPRESENTATIVE = -1


class KnownRows(NamedTuple):
    """The known rows of some itemsets."""

    unknown_bitmaps: ItemBitmaps
    patterns: RaggedArray
    pattern_indices: Array  # For each itemset.
    counts: Array  # For each itemset, its known rows or the sum of their weights.

    @classmethod
    def from_itemsets(
        cls, sets: RaggedArray, unknown: Matrix, weights: Array | None, threads: int
    ) -> Self:
        counter = KnownRowCounter(unknown, weights, np.zeros(unknown.shape[0], np.int64))
        patterns, pattern_indices = counter.find_patterns(sets)
        counts = counter.count_rows(patterns, threads)[pattern_indices, 0]
        return cls(counter.bitmaps, patterns, pattern_indices, counts)

    def select(self, mask: Array) -> Self:
        """The known rows of the itemsets where `mask` is true."""
        return self._replace(pattern_indices=self.pattern_indices[mask], counts=self.counts[mask])


class KnownRowCounter:
    """Counts known rows in each of `row_groups`. With one group, `bitmaps` has the data's order."""

    def __init__(self, unknown: Matrix, weights: Array | None, row_groups: Array) -> None:
        by_row, n_items = RaggedArray.from_matrix(unknown), unknown.shape[1]
        self._representatives = _find_representatives(by_row.transpose(n_items))
        is_representative = self._representatives == np.arange(n_items + 1)
        by_row = by_row.select_entries(is_representative[by_row.indices])
        rows, self._word_groups = _align_groups(row_groups)
        padded = by_row.concatenate(RaggedArray.empty(1)).take(rows)
        self.bitmaps = build_item_bitmaps(padded.to_matrix(n_items))
        self._weights = None if weights is None else np.append(weights, 0)[rows]
        self._group_counts = np.bincount(row_groups, weights, 1).astype(np.int64)

    def find_patterns(self, sets: RaggedArray) -> tuple[RaggedArray, Array]:
        """The distinct patterns, and each set's index among them."""
        items = self._representatives[sets.indices]
        has_unknown = items != _NO_REPRESENTATIVE
        shape = len(sets.offsets) - 1, len(self._representatives)
        patterns = RaggedArray.from_matrix(
            build_from_coordinates(sets.get_list_indices()[has_unknown], items[has_unknown], shape)
        )
        distinct, pattern_indices = patterns.group_equal()
        return patterns.take(distinct), pattern_indices

    def count_rows(self, patterns: RaggedArray, threads: int) -> Array:
        """The known rows, or the sum of their weights, as patterns × groups."""
        counts = np.tile(self._group_counts, (len(patterns.offsets) - 1, 1))
        chunk_size = get_sets_per_call(self.bitmaps)

        def count_chunks(starts: Iterator[int]) -> Iterator[None]:
            workspace = CountingWorkspace.allocate(self.bitmaps, self._weights)
            workspace.row_bits.fill(0)
            for start in starts:
                chunk_counts = counts[start : start + chunk_size]
                _subtract_unknown_rows(patterns, start, workspace, self._word_groups, chunk_counts)
                yield

        distribute_tasks(range(0, len(counts), chunk_size), count_chunks, threads)
        return counts


def count_in_known_rows_of(
    matrix: Matrix, unknown: Matrix, sets: RaggedArray, scopes: RaggedArray, threads: int
) -> Array:
    """For each set, the rows that contain it, among the known rows of the itemset in `scopes`."""
    known_rows, bitmaps = (
        KnownRows.from_itemsets(scopes, unknown, None, threads),
        build_item_bitmaps(matrix),
    )
    counts, chunk_size = known_rows.counts.copy(), get_sets_per_call(bitmaps)

    def count_chunks(starts: Iterator[int]) -> Iterator[None]:
        workspace = CountingWorkspace.allocate(bitmaps, None)
        for start in starts:
            _count_nonempty_sets(
                sets, start, known_rows, workspace, counts[start : start + chunk_size]
            )
            yield

    distribute_tasks(range(0, len(counts), chunk_size), count_chunks, threads)
    return counts


@kernel
def _count_nonempty_sets(
    sets: RaggedArray,
    first: int,
    known_rows: KnownRows,
    workspace: CountingWorkspace,
    counts: Array,
) -> None:
    for index in range(first, first + len(counts)):
        items = get_list(sets, index)
        if len(items):
            counts[index - first] = count_in_known_rows(items, index, known_rows, workspace)


def _find_representatives(rows_by_item: RaggedArray) -> Array:
    """For each item, and last for any that the data lacks, the first with its unknown rows."""
    first_items, groups = rows_by_item.group_equal()
    representatives = np.where(rows_by_item.get_lengths(), first_items[groups], _NO_REPRESENTATIVE)
    return np.append(representatives, _NO_REPRESENTATIVE)


def _align_groups(row_groups: Array) -> tuple[Array, Array]:
    """The rows by group, padded with -1 so that no word has two groups, and each word's group."""
    sizes = np.bincount(row_groups)
    word_counts = -(-sizes // 64)
    rows = np.insert(
        np.argsort(row_groups, kind="stable"),
        np.repeat(np.cumsum(sizes), 64 * word_counts - sizes),
        -1,
    )
    return rows, np.repeat(np.arange(len(sizes)), word_counts)


@kernel
def _subtract_unknown_rows(
    patterns: RaggedArray,
    first: int,
    workspace: CountingWorkspace,
    word_groups: Array,
    counts: Array,
) -> None:
    """Subtract the union of each pattern's bitmaps. `row_bits` is all zeros between patterns."""
    bitmaps, union = workspace.bitmaps, workspace.row_bits
    for index in range(len(counts)):
        pattern, group_counts = get_list(patterns, first + index), counts[index]
        for item in pattern:
            words = bitmaps.bits[bitmaps.word_indices.offsets[item] :]
            for slot, word_index in enumerate(get_list(bitmaps.word_indices, item)):
                union[word_index] |= words[slot]
        for item in pattern:
            for word_index in get_list(bitmaps.word_indices, item):
                if union[word_index]:
                    row_count = count_word_rows(union[word_index], word_index, workspace.weights)
                    group_counts[word_groups[word_index]] -= row_count
                    union[word_index] = NO_BITS


@inline_view
def get_pattern(known_rows: KnownRows, set_index: int) -> Array:
    return get_list(known_rows.patterns, known_rows.pattern_indices[set_index])


@inline
def count_in_known_rows(
    items: Array, set_index: int, known_rows: KnownRows | None, workspace: CountingWorkspace
) -> int:
    """The total weight of itemset `set_index`'s known rows that contain the nonempty `items`."""
    if known_rows is None:
        return count_itemset(items, workspace)
    unknown_bitmaps = known_rows.unknown_bitmaps
    word_indices, words = workspace.word_indices, workspace.row_bits
    n_words = intersect_item_bitmaps(items, workspace.bitmaps, word_indices, words)
    for item in get_pattern(known_rows, set_index):
        for index in range(n_words):
            slot = find_slot(unknown_bitmaps, item, word_indices[index])
            words[index] &= ~unknown_bitmaps.bits[slot]
    return count_workspace_rows(n_words, workspace)

"""A sparse 0/1 matrix as kernels see it: CSR without values, or one list of indices per row."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, build_bool_matrix, compute_offsets
from tilework.core.jit import inline, inline_view, kernel, prefetch
from tilework.core.structures.bits import NO_BITS, splitmix64

_PREFETCH_DISTANCE = 8  # Random accesses are prefetched this many lists ahead.
ENTRIES_PER_CACHE_LINE = 16


class RaggedArray(NamedTuple):
    """List `k` has the *entries* `indices[offsets[k]:offsets[k + 1]]`.

    The dtypes are fixed and the arrays writable, so that each kernel compiles once. Entries are
    unsigned, so indexing an array with them needs no check for negative indices.
    """

    offsets: Array  # int64
    indices: Array  # uint32

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> Self:
        """Copy the rows of `matrix`."""
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32))

    @classmethod
    def empty(cls, n_lists: int) -> Self:
        return cls(np.zeros(n_lists + 1, np.int64), np.empty(0, np.uint32))

    @classmethod
    def from_list(cls, indices: Array) -> Self:
        return cls(np.array([0, len(indices)]), indices.astype(np.uint32))

    @classmethod
    def from_singletons(cls, indices: Array) -> Self:
        """Build a list of length 1 from each of `indices`."""
        return cls(np.arange(len(indices) + 1), indices.astype(np.uint32))

    @classmethod
    def gather(cls, source: Array, starts: Array, lengths: Array) -> Self:
        """Copy `source[starts[k] : starts[k] + lengths[k]]` to list `k`."""
        offsets = compute_offsets(lengths)
        gathered = cls(offsets, np.empty(offsets[-1], np.uint32))
        _gather_lists(source, starts, gathered)
        return gathered

    def to_matrix(self, n_columns: int) -> Matrix:
        """Return the matrix with these rows. Each list must be sorted."""
        return build_bool_matrix(self.offsets, self.indices, n_columns)

    def to_bitmaps(self, n_columns: int) -> Array:
        """Return lists × words of uint64: each list as a dense bitset."""
        bitmaps = np.zeros((len(self.offsets) - 1, n_columns // 64 + 1), np.uint64)
        bits = np.uint64(1) << (self.indices & 63).astype(np.uint64)
        np.bitwise_or.at(bitmaps, (self.get_list_indices(), self.indices >> 6), bits)
        return bitmaps

    def get_lengths(self) -> Array:
        return np.subtract(self.offsets[1:], self.offsets[:-1])

    def transpose(self, n_columns: int) -> "RaggedArray":
        """Return, for each index below `n_columns`, the lists that contain it, ascending."""
        transposed = RaggedArray(np.zeros(n_columns + 2, np.int64), np.empty_like(self.indices))
        _transpose_lists(self, transposed)
        return RaggedArray(transposed.offsets[:-1], transposed.indices)

    def sort_each(self, n_columns: int) -> "RaggedArray":
        """Return the same lists, each in ascending order."""
        return self.transpose(n_columns).transpose(len(self.offsets) - 1)

    def merge_lists(self, groups: Array, n_groups: int, n_columns: int) -> "RaggedArray":
        """Return, for each group, the sorted union of its lists. `groups` has each list's group."""
        offsets, list_indices = self.transpose(n_columns)
        merged = RaggedArray(offsets, groups.astype(np.uint32)[list_indices]).transpose(n_groups)
        is_first = np.ones(len(merged.indices) + 1, np.bool_)
        np.not_equal(merged.indices[1:], merged.indices[:-1], out=is_first[1:-1])
        is_first[merged.offsets] = True
        return merged.select_entries(is_first[:-1])

    def get_list_indices(self) -> Array:
        """Return, for each entry, the index of its list."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.get_lengths())

    def sum_weights_before(self, weights: Array) -> Array:
        """Return, for each entry, the exclusive prefix sum of the weights within its list."""
        prefix_sums = compute_offsets(weights[self.indices])
        return np.subtract(prefix_sums[:-1], prefix_sums[self.offsets[self.get_list_indices()]])

    def select_entries(self, mask: Array) -> "RaggedArray":
        """Return the same lists, with only the entries where `mask` is true."""
        selected = np.flatnonzero(mask)
        return RaggedArray(selected.searchsorted(self.offsets), self.indices.take(selected))

    def partition_entries(self, mask: Array) -> tuple["RaggedArray", "RaggedArray"]:
        """Return `select_entries` of `mask`, and of its complement."""
        selected = self.select_entries(mask)
        return selected, RaggedArray(self.offsets - selected.offsets, self.indices.compress(~mask))

    def split_lists(self) -> list[Array]:
        return np.split(self.indices, self.offsets[1:])[:-1]

    def select_columns(self, columns: Sequence[int]) -> "RaggedArray":
        """Return the same lists, with only the entries that are among `columns`."""
        return self.select_entries(np.isin(self.indices, columns))

    def drop_columns(self, columns: Sequence[int]) -> "RaggedArray":
        """Return the same lists, without the entries that are among `columns`."""
        return self.select_entries(np.isin(self.indices, columns, invert=True))

    def find_entries(self, subsets: "RaggedArray", n_columns: int) -> Array:
        """Return, for each entry, whether the same list of `subsets` has it. All must be sorted."""
        is_found = np.zeros(len(self.indices), np.bool_)
        if len(subsets.indices):
            keys, subset_keys = (
                lists.get_list_indices() * n_columns + lists.indices for lists in (self, subsets)
            )
            is_found[np.searchsorted(keys, subset_keys)] = True
        return is_found

    def take(self, list_indices: Array) -> "RaggedArray":
        """Return the lists at `list_indices`, in that order."""
        starts = self.offsets[:-1][list_indices]
        return RaggedArray.gather(self.indices, starts, self.offsets[1:][list_indices] - starts)

    def concatenate(self, other: "RaggedArray") -> "RaggedArray":
        offsets = np.concatenate([self.offsets, self.offsets[-1] + other.offsets[1:]])
        return RaggedArray(offsets, np.concatenate([self.indices, other.indices]))

    def join_disjoint(self, other: "RaggedArray") -> "RaggedArray":
        """Return the sorted union of each sorted list with the same list of `other`."""
        offsets = compute_offsets(self.get_lengths() + other.get_lengths())
        joined = RaggedArray(offsets, np.empty(offsets[-1], np.uint32))
        _join_lists(self, other, joined)
        return joined

    def sum_weights(self, weights: Array) -> Array:
        """Return, for each list, the total weight of its entries."""
        totals = np.empty(len(self.offsets) - 1, np.int64)
        _sum_weights(self, weights, totals)
        return totals

    def group_equal(self) -> tuple[Array, Array]:
        """Group equal lists. Return the first list of each group, and each list's group."""
        n_lists = len(self.offsets) - 1
        representatives, groups = np.empty(n_lists, np.int64), np.empty(n_lists, np.int64)
        n_groups = _group_equal_lists(self, allocate_hash_table(n_lists), representatives, groups)
        return representatives[:n_groups], groups

    def argsort(self) -> Array:
        """Return the list indices in lexicographic order, by a stable bottom-up merge sort."""
        order = np.arange(len(self.offsets) - 1)
        buffer, run_length = np.empty_like(order), 1
        while run_length < len(order):
            _merge_runs(self, run_length, order, buffer)
            order, buffer, run_length = buffer, order, 2 * run_length
        return order


def allocate_hash_table(n_lists: int) -> Array:
    """Return an empty table for `find_or_insert_list`, for list indices below `n_lists`."""
    return np.zeros(2 << n_lists.bit_length(), np.uint32)


@inline_view
def get_list(lists: RaggedArray, index: int) -> Array:
    """Return a view of one list."""
    unsigned_index = np.uint64(index)
    return lists.indices[
        np.uint64(lists.offsets[unsigned_index]) : np.uint64(lists.offsets[1:][unsigned_index])
    ]


@inline
def bisect_left(sorted_values: Array, value: int) -> int:
    """Branchless binary search: return the first index whose element is at least `value`."""
    low, size = 0, len(sorted_values)
    while size > 1:
        half = size >> 1
        low += half if sorted_values[low + half - 1] < value else 0
        size -= half
    return low + 1 if size and sorted_values[low] < value else low


@inline
def contains_index(lists: RaggedArray, index: int, value: int) -> bool:
    """Whether list `index`, which must be sorted, contains `value`."""
    entries = get_list(lists, index)
    if not len(entries):  # A tile may contain an empty row or item, to reach its minimum size.
        return False
    return bool(entries[min(bisect_left(entries, value), len(entries) - 1)] == value)


@kernel
def _transpose_lists(lists: RaggedArray, transposed: RaggedArray) -> None:
    """Counting sort. The counts are shifted by two, so the cursors end as the final offsets."""
    counts, cursors = transposed.offsets[2:], transposed.offsets[1:]
    for column in lists.indices:
        counts[column] += 1
    for index in range(1, len(counts)):
        counts[index] += counts[index - 1]
    for index in range(len(lists.offsets) - 1):
        append_to_lists(index, get_list(lists, index), cursors, transposed.indices)


@inline
def append_to_lists(value: int, list_indices: Array, cursors: Array, output: Array) -> None:
    """Write `value` to `output` at the cursor of each of `list_indices`, and advance it."""
    for index in list_indices:
        cursor = cursors[index]
        output[np.uint64(cursor)], cursors[index] = value, cursor + 1
        prefetch(output, cursor + ENTRIES_PER_CACHE_LINE)


@kernel
def _gather_lists(source: Array, starts: Array, gathered: RaggedArray) -> None:
    """Fill each list of `gathered` from its start in `source`."""
    for index in range(len(starts)):
        prefetch_start = starts[min(index + _PREFETCH_DISTANCE, len(starts) - 1)]
        prefetch(source, prefetch_start)
        prefetch(source, prefetch_start + ENTRIES_PER_CACHE_LINE - 1)
        entries, target = source[starts[index] :], get_list(gathered, index)
        for position in range(len(target)):
            target[position] = entries[position]


@kernel
def _join_lists(first: RaggedArray, second: RaggedArray, joined: RaggedArray) -> None:
    for index in range(len(joined.offsets) - 1):
        left, right, output = (
            get_list(first, index),
            get_list(second, index),
            get_list(joined, index),
        )
        n_left = 0
        for rank in range(len(output)):
            n_right = rank - n_left
            if n_right == len(right) or (n_left < len(left) and left[n_left] < right[n_right]):
                output[rank], n_left = left[n_left], n_left + 1
            else:
                output[rank] = right[n_right]


@kernel
def _sum_weights(lists: RaggedArray, weights: Array, totals: Array) -> None:
    """Write each list's total weight to `totals`."""
    for index in range(len(totals)):
        total = 0
        for column in get_list(lists, index):
            total += weights[column]
        totals[index] = total


@kernel
def _group_equal_lists(
    lists: RaggedArray, table: Array, representatives: Array, groups: Array
) -> int:
    """Return the group count. `groups` stores each list's hash until its group is known."""
    n_groups, hashes = 0, groups
    for index in range(len(groups)):
        hashes[index] = _hash_list(get_list(lists, index))
    for index in range(len(groups)):
        prefetch(table, hashes[min(index + _PREFETCH_DISTANCE, len(groups) - 1)] & len(table) - 1)
        representative = find_or_insert_list(lists, index, hashes[index], table)
        representatives[n_groups], groups[index] = index, n_groups
        groups[index] = groups[representative]
        n_groups += representative == index
    return n_groups


@inline
def find_or_insert_list(lists: RaggedArray, index: int, list_hash: int, table: Array) -> int:
    """Return the list in `table` that equals list `index`, which is inserted if there is none.

    The table uses linear probing. A slot stores a list index plus one, and in its unused high bits
    a tag from the hash, which avoids most comparisons.
    """
    entries, mask = get_list(lists, index), len(table) - 1
    slot, tag = list_hash & mask, list_hash & 0xFFFFFFFF & ~mask
    while table[slot]:
        other = int(table[slot] & mask) - 1
        if table[slot] & ~mask == tag and are_equal(entries, get_list(lists, other)):
            return other
        slot = (slot + 1) & mask
    table[slot] = tag | index + 1
    return index


@inline
def _hash_list(entries: Array) -> int:
    """An order-independent hash. It uses only 32-bit products, which every SIMD unit has."""
    total = NO_BITS
    for entry in entries:
        mixed = np.uint64(np.uint32((entry + 1) * 0x9E3779B1))
        total += mixed * (mixed ^ (mixed >> np.uint64(15)))
    return int(np.int64(splitmix64(total)))


@inline
def are_equal(first: Array, second: Array) -> bool:
    """Compare two arrays. The loop has no early exit, so that it vectorizes."""
    if len(first) != len(second):
        return False
    differences = 0
    for index in range(len(first)):
        differences |= first[index] ^ second[index]
    return differences == 0


@kernel
def _merge_runs(lists: RaggedArray, run_length: int, order: Array, merged: Array) -> None:
    """One pass of merge sort: merge each two adjacent sorted runs of `order` into `merged`."""
    for start in range(0, len(order), 2 * run_length):
        middle, end = min(start + run_length, len(order)), min(start + 2 * run_length, len(order))
        left, right, step = start, middle, run_length >> 1
        # In nearly sorted input, most of the left run precedes the right run: skip it by bisection.
        while step and middle < end:
            is_in_order = not _is_less(
                get_list(lists, order[middle]), get_list(lists, order[left + step - 1])
            )
            left, step = left + step * is_in_order, step >> 1
        for rank in range(start, left):
            merged[rank] = order[rank]
        for rank in range(left, end):
            is_right_next = left == middle or (
                right < end
                and _is_less(get_list(lists, order[right]), get_list(lists, order[left]))
            )
            merged[rank] = order[right if is_right_next else left]
            left, right = left + (not is_right_next), right + is_right_next


@inline
def _is_less(first: Array, second: Array) -> bool:
    """Whether `first` precedes `second` in lexicographic order."""
    for index in range(min(len(first), len(second))):
        if first[index] != second[index]:
            return bool(first[index] < second[index])
    return len(first) < len(second)

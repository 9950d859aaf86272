"""Batches of heads from the search, and their expansion into itemsets."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, build_bool_matrix
from tilework.core.errors import InputError
from tilework.core.jit import inline, kernel
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.bits import ONE, Word, popcount
from tilework.mining.hybrid_miner.state import Heads

_ITEMSETS_PER_CALL = 1 << 20  # Bounds the duration of a kernel call, which Ctrl-C cannot interrupt.
_STREAM_CHUNK_ITEMS = 1 << 20
_TYPICAL_LENGTH = 8  # Sizes a chunk's capacity for itemsets from its capacity for items.
_MAX_SERIAL_ITEMS = 1 << 18  # Smaller results are expanded on one thread.

# The next itemset to write: its head, that head's offset in `items`, and its index in that head.
# `optional` is scratch for that head's optional items, of which there are fewer than 63.
_EXPANSION_CURSOR = np.dtype(
    [("head", "i8"), ("offset", "i8"), ("n_written", "i8"), ("optional", "u4", 64)]
)


class ResultBatch(NamedTuple):
    task_index: int  # The range of the root's children that it is from. -1 for the root itself.
    heads: Heads
    n_itemsets: int  # The sizes after expansion, which may exceed any fixed-width integer.
    n_items: int

    @classmethod
    def from_heads(cls, task_index: int, heads: Heads) -> Self:
        if not heads.n_optional.any():
            return cls(task_index, heads, len(heads.counts), len(heads.items))
        head_counts, total_lengths = np.zeros((2, heads.n_optional.max() + 1), np.int64)
        _group_by_optional_count(heads, head_counts, total_lengths)
        n_itemsets = n_items = 0
        groups = zip(head_counts.tolist(), total_lengths.tolist(), strict=True)
        for n_optional, (n_heads, total_length) in enumerate(groups):
            n_itemsets += n_heads << n_optional
            # An optional item is in half of its head's itemsets.
            n_items += (2 * total_length - n_optional * n_heads) << n_optional >> 1
        return cls(task_index, heads, n_itemsets, n_items)

    def select_heads(self, mask: Array) -> Self:
        heads = self.heads.select(mask, np.repeat(mask, self.heads.lengths))
        return self.from_heads(self.task_index, heads)


def expand_batches(
    batches: list[ResultBatch], n_columns: int, threads: int
) -> tuple[Matrix, Array]:
    """The itemsets as the rows of a matrix, and their counts. Clears `batches`, to free them."""
    itemset_offsets = [0, *accumulate(batch.n_itemsets for batch in batches)]
    item_offsets = [0, *accumulate(batch.n_items for batch in batches)]
    if item_offsets[-1] >= 2**31:
        raise InputError(
            "the itemsets contain over 2 billion items in total, too many for one result; raise "
            "the threshold, or stream them to a file with tilework mine -o"
        )
    offsets = np.empty(itemset_offsets[-1] + 1, np.int32)
    offsets[itemset_offsets] = item_offsets
    indices, counts = np.empty(item_offsets[-1], np.int32), np.empty(itemset_offsets[-1], np.int64)
    pending = dict(enumerate(batch.heads for batch in batches))
    batches.clear()
    matrices = []

    def run_tasks(batch_indices: Iterator[int | None]) -> Iterator[None]:
        for index in batch_indices:
            if index is None:  # A task of its own, since the matrix must fill its `data` array.
                matrices.append(build_bool_matrix(offsets, indices, n_columns))
                continue
            heads, cursor = pending.pop(index), np.zeros(1, _EXPANSION_CURSOR)
            batch_start, batch_end = itemset_offsets[index : index + 2]
            if batch_end - batch_start == len(heads.counts):  # No item is optional.
                _copy_heads(heads, offsets[batch_start:], indices, counts[batch_start:])
                yield
                continue
            for start in range(batch_start, batch_end, _ITEMSETS_PER_CALL):
                end = min(start + _ITEMSETS_PER_CALL, batch_end)
                _write_itemsets(heads, cursor, offsets[start:], indices, counts[start:end])
                yield

    # In order: adjacent batches share an output buffer, which is freed with the last of them.
    threads = threads if len(indices) > _MAX_SERIAL_ITEMS else 1
    distribute_tasks([*pending, None], run_tasks, threads)
    return matrices[0], counts


def iter_itemset_chunks(batch: ResultBatch, n_columns: int) -> Iterator[tuple[Matrix, Array]]:
    """Yield the batch's itemsets and their counts, a few megabytes at a time."""
    if batch.n_itemsets >= 2**62:
        raise InputError(
            "there are at least 2**62 itemsets, too many to write; raise the threshold"
        )
    heads, cursor = batch.heads, np.zeros(1, _EXPANSION_CURSOR)
    capacity = _STREAM_CHUNK_ITEMS + int(heads.lengths.max())
    while cursor["head"][0] < len(heads.counts):
        counts = np.empty(min(batch.n_itemsets, capacity // _TYPICAL_LENGTH), np.int64)
        offsets, indices = np.zeros(len(counts) + 1, np.int32), np.empty(capacity, np.int32)
        n_itemsets = _write_itemsets(heads, cursor, offsets, indices, counts)
        offsets = offsets[: n_itemsets + 1]
        yield build_bool_matrix(offsets, indices[: offsets[-1]], n_columns), counts[:n_itemsets]


@kernel
def _group_by_optional_count(heads: Heads, head_counts: Array, total_lengths: Array) -> None:
    """For each value of `n_optional`, count the heads and sum their lengths."""
    for index, n_optional in enumerate(heads.n_optional):
        head_counts[n_optional] += 1
        total_lengths[n_optional] += heads.lengths[index]


@kernel
def _copy_heads(heads: Heads, offsets: Array, indices: Array, counts: Array) -> None:
    """`_write_itemsets` for heads without optional items, whose items are copied in one loop."""
    end = offsets[0]
    target = indices[end:]
    for index in range(len(heads.items)):
        target[index] = heads.items[index] >> 1
    for index in range(len(heads.counts)):
        end += heads.lengths[index]
        counts[index], offsets[index + 1] = heads.counts[index], end


@kernel
def _write_itemsets(
    heads: Heads, cursors: Array, offsets: Array, indices: Array, counts: Array
) -> int:
    """Write itemsets from `offsets[0]` on, until `counts` or `indices` is full. Return how many.

    Itemset k of a head omits the optional items at the set bits of k. So a block of itemsets
    starts with one from the head, and doubles for each low bit that is zero.
    """
    cursor, optional_items = cursors[0], cursors[0].optional
    index, offset, n_written = cursor.head, np.uint64(cursor.offset), cursor.n_written
    n_itemsets, end = np.uint64(0), np.uint64(offsets[0])
    while index < len(heads.counts) and n_itemsets < np.uint64(len(counts)):
        head_end = offset + np.uint64(heads.lengths[index])
        n_optional, omitted_bits = np.uint64(0), np.uint64(n_written)
        if end + head_end - offset > np.uint64(len(indices) + popcount(omitted_bits)):
            break
        for position in range(offset, head_end):
            column, is_optional = heads.items[position] >> 1, heads.items[position] & ONE
            if not omitted_bits >> n_optional & is_optional:
                indices[end], end = column, end + ONE
            optional_items[n_optional], n_optional = column, n_optional + is_optional
        first_itemset, n_itemsets, block_length = n_itemsets, n_itemsets + ONE, 1
        offsets[n_itemsets] = end
        for bit in range(n_optional):
            stop = n_itemsets + np.uint64(block_length)
            if n_written & block_length or stop > np.uint64(len(counts)):
                break
            column = optional_items[bit]
            if not _append_subsets(column, first_itemset, n_itemsets, offsets, indices):
                break
            n_itemsets, block_length = stop, 2 * block_length
        end, n_written = np.uint64(offsets[n_itemsets]), n_written + block_length
        for itemset in range(first_itemset, n_itemsets):
            counts[itemset] = heads.counts[index]
        if n_written >> heads.n_optional[index]:
            index, offset, n_written = index + 1, head_end, 0
    cursor.head, cursor.offset, cursor.n_written = index, offset, n_written
    return int(np.int64(n_itemsets))


@inline
def _append_subsets(column: int, start: Word, stop: Word, offsets: Array, indices: Array) -> bool:
    """Repeat itemsets `start` to `stop` without `column`, which all have. Return False if full."""
    first, end, n_itemsets = np.uint64(offsets[start]), np.uint64(offsets[stop]), stop - start
    length = end - first
    if end + length - n_itemsets > np.uint64(len(indices)):
        return False
    # To avoid a branch, `column` is written too, and then overwritten. At the very end it is not,
    # since another thread's range may follow.
    for source in range(first, end - np.uint64(indices[end - ONE] == column)):
        item = indices[end] = indices[source]
        end += np.uint64(item != column)
    for itemset in range(start + ONE, stop + ONE):
        offsets[itemset + n_itemsets] = np.uint64(offsets[itemset]) + length - (itemset - start)
    return True

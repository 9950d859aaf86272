"""Restore the duplicate items that preprocessing replaced by one representative."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.jit import kernel
from tilework.core.structures.bits import NO_BITS, ONE, count_trailing_zeros, get_bit_mask
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.mining.hybrid_miner.state import Heads

_ITEMS_PER_CHUNK = 1 << 23


def expand_duplicates(heads: Heads, duplicates: RaggedArray) -> Iterator[Heads]:
    """Yield the heads with all their items, in chunks, since they may grow by a large factor."""
    columns = RaggedArray(compute_offsets(heads.lengths), heads.items >> 1)
    lengths = columns.sum_weights(duplicates.get_lengths())
    offsets = compute_offsets(lengths)
    chunk_starts = np.searchsorted(offsets[:-1], range(0, offsets[-1], _ITEMS_PER_CHUNK)).tolist()
    bitmap = np.zeros(len(duplicates.offsets) // 64 + 1, np.uint64)
    used_words = np.zeros(len(bitmap) // 64 + 1, np.uint64)
    for start, end in pairwise([*chunk_starts, len(lengths)]):
        chunk, items = slice(start, end), np.empty(offsets[end] - offsets[start], np.uint32)
        chunk_columns = RaggedArray(columns.offsets[start : end + 1], columns.indices)
        _expand_heads(chunk_columns, duplicates, bitmap, used_words, items)
        chunk_lengths = lengths[chunk].astype(np.int32)
        yield Heads(items, chunk_lengths, heads.n_optional[chunk], heads.counts[chunk])


@kernel
def _expand_heads(
    heads: RaggedArray, duplicates: RaggedArray, bitmap: Array, used_words: Array, items: Array
) -> None:
    """Write each head's expansion to `items`, tagged and sorted through a two-level bitmap.

    `bitmap` has a bit for each column and `used_words` one for each of its words. Both end zeroed.
    """
    end = 0
    for head in range(len(heads.offsets) - 1):
        for representative in get_list(heads, head):
            for column in get_list(duplicates, representative):
                bitmap[column >> 6] |= get_bit_mask(column)
                used_words[column >> 12] |= get_bit_mask(column >> 6)
        for index in range(len(used_words)):
            while used_words[index]:
                word = 64 * index + count_trailing_zeros(used_words[index])
                used_words[index] &= used_words[index] - ONE
                column_bits, bitmap[word] = bitmap[word], NO_BITS
                while column_bits:
                    items[np.uint64(end)] = 2 * (64 * word + count_trailing_zeros(column_bits))
                    column_bits &= column_bits - ONE
                    end += 1

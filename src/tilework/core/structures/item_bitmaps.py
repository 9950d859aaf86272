"""The vertical layout: a bitmap of rows for each item, to find the rows that contain an itemset.

A sparse item's zero words are omitted, so memory is proportional to the nonzeros, and dense data is
still processed 64 rows at a time. A *slot* is one stored word of one item.
"""

from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array, Matrix, compute_offsets
from tilework.core.jit import inline, inline_view, kernel
from tilework.core.structures.bits import get_bit_mask
from tilework.core.structures.ragged_array import RaggedArray, bisect_left, get_list

_DENSE_WORDS_PER_ROW = 2  # An item with a row for every 2 words is dense: it stores all words.
_DIRECTORY_WORDS_PER_ROW = 32  # An item with a row for every 32 words has a directory.
_COMPACTION_RATIO = 4  # A dense intersection is compacted if under 1/4 of its words are nonzero.


class ItemBitmaps(NamedTuple):
    n_words: int  # The length of an uncompressed bitmap.
    word_indices: RaggedArray  # For each item, the word index of each of its slots, ascending.
    bits: Array  # uint64, for each slot. An extra slot at the end represents every zero word.
    directory: Array  # uint32: the slot of each word, for the items that have a directory.
    directory_offsets: Array  # int64, for each item. -1 for a rare item, which uses binary search.


def build_item_bitmaps(matrix: Matrix) -> ItemBitmaps:
    return encode_row_lists(
        RaggedArray.from_matrix(matrix).transpose(matrix.shape[1]), matrix.shape[0]
    )


def encode_row_lists(rows_by_item: RaggedArray, row_count: int) -> ItemBitmaps:
    n_words, counts = row_count // 64 + 1, rows_by_item.get_lengths()
    capacity = np.where(_DENSE_WORDS_PER_ROW * counts >= n_words, n_words, counts).sum()
    has_directory = _DIRECTORY_WORDS_PER_ROW * counts >= n_words
    bitmaps = ItemBitmaps(
        n_words,
        RaggedArray(np.zeros(len(counts) + 1, np.int64), np.empty(capacity, np.uint32)),
        np.zeros(capacity + 1, np.uint64),
        np.full(has_directory.sum() * n_words, capacity, np.uint32),
        np.where(has_directory, compute_offsets(has_directory * n_words)[:-1], -1),
    )
    _fill_bitmaps(rows_by_item, bitmaps)
    return bitmaps


@kernel
def _fill_bitmaps(rows_by_item: RaggedArray, bitmaps: ItemBitmaps) -> None:
    """Write each item's slots and directory, from its sorted rows."""
    offsets, word_indices = bitmaps.word_indices
    for item in range(len(offsets) - 1):
        rows, start = get_list(rows_by_item, item), offsets[item]
        end = start
        if _DENSE_WORDS_PER_ROW * len(rows) >= bitmaps.n_words:
            end += bitmaps.n_words
            for word_index in range(bitmaps.n_words):
                word_indices[start + word_index] = word_index
            for row in rows:
                bitmaps.bits[start + (row >> 6)] |= get_bit_mask(row)
        else:
            for row in rows:
                end += end == start or word_indices[end - 1] != row >> 6
                word_indices[end - 1] = row >> 6
                bitmaps.bits[end - 1] |= get_bit_mask(row)
        offsets[item + 1] = end
        if bitmaps.directory_offsets[item] >= 0:
            for slot in range(start, end):
                bitmaps.directory[bitmaps.directory_offsets[item] + word_indices[slot]] = slot


@inline_view
def get_item_words(bitmaps: ItemBitmaps, item: int) -> Array:
    """Return a view of an item's stored words."""
    offsets = bitmaps.word_indices.offsets
    return bitmaps.bits[offsets[item] : offsets[item + 1]]


@inline
def find_slot(bitmaps: ItemBitmaps, item: int, word_index: int) -> Any:
    """Return the unsigned slot of a word of `item`, or a zero slot if the word is not stored."""
    offset = bitmaps.directory_offsets[item]
    if offset >= 0:
        return np.uint64(bitmaps.directory[np.uint64(offset + word_index)])
    word_indices = get_list(bitmaps.word_indices, item)
    rank = bisect_left(word_indices, word_index)
    is_stored = rank < len(word_indices) and word_indices[rank] == word_index
    return np.uint64(
        bitmaps.word_indices.offsets[item] + rank if is_stored else len(bitmaps.bits) - 1
    )


@inline
def intersect_item_bitmaps(
    items: Array, bitmaps: ItemBitmaps, word_indices: Array, words: Array
) -> int:
    """AND the bitmaps of `items`, which must not be empty, starting from the shortest.

    Write the result to `words` and their indices to `word_indices`, and return the word count.
    """
    offsets, rarest = bitmaps.word_indices.offsets, items[0]
    for item in items:
        if offsets[item + 1] - offsets[item] < offsets[rarest + 1] - offsets[rarest]:
            rarest = item
    rarest_indices = get_list(bitmaps.word_indices, rarest)
    rarest_words = bitmaps.bits[offsets[rarest] :]
    n_words = len(rarest_indices)
    for index in range(n_words):
        word_indices[index], words[index] = rarest_indices[index], rarest_words[index]

    are_all_dense = n_words == bitmaps.n_words
    for item in items:
        if are_all_dense:
            item_words = bitmaps.bits[offsets[item] :]
            for index in range(n_words):
                words[index] &= item_words[index]
        elif item != rarest:
            for index in range(n_words):
                words[index] &= bitmaps.bits[find_slot(bitmaps, item, word_indices[index])]
            n_words = _drop_zero_words(n_words, word_indices, words)
    if are_all_dense:
        n_nonzero_words = 0
        for index in range(n_words):
            n_nonzero_words += words[index] != 0
        if _COMPACTION_RATIO * n_nonzero_words < n_words:
            n_words = _drop_zero_words(n_words, word_indices, words)
    return n_words


@inline
def _drop_zero_words(n_words: int, word_indices: Array, words: Array) -> int:
    """Compact both arrays in place, without branches, and return their new length."""
    n_kept = 0
    for index in range(n_words):
        word_index, word = word_indices[index], words[index]
        word_indices[np.uint64(n_kept)], words[np.uint64(n_kept)] = word_index, word
        n_kept += word != 0
    return n_kept

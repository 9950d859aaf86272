"""Superset queries, by intersecting the bitmaps of a set's minors."""

import numpy as np

from tilework.core.arrays import Array, double_capacity
from tilework.core.jit import kernel
from tilework.core.structures.bits import ONE, count_trailing_zeros
from tilework.core.structures.item_bitmaps import (
    ItemBitmaps,
    encode_row_lists,
    intersect_item_bitmaps,
)
from tilework.core.structures.ragged_array import RaggedArray, get_list

_WORDS_PER_CALL = 20_000_000
_WORK_PER_WORD, _WORK_PER_NONZERO = 2, 4


def find_supersets(
    sets: RaggedArray, by_minor: RaggedArray, major_count: int
) -> tuple[RaggedArray, int]:
    """Return the majors that contain each of the nonempty `sets` of minors, and the work done.

    `by_minor` has each minor's sorted majors.
    """
    bitmaps = encode_row_lists(by_minor, major_count)
    scratch = np.empty(bitmaps.n_words, np.uint32), np.empty(bitmaps.n_words, np.uint64)
    offsets, indices = np.zeros_like(sets.offsets), np.empty(128 * bitmaps.n_words, np.uint32)
    n_done, total_work = 0, _WORK_PER_NONZERO * len(by_minor.indices)
    while n_done < len(offsets) - 1:
        if offsets[n_done] + 64 * bitmaps.n_words > len(indices):
            indices = double_capacity(indices)
        n_done, word_count = _list_supersets(
            n_done, sets, bitmaps, *scratch, RaggedArray(offsets, indices)
        )
        total_work += _WORK_PER_WORD * word_count
    return RaggedArray(offsets, indices[: offsets[-1]]), total_work


@kernel
def _list_supersets(
    index: int,
    sets: RaggedArray,
    bitmaps: ItemBitmaps,
    word_indices: Array,
    words: Array,
    output: RaggedArray,
) -> tuple[int, int]:
    """Resume at set `index` while `output` has capacity. Return the next index and the work."""
    end, word_count = output.offsets[index], 0
    max_end = len(output.indices) - 64 * bitmaps.n_words
    while index + 1 < len(sets.offsets) and end <= max_end and word_count < _WORDS_PER_CALL:
        minors, max_words = get_list(sets, index), bitmaps.n_words
        for minor in minors:
            max_words = min(max_words, len(get_list(bitmaps.word_indices, minor)))
        for rank in range(intersect_item_bitmaps(minors, bitmaps, word_indices, words)):
            bits = words[rank]
            while bits:
                output.indices[end] = 64 * word_indices[rank] + count_trailing_zeros(bits)
                bits, end = bits & bits - ONE, end + 1
        index, word_count = index + 1, word_count + len(minors) * (max_words + 1)
        output.offsets[index] = end
    return index, word_count

"""Transpose weighted row masks into a node's bitmaps.

Equal rows are merged first. A row then appears once for each set bit of its weight, and rows with
the same power of two share words, so a weighted count needs only one shift per word.

The layout of `Workspace.masks`: three scratch areas of 64 words; from `ROWS_OFFSET`, `stride` words
for each row (its weight, then a bit for each of the node's entries); then a hash table.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.bits import (
    ALL_BITS,
    NO_BITS,
    ONE,
    Word,
    count_trailing_zeros,
    count_words,
)
from tilework.mining.hybrid_miner.cost_model import is_subtree_deep
from tilework.mining.hybrid_miner.state import CLOSED, NEED_WORDS, OK, Node, Query, Workspace

# The first scratch area has a bit matrix, the second is a buffer, the third has a block's offsets.
_BUFFER_OFFSET, _BLOCK_OFFSET, ROWS_OFFSET = 64, 128, 192
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_MAX_SLOTS_PER_ROW = 4  # The hash table's size is the first power of two from 2 * n_rows.

_VECTOR_WORDS = 8  # The words in a cache line, and in the widest SIMD vector.
_MIN_ROW_MASK_ENTRIES = 32  # A node with fewer entries keeps no row masks for screening.
_GROUP_ROWS = 16  # `extract_column` reads a multiple of this, so its vector loop has no remainder.
_MIN_SQUARE_COLUMNS = 8  # Fewer columns are faster to extract one by one than to transpose.


@inline
def clear_masks(n_rows: int, node: Node, masks: Array) -> int:
    """Zero `masks` for `n_rows`. Return the stride, or 0 if `masks` is too small."""
    stride = 1 + count_words(node.end - node.start)
    if ROWS_OFFSET + n_rows * (stride + _MAX_SLOTS_PER_ROW) > len(masks):
        return 0
    for index in range(np.uint64(ROWS_OFFSET), np.uint64(ROWS_OFFSET + n_rows * stride)):
        masks[index] = 0
    return stride


@subroutine
def transpose_masks(
    n_rows: int, stride: int, node: Node, query: Query, workspace: Workspace
) -> int:
    """Push the node's bitmaps onto `workspace.words`. Return a status code.

    The layout: the head's bitmap, the shifts, a bitmap for each entry, an empty row mask for
    padding, and any row masks.
    """
    masks, words, n_entries = workspace.masks, workspace.words, node.end - node.start
    if node.count > 64 and is_subtree_deep(node, query, workspace.entries):
        n_rows = _merge_equal_rows(n_rows, stride, node, query.kind, masks)
    max_shift, n_words = _choose_max_shift(n_rows, stride, masks)
    if n_words > _VECTOR_WORDS // 2:  # Whole vectors are faster than a vector and a remainder.
        n_words = (n_words + _VECTOR_WORDS - 1) & -_VECTOR_WORDS

    # Align to a cache line, so that no vector load spans two.
    top_address = int(np.int64(words.ctypes.data)) // 8 + node.words_top
    start = node.words_top + (-top_address & _VECTOR_WORDS - 1)
    bitmaps_end = start + (n_entries + 2) * n_words + stride - 1
    has_row_masks = n_entries >= _MIN_ROW_MASK_ENTRIES and n_words > 1
    end = bitmaps_end + has_row_masks * 64 * n_words * (stride - 1)
    if end > len(words):
        return NEED_WORDS
    node.n_words, node.words_top, node.row_masks_offset = n_words, end, bitmaps_end * has_row_masks
    node.bitmap_offset, node.shifts_offset = start, start + n_words
    for index in range(np.uint64(start), np.uint64(bitmaps_end)):
        words[index] = 0
    for column, entry in enumerate(workspace.entries[node.start : node.end]):
        entry.offset = start + (column + 2) * n_words

    block, word = masks[_BLOCK_OFFSET:ROWS_OFFSET], 0
    for shift in range(max_shift + 1):
        block_length = 0
        for offset in range(ROWS_OFFSET, ROWS_OFFSET + n_rows * stride, stride):
            high_bits = int(np.int64(masks[offset])) >> shift
            for _ in range(high_bits if shift == max_shift else high_bits & 1):
                block[block_length] = offset
                block_length += 1
                if block_length == 64:
                    _transpose_block(block_length, word, shift, node, masks, words)
                    block_length, word = 0, word + 1
        if block_length:
            _transpose_block(block_length, word, shift, node, masks, words)
            word += 1
    return OK


@subroutine
def _merge_equal_rows(n_rows: int, stride: int, node: Node, kind: int, masks: Array) -> int:
    """Merge rows that are equivalent in the subtree, by linear probing. Return how many remain.

    For CLOSED, only the tail bits must be equal: a visited item matters only if every row contains
    it, and the AND of the merged rows preserves that.
    """
    n_ignored = node.tail_start - node.start if kind == CLOSED else 0
    key_start, key_bits = 1 + (n_ignored >> 6), ALL_BITS << np.uint64(n_ignored & 63)
    n_slots = 2
    while n_slots < 2 * n_rows:
        n_slots *= 2
    end = ROWS_OFFSET + n_rows * stride
    slots = masks[end : end + n_slots]
    for slot in range(n_slots):
        slots[slot] = ALL_BITS

    # Each row is copied to `output` with weight 0, and then merged into itself or an earlier row.
    step, key_word, output = np.uint64(stride), np.uint64(key_start), np.uint64(ROWS_OFFSET)
    slot_mask, offset = np.uint64(n_slots - 1), output
    for _ in range(n_rows):
        weight, first_word, key = masks[offset], masks[offset + ONE], masks[offset + key_word]
        masks[output], masks[output + ONE] = NO_BITS, first_word
        row_hash, word = _mix_bits(key & key_bits), np.uint64(2)
        while word < step:
            masks[output + word] = masks[offset + word]
            if word > key_word:
                row_hash = _mix_bits(row_hash ^ masks[offset + word])
            word += ONE
        while True:
            slot = row_hash & slot_mask
            target = min(slots[slot], output)
            differences, word = (key ^ masks[target + key_word]) & key_bits, key_word + ONE
            while word < step and not differences:
                differences, word = masks[output + word] ^ masks[target + word], word + ONE
            if not differences:
                break
            row_hash += ONE
        slots[slot] = target
        masks[target] += weight
        masks[target + ONE] &= first_word
        word = key_word
        while word > ONE:
            masks[target + word] &= masks[output + word]
            word -= ONE
        offset, output = offset + step, output + step * np.uint64(target == output)
    return (int(np.int64(output)) - ROWS_OFFSET) // stride


@inline
def _mix_bits(word: Word) -> Word:
    """A multiplicative hash, with less latency than SplitMix64."""
    product = (word ^ (word >> np.uint64(32))) * _GOLDEN_RATIO
    return product ^ (product >> np.uint64(32))


@inline
def _choose_max_shift(n_rows: int, stride: int, masks: Array) -> tuple[int, int]:
    """The highest shift to use for the shortest bitmaps, and their length in words.

    Each shift starts a new word, so a few rows of large weight take fewer words if repeated.
    """
    rows_by_bit = masks[_BUFFER_OFFSET:_BLOCK_OFFSET]
    for bit in range(64):
        rows_by_bit[bit] = 0
    remaining_weight = 0  # In units of 2**shift.
    for offset in range(ROWS_OFFSET, ROWS_OFFSET + n_rows * stride, stride):
        weight = masks[offset]
        remaining_weight += int(np.int64(weight))
        while weight:
            rows_by_bit[count_trailing_zeros(weight)] += ONE
            weight &= weight - ONE
    best_shift, min_words = 0, count_words(remaining_weight)
    shift = n_lower_words = 0
    while remaining_weight > 64:
        n_shift_rows = int(np.int64(rows_by_bit[shift]))
        n_lower_words += count_words(n_shift_rows)
        remaining_weight, shift = (remaining_weight - n_shift_rows) >> 1, shift + 1
        if n_lower_words + count_words(remaining_weight) < min_words:
            best_shift, min_words = shift, n_lower_words + count_words(remaining_weight)
    return best_shift, min_words


@subroutine
def _transpose_block(
    block_length: int, word: int, shift: int, node: Node, masks: Array, words: Array
) -> None:
    """Write one word of every bitmap, from the `block_length` rows listed at `_BLOCK_OFFSET`."""
    n_entries, n_words = node.end - node.start, node.n_words
    words[node.bitmap_offset + word] = ALL_BITS >> np.uint64(64 - block_length)
    words[node.shifts_offset + word] = shift
    target = np.uint64(node.shifts_offset + n_words + word)
    square = masks[:_BUFFER_OFFSET]
    n_mask_words = count_words(n_entries)
    for mask_word in range(n_mask_words):
        for row in range(64):
            square[row] = NO_BITS
        for row in range(block_length):
            square[row] = masks[masks[_BLOCK_OFFSET + row] + np.uint64(1 + mask_word)]
        if node.row_masks_offset:
            row_masks = words[node.row_masks_offset + 64 * word * n_mask_words + mask_word :]
            for row in range(block_length):
                row_masks[np.uint64(row * n_mask_words)] = square[row]
        n_columns = min(64, n_entries - 64 * mask_word)
        is_transposed = prepare_columns(masks, n_columns)
        for column in range(np.uint64(n_columns)):
            words[target] = extract_column(square, 64, column, is_transposed)
            target += np.uint64(n_words)


@inline
def prepare_columns(masks: Array, n_columns: int) -> bool:
    """Transpose the matrix in `masks[:64]` if that pays for `n_columns`. Return whether it does."""
    if n_columns >= _MIN_SQUARE_COLUMNS:
        _transpose_square(masks)
    return n_columns >= _MIN_SQUARE_COLUMNS


@inline
def extract_column(square: Array, n_rows: int, column: Word, is_transposed: bool) -> Word:
    """One column of the first `n_rows` of a 64 × 64 bit matrix, after `prepare_columns`."""
    row_bits = square[column]
    if not is_transposed:
        row_bits = NO_BITS
        for row in range(np.uint64((n_rows + _GROUP_ROWS - 1) & -_GROUP_ROWS)):
            row_bits |= ((square[row] >> column) & ONE) << row
    return row_bits & (ALL_BITS >> np.uint64(64 - n_rows))


@inline
def _transpose_square(masks: Array) -> None:
    """Transpose the 64 × 64 bit matrix in `masks[:64]`, by swapping blocks of halving width."""
    low_halves, width = ALL_BITS >> np.uint64(32), np.uint64(32)
    while width:
        low_halves, width = _swap_blocks(masks, 0, _BUFFER_OFFSET, low_halves, width)
        low_halves, width = _swap_blocks(masks, _BUFFER_OFFSET, 0, low_halves, width)


@inline
def _swap_blocks(
    masks: Array, source: int, target: int, low_halves: Word, width: Word
) -> tuple[Word, Word]:
    """One round of the transposition. Return `low_halves` and `width` for the next one.

    It also applies a perfect shuffle to the rows, so that every round pairs rows that are 32 apart,
    and vectorizes. Six shuffles restore the order.
    """
    for row in range(32):
        upper, lower = masks[source + row], masks[source + row + 32]
        delta = ((upper >> width) ^ lower) & low_halves
        masks[target + 2 * row] = upper ^ (delta << width)
        masks[target + 2 * row + 1] = lower ^ delta
    return low_halves ^ (low_halves << (width >> ONE)), width >> ONE

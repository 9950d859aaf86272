"""Screening: a bitmap node with many entries also keeps a mask of entries for each row.

These row masks are the paper's bitmaps. A child with few rows sums their masks in bit-sliced
counters, 64 entries at a time. Only the few entries that may be frequent are then counted exactly.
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
from tilework.mining.hybrid_miner.bitmaps import count_intersection, load_head_bitmap
from tilework.mining.hybrid_miner.state import ALL, CLOSED, SCREENING_BLOCK, Node, Query, Workspace

_COUNTER_OVERFLOW = 16  # The counters have four bits.
_LEAF_SCREENING_ROWS = 2 * SCREENING_BLOCK
_UNCONDITIONAL_ROWS = 3  # Of each bitmap word. Few words of a screened child have more.


@subroutine
def count_with_screening(parent: Node, child: Node, query: Query, workspace: Workspace) -> bool:
    """Compute the child's entries. Return False if a visited item is in all of its rows."""
    words, entries, mask_offsets = workspace.words, workspace.entries, workspace.masks
    n_mask_words = count_words(parent.end - parent.start)
    n_masks = _list_row_masks(parent.row_masks_offset, n_mask_words, child, words, mask_offsets)
    child.start = child.tail_start = child.end = parent.end + parent.tail_start - parent.start
    first_entry = parent.tail_start if query.kind == ALL else parent.start
    head, threshold = load_head_bitmap(child, words), min(query.min_count, _COUNTER_OVERFLOW)
    is_leaf, n_visited_words = True, (parent.tail_start - parent.start) >> 6
    for mask_word in range(n_mask_words - 1, ((first_entry - parent.start) >> 6) - 1, -1):
        # For a leaf, a visited item matters only if it is in all rows, so a few rows suffice.
        if query.kind == CLOSED and is_leaf and mask_word < n_visited_words:
            n_masks = threshold = min(n_masks, _LEAF_SCREENING_ROWS)
        candidates = _find_candidates(threshold, n_masks, mask_offsets, mask_word, words)
        while candidates:
            index = parent.start + 64 * mask_word + count_trailing_zeros(candidates)
            candidates &= candidates - ONE
            if index < first_entry or index == parent.tail_start:
                continue
            source, is_visited = entries[index], index < parent.tail_start
            count = count_intersection(words, head, source.offset)
            if is_visited and count == child.count:
                return False
            if count >= query.min_count:
                child.start -= is_visited
                entry = entries[child.start if is_visited else child.end]
                entry.id_and_offset, entry.count = source.id_and_offset, count
                child.end += not is_visited
                is_leaf &= is_visited or count == child.count
    return True


@inline
def _list_row_masks(
    row_masks_offset: int, n_mask_words: int, node: Node, words: Array, mask_offsets: Array
) -> int:
    """List the mask offset of each of the node's rows, once per unit of weight. Return how many."""
    n_masks = 0
    head = load_head_bitmap(node, words)
    for word in range(np.int64(head.n_words)):
        row_bits = words[head.offset + np.uint64(word)]
        weight = ONE << words[head.shifts_offset + np.uint64(word)]
        first_offset = row_masks_offset + 64 * word * n_mask_words
        if weight == ONE:  # A fixed number of steps has no branch to mispredict.
            for _ in range(_UNCONDITIONAL_ROWS):
                offset = first_offset + count_trailing_zeros(row_bits) * n_mask_words
                mask_offsets[np.uint64(n_masks)] = offset
                n_masks += row_bits != NO_BITS
                row_bits &= row_bits - ONE
        while row_bits:
            offset = first_offset + count_trailing_zeros(row_bits) * n_mask_words
            mask_offsets[np.uint64(n_masks)] = offset
            if weight > ONE:
                for copy in range(ONE, weight):
                    mask_offsets[np.uint64(n_masks) + copy] = offset
            n_masks += int(np.int64(weight))
            row_bits &= row_bits - ONE
    for padding in range(SCREENING_BLOCK - 1):  # The empty mask completes the last block.
        mask_offsets[np.uint64(n_masks + padding)] = row_masks_offset - n_mask_words
    return n_masks


@inline
def _find_candidates(
    threshold: int, n_masks: int, mask_offsets: Array, mask_word: int, words: Array
) -> Word:
    """The bits of `mask_word` that are set in at least `threshold` of the row masks.

    The counters are initialized so that they overflow on reaching `threshold`.
    """
    initial = _COUNTER_OVERFLOW - threshold
    ones, twos = ALL_BITS if initial & 1 else NO_BITS, ALL_BITS if initial & 2 else NO_BITS
    fours, eights = ALL_BITS if initial & 4 else NO_BITS, ALL_BITS if initial & 8 else NO_BITS
    overflow, word, index = NO_BITS, np.uint64(mask_word), np.uint64(0)
    while index < np.uint64(n_masks):  # A Harley-Seal adder tree.
        ones, first_carry = _add_masks(ones, index, mask_offsets, word, words)
        ones, second_carry = _add_masks(ones, index + np.uint64(2), mask_offsets, word, words)
        twos, carry = _add_bits(twos, first_carry, second_carry)
        fours, carry = fours ^ carry, fours & carry
        eights, overflow = eights ^ carry, overflow | eights & carry
        index += np.uint64(SCREENING_BLOCK)
    return overflow


@inline
def _add_masks(
    ones: Word, index: Word, mask_offsets: Array, word: Word, words: Array
) -> tuple[Word, Word]:
    """Add one word of the row masks at `index` and `index + 1` to `ones`."""
    return _add_bits(
        ones, words[mask_offsets[index] + word], words[mask_offsets[index + ONE] + word]
    )


@inline
def _add_bits(total: Word, first: Word, second: Word) -> tuple[Word, Word]:
    """A carry-save adder: the sum bits and the carry bits of three words."""
    partial = first ^ second
    return total ^ partial, first & second | total & partial

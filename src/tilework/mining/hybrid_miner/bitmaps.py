"""Nodes with a dense projection: each entry has a vertical bitmap of its rows.

Bitmaps are built once for a whole subtree, over only its rows and items. Each descendant adds just
the bitmap of its head, and a count is an AND and a popcount.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline
from tilework.core.structures.bits import ONE, Word, popcount
from tilework.mining.hybrid_miner.state import CLOSED, MAXIMAL, Node, Query, Workspace

_MAX_UNROLLED_WORDS = 4


class HeadBitmap(NamedTuple):
    """A copy of a node's bitmap fields. The originals would be reloaded after every store."""

    offset: Word
    shifts_offset: Word
    n_words: Word
    first_word: Word
    first_shift: Word


@inline
def load_head_bitmap(node: Node, words: Array) -> HeadBitmap:
    offset, shifts_offset = np.uint64(node.bitmap_offset), np.uint64(node.shifts_offset)
    n_words = np.uint64(node.n_words)
    return HeadBitmap(offset, shifts_offset, n_words, words[offset], words[shifts_offset])


@inline
def count_intersection(words: Array, head: HeadBitmap, bitmap_offset: int) -> int:
    """The total weight of the rows that are in both the head's bitmap and the given one."""
    other, count = np.uint64(bitmap_offset), 0
    if head.n_words > _MAX_UNROLLED_WORDS:
        for word in range(head.n_words):
            count += _count_word(words, head, other, word)
        return count
    # Entering the vectorized loop would take longer than counting so few words.
    count = popcount(head.first_word & words[other]) << head.first_shift
    if head.n_words > 1:
        count += _count_word(words, head, other, ONE)
        if head.n_words > 2:
            count += _count_word(words, head, other, np.uint64(2))
            if head.n_words > 3:
                count += _count_word(words, head, other, np.uint64(3))
    return int(count)


@inline
def _count_word(words: Array, head: HeadBitmap, other: Word, word: Word) -> int:
    n_rows = popcount(words[head.offset + word] & words[other + word])
    return int(n_rows << words[head.shifts_offset + word])


@inline
def intersect_head_bitmap(parent: Node, child: Node, workspace: Workspace) -> None:
    """Push the next child's head bitmap: the AND of the parent's and that of the child's item."""
    words, entries = workspace.words, workspace.entries
    child.bitmap_offset, child.shifts_offset = parent.words_top, parent.shifts_offset
    child.words_top += parent.n_words
    target, head = np.uint64(child.bitmap_offset), np.uint64(parent.bitmap_offset)
    other = np.uint64(entries[parent.tail_start].offset)
    for word in range(np.uint64(parent.n_words)):
        words[target + word] = words[head + word] & words[other + word]


@inline
def count_with_bitmaps(parent: Node, child: Node, query: Query, workspace: Workspace) -> bool:
    """Compute the child's entries. Return False if a visited item is in all of its rows."""
    words, entries = workspace.words, workspace.entries
    head, head_count = load_head_bitmap(child, words), child.count
    child.start = child.tail_start = end = parent.end + parent.tail_start - parent.start
    if query.kind == CLOSED and has_visited_superset(parent, workspace):
        return False
    if query.kind == MAXIMAL and parent.tail_start > parent.start:
        # Items with identical rows tend to be adjacent, and only the first has closed itemsets.
        previous = entries[np.uint64(parent.tail_start - 1)]
        if previous.count == head_count == count_intersection(words, head, previous.offset):
            return False
    min_hut_count = head_count  # Max-Miner's lower bound: each tail item may remove other rows.
    for index in range(np.uint64(parent.tail_start + 1), np.uint64(parent.end)):
        source, entry = entries[index], entries[np.uint64(end)]
        count = count_intersection(words, head, source.offset)
        entry.id_and_offset, entry.count = source.id_and_offset, count
        is_frequent = count >= query.min_count
        end += is_frequent
        min_hut_count = max(min_hut_count - (head_count - count) * is_frequent, 0)
    child.end = end
    if query.kind == MAXIMAL:
        is_leaf = min_hut_count >= max(query.min_count, query.min_output_count)
        if is_leaf and min_hut_count < head_count:
            _intersect_tail(child, workspace)
        # One frequent visited item suffices to show that a leaf is not maximal.
        stop_count = query.min_count if is_leaf else head_count
        return bool(not _count_visited(stop_count, parent, child, query, workspace) or is_leaf)
    is_inner = query.kind == CLOSED and min_hut_count < head_count
    if is_inner and not _filter_visited(head, parent, child, workspace):
        _count_visited(head_count, parent, child, query, workspace)
    return True


@inline
def has_visited_superset(node: Node, workspace: Workspace) -> bool:
    """Whether a visited item is in all the rows of the node's next child."""
    words, entries = workspace.words, workspace.entries
    index, first_index = np.uint64(node.tail_start), np.uint64(node.start)
    if index == first_index:
        return False
    head, item = np.uint64(node.bitmap_offset), np.uint64(entries[index].offset)
    first_word, count = np.uint64(0), entries[index].count
    while not words[head + first_word] & words[item + first_word]:
        first_word += ONE
    first_rows = words[head + first_word] & words[item + first_word]
    while index > first_index:
        index -= ONE
        visited = np.uint64(entries[index].offset)
        if not first_rows & ~words[visited + first_word] | np.uint64(entries[index].count < count):
            for word in range(first_word + ONE, np.uint64(node.n_words)):
                if words[head + word] & words[item + word] & ~words[visited + word]:
                    break
            else:
                return True
    return False


@inline
def _intersect_tail(node: Node, workspace: Workspace) -> None:
    """Keep only the rows that contain the whole tail, so that PEP moves all of it to the head."""
    words, entries, head = workspace.words, workspace.entries, np.uint64(node.bitmap_offset)
    for index in range(np.uint64(node.tail_start), np.uint64(node.end)):
        if entries[index].count < node.count:
            item = np.uint64(entries[index].offset)
            for word in range(np.uint64(node.n_words)):
                words[head + word] &= words[item + word]
    node.count = count_intersection(words, load_head_bitmap(node, words), node.bitmap_offset)
    for index in range(np.uint64(node.tail_start), np.uint64(node.end)):
        entries[index].count = node.count


@inline
def _count_visited(
    stop_count: int, parent: Node, child: Node, query: Query, workspace: Workspace
) -> bool:
    """Prepend the child's visited entries. Return True as soon as one reaches `stop_count`."""
    words, entries = workspace.words, workspace.entries
    head, start, count = load_head_bitmap(child, words), np.uint64(child.start), 0
    index, first_index = np.uint64(parent.tail_start), np.uint64(parent.start)
    while index > first_index and count < stop_count:
        index -= ONE
        source, entry = entries[index], entries[start - ONE]
        count = count_intersection(words, head, source.offset)
        entry.id_and_offset, entry.count = source.id_and_offset, count
        start -= np.uint64(count >= query.min_count)
    child.start = start
    return count >= stop_count


@inline
def _filter_visited(head: HeadBitmap, parent: Node, child: Node, workspace: Workspace) -> bool:
    """Prepend the visited entries that may affect closedness, without counting them.

    The rows that contain the child's head ∪ tail contain every itemset in its subtree, so an item
    that is missing from one of them is in no closure. One word is tested. If it has no such row,
    return False and prepend nothing.
    """
    words, entries, word = workspace.words, workspace.entries, np.uint64(0)
    while not words[head.offset + word]:
        word += ONE
    hut_rows, start = words[head.offset + word], np.uint64(child.start)
    for tail_index in range(start, np.uint64(child.end)):
        hut_rows &= words[entries[tail_index].offset + word]
    if not hut_rows:
        return False
    index, first_index = np.uint64(parent.tail_start), np.uint64(parent.start)
    while index > first_index:
        index -= ONE
        source, entry = entries[index], entries[start - ONE]
        offset = source.offset
        entry.id_and_offset, entry.count = source.id_and_offset, source.count
        start -= np.uint64(words[offset + word] & hut_rows == hut_rows)
    child.start = start
    return True

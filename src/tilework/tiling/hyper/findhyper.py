"""FINDHYPER (Xiang et al., Algorithm 2): the tile with the lowest price for a given itemset.

A tile's *price* is its cost per newly covered nonzero. A row's *gain* is the number of the
itemset's items that are still uncovered in it. Gains are bit-sliced counters: they are summed for
64 rows at a time, with one bitmap (a bit plane) for each binary digit.
"""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.bits import NO_BITS, popcount
from tilework.core.structures.item_bitmaps import ItemBitmaps, find_slot, intersect_item_bitmaps

_MAX_PLANES = 32  # A gain is at most the number of items, which fits in a uint32.


class FindHyperWorkspace(NamedTuple):
    """The state of the last `findhyper` call. Row bitmaps have only the words in `word_indices`."""

    word_indices: Array  # uint32
    supporting_rows: Array  # uint64: the rows that contain the itemset.
    excluded_rows: Array  # uint64: the supporting rows that are not in the tile.
    selected_rows: Array  # uint64: the excluded rows with the highest gain.
    gain_planes: Array  # uint64, digits × words.
    uncovered: Array  # uint64, parallel to `ItemBitmaps.bits`. Shared by all threads.

    @classmethod
    def allocate(cls, n_words: int, uncovered: Array) -> Self:
        supporting, excluded, selected = np.empty((3, n_words), np.uint64)
        planes = np.empty((_MAX_PLANES, n_words), np.uint64)
        return cls(np.empty(n_words, np.uint32), supporting, excluded, selected, planes, uncovered)


@subroutine
def findhyper(
    items: Array, bitmaps: ItemBitmaps, workspace: FindHyperWorkspace
) -> tuple[float, int]:
    """Of the rows that contain `items`, choose the subset with the lowest price.

    Rows of equal gain are added together (Corollary 2), while that does not raise the price
    (Corollary 3). Return the price, and the number of words in use in `workspace`.
    """
    supporting = workspace.supporting_rows
    n_words = intersect_item_bitmaps(items, bitmaps, workspace.word_indices, supporting)
    n_planes = _count_gains(items, n_words, bitmaps, workspace)
    excluded, selected = workspace.excluded_rows, workspace.selected_rows
    for index in range(n_words):
        excluded[index] = supporting[index]
    cost, n_covered = len(items), 0
    while True:
        gain = _select_highest_gain(n_words, n_planes, workspace)
        if gain == 0 or gain * cost < n_covered:
            return (cost / n_covered if n_covered else np.inf), n_words
        n_rows = 0
        for index in range(n_words):
            n_rows += popcount(selected[index])
            excluded[index] ^= selected[index]
        cost, n_covered = cost + n_rows, n_covered + gain * n_rows


@inline
def _count_gains(
    items: Array, n_words: int, bitmaps: ItemBitmaps, workspace: FindHyperWorkspace
) -> int:
    """Ripple-carry add each item's uncovered rows into `gain_planes`. Return the planes in use."""
    carries, n_planes = workspace.selected_rows, 0
    for n_added, item in enumerate(items):
        if n_words == bitmaps.n_words:
            uncovered = workspace.uncovered[bitmaps.word_indices.offsets[item] :]
            for index in range(n_words):
                carries[index] = uncovered[index]
        else:
            for index in range(n_words):
                slot = find_slot(bitmaps, item, workspace.word_indices[index])
                carries[index] = workspace.uncovered[slot]
        for digit in range(n_planes):
            plane = workspace.gain_planes[digit]
            for index in range(n_words):
                previous = plane[index]
                plane[index] = previous ^ carries[index]
                carries[index] &= previous
        if (n_added + 1) >> n_planes:
            plane = workspace.gain_planes[n_planes]
            for index in range(n_words):
                plane[index] = carries[index]
            n_planes += 1
    return n_planes


@inline
def _select_highest_gain(n_words: int, n_planes: int, workspace: FindHyperWorkspace) -> int:
    """Set `selected_rows` to the `excluded_rows` with the highest gain, and return that gain."""
    selected, gain = workspace.selected_rows, 0
    for index in range(n_words):
        selected[index] = workspace.excluded_rows[index]
    for digit in range(n_planes - 1, -1, -1):
        plane, set_bits = workspace.gain_planes[digit], NO_BITS
        for index in range(n_words):
            set_bits |= selected[index] & plane[index]
        if set_bits:
            gain += 1 << digit
            for index in range(n_words):
                selected[index] &= plane[index]
    return gain

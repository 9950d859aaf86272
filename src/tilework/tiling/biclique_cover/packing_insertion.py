"""The recreate step of `packing`: give a row's unassigned nonzeros to tiles, or to new ones."""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.bits import (
    NO_BITS,
    ONE,
    count_trailing_zeros,
    get_bit_mask,
    popcount,
)
from tilework.core.structures.ragged_array import get_list
from tilework.core.structures.random_state import draw_fraction, draw_integer
from tilework.tiling.biclique_cover.packing_state import (
    UNASSIGNED,
    Packing,
    assign_nonzero,
    completes_conflict,
)

_MAX_INTERSECTED_ROWS = 4


class InsertionWorkspace(NamedTuple):
    open_items: Array  # A bitset of the row's unassigned items. All zeros between rows.
    open_words: Array  # The indices of its nonempty words.
    candidates: Array  # Tiles that the row may join.
    offers: Array  # Candidates × `open_words`: the open items that all of its members allow.
    selection: Array  # A bitset of items.

    @classmethod
    def allocate(cls, packing: Packing) -> Self:
        n_slots, n_words = packing.cores.shape
        return cls(
            np.zeros(n_words, np.uint64),
            np.empty(n_words, np.int64),
            np.empty(n_slots, np.int64),
            np.empty((n_slots, n_words), np.uint64),
            np.empty(n_words, np.uint64),
        )


@subroutine
def insert_row(row: int, noise: float, packing: Packing, space: InsertionWorkspace) -> bool:
    """Greedy set cover, and then new tiles for the rest. Return whether the slots sufficed."""
    n_open, n_words = _collect_open_items(row, packing, space)
    words, state = space.open_words[:n_words], packing.state[0]
    n_candidates = _find_candidates(row, words, packing, space)
    growth_weight = draw_fraction(state)  # Of an item that is not yet in the core.
    while n_open:
        index = _choose_candidate(
            row, n_open, n_candidates, noise, growth_weight, words, packing, space
        )
        if index < 0:
            break
        tile, space.candidates[index] = space.candidates[index], -1
        for position, word in enumerate(words):
            space.selection[word] = space.offers[index, position]
        n_open -= _assign_selection(row, tile, packing, space)
    while n_open and packing.free_slots[row] > 0 and state.n_tiles < len(packing.tiles):
        tile = 0
        while packing.tiles[tile].n_rows:
            tile += 1
        _select_shared_items(n_open, words, packing, space)
        n_open -= _assign_selection(row, tile, packing, space)
    for word in words:
        space.open_items[word] = NO_BITS
    return n_open == 0


@inline
def _collect_open_items(row: int, packing: Packing, space: InsertionWorkspace) -> tuple[int, int]:
    """Return the numbers of open items and of open words."""
    n_open, n_words, groups = 0, 0, packing.groups[packing.required.offsets[row] :]
    for index, item in enumerate(get_list(packing.required, row)):
        if groups[index] == UNASSIGNED:
            if not space.open_items[item >> 6]:
                space.open_words[n_words] = item >> 6
                n_words += 1
            space.open_items[item >> 6] |= get_bit_mask(item)
            n_open += 1
    return n_open, n_words


@subroutine
def _find_candidates(row: int, words: Array, packing: Packing, space: InsertionWorkspace) -> int:
    """List the tiles whose core the row allows and that offer an open item. Return their number."""
    allowed, state, n_candidates = packing.allowed[row], packing.state[0], 0
    state.work += 2 * len(packing.tiles)
    for tile, sizes in enumerate(packing.tiles):
        core = packing.cores[tile]
        if not sizes.n_rows or core[sizes.witness_word] & ~allowed[sizes.witness_word]:
            continue
        word = 0
        while word < len(core) and not core[word] & ~allowed[word]:
            word += 1
        state.work += 8 + word
        if word < len(core):
            sizes.witness_word = word
            continue
        all_bits = NO_BITS
        for position, word in enumerate(words):
            bits = space.open_items[word] & core[word]
            if sizes.n_items < packing.max_items:
                bits |= _intersect_members(space.open_items[word] & ~bits, word, tile, packing)
            space.offers[n_candidates, position] = bits
            all_bits |= bits
        space.candidates[n_candidates] = tile
        n_candidates += all_bits != 0
    return n_candidates


@inline
def _intersect_members(bits: np.uint64, word: int, tile: int, packing: Packing) -> np.uint64:
    """Those of `bits` that all members of the tile allow."""
    for row_word, rows in enumerate(packing.members[tile]):
        while rows and bits:
            bits &= packing.allowed[64 * row_word + count_trailing_zeros(rows), word]
            rows &= rows - ONE
            packing.state[0].work += 2
        if not bits:
            break
    return bits


@subroutine
def _choose_candidate(
    row: int,
    n_open: int,
    n_candidates: int,
    noise: float,
    growth_weight: float,
    words: Array,
    packing: Packing,
    space: InsertionWorkspace,
) -> int:
    """The candidate that takes most open items, of those that leave enough slots for the rest."""
    state, best_index, best_score = packing.state[0], -1, 0.0
    state.work += n_candidates * (6 + 2 * len(words))
    for index, tile in enumerate(space.candidates[:n_candidates]):
        if tile < 0:
            continue
        n_in_core = n_offered = 0
        for position, word in enumerate(words):
            bits = space.offers[index, position] & space.open_items[word]
            n_in_core += popcount(bits & packing.cores[tile, word])
            n_offered += popcount(bits)
        n_added = min(n_offered - n_in_core, packing.max_items - packing.tiles[tile].n_items)
        n_left = n_open - n_in_core - n_added
        n_slots = packing.free_slots[row] - (packing.row_counts[tile, row] == 0)
        if n_left <= n_slots * packing.max_items:
            score = n_in_core + growth_weight * n_added + (n_left == 0) * n_open
            score *= 1 - noise * draw_fraction(state)
            if score > best_score:
                best_index, best_score = index, score
    return best_index


@subroutine
def _select_shared_items(
    n_open: int, words: Array, packing: Packing, space: InsertionWorkspace
) -> None:
    """Choose the items of a new tile. If not all fit, prefer some that other rows have too."""
    state, selection = packing.state[0], space.selection
    for word in words:
        selection[word] = space.open_items[word]
    word = words[draw_integer(len(words), state)]
    if n_open <= packing.max_items or not selection[word]:
        return
    rows = get_list(packing.rows_by_item, 64 * word + count_trailing_zeros(selection[word]))
    min_size = n_open % packing.max_items or packing.max_items  # Fewer would need another tile.
    for _ in range(_MAX_INTERSECTED_ROWS):
        allowed, size = packing.allowed[rows[draw_integer(len(rows), state)]], 0
        for word in words:
            size += popcount(selection[word] & allowed[word])
        if size >= min_size:
            for word in words:
                selection[word] &= allowed[word]


@subroutine
def _assign_selection(row: int, tile: int, packing: Packing, space: InsertionWorkspace) -> int:
    """Give the tile the open items of `selection`, while they fit. Return their number."""
    first, items, n_assigned = packing.required.offsets[row], get_list(packing.required, row), 0
    for index, item in enumerate(items):
        word, bit = item >> 6, get_bit_mask(item)
        if space.open_items[word] & space.selection[word] & bit and (
            packing.cores[tile, word] & bit
            or (
                packing.tiles[tile].n_items < packing.max_items
                and not completes_conflict(item, tile, packing)
            )
        ):
            assign_nonzero(first + index, row, tile, packing)
            space.open_items[word] ^= bit
            n_assigned += 1
    packing.state[0].work += 20 + 2 * len(items) + 8 * n_assigned
    return n_assigned

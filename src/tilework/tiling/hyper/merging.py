"""The merge loop of HYPER+ (Xiang et al., Algorithm 4).

The paper evaluates every pair of tiles in each round. Here the pairs among the tiles in a *window*
are evaluated once, and a merge updates only the entries that it changes. If all tiles fit in the
window, that is exactly Algorithm 4. Otherwise the window is the paper's random sample.
"""

from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.incidence import (
    Incidence,
    build_incidence,
    gather_sorted_majors,
    get_major_tiles,
    get_tile_majors,
    has_capacity,
    transfer_majors,
)
from tilework.core.structures.random_state import draw_integer
from tilework.tiling.model.tiles import Tiles

_DONE, _PAUSED, _OUT_OF_CAPACITY = range(3)
_EMPTY = -1
_NOT_EVALUATED = 2**62  # Later than any stamp.
_SWAPS_PER_ROUND = 4  # Tiles in the window that pending tiles replace.
_MAX_CONSECUTIVE_IDLE_SWAPS = 3000  # About the number of slots of the default window.
_EXACT_MERGE_SCORE = 2.0**40  # Above any saving per false positive.

# Work estimates. The unit is one sequential visit of a tile's row or item.
_WORK_PER_CALL = 30_000_000
_TILE_WORK = 4  # To locate a tile's rows or items.
_MAJOR_WORK = 8  # To locate the tiles of a row or an item,
_MAJOR_TILE_WORK = 2  # and to visit each.
_PAIR_UPDATE_WORK, _PAIR_SCORE_WORK = 8, 2

_STATE = np.dtype(
    [
        ("n_tiles", "i8"),
        ("n_pending", "i8"),
        ("false_positive_budget", "i8"),  # The false positives that may still be added.
        ("idle_swap_budget", "i8"),  # The swaps that rounds without a merge may still make.
        ("n_idle_swaps", "i8"),  # Since the last merge.
        ("n_initialized_slots", "i8"),
        ("random", "u8"),
        ("stamp", "i8"),
        ("remaining_work", "i8"),  # In this kernel call.
    ]
)


class MergeLimits(NamedTuple):
    max_false_positives: int  # In addition to those of the initial tiles.
    max_tiles: int  # 0 to merge until `max_false_positives` prevents it.


class _Window(NamedTuple):
    """The tiles whose pairs are evaluated. A pair is stored at [later slot, earlier slot]."""

    slot_tiles: Array  # For each slot, its tile or _EMPTY.
    tile_slots: Array  # For each tile, its slot or _EMPTY.
    pending_tiles: Array  # The tiles outside the window.
    evaluation_stamps: Array  # For each slot. They define which of two slots is the later.
    tile_sizes: Array  # int64, 2 × slots: the total weight of the tile's rows, and of its items.
    new_cells: Array  # int64, slots × slots: the false positives that the merge would add.
    savings: Array  # int32, slots × slots: the cost that the merge would save.
    score_bounds: Array  # For each slot, an upper bound on the scores of its pairs.
    # Scratch space. `discounts` and `covered_weights` are all zero between subroutine calls.
    discounts: Array  # int64, for each slot.
    discounted_slots: Array  # The indices at which `discounts` is not zero.
    covered_weights: Array  # int32, for each row or item.
    covered_minors: Array  # uint32: the indices at which `covered_weights` is not zero.


class _Merger(NamedTuple):
    state: Array  # One _STATE record.
    rows: Incidence
    items: Incidence
    window: _Window
    max_tiles: int


def merge_greedily(
    tiles: Tiles, weights: tuple[Array, Array], limits: MergeLimits, n_slots: int, seed: int
) -> tuple[Tiles, int]:
    """Return the merged tiles and the work done. `weights` are the rows' and the items'."""
    n_tiles, state = tiles.count(), np.zeros(1, _STATE)
    state["n_tiles"] = state["n_pending"] = state["idle_swap_budget"] = n_tiles
    state["false_positive_budget"], state["random"] = limits.max_false_positives, seed
    window = _allocate_window(n_tiles, min(n_slots, n_tiles), max(map(len, weights)))
    status, work = _OUT_OF_CAPACITY, 0
    while status == _OUT_OF_CAPACITY:
        rows, items = map(build_incidence, tiles, weights)
        status = _PAUSED
        while status == _PAUSED:
            status = _merge_best_pairs(_Merger(state, rows, items, window, limits.max_tiles))
            work += _WORK_PER_CALL - int(state["remaining_work"][0])
        tiles = Tiles(*(gather_sorted_majors(axis, np.arange(n_tiles)) for axis in (rows, items)))
    return tiles.take(np.flatnonzero(tiles.get_costs())), work


def _allocate_window(n_tiles: int, n_slots: int, max_dimension: int) -> _Window:
    return _Window(
        slot_tiles=np.full(n_slots, _EMPTY),
        tile_slots=np.full(n_tiles, _EMPTY),
        pending_tiles=np.arange(n_tiles),
        evaluation_stamps=np.full(n_slots, _NOT_EVALUATED),
        tile_sizes=np.zeros((2, n_slots), np.int64),
        new_cells=np.zeros((n_slots, n_slots), np.int64),
        savings=np.zeros((n_slots, n_slots), np.int32),
        score_bounds=np.full(n_slots, -np.inf),
        discounts=np.zeros(n_slots, np.int64),
        discounted_slots=np.empty(n_slots + 1, np.int64),
        covered_weights=np.zeros(max_dimension, np.int32),
        covered_minors=np.empty(max_dimension + 1, np.uint32),
    )


@kernel
def _merge_best_pairs(merger: _Merger) -> int:
    """Merge the best pair in each round, for up to `_WORK_PER_CALL`. Return the status."""
    state, window = merger.state[0], merger.window
    state.remaining_work = _WORK_PER_CALL
    while state.n_tiles > max(merger.max_tiles, 1):
        if state.remaining_work < 0:
            return _PAUSED
        if state.n_initialized_slots < len(window.slot_tiles):
            _load_random_tile(state.n_initialized_slots, merger)
            state.n_initialized_slots += 1
            continue
        first, second = _find_best_pair(merger)
        if first != _EMPTY:
            pair = window.slot_tiles[first], window.slot_tiles[second]
            if not (has_capacity(merger.rows, *pair) and has_capacity(merger.items, *pair)):
                return _OUT_OF_CAPACITY
            _merge_pair(first, second, merger)
            state.n_idle_swaps = 0
        elif (
            state.n_pending
            and state.idle_swap_budget > 0
            and state.n_idle_swaps < _MAX_CONSECUTIVE_IDLE_SWAPS
        ):
            state.idle_swap_budget -= _SWAPS_PER_ROUND
            state.n_idle_swaps += _SWAPS_PER_ROUND
        else:
            break
        for _ in range(min(_SWAPS_PER_ROUND, state.n_pending)):
            _load_random_tile(draw_integer(len(window.slot_tiles), state), merger)
    return _DONE


@subroutine
def _load_random_tile(slot: int, merger: _Merger) -> None:
    """Move a random pending tile into `slot`. The evicted tile, if any, becomes pending."""
    state, window = merger.state[0], merger.window
    index = draw_integer(state.n_pending, state)
    tile, evicted = window.pending_tiles[index], window.slot_tiles[slot]
    if evicted == _EMPTY:
        state.n_pending -= 1
        window.pending_tiles[index] = window.pending_tiles[state.n_pending]
    else:
        window.pending_tiles[index], window.tile_slots[evicted] = evicted, _EMPTY
    window.slot_tiles[slot], window.tile_slots[tile] = tile, slot
    _evaluate_pairs(slot, merger)


@subroutine
def _evaluate_pairs(slot: int, merger: _Merger) -> None:
    """Compute `new_cells` and `savings` for the pairs of `slot` with every other slot."""
    window = merger.window
    new_cells, savings = window.new_cells[slot], window.savings[slot]
    for other in range(len(new_cells)):
        new_cells[other] = savings[other] = 0
    _evaluate_axis(slot, 0, merger.rows, merger.items, merger.state[0], window)
    _evaluate_axis(slot, 1, merger.items, merger.rows, merger.state[0], window)
    window.evaluation_stamps[slot], window.score_bounds[slot] = merger.state[0].stamp, np.inf


@subroutine
def _evaluate_axis(
    slot: int, axis: int, major_axis: Incidence, minor_axis: Incidence, state: Any, window: _Window
) -> None:
    """Add the shared majors to `savings`, and the uncovered cells of a block to `new_cells`.

    The block is this tile's majors × the other tile's minors. A merge adds one such block for each
    axis, and the two overlap only inside both tiles.
    """
    size = n_minors = 0
    initial_stamp = state.stamp
    for major in get_tile_majors(major_axis, window.slot_tiles[slot]):
        state.stamp += 1
        stamp, weight = state.stamp, major_axis.weights[major]
        size += weight
        for tile in get_major_tiles(major_axis, major):
            if window.tile_slots[tile] != _EMPTY:
                window.savings[slot, window.tile_slots[tile]] += weight
            state.remaining_work -= _TILE_WORK + minor_axis.n_majors[tile]
            for minor in get_tile_majors(minor_axis, tile):
                last_visit = minor_axis.visit_stamps[minor]
                window.covered_minors[np.uint64(n_minors)] = minor
                n_minors += last_visit <= initial_stamp
                window.covered_weights[minor] += weight * (last_visit != stamp)
                minor_axis.visit_stamps[minor] = stamp
    window.tile_sizes[axis, slot] = size
    new_cells, minor_sizes, scan_work = window.new_cells[slot], window.tile_sizes[1 - axis], 0
    for other in range(len(new_cells)):
        new_cells[other] += size * minor_sizes[other]
        scan_work += minor_sizes[other]
    state.remaining_work -= _PAIR_UPDATE_WORK * len(new_cells)
    minors = window.covered_minors[:n_minors]
    _subtract_covered_cells(new_cells, minors, scan_work, minor_axis, state, window)


@inline
def _subtract_covered_cells(
    new_cells: Array,
    minors: Array,
    scan_work: int,
    minor_axis: Incidence,
    state: Any,
    window: _Window,
) -> None:
    """Look up the tiles of `minors`, or scan all tiles in the window if that is less work."""
    covered_weights, lookup_work = window.covered_weights, 0
    for minor in minors:
        lookup_work += _MAJOR_WORK + _MAJOR_TILE_WORK * minor_axis.n_tiles[minor]
        if lookup_work > scan_work:
            break
    if lookup_work <= scan_work:
        state.remaining_work -= lookup_work
        for minor in minors:
            for tile in get_major_tiles(minor_axis, minor):
                slot = window.tile_slots[tile]
                if slot != _EMPTY:
                    new_cells[slot] -= covered_weights[minor] * minor_axis.weights[minor]
    else:
        for other, tile in enumerate(window.slot_tiles):
            if tile != _EMPTY:
                n_cells = 0
                for minor in get_tile_majors(minor_axis, tile):
                    n_cells += covered_weights[minor] * minor_axis.weights[minor]
                new_cells[other] -= n_cells
                state.remaining_work -= minor_axis.n_majors[tile]
    for minor in minors:
        covered_weights[minor] = 0


@inline
def _score_merge(n_new_cells: int, saving: int, budget: int, has_tile_limit: bool) -> float:
    """Higher is better. A merge that is over `budget`, or of no use, scores minus infinity."""
    if n_new_cells > budget:
        return -np.inf
    if has_tile_limit:  # The fewest new false positives; `saving` only breaks ties.
        return -n_new_cells - 1 / (saving + 2)
    if n_new_cells == 0:
        return _EXACT_MERGE_SCORE + saving
    return saving / n_new_cells if saving else -np.inf


@subroutine
def _find_best_pair(merger: _Merger) -> tuple[int, int]:
    """Return the later and the earlier slot of the best merge within the budget, or _EMPTY."""
    window, budget = merger.window, merger.state[0].false_positive_budget
    stamps, bounds = window.evaluation_stamps, window.score_bounds
    best_score, first, second = -np.inf, _EMPTY, _EMPTY
    top_slot = 0
    for slot in range(len(bounds)):
        if bounds[slot] > bounds[top_slot]:
            top_slot = slot
    # The slot with the highest bound is scanned first, since its score prunes most of the others.
    for index in range(-1, len(bounds)):
        slot = top_slot if index < 0 else index
        if bounds[slot] <= best_score:
            continue
        new_cells, savings, slot_score = window.new_cells[slot], window.savings[slot], -np.inf
        for other in range(len(bounds)):
            score = _score_merge(new_cells[other], savings[other], budget, merger.max_tiles > 0)
            if score > slot_score and stamps[other] < stamps[slot]:
                slot_score = score
                if score > best_score:
                    best_score, first, second = score, slot, other
        bounds[slot] = slot_score
        merger.state[0].remaining_work -= _PAIR_SCORE_WORK * len(bounds)
    return first, second


@subroutine
def _merge_pair(first: int, second: int, merger: _Merger) -> None:
    """Merge the tiles of two slots into the tile with the lower index."""
    state, window = merger.state[0], merger.window
    n_new_cells = window.new_cells[first, second]
    if window.slot_tiles[first] > window.slot_tiles[second]:
        first, second = second, first
    target, source = window.slot_tiles[first], window.slot_tiles[second]
    if n_new_cells:
        state.false_positive_budget -= n_new_cells
        _discount_new_cells(target, source, merger)
        _discount_new_cells(source, target, merger)
    transfer_majors(target, source, merger.rows)
    transfer_majors(target, source, merger.items)
    state.n_tiles -= 1
    window.slot_tiles[second] = window.tile_slots[source] = _EMPTY
    window.evaluation_stamps[second], window.score_bounds[second] = _NOT_EVALUATED, -np.inf
    _evaluate_pairs(first, merger)
    if state.n_pending:
        _load_random_tile(second, merger)


@subroutine
def _discount_new_cells(row_tile: int, item_tile: int, merger: _Merger) -> None:
    """The merge covers rows of `row_tile` × items of `item_tile`: subtract that from each pair."""
    state, rows, items, window = merger.state[0], merger.rows, merger.items, merger.window
    for item in get_tile_majors(items, item_tile):
        state.stamp += 1  # Marks the rows in which `item` is already covered.
        for tile in get_major_tiles(items, item):
            state.remaining_work -= rows.n_majors[tile]
            for row in get_tile_majors(rows, tile):
                rows.visit_stamps[row] = state.stamp
        n_discounted = 0
        for row in get_tile_majors(rows, row_tile):
            if rows.visit_stamps[row] != state.stamp:
                for tile in get_major_tiles(rows, row):
                    slot = window.tile_slots[tile]
                    if slot != _EMPTY:
                        window.discounted_slots[n_discounted] = slot
                        n_discounted += window.discounts[slot] == 0
                        window.discounts[slot] += rows.weights[row] * items.weights[item]
        for tile in get_major_tiles(items, item):
            item_slot = window.tile_slots[tile]
            if item_slot != _EMPTY:
                for slot in window.discounted_slots[:n_discounted]:
                    _discount_pair(item_slot, slot, window.discounts[slot], merger)
        for slot in window.discounted_slots[:n_discounted]:
            window.discounts[slot] = 0
        state.remaining_work -= _MAJOR_WORK * rows.n_majors[row_tile]


@inline
def _discount_pair(slot: int, other: int, n_cells: int, merger: _Merger) -> None:
    """Subtract `n_cells` from the pair's `new_cells`, and keep its score bound valid."""
    window, budget = merger.window, merger.state[0].false_positive_budget
    if window.evaluation_stamps[slot] < window.evaluation_stamps[other]:
        slot, other = other, slot
    window.new_cells[slot, other] -= n_cells
    n_new_cells, saving = window.new_cells[slot, other], window.savings[slot, other]
    score = _score_merge(n_new_cells, saving, budget, merger.max_tiles > 0)
    window.score_bounds[slot] = max(window.score_bounds[slot], score)

"""Iterated local search: perturb one tile, let all tiles respond, and accept as in annealing."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.random_state import draw_fraction, draw_integer
from tilework.tiling.local_search.dense.state import DenseSide, compute_gains, set_members

_MAX_SEED_DRAWS = 40


class _Tuning(NamedTuple):
    perturbation_probability: float = 0.3
    removal_first_probability: float = 0.3
    intersection_probability: float = 0.6  # Of narrowing a new tile by one more major.
    # Exponents of the uniform factor on a tile's loss, for a removal after and before growing.
    removal_noise: float = 0.15
    early_removal_noise: float = 1.0
    max_passes: int = 2
    max_replaced: int = 2


_TUNING = _Tuning()


class DenseTiles(NamedTuple):
    """There are more slots than `max_tiles`, for the moves that add before they remove."""

    states: Array  # One STATE.
    sides: tuple[DenseSide, DenseSide]  # By ROWS and ITEMS.
    max_tiles: int
    proposal: Array  # uint8: the members that one side of a tile is about to get.
    buffer: Array


@kernel
def load_best_tiles(tiles: DenseTiles) -> None:
    """Start from `best_members`."""
    for axis in range(2):
        side = tiles.sides[axis]
        for slot in range(len(side.sizes)):
            _set_side(slot, axis, side.best_members[slot], tiles)
        _copy_members(side.members, side.accepted_members)
    tiles.states[0].best_value = tiles.states[0].value


@kernel
def run_moves(deadline: float, temperature: float, tiles: DenseTiles) -> None:
    state = tiles.states[0]
    while state.work < deadline:
        previous_value, joins_ties = state.value, draw_integer(4, state)
        if draw_fraction(state) < _TUNING.perturbation_probability:
            _perturb_tile(joins_ties, tiles)
        else:
            for _ in range(1 + draw_integer(_TUNING.max_replaced, state)):
                if draw_fraction(state) < _TUNING.removal_first_probability:
                    _remove_weak_tile(_TUNING.early_removal_noise, tiles)
                _grow_tile(joins_ties, tiles)
        _descend(joins_ties, tiles)
        while _count_tiles(tiles) > tiles.max_tiles:
            _remove_weak_tile(_TUNING.removal_noise, tiles)
            _descend(joins_ties, tiles)
        _remove_undersized(tiles)
        is_accepted = state.value >= previous_value + temperature * np.log(draw_fraction(state))
        _finish_move(is_accepted, tiles)


@subroutine
def _finish_move(is_accepted: bool, tiles: DenseTiles) -> None:
    state = tiles.states[0]
    for axis in range(2):
        side = tiles.sides[axis]
        if not is_accepted:
            for slot in range(len(side.sizes)):
                _set_side(slot, axis, side.accepted_members[slot], tiles)
            continue
        _copy_members(side.members, side.accepted_members)
        state.work += side.members.size // 8
        if state.value > state.best_value:
            _copy_members(side.members, side.best_members)
    state.best_value = max(state.best_value, state.value)
    for axis in range(2):  # The accepted tiles have responded to each other.
        for slot in range(len(tiles.sides[axis].sizes)):
            tiles.sides[axis].response_times[slot] = state.clock


@inline
def _copy_members(source: Array, target: Array) -> None:
    for slot in range(len(source)):
        for major in range(source.shape[1]):
            target[slot, major] = source[slot, major]


@subroutine
def _set_side(slot: int, axis: int, members: Array, tiles: DenseTiles) -> None:
    set_members(slot, members, tiles.sides[axis], tiles.sides[1 - axis], tiles.states, tiles.buffer)


@subroutine
def _respond(slot: int, axis: int, joins_ties: int, tiles: DenseTiles) -> None:
    """Give the tile its best majors. Bit `axis` of `joins_ties` decides where nothing is gained."""
    side = tiles.sides[axis]
    compute_gains(slot, side, tiles.sides[1 - axis], tiles.states)
    is_joining = joins_ties >> axis & 1 and tiles.sides[1 - axis].sizes[slot] > 0
    threshold = np.float32(-0.5 if is_joining else 0.5)
    for major, gain in enumerate(side.gains):
        tiles.proposal[major] = gain > threshold
    _set_side(slot, axis, tiles.proposal, tiles)
    side.response_times[slot] = tiles.states[0].clock


@subroutine
def _descend(joins_ties: int, tiles: DenseTiles) -> None:
    """Let each tile respond whose minors' cells have changed, while that gains anything."""
    state, n_slots = tiles.states[0], len(tiles.sides[0].sizes)
    for _ in range(_TUNING.max_passes):
        value, start = state.value, draw_integer(2 * n_slots, state)
        for step in range(2 * n_slots):
            slot, axis = (start + step) // 2 % n_slots, (start + step) % 2
            other, time = tiles.sides[1 - axis], tiles.sides[axis].response_times[slot]
            members, n_changed = other.members[slot], 0
            for minor in range(len(members)):
                n_changed += members[minor] & (other.change_times[minor] > time)
            state.work += 10 + len(members) // 3
            if n_changed:
                _respond(slot, axis, joins_ties, tiles)
        if state.value <= value:
            break


@inline
def _count_tiles(tiles: DenseTiles) -> int:
    count = 0
    for slot in range(len(tiles.sides[0].sizes)):
        count += _has_tile(slot, tiles)
    return count


@inline
def _has_tile(slot: int, tiles: DenseTiles) -> bool:
    return bool(tiles.sides[0].sizes[slot] > 0 and tiles.sides[1].sizes[slot] > 0)


@subroutine
def _clear_slot(slot: int, tiles: DenseTiles) -> None:
    for major in range(len(tiles.proposal)):
        tiles.proposal[major] = 0
    for axis in range(2):
        _set_side(slot, axis, tiles.proposal, tiles)


@subroutine
def _remove_undersized(tiles: DenseTiles) -> None:
    rows, items = tiles.sides
    for slot in range(len(rows.sizes)):
        if rows.sizes[slot] < rows.min_size or items.sizes[slot] < items.min_size:
            _clear_slot(slot, tiles)


@subroutine
def _remove_weak_tile(noise: float, tiles: DenseTiles) -> None:
    """The one whose removal loses least, times a random factor."""
    side, other = tiles.sides
    weakest, min_loss = 0, np.inf
    for slot in range(len(side.sizes)):
        if _has_tile(slot, tiles):
            compute_gains(slot, side, other, tiles.states)
            loss = 1.0
            for major, gain in enumerate(side.gains):
                loss += side.members[slot, major] * side.weights[major] * gain
            loss *= draw_fraction(tiles.states[0]) ** noise
            if loss < min_loss:
                weakest, min_loss = slot, loss
    _clear_slot(weakest, tiles)


@subroutine
def _grow_tile(joins_ties: int, tiles: DenseTiles) -> None:
    """From an uncovered nonzero: the minors that its major shares with a few others."""
    state, slot = tiles.states[0], 0
    while _has_tile(slot, tiles):
        slot += 1
    _clear_slot(slot, tiles)
    axis = draw_integer(2, state)
    side, other = tiles.sides[axis], tiles.sides[1 - axis]
    minor = major = 0
    for _ in range(_MAX_SEED_DRAWS):
        minor = draw_integer(len(other.weights), state)
        major = _draw_uncovered_major(minor, side, tiles)
        if major >= 0:
            break
    for index in range(len(other.weights)):
        tiles.proposal[index] = 1
    while major >= 0:
        for index, value in enumerate(other.values[major]):
            tiles.proposal[index] &= value >= 0
        if draw_fraction(state) > _TUNING.intersection_probability:
            _set_side(slot, 1 - axis, tiles.proposal, tiles)
            _alternate(slot, axis, joins_ties, tiles)
            break
        major = _draw_uncovered_major(minor, side, tiles)


@inline
def _draw_uncovered_major(minor: int, side: DenseSide, tiles: DenseTiles) -> int:
    """A random major in which `minor` is a false negative, or -1."""
    values, counts, length = side.values[minor], side.cover_counts[minor], 0
    for major in range(len(values)):
        tiles.buffer[length] = major
        length += (values[major] > 0) & (counts[major] == 0)
    tiles.states[0].work += len(values)
    return int(tiles.buffer[draw_integer(length, tiles.states[0])]) if length else -1


@subroutine
def _perturb_tile(joins_ties: int, tiles: DenseTiles) -> None:
    """Flip one major of a tile: add one that has some of its minors, or remove one."""
    state = tiles.states[0]
    slot, axis = draw_integer(len(tiles.sides[0].sizes), state), draw_integer(2, state)
    side, was_member, length = tiles.sides[axis], draw_integer(2, state), 0
    for major, is_member in enumerate(side.members[slot]):
        tiles.proposal[major], tiles.buffer[length] = is_member, major
        length += is_member == was_member
    if length:
        tiles.proposal[tiles.buffer[draw_integer(length, state)]] = 1 - was_member
        _set_side(slot, axis, tiles.proposal, tiles)
        _alternate(slot, 1 - axis, joins_ties, tiles)


@subroutine
def _alternate(slot: int, first_axis: int, joins_ties: int, tiles: DenseTiles) -> None:
    for step in range(3):
        _respond(slot, first_axis ^ step & 1, joins_ties, tiles)

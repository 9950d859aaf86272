"""Tiles on a dense matrix. Each array has both orientations, so every inner loop vectorizes."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine

MAX_SLOTS = 255  # `cover_counts` is uint8.
STATE = np.dtype(
    [
        *((name, "f8") for name in ("value", "best_value")),
        *((name, "i8") for name in ("clock", "work")),
        ("random", "u8"),
    ]
)


class DenseSide(NamedTuple):
    """One orientation. A *slot* has a tile, or is empty."""

    values: Array  # float32, minors × majors: what covering the cell gains for each major's copy.
    cover_counts: Array  # uint8, minors × majors.
    weights: Array  # For each major.
    members: Array  # uint8, slots × majors.
    sizes: Array  # For each slot, the weight of its majors.
    min_size: int
    gains: Array  # float32, for each major: the result of `compute_gains`.
    # The clock when a major's cells last changed, and when a slot's majors were last chosen.
    change_times: Array
    response_times: Array
    accepted_members: Array
    best_members: Array


@subroutine
def compute_gains(slot: int, side: DenseSide, other: DenseSide, states: Array) -> None:
    """For each major, the value of the tile's cells in it that no other tile covers."""
    gains, members, n_minors = side.gains, side.members[slot], 0
    for major in range(len(gains)):
        gains[major] = 0
    for minor, is_member in enumerate(other.members[slot]):
        if is_member:
            values, counts = side.values[minor], side.cover_counts[minor]
            for major in range(len(gains)):
                gains[major] += values[major] * np.float32(counts[major] == members[major])
            n_minors += 1
    states[0].work += 30 + len(other.weights) + len(gains) + n_minors * (10 + len(gains) // 4)


@subroutine
def flip_major(
    slot: int, major: int, minors: Array, side: DenseSide, other: DenseSide, states: Array
) -> None:
    """Add the major to the tile, or remove it. `minors` lists those of the tile."""
    state, was_member = states[0], side.members[slot, major]
    sign, value = -1 if was_member else 1, 0.0
    counts, values = other.cover_counts[major], other.values[major]
    for minor in minors:
        value += (counts[minor] == was_member) * values[minor] * other.weights[minor]
        counts[minor] += sign
        side.cover_counts[minor, major] = counts[minor]
    state.value += sign * value
    state.work += 8 + 3 * len(minors)
    side.members[slot, major], side.change_times[major] = 1 - was_member, state.clock
    side.sizes[slot] += sign * side.weights[major]


@inline
def list_members(slot: int, side: DenseSide, buffer: Array) -> int:
    """Write the tile's majors to `buffer`, and return their number."""
    length = 0
    for major, is_member in enumerate(side.members[slot]):
        buffer[length] = major
        length += is_member
    return length


@subroutine
def set_members(
    slot: int, members: Array, side: DenseSide, other: DenseSide, states: Array, buffer: Array
) -> None:
    """Give the tile the majors at which `members` is 1."""
    current, difference = side.members[slot], 0
    for major in range(len(current)):
        difference |= current[major] ^ members[major]
    states[0].work += 5 + len(current) // 8
    if difference:
        states[0].clock += 1
        states[0].work += len(current) + len(other.weights)
        minors = buffer[: list_members(slot, other, buffer)]
        for major in range(len(current)):
            if current[major] != members[major]:
                flip_major(slot, major, minors, side, other, states)
        for minor in minors:
            other.change_times[minor] = states[0].clock

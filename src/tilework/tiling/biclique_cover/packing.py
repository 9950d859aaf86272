"""The fewest exact tiles under a policy: simulated annealing by ruin and recreate.

As in bin packing, most moves keep the tile count. So the energy also rewards small cores, which
more rows can join, and uneven sizes, which bring some tile nearer to being empty.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.bits import ONE, count_trailing_zeros
from tilework.core.structures.random_state import draw_fraction, draw_integer
from tilework.tiling.biclique_cover.packing_insertion import InsertionWorkspace, insert_row
from tilework.tiling.biclique_cover.packing_state import (
    UNASSIGNED,
    Packing,
    assign_nonzero,
    unassign_nonzero,
)

_WORK_PER_CALL = 20_000_000
_MAX_RUINED_TILES = 4
_TOURNAMENT_SIZE = 3


class _Tuning(NamedTuple):
    temperature: float = 0.1  # At the start, in tiles.
    # The energy's weights on the square roots of each tile's relative core size and row count.
    core_weight: float = 0.3
    member_weight: float = 0.3
    full_row_probability: float = 0.3
    mean_ruined_rows: float = 8.0
    noise: float = 0.5  # The maximum relative noise on the score of a candidate.


_TUNING = _Tuning()


class _Workspace(NamedTuple):
    insertion: InsertionWorkspace
    ruined_rows: Array
    is_ruined: Array  # For each row.
    previous_groups: Array  # Valid for the nonzeros of the ruined rows.
    best_groups: Array
    square_roots: Array  # Of the integers.


def anneal_packing(
    packing: Packing, best_groups: Array, lower_bound: int, work: float, seed: int
) -> Iterator[int]:
    """Yield the work of each step. `best_groups` follows the best packing so far."""
    n_rows, state = len(packing.free_slots), packing.state[0]
    space = _Workspace(
        InsertionWorkspace.allocate(packing),
        np.empty(n_rows, np.int64),
        np.zeros(n_rows, np.bool_),
        np.empty_like(packing.groups),
        best_groups,
        np.sqrt(np.arange(max(n_rows, packing.max_items) + 1)),
    )
    state["random"], state["best_count"], state["work"] = seed, state["n_tiles"], 0
    while (start := int(state["work"])) < work and state["best_count"] > lower_bound:
        temperature = _TUNING.temperature * (1 - start / work)
        _run_moves(start + min(_WORK_PER_CALL, work / 20), temperature, packing, space)
        yield int(state["work"]) - start


@kernel
def _run_moves(deadline: float, temperature: float, packing: Packing, space: _Workspace) -> None:
    state, energy = packing.state[0], _compute_energy(packing, space)
    while state.work < deadline:
        rows = space.ruined_rows[: _ruin_tiles(packing, space)]
        noise, is_complete = _TUNING.noise * draw_fraction(state), True
        for index in range(len(rows)):
            other = index + draw_integer(len(rows) - index, state)
            rows[index], rows[other] = rows[other], rows[index]
            is_complete = is_complete and insert_row(rows[index], noise, packing, space.insertion)
        new_energy = _compute_energy(packing, space) if is_complete else np.inf
        if new_energy <= energy - temperature * np.log(draw_fraction(state)):
            energy = new_energy
        else:
            _roll_back(rows, packing, space)
        if state.n_tiles < state.best_count:
            state.best_count = state.n_tiles
            for nonzero, group in enumerate(packing.groups):
                space.best_groups[nonzero] = group


@inline
def _compute_energy(packing: Packing, space: _Workspace) -> float:
    core_sum = member_sum = 0.0
    for tile in packing.tiles:
        core_sum += space.square_roots[tile.n_items]
        member_sum += space.square_roots[tile.n_rows]
    packing.state[0].work += 100 + 2 * len(packing.tiles)
    core_term = _TUNING.core_weight * core_sum / space.square_roots[packing.max_items]
    return float(packing.state[0].n_tiles + core_term + _TUNING.member_weight * member_sum)


@subroutine
def _ruin_tiles(packing: Packing, space: _Workspace) -> int:
    """Unassign the nonzeros of a few related tiles, or all in their rows. Return the row count."""
    state, required, n_rows = packing.state[0], packing.required, 0
    max_rows = 1 - _TUNING.mean_ruined_rows * np.log(draw_fraction(state))
    tile = _draw_tile(packing)
    for _ in range(1 + draw_integer(_MAX_RUINED_TILES, state)):
        packing.tiles[tile].is_ruined = 1
        # A large tile loses only a sample of its rows, unless it is the first.
        probability = max_rows / packing.tiles[tile].n_rows if n_rows else 1.0
        for word, members in enumerate(packing.members[tile]):
            while members:
                row, members = 64 * word + count_trailing_zeros(members), members & members - ONE
                if not space.is_ruined[row] and draw_fraction(state) <= probability:
                    space.ruined_rows[n_rows], space.is_ruined[row] = row, True
                    n_rows += 1
        tile = _draw_related_tile(space.ruined_rows[draw_integer(n_rows, state)], packing)
    ruins_all = n_rows <= max_rows and draw_fraction(state) < _TUNING.full_row_probability
    for row in space.ruined_rows[:n_rows]:
        space.is_ruined[row] = False
        for nonzero in range(required.offsets[row], required.offsets[row + 1]):
            group = space.previous_groups[nonzero] = packing.groups[nonzero]
            if ruins_all or packing.tiles[group].is_ruined:
                unassign_nonzero(nonzero, row, packing)
                state.work += 12
        state.work += 6 * (required.offsets[row + 1] - required.offsets[row])
    for sizes in packing.tiles:
        sizes.is_ruined = 0
    return n_rows


@inline
def _draw_tile(packing: Packing) -> int:
    """A tournament for few rows, since such a tile is the easiest to eliminate."""
    best, n_drawn, size = -1, 0, 1 + draw_integer(_TOURNAMENT_SIZE, packing.state[0])
    while n_drawn < size:
        tile = draw_integer(len(packing.tiles), packing.state[0])
        n_rows = packing.tiles[tile].n_rows
        n_drawn += n_rows > 0
        if n_rows and (best < 0 or n_rows < packing.tiles[best].n_rows):
            best = tile
    return best


@inline
def _draw_related_tile(row: int, packing: Packing) -> int:
    """The tile of a random nonzero: in `row`, or in a row that shares an item with it."""
    state, (offsets, items), by_item = packing.state[0], packing.required, packing.rows_by_item
    nonzero = offsets[row] + draw_integer(offsets[row + 1] - offsets[row], state)
    if draw_integer(2, state):
        start, end = by_item.offsets[items[nonzero]], by_item.offsets[items[nonzero] + 1]
        other = by_item.indices[start + draw_integer(end - start, state)]
        nonzero = offsets[other] + draw_integer(offsets[other + 1] - offsets[other], state)
    return int(packing.groups[nonzero])


@subroutine
def _roll_back(rows: Array, packing: Packing, space: _Workspace) -> None:
    offsets = packing.required.offsets
    for row in rows:
        for nonzero in range(offsets[row], offsets[row + 1]):
            if packing.groups[nonzero] != space.previous_groups[nonzero]:
                if packing.groups[nonzero] != UNASSIGNED:
                    unassign_nonzero(nonzero, row, packing)
                assign_nonzero(nonzero, row, space.previous_groups[nonzero], packing)
                packing.state[0].work += 12

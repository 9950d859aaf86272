"""Split, the inverse of merge: the majors that lack one of a tile's minors, the *pivot*, move to a
new tile without it. Every covered nonzero stays covered.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import kernel
from tilework.core.structures.ragged_array import contains_index, get_list
from tilework.core.structures.random_state import draw_integer
from tilework.tiling.model.constraints import OrientedConstraints
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.oriented_matrix import OrientedMatrix, OrientedTiles

_MAX_SAMPLED_CELLS = 40  # For each tile. The minor of each sampled zero is a candidate pivot.
_MAX_EVALUATED_PIVOTS = 4  # For each tile.
_WORK_PER_CELL = 10
_STATE = np.dtype([("work", "i8"), ("random", "u8")])


def split_tiles(
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    tiles: OrientedTiles,
    objective_weights: ObjectiveWeights,
    max_splits: int,
    seed: int,
) -> tuple[OrientedTiles, int]:
    """Split up to `max_splits` tiles, those with the highest positive randomized gain estimates.

    Return the input tiles in their order followed by the new tiles, and the work.
    """
    majors, minors = tiles
    state = np.zeros(1, _STATE)
    state["random"] = seed
    pivots, estimated_savings = np.zeros((2, tiles.count()), np.int64)
    lacks_pivot = np.zeros(len(majors.indices), np.bool_)
    _choose_pivots(matrix, constraints, tiles, pivots, estimated_savings, lacks_pivot, state)

    noise = np.random.default_rng(seed).exponential(size=tiles.count())
    added_costs = objective_weights.cost * (
        minors.sum_weights(matrix.minor_weights) + constraints.tile_cost
    )
    gains = objective_weights.false_positive * estimated_savings * noise - added_costs
    selected = np.argsort(-gains, kind="stable")[: min(max_splits, np.count_nonzero(gains > 0))]

    is_moved = lacks_pivot & np.isin(majors.get_list_indices(), selected)
    is_pivot = minors.indices == pivots[minors.get_list_indices()]
    new_majors = majors.select_entries(is_moved).take(selected)
    new_minors = minors.select_entries(~is_pivot).take(selected)
    result = OrientedTiles(
        majors.select_entries(~is_moved).concatenate(new_majors), minors.concatenate(new_minors)
    )
    return result, int(state["work"][0])


@kernel
def _choose_pivots(
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    tiles: OrientedTiles,
    pivots: Array,
    estimated_savings: Array,
    lacks_pivot: Array,
    states: Array,
) -> None:
    """For each tile, sample minors by their zero counts and keep the one that splits it best.

    `estimated_savings` are in false positives, and stay 0 for a tile with no valid pivot.
    `lacks_pivot` has an entry for each of `tiles.majors.indices`.
    """
    state = states[0]
    for tile in range(len(pivots)):
        majors, minors = get_list(tiles.majors, tile), get_list(tiles.minors, tile)
        minor_size = n_evaluated = 0
        for minor in minors:
            minor_size += matrix.minor_weights[minor]
        for _ in range(_MAX_SAMPLED_CELLS):
            pivot = minors[draw_integer(len(minors), state)]
            pivot_weight = matrix.minor_weights[pivot]
            if contains_index(matrix.by_major, majors[draw_integer(len(majors), state)], pivot):
                continue
            size_with = size_without = 0
            for major in majors:
                has_pivot = contains_index(matrix.by_major, major, pivot)
                size_with += matrix.major_weights[major] * has_pivot
                size_without += matrix.major_weights[major] * (not has_pivot)
            smaller_size = min(size_with, size_without)
            # Each of the two parts can probably drop minors that only the other part needs.
            saving = 2 * smaller_size * pivot_weight
            if (
                saving > estimated_savings[tile]
                and smaller_size >= constraints.min_major_size
                and minor_size - pivot_weight >= constraints.min_minor_size
            ):
                pivots[tile], estimated_savings[tile] = pivot, saving
            n_evaluated += 1
            if n_evaluated == _MAX_EVALUATED_PIVOTS:
                break
        if estimated_savings[tile]:
            for index, major in enumerate(majors):
                has_pivot = contains_index(matrix.by_major, major, pivots[tile])
                lacks_pivot[tiles.majors.offsets[tile] + index] = not has_pivot
        state.work += _WORK_PER_CELL * (_MAX_SAMPLED_CELLS + (n_evaluated + 1) * len(majors))

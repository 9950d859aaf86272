"""Merge: replace two tiles by their bounding tile, which has the majors and the minors of both.

A merge saves the cost of the shared majors and minors. Every cell that it newly covers is charged
as a false positive, unless it is free. Its gain is the saving minus that charge.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import kernel, subroutine
from tilework.core.structures.incidence import (
    find_tile_index,
    get_major_tiles,
    get_tile_majors,
    has_capacity,
    transfer_majors,
)
from tilework.core.structures.ragged_array import contains_index, get_list
from tilework.tiling.local_search.moves.tile_pairs import (
    PairWorkspace,
    accumulate_overlaps,
    mark_members,
    sum_marked_weights,
)
from tilework.tiling.model.constraints import OrientedConstraints
from tilework.tiling.model.oriented_matrix import OrientedMatrix, OrientedTiles, is_protected_minor

_WORK_PER_CALL = 20_000_000
# Of a bounding tile's cells outside both tiles, the fraction that an estimate takes as uncovered.
_ESTIMATED_UNCOVERED_FRACTION = 0.1
_MAX_EVALUATED_PARTNERS = 6  # For each tile, how many of the best estimates get an exact count.
_MAX_TILES_FOR_EXACT_COUNT = 100  # For a major in more tiles, only nonzeros count as covered.


def merge_tiles(
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    tiles: OrientedTiles,
    false_positive_weight: float,
    max_new_false_positives: int,
    seed: int,
) -> tuple[OrientedTiles, int]:
    """Try to merge each tile, by ascending major size. Return the tiles and the work.

    `false_positive_weight` is the charge for a false positive, in units of cost.
    """
    pairs = PairWorkspace.from_tiles(matrix, tiles, 0, seed)
    pending = np.argsort(pairs.major_sizes, kind="stable")
    budget = np.array([max_new_false_positives])
    while len(pending):
        n_processed = _merge_pending_tiles(
            pending, false_positive_weight, budget, matrix, constraints, pairs
        )
        pending = pending[n_processed:]
    return pairs.to_tiles(), pairs.get_work()


@kernel
def _merge_pending_tiles(
    pending: Array,
    false_positive_weight: float,
    budget: Array,
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    pairs: PairWorkspace,
) -> int:
    """Merge tiles into their best partners for up to `_WORK_PER_CALL`. Return the count processed.

    `budget[0]` is the number of false positives that may still be added.
    """
    state, estimated_gains = pairs.state[0], pairs.gains
    work_limit = state.work + _WORK_PER_CALL
    for n_processed, tile in enumerate(pending):
        if state.work > work_limit:
            return n_processed
        n_partners = _estimate_gains(tile, false_positive_weight, constraints, pairs)
        best_partner, best_gain, best_new_cells = -1, 0.0, 0
        for _ in range(_MAX_EVALUATED_PARTNERS):
            top_index = 0
            for index in range(n_partners):
                if estimated_gains[index] > estimated_gains[top_index]:
                    top_index = index
            if n_partners == 0 or estimated_gains[top_index] <= best_gain:
                break
            partner, estimated_gains[top_index] = int(np.int64(pairs.partners[top_index])), 0
            saving = pairs.overlaps[partner] + constraints.tile_cost
            max_cells = min((saving - best_gain) / false_positive_weight, budget[0])
            n_new_cells = _count_new_cells(tile, partner, max_cells, matrix, pairs)
            n_new_cells += _count_new_cells(partner, tile, max_cells - n_new_cells, matrix, pairs)
            if n_new_cells <= max_cells:
                best_partner, best_new_cells = partner, n_new_cells
                best_gain = saving - false_positive_weight * n_new_cells
        for partner in pairs.partners[:n_partners]:
            pairs.overlaps[partner] = 0
        if (
            best_partner >= 0
            and has_capacity(pairs.major_incidence, tile, best_partner)
            and has_capacity(pairs.minor_incidence, tile, best_partner)
        ):
            budget[0] -= best_new_cells
            _merge_pair(best_partner, tile, pairs)
    return len(pending)


@subroutine
def _estimate_gains(
    tile: int,
    false_positive_weight: float,
    constraints: OrientedConstraints,
    pairs: PairWorkspace,
) -> int:
    """Find the partners of `tile` on both axes, and return their count.

    The saving with `pairs.partners[k]` goes to its entry of `pairs.overlaps`, and the estimated
    gain to `pairs.gains[k]`.
    """
    major_sizes, minor_sizes, overlaps = pairs.major_sizes, pairs.minor_sizes, pairs.overlaps
    n_major_partners = accumulate_overlaps(tile, pairs.major_incidence, 0, pairs)
    major_overlaps = pairs.gains  # One buffer: each entry is read before it is overwritten.
    for index, partner in enumerate(pairs.partners[:n_major_partners]):
        major_overlaps[index] = overlaps[partner]
    n_partners = accumulate_overlaps(tile, pairs.minor_incidence, n_major_partners, pairs)
    for index, partner in enumerate(pairs.partners[:n_partners]):
        major_overlap = major_overlaps[index] if index < n_major_partners else 0.0
        minor_overlap = overlaps[partner] - major_overlap
        n_outside = (major_sizes[tile] - major_overlap) * (minor_sizes[partner] - minor_overlap)
        n_outside += (major_sizes[partner] - major_overlap) * (minor_sizes[tile] - minor_overlap)
        penalty = _ESTIMATED_UNCOVERED_FRACTION * false_positive_weight * n_outside
        minor_size = minor_sizes[tile] + minor_sizes[partner] - minor_overlap
        is_allowed = partner != tile and minor_size <= constraints.max_minor_size
        pairs.gains[index] = is_allowed * (overlaps[partner] + constraints.tile_cost - penalty)
    pairs.state[0].work += 4 * n_partners
    return n_partners


@subroutine
def _count_new_cells(
    major_tile: int, minor_tile: int, max_cells: float, matrix: OrientedMatrix, pairs: PairWorkspace
) -> int:
    """Count the uncovered cells in the majors of `major_tile` × the minors of `minor_tile`.

    The count stops once it exceeds `max_cells`. For a major in very many tiles it counts all
    zeros, which is an upper bound on the new false positives.
    """
    state, incidence, n_new_cells = pairs.state[0], pairs.minor_incidence, 0
    for major in get_tile_majors(pairs.major_incidence, major_tile):
        if n_new_cells > max_cells:
            break
        tiles = get_major_tiles(pairs.major_incidence, major)
        state.stamp += 1  # The new stamp marks the minors that are covered in this major.
        if len(tiles) > _MAX_TILES_FOR_EXACT_COUNT:
            state.work += 8 * incidence.n_majors[minor_tile]
            for minor in get_tile_majors(incidence, minor_tile):
                is_nonzero = contains_index(matrix.by_major, major, minor)
                incidence.visit_stamps[minor] = state.stamp * is_nonzero
        elif find_tile_index(minor_tile, tiles) >= 0:
            continue
        else:
            for tile in tiles:
                state.work += 2 + incidence.n_majors[tile] // 2
                for minor in get_tile_majors(incidence, tile):
                    incidence.visit_stamps[minor] = state.stamp
        if len(matrix.protected_minors):
            for minor in get_tile_majors(incidence, minor_tile):
                if is_protected_minor(matrix, minor) and not contains_index(
                    matrix.by_major, major, minor
                ):
                    return int(max(max_cells, 0)) + 1
        for minor in get_list(matrix.free, major):
            incidence.visit_stamps[minor] = state.stamp
        state.work += len(get_list(matrix.free, major)) // 2
        n_covered = sum_marked_weights(minor_tile, incidence, state)
        n_new_cells += matrix.major_weights[major] * (pairs.minor_sizes[minor_tile] - n_covered)
    return n_new_cells


@subroutine
def _merge_pair(target: int, source: int, pairs: PairWorkspace) -> None:
    """Move all majors and minors of the tile `source` to the tile `target`."""
    state = pairs.state[0]
    mark_members(source, pairs.major_incidence, state)
    major_overlap = sum_marked_weights(target, pairs.major_incidence, state)
    pairs.major_sizes[target] += pairs.major_sizes[source] - major_overlap
    mark_members(source, pairs.minor_incidence, state)
    minor_overlap = sum_marked_weights(target, pairs.minor_incidence, state)
    pairs.minor_sizes[target] += pairs.minor_sizes[source] - minor_overlap
    transfer_majors(target, source, pairs.major_incidence)
    transfer_majors(target, source, pairs.minor_incidence)

"""The moves as functions of a search context: each orients the tiles, and counts its work.

An operator that returns a `Solution` has counted the coverage, and has updated the incumbent.
`axis` says whether the rows or the items are the move's majors, a term that `moves` defines.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.structures.supersets import find_supersets
from tilework.core.validation import UNLIMITED
from tilework.tiling.hyper.merging import MergeLimits, merge_greedily
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.moves.candidates import PassParameters
from tilework.tiling.local_search.moves.extract import ExtractParameters, extract_tiles
from tilework.tiling.local_search.moves.grow import GrowParameters, grow_tiles
from tilework.tiling.local_search.moves.merge import merge_tiles
from tilework.tiling.local_search.moves.reassign import COUNT, TileChoices, reassign_tiles
from tilework.tiling.local_search.moves.split import split_tiles
from tilework.tiling.local_search.reassign_parameters import ReassignParameters
from tilework.tiling.local_search.tile_editing import (
    add_missing_singletons,
    build_singleton_cover,
    consolidate_tiles,
    free_row_slots,
    repair_undersized,
    separate_protected_items,
)
from tilework.tiling.model.objective import EXACT_WEIGHTS, ObjectiveWeights
from tilework.tiling.model.oriented_matrix import OrientedTiles
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS, orient_tiles, restore_orientation
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles


class _WorkFactors(NamedTuple):
    """Units of work for each step that a kernel counts, where that is not 1."""

    reassign: float = 1.2
    extract: int = 4
    merge: int = 3


_WORK_FACTORS = _WorkFactors()
_GREEDY_MERGE_WINDOW = 1000  # The tiles whose pairs are compared at a time.
_DEFAULT_REASSIGN = ReassignParameters()


def record_singleton_covers(context: SearchContext) -> None:
    """Update the incumbent with a tile for each item, and with a tile for each row."""
    problem = context.problem
    for axis in ROWS, ITEMS:
        tiles = build_singleton_cover(problem, axis)
        context.record_solution(tiles, problem.nonzero_count, 0)


def measure_solution(context: SearchContext, tiles: Tiles) -> Solution:
    return measure_assignments(context, context.problem.main_axis, tiles)[0]


def measure_assignments(
    context: SearchContext, axis: int, tiles: Tiles
) -> tuple[Solution, TileChoices]:
    """Count what the tiles cover together, and what each covers exclusively in each major."""
    matrix, unit_costs = context.problem.matrix.orientations[axis], np.ones(tiles.count())
    parameters = PassParameters(COUNT, 0, 1, unit_costs, unit_costs, 0)
    result = reassign_tiles(
        matrix, orient_tiles(axis, tiles), EXACT_WEIGHTS, parameters, context.threads
    )
    context.spend_work(result.work, tiles)
    return context.record_solution(tiles, result.covered, result.false_positives), result.choices


def apply_reassign(
    context: SearchContext,
    axis: int,
    tiles: Tiles,
    weights: ObjectiveWeights,
    parameters: ReassignParameters = _DEFAULT_REASSIGN,
) -> Solution:
    """With the tiles' minors fixed, let each major choose its tiles."""
    problem, budget = context.problem, context.budget
    (matrix, constraints), before = problem.orient(axis), orient_tiles(axis, tiles)
    if parameters.adds_singletons:
        before = add_missing_singletons(matrix, before)
    usage = before.majors.sum_weights(matrix.major_weights)
    pass_parameters = PassParameters(
        parameters.task,
        parameters.n_rebuilds if budget.spent < budget.total else 0,
        parameters.n_keys,
        *parameters.draw_tile_costs(usage, context.rng),
        context.draw_seed(),
        max_major_size=constraints.max_major_size,
        tile_cost=constraints.tile_cost,
    )
    result = reassign_tiles(matrix, before, weights, pass_parameters, context.threads)
    context.spend_work(_WORK_FACTORS.reassign * result.work, tiles)
    # Majors choose independently, so a constraint on a whole tile needs a repair. A row that has
    # left a tile may have no slot to return with.
    min_size = 1 if axis == ROWS and problem.policy.has_row_limit else constraints.min_major_size
    repaired = repair_undersized(result.tiles, before.majors, matrix.major_weights, min_size)
    tiles = consolidate_tiles(problem, restore_orientation(axis, repaired))
    if problem.policy.limits_moves and (is_undersized := problem.find_undersized(tiles)).any():
        return measure_solution(context, tiles.take(np.flatnonzero(~is_undersized)))
    if repaired is not result.tiles:
        return measure_solution(context, tiles)
    return context.record_solution(tiles, result.covered, result.false_positives)


def reassign_both_axes(
    context: SearchContext,
    first_axis: int,
    tiles: Tiles,
    weights: ObjectiveWeights,
    parameters: ReassignParameters = _DEFAULT_REASSIGN,
) -> Solution:
    """One step of alternating minimization."""
    tiles = apply_reassign(context, first_axis, tiles, weights, parameters).tiles
    return apply_reassign(context, 1 - first_axis, tiles, weights, parameters)


def apply_closure(context: SearchContext, first_axis: int, tiles: Tiles) -> Tiles:
    """Extend each tile to a maximal exact one: by majors of `first_axis`, and then by minors.

    Where the policy limits itemsets, only rows are added.
    """
    for axis in [ROWS] if context.problem.policy.limits_itemsets else [first_axis, 1 - first_axis]:
        matrix = context.problem.matrix.orientations[axis]
        minors = orient_tiles(axis, tiles).minors
        majors, work = find_supersets(minors, matrix.by_minor, len(matrix.major_weights))
        tiles = restore_orientation(axis, OrientedTiles(majors, minors))
        tiles = consolidate_tiles(context.problem, tiles)
        context.spend_work(work, tiles)
    return tiles


def apply_extract(
    context: SearchContext, axis: int, tiles: Tiles, parameters: ExtractParameters
) -> Tiles:
    """Move the majors that two tiles share into a new tile. The covered cells do not change."""
    matrix, constraints = context.problem.orient(axis)
    oriented = orient_tiles(axis, tiles)
    problem, free_slots = context.problem, np.empty(0, np.int64)
    if axis == ITEMS and problem.policy.has_row_limit:
        free_slots = problem.restrictions.count_free_slots(tiles)
    threads = context.threads if problem.is_large else None
    result, work = extract_tiles(
        matrix, constraints, oriented, parameters, context.draw_seed(), free_slots, threads
    )
    context.spend_work(_WORK_FACTORS.extract * work, tiles)
    tiles = problem.restrictions.split_inadmissible(restore_orientation(axis, result))
    return consolidate_tiles(problem, tiles)


def apply_merge(
    context: SearchContext, tiles: Tiles, false_positive_weight: float, max_added: int
) -> Tiles:
    """Merge the pairs whose saving outweighs their false positives, adding at most `max_added`."""
    axis = _choose_axis(context, context.problem.main_axis)
    (matrix, constraints), oriented = context.problem.orient(axis), orient_tiles(axis, tiles)
    result, work = merge_tiles(
        matrix, constraints, oriented, false_positive_weight, max_added, context.draw_seed()
    )
    context.spend_work(_WORK_FACTORS.merge * work, tiles)
    return context.problem.restrictions.split_inadmissible(restore_orientation(axis, result))


def merge_to_tile_limit(context: SearchContext, tiles: Tiles) -> Tiles:
    """Merge the pairs that add the fewest false positives, as HYPER+ does, down to `max_tiles`.

    A merge would make rows gain a protected item, so each first moves to a tile of its own.
    """
    problem = context.problem
    tiles, protected = separate_protected_items(problem, tiles)
    weights = problem.matrix.get_weights(ROWS), problem.matrix.get_weights(ITEMS)
    limits = MergeLimits(UNLIMITED, max(problem.constraints.max_tiles - protected.count(), 1))
    result, work = merge_greedily(tiles, weights, limits, _GREEDY_MERGE_WINDOW, context.draw_seed())
    context.spend_work(work, tiles)
    return result.concatenate(protected)


def apply_split(
    context: SearchContext, axis: int, tiles: Tiles, weights: ObjectiveWeights, max_splits: int
) -> Tiles:
    """Split tiles in two, to remove false positives."""
    axis = _choose_axis(context, axis)
    (matrix, constraints), oriented = context.problem.orient(axis), orient_tiles(axis, tiles)
    result, work = split_tiles(
        matrix, constraints, oriented, weights, max_splits, context.draw_seed()
    )
    context.spend_work(work, tiles)
    return restore_orientation(axis, result)


def apply_grow(
    context: SearchContext,
    axis: int,
    tiles: Tiles,
    weights: ObjectiveWeights,
    parameters: GrowParameters,
    min_major_fraction: float = 0.0,
) -> Tiles:
    """Append tiles for uncovered nonzeros, each with at least that fraction of all majors."""
    problem, axis = context.problem, _choose_axis(context, axis)
    covering = (
        free_row_slots(problem, tiles, context.rng) if problem.policy.has_row_limit else tiles
    )
    (matrix, constraints), oriented = problem.orient(axis), orient_tiles(axis, covering)
    min_size = int(min_major_fraction * matrix.major_weights.sum())
    constraints = constraints._replace(min_major_size=max(constraints.min_major_size, min_size))
    new_tiles, work = grow_tiles(
        matrix, constraints, oriented, weights, parameters, context.draw_seed()
    )
    context.spend_work(work, tiles)
    grown = restore_orientation(axis, new_tiles)
    if (parts := problem.restrictions.split_inadmissible(grown)) is not grown:
        grown = parts.take(np.flatnonzero(~problem.find_undersized(parts)))
    return tiles.concatenate(grown)


def _choose_axis(context: SearchContext, preferred_axis: int) -> int:
    """Grow, merge and split keep to a policy only if the rows are their majors."""
    return ROWS if context.problem.policy.limits_moves else preferred_axis

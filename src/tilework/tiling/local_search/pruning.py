"""Restore feasibility by removing the tiles, rows and items of least marginal value.

An *assignment* is one row or one item of one tile. Its marginal value is the increase in the
weighted errors if it alone is removed.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.operators import measure_assignments, measure_solution
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles


class _PruningParameters(NamedTuple):
    batch_divisor: int = 8  # A batch removes at most the cost divided by this, as values go stale.
    max_unbatched_cost: int = 200  # Up to this cost, assignments are removed one at a time.
    max_surplus_batches: int = 60
    work_per_valued_assignment: int = 40
    work_per_sorted_assignment: int = 150


_PARAMETERS = _PruningParameters()
_COVERAGE_WEIGHTS = ObjectiveWeights(0.0, 0.0, 1.0)


def compute_marginal_values(
    context: SearchContext, tiles: Tiles, weights: ObjectiveWeights
) -> Array:
    """For each tile, the increase in the objective value if it alone is removed."""
    matrix, axis = context.problem.matrix, context.problem.main_axis
    values = _compute_assignment_values(context, axis, tiles, weights)
    values *= matrix.get_weights(axis)[tiles[axis].indices]
    context.spend_work(_PARAMETERS.work_per_valued_assignment * len(values), tiles)
    totals = np.bincount(tiles[axis].get_list_indices(), values, tiles.count())
    return np.subtract(totals, weights.cost * matrix.get_costs(tiles))


def prune_to_tile_limit(context: SearchContext, tiles: Tiles, weights: ObjectiveWeights) -> Tiles:
    """Remove half of the excess at a time, since overlapping tiles hide each other's value."""
    while (excess := tiles.count() - context.problem.constraints.max_tiles) > 0:
        order = np.argsort(compute_marginal_values(context, tiles, weights), kind="stable")
        tiles = tiles.take(np.sort(order[(excess + 1) // 2 :]))
    return tiles


def prune_to_cost_limit(
    context: SearchContext, solution: Solution, weights: ObjectiveWeights
) -> None:
    """Remove assignments until the cost is within `max_cost`, and update the incumbent."""
    problem, tiles, cost = context.problem, solution.tiles, solution.metrics.cost
    while (excess := cost - problem.constraints.max_cost) > 0:
        is_batched = cost > _PARAMETERS.max_unbatched_cost
        batch_cost = cost // _PARAMETERS.batch_divisor if is_batched else 1
        tiles = _prune_batch(context, tiles, weights, min(excess, batch_cost))
        cost = int(problem.matrix.get_costs(tiles).sum())
    if tiles is not solution.tiles:
        measure_solution(context, tiles)


def prune_surplus_coverage(context: SearchContext, solution: Solution) -> None:
    """Remove assignments while `min_covered_count` is still met, and update the incumbent."""
    min_covered_count = context.problem.objective.min_covered_count
    batch_cost = solution.metrics.cost // _PARAMETERS.batch_divisor + 1
    for _ in range(_PARAMETERS.max_surplus_batches):
        if not batch_cost or solution.metrics.covered < min_covered_count:
            return
        tiles = _prune_batch(context, solution.tiles, _COVERAGE_WEIGHTS, batch_cost)
        pruned = measure_solution(context, tiles)
        if pruned.metrics.covered >= min_covered_count:
            solution = pruned
            batch_cost = min(batch_cost, pruned.metrics.cost // _PARAMETERS.batch_divisor + 1)
        else:
            batch_cost //= 2


def _prune_batch(
    context: SearchContext, tiles: Tiles, weights: ObjectiveWeights, batch_cost: int
) -> Tiles:
    """Lower the cost by about `batch_cost`, by removing either assignments or whole tiles."""
    axis_values, axis_costs, axis_removable = zip(
        *(_find_removable(context, axis, tiles, weights) for axis in (ROWS, ITEMS)), strict=True
    )
    values, costs = np.concatenate(axis_values), np.concatenate(axis_costs)
    batch = np.flatnonzero(np.concatenate(axis_removable))
    batch = batch[np.argsort(values[batch], kind="stable")]
    batch = batch[: np.searchsorted(np.cumsum(costs[batch]), batch_cost) + 1]

    # A whole tile is removed only if it loses less value for each unit of cost than the batch.
    tile_costs = context.problem.matrix.get_costs(tiles)
    tile_values = np.bincount(tiles.rows.get_list_indices(), axis_values[ROWS] * axis_costs[ROWS])
    ratios = tile_values / tile_costs
    order = np.argsort(ratios, kind="stable")
    fitting_count = np.searchsorted(np.cumsum(tile_costs[order]), batch_cost, side="right")
    removed_count = (
        min(fitting_count, np.count_nonzero(ratios < values[batch].mean()))
        if len(batch)
        else max(1, fitting_count)
    )
    if removed_count:
        return tiles.take(np.sort(order[removed_count:]))
    is_kept = np.ones(len(values), np.bool_)
    is_kept[batch] = False
    is_row_kept, is_item_kept = np.split(is_kept, [len(tiles.rows.indices)])
    return Tiles(tiles.rows.select_entries(is_row_kept), tiles.items.select_entries(is_item_kept))


def _find_removable(
    context: SearchContext, axis: int, tiles: Tiles, weights: ObjectiveWeights
) -> tuple[Array, Array, Array]:
    """For each assignment of `axis`: its value, its cost, and whether a batch may remove it."""
    problem, majors = context.problem, tiles[axis]
    major_weights, min_size = problem.matrix.get_weights(axis), problem.constraints.min_sizes[axis]
    values = _compute_assignment_values(context, axis, tiles, weights)
    # Each tile keeps its most valuable majors, up to the minimum size.
    order = np.lexsort((-values, majors.get_list_indices()))
    by_value = RaggedArray(majors.offsets, majors.indices[order])
    is_removable = np.empty(len(order), np.bool_)
    is_removable[order] = by_value.sum_weights_before(major_weights) >= min_size
    # Overlapping tiles hide each other's value, so a major leaves only one tile in a batch.
    candidates = np.flatnonzero(is_removable)
    candidates = candidates[np.argsort(values[candidates], kind="stable")]
    is_removable[:] = False
    is_removable[candidates[np.unique(majors.indices[candidates], return_index=True)[1]]] = True
    context.spend_work(_PARAMETERS.work_per_sorted_assignment * len(order), tiles)
    return values, major_weights[majors.indices], is_removable


def _compute_assignment_values(
    context: SearchContext, axis: int, tiles: Tiles, weights: ObjectiveWeights
) -> Array:
    """The marginal value of each entry of `tiles[axis]`, for each unit of its major's weight."""
    _, choices = measure_assignments(context, axis, tiles)
    all_entries = np.arange(len(choices.tiles), dtype=np.uint32)
    entries = RaggedArray.gather(all_entries, choices.offsets, choices.n_tiles).indices
    entries = entries[np.argsort(choices.tiles[entries], kind="stable")]
    return np.subtract(
        weights.false_negative * choices.exclusive_nonzeros[entries],
        weights.false_positive * choices.exclusive_zeros[entries],
    )

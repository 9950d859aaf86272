"""The neighborhood search for the maximum coverage, or the fewest errors, with `max_cost`."""

import math
from collections.abc import Iterator

from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.moves.grow import GrowParameters
from tilework.tiling.local_search.operators import apply_grow, measure_solution
from tilework.tiling.local_search.pruning import prune_to_cost_limit
from tilework.tiling.local_search.strategies.neighborhood_parameters import (
    COST_DESCENT,
    COST_LIMIT,
    GROWTH,
    NEIGHBORHOOD,
)
from tilework.tiling.local_search.strategies.neighborhood_search import SearchFactory
from tilework.tiling.local_search.strategies.tile_limit import TileLimitSearch
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.solution import NO_TILES, Solution
from tilework.tiling.model.tiles import Tiles


class CostLimitSearch(TileLimitSearch):
    """A Lagrangian relaxation: `weights.cost` keeps solutions near `max_cost`.

    A promising solution above the limit is pruned to it, for the incumbent only.
    """

    _cost_control, _cost_target_ratio = COST_LIMIT.control, COST_LIMIT.target_ratio

    def __init__(
        self, context: SearchContext, weights: ObjectiveWeights, create_search: SearchFactory
    ) -> None:
        super().__init__(context, weights, create_search)
        self._considered_for_pruning: set[Metrics] = set()

    def _construct_greedily(self, deadline: float) -> Iterator[Solution]:
        tiles = self._grow_at_falling_weight()
        self._record_pruned(measure_solution(self._context, tiles), is_final=True)
        yield self._repair_tiles(tiles, self._problem.main_axis, self.weights)

    def _grow_at_falling_weight(self) -> Tiles:
        """Lower `weights.cost` until the tiles that are profitable at it reach `max_cost`."""
        context, problem, descent = self._context, self._problem, COST_DESCENT
        max_tiles, max_cost = self._constraints.max_tiles, self._constraints.max_cost
        tiles, remaining_cost = NO_TILES, max_cost
        weight, step = self._bound_area_per_cost(), descent.initial_step
        while weight > descent.min_weight and remaining_cost > 0 and tiles.count() < max_tiles:
            self.weights = self.weights._replace(cost=weight * (1 - step))
            remaining_work = max(context.budget.total - context.budget.spent, 0)
            parameters = GrowParameters(
                max_tiles - tiles.count(),
                remaining_cost,
                GROWTH.construction_seeds,
                NEIGHBORHOOD.noise,
                GROWTH.min_work + descent.work_fraction * remaining_work,
            )
            grown = apply_grow(context, problem.main_axis, tiles, self.weights, parameters)
            new_remaining_cost = max_cost - int(problem.matrix.get_costs(grown).sum())
            cost_fraction = (remaining_cost - new_remaining_cost) / max_cost
            if cost_fraction > descent.max_cost_fraction and step > descent.min_step:
                step /= descent.step_divisor
                continue
            tiles, remaining_cost, weight = grown, new_remaining_cost, self.weights.cost
            if cost_fraction < descent.min_cost_fraction:
                step = min(descent.step_growth * step, descent.max_step)
        return tiles

    def _bound_area_per_cost(self) -> float:
        """An exact tile's area / cost is at most that of a square, and less than either side."""
        max_lengths = (
            matrix.by_major.sum_weights(matrix.minor_weights).max()
            for matrix in self._problem.matrix.orientations
        )
        max_square_side = min(
            math.sqrt(self._problem.nonzero_count), self._constraints.max_cost / 2
        )
        return float(min(max_square_side / 2, *max_lengths))

    def _record_pruned(self, solution: Solution, is_final: bool) -> None:
        """Prune `solution` to `max_cost`, if an optimistic estimate beats the incumbent."""
        metrics, max_cost = solution.metrics, self._constraints.max_cost
        is_near = is_final or metrics.cost < COST_LIMIT.max_pruned_ratio * max_cost
        if metrics.cost <= max_cost or not is_near or metrics in self._considered_for_pruning:
            return
        self._considered_for_pruning.add(metrics)
        objective, error_weights = self._problem.objective, self.weights._replace(cost=0.0)
        estimate = objective.compute_value(metrics, error_weights)
        estimate += COST_LIMIT.pruning_loss_ratio * self.weights.cost * (metrics.cost - max_cost)
        if estimate < objective.compute_value(self._context.best.metrics, error_weights):
            prune_to_cost_limit(self._context, solution, self.weights)

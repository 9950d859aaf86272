"""Simulated annealing of the cost of tiles that need to reach only `min_coverage`."""

from typing import NamedTuple

from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.moves.grow import GrowParameters
from tilework.tiling.local_search.operators import apply_grow
from tilework.tiling.local_search.penalty import ControllerParameters, PenaltyController
from tilework.tiling.local_search.pruning import prune_surplus_coverage
from tilework.tiling.local_search.strategies.annealing import RoundSettings, SimulatedAnnealing
from tilework.tiling.model.objective import Goal, ObjectiveWeights
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles


class _PartialCoverParameters(NamedTuple):
    # The initial weight of a false negative, as a multiple of the cost for each covered nonzero.
    initial_weight_ratio: int = 4
    control: ControllerParameters = ControllerParameters(initial_step=0.1)
    dominant_weight: float = 1000.0  # For both errors, where they come before the cost.
    # Growing, in a round that starts below the required coverage.
    max_new_tiles: int = 50
    max_seeds: int = 4
    grow_noise: float = 1.0
    grow_work_fraction: float = 0.01


_PARAMETERS = _PartialCoverParameters()


class PartialCoverAnnealing(SimulatedAnnealing):
    """A second controller adapts the weight of a false negative, to just reach the coverage."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        metrics = context.best.metrics
        weight = min(1.0, _PARAMETERS.initial_weight_ratio * metrics.cost / metrics.covered)
        if self._problem.objective.goal is Goal.MIN_FALSE_POSITIVES and metrics.false_positives:
            weight = self._penalty.weight = _PARAMETERS.dominant_weight
        self._false_negative_penalty = PenaltyController(weight, _PARAMETERS.control)

    def _get_weights(self) -> ObjectiveWeights:
        return super()._get_weights()._replace(false_negative=self._false_negative_penalty.weight)

    def _get_false_positive_target(self, progress: float, ramps_target: bool) -> float:
        """The initial solution may already use the whole budget."""
        return self._max_false_positives

    def _anneal(self, solution: Solution, deadline: float, ramps_target: bool) -> Solution:
        solution = super()._anneal(solution, deadline, ramps_target)
        prune_surplus_coverage(self._context, self._context.best)
        return solution

    def _run_round(self, solution: Solution, settings: RoundSettings) -> Solution:
        _, _, nonzero_count, min_covered_count, _ = self._problem.objective
        if solution.metrics.covered < min_covered_count and self._count_free_slots(solution.tiles):
            solution = solution._replace(tiles=self._regrow_tiles(solution.tiles))
        solution = super()._run_round(solution, settings)
        self._false_negative_penalty.update(
            nonzero_count - solution.metrics.covered, nonzero_count - min_covered_count
        )
        return solution

    def _regrow_tiles(self, tiles: Tiles) -> Tiles:
        """Tiles that were eliminated at a lower false-negative weight may be profitable again."""
        context, problem = self._context, self._problem
        parameters = GrowParameters(
            min(self._count_free_slots(tiles), _PARAMETERS.max_new_tiles),
            problem.constraints.max_cost,
            _PARAMETERS.max_seeds,
            _PARAMETERS.grow_noise,
            _PARAMETERS.grow_work_fraction * context.budget.total,
        )
        return apply_grow(context, problem.main_axis, tiles, self._get_weights(), parameters)

"""Large neighborhood search for the best few tiles: the loop that its three strategies share."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from tilework.core.arrays import invert_permutation
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.dense.search import search_densely, suits_dense_search
from tilework.tiling.local_search.moves.grow import GrowParameters
from tilework.tiling.local_search.moves.reassign import EXPAND
from tilework.tiling.local_search.operators import apply_grow, measure_solution, reassign_both_axes
from tilework.tiling.local_search.penalty import DEFAULT_CONTROL, PenaltyController
from tilework.tiling.local_search.pipeline import NeighborTask, run_pipelined
from tilework.tiling.local_search.pruning import compute_marginal_values
from tilework.tiling.local_search.reassign_parameters import ReassignParameters
from tilework.tiling.local_search.strategies.neighborhood_parameters import (
    ACCEPTANCE,
    CONSTRUCTION,
    GROWTH,
    NEIGHBORHOOD,
    SAMPLING,
    WEIGHTS,
)
from tilework.tiling.local_search.tile_editing import build_singleton_cover, clear_majors
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import PROHIBITIVE, ObjectiveWeights
from tilework.tiling.model.solution import NO_TILES, Solution
from tilework.tiling.model.tiles import Tiles

SearchFactory = Callable[[SearchContext], "LargeNeighborhoodSearch"]


class LargeNeighborhoodSearch(ABC):
    """Replace a few tiles, reassign both axes, and continue from the result if it is acceptable.

    Every neighbor meets `max_tiles`. The limits on cost and false positives are penalties, whose
    weights follow the current solution; only feasible solutions reach the incumbent.

    `create_search` chooses the strategy for a sample of the data.
    """

    # How `weights.cost` follows a cost limit. The target is a fraction of `max_cost`.
    _cost_control, _cost_target_ratio = DEFAULT_CONTROL, 1.0

    def __init__(
        self, context: SearchContext, weights: ObjectiveWeights, create_search: SearchFactory
    ) -> None:
        self.weights = weights
        self._context, self._create_search = context, create_search
        self._problem, self._constraints = context.problem, context.problem.constraints

    def run(self, deadline: float, *covers: Tiles) -> None:
        """Construct initial solutions, also from the exact `covers`, and improve the best."""
        for tiles in covers:
            self._record_largest_tiles(tiles)
        construction_deadline = self._context.budget.split_deadline(
            deadline, CONSTRUCTION.work_fraction
        )
        self._improve_best(list(self._construct_solutions(construction_deadline, covers)), deadline)

    def run_from_similar(self, deadline: float, *similar: Tiles) -> None:
        """As `run`, but start from solutions of the same problem at a nearby `max_tiles`."""
        initial = [solution for tiles in similar for solution in self._adapt_tile_count(tiles)]
        self._improve_best(initial, deadline)

    def _improve_best(self, initial: Sequence[Solution], deadline: float) -> None:
        """The main loop. It accepts worse neighbors by a tolerance that falls to zero."""
        context, budget, start = self._context, self._context.budget, self._context.budget.spent
        current = min(initial, key=self._compute_value)
        initial_cost_weight = max(self.weights.cost, WEIGHTS.min_controlled_cost)
        cost_penalty = PenaltyController(initial_cost_weight, self._cost_control)
        false_positive_penalty = PenaltyController(self.weights.false_positive)

        def generate_tasks() -> Iterator[NeighborTask]:
            while budget.spent < deadline and not self._problem.is_full_cover(context.best):
                self._update_weights(current.metrics, cost_penalty, false_positive_penalty)
                yield partial(self._generate_neighbor_in, self.weights, current.tiles)

        for neighbor in run_pipelined(context, generate_tasks()):
            temperature = max(0.0, 1 - (budget.spent - start) / (deadline - start))
            tolerance = ACCEPTANCE.tolerance * temperature * context.rng.exponential()
            tolerance /= math.sqrt(1 + neighbor.tiles.count())
            if self._compute_value(neighbor) <= self._compute_value(current) * (1 + tolerance):
                current = neighbor
            self._record_pruned(neighbor, is_final=False)
        self._record_pruned(current, is_final=True)

    def _compute_value(self, solution: Solution) -> float:
        return self._problem.objective.compute_value(solution.metrics, self.weights)

    def _update_weights(
        self,
        metrics: Metrics,
        cost_penalty: PenaltyController,
        false_positive_penalty: PenaltyController,
    ) -> None:
        constraints = self._constraints
        if constraints.has_cost_limit:
            weight = cost_penalty.update(
                metrics.cost, constraints.max_cost * self._cost_target_ratio
            )
            self.weights = self.weights._replace(cost=weight)
        if constraints.has_false_positive_budget:
            target = WEIGHTS.false_positive_target * constraints.max_false_positives
            weight = false_positive_penalty.update(metrics.false_positives, target)
            self.weights = self.weights._replace(false_positive=weight)

    # The neighborhood.

    def _generate_neighbor_in(
        self, weights: ObjectiveWeights, tiles: Tiles, fork: SearchContext
    ) -> Solution:
        """`_generate_neighbor` on a copy of this search, since it may run on another thread."""
        search = copy.copy(self)
        search._context, search.weights = fork, weights
        return search._generate_neighbor(tiles)

    def _generate_neighbor(self, tiles: Tiles) -> Solution:
        """Add a few tiles and then remove as many, or remove a few and then add."""
        context, rng, weights = self._context, self._context.rng, self._draw_move_weights()
        change_count = 1 + int(rng.integers(2 + tiles.count() // NEIGHBORHOOD.tiles_per_change))
        if rng.random() < NEIGHBORHOOD.add_first_probability and (
            neighbor := self._add_then_remove(tiles, weights, change_count)
        ):
            return neighbor
        tiles = self._expand_tiles(tiles)
        values = compute_marginal_values(context, tiles, weights)
        ranks = invert_permutation(np.argsort(values, kind="stable"))
        factors = rng.exponential(size=len(ranks)) ** NEIGHBORHOOD.removal_randomness
        tiles = tiles.take(np.sort(np.argsort((1 + ranks) * factors)[change_count:]))
        extra_count = int(rng.integers(change_count + 1))
        return self._grow_to_limit(tiles, weights, extra_count, NEIGHBORHOOD.noise)

    def _grow_to_limit(
        self, tiles: Tiles, weights: ObjectiveWeights, extra_count: int = 0, noise: float = 0.0
    ) -> Solution:
        """Grow tiles up to `max_tiles` plus `extra_count`, and repair the result."""
        context, axis = self._context, self._problem.main_axis
        if context.rng.random() < NEIGHBORHOOD.other_axis_probability * noise:
            axis = 1 - axis
        # Tiles that pay at a higher cost weight go first, or others would take their nonzeros.
        ratio = 1 + context.rng.random() ** GROWTH.cost_factor_skew
        for factor in [ratio**2, ratio, 1] if self._constraints.has_cost_limit else [1]:
            new_count = self._constraints.max_tiles + extra_count - tiles.count()
            parameters = self._get_grow_parameters(new_count, noise)
            pass_weights = weights._replace(cost=factor * weights.cost)
            tiles = apply_grow(context, axis, tiles, pass_weights, parameters)
        return self._repair_tiles(tiles, axis, weights)

    def _get_grow_parameters(self, new_count: int, noise: float) -> GrowParameters:
        is_repair = noise > 0  # Only construction grows without noise.
        max_seeds = GROWTH.repair_seeds if is_repair else GROWTH.construction_seeds
        if new_count > GROWTH.bulk_tile_count:
            max_seeds = GROWTH.bulk_seeds
        is_brief = is_repair or self._constraints.has_cost_limit
        fraction = GROWTH.repair_work_fraction if is_brief else GROWTH.construction_work_fraction
        max_work = GROWTH.min_work + fraction * self._context.budget.total
        return GrowParameters(new_count, self._constraints.max_cost, max_seeds, noise, max_work)

    def _expand_tiles(self, tiles: Tiles) -> Tiles:
        """Add every row and item that fits, so a tile's marginal value shows if it is needed."""
        if self._constraints.has_cost_limit:
            return tiles
        context, parameters = self._context, ReassignParameters(task=EXPAND)
        return reassign_both_axes(
            context, context.draw_axis(), tiles, self.weights, parameters
        ).tiles

    # Initial solutions.

    def _record_largest_tiles(self, cover: Tiles) -> None:
        """Update the incumbent with a feasible part of `cover`, in case of an early interrupt."""
        problem, constraints = self._problem, self._constraints
        row_counts, item_counts = problem.matrix.get_sizes(cover)
        costs = problem.matrix.get_costs(cover)
        scores = row_counts * item_counts / (costs if constraints.has_cost_limit else 1)
        order = np.argsort(-scores, kind="stable")
        is_allowed = ~problem.find_undersized(cover) & (costs <= constraints.max_cost)
        order = order[is_allowed[order]][: constraints.max_tiles]
        order = order[np.cumsum(costs[order]) <= constraints.max_cost]
        measure_solution(self._context, cover.take(order))

    def _construct_solutions(self, deadline: float, covers: Sequence[Tiles]) -> Iterator[Solution]:
        """Solutions from a sample, from greedy growth and, until `deadline`, from exact covers."""
        problem, constraints, budget = self._problem, self._constraints, self._context.budget
        if constraints.has_false_positive_budget:  # An exact solution is certain to be within it.
            self._grow_to_limit(NO_TILES, self.weights._replace(false_positive=PROHIBITIVE))
        sample_size = max(SAMPLING.min_size, SAMPLING.size_per_tile * constraints.max_tiles)
        is_tall = problem.main_size > SAMPLING.min_size_ratio * sample_size
        if is_tall and problem.allows_sampling and not constraints.has_cost_limit:
            yield self._solve_sample(sample_size)
            if budget.spent > budget.total:
                return
        yield from self._construct_greedily(deadline)
        first, last = (
            build_singleton_cover(problem, axis)
            for axis in (problem.main_axis, 1 - problem.main_axis)
        )
        for cover in first, *covers, last:
            tiles = cover.take(np.flatnonzero(~problem.find_undersized(cover)))
            if tiles.count() and (solution := self._reduce_cover(tiles, budget.spent > deadline)):
                yield solution

    def _solve_sample(self, size: int) -> Solution:
        """Search on `size` sampled majors, where neighbors are cheap, then assign all majors."""
        axis, work = self._problem.main_axis, SAMPLING.work_fraction * self._context.budget.total
        sample = self._context.create_sample_context(size, work)
        search = self._create_search(sample)
        dense_work = SAMPLING.dense_fraction * work * suits_dense_search(sample.problem)
        search.run(work - dense_work)
        if dense_work and not sample.problem.is_full_cover(sample.best):
            search_densely(sample, sample.best.tiles, dense_work)
        self.weights = self.weights._replace(false_positive=search.weights.false_positive)
        weight = min(self.weights.false_negative, SAMPLING.max_false_negative_weight)
        weights = self.weights._replace(false_negative=weight)
        return self._repair_tiles(clear_majors(axis, sample.best.tiles), 1 - axis, weights)

    # What each strategy defines.

    @abstractmethod
    def _construct_greedily(self, deadline: float) -> Iterator[Solution]:
        """At least one solution that is grown from nothing, and others until `deadline`."""

    @abstractmethod
    def _reduce_cover(self, cover: Tiles, is_past_deadline: bool) -> Solution | None:
        """A solution from an exact cover with any number of tiles, unless it is skipped."""

    @abstractmethod
    def _adapt_tile_count(self, tiles: Tiles) -> Iterator[Solution]:
        """Solutions from tiles that were found for a nearby `max_tiles`."""

    @abstractmethod
    def _add_then_remove(
        self, tiles: Tiles, weights: ObjectiveWeights, added_count: int
    ) -> Solution | None:
        """A neighbor that passes through more than `max_tiles`, if that is possible."""

    @abstractmethod
    def _repair_tiles(self, tiles: Tiles, last_axis: int, weights: ObjectiveWeights) -> Solution:
        """Reassign both axes, and return to `max_tiles`."""

    def _draw_move_weights(self) -> ObjectiveWeights:
        """The weights for the moves of one neighbor."""
        return self.weights

    def _record_pruned(self, solution: Solution, is_final: bool) -> None:  # noqa: B027
        """Update the incumbent with a feasible part of `solution`, if the strategy prunes."""

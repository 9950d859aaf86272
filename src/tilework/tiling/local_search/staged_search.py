"""The search for the fewest tiles or for `min_coverage`, as a sequence of simpler searches."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.context import RunOptions, SearchContext, create_context
from tilework.tiling.local_search.operators import (
    apply_closure,
    measure_solution,
    record_singleton_covers,
)
from tilework.tiling.local_search.pruning import prune_surplus_coverage
from tilework.tiling.local_search.search import SingleStageSearch
from tilework.tiling.local_search.strategies.annealing import SimulatedAnnealing
from tilework.tiling.local_search.strategies.fewest_tiles import BicliqueCoverSearch
from tilework.tiling.local_search.strategies.overlap import shift_overlaps
from tilework.tiling.local_search.strategies.partial_cover import PartialCoverAnnealing
from tilework.tiling.local_search.strategies.policy_cover import search_policy_cover
from tilework.tiling.local_search.strategies.selection import create_neighborhood_search
from tilework.tiling.local_search.truncation import TruncatingIncumbent
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import Goal
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.tiles import Tiles


class _StageParameters(NamedTuple):
    max_retries: int = 3
    retry_cost_ratio: float = 0.995  # A stage is repeated if it lowers the cost to this fraction.
    # Fractions of a stage's work for `shift_overlaps`, without and with a false-positive budget.
    overlap_fraction: float = 0.7
    overlap_fraction_with_budget: float = 0.3
    policy_effort: float = 2.0
    min_cost_effort: float = 0.4  # After the biclique cover, which shares the budget with it.
    pruning_effort: float = 0.1
    progress_half_life: float = 2.0  # The number of full stages at which progress shows one half.


_PARAMETERS = _StageParameters()
Search: TypeAlias = "SingleStageSearch | StagedSearch"


def create_search(
    data: Transactions, limits: Limits, options: RunOptions, solved: dict[Limits, Tiles]
) -> Search:
    """`solved` has the results for other limits, on the same data and options. It is added to."""
    if limits.is_single_stage:
        return SingleStageSearch(data, limits, options)
    return StagedSearch(data, limits, options, solved)


class StagedSearch:
    """`get_best_tiles` is feasible at every moment, so `run` may be interrupted.

    A problem starts from the solutions of the problems with one relaxation less. So relaxing a
    limit never gives a worse summary.
    """

    def __init__(
        self, data: Transactions, limits: Limits, options: RunOptions, solved: dict[Limits, Tiles]
    ) -> None:
        self._data, self._options, self._solved = data, options, solved
        self._final = TruncatingIncumbent(data, limits)
        self._incumbents = {limits: self._final}  # One for each problem, solved or in progress.
        self._running_stages: list[Callable[[], Tiles]] = []  # Each returns its best tiles.
        self.biclique_search: BicliqueCoverSearch | None = None
        self._progress: ProgressCallback[Metrics] | None = None
        self._spent_effort = 0.0

    def run(self, progress: ProgressCallback[Metrics] | None = None) -> None:
        self._progress = progress
        if self._data.n_ones:
            self._solve_problem(self._final)

    def get_best_tiles(self) -> Tiles:
        if self._running_stages:  # `run` was interrupted.
            for tiles in [incumbent.solution.tiles for incumbent in self._incumbents.values()]:
                self._final.update_with_prefix(tiles)
            for get_tiles in self._running_stages:
                self._final.update_with_prefix(get_tiles())
        return self._final.solution.tiles

    def _get_solution(self, limits: Limits) -> Tiles:
        """The tiles for a related problem, which is solved at most once."""
        if limits not in self._incumbents:
            incumbent = self._incumbents[limits] = TruncatingIncumbent(self._data, limits)
            if limits in self._solved:
                incumbent.update_with_prefix(self._solved[limits])
            else:
                self._solve_problem(incumbent)
                self._solved[limits] = incumbent.solution.tiles
        return self._incumbents[limits].solution.tiles

    def _solve_problem(self, incumbent: TruncatingIncumbent) -> None:
        limits = incumbent.limits
        if limits.is_single_stage:
            self._run_single_stage(incumbent)
        elif not limits.guarantees_exact_cover:
            self._solve_constrained(incumbent)
        elif limits == limits.to_exact_cover("tiles"):
            spent_fraction = self._find_biclique_cover(incumbent)
            self._minimize_cost(incumbent, max(1 - spent_fraction, _PARAMETERS.min_cost_effort))
        else:
            stricter = []
            if limits.max_false_positives:
                stricter.append(replace(limits, max_false_positives=0.0))
            if limits.min_coverage < 1:
                stricter += [replace(limits, min_coverage=1.0), limits.to_exact_cover()]
            for stricter_limits in stricter:
                incumbent.update_with_prefix(self._get_solution(stricter_limits))
            self._minimize_size(incumbent)

    def _solve_constrained(self, incumbent: TruncatingIncumbent) -> None:
        """Solve without the limits on tiles, cost and size first: they often do not bind."""
        limits = incumbent.limits
        relaxed = replace(limits.to_exact_cover(limits.minimize), min_coverage=limits.min_coverage)
        if incumbent.constraints.max_false_positives < UNLIMITED:
            relaxed = replace(relaxed, max_false_positives=limits.max_false_positives)
        incumbent.update_with_prefix(tiles := self._get_solution(relaxed))
        n_tiles, _, covered, _ = incumbent.solution.metrics
        if covered >= incumbent.objective.min_covered_count and n_tiles == tiles.count():
            return
        incumbent.update_with_prefix(self._get_solution(limits.to_single_stage()))
        if not limits.allows_singletons:  # A tile may be undersized only because that saves cost.
            with self._open_stage(incumbent, limits) as context:
                matrix, axis = context.problem.matrix, context.problem.main_axis
                maximal_tiles = apply_closure(context, axis, matrix.contract(tiles))
                incumbent.update_with_prefix(matrix.expand(maximal_tiles))
        if incumbent.solution.metrics.n_tiles and limits.goal is not Goal.MIN_ERRORS:
            self._minimize_size(incumbent)

    def _minimize_size(self, incumbent: TruncatingIncumbent) -> None:
        if incumbent.objective.minimizes_tiles:
            self._minimize_tile_count(incumbent)
        self._minimize_cost(incumbent)
        if not incumbent.objective.minimizes_tiles:
            self._solve_dual(incumbent)

    def _find_biclique_cover(self, incumbent: TruncatingIncumbent) -> float:
        """First without the policy, which gives a lower bound. Return the work, as an effort."""
        limits, policy = incumbent.limits, incumbent.limits.policy
        relaxed_policy = Policy(protected_items=tuple(policy.ungainable_items))
        with self._open_stage(incumbent, replace(limits, policy=relaxed_policy)) as context:
            record_singleton_covers(context)

            def find_min_cost_cover() -> Tiles:
                incumbent.update_with_prefix(tiles := self._get_solution(limits.to_exact_cover()))
                return context.problem.matrix.contract(tiles)

            search = self.biclique_search = BicliqueCoverSearch(context)
            search.run(self._options.effort, find_min_cost_cover)
            cover = context.expand_best_tiles()
        if policy.has_row_limit or policy.limits_itemsets:
            with self._open_stage(incumbent, limits, _PARAMETERS.policy_effort) as context:
                record_singleton_covers(context)
                cover = context.problem.matrix.contract(cover)
                search_policy_cover(context, cover, search.compute_lower_bound())
        return context.budget.fraction_spent

    def _minimize_tile_count(self, incumbent: TruncatingIncumbent) -> None:
        """Bisect the tile count with short searches, and then try one less with full ones."""
        failed_count, effort = 0, 1 / incumbent.solution.metrics.n_tiles.bit_length()
        while incumbent.solution.metrics.n_tiles > failed_count + 1:
            max_tiles = (incumbent.solution.metrics.n_tiles + failed_count) // 2
            if not self._try_tile_limit(incumbent, max_tiles, effort):
                failed_count = max_tiles
        for _ in range(_PARAMETERS.max_retries):
            max_tiles = incumbent.solution.metrics.n_tiles - 1
            if not max_tiles or not self._try_tile_limit(incumbent, max_tiles, 1.0):
                break

    def _try_tile_limit(
        self, incumbent: TruncatingIncumbent, max_tiles: int, effort: float
    ) -> bool:
        """Search with at most `max_tiles`. Return whether the incumbent now has that few."""
        limits = replace(incumbent.limits.to_single_stage(), max_tiles=max_tiles)
        tiles, metrics = incumbent.solution
        must_cover_all = (
            metrics.covered == incumbent.objective.min_covered_count == self._data.n_ones
        )
        if must_cover_all and incumbent.constraints.max_false_positives:
            limits = replace(limits, max_false_positives=math.inf)
        with self._open_stage(incumbent, limits, effort) as context:
            search = create_neighborhood_search(context)
            search.run(context.budget.total, context.problem.matrix.contract(tiles))
        return incumbent.solution.metrics.n_tiles <= max_tiles

    def _minimize_cost(self, incumbent: TruncatingIncumbent, effort: float = 1.0) -> None:
        """Anneal the incumbent, at its coverage. If tiles are minimized, none is added."""
        limits, (tiles, metrics) = incumbent.limits, incumbent.solution
        if incumbent.objective.minimizes_tiles:
            limits = replace(limits, max_tiles=metrics.n_tiles)
        min_covered_count = min(incumbent.objective.min_covered_count, metrics.covered)
        limits = replace(limits, min_coverage=min_covered_count / self._data.n_ones)
        with self._open_stage(incumbent, limits, effort) as context:
            problem, budget = context.problem, context.budget
            solution = measure_solution(context, problem.matrix.contract(tiles))
            if (
                solution is not context.best
            ):  # Merging duplicates with different tiles broke a limit.
                return
            if problem.objective.min_covered_count < problem.nonzero_count:
                prune_surplus_coverage(context, solution)
                PartialCoverAnnealing(context).run(context.best, budget.spent + budget.total)
                prune_surplus_coverage(context, context.best)
                return
            if not solution.metrics.false_positives:
                fraction = _PARAMETERS.overlap_fraction
                if problem.constraints.has_false_positive_budget:
                    fraction = _PARAMETERS.overlap_fraction_with_budget
                shift_overlaps(context, fraction * budget.total)
            SimulatedAnnealing(context).run(context.best, budget.total)

    def _solve_dual(self, incumbent: TruncatingIncumbent) -> None:
        """Maximize the coverage at the incumbent's cost, and then prune the surplus."""
        for _ in range(_PARAMETERS.max_retries):
            cost = incumbent.solution.metrics.cost
            dual_limits = replace(incumbent.limits.to_single_stage(), max_cost=cost)
            dual = TruncatingIncumbent(self._data, dual_limits)
            self._run_single_stage(dual)
            incumbent.update_with_prefix(dual.solution.tiles)
            effort = _PARAMETERS.pruning_effort
            with self._open_stage(incumbent, incumbent.limits, effort) as context:
                tiles = context.problem.matrix.contract(dual.solution.tiles)
                prune_surplus_coverage(context, measure_solution(context, tiles))
            if incumbent.solution.metrics.cost > _PARAMETERS.retry_cost_ratio * cost:
                break

    def _run_single_stage(self, incumbent: TruncatingIncumbent) -> None:
        search = SingleStageSearch(self._data, incumbent.limits, self._options)
        with self._track_stage(incumbent, search.get_best_tiles, 1.0):
            search.run(self._report_progress)

    @contextmanager
    def _open_stage(
        self, incumbent: TruncatingIncumbent, limits: Limits, effort: float = 1.0
    ) -> Iterator[SearchContext]:
        """A context with `effort` times the user's. Its best tiles go to `incumbent` on exit."""

        def report_progress(context: SearchContext) -> None:
            self._report_progress(effort * context.budget.fraction_spent, context.best.metrics)

        # To meet `min_coverage` exactly, a tile may need only some of a row's duplicates.
        cost = incumbent.solution.metrics.cost if limits.min_coverage < 1 else limits.max_cost
        options = self._options._replace(effort=effort * self._options.effort)
        context = create_context(self._data, limits, cost, options, report_progress)
        with self._track_stage(incumbent, context.expand_best_tiles, effort):
            yield context

    @contextmanager
    def _track_stage(
        self, incumbent: TruncatingIncumbent, get_tiles: Callable[[], Tiles], effort: float
    ) -> Iterator[None]:
        """An interrupt leaves the stage in `_running_stages`, for `get_best_tiles`."""
        self._running_stages.append(get_tiles)
        yield
        incumbent.update_with_prefix(get_tiles())
        self._running_stages.pop()
        self._spent_effort += effort

    def _report_progress(self, stage_effort: float, metrics: Metrics) -> None:
        """The number of stages is not known in advance, so the fraction only approaches 1."""
        if self._progress:
            half_lives = (self._spent_effort + stage_effort) / _PARAMETERS.progress_half_life
            if not self._final.is_improved_by(metrics):
                metrics = self._final.solution.metrics
            self._progress(1 - 0.5**half_lives, metrics)

"""The best tiles for every value of `max_tiles`, each found from the adjacent values' tiles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.tiling.local_search.context import RunOptions, SearchContext, create_context
from tilework.tiling.local_search.operators import record_singleton_covers
from tilework.tiling.local_search.search import build_greedy_cover
from tilework.tiling.local_search.strategies.annealing import SimulatedAnnealing
from tilework.tiling.local_search.strategies.padding import add_padded_tiles
from tilework.tiling.local_search.strategies.selection import create_neighborhood_search
from tilework.tiling.local_search.truncation import TruncatingIncumbent
from tilework.tiling.model.canonical_order import CanonicalOrder
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.problem import Problem
from tilework.tiling.model.solution import NO_TILES
from tilework.tiling.model.tiles import Tiles


class _SweepParameters(NamedTuple):
    """Efforts are multiples of the work of one `summarize`."""

    anchor_ratio: int = 3  # Between the tile limits of consecutive anchors.
    top_anchor_effort: float = 1.0  # Many tiles are harder to find than few.
    other_anchor_effort: float = 0.25
    pass_effort: float = 0.75  # For all limits together, in each direction.


_PARAMETERS = _SweepParameters()


def sweep(
    data: Transactions,
    limits: Limits,
    effort: float,
    seed: int,
    threads: int,
    progress: ProgressCallback[Metrics] | None,
) -> Iterator[Tiles]:
    """The tiles for each limit from 1 to `limits.max_tiles`. None is worse than the previous."""
    if not data.n_ones:
        return iter([NO_TILES] * limits.max_tiles)
    options = RunOptions(effort, seed, threads)
    order = CanonicalOrder.from_data(data)
    context = create_context(order.data, limits, limits.max_cost, options, lambda _: None)
    solutions = _Sweep(context, progress).run()
    padded = _pad_solutions(order.data, limits, solutions, context.budget.total)
    return (order.restore_tiles(tiles, data) for tiles in padded)


def _pad_solutions(
    data: Transactions, limits: Limits, solutions: Iterator[Tiles], total_work: float
) -> Iterator[Tiles]:
    """The sweep does not see padded tiles, so a solution with some competes at the next limit."""
    previous: Tiles | None = None
    work = total_work / limits.max_tiles
    for max_tiles, solution in enumerate(solutions, 1):
        step_limits = replace(limits, max_tiles=max_tiles)
        best = add_padded_tiles(data, step_limits, solution, work)
        if previous is not None:
            incumbent = TruncatingIncumbent(data, step_limits)
            incumbent.update_with_prefix(best)
            incumbent.update_with_prefix(add_padded_tiles(data, step_limits, previous, work))
            best = incumbent.solution.tiles
        previous = None if best is solution else best
        yield best


class _Sweep:
    """A few limits, the *anchors*, are solved from scratch. Solutions propagate down, then up."""

    def __init__(self, root: SearchContext, progress: ProgressCallback[Metrics] | None) -> None:
        self._root, self._progress = root, progress
        self._max_tiles = root.problem.constraints.max_tiles
        self._best: dict[int, Tiles] = {}
        self._false_positive_weight: float | None = None
        self._anchor_efforts = {self._max_tiles: _PARAMETERS.top_anchor_effort}
        while (lowest := min(self._anchor_efforts)) > 1:
            anchor = -(-lowest // _PARAMETERS.anchor_ratio)
            self._anchor_efforts[anchor] = _PARAMETERS.other_anchor_effort
        self._spent_effort = 0.0
        self._total_effort = sum(self._anchor_efforts.values()) + 2 * _PARAMETERS.pass_effort

    def run(self) -> Iterator[Tiles]:
        effort, cover = _PARAMETERS.pass_effort / self._max_tiles, build_greedy_cover(self._root)
        for limit in range(self._max_tiles, 0, -1):
            if limit in self._anchor_efforts:
                self._search_limit(limit, self._anchor_efforts[limit], [cover], is_anchor=True)
            self._search_limit(limit, effort, self._get_solutions(limit, limit + 1))
        for limit in range(1, self._max_tiles + 1):
            self._search_limit(limit, effort, self._get_solutions(limit, limit - 1))
            yield self._root.problem.matrix.expand(self._best[limit])

    def _get_solutions(self, *limits: int) -> list[Tiles]:
        return [self._best[limit] for limit in limits if limit in self._best]

    def _search_limit(
        self, max_tiles: int, effort: float, initial: list[Tiles], is_anchor: bool = False
    ) -> None:
        root, deadline = self._root, effort * self._root.budget.total

        def report_progress(context: SearchContext) -> None:
            if self._progress:
                spent = self._spent_effort + effort * min(1.0, context.budget.spent / deadline)
                self._progress(min(1.0, spent / self._total_effort), context.best.metrics)

        limits = replace(root.problem.limits, max_tiles=max_tiles)
        problem = Problem.from_limits(root.problem.matrix, limits)
        # The budget's total scales the moves, which should be as thorough as in a whole search.
        work = deadline if is_anchor else root.budget.total
        context = SearchContext(problem, work, root.draw_seed(), root.threads, report_progress)
        record_singleton_covers(context)
        search = create_neighborhood_search(context)
        if problem.constraints.has_false_positive_budget and self._false_positive_weight:
            # The controller has too few updates to get there from the default weight.
            search.weights = search.weights._replace(false_positive=self._false_positive_weight)
        (search.run if is_anchor else search.run_from_similar)(deadline, *initial)
        if problem.is_full_cover(context.best) and context.budget.spent < deadline:
            SimulatedAnnealing(context).run(context.best, deadline)
        self._best[max_tiles] = context.best.tiles
        self._false_positive_weight = search.weights.false_positive
        self._spent_effort += effort

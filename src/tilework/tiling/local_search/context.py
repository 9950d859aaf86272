"""The state of one search: its problem, work budget, incumbent and random generator."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tilework.core.transactions import Transactions
from tilework.tiling.local_search.incumbent import Incumbent
from tilework.tiling.local_search.work_budget import WorkBudget, compute_default_work
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.problem import Problem
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS, reduce_matrix
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles

# What a move costs outside its kernel.
_WORK_PER_MOVE, _WORK_PER_INDEX = 200_000, 12
# Merged duplicates enter a tile together, so their weight is capped at `expected_cost` / this.
_COST_RESOLUTION = 400
_MIN_CONCURRENCY, _CONCURRENCY_WORK = 2, 4e8

Observer = Callable[["SearchContext"], None]


class RunOptions(NamedTuple):
    """The options of `summarize` that do not define the problem."""

    effort: float
    seed: int
    threads: int


class SearchContext:
    """`observer` is called after each measured solution. It may raise, to stop the search."""

    def __init__(
        self, problem: Problem, work: float, seed: int, threads: int, observer: Observer
    ) -> None:
        self.problem, self.threads, self._observer = problem, threads, observer
        self.budget = WorkBudget(work)
        self.incumbent = Incumbent(
            problem.objective, problem.constraints, problem.restrictions, problem.matrix.get_sizes
        )
        self.rng = np.random.default_rng(seed)
        self._spent_at_fork = 0.0

    @property
    def best(self) -> Solution:
        return self.incumbent.solution

    @property
    def concurrency(self) -> int:
        """The neighbors or chains that run at once. The threads must not affect the result.

        More of them make each shorter or its start older, which costs a short search about 0.3% of
        its coverage. So their number grows with the budget, and thus with the data and the effort.
        """
        return max(_MIN_CONCURRENCY, round(math.sqrt(self.budget.total / _CONCURRENCY_WORK)))

    def expand_best_tiles(self) -> Tiles:
        """The incumbent's tiles in the original rows and items."""
        return self.problem.matrix.expand(self.best.tiles)

    def record_solution(self, tiles: Tiles, covered: int, false_positives: int) -> Solution:
        """Return the tiles with their metrics, and update the incumbent with them."""
        cost = int(self.problem.matrix.get_costs(tiles).sum())
        solution = Solution(tiles, Metrics(tiles.count(), cost, covered, false_positives))
        self.incumbent.update(solution)
        self.notify_observer()
        return solution

    def notify_observer(self) -> None:
        self._observer(self)

    def spend_work(self, kernel_work: float, tiles: Tiles) -> None:
        """Count the work of one move on `tiles`."""
        matrix = self.problem.matrix
        index_count = len(tiles.rows.indices) + len(tiles.items.indices)
        index_count += len(matrix.get_weights(ROWS)) + len(matrix.get_weights(ITEMS))
        self.budget.spent += kernel_work + _WORK_PER_MOVE + _WORK_PER_INDEX * index_count

    def draw_seed(self) -> int:
        return int(self.rng.integers(1 << 62))

    def draw_axis(self) -> int:
        return int(self.rng.integers(2))

    def create_sample_context(self, size: int, work: float) -> "SearchContext":
        """A context for a sample of the main axis. Its work is counted in this budget too."""
        sample, spent_before = self.problem.draw_sample(size, self.rng), self.budget.spent

        def forward_progress(context: SearchContext) -> None:
            self.budget.spent = spent_before + context.budget.spent
            self.notify_observer()

        return SearchContext(sample, work, self.draw_seed(), self.threads, forward_progress)

    def fork_context(self, threads: int, observer: Observer) -> "SearchContext":
        """A copy for another thread. Its work and its solutions count once it is joined."""
        fork = copy.copy(self)
        fork.budget, fork.incumbent = copy.copy(self.budget), copy.copy(self.incumbent)
        fork.rng, fork.threads = np.random.default_rng(self.draw_seed()), threads
        fork._observer, fork._spent_at_fork = observer, self.budget.spent
        return fork

    def join_context(self, fork: "SearchContext") -> None:
        self.budget.spent += fork.budget.spent - fork._spent_at_fork
        self.incumbent.update(fork.best)
        self.notify_observer()


def create_context(
    data: Transactions, limits: Limits, expected_cost: int, options: RunOptions, observer: Observer
) -> SearchContext:
    """Reduce `data`, which must have a nonzero, for solutions of about `expected_cost`."""
    max_weight = max(1, expected_cost // _COST_RESOLUTION)
    matrix = reduce_matrix(data, limits.policy, max_weight)
    problem = Problem.from_limits(matrix, limits)
    work = options.effort * compute_default_work(problem)
    return SearchContext(problem, work, options.seed, options.threads, observer)

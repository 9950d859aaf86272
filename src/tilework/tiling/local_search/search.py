"""One search from start to finish: the maximum coverage within the limits, at minimum cost."""

from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.context import RunOptions, SearchContext, create_context
from tilework.tiling.local_search.moves.extract import ExtractParameters
from tilework.tiling.local_search.operators import apply_extract, record_singleton_covers
from tilework.tiling.local_search.strategies.annealing import SimulatedAnnealing
from tilework.tiling.local_search.strategies.padding import add_padded_tiles
from tilework.tiling.local_search.strategies.selection import search_best_tiles
from tilework.tiling.local_search.tile_editing import build_initial_cover
from tilework.tiling.local_search.truncation import normalize_tiles
from tilework.tiling.local_search.work_budget import BUDGET_PARAMETERS
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.reduced_matrix import ITEMS
from tilework.tiling.model.solution import NO_TILES
from tilework.tiling.model.tiles import Tiles

# Fractions of the work budget.
_GREEDY_COVER_FRACTION = 1 / 8
_MIN_ANNEALING_FRACTION = 0.1  # Also if the neighborhood search has spent everything.


class SingleStageSearch:
    """`get_best_tiles` is feasible at every moment, so `run` may be interrupted."""

    biclique_search = None

    def __init__(self, data: Transactions, limits: Limits, options: RunOptions) -> None:
        self._data, self._limits = data, limits
        self._progress: ProgressCallback[Metrics] | None = None
        self._context: SearchContext | None = None
        self._padded_tiles: Tiles | None = None
        if data.n_ones:
            self._context = create_context(
                data, limits, limits.max_cost, options, self._report_progress
            )
            record_singleton_covers(self._context)

    def run(self, progress: ProgressCallback[Metrics] | None = None) -> None:
        """Find a feasible full cover and anneal its cost, or else the best partial cover."""
        self._progress, context = progress, self._context
        if context is None:
            return
        problem, budget = context.problem, context.budget
        singletons = build_initial_cover(problem)
        solution = context.record_solution(singletons, problem.nonzero_count, 0)
        if not self._limits.guarantees_exact_cover:
            solution = context.record_solution(
                build_greedy_cover(context), problem.nonzero_count, 0
            )
            if not context.incumbent.is_feasible(solution):
                search_best_tiles(context, solution.tiles)
                solution = context.best
        if problem.is_full_cover(solution):
            deadline = max(budget.total, budget.spent + _MIN_ANNEALING_FRACTION * budget.total)
            SimulatedAnnealing(context).run(solution, deadline)
        else:
            tiles = context.expand_best_tiles()
            self._padded_tiles = add_padded_tiles(self._data, self._limits, tiles, budget.total)

    def get_best_tiles(self) -> Tiles:
        """The best tiles so far, in the original rows and items, by added coverage."""
        if self._context is None:
            return NO_TILES
        tiles = self._padded_tiles or self._context.expand_best_tiles()
        return normalize_tiles(RaggedArray.from_matrix(self._data.matrix), tiles)

    def _report_progress(self, context: SearchContext) -> None:
        if self._progress:
            self._progress(context.budget.fraction_spent, context.best.metrics)


def build_greedy_cover(context: SearchContext) -> Tiles:
    """A quick exact cover: the singleton cover after all extractions that lower its cost."""
    problem = context.problem
    max_work = _GREEDY_COVER_FRACTION * max(context.budget.total, BUDGET_PARAMETERS.base_work)
    singletons = build_initial_cover(problem)
    axis = ITEMS if problem.policy.has_row_limit else problem.main_axis
    parameters = ExtractParameters(0.0, 0.0, UNLIMITED, max_work)
    return apply_extract(context, axis, singletons, parameters)

"""Choose the searches for the best few tiles, and their initial weights."""

from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.dense.search import search_densely, suits_dense_search
from tilework.tiling.local_search.operators import measure_solution, reassign_both_axes
from tilework.tiling.local_search.pruning import prune_to_cost_limit
from tilework.tiling.local_search.strategies.cost_limit import CostLimitSearch
from tilework.tiling.local_search.strategies.full_cover import FullCoverSearch
from tilework.tiling.local_search.strategies.neighborhood_parameters import WEIGHTS
from tilework.tiling.local_search.strategies.neighborhood_search import LargeNeighborhoodSearch
from tilework.tiling.local_search.strategies.relaxation import round_relaxation
from tilework.tiling.local_search.strategies.tile_limit import TileLimitSearch
from tilework.tiling.local_search.tile_editing import consolidate_tiles, separate_protected_items
from tilework.tiling.model.objective import PROHIBITIVE, Goal, ObjectiveWeights
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles

# Fractions of the budget, if the dense search runs. It gains most where moves are short.
_SMALL_DENSE_FRACTION, _LARGE_DENSE_FRACTION, _MAX_SMALL_NONZEROS = 0.62, 0.3, 25_000
_COST_FRACTION = 0.08


def search_best_tiles(context: SearchContext, cover: Tiles) -> None:
    """Spend the budget on the best tiles within the limits. `cover` is exact, and breaks some."""
    problem, budget, search = context.problem, context.budget, create_neighborhood_search(context)
    if not suits_dense_search(problem):
        search.run(budget.total, cover)
        return
    is_small = problem.stored_count <= _MAX_SMALL_NONZEROS
    dense_fraction = _SMALL_DENSE_FRACTION if is_small else _LARGE_DENSE_FRACTION
    search.run((1 - dense_fraction - _COST_FRACTION) * budget.total, cover)
    if problem.is_full_cover(context.best):
        return
    rounded = None if problem.constraints.max_false_positives else round_relaxation(context)
    search_densely(context, rounded or context.best.tiles, dense_fraction * budget.total)
    # The dense search ignores the cost.
    solution = reassign_both_axes(context, problem.main_axis, context.best.tiles, search.weights)
    search.run_from_similar(budget.spent + _COST_FRACTION * budget.total, solution.tiles)


def create_neighborhood_search(context: SearchContext) -> LargeNeighborhoodSearch:
    problem, bounding = context.problem, _record_bounding_tiles(context)
    weights = ObjectiveWeights(WEIGHTS.tie_break, PROHIBITIVE, 1.0)
    if problem.objective.goal is Goal.MIN_FALSE_POSITIVES:
        if context.incumbent.is_feasible(bounding):
            weights = ObjectiveWeights(WEIGHTS.tie_break, 1.0, PROHIBITIVE)
            return FullCoverSearch(context, weights, create_neighborhood_search)
        weights = weights._replace(false_positive=WEIGHTS.tie_break)
        if context.incumbent.allows_tiles(bounding.tiles):
            prune_to_cost_limit(context, bounding, weights)
    elif problem.objective.goal is Goal.MIN_ERRORS:
        weights = weights._replace(false_positive=1.0)
    elif problem.constraints.has_false_positive_budget:
        weights = weights._replace(false_positive=WEIGHTS.budgeted_false_positive)
    strategy = CostLimitSearch if problem.constraints.has_cost_limit else TileLimitSearch
    return strategy(context, weights, create_neighborhood_search)


def _record_bounding_tiles(context: SearchContext) -> Solution:
    """The cheapest full cover: all nonempty rows × all nonempty items, less the protected ones.

    Each of those gets a tile of its own.
    """
    problem, tile = context.problem, context.problem.build_bounding_tile()
    others, protected = separate_protected_items(problem, tile)
    if protected.count():
        return measure_solution(context, consolidate_tiles(problem, others.concatenate(protected)))
    return context.record_solution(tile, problem.nonzero_count, problem.count_bounding_zeros())

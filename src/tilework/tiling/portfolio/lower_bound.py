"""A lower bound on the tiles of any solution that is as good as a given one."""

from tilework.tiling.local_search.strategies.fewest_tiles import BicliqueCoverSearch
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import Goal


def compute_lower_bound(
    search: BicliqueCoverSearch | None, limits: Limits, metrics: Metrics
) -> int:
    """The tiles needed for the requested coverage, or for the coverage reached if lower."""
    bound = min(1, metrics.covered)
    if search is None or not bound:
        return bound
    n_ones = search.problem.nonzero_count
    false_negatives = n_ones - min(
        limits.build_objective(n_ones).min_covered_count, metrics.covered
    )
    false_positives = limits.build_constraints(n_ones).max_false_positives
    if limits.goal is Goal.MIN_FALSE_POSITIVES:
        false_positives = metrics.false_positives
    elif limits.goal is Goal.MIN_ERRORS:
        false_negatives = false_positives = false_negatives + metrics.false_positives
    if not false_negatives and search.problem.count_bounding_zeros() > false_positives:
        bound = 2
    return max(bound, search.compute_lower_bound(false_negatives, false_positives))

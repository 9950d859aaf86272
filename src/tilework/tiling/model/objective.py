"""What the search optimizes: an exact order of solutions, and a weighted sum that guides moves."""

from enum import Enum, auto
from typing import NamedTuple

from tilework.tiling.model.metrics import Metrics

# A weight that nothing outweighs. It is finite, so that its product with a count of 0 is 0.
PROHIBITIVE = 1e15


class ObjectiveWeights(NamedTuple):
    """The coefficients of the weighted sum that guides every move."""

    cost: float  # For each row and each item of each tile.
    false_positive: float
    false_negative: float


EXACT_WEIGHTS = ObjectiveWeights(1.0, PROHIBITIVE, PROHIBITIVE)


class Goal(Enum):
    """The criterion that comes before the size of a solution."""

    MAX_COVERAGE = auto()
    MIN_FALSE_POSITIVES = auto()  # Among the solutions of maximum coverage.
    MIN_ERRORS = auto()  # False negatives plus false positives.


class Objective(NamedTuple):
    goal: Goal
    minimizes_tiles: bool  # Whether the tile count comes before the cost.
    nonzero_count: int
    min_covered_count: int  # Coverage beyond this only breaks ties.
    tile_cost: float = 0.0  # Added to the cost for each tile.

    def compute_rank(self, metrics: Metrics) -> tuple[float, ...]:
        """The lexicographic key that decides which solution is returned. Lower is better."""
        n_tiles, cost, covered, false_positives = metrics
        size = (n_tiles, cost) if self.minimizes_tiles else (cost + self.tile_cost * n_tiles,)
        if self.goal is Goal.MIN_ERRORS:
            return false_positives - covered, *size, false_positives
        required_covered = min(covered, self.min_covered_count)
        if self.goal is Goal.MIN_FALSE_POSITIVES:
            return -required_covered, false_positives, *size, -covered
        return -required_covered, *size, false_positives, -covered

    def compute_value(self, metrics: Metrics, weights: ObjectiveWeights) -> float:
        """The weighted sum, in which constraints are penalties. Lower is better."""
        penalty = weights.false_positive * metrics.false_positives
        penalty += weights.false_negative * (self.nonzero_count - metrics.covered)
        return weights.cost * metrics.cost + penalty

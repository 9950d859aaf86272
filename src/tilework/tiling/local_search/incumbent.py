"""The best feasible solution that a search has seen."""

from collections.abc import Callable

from tilework.core.arrays import Array
from tilework.tiling.model.constraints import Constraints
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import Objective
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.solution import EMPTY_SOLUTION, Solution
from tilework.tiling.model.tiles import Tiles


def _get_unweighted_sizes(tiles: Tiles) -> tuple[Array, Array]:
    return tiles.rows.get_lengths(), tiles.items.get_lengths()


class Incumbent:
    """It starts with no tiles, which is feasible, so a search can be interrupted at any time.

    `get_sizes` gives the row and item counts of tiles, if those are in a reduced matrix.
    """

    def __init__(
        self,
        objective: Objective,
        constraints: Constraints,
        restrictions: Restrictions,
        get_sizes: Callable[[Tiles], tuple[Array, Array]] = _get_unweighted_sizes,
    ) -> None:
        self.objective, self.constraints, self._get_sizes = objective, constraints, get_sizes
        self.restrictions = restrictions
        self.solution = EMPTY_SOLUTION

    def is_feasible(self, solution: Solution) -> bool:
        """Whether `solution` meets the constraints on totals and on each tile."""
        return self.constraints.are_met_by(solution.metrics) and self.allows_tiles(solution.tiles)

    def allows_tiles(self, tiles: Tiles) -> bool:
        """Whether they meet the minimum sizes and the policy."""
        is_undersized = self.constraints.find_undersized(*self._get_sizes(tiles))
        return not is_undersized.any() and self.restrictions.are_met_by(tiles)

    def is_improved_by(self, metrics: Metrics) -> bool:
        """Judged by the totals alone, which is far cheaper than `is_feasible`."""
        compute_rank = self.objective.compute_rank
        is_better = compute_rank(metrics) < compute_rank(self.solution.metrics)
        return is_better and self.constraints.are_met_by(metrics)

    def update(self, solution: Solution) -> None:
        """Keep `solution` if it is feasible and strictly better."""
        if self.is_improved_by(solution.metrics) and self.is_feasible(solution):
            self.solution = solution

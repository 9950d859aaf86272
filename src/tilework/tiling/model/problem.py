"""One instance for the search: a matrix, an objective and constraints."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.constraints import Constraints, OrientedConstraints
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.objective import Objective
from tilework.tiling.model.oriented_matrix import OrientedMatrix
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS, ReducedMatrix
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles

# Above this many nonzeros in the reduced matrix, the search economizes on time and memory.
LARGE_NONZERO_COUNT = 4_000_000
_MIN_TALL_SIZE, _MAX_SPARSE_DENSITY = 5000, 0.05


@dataclass(frozen=True)
class Problem:
    matrix: ReducedMatrix
    limits: Limits  # What `objective` and `constraints` were derived from.
    objective: Objective
    constraints: Constraints
    main_axis: int  # The longer axis. Its lists are shorter, so most moves are faster along it.
    main_size: int  # The reduced rows or items on that axis.

    @classmethod
    def from_limits(cls, matrix: ReducedMatrix, limits: Limits) -> Self:
        rows = matrix.orientations[ROWS]
        nonzero_count = int(rows.major_weights @ rows.count_required())
        n_rows, n_items = (np.count_nonzero(matrix.get_weights(axis)) for axis in (ROWS, ITEMS))
        return cls(
            matrix,
            limits,
            limits.build_objective(nonzero_count),
            limits.build_constraints(nonzero_count),
            ROWS if n_rows >= n_items else ITEMS,
            int(max(n_rows, n_items)),
        )

    @property
    def nonzero_count(self) -> int:
        """Of the original data."""
        return self.objective.nonzero_count

    @property
    def stored_count(self) -> int:
        """The nonzeros of the reduced matrix."""
        return len(self.matrix.orientations[ROWS].by_major.indices)

    @property
    def is_large(self) -> bool:
        return self.stored_count > LARGE_NONZERO_COUNT

    @cached_property
    def density(self) -> float:
        """Of the reduced matrix."""
        minor_count = np.count_nonzero(self.matrix.get_weights(1 - self.main_axis))
        return float(self.stored_count / self.main_size / minor_count)

    @property
    def is_plain(self) -> bool:
        """Whether it asks only for an exact cover of minimum cost."""
        limits = self.limits
        has_limits = limits.max_false_positives or limits.is_bounded or self.policy.limits_moves
        return limits.is_single_stage and not has_limits

    @property
    def is_tall_and_sparse(self) -> bool:
        """Such data has many small tiles that hardly interact, so a few rounds find them."""
        return self.main_size > _MIN_TALL_SIZE and self.density < _MAX_SPARSE_DENSITY

    @property
    def policy(self) -> Policy:
        """With the original item indices."""
        return self.limits.policy

    @cached_property
    def restrictions(self) -> Restrictions:
        rows, policy = self.matrix.orientations[ROWS], self.policy
        return Restrictions(
            policy.map_items(self.matrix.reduced_indices[ITEMS]),
            rows.by_major,
            len(rows.minor_weights),
            rows.major_limits["capacity"],
        )

    @property
    def allows_sampling(self) -> bool:
        """A sample of the items would renumber those of the policy."""
        return self.main_axis == ROWS or not self.policy.limits_moves

    def draw_sample(self, size: int, rng: np.random.Generator) -> Self:
        """The problem on a sample of the main axis, drawn by weight and with replacement."""
        axis, weights = self.main_axis, self.matrix.get_weights(self.main_axis)
        majors = np.sort(rng.choice(len(weights), size, p=weights / weights.sum()))
        sample = self.from_limits(self.matrix.take_sample(axis, majors), self.limits)
        min_sizes = list(self.constraints.min_sizes)
        min_sizes[axis] = math.ceil(min_sizes[axis] * size / weights.sum())
        constraints = sample.constraints._replace(min_sizes=(min_sizes[ROWS], min_sizes[ITEMS]))
        return replace(sample, constraints=constraints, main_axis=axis, main_size=size)

    def orient(self, axis: int) -> tuple[OrientedMatrix, OrientedConstraints]:
        """The problem as a move sees it, with `axis` as the major one."""
        return self.matrix.orientations[axis], self.constraints.orient(
            axis, self.objective.tile_cost
        )

    def find_undersized(self, tiles: Tiles) -> Array:
        return self.constraints.find_undersized(*self.matrix.get_sizes(tiles))

    def is_full_cover(self, solution: Solution) -> bool:
        """Whether only the cost can still improve: false positives within a budget are free."""
        metrics = solution.metrics
        has_errors = metrics.false_positives and not self.constraints.has_false_positive_budget
        return metrics.covered == self.nonzero_count and not has_errors

    def build_bounding_tile(self) -> Tiles:
        """All rows with a nonzero × all such items."""
        sides = (np.flatnonzero(matrix.count_required()) for matrix in self.matrix.orientations)
        return Tiles(*map(RaggedArray.from_list, sides))

    def count_bounding_zeros(self) -> int:
        tile, matrix = self.build_bounding_tile(), self.matrix.orientations[ROWS]
        item_weights = np.zeros_like(matrix.minor_weights)
        item_weights[tile.items.indices] = matrix.minor_weights[tile.items.indices]
        stored_counts = matrix.major_weights * matrix.by_major.sum_weights(item_weights)
        area = math.prod(int(size[0]) for size in self.matrix.get_sizes(tile))
        return area - int(stored_counts[tile.rows.indices].sum())

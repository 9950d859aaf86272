"""The hard constraints on a solution, as counts."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.validation import UNLIMITED
from tilework.tiling.model.metrics import Metrics


class OrientedConstraints(NamedTuple):
    """The constraints on each tile, as a move's kernel reads them. Sizes count duplicates."""

    min_major_size: int
    min_minor_size: int
    max_major_size: int = UNLIMITED
    max_minor_size: int = UNLIMITED
    tile_cost: float = 0.0  # What each tile adds to the objective, in units of cost.


class Constraints(NamedTuple):
    """A maximum that is not set is UNLIMITED."""

    max_tiles: int
    max_cost: int
    max_false_positives: int
    min_sizes: tuple[int, int]  # Of each tile: its rows and its items.
    allows_singletons: bool  # Tiles of one row or item. A sample scales `min_sizes`, but not this.
    max_items: int = UNLIMITED

    @property
    def has_cost_limit(self) -> bool:
        return self.max_cost < UNLIMITED

    @property
    def has_false_positive_budget(self) -> bool:
        return 0 < self.max_false_positives < UNLIMITED

    def are_met_by(self, metrics: Metrics) -> bool:
        """Check the constraints on totals. `find_undersized` checks those on each tile."""
        return (
            metrics.n_tiles <= self.max_tiles
            and metrics.cost <= self.max_cost
            and metrics.false_positives <= self.max_false_positives
        )

    def find_undersized(self, row_counts: Array, item_counts: Array) -> Array:
        """For each tile, whether it has too few rows or items."""
        min_rows, min_items = self.min_sizes
        return np.logical_or(row_counts < min_rows, item_counts < min_items)

    def orient(self, axis: int, tile_cost: float) -> OrientedConstraints:
        lows, highs = self.min_sizes, (UNLIMITED, self.max_items)
        return OrientedConstraints(
            lows[axis], lows[1 - axis], highs[axis], highs[1 - axis], tile_cost
        )

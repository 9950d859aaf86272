"""The tiles and metrics for each value of `max_tiles`: the plain form of a tradeoff."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from tilework.core.arrays import Array, ReadOnlyArrays, as_read_only
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.types import FalsePositiveBudget
from tilework.tiling.model.coverage import drop_redundant_tiles, order_by_added_coverage
from tilework.tiling.model.limits import AUTO
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tiles import Tiles
from tilework.tiling.tradeoff.knee import find_bend, find_knee


@dataclass(frozen=True, eq=False, repr=False)
class TradeoffCurve(ReadOnlyArrays):
    """What the layers below `api` receive in place of a `Tradeoff`.

    Entry i of `solutions` and of each array is for `max_tiles` = i + 1.
    """

    data: Transactions
    max_false_positives: FalsePositiveBudget
    solutions: tuple[Tiles, ...]
    n_tiles: Array
    covered: Array
    cost: Array
    false_positives: Array

    @classmethod
    def from_solutions(
        cls,
        data: Transactions,
        max_false_positives: FalsePositiveBudget,
        solutions: Iterable[Tiles],
    ) -> Self:
        """Drop each solution's redundant tiles, and count its metrics on `data`."""
        nonzeros = RaggedArray.from_matrix(data.matrix)
        pruned = tuple(drop_redundant_tiles(nonzeros, tiles) for tiles in solutions)
        tilings = (MeasuredTiling(data, tiles, {}) for tiles in pruned)
        records = [
            (len(tiling), tiling.covered, tiling.cost, tiling.false_positives) for tiling in tilings
        ]
        columns = (as_read_only(column, np.int64) for column in np.transpose(records))
        return cls(data, max_false_positives, pruned, *columns)

    def __len__(self) -> int:
        return len(self.solutions)

    @property
    def max_tiles(self) -> Array:
        return np.arange(1, len(self) + 1)

    @property
    def coverage(self) -> Array:
        return self.covered / self.data.n_ones if self.data.n_ones else np.ones(len(self))

    @property
    def errors(self) -> Array:
        errors: Array = self.data.n_ones - self.covered + self.false_positives
        return errors

    @property
    def knee(self) -> int | None:
        return self._find_tile_count(find_knee)

    @property
    def bend(self) -> int | None:
        return self._find_tile_count(find_bend)

    def get_losses(self) -> tuple[str, Array]:
        """The metric that more tiles reduce under this budget: its printed name and its values."""
        if self.max_false_positives == AUTO:
            return "errors", self.errors
        if self.max_false_positives == math.inf:
            return "false positives", self.false_positives
        return "missed ones", self.data.n_ones - self.covered

    def get_ordered_tiles(self, max_tiles: int) -> Tiles:
        """The solution for `max_tiles`, in descending order of added coverage."""
        nonzeros = RaggedArray.from_matrix(self.data.matrix)
        return order_by_added_coverage(nonzeros, self.solutions[max_tiles - 1])

    def _find_tile_count(self, find_index: Callable[[Array], int | None]) -> int | None:
        """Apply `find_index` to the losses, and convert its result to a number of tiles."""
        _, losses = self.get_losses()
        if self.max_false_positives != math.inf:  # With 0 tiles, every nonzero is a false negative.
            return find_index(np.r_[self.data.n_ones, losses])
        # No full cover has 0 tiles, so this curve starts at 1.
        if self.data.n_ones and not losses[0]:
            return 1
        index = find_index(losses)
        return None if index is None else index + 1

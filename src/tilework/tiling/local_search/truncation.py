"""Adapt tiles of the original data, found under other limits, to the limits at hand."""

import numpy as np

from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.local_search.incumbent import Incumbent
from tilework.tiling.model.coverage import (
    count_false_positives,
    drop_redundant_tiles,
    measure_coverage,
    order_by_added_coverage,
)
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles


def normalize_tiles(nonzeros: RaggedArray, tiles: Tiles) -> Tiles:
    """The form of every result: no redundant tile, in greedy order of added coverage."""
    return order_by_added_coverage(nonzeros, drop_redundant_tiles(nonzeros, tiles))


class TruncatingIncumbent(Incumbent):
    """An incumbent in the original rows and items, across several searches."""

    def __init__(self, data: Transactions, limits: Limits) -> None:
        objective, constraints = (
            limits.build_objective(data.n_ones),
            limits.build_constraints(data.n_ones),
        )
        super().__init__(objective, constraints, Restrictions.from_data(data, limits.policy))
        self.limits, self._data, self._nonzeros = limits, data, self.restrictions.allowed

    def update_with_prefix(self, tiles: Tiles) -> None:
        """Update with the tiles that add most, as many as are needed and allowed."""
        nonzeros, constraints = self._nonzeros, self.constraints
        is_undersized = constraints.find_undersized(*self._get_sizes(tiles))
        tiles = normalize_tiles(nonzeros, tiles.take(np.flatnonzero(~is_undersized)))
        added_counts = measure_coverage(nonzeros, tiles).added_counts
        is_kept = np.cumsum(added_counts) - added_counts < self.objective.min_covered_count
        is_kept &= np.cumsum(tiles.get_costs()) <= constraints.max_cost
        prefix = np.flatnonzero(is_kept)[: constraints.max_tiles]
        if len(prefix) < tiles.count():
            tiles = normalize_tiles(nonzeros, tiles.take(prefix))
        cost, covered = int(tiles.get_costs().sum()), int(added_counts[prefix].sum())
        false_positives = count_false_positives(self._data, tiles, covered)
        self.update(Solution(tiles, Metrics(tiles.count(), cost, covered, false_positives)))

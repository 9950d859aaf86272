"""Make the result of a search around previous tiles resemble the previous tiling."""

from collections.abc import Iterator

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.model.audit import count_breaches
from tilework.tiling.model.coverage import (
    measure_coverage,
    measure_metrics,
    order_by_added_coverage,
)
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import pack_itemsets
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles
from tilework.tiling.update.alignment import find_equal_lists, find_equal_rows, map_columns


class Carryover:
    def __init__(self, previous: MeasuredTiling, data: Transactions, limits: Limits) -> None:
        self._data, self._limits = data, limits
        self._nonzeros = RaggedArray.from_matrix(data.matrix)
        self._old_itemsets = map_columns(previous.item_matrix, previous.data, data)
        sources = find_equal_rows(previous.data, data)
        self._unchanged_rows = np.flatnonzero(sources >= 0)
        self._old_choices = RaggedArray.from_matrix(previous.row_matrix).take(sources[sources >= 0])

    def list_solutions(self, tiles: Tiles, kept: RaggedArray) -> Iterator[Solution]:
        """The feasible variants of `tiles`, starting with the most like the previous tiling."""
        restored = self._restore_rows(tiles)
        for variant in self._extend_kept_tiles(restored, kept), restored, tiles:
            pruned = self._drop_unused(variant)
            solution = Solution(pruned, measure_metrics(self._data, pruned))
            if self._is_feasible(solution):
                yield solution

    def _restore_rows(self, tiles: Tiles) -> Tiles:
        """A row that has not changed takes its previous tiles again, if they all still exist."""
        n_rows, old = len(self._data), self._old_choices
        new_indices = find_equal_lists(tiles.items, self._old_itemsets)[old.indices]
        is_restored = old.select_entries(new_indices < 0).get_lengths() == 0
        restored = RaggedArray(old.offsets, new_indices.astype(np.uint32))
        sources = np.arange(n_rows)
        sources[self._unchanged_rows[is_restored]] = n_rows + np.flatnonzero(is_restored)
        choices = tiles.rows.transpose(n_rows).concatenate(restored).take(sources)
        # Two previous tiles may have become one, so a row may now list a tile twice.
        choices = choices.merge_lists(np.arange(n_rows), n_rows, tiles.count())
        return Tiles(choices.transpose(tiles.count()), tiles.items)

    def _extend_kept_tiles(self, tiles: Tiles, kept: RaggedArray) -> Tiles:
        """A new tile with just the rows of a kept one is merged into it."""
        is_kept, is_given = find_equal_lists(kept, tiles.items) >= 0, self._find_given(tiles)
        kept_indices = np.flatnonzero(is_kept & ~is_given)
        matches = find_equal_lists(tiles.rows.take(kept_indices), tiles.rows)
        is_merged = (matches >= 0) & ~is_kept & ~is_given
        targets = np.arange(tiles.count())
        targets[is_merged] = kept_indices[matches[is_merged]]
        items = tiles.items.merge_lists(targets, tiles.count(), self._data.shape[1])
        return Tiles(tiles.rows, items).take(np.flatnonzero(~is_merged))

    def _drop_unused(self, tiles: Tiles) -> Tiles:
        """Retire the tiles that are too small or add no coverage. Order the rest by coverage."""
        is_large = tiles.rows.get_lengths() >= self._limits.min_rows
        tiles = tiles.take(np.flatnonzero(is_large | self._find_given(tiles)))
        tiles = order_by_added_coverage(self._nonzeros, tiles)
        is_useful = measure_coverage(self._nonzeros, tiles).added_counts > 0
        return tiles.take(np.flatnonzero(is_useful | self._find_given(tiles)))

    def _find_given(self, tiles: Tiles) -> Array:
        return find_equal_lists(pack_itemsets(self._limits.policy.given_tiles), tiles.items) >= 0

    def _is_feasible(self, solution: Solution) -> bool:
        limits, tiles = self._limits, solution.tiles
        return (
            limits.build_constraints(self._data.n_ones).are_met_by(solution.metrics)
            and bool((tiles.rows.get_lengths() >= limits.min_given_sizes[0]).all())
            and not any(count_breaches(self._data, tiles, limits.policy).values())
        )

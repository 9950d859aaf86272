"""The search around *given* tiles: the fixed ones, and that of the common items.

Rows first choose among the given tiles. The cells that those cover are then free, as unknown cells
are, and an ordinary search covers the *residual* nonzeros within what is left of each limit.
"""

from dataclasses import replace

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.core.validation import UNLIMITED
from tilework.tiling.assignment.given_rows import assign_given_tiles
from tilework.tiling.local_search.context import RunOptions
from tilework.tiling.local_search.staged_search import Search, create_search
from tilework.tiling.model.coverage import (
    measure_coverage,
    measure_metrics,
    order_by_added_coverage,
)
from tilework.tiling.model.feasibility import check_exact_cover
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import Goal
from tilework.tiling.model.solution import NO_TILES
from tilework.tiling.model.tiles import Tiles
from tilework.tiling.portfolio.lower_bound import compute_lower_bound


class GivenTileSearch:
    """`get_best_tiles` is feasible at every moment, so `run` may be interrupted."""

    def __init__(
        self, data: Transactions, limits: Limits, share: float, options: RunOptions
    ) -> None:
        self._data, self._limits, policy = data, limits, limits.policy
        self._given = assign_given_tiles(data, limits, share, options.threads)
        if (row_count := self._given.rows.get_lengths().min()) < limits.min_given_sizes[0]:
            text = f"a tile with {format_count(int(row_count), 'row')}"
            raise policy.build_given_error(text, "min_rows", limits.min_rows)
        self._given_metrics = measure_metrics(data, self._given)
        self._nonzeros = RaggedArray.from_matrix(data.matrix)
        is_uncovered = measure_coverage(self._nonzeros, self._given).cover_counts == 0
        is_common = np.isin(self._nonzeros.indices, policy.common_items)
        self._common_rest = self._nonzeros.select_entries(is_uncovered & is_common)
        rest = self._nonzeros.select_entries(is_uncovered & ~is_common).to_matrix(data.shape[1])
        self._used_slots = np.bincount(self._given.rows.indices, minlength=len(data))
        self._residual_limits = self._build_residual_limits(rest.nnz)
        self._search: Search | None = None
        if self._residual_limits:
            free_cells = self._given.list_cells(data.shape) + data.unknown_matrix
            residual = Transactions(rest).with_unknown(free_cells)
            self._residual_limits = check_exact_cover(residual, self._residual_limits, policy)
            self._search = create_search(residual, self._residual_limits, options, {})

    def run(self, progress: ProgressCallback[Metrics] | None = None) -> None:
        def report_progress(fraction: float, metrics: Metrics) -> None:
            if progress:
                progress(fraction, Metrics(*np.add(metrics, self._given_metrics).tolist()))

        if self._search:
            self._search.run(report_progress)

    def get_best_tiles(self) -> Tiles:
        tiles = self._given.concatenate(self._search.get_best_tiles() if self._search else NO_TILES)
        tiles = tiles.concatenate(self._build_leftovers(tiles))
        return order_by_added_coverage(self._nonzeros, tiles)

    def compute_lower_bound(self, limits: Limits, metrics: Metrics) -> int:
        """The residual's bound counts only if no other assignment could have left it less."""
        is_residual_minimal = not (
            limits.max_false_positives
            or limits.max_cost < UNLIMITED
            or limits.policy.has_row_limit
            or limits.min_coverage < 1
            or metrics.covered < self._data.n_ones
        )
        if not (is_residual_minimal and self._search and self._residual_limits):
            return self._given.count()
        # The coverage is full, so the residual's is too.
        bound = compute_lower_bound(self._search.biclique_search, self._residual_limits, metrics)
        return self._given.count() + bound

    def _build_residual_limits(self, residual_count: int) -> Limits | None:
        """What the given tiles leave of each limit, or `None` if no further tile is possible."""
        limits, spent, n_ones = self._limits, self._given_metrics, self._data.n_ones
        policy, constraints = limits.policy, limits.build_constraints(n_ones)
        used_slots = self._used_slots
        if limits.allows_singletons and not limits.is_bounded:  # Reserve a slot for a leftover.
            used_slots = used_slots + (self._common_rest.get_lengths() > 0)
        used_slots = np.minimum(used_slots, policy.max_tiles_per_row)
        needed_count = limits.build_objective(n_ones).min_covered_count - spent.covered
        max_tiles, max_cost = (
            limit if limit == UNLIMITED else limit - amount
            for limit, amount in ((limits.max_tiles, spent.n_tiles), (limits.max_cost, spent.cost))
        )
        if min(residual_count, needed_count, max_tiles) <= 0 or max_cost < limits.min_tile_cost:
            return None
        budget = limits.max_false_positives
        if limits.goal is Goal.MAX_COVERAGE:
            budget = (constraints.max_false_positives - spent.false_positives) / residual_count
        return replace(
            limits,
            max_tiles=max_tiles,
            max_cost=max_cost,
            max_false_positives=budget,
            min_coverage=min(needed_count / residual_count, 1.0),
            policy=replace(
                policy,
                fixed_tiles=(),
                common_items=(),
                used_slots=used_slots,
                excluded_items=policy.common_items,
            ),
        )

    def _build_leftovers(self, tiles: Tiles) -> Tiles:
        """Tiles of one item or of one row, for the common items of rows that lack some of them."""
        limits, rest, (n_rows, n_items) = self._limits, self._common_rest, self._data.shape
        if not len(rest.indices):
            return NO_TILES
        if limits.policy.has_row_limit:
            row_counts = np.bincount(tiles.rows.indices, minlength=n_rows)
            rows = np.flatnonzero(
                rest.get_lengths() * (row_counts < limits.policy.max_tiles_per_row)
            )
            leftovers = Tiles(RaggedArray.from_singletons(rows), rest.take(rows))
        else:
            items = np.unique(rest.indices)
            leftovers = Tiles(
                rest.transpose(n_items).take(items), RaggedArray.from_singletons(items)
            )
        return leftovers.take(self._select_leftovers(leftovers, measure_metrics(self._data, tiles)))

    def _select_leftovers(self, leftovers: Tiles, spent: Metrics) -> Array:
        """The largest, as far as they are needed and allowed."""
        limits, n_ones = self._limits, self._data.n_ones
        row_counts, item_counts = (side.get_lengths() for side in leftovers)
        areas = row_counts * item_counts
        order = np.argsort(-areas, kind="stable")
        order = order[
            ~limits.build_constraints(n_ones).find_undersized(row_counts, item_counts)[order]
        ]
        covered_before = spent.covered + np.cumsum(areas[order]) - areas[order]
        is_kept = covered_before < limits.build_objective(n_ones).min_covered_count
        is_kept &= spent.cost + np.cumsum(leftovers.get_costs()[order]) <= limits.max_cost
        return np.asarray(order[is_kept][: limits.max_tiles - spent.n_tiles])

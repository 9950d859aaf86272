"""`summarize` with `previous`: keep as many tiles as a nearly best summary allows.

A short search from scratch sets the reference. The previous tiles are then fixed, and the search
builds around them. While the result is clearly worse than the reference, more of them are released,
starting with those that least resemble its tiles. If none can stay, the search is the usual one.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.tiling.assignment.given_rows import assign_given_tiles
from tilework.tiling.local_search.context import RunOptions
from tilework.tiling.model.coverage import measure_metrics
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.objective import Goal, Objective
from tilework.tiling.model.policy import pack_itemsets
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.tiles import Tiles
from tilework.tiling.portfolio.search import PortfolioSearch
from tilework.tiling.update.alignment import compute_jaccard, map_columns
from tilework.tiling.update.carryover import Carryover


class _UpdateParameters(NamedTuple):
    effort_fraction: float = 0.25  # For each search.
    released_fractions: tuple[float, ...] = 0.0, 0.1, 0.25, 0.5, 0.75
    # How much worse than the reference a result may be. Costs vary by 3% with the seed alone.
    tolerance: float = 0.02  # In its coverage or its tile count.
    cost_tolerance: float = 0.1  # In its cost or its errors.


_PARAMETERS = _UpdateParameters()


class UpdateSearch:
    """`get_best_tiles` is feasible at every moment, so `run` may be interrupted."""

    def __init__(
        self, data: Transactions, limits: Limits, options: RunOptions, previous: MeasuredTiling
    ) -> None:
        self._data, self._limits, self._previous = data, limits, previous
        self._full_options = options
        self._options = options._replace(effort=_PARAMETERS.effort_fraction * options.effort)
        self._reference = PortfolioSearch(data, limits, self._options)
        self._updated: Tiles | None = None

    def run(self, progress: ProgressCallback[Metrics] | None = None) -> None:
        finished_count = 0

        def report_progress(fraction: float, metrics: Metrics) -> None:
            if progress:  # The number of searches is not known, and is usually two.
                progress(1 - 0.4 ** (finished_count + fraction), metrics)

        self._reference.run(report_progress)
        data, reference = self._data, self._reference.get_best_tiles()
        objective = self._limits.build_objective(data.n_ones)
        reference_metrics = measure_metrics(data, reference)
        carryover = Carryover(self._previous, data, self._limits)
        for kept in self._list_kept_itemsets(reference):
            finished_count += 1
            with suppress(InputError):  # The kept tiles may leave no way to meet a limit.
                search = PortfolioSearch(data, self._fix_itemsets(kept), self._options)
                search.run(report_progress)
                for tiles, metrics in carryover.list_solutions(search.get_best_tiles(), kept):
                    if is_nearly_as_good(metrics, reference_metrics, objective):
                        self._updated = tiles
                        return
        search = PortfolioSearch(data, self._limits, self._full_options)
        finished_count += 1
        search.run(report_progress)
        self._updated = search.get_best_tiles()

    def get_best_tiles(self) -> Tiles:
        return self._updated or self._reference.get_best_tiles()

    def compute_lower_bound(self, metrics: Metrics) -> int:
        return self._reference.compute_lower_bound(metrics)

    def _fix_itemsets(self, itemsets: RaggedArray) -> Limits:
        policy = self._limits.policy
        fixed = *policy.fixed_tiles, *(tuple(items.tolist()) for items in itemsets.split_lists())
        return replace(
            self._limits, policy=replace(policy, fixed_tiles=tuple(dict.fromkeys(fixed)))
        )

    def _list_kept_itemsets(self, reference: Tiles) -> Iterator[RaggedArray]:
        """Ever fewer of the previous itemsets."""
        itemsets = self._select_usable_itemsets()
        sizes, similarities = itemsets.get_lengths(), np.zeros(len(itemsets.offsets) - 1)
        sources, _, jaccard = compute_jaccard(itemsets, reference.items, sizes, self._data.shape[1])
        np.maximum.at(similarities, sources, jaccard)
        order = np.argsort(-similarities, kind="stable")
        counts = (math.floor((1 - f) * len(order)) for f in _PARAMETERS.released_fractions)
        for count in filter(None, dict.fromkeys(counts)):
            yield itemsets.take(order[:count])

    def _select_usable_itemsets(self) -> RaggedArray:
        """Those that meet the limits, and that enough rows would take."""
        data, limits, previous = self._data, self._limits, self._previous
        itemsets = map_columns(previous.item_matrix, previous.data, data)
        itemsets = itemsets.drop_columns(limits.policy.common_items)
        is_usable: Array = itemsets.get_lengths() >= limits.min_items
        is_usable &= ~Restrictions.from_data(data, limits.policy).find_inadmissible(itemsets)
        itemsets = itemsets.take(np.flatnonzero(is_usable))
        given = self._fix_itemsets(itemsets).policy.given_tiles
        is_new = np.arange(len(given)) >= len(limits.policy.given_tiles)
        is_within_limits = np.cumsum([len(items) for items in given]) <= limits.max_cost
        is_within_limits[limits.max_tiles :] = False
        itemsets = pack_itemsets(compress(given, is_new & is_within_limits))
        if not len(itemsets.indices):
            return itemsets
        tiles = assign_given_tiles(data, self._fix_itemsets(itemsets), 0.5, self._options.threads)
        row_counts = tiles.rows.get_lengths()[len(limits.policy.given_tiles) :]
        return itemsets.take(np.flatnonzero(row_counts >= limits.min_rows))


def is_nearly_as_good(metrics: Metrics, reference: Metrics, objective: Objective) -> bool:
    """By the first criterion of the objective in which `reference` is not perfect."""
    max_ratio, required_count = 1 + _PARAMETERS.tolerance, objective.min_covered_count
    if objective.goal is Goal.MIN_ERRORS:
        errors, reference_errors = (
            objective.nonzero_count - each.covered + each.false_positives
            for each in (metrics, reference)
        )
    elif reference.covered < required_count:
        return max_ratio * metrics.covered >= reference.covered
    elif metrics.covered < required_count:
        return False
    else:
        is_counted = objective.goal is Goal.MIN_FALSE_POSITIVES
        errors, reference_errors = (is_counted * m.false_positives for m in (metrics, reference))
    if errors or reference_errors:
        return errors <= (1 + _PARAMETERS.cost_tolerance) * reference_errors
    if objective.minimizes_tiles:
        return metrics.n_tiles <= max_ratio * reference.n_tiles
    cost, reference_cost = (m.cost + objective.tile_cost * m.n_tiles for m in (metrics, reference))
    return cost <= (1 + _PARAMETERS.cost_tolerance) * reference_cost

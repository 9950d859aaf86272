"""The entry point of the search. It makes sure that more freedom never gives a worse summary.

A heuristic cannot promise that by itself, so the stricter problems are solved as well, exactly as
`summarize` solves them, and the best result is returned.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tilework.core.errors import InputError
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.tiling.assignment.given_rows import list_shares
from tilework.tiling.local_search.context import RunOptions
from tilework.tiling.local_search.staged_search import Search, create_search
from tilework.tiling.local_search.strategies.fewest_tiles import BicliqueCoverSearch
from tilework.tiling.model.canonical_order import CanonicalOrder
from tilework.tiling.model.coverage import measure_metrics
from tilework.tiling.model.feasibility import check_exact_cover
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.solution import EMPTY_SOLUTION, Solution
from tilework.tiling.model.tiles import Tiles
from tilework.tiling.portfolio.given_tiles import GivenTileSearch
from tilework.tiling.portfolio.lower_bound import compute_lower_bound


class _Variant(NamedTuple):
    effort: float
    limits: Limits
    share: float  # See `list_shares`.


class PortfolioSearch:
    """`get_best_tiles` is feasible at every moment, so `run` may be interrupted."""

    def __init__(self, data: Transactions, limits: Limits, options: RunOptions) -> None:
        self._original, self._order = data, CanonicalOrder.from_data(data)
        self._data, self._options = self._order.data, options
        limits = replace(limits, policy=self._order.map_policy(limits.policy))
        if not limits.policy.given_tiles:
            limits = check_exact_cover(self._data, limits, limits.policy)
        self._objective = limits.build_objective(data.n_ones)
        efforts = dict.fromkeys([min(options.effort, 1.0), options.effort])
        self._limits = limits
        self._variants = [
            _Variant(effort, stricter, share)
            for effort, stricter in product(efforts, _list_stricter_limits(limits))
            for share in list_shares(stricter)
        ]
        self._solved: dict[float, dict[Limits, Tiles]] = {effort: {} for effort in efforts}
        self._biclique_search: BicliqueCoverSearch | None = None
        self._best: Solution | None = None
        self._pending = self._create_searches()
        self._variant, self._search = next(self._pending)

    def run(self, progress: ProgressCallback[Metrics] | None = None) -> None:
        total_effort, spent_effort = sum(variant.effort for variant in self._variants), 0.0

        def report_progress(fraction: float, metrics: Metrics) -> None:
            if progress:
                best = (self._best or EMPTY_SOLUTION).metrics
                metrics = min(metrics, best, key=self._objective.compute_rank)
                progress((spent_effort + self._variant.effort * fraction) / total_effort, metrics)

        self._search.run(report_progress)
        while self._variant is not self._variants[-1]:
            spent_effort += self._variant.effort
            self._keep_result()
            if (following := next(self._pending, None)) is None:
                break
            self._variant, self._search = following
            self._search.run(report_progress)

    def get_best_tiles(self) -> Tiles:
        """In the original rows and items, by added coverage."""
        tiles = self._search.get_best_tiles()
        if self._best is not None:
            tiles = self._choose_better(tiles).tiles
        return self._order.restore_tiles(tiles, self._original)

    def compute_lower_bound(self, metrics: Metrics) -> int:
        """On the tile count of a solution that is as good as one with these `metrics`."""
        limits, search = self._limits, self._search
        if isinstance(search, GivenTileSearch):
            return search.compute_lower_bound(limits, metrics)
        return compute_lower_bound(search.biclique_search or self._biclique_search, limits, metrics)

    def _create_searches(self) -> "Iterator[tuple[_Variant, Search | GivenTileSearch]]":
        """Given tiles may break a limit in only some variants. Raise if they do in all."""
        errors = []
        for variant in self._variants:
            effort, limits, share = variant
            options = self._options._replace(effort=effort)
            if not limits.policy.given_tiles:
                yield variant, create_search(self._data, limits, options, self._solved[effort])
                continue
            try:
                yield variant, GivenTileSearch(self._data, limits, share, options)
            except InputError as error:
                errors.append(error)
        if len(errors) == len(self._variants):
            raise errors[0]

    def _keep_result(self) -> None:
        tiles = self._search.get_best_tiles()
        self._solved[self._variant.effort][self._variant.limits] = tiles
        self._best = self._choose_better(tiles)
        if not isinstance(self._search, GivenTileSearch):
            self._biclique_search = self._search.biclique_search or self._biclique_search

    def _choose_better(self, tiles: Tiles) -> Solution:
        solutions = filter(None, [self._best, Solution(tiles, measure_metrics(self._data, tiles))])
        return min(solutions, key=lambda solution: self._objective.compute_rank(solution.metrics))


def _list_stricter_limits(limits: Limits) -> list[Limits]:
    """With and without false positives, and by cost and by tiles. `limits` comes last."""
    budget = limits.max_false_positives
    budgets = dict.fromkeys([budget if budget == math.inf else 0.0, budget])
    return [
        replace(limits, max_false_positives=each, minimize=minimize)
        for each, minimize in product(budgets, dict.fromkeys(["cost", limits.minimize]))
    ]

"""A minimum biclique cover: the fewest exact tiles, with a lower bound on their number.

Two nonzeros are *compatible* if one exact tile can contain both. A cover partitions the nonzeros
into compatible groups, and each nonzero of a *fooling set* (pairwise incompatible) needs its own.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, invert_permutation
from tilework.tiling.biclique_cover.dominance import find_dominated_nonzeros
from tilework.tiling.biclique_cover.grouping import (
    Grouping,
    Nonzeros,
    extend_fooling_set,
    group_first_fit,
)
from tilework.tiling.biclique_cover.groups import build_group_tiles, group_by_tile
from tilework.tiling.biclique_cover.integer_program import solve_set_cover
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.operators import apply_closure, measure_solution
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS
from tilework.tiling.model.solution import NO_TILES
from tilework.tiling.model.tiles import Tiles


class _BicliqueParameters(NamedTuple):
    min_work: float = 2e7
    fooling_work_fraction: float = 0.2
    regroup_work_fraction: float = 0.5  # For each of up to three runs.
    # An attempt at a fooling set starts from this fraction of the best one, and then takes the
    # nonzeros by degree, times an exponential variate to this power.
    kept_fooling_fraction: float = 0.8
    degree_randomness: float = 0.5
    # Groups are reversed, or else ordered by a uniform variate times their size to one of these.
    reversal_probability: float = 0.4
    size_exponents: tuple[float, ...] = -2.0, 0.0, 2.0
    # The work of reordering one nonzero.
    fooling_order_work: int = 100
    regroup_order_work: int = 60


_PARAMETERS = _BicliqueParameters()


class BicliqueCoverSearch:
    """Nonzeros are identified by their index in row-major order. *Open* ones need a group.

    Free cells are stored as nonzeros, and are never open. The context must have no policy.
    """

    def __init__(self, context: SearchContext) -> None:
        self._context, self.problem = context, context.problem
        by_row, by_item, *_ = context.problem.matrix.orientations[ROWS]
        self._nonzeros = Nonzeros(by_row, by_item, by_row.get_list_indices().astype(np.uint32))
        rows, items = self._coordinates = self._nonzeros.rows, by_row.indices
        # Upper bound on each nonzero's degree in the compatibility graph. Low degrees go first.
        self._degree_bounds = by_row.get_lengths()[rows] * by_item.get_lengths()[items]
        self._forced_tiles, self._open = NO_TILES, np.empty(0, np.int64)
        # Two parts of one fooling set: a nonzero of each forced tile, and open nonzeros.
        self._forced_representatives = self._open_fooling_set = np.empty(0, np.int64)
        self._program_bound = 0

    def run(self, effort: float, find_other_cover: Callable[[], Tiles]) -> None:
        """Take the forced tiles, and group the open nonzeros until the lower bound is met.

        `find_other_cover` returns an exact cover to start from. It is called only as a last resort.
        """
        work = max(self._context.budget.total, _PARAMETERS.min_work)
        self._take_forced_tiles(work)
        if not len(self._open):
            self._record_groups(np.empty(0, np.int64))
            return
        self._search_fooling_set(_PARAMETERS.fooling_work_fraction * work)
        work *= _PARAMETERS.regroup_work_fraction
        by_axis = (
            np.unique(side[self._open], return_inverse=True)[1] for side in self._coordinates
        )
        groups = self._regroup_nonzeros(min(by_axis, key=np.max), work)
        if not self._is_optimal(groups):
            group_count = int(groups.max()) + 1
            bound, solved = solve_set_cover(self._nonzeros, self._open, group_count, effort)
            self._program_bound = self._forced_tiles.count() + bound
            if solved is not None and solved.max() < groups.max():
                self._record_groups(groups := solved)
        if not self._is_optimal(groups):
            other_groups = self._regroup_nonzeros(self._group_by_tile(find_other_cover()), work)
            self._regroup_nonzeros(min(groups, other_groups, key=np.max), work)

    def compute_lower_bound(self, false_negatives: int = 0, false_positives: int = 0) -> int:
        """The number of tiles that any solution with at most these errors needs."""
        fooling_set = np.r_[self._forced_representatives, self._open_fooling_set]
        # One more tile would correct any one error.
        bound = max(self._program_bound, len(fooling_set)) - false_negatives - false_positives
        if false_positives:
            return bound
        # A nonzero of the fooling set needs no tile only if all its duplicates are left uncovered.
        rows, items = (side[fooling_set] for side in self._coordinates)
        matrix = self.problem.matrix
        duplicate_counts = matrix.get_weights(ROWS)[rows] * matrix.get_weights(ITEMS)[items]
        is_needed = np.cumsum(np.sort(duplicate_counts)) > false_negatives
        return max(bound, int(np.count_nonzero(is_needed)))

    def _is_optimal(self, groups: Array) -> bool:
        return self._forced_tiles.count() + int(groups.max()) + 1 <= self.compute_lower_bound()

    def _run_steps(self, step_works: Iterator[int], deadline: float) -> bool:
        """Advance a kernel's generator. Return whether it finished before `deadline`."""
        for work in step_works:
            if self._context.budget.spent > deadline:
                return False
            self._context.spend_work(work, NO_TILES)
            self._context.notify_observer()
        return True

    def _take_forced_tiles(self, work: float) -> None:
        """Take tiles that some optimal cover contains. Each may make further ones forced."""
        (by_row, by_item, _), budget = self._nonzeros, self._context.budget
        is_required = self.problem.matrix.orientations[ROWS].find_required()
        is_dominated = find_dominated_nonzeros(by_row, by_item, is_required, work / 2)
        by_items = np.argsort(self._coordinates[ITEMS], kind="stable")
        is_dominated[by_items] |= find_dominated_nonzeros(
            by_item, by_row, is_required[by_items], work / 2
        )
        essential = np.flatnonzero(is_required & ~is_dominated)
        pending = essential[np.argsort(self._degree_bounds[essential], kind="stable")]
        grouping = Grouping.from_nonzeros(self._nonzeros, essential)
        deadline, previous_count = budget.spent + work, -1
        while grouping.get_group_count() > previous_count and budget.spent < deadline:
            previous_count = grouping.get_group_count()
            steps = extend_fooling_set(self._nonzeros, grouping, pending, require_clique=True)
            self._run_steps(steps, deadline)
            pending = grouping.select_unassigned(pending)
        grouped = np.flatnonzero(grouping.groups >= 0)
        self._forced_tiles = self._build_tiles(grouped, grouping.groups[grouped])
        self._forced_representatives = grouping.representatives[: grouping.get_group_count()]
        self._open = pending

    def _search_fooling_set(self, work: float) -> None:
        """Iterated greedy: keep most of the best set, and extend it in a new random order."""
        context, rng, pending = self._context, self._context.rng, self._open
        deadline = context.budget.spent + work
        for _ in range(len(self._open)):
            grouping = Grouping.from_nonzeros(self._nonzeros, pending)
            steps = extend_fooling_set(self._nonzeros, grouping, pending, require_clique=False)
            is_finished = self._run_steps(steps, deadline)
            if grouping.get_group_count() >= len(self._open_fooling_set):
                self._open_fooling_set = grouping.representatives[: grouping.get_group_count()]
            if not is_finished:
                return
            factors = rng.exponential(size=len(self._degree_bounds))
            keys = self._degree_bounds * factors**_PARAMETERS.degree_randomness
            is_kept = rng.random(len(self._open_fooling_set)) < _PARAMETERS.kept_fooling_fraction
            keys[self._open_fooling_set[is_kept]] = 0
            pending = self._open[np.argsort(keys[self._open], kind="stable")]
            context.spend_work(_PARAMETERS.fooling_order_work * len(keys), NO_TILES)

    def _regroup_nonzeros(self, groups: Array, work: float) -> Array:
        """Culberson's iterated greedy: first-fit in a new order of groups, which never adds one."""
        context, rng = self._context, self._context.rng
        deadline = context.budget.spent + work
        order_work = _PARAMETERS.regroup_order_work * len(self._open) + len(self._degree_bounds)
        while not self._is_optimal(groups):
            sizes = np.bincount(groups)
            keys = rng.random(len(sizes)) * sizes ** rng.choice(_PARAMETERS.size_exponents)
            if rng.random() < _PARAMETERS.reversal_probability:
                keys = -np.arange(len(sizes), dtype=np.float64)
            ranks = invert_permutation(np.argsort(keys, kind="stable"))
            pending = self._open[np.argsort(ranks[groups], kind="stable")]
            grouping = Grouping.from_nonzeros(self._nonzeros, pending)
            context.spend_work(order_work, NO_TILES)
            if not self._run_steps(group_first_fit(self._nonzeros, grouping, pending), deadline):
                break
            groups = grouping.groups[self._open]
        self._record_groups(groups)
        return groups

    def _group_by_tile(self, cover: Tiles) -> Array:
        groups = group_by_tile(self._nonzeros.by_row, cover)[self._open]
        return np.unique(groups, return_inverse=True)[1]

    def _build_tiles(self, nonzeros: Array, groups: Array) -> Tiles:
        (rows, items), get_weights = self._coordinates, self.problem.matrix.get_weights
        shape = len(get_weights(ROWS)), len(get_weights(ITEMS))
        return build_group_tiles(rows[nonzeros], items[nonzeros], groups, shape)

    def _record_groups(self, groups: Array) -> None:
        """Update the incumbent. The closure makes the tiles contain the dominated nonzeros too."""
        tiles = self._forced_tiles.concatenate(self._build_tiles(self._open, groups))
        for axis in ROWS, ITEMS:
            measure_solution(self._context, apply_closure(self._context, axis, tiles))

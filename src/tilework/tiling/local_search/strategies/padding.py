"""Tiles that reach `min_rows` and `min_items` only with rows or items that add false positives.

The local search adds a row or an item only if that lowers its objective, so it misses these. They
are built greedily on the original data, since merged duplicate rows cannot be added one by one.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, invert_permutation
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.model.coverage import count_false_positives, measure_coverage
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.objective import Goal
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.tiles import Tiles

_MAX_EXHAUSTIVE_SEEDS = 70  # All subsets of up to 8 rows or items.
_GREEDY_SEED_COUNT = 8
# In the search's unit of work, which is roughly a nanosecond.
_WORK_PER_TILE, _WORK_PER_NONZERO, _WORK_PER_INDEX = 3e6, 50, 500
_BUDGET_SHARE, _MIN_ATTEMPTS = 0.1, 3


class _Candidate(NamedTuple):
    indices: tuple[Array, Array]  # By ROWS and ITEMS.
    gain: int  # The uncovered nonzeros inside it.
    zero_count: int


def add_padded_tiles(data: Transactions, limits: Limits, tiles: Tiles, budget: float) -> Tiles:
    """`tiles`, followed by further ones that improve it within `limits`. Itself if none does.

    `budget` is the work of the whole search, of which this takes a small share.
    """
    min_sides = limits.min_rows, limits.min_items
    fits_data = all(side <= size for side, size in zip(min_sides, data.shape, strict=True))
    if limits.allows_singletons or not limits.max_false_positives or not fits_data:
        return tiles
    work = _WORK_PER_TILE + _WORK_PER_NONZERO * data.n_ones + _WORK_PER_INDEX * sum(data.shape)
    for _ in range(max(_MIN_ATTEMPTS, int(_BUDGET_SHARE * budget / work))):
        remaining_cost = limits.max_cost - int(tiles.get_costs().sum())
        if tiles.count() >= limits.max_tiles or remaining_cost < limits.min_tile_cost:
            break
        candidate = _TileBuilder(data, limits, tiles, remaining_cost).build_tile()
        if candidate is None:
            break
        sides = (RaggedArray.from_list(np.sort(indices)) for indices in candidate.indices)
        padded = tiles.concatenate(Tiles(*sides))
        if not Restrictions.from_data(data, limits.policy).are_met_by(padded):
            break
        tiles = padded
    return tiles


class _TileBuilder:
    """Find the best tile of the minimum size by alternating maximization, and then extend it."""

    def __init__(
        self, data: Transactions, limits: Limits, tiles: Tiles, remaining_cost: int
    ) -> None:
        nonzeros, self._shape = RaggedArray.from_matrix(data.matrix), data.shape
        uncovered = nonzeros.select_entries(measure_coverage(nonzeros, tiles).cover_counts == 0)
        allowed = RaggedArray.from_matrix(data.matrix + data.unknown_matrix)
        self._allowed = allowed, allowed.transpose(data.shape[ITEMS])
        self._uncovered = uncovered, uncovered.transpose(data.shape[ITEMS])
        self._orders = [np.argsort(side.get_lengths(), kind="stable") for side in self._uncovered]
        self._ranks = list(map(invert_permutation, self._orders))
        covered_count = data.n_ones - len(uncovered.indices)
        false_positives = count_false_positives(data, tiles, covered_count)
        self._max_zeros = (
            limits.build_constraints(data.n_ones).max_false_positives - false_positives
        )
        self._max_cost, self._min_sides = remaining_cost, (limits.min_rows, limits.min_items)
        self._max_sides = len(data), limits.policy.max_items
        self._minimizes_errors = limits.goal is Goal.MIN_ERRORS

    def build_tile(self) -> _Candidate | None:
        if not len(self._uncovered[ROWS].indices):
            return None
        candidates = [
            candidate
            for candidate in self._generate_candidates()
            if self._is_gainful(candidate.gain, candidate.zero_count)
            and candidate.zero_count <= self._max_zeros
        ]
        if not candidates:
            return None
        best = max(candidates, key=lambda candidate: candidate.gain - candidate.zero_count)
        for axis in ROWS, ITEMS, ROWS:
            best = self._extend_tile(best, axis)
        return best

    def _generate_candidates(self) -> Iterator[_Candidate]:
        for axis, seed in self._generate_seeds():
            indices = {axis: seed}
            for next_axis in 1 - axis, axis, 1 - axis:
                gains, zero_counts = self._count_cells(next_axis, indices[1 - next_axis])
                # Ties go to the most uncovered nonzeros, so that empty rows are the last resort.
                keys = (gains - zero_counts) * len(gains) + self._ranks[next_axis]
                size = self._min_sides[next_axis]
                chosen = indices[next_axis] = np.argpartition(keys, -size)[-size:]
            totals = int(gains[chosen].sum()), int(zero_counts[chosen].sum())
            yield _Candidate((indices[ROWS], indices[ITEMS]), *totals)

    def _generate_seeds(self) -> list[tuple[int, Array]]:
        """Every choice of one side if there are few, which makes the first tile the densest."""
        for axis, (count, size) in enumerate(zip(self._shape, self._min_sides, strict=True)):
            if count <= _MAX_EXHAUSTIVE_SEEDS and math.comb(count, size) <= _MAX_EXHAUSTIVE_SEEDS:
                return [(axis, np.array(seed)) for seed in combinations(range(count), size)]
        return [
            (axis, np.array([index]))
            for axis, order in enumerate(self._orders)
            for index in order[-_GREEDY_SEED_COUNT:]
        ]

    def _extend_tile(self, tile: _Candidate, axis: int) -> _Candidate:
        """Add the rows or items with the best gain, as far as the limits allow."""
        gains, zero_counts = self._count_cells(axis, tile.indices[1 - axis])
        gains[tile.indices[axis]] = 0
        added = np.flatnonzero(self._is_gainful(gains, zero_counts))
        added = added[np.argsort(zero_counts[added] - gains[added], kind="stable")]
        added = added[np.cumsum(zero_counts[added]) <= self._max_zeros - tile.zero_count]
        added = added[: self._max_cost - sum(map(len, tile.indices))]
        added = added[: self._max_sides[axis] - len(tile.indices[axis])]
        indices = list(tile.indices)
        indices[axis] = np.r_[indices[axis], added]
        return _Candidate(
            (indices[ROWS], indices[ITEMS]),
            tile.gain + int(gains[added].sum()),
            tile.zero_count + int(zero_counts[added].sum()),
        )

    def _count_cells(self, axis: int, other_side: Array) -> tuple[Array, Array]:
        """For each index of `axis`: its uncovered nonzeros within `other_side`, and its zeros."""
        gains, allowed_counts = (
            np.bincount(cells[1 - axis].take(other_side).indices, minlength=self._shape[axis])
            for cells in (self._uncovered, self._allowed)
        )
        return gains, len(other_side) - allowed_counts

    def _is_gainful(self, gain: Array | int, zero_count: Array | int) -> Array:
        return np.asarray(gain > (zero_count if self._minimizes_errors else 0))

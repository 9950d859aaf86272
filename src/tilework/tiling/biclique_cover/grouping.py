"""Greedy heuristics on the compatibility graph: fooling sets, and first-fit clique partitions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.ragged_array import RaggedArray, contains_index, get_list

_UNASSIGNED, _IGNORED = -1, -2  # Special values in `Grouping.groups`.
_STATE = np.dtype([(name, "i8") for name in ("stamp", "n_rows", "n_items", "n_groups", "work")])

_WORK_PER_CALL = 20_000_000
_LOOKUP_WORK = 12  # One binary search.
_NEIGHBORHOOD_WORK = 20  # The fixed overhead of listing a nonzero's neighbors,
_ROW_WORK, _ROW_ENTRY_WORK = 10, 2  # and the work for each row that is scanned.
_FIT_WORK = 5  # To test a nonzero against a tile, without the lookups.


class Nonzeros(NamedTuple):
    by_row: RaggedArray  # `by_row.indices` has the item of each nonzero.
    by_item: RaggedArray
    rows: Array  # uint32: the row of each nonzero.


class Grouping(NamedTuple):
    """The finished groups, and the tile of the group under construction."""

    state: Array  # One _STATE record.
    groups: Array  # int64, for each nonzero: its group, _UNASSIGNED or _IGNORED.
    representatives: Array  # int64, for each group: its nonzero in the fooling set.
    tile_rows: Array
    tile_items: Array
    row_stamps: Array  # `stamp` for a row in the tile, and `-stamp` for a row that it cannot take.
    item_stamps: Array  # Likewise.
    is_in_row: Array  # For each item. All false between nonzeros.
    neighbors: Array

    @classmethod
    def from_nonzeros(cls, nonzeros: Nonzeros, selected: Array) -> "Grouping":
        """Start with the `selected` nonzeros unassigned, and ignore all others."""
        groups = np.full(len(nonzeros.rows), _IGNORED)
        groups[selected] = _UNASSIGNED
        n_rows, n_items = len(nonzeros.by_row.offsets), len(nonzeros.by_item.offsets)
        return cls(
            state=np.zeros(1, _STATE),
            groups=groups,
            representatives=np.empty(len(selected), np.int64),
            tile_rows=np.empty(n_rows, np.uint32),
            tile_items=np.empty(n_items, np.uint32),
            row_stamps=np.zeros(n_rows, np.int64),
            item_stamps=np.zeros(n_items, np.int64),
            is_in_row=np.zeros(n_items, np.bool_),
            neighbors=np.empty(len(selected), np.int64),
        )

    def get_group_count(self) -> int:
        return int(self.state["n_groups"][0])

    def select_unassigned(self, candidates: Array) -> Array:
        """Return the `candidates` that are still unassigned."""
        return candidates[np.flatnonzero(self.groups[candidates] == _UNASSIGNED)]

    def pop_work(self) -> int:
        """Return the work done since the last call."""
        work, self.state["work"] = int(self.state["work"][0]), 0
        return work


def extend_fooling_set(
    nonzeros: Nonzeros, grouping: Grouping, pending: Array, require_clique: bool
) -> Iterator[int]:
    """Group each unassigned nonzero with its unassigned neighbors. Yield the work of each step.

    The representatives are pairwise incompatible (a fooling set), so each needs its own tile. With
    `require_clique`, a group is made only if it fits in one tile: its representative is a
    simplicial vertex, for which no other tile is better.
    """
    while len(pending):
        pending = pending[_group_neighborhoods(pending, require_clique, nonzeros, grouping) :]
        yield grouping.pop_work()


def group_first_fit(nonzeros: Nonzeros, grouping: Grouping, pending: Array) -> Iterator[int]:
    """Assign each pending nonzero to the first group that it fits. Yield the work of each step.

    If `pending` lists an earlier partition group by group, the number of groups cannot increase.
    """
    pending = pending.copy()
    while len(pending):
        pending = pending[: _fill_groups(pending, nonzeros, grouping)]
        yield grouping.pop_work()


@kernel
def _group_neighborhoods(
    pending: Array, require_clique: bool, nonzeros: Nonzeros, grouping: Grouping
) -> int:
    """One step of `extend_fooling_set`. Return how many of the `pending` nonzeros are done."""
    state = grouping.state[0]
    for n_done, nonzero in enumerate(pending):
        if state.work > _WORK_PER_CALL:
            return n_done
        if grouping.groups[nonzero] != _UNASSIGNED:
            continue
        items = get_list(nonzeros.by_row, nonzeros.rows[nonzero])
        for item in items:
            grouping.is_in_row[item] = True
        n_neighbors = _find_neighbors(nonzero, require_clique, nonzeros, grouping)
        for item in items:
            grouping.is_in_row[item] = False
        state.work += _NEIGHBORHOOD_WORK + len(items)
        for neighbor in grouping.neighbors[:n_neighbors]:
            grouping.groups[neighbor] = state.n_groups
        if n_neighbors:
            grouping.representatives[state.n_groups] = nonzero
            state.n_groups += 1
    return len(pending)


@subroutine
def _find_neighbors(
    nonzero: int, require_clique: bool, nonzeros: Nonzeros, grouping: Grouping
) -> int:
    """List `nonzero` and its unassigned neighbors, given the items of its row in `is_in_row`.

    Return their number, or 0 if `require_clique` is set and they do not fit in one tile.
    """
    n_neighbors, (offsets, items) = 0, nonzeros.by_row
    _reset_tile(grouping)
    for row in get_list(nonzeros.by_item, items[nonzero]):
        grouping.state[0].work += _ROW_WORK + _ROW_ENTRY_WORK * (offsets[row + 1] - offsets[row])
        for other in range(offsets[row], offsets[row + 1]):
            if grouping.is_in_row[items[other]] and grouping.groups[other] == _UNASSIGNED:
                if require_clique and not _extend_tile(
                    row, items[other], nonzeros.by_row, grouping
                ):
                    return 0
                grouping.neighbors[n_neighbors] = other
                n_neighbors += 1
    return n_neighbors


@kernel
def _fill_groups(pending: Array, nonzeros: Nonzeros, grouping: Grouping) -> int:
    """One step of `group_first_fit`. Compact `pending` in place, and return its new length."""
    state, n_pending, by_row = grouping.state[0], len(pending), nonzeros.by_row
    while n_pending and state.work <= _WORK_PER_CALL:
        _reset_tile(grouping)
        n_rejected = 0
        for nonzero in pending[:n_pending]:
            if _extend_tile(nonzeros.rows[nonzero], by_row.indices[nonzero], by_row, grouping):
                grouping.groups[nonzero] = state.n_groups
            else:
                pending[n_rejected] = nonzero
                n_rejected += 1
        state.work += _FIT_WORK * n_pending
        state.n_groups += 1
        n_pending = n_rejected
    return n_pending


@inline
def _reset_tile(grouping: Grouping) -> None:
    state = grouping.state[0]
    state.stamp, state.n_rows, state.n_items = state.stamp + 1, 0, 0


@inline
def _extend_tile(row: int, item: int, by_row: RaggedArray, grouping: Grouping) -> bool:
    """Add a nonzero's `row` and `item` to the tile if it stays exact. Return whether it does."""
    state, row_stamps, item_stamps = grouping.state[0], grouping.row_stamps, grouping.item_stamps
    if row_stamps[row] == -state.stamp or item_stamps[item] == -state.stamp:
        return False
    if item_stamps[item] != state.stamp:
        for tile_row in grouping.tile_rows[: state.n_rows]:
            state.work += _LOOKUP_WORK
            if not contains_index(by_row, tile_row, item):
                item_stamps[item] = -state.stamp
                return False
    if row_stamps[row] != state.stamp:
        for tile_item in grouping.tile_items[: state.n_items]:
            state.work += _LOOKUP_WORK
            if not contains_index(by_row, row, tile_item):
                row_stamps[row] = -state.stamp
                return False
        row_stamps[row], grouping.tile_rows[state.n_rows] = state.stamp, row
        state.n_rows += 1
    if item_stamps[item] != state.stamp:
        item_stamps[item], grouping.tile_items[state.n_items] = state.stamp, item
        state.n_items += 1
    return True

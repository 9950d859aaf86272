"""A partition of the nonzeros into exact tiles, which kernels edit one nonzero at a time.

A tile's *core* is the items of its nonzeros, and its *members* are their rows. The core is allowed
in every member, so the tile can take any item that all members allow, and any row that allows it.
"""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel
from tilework.core.structures.bits import get_bit_mask
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.tiling.model.policy import pack_itemsets
from tilework.tiling.model.restrictions import Restrictions

UNASSIGNED = -1
_TILE = np.dtype(
    [
        ("n_rows", "i4"),
        ("n_items", "i4"),
        ("witness_word", "i4"),  # The last word in which a row lacked some of its core.
        ("is_ruined", "i4"),
    ]
)
_STATE = np.dtype(
    [
        *((name, "i8") for name in ("n_tiles", "best_count", "work")),
        ("random", "u8"),
    ]
)


class Packing(NamedTuple):
    state: Array  # One _STATE.
    required: RaggedArray  # For each row, its items. A nonzero is an index into its entries.
    rows_by_item: RaggedArray
    allowed: Array  # Rows × words.
    max_items: int
    conflicts: RaggedArray
    conflicts_by_item: RaggedArray
    free_slots: Array  # For each row.
    groups: Array  # int32, for each nonzero: its tile, or UNASSIGNED.
    tiles: Array  # _TILE. Those without rows are unused.
    cores: Array  # Tiles × words.
    members: Array  # Tiles × words of rows.
    item_counts: Array  # Tiles × items: the tile's nonzeros with that item.
    row_counts: Array

    @classmethod
    def from_groups(
        cls, required: RaggedArray, restrictions: Restrictions, groups: Array, n_slots: int
    ) -> Self:
        """`groups` must be below `n_slots`, and meet the restrictions."""
        n_rows, n_items = len(restrictions.capacities), restrictions.n_items
        conflicts = pack_itemsets(restrictions.policy.conflicts)
        packing = cls(
            np.zeros(1, _STATE),
            required,
            required.transpose(n_items),
            restrictions.allowed.to_bitmaps(n_items),
            min(restrictions.policy.max_items, n_items),
            conflicts,
            conflicts.transpose(n_items),
            np.minimum(restrictions.capacities, n_items).astype(np.int64),
            np.empty(len(groups), np.int32),
            np.zeros(n_slots, _TILE),
            np.zeros((n_slots, n_items // 64 + 1), np.uint64),
            np.zeros((n_slots, n_rows // 64 + 1), np.uint64),
            np.zeros((n_slots, n_items), np.int32),
            np.zeros((n_slots, n_rows), np.int32),
        )
        _assign_all(groups, packing)
        return packing


@kernel
def _assign_all(groups: Array, packing: Packing) -> None:
    for row in range(len(packing.free_slots)):
        for nonzero in range(packing.required.offsets[row], packing.required.offsets[row + 1]):
            assign_nonzero(nonzero, row, groups[nonzero], packing)


@inline
def assign_nonzero(nonzero: int, row: int, tile: int, packing: Packing) -> None:
    packing.groups[nonzero] = tile
    _add_to_counts(row, packing.required.indices[nonzero], tile, 1, packing)


@inline
def unassign_nonzero(nonzero: int, row: int, packing: Packing) -> None:
    _add_to_counts(row, packing.required.indices[nonzero], packing.groups[nonzero], -1, packing)
    packing.groups[nonzero] = UNASSIGNED


@inline
def _add_to_counts(row: int, item: int, tile: int, sign: int, packing: Packing) -> None:
    """A count that reaches 1 from below or 0 from above changes the tile."""
    sizes, threshold = packing.tiles[tile], int(sign > 0)
    packing.item_counts[tile, item] += sign
    if packing.item_counts[tile, item] == threshold:
        packing.cores[tile, item >> 6] ^= get_bit_mask(item)
        sizes.n_items += sign
    packing.row_counts[tile, row] += sign
    if packing.row_counts[tile, row] == threshold:
        packing.members[tile, row >> 6] ^= get_bit_mask(row)
        packing.free_slots[row] -= sign
        sizes.n_rows += sign
        packing.state[0].n_tiles += sign * (sizes.n_rows == threshold)


@inline
def completes_conflict(item: int, tile: int, packing: Packing) -> bool:
    for conflict in get_list(packing.conflicts_by_item, item):
        n_absent = 0
        for other in get_list(packing.conflicts, conflict):
            n_absent += other != item and packing.item_counts[tile, other] == 0
        if not n_absent:
            return True
    return False

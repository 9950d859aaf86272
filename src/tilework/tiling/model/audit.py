"""Recount a policy on finished tiles, and list the rows that have a conflict in the data."""

from typing import Any

import numpy as np

from tilework.core.arrays import Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.model.policy import Policy, pack_itemsets
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.tiles import Tiles


def count_breaches(data: Transactions, tiles: Tiles, policy: Policy) -> dict[str, int]:
    """For each option that is set, the rows, tiles or assignments that break it."""
    restrictions, (row_counts, item_counts) = (
        Restrictions.from_data(data, policy),
        (side.get_lengths() for side in tiles),
    )
    itemsets = [tuple(items.tolist()) for items in tiles.items.split_lists()]
    is_pattern, common = (row_counts > 1) & (item_counts > 1), set(policy.common_items)
    scattered_count = sum(
        itemsets[tile] != policy.common_items and not common.isdisjoint(itemsets[tile])
        for tile in np.flatnonzero(is_pattern)
    )
    counts: dict[str, Any] = {
        "max_tiles_per_row": np.count_nonzero(restrictions.count_free_slots(tiles) < 0),
        "max_items": np.count_nonzero(item_counts > policy.max_items),
        "protected_items": np.count_nonzero(restrictions.find_gains(tiles, policy.protected_items)),
        "conflicts": len(restrictions.find_conflicts(tiles.items)[0])
        + _count_gained_conflicts(data, tiles, restrictions),
        "common_support": scattered_count + (bool(common) and policy.common_items not in itemsets),
        "fixed_tiles": len(set(policy.fixed_tiles).difference(itemsets)),
    }
    return {name: int(counts[name]) for name in policy.to_options(data)}


def find_violations(data: Transactions, policy: Policy) -> Matrix:
    """Rows × items: the nonzeros that make up a whole conflict in their row."""
    restrictions = Restrictions.from_data(data, policy)
    rows, conflicts = restrictions.find_conflicts(restrictions.allowed)
    items = pack_itemsets(policy.conflicts).take(conflicts)
    return build_from_coordinates(rows[items.get_list_indices()], items.indices, data.shape)


def _count_gained_conflicts(data: Transactions, tiles: Tiles, restrictions: Restrictions) -> int:
    items = tiles.items.select_columns(restrictions.policy.conflicting_items)
    granted = RaggedArray.from_matrix(data.matrix + Tiles(tiles.rows, items).list_cells(data.shape))
    before, after = (
        restrictions.find_conflicts(rows)[0] for rows in (restrictions.allowed, granted)
    )
    return len(after) - len(before)

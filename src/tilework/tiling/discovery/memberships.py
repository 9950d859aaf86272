"""The rows of a model's tiles, within a policy.

Rows take the given tiles that lower their errors. Those cells are then unknown to the model, both
when it is fitted and when rows choose among its own tiles.
"""

import numpy as np

from tilework.core.arrays import Array, compute_offsets, invert_permutation
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.discovery.inference import infer_memberships
from tilework.tiling.model.coverage import count_assigned_nonzeros
from tilework.tiling.model.limits import AUTO
from tilework.tiling.model.policy import Policy, pack_itemsets
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.solution import NO_TILES
from tilework.tiling.model.tile_model import TileModel
from tilework.tiling.model.tiles import Tiles


def cover_with_given_tiles(
    data: Transactions, policy: Policy, threads: int
) -> tuple[Tiles, Transactions]:
    """Return the given tiles, and the data in which their cells are unknown.

    The common items are removed from it, so that no other tile takes one.
    """
    if not policy.given_tiles:
        return NO_TILES, data
    from tilework.tiling.assignment.given_rows import cover_with_itemsets

    items = pack_itemsets(policy.given_tiles)
    cover = cover_with_itemsets(
        data, items, AUTO, policy, policy.get_capacities(len(data)), threads
    )
    tiles = Tiles(cover.tiles.transpose(len(policy.given_tiles)), items)
    cells = tiles.list_cells(data.shape)
    nonzeros, unknown = (
        RaggedArray.from_matrix(matrix).drop_columns(policy.common_items).to_matrix(data.shape[1])
        for matrix in (data.matrix > cells, data.unknown_matrix + cells)
    )
    return tiles, Transactions(nonzeros).with_unknown(unknown)


def find_given_tiles(model: TileModel, policy: Policy) -> Array:
    """For each tile of the model, its index in `policy.given_tiles`, or -1."""
    indices = {items: index for index, items in enumerate(policy.given_tiles)}
    itemsets = RaggedArray.from_matrix(model.item_matrix).split_lists()
    return np.array([indices.get(tuple(items.tolist()), -1) for items in itemsets], np.int64)


def infer_tiles(model: TileModel, data: Transactions, policy: Policy, threads: int) -> Tiles:
    """All tiles of the model, with the rows that are likely in them and gain nothing forbidden."""
    given, residual = cover_with_given_tiles(data, policy, threads)
    given_indices = find_given_tiles(model, policy)
    is_own = given_indices < 0
    own_model = model.take_tiles(np.flatnonzero(is_own))
    memberships = infer_memberships(own_model, residual, threads).row_matrix
    rows = given.rows.concatenate(RaggedArray.from_matrix(memberships).transpose(len(own_model)))
    sources = np.where(is_own, given.count() + np.cumsum(is_own) - 1, given_indices)
    tiles = Tiles(rows.take(sources), RaggedArray.from_matrix(model.item_matrix))
    if not policy.ungainable_items:
        return tiles
    is_gain = Restrictions.from_data(data, policy).find_gains(tiles, policy.ungainable_items)
    return Tiles(tiles.rows.select_entries(~is_gain), tiles.items)


def limit_row_tiles(tiles: Tiles, is_given: Array, data: Transactions, policy: Policy) -> Tiles:
    """A row with too many keeps the given tiles, and then those with most of its nonzeros."""
    if not policy.has_row_limit:
        return tiles
    rows, counts = (
        tiles.rows.indices,
        count_assigned_nonzeros(RaggedArray.from_matrix(data.matrix), tiles),
    )
    order = np.lexsort((-counts, ~is_given[tiles.rows.get_list_indices()], rows))
    ranks = invert_permutation(order) - compute_offsets(np.bincount(rows))[rows]
    return Tiles(tiles.rows.select_entries(ranks < policy.max_tiles_per_row), tiles.items)

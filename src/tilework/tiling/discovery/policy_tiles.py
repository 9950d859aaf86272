"""The tiles that a policy adds to a fitted model, and those that it changes."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.discovery.tile_em import MAX_PRIOR
from tilework.tiling.discovery.tile_fit import MIN_TILE_ITEMS, NO_MESSAGES, FittedTile, TileStart
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.tiles import Tiles

# A protected item stays in a tile if this fraction of the rows have it. The others lose the tile.
_MIN_PROTECTED_DENSITY = 0.9


def restrict_tile(
    tile: FittedTile, restrictions: Restrictions, previous: Sequence[Array]
) -> Iterator[FittedTile]:
    """Yield admissible parts of the tile, which share its evidence by their item counts."""
    policy = restrictions.policy
    if not (policy.protected_items or policy.limits_itemsets or policy.given_tiles):
        yield tile
        return
    items, densities, *_ = tile.parameters
    is_kept = densities >= _MIN_PROTECTED_DENSITY
    is_kept |= np.isin(items, policy.protected_items, invert=True)
    ranked = items[is_kept][np.argsort(-tile.item_gains[is_kept], kind="stable")]
    for part in _split_items(ranked, restrictions, previous):
        is_member = np.isin(items, part)
        is_given = tuple(items[is_member].tolist()) in policy.given_tiles
        if len(part) >= MIN_TILE_ITEMS and not is_given:
            yield tile._replace(
                parameters=tile.parameters._replace(
                    items=items[is_member], densities=densities[is_member]
                ),
                evidence=tile.evidence * is_member.mean(),
                item_gains=tile.item_gains[is_member],
            )


def _split_items(
    items: Array, restrictions: Restrictions, previous: Sequence[Array]
) -> list[Array]:
    """If they are not admissible, the `previous` itemsets among them stay together."""
    itemsets = RaggedArray.empty(0)
    if restrictions.find_inadmissible(RaggedArray.from_list(items))[0]:
        for itemset in previous:
            if np.isin(itemset, items).all():
                itemsets = itemsets.concatenate(RaggedArray.from_list(itemset))
                items = items[~np.isin(items, itemset)]
    itemsets = itemsets.concatenate(RaggedArray.from_list(items))
    return restrictions.split_itemsets(itemsets)[1].split_lists()


def measure_given_tiles(data: Transactions, tiles: Tiles) -> Iterator[FittedTile]:
    """The evidence of such a tile is what listing its rows saves in coding each item on its own."""
    planes = [matrix.tocsc() for matrix in (data.matrix, data.unknown_matrix)] * bool(tiles.count())
    for index in range(tiles.count()):
        rows, items = (side.take(np.array([index])).indices.astype(np.int64) for side in tiles)
        (ones, inner_ones), (unknown, inner_unknown) = (
            (columns.sum(axis=0), columns[rows].sum(axis=0))
            for columns in (plane[:, items] for plane in planes)
        )
        known, inner_known = len(data) - unknown, len(rows) - inner_unknown
        gains = _compute_code_length(ones, known) - _compute_code_length(inner_ones, inner_known)
        gains -= _compute_code_length(ones - inner_ones, known - inner_known)
        evidence = gains.sum() - _compute_code_length(np.array(len(rows)), np.array(len(data)))
        densities = (inner_ones + 0.5) / (inner_known + 1)
        prior = min((len(rows) + 0.5) / (len(data) + 1), MAX_PRIOR)
        start = TileStart(items, densities, densities.mean(), prior)
        yield FittedTile(start, float(evidence), gains, rows, NO_MESSAGES)


def _compute_code_length(ones: Array, total: Array) -> Array:
    """Of a binary sequence at its own frequency, in nats."""
    return np.asarray(special.entr(ones) + special.entr(total - ones) - special.entr(total))

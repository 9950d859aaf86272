"""From data to a fitted model, and from that to the tiles of a summary."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tilework.core.arrays import Array, invert_permutation, to_canonical_matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.core.validation import UNLIMITED
from tilework.tiling.discovery.background import Background, estimate_cell_counts
from tilework.tiling.discovery.memberships import (
    cover_with_given_tiles,
    find_given_tiles,
    infer_tiles,
    limit_row_tiles,
)
from tilework.tiling.discovery.overlaps import build_indicator_matrix
from tilework.tiling.discovery.policy_tiles import measure_given_tiles, restrict_tile
from tilework.tiling.discovery.search import DiscoverySearch
from tilework.tiling.discovery.tile_fit import MIN_TILE_ITEMS, MIN_TILE_ROWS, FittedTile
from tilework.tiling.discovery.warm_start import list_previous_starts
from tilework.tiling.model.canonical_order import CanonicalOrder
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.tile_model import TileModel

_BITS_PER_NAT = 1 / np.log(2)


class ModelFit:
    """`build_model` works at every moment, so `run` may be interrupted."""

    def __init__(
        self,
        data: Transactions,
        policy: Policy,
        effort: float,
        seed: int,
        threads: int,
        previous: MeasuredTiling | None = None,
    ) -> None:
        order = CanonicalOrder.from_data(data, seed)
        self._item_order, self._policy = order.items, order.map_policy(policy)
        given, residual = cover_with_given_tiles(order.data, self._policy, threads)
        self._given = list(measure_given_tiles(order.data, given))
        self._supports = order.data.compute_supports()
        self._starts, self._search = [], None
        if previous is not None:
            ranks = invert_permutation(order.items)
            self._starts = list_previous_starts(previous, data, ranks, self._policy)
        if residual.n_ones and len(data) >= MIN_TILE_ROWS and data.shape[1] >= MIN_TILE_ITEMS:
            self._search = DiscoverySearch(residual, effort, threads, self._starts)

    @property
    def is_converged(self) -> bool:
        return not self._search or self._search.is_converged

    def run(self, progress: ProgressCallback[int] | None = None) -> None:
        if self._search:
            self._search.run(progress)

    def build_model(self) -> TileModel:
        """The model in the original order of items, with its tiles by descending evidence."""
        n_items, ranks = len(self._item_order), invert_permutation(self._item_order)
        pairs = [(tile, self._supports[tile.items].mean()) for tile in self._given]
        link_and_shape, rates, offsets = (False, 1.0), np.ones(n_items), np.zeros(n_items)
        if search := self._search:
            pairs += [
                (tile, _average_background(search.tileless_background, tile))
                for tile in self._restrict_tiles(search.state.tiles.values())
            ]
            background = search.state.background
            link_and_shape = background.is_logistic, background.shape
            rates, offsets = background.item_rates, background.item_offsets
        pairs.sort(key=lambda pair: -pair[0].evidence)
        tiles = [tile for tile, _ in pairs]
        itemsets = [self._item_order[tile.items] for tile in tiles]
        orders = list(map(np.argsort, itemsets))

        def concatenate_by_item(values: list[Array]) -> Array:
            return np.concatenate([np.empty(0), *map(np.take, values, orders)])

        return TileModel(
            *link_and_shape,
            rates[ranks],
            offsets[ranks],
            to_canonical_matrix(build_indicator_matrix(itemsets, n_items)),
            priors=np.array([tile.parameters.prior for tile in tiles]),
            evidence=np.array([tile.evidence for tile in tiles]) * _BITS_PER_NAT,
            background_densities=np.array([density for _, density in pairs]),
            densities=concatenate_by_item([tile.parameters.densities for tile in tiles]),
            item_evidence=concatenate_by_item([tile.item_gains for tile in tiles]) * _BITS_PER_NAT,
        )

    def _restrict_tiles(self, tiles: Iterable[FittedTile]) -> list[FittedTile]:
        no_rows = np.empty(0, np.int64)
        restrictions = Restrictions(
            self._policy, RaggedArray.empty(0), len(self._item_order), no_rows
        )
        previous = [start.items for start in self._starts]
        return [part for tile in tiles for part in restrict_tile(tile, restrictions, previous)]


def select_shown_tiles(is_eligible: Array, is_given: Array, max_tiles: int) -> tuple[Array, int]:
    """An order of the model's tiles that starts with those to show, and their number."""
    is_shown = is_eligible & ~is_given
    is_shown = is_given | is_shown & (np.cumsum(is_shown) <= max_tiles - int(is_given.sum()))
    return np.argsort(~is_shown, kind="stable"), int(is_shown.sum())


def build_tiling(
    data: Transactions, model: TileModel, policy: Policy, options: Mapping[str, Any], threads: int
) -> MeasuredTiling:
    """The best tiles with their rows. The others stay in the model, where they explain cells."""
    tiles, max_tiles = infer_tiles(model, data, policy, threads), options["max_tiles"] or UNLIMITED
    # A row limit is applied to the shown tiles, and may leave some of them with no row.
    for min_rows in MIN_TILE_ROWS, 1:
        is_given = find_given_tiles(model, policy)[: tiles.count()] >= 0
        order, count = select_shown_tiles(tiles.rows.get_lengths() >= min_rows, is_given, max_tiles)
        model = model.take_tiles(np.r_[order, len(order) : len(model)])
        tiles = limit_row_tiles(tiles.take(order[:count]), is_given[order], data, policy)
    return MeasuredTiling(data, tiles, options, model=model, threads=threads)


def _average_background(background: Background, tile: FittedTile) -> float:
    count = estimate_cell_counts(background, tile.rows, tile.items)
    return count / (len(tile.rows) * len(tile.items))

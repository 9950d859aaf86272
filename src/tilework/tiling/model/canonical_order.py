"""The order of rows and items that makes a result independent of their order in the input."""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, invert_permutation
from tilework.core.jit import kernel
from tilework.core.structures.bits import splitmix64
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import ReadMetadata, Transactions, rank_labels
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.tiles import Tiles

_MAX_REFINEMENT_ROUNDS = 8


class CanonicalOrder(NamedTuple):
    data: Transactions  # In this order, and without labels.
    rows: Array  # The original index of each row.
    items: Array
    row_hashes: Array  # Equal for duplicates.

    @classmethod
    def from_data(cls, data: Transactions, shuffle_seed: int | None = None) -> Self:
        """Items go by count and then by color refinement (Weisfeiler-Leman), and rows by a hash.

        Labels break the remaining ties of items. With `shuffle_seed` the rows are then shuffled,
        so that any prefix is a random sample.
        """
        (n_rows, n_items), matrices = data.shape, [data.matrix, data.unknown_matrix]
        by_row = list(map(RaggedArray.from_matrix, matrices[: 1 + bool(data.n_unknown)]))
        by_item = [lists.transpose(n_items) for lists in by_row]
        items = _order_items(data, by_row, by_item)
        by_row = [lists.take(items).transpose(n_rows) for lists in by_item]
        del by_item
        hashes = _hash_lists(by_row, np.arange(n_items))
        rows = np.argsort(hashes)
        if shuffle_seed is not None:
            rows = np.random.default_rng(shuffle_seed).permutation(rows)
        nonzeros, *unknown = (lists.take(rows).to_matrix(n_items) for lists in by_row)
        ordered = Transactions.from_validated(nonzeros, None, range(n_items), ReadMetadata())
        return cls(
            ordered.with_unknown(*unknown) if unknown else ordered, rows, items, hashes[rows]
        )

    def map_policy(self, policy: Policy) -> Policy:
        return policy.map_items(invert_permutation(self.items))

    def restore_tiles(self, tiles: Tiles, original: Transactions) -> Tiles:
        """The tiles in the original rows and items. The rows must not have been shuffled."""
        rows = self._break_row_ties(tiles, original)
        return Tiles(
            *(
                RaggedArray(side.offsets, order.astype(np.uint32)[side.indices]).sort_each(
                    len(order)
                )
                for side, order in zip(tiles, (rows, self.items), strict=True)
            )
        )

    def _break_row_ties(self, tiles: Tiles, original: Transactions) -> Array:
        """`rows`, with the duplicates that have different tiles in the order of their labels."""
        choices = _hash_lists([tiles.rows.transpose(len(self.rows))], np.arange(tiles.count()))
        hashes, rows = self.row_hashes, self.rows.copy()
        is_divided = (hashes[1:] == hashes[:-1]) & (choices[1:] != choices[:-1])
        if is_divided.any():  # Otherwise the labels need not be built.
            tied = np.flatnonzero(np.isin(hashes, hashes[1:][is_divided]))
            ranks = rank_labels([original.row_labels[row] for row in rows[tied].tolist()])
            rows[tied] = rows[tied][np.lexsort((ranks, hashes[tied]))]
        return rows


def _order_items(
    data: Transactions, by_row: list[RaggedArray], by_item: list[RaggedArray]
) -> Array:
    counts = by_item[0].get_lengths()
    colors, color_count = counts, 0
    for _ in range(_MAX_REFINEMENT_ROUNDS):
        colors = colors + _hash_lists(by_item, _hash_lists(by_row, colors))
        previous_count, color_count = color_count, len(np.unique(colors))
        if color_count in (previous_count, len(colors)):
            break
    label_ranks = np.arange(len(colors))
    if color_count < len(colors) and not isinstance(data.item_codes, range):
        label_ranks = rank_labels(data.item_codes)
    return np.lexsort((label_ranks, colors, -counts))


def _hash_lists(planes: list[RaggedArray], values: Array) -> Array:
    """For each list index, a hash of the multisets of its entries' values in all planes."""
    hashes, totals = values.astype(np.int64), np.zeros(len(planes[0].offsets) - 1, np.int64)
    for lists in planes:
        _hash_values(hashes)
        totals += lists.sum_weights(hashes)
    return totals


@kernel
def _hash_values(values: Array) -> None:
    for index in range(len(values)):
        values[index] = np.int64(splitmix64(values[index]))

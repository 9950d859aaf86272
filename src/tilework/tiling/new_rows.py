"""Assign new rows to the tiles of a tiling, and measure the result."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import ReadMetadata, Transactions
from tilework.core.types import FalsePositiveBudget
from tilework.mining.counting.item_matching import match_items
from tilework.tiling.assignment.row_cover import cover_rows, get_assignment_weights
from tilework.tiling.model.coverage import measure_coverage, measure_metrics
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tiles import Tiles


class AssignedRows(NamedTuple):
    row_matrix: Matrix  # New rows × tiles.
    false_negatives: Matrix  # New rows × the new data's items.
    false_positive_count: int


def assign_rows(
    tiling: MeasuredTiling,
    new_data: Transactions,
    max_false_positives: FalsePositiveBudget | None,
    threads: int,
) -> AssignedRows:
    """Choose tiles for each row of `new_data`, independently of the other rows.

    With no `max_false_positives` the model decides, if there is one. The tiling's policy holds.
    """
    encoded = encode_rows(new_data, tiling.data)
    n_tiles, n_items = len(tiling), encoded.shape[1]
    items_by_tile, policy = RaggedArray.from_matrix(tiling.item_matrix), tiling.policy
    if tiling.model is not None and max_false_positives is None:
        from tilework.tiling.discovery import memberships

        shown = memberships.infer_tiles(tiling.model, encoded, policy, threads).take(
            np.arange(n_tiles)
        )
        is_given = memberships.find_given_tiles(tiling.model, policy) >= 0
        rows_by_tile = memberships.limit_row_tiles(shown, is_given, encoded, policy).rows
    else:
        budget = 0 if max_false_positives is None else max_false_positives
        weights = get_assignment_weights(budget, n_items - 1)
        item_counts = np.bincount(tiling.data.matrix.indices, minlength=n_items)
        usage, capacities = (
            tiling.compute_tile_metrics()["n_rows"],
            policy.get_capacities(len(encoded)),
        )
        cover = cover_rows(
            encoded, items_by_tile, usage, item_counts, weights, policy, capacities, threads
        )
        rows_by_tile = cover.tiles.transpose(n_tiles)
    false_positive_count = measure_metrics(
        encoded, Tiles(rows_by_tile, items_by_tile)
    ).false_positives

    # Use the mapping that encoded the rows, since a label can match in one direction only.
    tiles_by_item = items_by_tile.transpose(n_items).take(match_items(new_data, tiling.data))
    tiles = Tiles(rows_by_tile, tiles_by_item.transpose(n_tiles))
    nonzeros = RaggedArray.from_matrix(new_data.matrix)
    is_uncovered = measure_coverage(nonzeros, tiles).cover_counts == 0
    return AssignedRows(
        tiles.rows.transpose(len(new_data)).to_matrix(n_tiles),
        nonzeros.select_entries(is_uncovered).to_matrix(new_data.shape[1]),
        false_positive_count,
    )


def encode_rows(new_data: Transactions, known_data: Transactions) -> Transactions:
    """The new rows over the item indices of `known_data`. All other items share one more index."""
    indices, shape = match_items(new_data, known_data), (len(new_data), known_data.shape[1] + 1)
    nonzeros, unknown = (
        build_from_coordinates(rows, indices[items], shape)
        for rows, items in (new_data.matrix.nonzero(), new_data.unknown_matrix.nonzero())
    )
    return Transactions.from_validated(
        nonzeros, None, range(shape[1]), ReadMetadata()
    ).with_unknown(unknown)


def relabel_rows(new_data: Transactions, known_data: Transactions) -> Transactions:
    """The new rows over the items of `known_data`, without any others."""
    encoded = encode_rows(new_data, known_data)
    labels = new_data.row_labels, known_data.item_labels
    data = Transactions(encoded.matrix[:, :-1], *labels, None, known_data.item_codes)
    return data.with_unknown(encoded.unknown_matrix[:, :-1])

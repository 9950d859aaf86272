"""Tiles for rows that have only attributes: those that most rows with such attributes are in."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from tilework.analysis.attributes.conditions import (
    Attribute,
    Condition,
    evaluate_conditions,
    format_condition,
)
from tilework.analysis.attributes.explanation import TileExplanations
from tilework.analysis.attributes.table import RowAttributes
from tilework.core.arrays import Array, Matrix, lookup_cells
from tilework.core.errors import InputError, logger
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_label_list
from tilework.io.labels import fold_name
from tilework.io.writers.tables import LabelColumn, Table
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import Policy
from tilework.tiling.serialization.tables import build_item_columns, build_tile_columns

DEFAULT_MIN_CONFIDENCE = 0.8


class TileSuggestions(NamedTuple):
    row_matrix: Matrix  # New rows × tiles.
    withheld_counts: Array  # For each tile, the rows that a constraint keeps out of it.
    tables: dict[str, Table]  # "items" and "tiles".


def suggest_tiles(
    tiling: MeasuredTiling,
    explanations: TileExplanations,
    new: RowAttributes,
    min_confidence: float,
) -> TileSuggestions:
    """A row gets each tile whose condition it meets, if its precision reaches `min_confidence`."""
    confidences = np.nan_to_num(explanations.precision, nan=-1.0)
    tiles = np.argsort(-confidences, kind="stable")[
        : np.count_nonzero(confidences >= min_confidence)
    ]
    conditions = [explanations.conditions[tile] or () for tile in tiles]
    for name in sorted({term.name for condition in conditions for term in condition}):
        _validate_attribute(explanations.attributes.attributes[fold_name(name)], new)
    eligible = evaluate_conditions(conditions, new.attributes, new.described_rows)
    itemsets = RaggedArray.from_matrix(tiling.item_matrix)
    allowed = _apply_policy(eligible, itemsets.take(tiles), len(new.labels), tiling.policy)
    withheld_counts = np.zeros(len(tiling), np.int64)
    withheld_counts[tiles] = eligible.get_lengths() - allowed.get_lengths()
    ranks = allowed.transpose(len(new.labels))
    choices = RaggedArray(ranks.offsets, tiles[ranks.indices].astype(np.uint32))
    tables = {
        "items": _build_item_table(tiling, explanations, new, choices),
        "tiles": _build_tile_table(tiling, explanations, new, choices),
    }
    return TileSuggestions(
        choices.sort_each(len(tiling)).to_matrix(len(tiling)), withheld_counts, tables
    )


def _validate_attribute(known: Attribute, new: RowAttributes) -> None:
    """A value that no row of the data has may be misspelt."""
    if (attribute := new.attributes.get(fold_name(known.name))) is None:
        raise InputError(f"the new rows have no column {known.name!r}, which describes a tile")
    old_texts, new_texts = (
        [each.texts[code] for code in np.unique(each.codes[each.codes >= 0])]
        for each in (known, attribute)
    )
    keys = set(map(fold_name, old_texts))
    unseen = [text for text in new_texts if fold_name(text) not in keys]
    if known.is_numeric:
        unseen = [*attribute.ignored, *compress(attribute.texts, np.isnan(attribute.numbers))]
    if unseen:
        logger.warning(f"No row of the data has this {known.name!r}: {format_label_list(unseen)}")


def _describe_peers(count: int, peer_count: int, condition: Condition | None) -> str:
    """Text such as "20 of 21 rows with title=Lead"."""
    suffix = f" with {format_condition(condition)}" if condition else ""
    return f"{count:,} of {peer_count:,} rows{suffix}"


def _apply_policy(
    eligible: RaggedArray, itemsets: RaggedArray, n_rows: int, policy: Policy
) -> RaggedArray:
    """Rows take tiles in order, unless one gives a protected item or completes a conflict."""
    is_allowed, free_slots = np.ones(len(eligible.indices), np.bool_), policy.get_capacities(n_rows)
    is_granted = {item: np.zeros(n_rows, np.bool_) for item in policy.conflicting_items}
    for index, (rows, itemset) in enumerate(
        zip(eligible.split_lists(), itemsets.split_lists(), strict=True)
    ):
        items = set(itemset.tolist())
        is_taken = (free_slots[rows] > 0) & items.isdisjoint(policy.protected_items)
        for conflict in policy.conflicts:
            if not items.isdisjoint(conflict):
                others = [is_granted[item][rows] for item in conflict if item not in items]
                is_taken &= ~np.all(others, axis=0)
        free_slots[rows[is_taken]] -= 1
        for item in items & is_granted.keys():
            is_granted[item][rows[is_taken]] = True
        is_allowed[eligible.offsets[index] : eligible.offsets[index + 1]] = is_taken
    return eligible.select_entries(is_allowed)


def _build_tile_table(
    tiling: MeasuredTiling, explanations: TileExplanations, new: RowAttributes, choices: RaggedArray
) -> Table:
    rows, tiles = choices.get_list_indices(), choices.indices.astype(np.int64)
    sizes = np.diff(explanations.peers.indptr)
    hits = np.rint(np.nan_to_num(explanations.precision) * sizes).astype(np.int64)
    peers = map(_describe_peers, hits.tolist(), sizes.tolist(), explanations.conditions)
    return {
        "row": rows,
        "row_name": LabelColumn(new.labels, rows),
        **build_tile_columns(tiles, tiling),
        "confidence": explanations.precision[tiles],
        "reason": LabelColumn([f"{text} are in this tile" for text in peers], tiles),
    }


def _build_item_table(
    tiling: MeasuredTiling, explanations: TileExplanations, new: RowAttributes, choices: RaggedArray
) -> Table:
    """An item's confidence is its support among the peers, in the best of the row's tiles."""
    data, itemsets = tiling.data, RaggedArray.from_matrix(tiling.item_matrix)
    entry_tiles, peers = itemsets.get_list_indices(), explanations.peers.astype(np.int32)
    counts, unknown_counts = (
        lookup_cells(peers @ cells, entry_tiles, itemsets.indices)
        for cells in (data.matrix, data.unknown_matrix)
    )
    known_counts = np.diff(peers.indptr)[entry_tiles] - unknown_counts
    confidences = counts / np.maximum(known_counts, 1)
    entries = RaggedArray(itemsets.offsets, np.arange(len(counts), dtype=np.uint32))
    entries = entries.take(choices.indices)
    rows, indices = choices.get_list_indices()[entries.get_list_indices()], entries.indices
    keys = rows * data.shape[1] + itemsets.indices[indices]
    order = np.lexsort((-confidences[indices], keys))
    order = np.sort(order[np.diff(keys[order], prepend=-1) > 0])
    rows, (used, indices) = rows[order], np.unique(indices[order], return_inverse=True)
    conditions = [explanations.conditions[tile] for tile in entry_tiles[used]]
    texts = map(_describe_peers, counts[used].tolist(), known_counts[used].tolist(), conditions)
    return {
        "row": rows,
        "row_name": LabelColumn(new.labels, rows),
        **build_item_columns(itemsets.indices[used][indices].astype(np.int64), data),
        **build_tile_columns(entry_tiles[used][indices], tiling),
        "confidence": confidences[used][indices],
        "reason": LabelColumn([f"{text} have this" for text in texts], indices),
    }

"""Fit the Rasch model: a row contains an item with the odds `row_odds × item_odds`.

The odds are such that all row lengths and item counts are right in expectation. Unknown cells are
structural zeros: lengths and counts are sums over the known cells.
"""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.stats.grouping import Grouping, RowGroups

STEPS_PER_ITEM = 4
_MAX_LOG_ODDS = 40.0
_MAX_NEWTON_STEPS, _TOLERANCE = 200, 1e-9
_TABLE_POINTS, _TABLE_CHUNKS = 1200, 12


class RaschModel(NamedTuple):
    """The rows of a group share their odds, and so do the items of a group."""

    item_odds: Array  # For each item, and last for any that the data lacks.
    item_variances: Array  # Likewise: of its count, if cells were independent.
    total_variance: float
    rows: RowGroups
    row_odds: Array
    length_table: Array  # By row length, in fractional steps: the row's odds, and its variance.
    # For each group of rows, the start of its part of `length_table`. `None` if all share one.
    table_offsets: Array | None
    subset_shares: Array  # From `conditional_model`, if there are few items. Otherwise empty.

    @classmethod
    def from_grouping(cls, grouping: Grouping) -> Self:
        row_log_odds, item_log_odds = _fit_log_odds(grouping)
        probabilities = _compute_probabilities(item_log_odds, row_log_odds)
        variances = _sum_over_known_cells(probabilities * (1 - probabilities), grouping.known_rows)
        variances = np.append(variances[grouping.item_groups], 0)
        return cls(
            np.append(np.exp(item_log_odds)[grouping.item_groups], 0),
            variances,
            float(variances.sum()),
            grouping.rows,
            np.exp(row_log_odds),
            *_tabulate_by_length(item_log_odds, grouping),
            np.empty((0, 0)),
        )


def _compute_probabilities(row_log_odds: Array, item_log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.add.outer(row_log_odds, item_log_odds))))


def _sum_over_known_cells(values: Array, known_counts: Array) -> Array:
    """The weighted sum of each row. `known_counts` has a row for each, or is one vector for all."""
    if known_counts.ndim == 1:
        return np.asarray(values @ known_counts)
    return np.asarray(np.einsum("ij,ij->i", values, known_counts))


def _fit_log_odds(grouping: Grouping) -> tuple[Array, Array]:
    """The log odds of the rows and of the items, by Newton steps on each in turn."""
    (n_rows, lengths, _), counts = grouping.rows, grouping.item_counts

    def take_newton_step(
        log_odds: Array, totals: Array, other_log_odds: Array, known_counts: Array
    ) -> float:
        probabilities = _compute_probabilities(log_odds, other_log_odds)
        residuals = totals - _sum_over_known_cells(probabilities, known_counts)
        variances = _sum_over_known_cells(probabilities * (1 - probabilities), known_counts)
        log_odds += np.clip(residuals / (variances + 1e-300), -1, 1)
        log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS, out=log_odds)
        return float(np.max(np.abs(residuals) / np.maximum(totals, 1), initial=0))

    half_log_total = np.log(max(float(lengths @ n_rows), 1)) / 2
    row_log_odds, item_log_odds = (
        np.log(lengths) - half_log_total,
        np.log(np.maximum(counts, 1e-9)) - half_log_total,
    )
    for _ in range(_MAX_NEWTON_STEPS):
        take_newton_step(row_log_odds, lengths, item_log_odds, grouping.known_items)
        if take_newton_step(item_log_odds, counts, row_log_odds, grouping.known_rows) < _TOLERANCE:
            break
    return row_log_odds, item_log_odds


def _tabulate_by_length(item_log_odds: Array, grouping: Grouping) -> tuple[Array, Array | None]:
    """The length table, and each row group's offset. Without unknown cells, all share one part."""
    known_items, max_lengths = grouping.known_items.T, grouping.rows.max_lengths
    row_log_odds = np.linspace(-1.5 * _MAX_LOG_ODDS, 1.5 * _MAX_LOG_ODDS, _TABLE_POINTS)
    lengths, variances = np.empty((2, _TABLE_POINTS, *known_items.shape[1:]))
    for chunk in np.split(np.arange(_TABLE_POINTS), _TABLE_CHUNKS):  # To bound the memory.
        probabilities = _compute_probabilities(row_log_odds[chunk], item_log_odds)
        lengths[chunk], variances[chunk] = (
            probabilities @ known_items,
            (probabilities * (1 - probabilities)) @ known_items,
        )

    def interpolate_part(lengths: Array, variances: Array, max_length: float) -> Array:
        steps = np.arange(STEPS_PER_ITEM * int(max_length) + 2) / STEPS_PER_ITEM
        odds = np.exp(np.interp(steps, lengths, row_log_odds))
        return np.column_stack((odds, np.interp(steps, lengths, variances)))

    if known_items.ndim == 1:
        return interpolate_part(lengths, variances, max_lengths.max(initial=0)), None
    parts = list(map(interpolate_part, lengths.T, variances.T, max_lengths))
    offsets = compute_offsets(np.array(list(map(len, parts)), np.int64))
    return np.concatenate([np.empty((0, 2)), *parts]), offsets[:-1]

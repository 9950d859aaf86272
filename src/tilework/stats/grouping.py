"""Group the rows and the items that share their odds in the Rasch model.

Without unknown cells, a row's odds depend only on its length and an item's only on its count. With
them, a row's also depend on which of its cells are known. Its *exposure* summarizes that: the sum
of its known items' frequencies. An item's exposure is the like sum over its known rows.
"""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, invert_permutation
from tilework.core.structures.ragged_array import RaggedArray

_MAX_UNGROUPED_LENGTH, _GROUP_RATIO = 8, 1.2  # Longer rows are grouped, in steps of this factor.
# Exposures are binned in steps of these factors. Only row groups cost time for each itemset.
_ROW_EXPOSURE_RATIO, _ITEM_EXPOSURE_RATIO = 1.1, 1.01
_MIN_EXPOSURE = 1e-12
_MAX_BLOCKS = 64  # A block is at least 1/64 of the rows or items, with the same unknown cells.


class RowGroups(NamedTuple):
    """For each group of nonempty rows, in ascending order of `max_lengths`."""

    n_rows: Array
    lengths: Array  # The mean.
    max_lengths: Array

    @classmethod
    def from_lengths(cls, lengths: Array, n_rows: Array, groups: Array) -> Self:
        """From `n_rows[k]` rows of length `lengths[k]` in group `groups[k]`."""
        group_sizes = np.bincount(groups, n_rows).astype(np.float64)
        max_lengths = np.zeros(len(group_sizes))
        np.maximum.at(max_lengths, groups, lengths)
        return cls(group_sizes, np.bincount(groups, n_rows * lengths) / group_sizes, max_lengths)


class Grouping(NamedTuple):
    """The input of the fit. Without unknown cells, the last two are vectors."""

    rows: RowGroups
    item_groups: Array  # For each item.
    item_counts: Array  # For each item group, the count of each of its items.
    known_items: Array  # Row groups × item groups: the known cells of an average row.
    known_rows: Array  # Item groups × row groups: the known cells of an average item.


def group_by_margins(counts: Array, length_histogram: Array) -> Grouping:
    """The grouping of data without unknown cells."""
    item_counts, item_groups, n_items = np.unique(
        counts.astype(np.float64), return_inverse=True, return_counts=True
    )
    lengths = np.flatnonzero(length_histogram[1:]) + 1
    rows = RowGroups.from_lengths(
        lengths, length_histogram[lengths], _number_groups(_bin_lengths(lengths))
    )
    return Grouping(rows, item_groups, item_counts, n_items, rows.n_rows)


def group_by_known_cells(matrix: Matrix, unknown: Matrix) -> tuple[Grouping, Array]:
    """The grouping, and each row's group. Empty rows come after the last group."""
    n_rows, n_items = matrix.shape
    lengths, counts = np.diff(matrix.indptr), np.bincount(matrix.indices, None, n_items)
    by_row = RaggedArray.from_matrix(unknown)
    by_item = by_row.transpose(n_items)
    item_rates = counts / np.maximum(n_rows - by_item.get_lengths(), 1)
    row_exposures = np.maximum(item_rates.sum() - unknown @ item_rates, _MIN_EXPOSURE)
    row_rates = lengths / row_exposures
    item_exposures = np.maximum(row_rates.sum() - unknown.T @ row_rates, _MIN_EXPOSURE)

    nonempty = np.flatnonzero(lengths)
    row_bins = _bin_exposures(by_row, row_exposures, _ROW_EXPOSURE_RATIO)[nonempty]
    groups = _number_groups(row_bins << 32 | _bin_lengths(lengths[nonempty]))
    rows = RowGroups.from_lengths(lengths[nonempty], np.ones(len(nonempty)), groups)
    order = np.argsort(rows.max_lengths, kind="stable")
    rows = RowGroups(*(values[order] for values in rows))
    row_groups = np.full(n_rows, len(order))
    row_groups[nonempty] = invert_permutation(order)[groups]

    item_bins = _bin_exposures(by_item, item_exposures, _ITEM_EXPOSURE_RATIO)
    item_groups = _number_groups(item_bins << 32 | counts)
    group_sizes = np.bincount(item_groups)
    shape = len(rows.n_rows) + 1, len(group_sizes)
    cells = np.repeat(row_groups * shape[1], by_row.get_lengths()) + item_groups[by_row.indices]
    unknown_counts = np.bincount(cells, None, shape[0] * shape[1]).reshape(shape)[:-1]
    known_counts = np.outer(rows.n_rows, group_sizes) - unknown_counts
    grouping = Grouping(
        rows,
        item_groups,
        np.bincount(item_groups, counts) / group_sizes,
        known_counts / rows.n_rows[:, None],
        (known_counts / group_sizes).T,
    )
    return grouping, row_groups


def _number_groups(keys: Array) -> Array:
    """The rank of each key among the distinct ones."""
    return np.unique(keys, return_inverse=True)[1]


def _bin_lengths(lengths: Array) -> Array:
    steps = np.ceil(np.log(lengths / _MAX_UNGROUPED_LENGTH) / np.log(_GROUP_RATIO))
    bins: Array = np.minimum(lengths, _MAX_UNGROUPED_LENGTH + np.maximum(steps, 0))
    return bins.astype(np.int64)


def _bin_exposures(unknown: RaggedArray, exposures: Array, ratio: float) -> Array:
    """A bin for each list of `unknown`. A block has its own, in which the fit is exact."""
    patterns = unknown.group_equal()[1]
    is_in_block = _MAX_BLOCKS * np.bincount(patterns)[patterns] >= len(patterns)
    steps = np.rint(np.log(exposures.max() / exposures) / np.log(ratio)).astype(np.int64)
    return np.where(is_in_block, -1 - patterns, steps)

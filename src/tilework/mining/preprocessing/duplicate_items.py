"""Duplicate items have identical rows, as permissions often do.

A closed or maximal itemset contains all of such a group or none of it. So the search sees only a
representative of each group, and `hybrid_miner.duplicate_expansion` restores the others.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.validation import UNLIMITED
from tilework.mining.job import MiningJob

# With a larger fraction of distinct items, restoring the duplicates costs more than merging saves.
_MAX_DISTINCT_FRACTION = 0.75


def group_duplicate_items(rows_by_item: RaggedArray, job: MiningJob) -> tuple[Array, Array] | None:
    """Each group's representative and each item's group, or `None` if the items stay unmerged."""
    min_length, max_length, _, exclude = job.constraints
    # These options can distinguish the items of a group, or depend on its size.
    restricts_items = len(exclude) or job.leading_columns is not None
    if job.kind == "all" or min_length > 1 or max_length < UNLIMITED or restricts_items:
        return None
    # A hash of each list's first row, last row and length often rules out merging in O(items).
    offsets, rows = rows_by_item
    endpoints = rows[offsets[:-1]].astype(np.int64) << 32 | rows[offsets[1:] - 1]
    fingerprints = np.sort(endpoints * 31 + rows_by_item.get_lengths())
    max_groups = _MAX_DISTINCT_FRACTION * len(fingerprints)
    if 1 + np.count_nonzero(fingerprints[1:] != fingerprints[:-1]) >= max_groups:
        return None
    representatives, groups = rows_by_item.group_equal()
    return (representatives, groups) if len(representatives) < max_groups else None


def list_duplicates_by_column(
    columns: Array, representatives: Array, groups: Array, n_columns: int
) -> RaggedArray:
    """For each of the data's columns, the columns that it represents, including itself."""
    representative_columns = np.arange(n_columns)
    representative_columns[columns] = columns[representatives[groups]]
    return RaggedArray.from_singletons(representative_columns).transpose(n_columns)

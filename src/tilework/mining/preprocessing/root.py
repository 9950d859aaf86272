"""Build the root of the search from the rows and items that can contribute to a result."""

import numpy as np

from tilework.core.arrays import Array, argsort_stable
from tilework.mining.constraints import find_rows_with_all
from tilework.mining.job import MiningJob
from tilework.mining.preprocessing.database import Database, Root
from tilework.mining.preprocessing.duplicate_items import (
    group_duplicate_items,
    list_duplicates_by_column,
)
from tilework.mining.preprocessing.row_merging import merge_rows
from tilework.mining.preprocessing.weighted_rows import WeightedRows


def prepare_root(job: MiningJob) -> Root:
    """Drop the infrequent items, merge equal rows and duplicate items, and order the items."""
    _, _, include, exclude = job.constraints
    source = build_weighted_rows(job)
    counts = source.count_items()
    counts[include] = 0
    if job.kind == "all":  # The other kinds need excluded items to test closedness or maximality.
        counts[exclude] = 0
    columns = np.flatnonzero(counts >= job.min_count)
    counts = counts[columns]

    records, rows, rows_by_item = merge_rows(source, columns)
    duplicates = None
    if grouping := group_duplicate_items(rows_by_item, job):
        representatives, groups = grouping
        duplicates = list_duplicates_by_column(columns, representatives, groups, source.n_columns)
        columns, counts = columns[representatives], counts[representatives]
        records, rows, rows_by_item = merge_rows(source, columns)

    order, first_child, child_stop = _order_items(columns, counts, job)
    return Root(
        Database(records, rows_by_item.indices, columns.astype(np.uint32)),
        rows,
        head=include,
        head_count=int(source.weights.sum()),
        item_ids=order,
        item_counts=counts[order],
        list_offsets=rows_by_item.offsets[order],
        list_lengths=rows_by_item.get_lengths()[order],
        first_child=first_child,
        child_stop=child_stop,
        duplicates=duplicates,
    )


def build_weighted_rows(job: MiningJob) -> WeightedRows:
    """The data's rows, with weight 0 if shorter than `min_length` or missing an included item."""
    matrix, (min_length, _, include, _) = job.data.matrix, job.constraints
    is_relevant = (np.diff(matrix.indptr) >= min_length) & find_rows_with_all(matrix, include)
    weights = np.multiply(is_relevant, 1 if job.weights is None else job.weights, dtype=np.int64)
    return WeightedRows.from_matrix(matrix, weights, job.threads)


def _order_items(columns: Array, counts: Array, job: MiningJob) -> tuple[Array, int, int]:
    """Order the item IDs: the excluded, then the leading and the other items by ascending count.

    Also return the start and the stop of the leading items, which are the root's children.
    """
    is_excluded = np.isin(columns, job.constraints.exclude)
    keys = np.where(is_excluded, 0, 1 if job.is_lexicographic else counts)
    order, first_child = argsort_stable(keys), int(is_excluded.sum())
    if job.leading_columns is None:
        return order, first_child, len(order)
    is_trailing = ~is_excluded & ~np.isin(columns, job.leading_columns)
    order = order[np.argsort(is_trailing[order], kind="stable")]
    return order, first_child, int((~is_trailing).sum())

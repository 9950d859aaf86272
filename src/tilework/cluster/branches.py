"""Worker tasks for one branch of the search.

An item is an index into `columns`, the frequent columns of the data: the excluded ones, the
included ones, and then the others by ascending count. Matrices keep the data's columns.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from tilework.cluster.packed_itemsets import PackedItemsets
from tilework.cluster.top_itemsets import find_branch_top
from tilework.core.arrays import Array, Matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import ReadMetadata, Transactions
from tilework.mining.constraints import find_rows_with_all
from tilework.mining.hybrid_miner.batches import expand_batches
from tilework.mining.hybrid_miner.runner import collect_batches
from tilework.mining.job import ItemsetKind, MiningJob

MergedRows: TypeAlias = tuple[Matrix, Array]  # Distinct rows, and their multiplicities.


@dataclass(frozen=True)
class BranchOptions:
    """The options of a `MiningJob` that workers need. The job itself has all the item labels."""

    kind: ItemsetKind
    min_count: int
    min_output_count: int
    min_length: int
    max_length: int
    max_results: int
    top: int | None


@dataclass(frozen=True)
class Branch:
    """The itemsets that begin with `prefix`, followed by an item in `range(start, stop)`.

    Attributes:
        items: The items to project onto. Closed and maximal itemsets need those before `start` too.
    """

    prefix: tuple[int, ...]
    start: int
    stop: int
    items: Array


def condense_part(part: Matrix, columns: Array) -> MergedRows:
    """Drop the nonzeros outside `columns`, and merge equal rows."""
    weights = np.ones(part.shape[0], np.int64)
    return _restrict_rows(RaggedArray.from_matrix(part), weights, columns, part.shape[1])


def project_rows(rows: MergedRows, columns: Array, branch: Branch) -> MergedRows:
    """The rows that contain the prefix and an item of the range, restricted to `branch.items`."""
    matrix, weights = rows
    lists, n_columns = RaggedArray.from_matrix(matrix), matrix.shape[1]
    is_leading = np.zeros(n_columns, np.int64)
    is_leading[columns[branch.start : branch.stop]] = 1
    row_mask = find_rows_with_all(matrix, np.sort(columns[list(branch.prefix)]))
    row_mask &= lists.sum_weights(is_leading) > 0
    lists, weights = lists.take(np.flatnonzero(row_mask)), weights[row_mask]
    if len(branch.items) == len(columns):  # The rows are still distinct.
        return lists.to_matrix(n_columns), weights
    return _restrict_rows(lists, weights, columns[branch.items], n_columns)


def measure_items(rows: MergedRows, columns: Array, branch: Branch, kind: ItemsetKind) -> Array:
    """For each item: its count in the rows with the prefix, and the nonzeros in its projection."""
    matrix, weights = project_rows(rows, columns, branch) if branch.prefix else rows
    ranks = np.zeros(matrix.shape[1], np.uint32)
    ranks[columns] = np.arange(len(columns))
    lists = RaggedArray(matrix.indptr.astype(np.int64), ranks[matrix.indices])
    lengths = lists.get_lengths()
    if kind == "all":  # A projection needs only the later items of a row.
        lists = lists.sort_each(len(columns))
        sizes = np.repeat(lists.offsets[1:], lengths) - np.arange(matrix.nnz)
    else:
        sizes = np.repeat(lengths, lengths)
    addends = np.repeat(weights, lengths), sizes
    return np.array([np.bincount(lists.indices, values, len(columns)) for values in addends])


def mine_branch(
    parts: list[MergedRows], columns: Array, branch: Branch, options: BranchOptions
) -> PackedItemsets:
    """The branch's itemsets and their counts, by the same search as on one machine.

    `parts` must contain the branch's projection, and may have other rows and items.
    """
    matrices = [matrix for matrix, _ in parts]
    matrix = sparse.vstack(matrices, "csr") if len(parts) > 1 else matrices[0]
    n_columns = matrix.shape[1]
    job = MiningJob.from_options(
        Transactions.from_validated(matrix, None, range(n_columns), ReadMetadata()),
        options.kind,
        min_count=options.min_count,
        min_length=options.min_length,
        max_length=options.max_length,
        weights=np.concatenate([weights for _, weights in parts]),
        max_results=options.max_results,
        threads=1,
    )
    visited_items = np.setdiff1d(np.arange(branch.start), branch.prefix)
    constraints = job.constraints._replace(
        include=np.sort(columns[list(branch.prefix)]), exclude=np.sort(columns[visited_items])
    )
    job = replace(job, constraints=constraints, min_output_count=options.min_output_count)
    leading_columns = columns[branch.start : branch.stop]
    if options.top is None:
        batches = collect_batches(replace(job, leading_columns=leading_columns))
    else:
        batches = find_branch_top(job, leading_columns, options.top)
    return PackedItemsets.from_matrix(*expand_batches(batches, n_columns, job.threads))


def _restrict_rows(
    lists: RaggedArray, weights: Array, kept_columns: Array, n_columns: int
) -> MergedRows:
    """Drop the other columns and merge equal rows. This overwrites `lists`."""
    is_kept = np.zeros(n_columns, np.bool_)
    is_kept[kept_columns] = True
    matrix = lists.to_matrix(n_columns)
    matrix.data = is_kept.take(matrix.indices)
    matrix.eliminate_zeros()  # In place, and twice as fast as `select_entries`.
    lists = RaggedArray.from_matrix(matrix)
    representatives, groups = lists.group_equal()
    group_weights = np.bincount(groups, weights).astype(np.int64)
    return lists.take(representatives).to_matrix(n_columns), group_weights

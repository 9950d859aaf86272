"""Test each pair of some items for co-occurrence and for exclusivity."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array, invert_permutation, to_canonical_matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.mining.counting.itemset_counts import count_in_matrix
from tilework.stats.conditional_model import MAX_ITEM_COUNT
from tilework.stats.contingency import Tables, compute_q_values
from tilework.stats.fisher import compute_fisher_p_values
from tilework.stats.moments import Associations
from tilework.stats.null_model import NullModel
from tilework.stats.saddlepoint import compare_tables

PairMethod: TypeAlias = Literal["margins", "fisher"]
SIGNIFICANCE_LEVEL = 0.05  # For the headline and the plot.
_LOG_ODDS_STEP = 0.02


class PairScores(NamedTuple):
    """For each pair, by ascending p-value."""

    first: Array  # An index into the tested items. It is below `second`.
    second: Array
    counts: Array
    expected: Array
    odds_ratios: Array
    p_values: Array
    q_values: Array


def compute_pair_scores(
    data: Transactions, items: Array, method: PairMethod, threads: int
) -> PairScores:
    """The null model is that of all items of `data`."""
    first, second = np.triu_indices(len(items), 1)
    tables = _count_tables(data, items, first, second, threads)
    if method == "fisher":
        expected = tables.left * (tables.right / np.maximum(tables.total, 1))
        p_values = compute_fisher_p_values(tables, threads)
    else:
        moments = _compute_moments(data, items, first, second, threads)
        expected, tails = compare_tables(tables, moments, True, threads)
        p_values = np.minimum(2 * tails, 1)
    order = np.argsort(p_values, kind="stable")
    tied = order[: np.count_nonzero(p_values == 0)]  # They have underflowed.
    residuals = np.abs(tables.both[tied] - expected[tied]) / np.sqrt(expected[tied])
    tied[:] = tied[np.argsort(-residuals, kind="stable")]
    columns = first, second, tables.both, expected, tables.compute_odds_ratios(), p_values
    return PairScores._make([*(each[order] for each in columns), compute_q_values(p_values[order])])


def _compute_moments(
    data: Transactions, items: Array, first: Array, second: Array, threads: int
) -> Array:
    """Without unknown cells, the moments are a smooth function of the two counts.

    So items are binned by their odds, and one pair stands for all pairs of its two bins.
    """
    representatives, classes = items, np.arange(len(items))
    if not data.n_unknown and data.shape[1] > MAX_ITEM_COUNT:  # The exact model tells items apart.
        counts = np.bincount(data.matrix.indices, minlength=data.shape[1])
        bins = np.rint(np.log((counts + 0.5) / (len(data) - counts + 0.5)) / _LOG_ODDS_STEP)
        # Of all items, so that the choice of `items` changes nothing.
        by_count = np.argsort(counts)
        used_bins, classes = np.unique(bins[items], return_inverse=True)
        starts, ends = (
            np.searchsorted(bins[by_count], used_bins, side) for side in ("left", "right")
        )
        representatives = by_count[(starts + ends) // 2]
    cells = classes[first] * len(representatives) + classes[second]
    is_used = np.zeros(len(representatives) ** 2, np.bool_)
    is_used[cells] = True
    pairs = np.divmod(np.flatnonzero(is_used), len(representatives))
    sides = (RaggedArray.from_singletons(representatives[side]) for side in pairs)
    associations = Associations(RaggedArray.empty(len(pairs[0])), *sides)
    moments = NullModel(data, None, threads).compute_table_moments(associations)
    return np.asarray(moments.take(np.cumsum(is_used)[cells] - 1, axis=0))


def _count_tables(
    data: Transactions, items: Array, first: Array, second: Array, threads: int
) -> Tables:
    """A pair's table has only the rows in which both items are known."""
    ranks = invert_permutation(np.argsort(items))  # Ascending columns need no sorting of rows.
    first, second, items = ranks[first], ranks[second], np.sort(items)
    cells = data.matrix if len(items) == data.shape[1] else data.matrix[:, items]
    unknown = data.unknown_matrix[:, items]
    if unknown.nnz:
        cells = sparse.hstack([cells, unknown], format="csr")
    cells = to_canonical_matrix(cells)
    totals, n_items = np.bincount(cells.indices, minlength=cells.shape[1]), len(items)

    def count_pairs(left: Array, right: Array) -> Array:
        indices = np.column_stack([left, right]).astype(np.uint32).ravel()
        return count_in_matrix(
            cells, RaggedArray(2 * np.arange(len(left) + 1), indices), None, threads
        )

    left, right, total = totals[first], totals[second], np.full(len(first), len(data))
    if unknown.nnz:
        left -= count_pairs(first, second + n_items)
        right -= count_pairs(second, first + n_items)
        total -= totals[first + n_items] + totals[second + n_items]
        total += count_pairs(first + n_items, second + n_items)
    return Tables.from_counts(count_pairs(first, second), left, right, total)

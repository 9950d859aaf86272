"""Contrast sets: patterns whose support in a group of rows differs from that in the other rows."""

from typing import NamedTuple

import numpy as np
from scipy import special

from tilework.core.arrays import Array, Matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.structures.supersets import find_supersets
from tilework.mining.counting.itemset_counts import count_in_matrix
from tilework.mining.counting.known_rows import KnownRows
from tilework.stats.contingency import Tables, compute_q_values
from tilework.stats.fisher import compute_fisher_p_values


class GroupCounts(NamedTuple):
    """Each is patterns × groups."""

    counts: Array
    sizes: Array  # The rows in which all of the pattern's items are known.


class ContrastScores(NamedTuple):
    """For each contrast, by ascending p-value."""

    patterns: Array
    groups: Array
    tables: Tables  # The left side is the group, and the right side the pattern.
    p_values: Array
    q_values: Array

    def select(self, selection: Array) -> "ContrastScores":
        patterns, groups, tables, p_values, q_values = self
        return ContrastScores(
            patterns[selection],
            groups[selection],
            tables.select(selection),
            p_values[selection],
            q_values[selection],
        )


def count_by_group(
    matrix: Matrix, unknown: Matrix, sets: RaggedArray, group_rows: list[Array], threads: int
) -> GroupCounts:
    counts, sizes = [], []
    for rows in group_rows:
        counts.append(count_in_matrix(matrix[rows], sets, None, threads))
        sizes.append(
            KnownRows.from_itemsets(sets, unknown[rows], None, threads).counts
            if unknown.nnz
            else np.full(len(counts[-1]), len(rows))
        )
    return GroupCounts(np.column_stack(counts), np.column_stack(sizes))


def score_contrasts(group_counts: GroupCounts, level: float, threads: int) -> ContrastScores:
    """Fisher's test of each group against the rest. Return those with a q-value up to `level`.

    Two groups need only one test, which is reported for the group with the higher support.
    """
    counts, sizes = group_counts
    patterns, groups = np.indices(counts.shape).reshape(2, -1)
    if counts.shape[1] == 2:
        patterns = np.arange(len(counts))
        groups = (counts[:, 1] * sizes[:, 0] > counts[:, 0] * sizes[:, 1]).astype(np.int64)
    tables = Tables.from_counts(
        counts[patterns, groups],
        sizes[patterns, groups],
        counts.sum(axis=1)[patterns],
        sizes.sum(axis=1)[patterns],
    )
    p_values = compute_fisher_p_values(tables, threads)
    scores = ContrastScores(patterns, groups, tables, p_values, compute_q_values(p_values))
    order = np.lexsort((-np.abs(tables.compute_differences()), p_values))
    return scores.select(order[scores.q_values[order] <= level])


def find_redundant_contrasts(
    scores: ContrastScores, sets: RaggedArray, n_items: int, level: float, threads: int
) -> Array:
    """For each contrast, whether that of a subset explains it.

    It does, unless the further items set the group apart among the subset's rows too, in the same
    direction, at `level` after a Bonferroni correction for the contrasts. If those items are a
    contrast of their own, the set must also do so more than two independent parts would.
    """
    tables, lengths = scores.tables, sets.get_lengths()[scores.patterns]
    signs, is_redundant = np.sign(tables.compute_differences()), np.zeros(len(lengths), np.bool_)
    # A contrast's group and direction are one more item, which its subset must share.
    tags = n_items + 2 * scores.groups + (signs > 0)
    n_columns, count = int(tags.max(initial=0)) + 1, len(lengths)
    tagged = sets.take(scores.patterns).concatenate(RaggedArray.from_singletons(tags))
    tagged = tagged.merge_lists(np.tile(np.arange(count), 2), count, n_columns)
    for length in np.unique(lengths)[:-1]:
        subsets, longer = (
            np.flatnonzero(mask & ~is_redundant) for mask in (lengths == length, lengths > length)
        )
        matches, _ = find_supersets(
            tagged.take(subsets), tagged.take(longer).transpose(n_columns), len(longer)
        )
        inner, outer = longer[matches.indices], subsets[matches.get_list_indices()]
        within = _nest_tables(tables.select(inner), tables.select(outer))
        is_stronger = compute_fisher_p_values(within, threads) * count <= level
        is_stronger &= np.sign(within.compute_differences()) == signs[inner]
        rest = _find_complements(tagged, inner, sets.take(scores.patterns[outer]), n_columns)
        z_scores = _score_interactions(*(tables.select(each) for each in (inner, outer, rest)))
        is_stronger &= (rest < 0) | (special.ndtr(-signs[inner] * z_scores) * count <= level)
        is_redundant[inner[~is_stronger]] = True
    return is_redundant


def _find_complements(
    tagged: RaggedArray, indices: Array, subsets: RaggedArray, n_columns: int
) -> Array:
    """For each list at `indices`, the list that equals it without its subset, or else -1."""
    lists, count = tagged.take(indices), len(tagged.offsets) - 1
    complements = lists.select_entries(~lists.find_entries(subsets, n_columns))
    representatives, groups = tagged.concatenate(complements).group_equal()
    matches = representatives[groups[count:]]
    return np.where(matches < count, matches, -1)


def _score_interactions(whole: Tables, first: Tables, second: Tables) -> Array:
    """Wald statistics for a higher lift of the two parts in the group than in the other rows."""

    def estimate_supports(tables: Tables) -> Array:
        counts, sizes = (
            (tables.both, tables.right - tables.both),
            (tables.left, tables.total - tables.left),
        )
        return np.asarray((np.array(counts) + 0.5) / (np.array(sizes) + 1))

    both, left, right = map(estimate_supports, (whole, first, second))
    log_lifts, sizes = (
        np.log(both / (left * right)),
        np.array([whole.left, whole.total - whole.left]),
    )
    variances = (1 - left) * (1 - right) / (left * right * (sizes + 1))
    return np.asarray((log_lifts[0] - log_lifts[1]) / np.sqrt(variances.sum(axis=0)))


def _nest_tables(inner: Tables, outer: Tables) -> Tables:
    """Group × superset, among the rows of the subset, as far as the superset is known in them."""
    other_count = (
        (outer.right - outer.both)
        * (inner.total - inner.left)
        // np.maximum(outer.total - outer.left, 1)
    )
    group_count = np.maximum(outer.both * inner.left // np.maximum(outer.left, 1), inner.both)
    other_count = np.maximum(other_count, inner.right - inner.both)
    return Tables.from_counts(inner.both, group_count, inner.right, group_count + other_count)

"""Match the items, tiles and rows of a previous tiling with those of new data."""

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_label_list, format_percent
from tilework.core.transactions import Transactions
from tilework.mining.counting.item_matching import match_items

# Of the two distributions of the nonzeros over the items. Unrelated data may share labels.
_MIN_OVERLAP = 0.3
_MIN_JACCARD = 0.5
_EXAMPLE_LABEL_COUNT = 3


def map_columns(matrix: Matrix, source: Transactions, data: Transactions) -> RaggedArray:
    """The rows of `matrix`, from the items of `source` to those of `data`. Others are dropped."""
    lists, n_items = RaggedArray.from_matrix(matrix), data.shape[1]
    by_item = lists.transpose(source.shape[1])
    merged = by_item.merge_lists(match_items(source, data), n_items + 1, matrix.shape[0])
    return merged.take(np.arange(n_items)).transpose(matrix.shape[0])


def validate_related(previous: Transactions, data: Transactions, parameter: Parameter) -> None:
    """Raise unless the same items are frequent in both, or one has most rows of the other."""
    if not (previous.n_ones and data.n_ones):
        return
    old_counts, new_counts = (
        np.bincount(items, minlength=data.shape[1])
        for items in (map_columns(previous.matrix, previous, data).indices, data.matrix.indices)
    )
    overlap = np.minimum(old_counts / previous.n_ones, new_counts / data.n_ones).sum()
    if overlap >= _MIN_OVERLAP:
        return
    equal_count = min(
        np.count_nonzero(find_equal_rows(*pair) >= 0)
        for pair in [(previous, data), (data, previous)]
    )
    if 2 * equal_count <= min(len(previous), len(data)):
        old, new = (
            format_label_list(list(map(repr, each.item_labels[:_EXAMPLE_LABEL_COUNT])))
            for each in (previous, data)
        )
        raise InputError(
            parameter,
            f" is a summary of unrelated data: their item frequencies overlap by "
            f"{format_percent(overlap, 1)}. It has items such as {old}, and the new data has {new}",
        )


def match_itemsets(old: RaggedArray, new: RaggedArray, old_sizes: Array, n_items: int) -> Array:
    """For each new itemset, its old one or -1: a greedy matching by their Jaccard index.

    `old_sizes` also counts the items that the new data lacks.
    """
    sources, targets, similarities = compute_jaccard(old, new, old_sizes, n_items)
    order = np.lexsort((targets, sources, -similarities))
    order = order[similarities[order] >= _MIN_JACCARD]
    matches, matched_sources = np.full(len(new.offsets) - 1, -1), set()
    for source, target in zip(sources[order].tolist(), targets[order].tolist(), strict=True):
        if matches[target] < 0 and source not in matched_sources:
            matches[target] = source
            matched_sources.add(source)
    return matches


def compute_jaccard(
    old: RaggedArray, new: RaggedArray, old_sizes: Array, n_items: int
) -> tuple[Array, Array, Array]:
    """The pairs of an old and a new itemset that share an item, and their Jaccard indices."""
    shared = (old.to_matrix(n_items).astype(np.int32) @ new.to_matrix(n_items).T).tocoo()
    unions = old_sizes[shared.row] + new.get_lengths()[shared.col] - shared.data
    return shared.row, shared.col, shared.data / unions


def find_equal_lists(old: RaggedArray, new: RaggedArray) -> Array:
    """For each list of `new`, the first equal one of `old`, or -1."""
    old_count = len(old.offsets) - 1
    representatives, groups = old.concatenate(new).group_equal()
    firsts = representatives[groups[old_count:]]
    return np.where(firsts < old_count, firsts, -1)


def find_equal_rows(previous: Transactions, data: Transactions) -> Array:
    """For each row of `data`, a previous one with the same nonzeros, or -1.

    The row with the same label is preferred. Items that `data` lacks are ignored.
    """
    old, new = map_columns(previous.matrix, previous, data), RaggedArray.from_matrix(data.matrix)
    matches, old_firsts = find_equal_lists(old, new), find_equal_lists(old, old)
    indices = dict(zip(previous.row_labels, range(len(previous)), strict=True))
    namesakes = np.array([indices.get(label, -1) for label in data.row_labels], np.int64)
    is_same = (namesakes >= 0) & (np.append(old_firsts, -1)[namesakes] == matches)
    return np.where(is_same, namesakes, matches)

"""`count` and `rows_with`: look up given itemsets in any data."""

from collections.abc import Hashable, Iterable, Iterator, Set
from typing import Any

import numpy as np

from tilework.api.itemsets import Itemsets
from tilework.api.rules import Rule, Rules
from tilework.core.arrays import Array
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.parallel import limit_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_label_list
from tilework.core.transactions import Labels, Transactions
from tilework.core.types import DataLike
from tilework.io.conversion import as_transactions
from tilework.mining.constraints import Items, as_labels, find_rows_with_all, is_tuple_label
from tilework.mining.counting.item_matching import match_items
from tilework.mining.counting.itemset_counts import count_in_matrix
from tilework.mining.weights import validate_weights


def count(
    data: DataLike,
    itemsets: Itemsets | Rules | Transactions | Iterable[Iterable[Hashable]],
    *,
    weights: Any = None,
    threads: int | None = None,
) -> Array:
    """For each of the itemsets, how many of the data's rows are known to contain it.

    Args:
        data: `Transactions`, or anything that `as_transactions` takes.
        itemsets: Lists of labels, or `Itemsets` or `Rules` or their elements, which may be from
            other data. A rule stands for both of its sides together. A set with an item that the
            data lacks has count 0.
        weights: As in `mine`.
        threads: By default, one for each core.

    Example:
        >>> count([["a", "b"], ["a"], ["b", "c"]], [["a"], ["a", "b"], ["a", "c"]]).tolist()
        [2, 1, 0]
    """
    with limit_threads(threads) as threads:
        data = as_transactions(data)
        weights = validate_weights(weights, data)
        sets, unknown = encode_itemsets(data, itemsets, "itemsets")
        _warn_of_unknown_items(unknown)
        return count_in_matrix(data.matrix, sets, weights, threads)


def rows_with(data: DataLike, items: Items) -> Array:
    """The positions of the rows that contain all of these items, ascending.

    Example:
        >>> rows_with([["a", "b"], ["a"], ["b", "c", "a"]], ["a", "b"]).tolist()
        [0, 2]
    """
    data = as_transactions(data)
    labels = as_labels(_unpack_result(items, data), data)
    sets, unknown = encode_itemsets(data, [labels], "items")
    _warn_of_unknown_items(unknown)
    if unknown:
        return np.empty(0, np.int64)
    return np.flatnonzero(find_rows_with_all(data.matrix, sets.indices))


def encode_itemsets(
    data: Transactions, itemsets: Any, parameter: str
) -> tuple[RaggedArray, Labels]:
    """The itemsets as lists of the data's item indices, and the labels that the data lacks.

    All such labels get the index after the last item.
    """
    if isinstance(itemsets, Itemsets | Rules):
        source, matrix = itemsets.data, itemsets._get_itemset_matrix()
    else:
        source = _convert_itemsets(itemsets, data, parameter)
        matrix = source.matrix
    labels, n_items = source.item_labels, data.shape[1]
    if source.item_codes == data.item_codes:
        return RaggedArray.from_matrix(matrix), []
    indices = match_items(source, data)
    sets, items = matrix.nonzero()
    unknown = [labels[item] for item in np.unique(items[indices[items] == n_items])]
    encoded = build_from_coordinates(sets, indices[items], (matrix.shape[0], n_items + 1))
    return RaggedArray.from_matrix(encoded), unknown


def _convert_itemsets(itemsets: Any, data: Transactions, parameter: str) -> Transactions:
    """A row for each itemset."""
    error = InputError(
        Parameter(parameter, itemsets),
        ' must be mined itemsets, rules or lists of items, such as [["bread", "milk"]]',
    )
    names = getattr(itemsets, "column_names", getattr(itemsets, "columns", ()))
    if isinstance(names, Iterable) and {"itemsets", "antecedents"}.intersection(names):
        raise InputError(
            Parameter(parameter, itemsets),
            " is a table of results; give the itemsets or rules themselves",
        )
    if isinstance(itemsets, tuple) and _unpack_result(itemsets, data) is not itemsets:
        itemsets = [itemsets]
    if isinstance(itemsets, list | tuple | Set | Iterator):
        itemsets = [_unpack_result(itemset, data) for itemset in itemsets]
        if any(is_tuple_label(itemset, data) for itemset in itemsets):  # A flat list of items.
            raise error
    try:
        return as_transactions(itemsets)
    except InputError:
        raise error from None


def _unpack_result(value: Any, data: Transactions) -> Any:
    """The items of a `Rule` or of an (items, count) pair from `Itemsets`. Other values stay."""
    if isinstance(value, Rule):
        return [*value.antecedent, *value.consequent]
    if isinstance(value, tuple) and tuple(map(type, value)) == (tuple, int):
        # An itemset of two items can have the same types.
        return value if is_tuple_label(value[0], data) else list(value[0])
    return value


def _warn_of_unknown_items(unknown: Labels) -> None:
    if unknown:
        logger.warning(f"No row contains {format_label_list(list(map(repr, unknown)))}.")

"""Constraints on the length and the items of an itemset, and the lookup of item labels."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self, TypeAlias, TypeGuard

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_label_list
from tilework.core.transactions import Labels, Transactions, describe_similar_items
from tilework.core.validation import validate_integer, validate_limit

Items: TypeAlias = Iterable[Hashable] | Hashable  # A collection of labels, or a single label.


class ItemsetConstraints(NamedTuple):
    min_length: int
    max_length: int
    include: Array  # Column indices, ascending.
    exclude: Array

    @classmethod
    def from_options(
        cls,
        data: Transactions,
        min_length: int,
        max_length: int | None,
        include: Items,
        exclude: Items,
    ) -> Self:
        min_length = validate_integer("min_length", min_length)
        max_length = validate_limit("max_length", max_length)
        if min_length > max_length:
            raise InputError(
                Parameter("min_length", min_length),
                f" of {min_length} is more than ",
                Parameter("max_length", max_length),
                f" of {max_length}",
            )
        return cls(
            min_length, max_length, *resolve_disjoint_items(data, include=include, exclude=exclude)
        )

    def are_satisfied_by(self, itemsets: Matrix) -> Array:
        """A mask of the itemsets that satisfy all the constraints."""
        lengths = np.diff(itemsets.indptr)
        mask: Array = (self.min_length <= lengths) & (lengths <= self.max_length)
        mask &= find_rows_with_all(itemsets, self.include)
        mask &= _count_nonzeros(itemsets, self.exclude) == 0
        return mask


def find_rows_with_all(matrix: Matrix, columns: Array) -> Array:
    """A mask of the rows that contain all of `columns`."""
    return np.equal(_count_nonzeros(matrix, columns), len(columns))


def find_rows_with_any(matrix: Matrix, name: str, items: Items, data: Transactions) -> Array:
    """A mask of the rows with one of `items`, or of all if the option `name` lists none."""
    columns = np.array(sorted(resolve_columns(name, items, data)), np.int64)
    return np.greater_equal(_count_nonzeros(matrix, columns), min(len(columns), 1))


def _count_nonzeros(matrix: Matrix, columns: Array) -> Array:
    """For each row, the number of its nonzeros in `columns`."""
    return np.diff(matrix[:, columns].indptr) if len(columns) else np.zeros(matrix.shape[0], "i1")


def as_labels(items: Items, data: Transactions) -> list[Hashable]:
    """`items` as a list. A single label, such as "milk" or ("Ledger", "admin"), is not unpacked."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        return [] if items is None else [items]
    return [items] if is_tuple_label(items, data) else list(items)


def is_tuple_label(value: object, data: Transactions) -> TypeGuard[tuple[Hashable, ...]]:
    """Whether `value` is a tuple that names one item of `data`."""
    try:
        return isinstance(value, tuple) and bool(value) and value in data.item_index
    except TypeError:  # An element is unhashable.
        return False


def resolve_disjoint_items(data: Transactions, **arguments: Items) -> tuple[Array, Array]:
    """The columns that two keyword arguments name. Each must exist, and none may be in both."""
    first, second = (resolve_columns(name, items, data) for name, items in arguments.items())
    if common := sorted(first & second):
        first_parameter, second_parameter = (Parameter(*pair) for pair in arguments.items())
        labels = format_label_list([data.item_labels[column] for column in common])
        raise InputError(first_parameter, " and ", second_parameter, f" both have {labels}")
    return np.array(sorted(first), np.int64), np.array(sorted(second), np.int64)


def resolve_columns(name: str, items: Items, data: Transactions) -> set[int]:
    labels = as_labels(items, data)
    if not labels:  # Avoids building `data.item_index`.
        return set()
    index = data.item_index
    if unknown := [x for x in labels if not isinstance(x, Hashable) or x not in index]:
        raise build_unknown_items_error(name, unknown, data.item_labels, items)
    return {index[label] for label in labels}


def build_unknown_items_error(
    name: str, unknown: Labels, labels: Labels, value: object = None
) -> InputError:
    """The error for a parameter `name` whose `value` has items that are not among `labels`."""
    return InputError(
        Parameter(name, value),
        f" has items that the data lacks: {format_label_list(list(map(repr, unknown)))}; ",
        describe_similar_items(unknown[0], labels),
    )

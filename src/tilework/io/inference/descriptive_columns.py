"""Columns of a matrix that describe the rows. As items, they would be in nearly every row."""

from typing import Any

import numpy as np

from tilework.io.columns import CellSelection, ColumnSet, Table
from tilework.io.inference.column_names import is_column_name
from tilework.io.inference.row_names import find_non_binary_columns
from tilework.io.values import parse_boolean, parse_number

_MIN_FILLED_SHARE = 0.8


def is_identifier_column(table: Table, columns: ColumnSet, index: int) -> bool:
    """Whether a column has a name like "Entrez_Gene_Id", and values other than 0 and 1."""
    name = table.names[index]
    is_named = isinstance(name, str) and is_column_name(name) and name.lower().endswith("id")
    return is_named and any(parse_boolean(x) is None for x in columns.get_values([index]) - {None})


def has_unlike_numbers(columns: ColumnSet, indices: list[int]) -> bool:
    """Whether the first column has no zero, and is far larger than the others or alone not 0/1."""
    if len(indices) < 3 or columns.record_count < 3:
        return False
    numbers: list[Any] = list(map(parse_number, columns.get_values(indices[:1])))
    if not all(numbers) or set(numbers) == {1}:
        return False
    other_numbers = filter(None, map(parse_number, columns.get_values(indices[1:])))
    is_larger = min(numbers) > 10 * max(other_numbers, default=0)
    return is_larger or find_non_binary_columns(columns, indices) == indices[:1]


def find_text_column(marks: CellSelection) -> int | None:
    """A column whose marks no other column has, if it is nearly full or the others agree on one."""
    cells, column_indices = marks
    label_count = len(cells.labels)
    pairs = np.unique(column_indices.astype(np.int64) * label_count + cells.codes)
    pair_columns, pair_codes = np.divmod(pairs, label_count)
    is_shared = np.bincount(pair_codes)[pair_codes] > 1
    cell_counts, label_counts = np.bincount(column_indices), np.bincount(pair_columns)
    exclusive = np.setdiff1d(pair_columns, pair_columns[is_shared])
    is_full = cell_counts[exclusive] >= _MIN_FILLED_SHARE * cells.record_count
    is_exception = is_shared.any() & (label_count - label_counts[exclusive] == 1)
    suspects = exclusive[is_full | is_exception]
    return int(suspects[0]) if len(suspects) else None

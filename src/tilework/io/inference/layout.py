"""The layout of a table, if its content settles it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tilework.core.errors import InputError, Message, Parameter
from tilework.io.columns import ColumnSet, Table
from tilework.io.inference.column_names import is_column_name, is_numbered_name
from tilework.io.inference.list_cells import has_list_literals
from tilework.io.inference.sample import describe_records
from tilework.io.options import ReadOptions
from tilework.io.values import is_missing_mark, parse_boolean, parse_number

_PREVIEW_COLUMN_COUNT, _PREVIEW_RECORD_COUNT = 12, 3


def infer_layout(table: Table, columns: ColumnSet, indices: list[int]) -> str | None:
    """`indices` are the item columns: those that do not name the rows."""
    if len(indices) == 1:
        column = columns.get_column(indices[0])
        if column.contains_lists() or has_list_literals(column):
            return "baskets"
    values = columns.get_values(indices) - {None}
    is_binary = all(parse_boolean(value) is not None for value in values)
    is_numeric = is_binary or all(parse_number(v) is not None or is_missing_mark(v) for v in values)
    if not is_numeric or has_list_columns(columns, indices):
        return None
    if table.is_text:
        return "matrix" if is_binary and len(indices) > 1 else None
    # One 0/1 column beside a column of names may be pairs.
    is_binary_matrix = is_binary and (len(indices) > 1 or len(indices) == len(table.names))
    return "matrix" if is_binary_matrix or _has_quantities(table, columns, indices) else None


def has_list_columns(columns: ColumnSet, indices: Sequence[int]) -> bool:
    return any(map(columns.is_multivalued, indices))


def is_padded_baskets(table: Table, columns: ColumnSet, indices: list[int]) -> bool:
    """Whether columns without meaningful names are filled from the left, to varying lengths."""
    names = [table.names[index] for index in indices]
    is_positional = list(map(str, names)) == list(map(str, range(len(names))))
    if not (is_positional or all(isinstance(x, int) or is_numbered_name(x) for x in names)):
        return False
    is_filled = np.ones(columns.record_count, np.bool_)
    for column in map(columns.get_column, indices):
        records = column.drop_empty_cells().get_record_indices()
        if column.is_multivalued or not is_filled[records].all():
            return False
        is_filled = np.bincount(records, minlength=columns.record_count) > 0
    return bool(np.count_nonzero(is_filled) < 0.9 * columns.record_count)


def build_layout_error(
    table: Table,
    first_records: Iterable[Sequence[Any]],
    values: Iterable[Any],
    options: ReadOptions,
    hint: str = "",
) -> InputError:
    """A mark such as NA among the table's `values` adds advice on it."""
    marks = (x for x in values if is_missing_mark(x) and not options.is_unknown(x))
    mark = next((mark for mark in marks if mark not in options.missing), None)
    return InputError(
        f"{table.source} looks like a table, and has {table.describe_columns()}{hint}; "
        f"{describe_records(first_records)}. For a record per row and item, name the columns with ",
        Parameter("row"),
        " and ",
        Parameter("item"),
        "; or set ",
        Parameter("layout"),
        " to matrix (a column per item), categories (a column per attribute) or baskets (an item "
        "per cell), with ",
        Parameter("row"),
        " if a column names the rows",
        Message(f". For {mark!r}, ", options.suggest_missing_or_unknown()) if mark else "",
    )


def build_loaded_layout_error(
    table: Table, columns: ColumnSet, indices: list[int], options: ReadOptions
) -> InputError:
    """`build_layout_error`, with the value that keeps a column from being 0/1, if there is one."""
    cells, column_indices = columns.find_cells(indices, lambda x: parse_boolean(x) is None)
    counts, hint = np.bincount(column_indices), ""
    nearly_binary = np.flatnonzero((counts > 0) & (counts < 0.1 * columns.record_count))
    if len(nearly_binary) and np.count_nonzero(counts) < len(indices):
        value = cells.labels[cells.codes[column_indices == nearly_binary[0]][0]]
        hint = f"; {table.get_name(int(nearly_binary[0]))} is 0/1 but for {value!r}"
    head = columns.select_records(np.arange(columns.record_count) < _PREVIEW_RECORD_COUNT)
    preview = [
        head.get_column(i).to_list() for i in range(len(table.names))[:_PREVIEW_COLUMN_COUNT]
    ]
    return build_layout_error(table, zip(*preview, strict=True), cells.labels, options, hint)


def _has_quantities(table: Table, columns: ColumnSet, indices: list[int]) -> bool:
    """Whether too many of the numbers are zero for a table of codes or measurements."""
    if all(columns.get_column(index).record_indices is not None for index in indices):
        return True  # Only a matrix is stored in sparse columns.
    record_count = columns.record_count
    if any(is_column_name(table.names[index]) for index in indices):
        return False
    if len(indices) < 3 and record_count > 2:  # Pairs, whose codes may start at 0.
        return False
    nonzero_columns = columns.find_cells(indices, lambda x: parse_number(x) != 0).column_indices
    has_zeros = np.bincount(nonzero_columns).max(initial=0) < record_count or record_count < 5
    return bool(has_zeros and len(nonzero_columns) <= 0.75 * record_count * len(indices))

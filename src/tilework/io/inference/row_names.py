"""The column that names a table's rows, if the options name none."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from tilework.io.columns import Cells, ColumnSet, Table
from tilework.io.inference.column_names import is_column_name, is_index_name, is_numbered_name
from tilework.io.inference.list_cells import has_list_literals
from tilework.io.inference.sample import MIN_EVIDENCE_RECORD_COUNT
from tilework.io.labels import fold_name
from tilework.io.options import ReadOptions
from tilework.io.values import is_missing_mark, parse_boolean, parse_number, parse_truth_word


def find_index_columns(table: Table, indices: Sequence[int]) -> list[int]:
    """The leading columns without a name, as pandas and R write an index."""
    if not table.has_header:
        return []
    leading = list(takewhile(lambda index: is_index_name(table.names[index]), indices))
    return leading if len(leading) < len(indices) else []


def find_identifier_column(
    table: Table, columns: ColumnSet, marked_columns: ColumnSet, indices: list[int]
) -> list[int]:
    """For categories and baskets: a first column whose values all differ, with further evidence."""
    first, name = _get_candidate(columns, marked_columns, indices[0]), table.names[indices[0]]
    if first.contains_lists() or len(first.get_distinct_values()) < max(columns.record_count, 2):
        return []
    is_long = columns.record_count >= MIN_EVIDENCE_RECORD_COUNT
    is_measurement = is_numeric_column(first) and not _contains_integers(first)
    are_others_numbered = all(is_numbered_name(table.names[index]) for index in indices[1:])
    is_named = is_column_name(name) and not (is_numbered_name(name) and are_others_numbered)
    return indices[:1] if is_named or (is_long and not is_measurement) else []


def find_name_column(
    table: Table,
    columns: ColumnSet,
    marked_columns: ColumnSet,
    indices: list[int],
    options: ReadOptions,
) -> list[int]:
    """For a matrix: the first column, or the only one that is not 0/1, if it contains names."""
    non_binary = find_non_binary_columns(columns, indices)
    for index in dict.fromkeys([indices[0], *non_binary[: len(non_binary) == 1]]):
        column, is_first = _get_candidate(columns, marked_columns, index), index == indices[0]
        if column.contains_lists() or column.record_indices is not None:
            continue
        is_distinct = len(column.get_distinct_values()) == columns.record_count
        is_named = table.has_header and is_column_name(table.names[index])
        is_only_non_binary = non_binary == [index]
        if index not in non_binary:
            is_names = is_named and is_distinct
        elif is_numeric_column(column):
            is_evident = is_only_non_binary or _counts_up(column)
            is_long = columns.record_count >= (3 if is_evident else MIN_EVIDENCE_RECORD_COUNT)
            is_identifier = is_first and is_long and _contains_integers(column)
            is_names = (is_named and is_first) or (is_distinct and (is_named or is_identifier))
        else:
            other_values = columns.get_values([other for other in indices if other != index])
            is_names = _contains_names(column, other_values, is_first, is_named, options)
        if is_names:
            return [index]
    return []


def find_non_binary_columns(columns: ColumnSet, indices: list[int]) -> list[int]:
    selection = columns.find_cells(indices, lambda value: parse_boolean(value) is None)
    return np.flatnonzero(np.bincount(selection.column_indices)).tolist()


def is_numeric_column(column: Cells) -> bool:
    values = column.get_distinct_values()
    return all(parse_number(value) is not None or is_missing_mark(value) for value in values)


def _get_candidate(columns: ColumnSet, marked_columns: ColumnSet, index: int) -> Cells:
    """The column, with its marks of unknown cells if they pass for names, as 9 does among 1 to 50.

    In `columns`, those cells are empty.
    """
    column = columns.get_column(index)
    if marked_columns is columns:
        return column
    marked = marked_columns.get_column(index)
    is_distinct = len(marked.get_distinct_values()) == marked.record_count
    return (
        marked if is_distinct and is_numeric_column(marked) == is_numeric_column(column) else column
    )


def _contains_names(
    column: Cells, other_values: set[object], is_first: bool, is_named: bool, options: ReadOptions
) -> bool:
    """Whether a column of text contains names, and not cell values such as "yes" or "WT"."""
    values = column.get_distinct_values()
    present = set(map(fold_name, options.present))
    cell_values = [
        value
        for value in values
        if value in other_values
        or fold_name(value) in present
        or parse_boolean(value) is not None
        or parse_truth_word(value) is not None
        or is_missing_mark(value)
    ]
    if 2 * len(cell_values) > len(values) or has_list_literals(column):
        return False
    is_complete = is_first and None not in column.labels
    is_varied = 2 * len(values) > column.record_count - is_complete
    are_others_numbers = all(x is None or parse_number(x) is not None for x in other_values)
    may_repeat = is_complete and options.layout == "matrix" and are_others_numbers
    return is_varied or may_repeat or (is_first and is_named)


def _contains_integers(column: Cells) -> bool:
    return all(str(label).isdecimal() for label in column.labels)


def _counts_up(column: Cells) -> bool:
    return bool((np.diff([parse_number(label) or 0 for label in column.labels]) == 1).all())

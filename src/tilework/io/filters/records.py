"""Load a table's columns, with `missing` applied and `where` evaluated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Message, NoRowsError, Parameter, Suggestion, logger
from tilework.core.text import format_count
from tilework.io.columns import ColumnSet, Table
from tilework.io.options import ReadOptions


class FilteredColumns(NamedTuple):
    """Columns with all their records."""

    columns: ColumnSet
    is_selected: Array  # For each record, whether it satisfies `where`.
    stored_columns: ColumnSet  # Before `missing` is applied.


def load_filtered_columns(
    table: Table, indices: Sequence[int], options: ReadOptions
) -> FilteredColumns:
    conditions = []
    if options.where:
        from tilework.io.filters.where import Condition

        table_columns = list(map(str, table.get_all_names()))
        conditions = [Condition(text, table_columns) for text in options.where]
    index_of = {
        name: table.find_column(name, Parameter("where", condition.text))
        for condition in conditions
        for name in condition.column_names
    }
    stored = table.load_columns(list(dict.fromkeys([*indices, *index_of.values()])))
    columns = stored.clear_values(options.get_missing_labels(table.is_text))
    is_selected = np.ones(columns.record_count, np.bool_)
    for condition in conditions:
        operands, where = {}, Parameter("where", condition.text)
        for name in condition.column_names:
            if columns.is_multivalued(index_of[name]):
                raise InputError(
                    "cannot use ", where, f" {condition.text!r}: {name} contains lists"
                )
            column = columns.get_column(index_of[name]).densify()
            operands[name] = column.codes, column.labels
        previous_count = int(np.count_nonzero(is_selected))
        is_selected &= condition.evaluate(operands)
        dropped_count = previous_count - int(np.count_nonzero(is_selected))
        records = format_count(previous_count, "record")
        if dropped_count == previous_count > 0 and not options.keep_empty_rows:
            raise NoRowsError(where, f" {condition.text} removes all {records}")
        logger.warning(Message(where, f" {condition.text} dropped {dropped_count:,} of {records}."))
    return FilteredColumns(columns, is_selected, stored)


def report_removed_rows(removed_count: int, row_count: int) -> None:
    if removed_count:
        logger.warning(
            Message(
                f"Dropped {removed_count:,} of {format_count(row_count, 'row')} with no record "
                "left, so they count towards no support; ",
                Suggestion("keep_empty_rows", True),
                " keeps them.",
            )
        )

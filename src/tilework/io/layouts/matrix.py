"""The layout with a column per item."""

from typing import Any

import numpy as np

from tilework.core.errors import InputError, Message, Parameter, Suggestion, logger
from tilework.core.text import format_label_list
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, ColumnSet
from tilework.io.inference.descriptive_columns import (
    find_text_column,
    has_unlike_numbers,
    is_identifier_column,
)
from tilework.io.inference.layout import has_list_columns
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.layouts.presence import PresenceRule


def parse_matrix(loaded: LoadedTable) -> ParsedInput:
    table, indices, names = loaded.table, loaded.item_columns, loaded.get_item_column_names()
    loaded.options.reject_options(["split"], "a matrix")
    if has_list_columns(loaded.columns, indices):
        raise InputError(
            f"{table.source} has a column of lists; pass ", Suggestion("layout", "baskets")
        )
    columns, rule = loaded.get_selected_columns(), PresenceRule(loaded.options)
    _reject_leading_identifiers(loaded)
    unknown_cells = loaded.get_selected_unknown()
    _validate_cells(loaded, columns, rule, 0 if unknown_cells is None else unknown_cells.nnz)
    ones, column_indices = columns.find_cells(indices, rule.is_present)
    is_item = np.zeros(len(table.names), np.bool_)
    is_item[indices] = True
    if not loaded.is_selected.all():  # An item that only removed rows contain is removed too.
        removed = loaded.get_removed_columns()
        is_item[removed.find_cells(indices, rule.is_present).column_indices] = False
        is_item[column_indices] = True
        names = [name for index, name in zip(indices, names, strict=True) if is_item[index]]
    codes = (np.cumsum(is_item, dtype=np.int32) - 1)[column_indices]
    nonzeros = Cells(codes, names, columns.record_count, ones.get_record_indices())
    unknown = None
    if unknown_cells is not None:
        unknown = Cells.from_matrix(unknown_cells[:, is_item[indices]], names)
    return loaded.build_input("a matrix", nonzeros, has_item_order=True, unknown=unknown)


def _validate_cells(
    loaded: LoadedTable, columns: ColumnSet, rule: PresenceRule, unknown_count: int
) -> None:
    table, indices = loaded.table, loaded.item_columns

    def locate_value(value: Any) -> str:
        column_index = columns.find_cells(indices, lambda x: x == value).column_indices[0]
        return f"the column {table.get_name(int(column_index))!r} of {table.source}"

    values = columns.get_values(indices)
    marks = rule.validate_values(values, locate_value)
    has_one_value = bool(marks) and len({str(value).casefold() for value in values - {None}}) == 1
    if not marks or (has_one_value and not unknown_count):
        return
    filled = columns.find_cells(indices, lambda _: True)
    known_count = columns.record_count * len(indices) - unknown_count
    if has_one_value and len(filled.column_indices) < known_count:  # Some known cell is empty.
        return
    # Several values may be kinds of presence, but also presence and absence, or a description.
    if (text_column := find_text_column(filled)) is not None:
        example = min(columns.get_values([text_column]) - {None}, key=str)
        raise rule.build_value_error(example, values, locate_value)
    if 2 * len(filled.column_indices) > known_count:
        raise rule.build_value_error(marks[0], values, locate_value)
    logger.warning(
        Message(
            f"Read the marks {format_label_list(marks)} as ones; ",
            Parameter("present"),
            " chooses among them.",
        )
    )


def _reject_leading_identifiers(loaded: LoadedTable) -> None:
    table, indices, options = loaded.table, loaded.item_columns, loaded.options
    if not (indices and options.infer_row_names) or options.present:
        return
    has_row_names = loaded.row_labels is not None
    if is_identifier_column(table, loaded.columns, indices[0]):
        as_item = Message("rename it")
    elif has_unlike_numbers(loaded.columns, indices) and not (has_row_names and options.min_value):
        as_item = (
            Message("set ", Parameter("min_value"), " above 0")
            if has_row_names
            else Message("pass ", Suggestion("row", False))
        )
    else:
        return
    example = loaded.columns.get_column(indices[0]).labels[0]
    raise InputError(
        f"the column {table.get_name(indices[0])!r} of {table.source} has values such as "
        f"{example!r} that are unlike the other cells; if it describes the rows, list it in ",
        options.get_parameter("row"),
        " with any other such column; if it is an item, ",
        as_item,
    )

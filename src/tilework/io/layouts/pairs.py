"""The layout with a record per row and item."""

from collections.abc import Hashable
from dataclasses import replace
from functools import reduce

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.text import format_count
from tilework.core.transactions import Labels
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, Table
from tilework.io.filters.records import load_filtered_columns, report_removed_rows
from tilework.io.inference.list_cells import find_list_separator
from tilework.io.inference.row_names import find_index_columns
from tilework.io.layouts.lists import explode_lists, get_column_splits
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.options import ReadOptions

_MIN_RECURRING_SHARE = 0.3


def parse_pairs(table: Table, options: ReadOptions) -> ParsedInput:
    table = table.add_constant_columns(options.partition_values)
    row_columns, item_columns = find_pair_columns(table, options)
    name_keys = [] if options.item_name is None else [options.item_name]
    name_columns = [table.find_column(key, Parameter("item_name", key)) for key in name_keys]
    indices = [*row_columns, *item_columns, *name_columns]
    columns, is_selected, _ = load_filtered_columns(table, indices, options)
    splits = get_column_splits(table, item_columns, options)

    def get_selected_column(index: int) -> Cells:
        return columns.get_column(index).select_records(is_selected)

    def explode_column(column: Cells, index: int) -> Cells:
        if index in row_columns and not splits.get(index):
            return column
        return explode_lists(column, splits.get(index), options, table.is_text)

    items = _combine_columns([explode_column(get_selected_column(i), i) for i in item_columns])
    item_names = (
        _find_item_names(items, get_selected_column(*name_columns), options)
        if name_columns
        else None
    )
    details = [f"items from {_describe_columns(table, item_columns)}"]
    details += [f"shown by {table.get_name(index)}" for index in name_columns]
    item_title = str(table.get_name(item_columns[-1]))
    if not row_columns:
        if not items.is_multivalued:
            raise InputError(
                options.get_parameter("item"),
                " needs ",
                Parameter("row"),
                " too, or ",
                Parameter("split"),
                f" if its cells contain lists; {table.source} has {table.describe_columns()}",
            )
        loaded = LoadedTable(table, options, columns, item_columns, is_selected, table.row_labels)
        parsed = loaded.build_input("baskets", items, has_item_order=False)
        return parsed._replace(column_names=("", item_title)).prepend_details(f"with {details[0]}")

    rows = _combine_columns([explode_column(columns.get_column(i), i) for i in row_columns])
    nonzeros, row_labels = _join_pairs(rows, items, is_selected, options.keep_empty_rows)
    if options.split == () and not items.is_multivalued:
        _reject_unsplit_lists(nonzeros)
    details[0] = f"with rows from {_describe_columns(table, row_columns)} and {details[0]}"
    # With several columns, as a customer and a date, a row is neither.
    titles = str(table.get_name(row_columns[0])) if len(row_columns) == 1 else "", item_title
    return ParsedInput(
        "pairs", nonzeros, row_labels, tuple(details), item_names=item_names, column_names=titles
    )


def find_pair_columns(table: Table, options: ReadOptions) -> tuple[list[int], list[int]]:
    """The columns of the row and of the item. In a table of two, neither has to be named."""
    row, item = options.get_parameter("row"), options.get_parameter("item")
    rows = list(dict.fromkeys(table.find_column(key, row) for key in options.row))
    items = list(dict.fromkeys(table.find_column(key, item) for key in options.item))
    for index in set(rows).intersection(items):
        name = table.get_name(index)
        raise InputError(row, " and ", item, f" both name {name!r}; choose different columns")
    if items:
        return rows, items
    others = [index for index in range(len(table.names)) if index not in rows]
    required_count = 1 if rows else 2
    if len(others) > required_count:
        others = others[len(find_index_columns(table, others)) :]
    if len(others) != required_count:
        raise InputError(
            "pairs need ",
            row,
            " and ",
            item,
            f" to name their columns; {table.source} has {table.describe_columns()}",
        )
    return rows or others[:1], others[-1:]


def _describe_columns(table: Table, indices: list[int]) -> str:
    names = " and ".join(str(table.get_name(index)) for index in indices)
    return names if table.has_header else f"column {names}"


def _join_pairs(
    all_rows: Cells, items: Cells, is_selected: Array, keep_empty_rows: bool
) -> tuple[Cells, Labels]:
    """The nonzeros and the row labels. `items` has only the selected records."""
    all_rows, items = all_rows.drop_empty_cells(), items.drop_empty_cells()
    rows = all_rows.select_records(is_selected, drop_labels=False)
    if rows.record_indices is not None or items.record_indices is not None:
        rows, items = _align_cells(rows, items)
        items = items.drop_unused_labels()
        paired_count = np.count_nonzero(items.count_cells_per_record())
        if skipped_count := items.record_count - int(paired_count):
            logger.warning(
                f"Skipped {format_count(skipped_count, 'record')} with an empty row or item."
            )
    if rows is not all_rows and not keep_empty_rows:
        rows = rows.drop_unused_labels()
        report_removed_rows(len(all_rows.labels) - len(rows.labels), len(all_rows.labels))
    return Cells(items.codes, items.labels, len(rows.labels), rows.codes), rows.labels


def _reject_unsplit_lists(nonzeros: Cells) -> None:
    """One record per row, with a cell such as "tea,jam", suggests that the cell is the basket."""
    if len(nonzeros.codes) == nonzeros.record_count > 1:
        evidence = find_list_separator(nonzeros, ",;|")
        if not evidence:
            return
        is_like_name = not evidence.has_varying_lengths and evidence.example.count(",") == 1
        is_common = evidence.cell_share >= 0.5 and not is_like_name  # As in "Ng, A".
        if is_common or evidence.recurring_share >= _MIN_RECURRING_SHARE:
            raise evidence.build_error()


def _find_item_names(items: Cells, names: Cells, options: ReadOptions) -> dict[Hashable, Hashable]:
    """For each code, the name in most of its records. A tie goes to the first."""
    if items.is_multivalued or names.contains_lists():
        raise InputError(
            options.get_parameter("item_name"),
            " needs one item and one name in each record, and no lists",
        )
    pairs = _combine_columns([items, names])
    by_count = np.argsort(-np.bincount(pairs.codes), kind="stable")
    return dict(pairs.labels[code] for code in by_count[::-1].tolist())


def _combine_columns(columns: list[Cells]) -> Cells:
    """One column whose labels are tuples. A record with an empty part gets no cell."""
    if len(columns) == 1:
        return columns[0]
    parts = [column.map_labels(lambda label: (label,)).drop_empty_cells() for column in columns]
    return reduce(_concatenate_tuples, parts)


def _concatenate_tuples(left: Cells, right: Cells) -> Cells:
    from tilework.io.columns.arrow import encode_integers

    is_multivalued = left.is_multivalued or right.is_multivalued
    if left.record_indices is not None or right.record_indices is not None:
        left, right = _align_cells(left, right)
    width = len(right.labels)
    keys = encode_integers(left.codes.astype(np.int64) * width + right.codes)
    labels = [left.labels[key // width] + right.labels[key % width] for key in keys.labels]
    return replace(left, codes=keys.codes, labels=labels, is_multivalued=is_multivalued)


def _align_cells(left: Cells, right: Cells) -> tuple[Cells, Cells]:
    """Each cell of one column beside each cell of the other in the same record."""
    left_indices, right_indices = right.join_records(left.get_record_indices())
    return left.select_cells(left_indices), right.select_cells(right_indices)

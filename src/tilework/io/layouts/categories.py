"""The layout with a column per attribute, whose items are `column=value`."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter
from tilework.core.transactions import MAX_NONZEROS
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells
from tilework.io.columns.unknown_cells import find_matching_records
from tilework.io.inference.column_names import is_column_name
from tilework.io.inference.row_names import is_numeric_column
from tilework.io.labels import argsort_naturally, fold_name, format_value
from tilework.io.layouts.bins import Edges, choose_edges, cut_column
from tilework.io.layouts.lists import explode_lists, get_column_splits
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.values import parse_boolean


def parse_categories(loaded: LoadedTable) -> ParsedInput:
    table, options, columns = loaded.table, loaded.options, loaded.get_selected_columns()
    splits = get_column_splits(table, loaded.item_columns, options)
    names = loaded.get_item_column_names()
    unknown_cells = loaded.get_selected_unknown()
    items, unknown_records = [], []
    edges = choose_edges(
        dict(zip(names, map(columns.get_column, loaded.item_columns), strict=True)),
        options,
        table.source,
    )
    for index, name, records in zip(
        loaded.item_columns, names, _list_records(unknown_cells, len(names)), strict=True
    ):
        # Unquoted brackets are intervals here, as in "[1, 5]".
        column = explode_lists(
            columns.get_column(index), splits.get(index), options, table.is_text, needs_quotes=True
        )
        if options.unknown and column.is_multivalued:  # An element of a list may be a mark.
            marks = set(filter(options.is_unknown, column.get_distinct_values()))
            records = np.union1d(records, find_matching_records(column, marks.__contains__))
            column = column.clear_values(marks)
        cells = _label_values(column, name, edges.get(name))
        # An item that only removed rows contain is removed too.
        is_empty = not len(cells.codes) and not loaded.is_selected.all()
        if not (is_empty and any(map(parse_boolean, loaded.columns.get_values([index])))):
            items.append(cells)
            unknown_records.append(records)
    nonzeros = Cells.concatenate(items, columns.record_count)
    unknown = _expand_unknown(items, unknown_records, table.source)
    parsed = loaded.build_input("categories", nonzeros, has_item_order=True, unknown=unknown)
    return parsed._replace(bin_edges=tuple(edges.items()))


def is_first_column_binned(loaded: LoadedTable) -> bool:
    """A numeric column to cut is a measurement, even if its values all differ."""
    bins, name = loaded.options.bins, loaded.get_item_column_names()[0]
    if isinstance(bins, tuple):
        return any(fold_name(key) == fold_name(name) for key, _ in bins)
    first = loaded.columns.get_column(loaded.item_columns[0])
    return bool(bins) and not is_column_name(name) and is_numeric_column(first)


def _list_records(cells: Matrix | None, column_count: int) -> list[Array]:
    """For each column of `cells`, its records."""
    if cells is None or not column_count:
        return [np.zeros(0, np.int32)] * column_count
    by_column = cells.tocsc()
    return np.split(by_column.indices, by_column.indptr[1:-1])


def _expand_unknown(items: list[Cells], unknown_records: list[Array], source: str) -> Cells | None:
    """In a record whose value is unknown, all items of that column are."""
    pairs = [(cells, r) for cells, r in zip(items, unknown_records, strict=True) if len(r)]
    if not pairs:
        return None
    cell_count = sum(len(cells.labels) * len(records) for cells, records in pairs)
    if cell_count > MAX_NONZEROS:
        raise InputError(
            Parameter("unknown"),
            f" gives {source} {cell_count:,} unknown cells, which exceeds the limit of "
            f"{MAX_NONZEROS:,}; drop the columns that have many distinct values",
        )
    columns = [
        Cells(
            np.tile(np.arange(len(cells.labels), dtype=np.int32), len(records)),
            cells.labels,
            cells.record_count,
            np.repeat(records, len(cells.labels)),
        )
        for cells, records in pairs
    ]
    return Cells.concatenate(columns, items[0].record_count)


def _label_values(column: Cells, name: Hashable, edges: Edges | None) -> Cells:
    """A Boolean column gives the one item `name`."""
    values = column.get_distinct_values()
    if (
        not edges
        and values
        and not column.is_multivalued
        and None not in map(parse_boolean, values)
    ):
        ones = column.map_labels(lambda x: name if parse_boolean(x) else None).drop_empty_cells()
        return replace(ones, labels=[name])
    cells = column.drop_empty_cells()
    cells = (
        cut_column(cells, edges) if edges else cells.reorder_labels(argsort_naturally(cells.labels))
    )
    return replace(cells, labels=[f"{name}={format_value(value)}" for value in cells.labels])

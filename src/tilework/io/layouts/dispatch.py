"""Apply the requested or the inferred layout to a table."""

from dataclasses import replace

from tilework.io.assembly import ParsedInput
from tilework.io.columns import Table
from tilework.io.inference.layout import build_loaded_layout_error, infer_layout, is_padded_baskets
from tilework.io.inference.row_names import (
    find_identifier_column,
    find_index_columns,
    find_name_column,
)
from tilework.io.layouts.baskets import parse_basket_columns
from tilework.io.layouts.categories import is_first_column_binned, parse_categories
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.layouts.margins import drop_totals
from tilework.io.layouts.matrix import parse_matrix
from tilework.io.layouts.pairs import parse_pairs
from tilework.io.options import ReadOptions


def parse_table(table: Table, options: ReadOptions) -> ParsedInput:
    if options.layout == "pairs":
        return parse_pairs(table, options)
    loaded = load_table(table, options)
    if options.layout in ("categories", "baskets"):
        if _needs_row_names(loaded) and not is_first_column_binned(loaded):
            filled = loaded.drop_blank_records()
            identifier = find_identifier_column(
                table, filled.columns, filled.get_marked_columns(), loaded.item_columns
            )
            loaded = loaded.name_rows(identifier)
        parse = parse_categories if options.layout == "categories" else parse_basket_columns
        return parse(loaded)
    if parsed := parse_matrix_or_lists(loaded):
        return parsed
    for candidate in loaded, _infer_row_names(loaded):
        if is_padded_baskets(table, candidate.columns, candidate.item_columns):
            return parse_basket_columns(candidate)
    raise build_loaded_layout_error(table, loaded.columns, loaded.item_columns, options)


def load_table(table: Table, options: ReadOptions) -> LoadedTable:
    """Load all columns. An index that pandas or R wrote is never an item."""
    loaded = LoadedTable.load(table, options)
    index_columns = find_index_columns(table, loaded.item_columns)
    indexed = loaded.name_rows(index_columns if options.infer_row_names else [])
    return replace(loaded, item_columns=indexed.item_columns) if options.row else indexed


def parse_matrix_or_lists(loaded: LoadedTable) -> ParsedInput | None:
    """The table as a matrix or as one column of lists. `None` if it is evidently neither."""
    named = drop_totals(_infer_row_names(loaded))
    layout = loaded.options.layout or infer_layout(named.table, named.columns, named.item_columns)
    if layout is None:
        return None
    return parse_matrix(named) if layout == "matrix" else parse_basket_columns(named)


def _infer_row_names(loaded: LoadedTable) -> LoadedTable:
    if not _needs_row_names(loaded):
        return loaded
    filled = loaded.drop_blank_records()
    names = find_name_column(
        loaded.table,
        filled.columns,
        filled.get_marked_columns(),
        loaded.item_columns,
        loaded.options,
    )
    return loaded.name_rows(names)


def _needs_row_names(loaded: LoadedTable) -> bool:
    """Row numbers from a written index give way to a column of names."""
    options, row_labels = loaded.options, loaded.row_labels
    if options.row or not options.infer_row_names or len(loaded.item_columns) < 2:
        return False
    if loaded.table.row_labels is not None:
        return isinstance(loaded.table.row_labels, range)
    return row_labels is None or all(str(label).isdecimal() for label in row_labels)

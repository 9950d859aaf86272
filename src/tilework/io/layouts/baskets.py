"""The layout with a record per row and an item per cell."""

from collections.abc import Sequence

from tilework.core.errors import InputError, Suggestion
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, Records, combine_row_labels
from tilework.io.layouts.lists import explode_lists, get_column_splits
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.options import ReadOptions


def parse_baskets(
    records: Records, options: ReadOptions, is_text: bool, name_columns: Sequence[Cells] = ()
) -> ParsedInput:
    """`records` contains only items. `name_columns` label the rows."""
    options.reject_unknown("baskets")
    options.reject_options(["where"], "baskets, which have no columns")
    cells = records.to_baskets().clear_values(options.get_missing_labels(is_text))
    nonzeros = explode_lists(cells, options.get_basket_split(), options, is_text)
    if not name_columns:
        return ParsedInput("baskets", nonzeros)
    detail = "each named by its " + ("leading cells" if len(name_columns) > 1 else "first cell")
    return ParsedInput("baskets", nonzeros, combine_row_labels(name_columns, is_text), (detail,))


def parse_named_baskets(records: Records, options: ReadOptions, is_text: bool) -> ParsedInput:
    """Baskets whose leading cells name the row, if `row` says so."""
    column_count = count_name_columns(options)
    name_columns = list(map(records.get_column, range(column_count)))
    return parse_baskets(records.drop_leading_columns(column_count), options, is_text, name_columns)


def count_name_columns(options: ReadOptions) -> int:
    if options.row != tuple(range(len(options.row))):
        raise InputError(
            options.get_parameter("row"),
            " can only give the leading cells of these baskets, as in ",
            Suggestion("row", 0),
            " or ",
            Suggestion("row", [0, 1]),
            f"; not {', '.join(map(repr, options.row))}",
        )
    return len(options.row)


def parse_basket_columns(loaded: LoadedTable) -> ParsedInput:
    """Baskets in the columns of a table."""
    table, options, columns = loaded.table, loaded.options, loaded.get_selected_columns()
    options.reject_unknown("baskets")
    splits = get_column_splits(table, loaded.item_columns, options)
    item_columns = [
        explode_lists(columns.get_column(index), splits.get(index), options, table.is_text)
        for index in loaded.item_columns
    ]
    filled = [column.drop_empty_cells() for column in item_columns]
    nonzeros = Cells.concatenate(filled, columns.record_count)
    return loaded.build_input("baskets", nonzeros, has_item_order=False)

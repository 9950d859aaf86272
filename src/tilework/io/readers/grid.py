"""Records of a text file or a sheet, as a table or as baskets."""

from itertools import chain, filterfalse

from tilework.core.errors import NoRowsError
from tilework.io.assembly import ParsedInput
from tilework.io.inference.basket_header import BasketHeader, find_basket_header, has_basket_title
from tilework.io.inference.header import find_header
from tilework.io.inference.layout import build_layout_error, build_loaded_layout_error
from tilework.io.inference.list_literals import is_list_literal
from tilework.io.inference.sample import Sample, get_filled_width
from tilework.io.inference.table_shape import (
    has_many_booleans,
    has_names_above_numbers,
    may_be_table,
)
from tilework.io.labels import fold_name
from tilework.io.layouts import load_table, parse_matrix_or_lists
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.options import ReadOptions
from tilework.io.readers.grid_baskets import parse_grid_baskets
from tilework.io.readers.grid_protocol import Grid
from tilework.io.readers.grid_table import build_grid_table, finish_grid_table, parse_grid_table
from tilework.io.values import is_missing_mark, parse_boolean


def parse_grid(grid: Grid, options: ReadOptions, is_basket_file: bool = False) -> ParsedInput:
    """`is_basket_file` is for a file whose suffix says that it contains baskets."""
    if len(grid.sample) <= bool(options.header):
        raise NoRowsError(f"{grid.source} is empty: it has no rows to read")
    if options.layout not in (None, "baskets"):
        return parse_grid_table(grid, options)
    loaded = None
    if options.layout is None and _may_be_matrix_or_lists(grid.sample, options, is_basket_file):
        header = find_header(grid.sample, options)
        loaded = load_table(build_grid_table(grid, header, options), options)
        if parsed := parse_matrix_or_lists(loaded):
            return finish_grid_table(parsed, grid, header)
    may_have_title = options.header is not False and not is_basket_file
    title_count = int(may_have_title and has_basket_title(grid.sample, grid.isolated_title))
    sample = grid.sample[title_count:]
    basket_header = find_basket_header(sample, options)
    if (
        is_basket_file
        and basket_header
        and basket_header.is_ambiguous
        and basket_header.is_numbered
    ):
        basket_header = None  # FIMI files often number their items in order of appearance.
    if options.get_header_names() and not _has_requested_names(basket_header, options):
        return parse_grid_table(grid, options)
    if options.layout is None and _may_be_table(sample, basket_header, is_basket_file):
        raise _build_layout_error(grid, options, loaded)
    options.reject_unknown("baskets")
    return parse_grid_baskets(grid, options, title_count, basket_header, is_basket_file)


def _may_be_matrix_or_lists(sample: Sample, options: ReadOptions, is_basket_file: bool) -> bool:
    """Whether the sample makes it worthwhile to load all records as a table."""
    has_lists = any(is_list_literal(cell) for record in sample[-5:] for cell in record[:20])
    if not (options.unknown or has_lists or has_many_booleans(sample)):
        return False
    header = find_header(sample, options)
    body = sample[header.record_count :]
    lengths = set(map(len, body))
    if not lengths or max(lengths) < 2 + is_basket_file:
        return False
    cells = {cell for record in body for cell in record[1:]} if is_basket_file else ()
    if None in map(parse_boolean, filterfalse(options.is_unknown, cells)):
        return False
    if header.names is None:
        return len(lengths) == 1
    return max(map(get_filled_width, body)) <= len(header.names)


def _has_requested_names(header: BasketHeader | None, options: ReadOptions) -> bool:
    """Whether `row` names the columns that the header sets apart from the items."""
    leading = header.names[: header.name_column_count] if header else []
    is_leading = set(map(fold_name, options.row)) <= set(map(fold_name, leading))
    return (
        is_leading
        and not (header and header.is_ambiguous)
        and list(options.row) == options.get_header_names()
    )


def _may_be_table(sample: Sample, header: BasketHeader | None, is_basket_file: bool) -> bool:
    if header and header.is_ambiguous and not header.is_numbered:
        header = None
    body = sample if header is None else [r[header.name_column_count :] for r in sample[1:]]
    body = list(filter(any, body))
    if header and header.is_numbered and body:
        # Columns without meaningful names that are filled from the left, to varying lengths.
        items = [["" if is_missing_mark(cell) else cell for cell in record] for record in body]
        widths = list(map(get_filled_width, items))
        has_gaps = any("" in record[:width] for record, width in zip(items, widths, strict=True))
        if not has_gaps and widths.count(max(widths)) < 0.9 * len(body):
            return False
    return bool(body) and (has_names_above_numbers if is_basket_file else may_be_table)(body)


def _build_layout_error(grid: Grid, options: ReadOptions, loaded: LoadedTable | None) -> Exception:
    if loaded is not None:
        return build_loaded_layout_error(loaded.table, loaded.columns, loaded.item_columns, options)
    header = find_header(grid.sample, options)
    table = build_grid_table(grid, header, options)
    body = grid.sample[header.record_count :]
    return build_layout_error(table, body, chain.from_iterable(body), options)

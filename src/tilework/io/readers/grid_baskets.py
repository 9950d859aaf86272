"""The records of a text file or a sheet as baskets."""

import re
from dataclasses import replace

import numpy as np

from tilework.core.errors import InputError, Message, Suggestion, logger
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, Records
from tilework.io.inference.basket_header import BasketHeader, may_be_unknown_header
from tilework.io.inference.leading_column import (
    ColumnKind,
    Strength,
    has_prefixed_first_cells,
    inspect_leading_column,
    is_size_column,
)
from tilework.io.inference.list_cells import find_list_separator, has_list_literals
from tilework.io.inference.sample import describe_records
from tilework.io.labels import fold_name
from tilework.io.layouts import count_name_columns, parse_baskets
from tilework.io.options import ReadOptions
from tilework.io.readers.grid_protocol import Grid, build_header_error, report_titles

_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0)?")
_PADDING_MARKS = {"na", "nan", "null", "none", "<na>"}


def parse_grid_baskets(
    grid: Grid,
    options: ReadOptions,
    title_count: int,
    header: BasketHeader | None,
    is_basket_file: bool,
) -> ParsedInput:
    if header and header.is_ambiguous:
        raise build_header_error(grid, title_count)
    body = grid.sample[title_count + (header is not None) :]
    if options.infer_row_names and has_prefixed_first_cells(body):
        raise InputError(
            f"each basket in {grid.source} may start with a name and an item in one cell: "
            f"{describe_records(body)}; put the separator between the two, or pass ",
            Suggestion("row", False),
            " if that cell is an item",
        )
    report_titles(grid, title_count)
    records = grid.load_records(title_count + (header is not None))
    if header:  # Joined files repeat the header.
        is_header = records.find_equal_records([name or None for name in header.names])
        records = records.select_records(~is_header)
    records = _clear_padding(records, is_numbered=bool(header and header.is_numbered))
    records, name_columns = _split_declared_columns(records, header, options)
    while options.infer_row_names and (leading := inspect_leading_column(records, is_basket_file)):
        if leading.strength == Strength.WEAK and (is_basket_file or options.layout or options.row):
            break
        if leading.strength != Strength.CONCLUSIVE:
            raise _build_leading_column_error(grid, title_count, leading.kind, len(name_columns))
        logger.warning(
            f"Each basket starts with {leading.kind.value}, which is not read as an item."
        )
        if leading.kind != ColumnKind.SIZE and not options.row:
            name_columns.append(records.get_column(0))
        records = records.drop_leading_columns(1)
    if options.split == () and records.count_filled_cells().max(initial=0) == 1:
        options = _infer_split(records.cells, "" if name_columns else grid.separator, options)
    parsed = parse_baskets(records, options, is_text=True, name_columns=name_columns)
    parsed = parsed._replace(nonzeros=parsed.nonzeros.drop_empty_cells())
    if not header and options.header is None and may_be_unknown_header(parsed.nonzeros):
        raise build_header_error(grid, title_count)
    return parsed._replace(details=(*parsed.details, *["below a header"] * bool(header)))


def _split_declared_columns(
    records: Records, header: BasketHeader | None, options: ReadOptions
) -> tuple[Records, list[Cells]]:
    """Separate the items from the leading columns that `row` or the header declares."""
    leading_count = header.name_column_count if header and options.infer_row_names else 0
    if header and options.get_header_names():
        names = list(map(fold_name, header.names))
        indices = [names.index(fold_name(key)) for key in options.row]
    else:
        indices = list(range(count_name_columns(options)))
    leading_count = max(leading_count, len(indices))
    if leading_count and not indices:
        ends_in_size = is_size_column(records.drop_leading_columns(leading_count - 1))
        indices = list(range(leading_count - ends_in_size))
    return records.drop_leading_columns(leading_count), list(map(records.get_column, indices))


def _clear_padding(records: Records, is_numbered: bool) -> Records:
    """Undo the padding of a data frame: R writes NA, and pandas turns 5 into 5.0 beside NaN."""
    if not records.record_count or records.lengths.min() < records.lengths.max():
        return records
    cells, shape = records.cells, (records.record_count, -1)
    marks = {x for x in cells.labels if x is not None and x.casefold() in _PADDING_MARKS}
    if marks:
        is_mark = cells.match_labels(marks.__contains__).reshape(shape)
        is_trailing = (is_mark[:, :-1] <= is_mark[:, 1:]).all()
        is_repeated = np.count_nonzero(is_mark, axis=1).max() > 1  # No basket repeats an item.
        cells = cells.clear_values(marks) if is_trailing and (is_numbered or is_repeated) else cells
    if None in cells.labels:
        matches = list(map(_WHOLE_NUMBER.fullmatch, cells.get_distinct_values()))
        if all(matches) and len({match[2] for match in matches if match}) == 2:
            cells = cells.map_labels(lambda label: label.removesuffix(".0"))
    return replace(records, cells=cells)


def _infer_split(cells: Cells, file_separator: str, options: ReadOptions) -> ReadOptions:
    """For records with one cell each, which may be a whole basket in quotes."""
    separators = file_separator if options.separator and file_separator else file_separator + ",;|"
    evidence = None if has_list_literals(cells) else find_list_separator(cells, separators)
    if evidence and evidence.is_conclusive:
        logger.warning(f"Read each cell as a list, separated by {evidence.separator!r}.")
        return replace(options, split=evidence.separator)
    if evidence and (evidence.recurring_share or evidence.cell_share >= 1 / 3):
        raise evidence.build_error()
    return options


def _build_leading_column_error(
    grid: Grid, title_count: int, kind: ColumnKind, position: int
) -> InputError:
    name_columns = list(range(position + 1)) if position else 0
    as_item = Message("move it") if position else Suggestion("row", False)
    return InputError(
        f"cell {position} of each basket in {grid.source} may be {kind.value}: "
        f"{describe_records(grid.sample[title_count:])}; pass ",
        Suggestion("row", name_columns),
        " if it is not an item, or ",
        as_item,
        " if it is",
    )

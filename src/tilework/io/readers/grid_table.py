"""The records of a text file or a sheet as a table."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, NoRowsError
from tilework.io.assembly import ParsedInput
from tilework.io.columns import ColumnList, ColumnSet, Records, Table
from tilework.io.inference.header import Header, find_header
from tilework.io.inference.sample import Record, format_record, get_filled_width
from tilework.io.layouts import parse_table
from tilework.io.options import ReadOptions
from tilework.io.readers.frames import build_column_table
from tilework.io.readers.grid_protocol import Grid, build_header_error, report_titles

_MAX_SEPARATE_COLUMN_COUNT = 200  # Each takes an Arrow array and a dictionary of its own.


def parse_grid_table(grid: Grid, options: ReadOptions) -> ParsedInput:
    header = find_header(grid.sample, options)
    if header.is_ambiguous:
        raise build_header_error(grid, header.title_count)
    if len(grid.sample) <= header.record_count:
        raise NoRowsError(f"{grid.source} is empty: it has no rows below its header")
    parsed = parse_table(build_grid_table(grid, header, options), options)
    return finish_grid_table(parsed, grid, header)


def open_named_columns(grid: Grid, options: ReadOptions, reports_titles: bool) -> Table:
    """For a table that must have a header, and may have no record below it."""
    if not grid.sample:
        raise NoRowsError(f"{grid.source} is empty: it has no rows to read")
    header = find_header(grid.sample, replace(options, header=True))
    report_titles(grid, header.title_count * reports_titles)
    if len(grid.sample) <= header.record_count:
        names = list(filter(None, header.names or []))
        return build_column_table(names, [[]] * len(names), grid.source, is_text=True)
    return build_grid_table(grid, header, options)


def finish_grid_table(parsed: ParsedInput, grid: Grid, header: Header) -> ParsedInput:
    """Report how the records above the data were read."""
    if header.is_ambiguous:
        raise build_header_error(grid, header.title_count)
    report_titles(grid, header.title_count)
    return parsed.prepend_details("with no header" if header.names is None else "")


def build_grid_table(grid: Grid, header: Header, options: ReadOptions) -> Table:
    loader = _ColumnLoader(grid, header, options)
    names = [name or None for name in loader.names] if header.names else range(loader.width)
    return Table(
        grid.source, names, loader.load_columns, is_text=True, has_blank_records=loader.keeps_blank
    )


class _ColumnLoader:
    """Loads the data records, without repeats of the header.

    Blank records are dropped too, unless empty cells are unknown.
    """

    def __init__(self, grid: Grid, header: Header, options: ReadOptions) -> None:
        self._grid, self._skip_count = grid, header.record_count
        self.keeps_blank = options.is_unknown("")
        self._prefers_columns = options.layout in ("pairs", "categories") and not self.keeps_blank
        self._body = grid.sample[header.record_count :] or [header.names or []]
        records = [header.names, *self._body] if header.names else self._body
        # Spreadsheets leave empty columns on both sides of a table.
        self._start = min(next(i for i, cell in enumerate(record) if cell) for record in records)
        self._end = max(map(get_filled_width, records))
        if header.names:
            self._end = min(self._end, len(header.names))
        elif self.keeps_blank or (not self._prefers_columns and self._has_blank_zeros(options)):
            self._start, self._end = 0, max(map(len, records))
        self.names: Record = header.names[self._start : self._end] if header.names else []
        self.width = self._end - self._start

    def load_columns(self, indices: Sequence[int]) -> ColumnSet:
        # One empty cell does not show that its record is blank.
        is_selective = self._prefers_columns and 1 < len(indices) <= _MAX_SEPARATE_COLUMN_COUNT
        return (is_selective and self._load_regular(indices)) or self._load_records()

    def _has_blank_zeros(self, options: ReadOptions) -> bool:
        """In a matrix of ones and empty cells, a column may be empty in the whole sample."""
        cells = {cell for record in self._body for cell in record}
        return all(map(options.is_unknown, cells - {"", "1"}))

    def _load_regular(self, indices: Sequence[int]) -> ColumnSet | None:
        margins = [*range(self._start), *range(self._end, mode(map(len, self._body)))]
        positions = [self._start + index for index in indices]
        loaded = self._grid.load_regular_columns(self._skip_count, positions + margins)
        if loaded is None or any(column.get_distinct_values() for column in loaded[len(indices) :]):
            return None
        columns = ColumnList(dict(zip(indices, loaded, strict=False)), loaded[0].record_count)
        is_skipped = _match_records(columns, dict.fromkeys(indices))
        if self.names:
            is_skipped |= _match_records(columns, {i: self.names[i] or None for i in indices})
        return columns.select_records(~is_skipped)

    def _load_records(self) -> Records:
        records = self._grid.load_records(self._skip_count, self.keeps_blank)
        self._reject_extra_cells(records)
        records = records.drop_leading_columns(self._start)
        if self.names:  # Joined files repeat the header.
            is_header = records.find_equal_records([name or None for name in self.names])
            records = records.select_records(~is_header)
        return records

    def _reject_extra_cells(self, records: Records) -> None:
        """An unquoted separator shifts the later cells of its record to the right."""
        is_long = records.lengths > self._end
        is_faulty = np.zeros(records.record_count, np.bool_)
        if self._start or is_long.any():
            positions = records.get_column_indices()
            is_outside = (positions < self._start) | (positions >= self._end)
            is_filled = records.cells.match_labels(bool)
            is_faulty = records.count_per_record(is_outside & is_filled) > 0
            # If the last column is often empty, the cell that is shifted out may be empty too.
            has_last = records.count_per_record(is_filled & (positions == self._end - 1)) > 0
            is_last_optional = not has_last[records.lengths == self._end].all()
            if self.names and self.width > 2 and is_last_optional:
                is_faulty |= is_long & has_last
        if is_faulty.any():
            record = records.get_record(int(is_faulty.argmax()))
            raise InputError(
                f"a record of {self._grid.source} has more cells than the table's {self.width} "
                f"columns: {format_record(record)}; put quotes around any cell "
                "that contains the separator, or give that column a name"
            )


def _match_records(columns: ColumnList, values: dict[int, str | None]) -> Array:
    """For each record, whether it has these values in these columns."""
    is_match = np.ones(columns.record_count, np.bool_)
    for index in sorted(values, key=lambda index: len(columns.get_column(index).labels)):
        column = columns.get_column(index)
        if values[index] not in column.labels:
            return np.zeros_like(is_match)
        is_match &= column.codes == column.labels.index(values[index])
    return is_match

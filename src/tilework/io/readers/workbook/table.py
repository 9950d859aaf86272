"""Combine calamine's values with a scan of the same sheet into a table of strings."""

from itertools import islice

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet

from tilework.io.readers.workbook.merges import fill_merged_ranges
from tilework.io.readers.workbook.scan import Position, SheetScan, format_column, format_position
from tilework.io.readers.workbook.values import Codes, DictionaryEncoder


def build_table(sheet: CalamineSheet, scan: SheetScan) -> tuple[pa.Table, dict[str, str]]:
    """The bounding box of the filled cells, and a description of each invalid value in it."""
    encoder = DictionaryEncoder()
    codes, (top, left) = _encode_cells(sheet, scan, encoder)
    ranges = sheet.merged_cell_ranges if scan.merged_ranges is None else scan.merged_ranges
    codes = fill_merged_ranges(codes, (top, left), ranges)

    rows, columns = np.flatnonzero(codes.any(axis=1)), np.flatnonzero(codes.any(axis=0))
    if not rows.size:
        return pa.Table.from_arrays([], []), {}
    codes = codes[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    top, left = top + int(rows[0]), left + int(columns[0])
    names = [format_column(left + index) for index in range(codes.shape[1])]
    table = pa.Table.from_arrays(encoder.decode_columns(codes), names)
    return table, _describe_invalid_values(codes, (top, left), encoder)


def _encode_cells(
    sheet: CalamineSheet, scan: SheetScan, encoder: DictionaryEncoder
) -> tuple[Codes, Position]:
    """The codes of the sheet's cells, and the position of the first."""
    # Formulas without a stored value may lie outside calamine's range.
    positions = [*scan.uncalculated_formulas, *filter(None, (sheet.start, sheet.end))] or [(0, 0)]
    rows, columns = zip(*positions, strict=True)
    top, left = min(rows), min(columns)
    codes = np.zeros((max(rows) - top + 1, max(columns) - left + 1), np.int32)
    if sheet.start:
        first_row, first_column = sheet.start
        # `iter_rows` yields the empty rows above the range, but not the columns left of it.
        records = islice(sheet.iter_rows(preserve_errors=True, empty_as_none=True), first_row, None)
        block = codes[first_row - top :, first_column - left :][: sheet.height, : sheet.width]
        block[:] = encoder.encode_rows(records, sheet.height, sheet.width)
    if encoder.time_codes:  # Calamine reports a date before the epoch as a time of day.
        for (row, column), date in scan.find_negative_dates().items():
            if codes[row - top, column - left] in encoder.time_codes:
                codes[row - top, column - left] = encoder[date]
    for (row, column), formula in scan.uncalculated_formulas.items():
        codes[row - top, column - left] = encoder[formula]
    return codes, (top, left)


def _describe_invalid_values(
    codes: Codes, origin: Position, encoder: DictionaryEncoder
) -> dict[str, str]:
    descriptions: dict[str, str] = {}
    if encoder.invalid_causes:
        is_invalid = np.zeros(len(encoder.texts), bool)
        is_invalid[list(encoder.invalid_causes)] = True
        rows, columns = np.nonzero(is_invalid[codes])
        _, first_indices = np.unique(codes[rows, columns], return_index=True)
        for index in np.sort(first_indices):
            row, column = int(rows[index]), int(columns[index])
            code, cell = codes[row, column], format_position(origin[0] + row, origin[1] + column)
            description = f"cell {cell} contains {encoder.invalid_causes[code]}"
            descriptions.setdefault(encoder.texts[code], description)
    return descriptions

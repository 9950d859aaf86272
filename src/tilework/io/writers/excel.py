"""Encode data frames as the sheets of a workbook, and reject what a sheet cannot store exactly."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from tilework.core.errors import InputError
from tilework.core.text import format_label_list

MAX_RECORD_COUNT = 1_048_575  # Records below the header.
_MAX_CELL_LENGTH = 32_767  # In UTF-16 code units.
_MAX_COLUMN_WIDTH = 100  # In characters, as are the next two.
_COLUMN_PADDING = 2
_FILTER_BUTTON_WIDTH = 2
_WIDTH_SAMPLE_RECORD_COUNT = 1000
_PREVIEW_WIDTH = 30  # Of a cell in an error message.
_COMPRESSION_LEVEL = 3
_CONTROL_CODES = *range(9), *range(11, 32), 0xFFFE, 0xFFFF
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(c): f"_x{c:04X}_" for c in _CONTROL_CODES
}
# Literal text in the form of such an escape sequence is protected by a further one,
# except where its last "_" is also the first of another escape sequence.
_AMBIGUOUS_ESCAPE = (
    r"_x[[:xdigit:]]{4}(_x[[:xdigit:]]{4})?[\x00-\x08\x0b-\x1f\uFFFE\uFFFF]"
    r"|(_x[[:xdigit:]]{4}){2}_"
)


def validate_record_count(path: Path, record_count: int) -> None:
    """Raise if `record_count` records exceed one sheet."""
    if record_count > MAX_RECORD_COUNT:
        raise _build_error(
            path, f"a sheet has at most {MAX_RECORD_COUNT:,} lines, and there are more"
        )


def validate_cells(path: Path, frame: pl.DataFrame) -> None:
    """Raise if a text cell is too long, or would read back as different text."""
    for texts in frame.select(pl.col(pl.String)):
        for text in texts.filter(texts.str.len_bytes() > _MAX_CELL_LENGTH):
            if len(text.encode("utf-16-le")) > 2 * _MAX_CELL_LENGTH:
                cause = f"exceeds a cell's limit of {_MAX_CELL_LENGTH:,} characters"
                raise _build_error(path, f"{format_label_list([text], _PREVIEW_WIDTH)} {cause}")
        if len(ambiguous := texts.filter(texts.str.contains(_AMBIGUOUS_ESCAPE))):
            preview = format_label_list([ambiguous[0]], _PREVIEW_WIDTH)
            raise _build_error(path, f"Excel would misread {preview}")


def _build_error(path: Path, cause: str) -> InputError:
    return InputError(f"cannot write {path}: {cause}; write .csv or .parquet instead")


def encode_workbook(sheets: Mapping[str, pl.DataFrame]) -> bytes:
    """The .xlsx file of frames that have passed `validate_record_count` and `validate_cells`.

    XlsxWriter takes microseconds for each cell, so it writes all but the records.
    """
    frames = {f"xl/worksheets/sheet{n}.xml": frame for n, frame in enumerate(sheets.values(), 1)}
    buffer = io.BytesIO()
    with (
        ZipFile(_build_empty_workbook(sheets)) as empty,
        ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as archive,
    ):
        for name in empty.namelist():
            content = empty.read(name)
            archive.writestr(
                name, _insert_records(content, frames[name]) if name in frames else content
            )
    return buffer.getvalue()


def _build_empty_workbook(sheets: Mapping[str, pl.DataFrame]) -> io.BytesIO:
    """With each sheet's header, column widths and filter."""
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as workbook:
        header_format = workbook.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, column in enumerate(frame.head(_WIDTH_SAMPLE_RECORD_COUNT)):
                cell_widths = column.cast(pl.String).str.len_chars()
                width = (
                    max([len(column.name) + _FILTER_BUTTON_WIDTH, *cell_widths]) + _COLUMN_PADDING
                )
                sheet.set_column(index, index, min(width, _MAX_COLUMN_WIDTH))
                sheet.write_string(0, index, column.name, header_format)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(frame), frame.width - 1)
    return buffer


def _insert_records(sheet: bytes, frame: pl.DataFrame) -> bytes:
    """Add SpreadsheetML rows (ECMA-376, 18.3.1.73) below the header."""
    from xlsxwriter.utility import xl_col_to_name, xl_range

    number = pl.int_range(2, pl.len() + 2).cast(pl.String)
    cells = (
        pl.format(
            f'<c r="{xl_col_to_name(index)}{{}}"{{}}', number, _encode_cells(pl.nth(index), dtype)
        )
        for index, dtype in enumerate(frame.dtypes)
    )
    rows = frame.select(
        pl.format('<row r="{}">{}</row>', number, pl.concat_str(cells, ignore_nulls=True))
    )
    dimension = f'<dimension ref="{xl_range(0, 0, len(frame), frame.width - 1)}"'.encode()
    head, end_tag, tail = re.sub(rb'<dimension ref="[^"]*"', dimension, sheet).partition(
        b"</sheetData>"
    )
    return b"".join([head, rows.to_series().str.join().item().encode(), end_tag, tail])


def _encode_cells(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """What follows a cell's reference. Text is never a formula. NaN gives null: an empty cell."""
    text = column.cast(pl.String)
    escaped = text.str.replace_all("_x[[:xdigit:]]{4}_", "_x005F$0").str.replace_many(_ESCAPES)
    text_cell = pl.format(' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', escaped)
    if not dtype.is_numeric():
        return text_cell
    number_cell = pl.format("><v>{}</v></c>", text)
    if not dtype.is_float():
        return number_cell
    return pl.when(column.is_finite()).then(number_cell).when(column.is_infinite()).then(text_cell)

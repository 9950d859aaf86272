"""Open a workbook, select a sheet and load it."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_label_list
from tilework.io.labels import fold_name
from tilework.io.readers.workbook.archive import Archive, validate_size
from tilework.io.readers.workbook.ods import scan_ods
from tilework.io.readers.workbook.scan import SheetScan
from tilework.io.readers.workbook.table import build_table
from tilework.io.readers.workbook.xlsb import XlsbScanner
from tilework.io.readers.workbook.xlsx import XlsxScanner

_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_CORRUPT_FILE_ERRORS = (
    CalamineError,
    EOFError,
    ExpatError,
    LookupError,
    OSError,
    OverflowError,
    ParseError,
    RuntimeError,  # An encrypted member, or an unknown compression method.
    ValueError,
    struct.error,
    zipfile.BadZipFile,
    zlib.error,
)


class Sheet(NamedTuple):
    """The bounding box of a sheet's filled cells.

    `table` has a string column for each sheet column, named by its letters, with null for an
    empty cell. `invalid_values` maps the text of each error and uncalculated formula in `table`
    to a phrase that names its first cell and the cause.
    """

    name: str
    table: pa.Table
    invalid_values: dict[str, str]


def load_sheet(content: bytes, sheet: str | int | None, source: str, max_bytes: int) -> Sheet:
    """Load the sheet with the name or index `sheet`, or else the only visible, nonempty one.

    `source` names the file in errors. `max_bytes` limits the workbook's decompressed size.
    """
    try:
        scan_sheet = cache(_create_scanner(content, source, max_bytes))
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            if sheet is None:
                index = _find_default_sheet(workbook, scan_sheet, source)
            else:
                index = _find_requested_sheet(workbook.sheet_names, sheet, source)
            name, scan = workbook.sheet_names[index], scan_sheet(index)
            scan.validate_extent(name, source)
            cells = workbook.get_sheet_by_index(index, load_merged_cells=scan.merged_ranges is None)
        return Sheet(name, *build_table(cells, scan))
    except InputError:
        raise
    except BaseException as error:
        # PyO3 raises a Rust panic as a BaseException whose class cannot be imported.
        if not isinstance(error, _CORRUPT_FILE_ERRORS) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{source} is not a workbook that can be read; unpack it if it is a ZIP archive, "
            "or save it again as .xlsx with no password"
        ) from error


def _create_scanner(content: bytes, source: str, max_bytes: int) -> Callable[[int], SheetScan]:
    """A function from a sheet index to its scan. Once it exists, calamine can open the file."""
    if content.startswith(_COMPOUND_FILE_SIGNATURE):
        from tilework.io.readers.workbook.xls import scan_xls  # No other format needs olefile.

        validate_size(len(content), max_bytes, source)
        sheets = scan_xls(content)
    else:
        archive = Archive(content, source, max_bytes)
        if name := _find_workbook_member(archive):
            scanner_type = XlsbScanner if name.endswith(".bin") else XlsxScanner
            return scanner_type(archive, name).scan_sheet
        sheets = scan_ods(archive)
    # Calamine allocates every sheet of these two formats when it opens the file.
    for name, scan in sheets:
        scan.validate_extent(name, source)
    return lambda index: sheets[index][1]


def _find_workbook_member(archive: Archive) -> str | None:
    """The name of the main member of an .xlsx or .xlsb file."""
    names = ["xl/workbook.xml", "xl/workbook.bin"]
    if "_rels/.rels" in archive:
        names[:0] = archive.read_relationships("", "/officeDocument").values()
    return next((name for name in names if name in archive), None)


def _find_default_sheet(
    workbook: CalamineWorkbook, scan_sheet: Callable[[int], SheetScan], source: str
) -> int:
    visible_indices = [
        index
        for index, metadata in enumerate(workbook.sheets_metadata)
        if metadata.visible == SheetVisibleEnum.Visible and metadata.typ == SheetTypeEnum.WorkSheet
    ]
    filled_indices = [index for index in visible_indices if not scan_sheet(index).is_empty]
    if len(filled_indices) > 1:
        names = format_label_list([workbook.sheet_names[index] for index in filled_indices], 400)
        raise InputError(
            f"{source} has several sheets; name one with ", Parameter("sheet"), f": {names}"
        )
    return (filled_indices or visible_indices or [0])[0]


def _find_requested_sheet(names: list[str], sheet: str | int, source: str) -> int:
    """A name takes precedence over an index, so that `sheet=2024` finds the sheet "2024"."""
    if str(sheet) in names:
        return names.index(str(sheet))
    folded_names = list(map(fold_name, names))
    if fold_name(str(sheet)) in folded_names:
        return folded_names.index(fold_name(str(sheet)))
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return sheet
    raise InputError(
        Parameter("sheet", sheet),
        f" names {sheet!r}, but {source} has {format_label_list(names, 400)}",
    )

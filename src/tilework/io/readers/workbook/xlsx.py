"""Scan the sheets of an .xlsx workbook (ECMA-376 SpreadsheetML).

Regular expressions are used because an XML parser in Python takes several times as long as
calamine takes to read the whole sheet.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from xml.etree import ElementTree

from tilework.io.readers.workbook.archive import Archive
from tilework.io.readers.workbook.scan import (
    MAX_CELLS,
    MAX_PADDING_RATIO,
    MAX_UNCHECKED_CELLS,
    InvalidValue,
    Position,
    SheetScan,
    describe_formula,
)

_NAMESPACE_PREFIX = re.compile(rb"<([\w.-]+:)?sheetData\b")
# These three capture an empty string unless the element starts with the usual `r` attribute.
_COLUMN_AFTER_Z = re.compile(rb'<c(?! r="[A-Z]\d)(?: r="([A-Z]{2,3})\d|[\s/>])')
_COLUMN_LETTERS = re.compile(rb'<c(?: r="([A-Z]{1,3})\d|[\s/>])')
_ROW_NUMBER = re.compile(rb'<row(?: r="(\d+)"|[\s/>])')
_ROW_OR_CELL = re.compile(rb"<(row)\b([^<>]*)>|<c\b([^<>]*?)(?:/>|>(.*?)(?:</c\s*>|\Z))", re.DOTALL)
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
_CONTENT = re.compile(rb"<(?:v(?:\s[^<>/]*)?>[^<]|is\b|f\b)")
_FORMULA_START = re.compile(rb"<f\b")
_FORMULA = re.compile(rb"<f\b[^<>]*>([^<]*)")
_VALUE = re.compile(rb"<v\b[^<>]*>\s*([^<]*)")
_STRING_TYPE = re.compile(rb"""\st\s*=\s*["']str["']""")


class XlsxScanner:
    def __init__(self, archive: Archive, workbook_name: str) -> None:
        self._archive = archive
        workbook = ElementTree.fromstring(archive.read_member(workbook_name))
        targets = archive.read_relationships(workbook_name)
        self._member_names = [
            next((targets.get(id_, "") for key, id_ in sheet.items() if key.endswith("}id")), "")
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
        ]
        self._needs_recalculation = _has_flag(workbook, "calcPr", "fullCalcOnLoad")
        is_1904 = _has_flag(workbook, "workbookPr", "date1904")
        self._epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
        archive.validate_members(self._member_names)

    def scan_sheet(self, index: int) -> SheetScan:
        xml = self._read_sheet(index)
        scan = SheetScan(
            is_empty=_CONTENT.search(xml) is None,
            merged_ranges=None if b"mergeCell" in xml else [],  # Saves calamine a second pass.
            find_negative_dates=lambda: self._find_negative_dates(index),
        )
        cell_count = _bound_cell_count(xml)
        if cell_count is None or not _is_small_or_dense(cell_count, xml):
            for position, _, body in _iterate_cells(xml):
                if _CONTENT.search(body):
                    scan.add_cell(*position)
        if _FORMULA_START.search(xml):
            cells = _iterate_cells(xml) if cell_count is None else _find_cells(xml, _FORMULA_START)
            scan.uncalculated_formulas = self._find_uncalculated_formulas(cells)
        return scan

    def _read_sheet(self, index: int) -> bytes:
        """The XML of a sheet, without a namespace prefix on its elements."""
        xml = self._archive.read_member(self._member_names[index])
        match = _NAMESPACE_PREFIX.search(xml)
        if match and match[1]:
            return xml.replace(b"<" + match[1], b"<").replace(b"</" + match[1], b"</")
        return xml if match else b""

    def _find_uncalculated_formulas(
        self, cells: Iterator[tuple[Position, bytes, bytes]]
    ) -> dict[Position, InvalidValue]:
        formulas: dict[Position, InvalidValue] = {}
        zero_formulas: dict[Position, bytes] = {}
        # XlsxWriter stores 0 for every formula and requests recalculation, which Excel does not
        # when it saves. One other stored value shows that the writer did calculate.
        has_placeholders = self._needs_recalculation
        for position, attributes, body in cells:
            if not (formula := _FORMULA.search(body)):
                continue
            value = _VALUE.search(body)
            if value and value[1] == b"0":
                if has_placeholders:
                    zero_formulas[position] = formula[1]
            elif (value and (value[1] or _STRING_TYPE.search(attributes))) or b"<is" in body:
                has_placeholders = False
            else:
                formulas[position] = describe_formula(_decode_formula(formula[1]))
        if has_placeholders:
            for position, text in zero_formulas.items():
                formulas[position] = describe_formula(_decode_formula(text), is_placeholder=True)
        return formulas

    def _find_negative_dates(self, index: int) -> dict[Position, object]:
        """Each negative number as the date that it is in a cell with a date format."""
        xml = self._read_sheet(index)
        dates: dict[Position, object] = {}
        if b"<v>-" in xml:
            is_regular = _bound_cell_count(xml) is not None
            cells = _find_cells(xml, re.compile(b"<v>-")) if is_regular else _iterate_cells(xml)
            for position, _, body in cells:
                if (value := _VALUE.search(body)) and value[1].startswith(b"-"):
                    with suppress(ValueError, OverflowError):  # Text, or not in the calendar.
                        milliseconds = round(float(value[1]) * 86_400_000)
                        dates[position] = self._epoch + timedelta(milliseconds=milliseconds)
        return dates


def _has_flag(workbook: ElementTree.Element, tag: str, attribute: str) -> bool:
    return any(
        element.get(attribute) in ("1", "true") for element in workbook.iterfind("{*}" + tag)
    )


def _bound_cell_count(xml: bytes) -> int | None:
    """An upper bound on the bounding box, or None unless all rows and cells state a position."""
    rows = _ROW_NUMBER.findall(xml)
    if not rows or b"" in rows:
        return None
    height = max(map(int, rows))
    # Not capturing the first 26 columns is faster, and is precise enough unless the sheet is tall.
    is_tall = 26 * height > MAX_UNCHECKED_CELLS
    columns = set((_COLUMN_LETTERS if is_tall else _COLUMN_AFTER_Z).findall(xml))
    if b"" in columns:
        return None
    return height * (max(map(_parse_column, columns), default=25) + 1)


def _is_small_or_dense(cell_count: int, xml: bytes) -> bool:
    """Whether `SheetScan.validate_extent` is certain to accept a box of `cell_count` cells."""
    if cell_count <= MAX_UNCHECKED_CELLS:
        return True
    value_count = xml.count(b"</v>") + xml.count(b"</is>") - xml.count(b"<v></v>")
    return cell_count <= min(MAX_CELLS, MAX_PADDING_RATIO * value_count)


def _iterate_cells(xml: bytes) -> Iterator[tuple[Position, bytes, bytes]]:
    """Position, attributes and body of each cell. One without a reference follows the previous."""
    row = column = -1
    for match in _ROW_OR_CELL.finditer(xml):
        if match[1]:
            reference = _REFERENCE.search(match[2])
            row, column = int(reference[2]) - 1 if reference else row + 1, -1
        else:
            position = _parse_position(match[3]) or (row, column + 1)
            column = position[1]
            if match[4]:
                yield position, match[3], match[4]


def _find_cells(xml: bytes, child: re.Pattern[bytes]) -> Iterator[tuple[Position, bytes, bytes]]:
    """Like `_iterate_cells`, for only the cells that have a reference and contain `child`."""
    offset = 0
    while match := child.search(xml, offset):
        start = xml.rfind(b"<c ", offset, match.start())
        offset = match.end()
        if start >= 0 and (cell := _ROW_OR_CELL.match(xml, start)):
            offset = max(offset, cell.end())
            if cell[4] and (position := _parse_position(cell[3])):
                yield position, cell[3], cell[4]


def _parse_position(attributes: bytes) -> Position | None:
    reference = _REFERENCE.search(attributes)
    return (int(reference[2]) - 1, _parse_column(reference[1])) if reference else None


@lru_cache(maxsize=16_384)
def _parse_column(letters: bytes) -> int:
    if not 1 <= len(letters) <= 6:
        raise ValueError("invalid column reference")
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _decode_formula(text: bytes) -> str:
    # Only the first cell of a shared formula stores its text.
    return html.unescape(text.decode(errors="replace")).strip() or "(shared formula)"

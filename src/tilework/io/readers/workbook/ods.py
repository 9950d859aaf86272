"""Scan the sheets of an OpenDocument spreadsheet."""

import re
from itertools import product
from xml.parsers import expat

from tilework.core.errors import InputError
from tilework.io.readers.workbook.archive import Archive, validate_size
from tilework.io.readers.workbook.scan import SheetScan, describe_formula, format_position

_CONTENT_NAME = "content.xml"

_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 16_384
_CELL_TAGS = frozenset({"table:table-cell", "table:covered-table-cell"})
_VALUE_ATTRIBUTES = frozenset(
    f"office:{prefix}value" for prefix in ("", "string-", "date-", "time-", "boolean-")
)
_FORMULA_PREFIX = re.compile(r"^(\w+:)?=")


def scan_ods(archive: Archive) -> list[tuple[str, SheetScan]]:
    """The name and the scan of every sheet."""
    archive.validate_members([_CONTENT_NAME])
    scanner = _ContentScanner(archive)
    for chunk in archive.iterate_chunks(_CONTENT_NAME):
        scanner.parser.Parse(chunk)
    scanner.parser.Parse(b"", True)
    return scanner.sheets


class _ContentScanner:
    """Tracks cell positions. Like calamine, it assumes the conventional namespace prefixes."""

    def __init__(self, archive: Archive) -> None:
        self.sheets: list[tuple[str, SheetScan]] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start_element
        self.parser.EndElementHandler = self._end_element
        self._archive = archive
        self._scan = SheetScan()
        self._rows = self._columns = range(0)
        self._cell_attributes: dict[str, str] = {}
        self._cell_offset = self._repeated_bytes = 0
        self._has_paragraph = False

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "text:p":
            self._has_paragraph = True
        elif tag in _CELL_TAGS:
            count = int(attributes.get("table:number-columns-repeated", 1))
            self._columns = range(self._columns.stop, self._columns.stop + count)
            self._cell_attributes, self._has_paragraph = attributes, False
            self._cell_offset = self.parser.CurrentByteIndex
        elif tag == "table:table-row":
            count = int(attributes.get("table:number-rows-repeated", 1))
            self._rows, self._columns = range(self._rows.stop, self._rows.stop + count), range(0)
        elif tag == "table:table":
            self._scan, self._rows = SheetScan(merged_ranges=[]), range(0)
            if "table:name" in attributes:  # The cache of a DDE link has no name.
                self.sheets.append((attributes["table:name"], self._scan))

    def _end_element(self, tag: str) -> None:
        if tag not in _CELL_TAGS:
            return
        attributes = self._cell_attributes
        has_value = not _VALUE_ATTRIBUTES.isdisjoint(attributes)
        formula = attributes.get("table:formula")
        if not (has_value or formula or attributes.get("office:value-type") == "string"):
            return
        self._add_cells()
        # LibreOffice stores an empty string result as an empty paragraph.
        if formula and not has_value and not self._has_paragraph:
            value = describe_formula(_FORMULA_PREFIX.sub("", formula))
            positions = product(self._rows, self._columns)
            self._scan.uncalculated_formulas.update(dict.fromkeys(positions, value))
        if (
            "table:number-rows-spanned" in attributes
            or "table:number-columns-spanned" in attributes
        ):
            height = int(attributes.get("table:number-rows-spanned", 1))
            width = int(attributes.get("table:number-columns-spanned", 1))
            assert self._scan.merged_ranges is not None
            self._scan.merged_ranges.extend(
                ((row, column), (row + height - 1, column + width - 1))
                for row, column in product(self._rows, self._columns)
            )

    def _add_cells(self) -> None:
        """Record a filled cell with its repetitions, which count as decompressed size."""
        rows, columns, archive = self._rows, self._columns, self._archive
        if rows.stop > _MAX_ROWS or columns.stop > _MAX_COLUMNS:
            raise InputError(
                f"in {archive.source}, cell {format_position(rows.stop - 1, columns.stop - 1)} is "
                f"outside the limit of {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns; "
                "delete it, or save the sheet as CSV"
            )
        if len(rows) == len(columns) == 1:
            self._scan.add_cell(rows.start, columns.start)
            return
        cell_bytes = self.parser.CurrentByteIndex - self._cell_offset
        self._repeated_bytes += len(rows) * len(columns) * cell_bytes
        validate_size(self._repeated_bytes, archive.max_bytes, archive.source)
        for row in rows:
            self._scan.add_cell(row, columns.start)
        for column in columns:
            self._scan.add_cell(rows.start, column)

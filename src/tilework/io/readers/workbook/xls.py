"""Scan the sheets of an .xls workbook (MS-XLS)."""

import io
import struct
from collections.abc import Iterator

import olefile

from tilework.io.readers.workbook.scan import SheetScan

_END_OF_SUBSTREAM = 0x0A  # EOF
_ENCRYPTION = 0x2F  # FilePass
_SHEET_ENTRY = 0x85  # BoundSheet8
_NUMBER_RUN = 0xBD  # MulRk
# Formula, RString, LabelSst, Number, Label, BoolErr and RK
_FILLED_CELLS = frozenset({0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E})
_BIFF8_VERSION = b"\x00\x06"
_UINT16_PAIR = struct.Struct("<HH")


def scan_xls(content: bytes) -> list[tuple[str, SheetScan]]:
    """The name and the scan of every sheet."""
    with olefile.OleFileIO(io.BytesIO(content)) as file:
        data = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    sheets = []
    for record_type, offset, size in _iterate_records(data, 0):
        if record_type == _ENCRYPTION:
            raise ValueError("the workbook is encrypted")
        if record_type == _SHEET_ENTRY:
            name, encoding = data[offset + 7 : offset + size], "latin-1"
            if data[4:6] == _BIFF8_VERSION:
                name, encoding = name[1:], "utf-16-le" if name[0] & 1 else encoding
            (sheet_offset,) = struct.unpack_from("<I", data, offset)
            sheets.append((name.decode(encoding, "replace"), _scan_sheet(data, sheet_offset)))
    return sheets


def _scan_sheet(data: bytes, sheet_offset: int) -> SheetScan:
    scan = SheetScan()
    for record_type, offset, size in _iterate_records(data, sheet_offset):
        if record_type in _FILLED_CELLS:
            scan.add_cell(*_UINT16_PAIR.unpack_from(data, offset))
        elif record_type == _NUMBER_RUN:
            row, first_column = _UINT16_PAIR.unpack_from(data, offset)
            for column in range(first_column, first_column + size // 6 - 1):
                scan.add_cell(row, column)
    return scan


def _iterate_records(data: bytes, offset: int) -> Iterator[tuple[int, int, int]]:
    """The type, payload offset and payload size of each record of the substream at `offset`."""
    while offset < len(data):
        record_type, size = _UINT16_PAIR.unpack_from(data, offset)
        if record_type == _END_OF_SUBSTREAM:
            return
        yield record_type, offset + 4, size
        offset += 4 + size

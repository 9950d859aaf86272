"""Scan the sheets of an .xlsb workbook (MS-XLSB)."""

import struct
from collections.abc import Iterator

from tilework.io.readers.workbook.archive import Archive
from tilework.io.readers.workbook.scan import SheetScan

_ROW_HEADER = 0  # BrtRowHdr
_CELLS = range(1, 12)  # BrtCellBlank to BrtFmlaError
_SHORT_CELLS = range(12, 19)  # Each is in the column after the previous cell. SheetJS writes them.
_BLANK_CELLS = (1, 12)
_END_OF_CELLS = 146  # BrtEndSheetData
_SHEET_ENTRY = 156  # BrtBundleSh
_UINT32 = struct.Struct("<I")


class XlsbScanner:
    def __init__(self, archive: Archive, workbook_name: str) -> None:
        self._archive = archive
        targets = archive.read_relationships(workbook_name)
        data = archive.read_member(workbook_name)
        self._member_names = []
        for record_type, offset in _iterate_records(data):
            if record_type == _SHEET_ENTRY:
                (length,) = _UINT32.unpack_from(data, offset + 8)
                if length != 0xFFFFFFFF:  # A null relationship id, whose sheet calamine omits.
                    relationship_id = data[offset + 12 : offset + 12 + 2 * length]
                    self._member_names.append(targets[relationship_id.decode("utf-16-le")])
        archive.validate_members(self._member_names)

    def scan_sheet(self, index: int) -> SheetScan:
        data = self._archive.read_member(self._member_names[index])
        scan, row, column = SheetScan(), 0, -1
        for record_type, offset in _iterate_records(data):
            if record_type in _CELLS or record_type in _SHORT_CELLS:
                is_short = record_type in _SHORT_CELLS
                column = column + 1 if is_short else _UINT32.unpack_from(data, offset)[0]
                if record_type not in _BLANK_CELLS:
                    scan.add_cell(row, column)
            elif record_type == _ROW_HEADER:
                row, column = _UINT32.unpack_from(data, offset)[0], -1
            elif record_type == _END_OF_CELLS:
                break
        return scan


def _iterate_records(data: bytes) -> Iterator[tuple[int, int]]:
    """The type of each record and the offset of its payload."""
    offset = 0
    while offset < len(data):
        record_type, size = data[offset], data[offset + 1]
        if (record_type | size) < 0x80:  # Most records need no varint decoding.
            offset += 2
        else:
            record_type, offset = _read_varint(data, offset)
            size, offset = _read_varint(data, offset)
        yield record_type, offset
        offset += size


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """An integer of up to four 7-bit groups, and the offset after it."""
    value = 0
    for index in range(4):
        value |= (data[offset + index] & 0x7F) << (7 * index)
        if data[offset + index] < 0x80:
            break
    return value, offset + index + 1

"""A sheet of a workbook as a `Grid`."""

from typing import Any

import numpy as np
import pyarrow as pa

from tilework.core.errors import InputError
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, Records
from tilework.io.columns.arrow import encode_text_columns
from tilework.io.decompression import get_decompressed_limit
from tilework.io.inference.comments import COMMENT_SYNTAX
from tilework.io.inference.sample import Sample, is_sample_complete
from tilework.io.labels import normalize_text_label, normalize_text_labels
from tilework.io.options import ReadOptions
from tilework.io.readers.grid import parse_grid
from tilework.io.readers.workbook import Sheet, load_sheet

_SAMPLE_BATCH_RECORD_COUNT = 64


def parse_workbook(content: bytes, source: str, options: ReadOptions) -> tuple[ParsedInput, str]:
    grid = open_sheet(content, source, options)
    return parse_grid(grid, options), f"in the sheet {grid.name}"


def open_sheet(content: bytes, source: str, options: ReadOptions) -> "SheetGrid":
    sheet = load_sheet(content, options.sheet, source, get_decompressed_limit(len(content)))
    return SheetGrid(sheet, source, options)


class SheetGrid:
    def __init__(self, sheet: Sheet, source: str, options: ReadOptions) -> None:
        self.source, self.separator, self.name = source, "", sheet.name
        self._table, self._comment = sheet.table, options.comment
        self._remedies = options.suggest_missing_or_unknown()
        missing = options.get_missing_labels(is_text=True)
        normalized = {normalize_text_label(x): defect for x, defect in sheet.invalid_values.items()}
        self._faults = {
            value: defect
            for value, defect in normalized.items()
            if value not in missing and not options.is_unknown(value)
        }
        self.sample: Sample = []
        self.isolated_title: str | None = None
        self._offsets = [0]  # Where the sheet continues after each number of sample records.
        self._read_sample()

    def load_records(self, skip_count: int, keep_blank: bool = False) -> Records:
        table = self._table.slice(self._offsets[skip_count])
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        (cells,) = encode_text_columns([pa.chunked_array(chunks, table.column(0).type)])
        header = self.sample[skip_count - 1] if skip_count else []
        self._reject_faults([*cells.labels, *header] if any(header[1:]) else cells.labels)
        codes = cells.codes.reshape(table.num_columns, table.num_rows).T.ravel()
        lengths = np.full(table.num_rows, table.num_columns)
        records = Records(Cells(codes, cells.labels, len(codes)), lengths)
        return records if keep_blank else records.drop_blank_records()

    def load_regular_columns(self, skip_count: int, indices: list[int]) -> list[Cells]:
        table = self._table.slice(self._offsets[skip_count])
        columns = encode_text_columns([table.column(index) for index in indices])
        for column in columns:
            self._reject_faults(column.labels)
        return columns

    def _reject_faults(self, values: Any) -> None:
        for value in filter(self._faults.__contains__, values if self._faults else ()):
            raise InputError(
                f"in {self.source}, {self._faults[value]}; correct it, or for {value!r}, ",
                self._remedies,
            )

    def _read_sample(self) -> None:
        cell_count = 0
        for start in range(0, self._table.num_rows, _SAMPLE_BATCH_RECORD_COUNT):
            batch = self._table.slice(start, _SAMPLE_BATCH_RECORD_COUNT)
            rows = zip(*(column.to_pylist() for column in batch.columns), strict=True)
            for end, cells in enumerate(rows, start + 1):
                record = [x or "" for x in normalize_text_labels([cell or "" for cell in cells])]
                if not self.sample and self._is_comment(record[0]):
                    self._offsets[0] = end
                elif any(record):
                    self.sample.append(record)
                    self._offsets.append(end)
                    cell_count += len(record)
                elif len(self.sample) == 1 and not any(self.sample[0][1:]):
                    self.isolated_title = self.sample[0][0]
                if is_sample_complete(len(self.sample), cell_count):
                    return

    def _is_comment(self, cell: str) -> bool:
        if self._comment is None:
            return len(cell) > 1 and COMMENT_SYNTAX.match(cell) is not None
        return bool(self._comment) and cell.startswith(self._comment or "")

"""Split delimited text into records of any lengths."""

import io
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tilework.core.arrays import Array
from tilework.core.errors import InputError
from tilework.core.parallel import map_on_threads, resolve_threads
from tilework.io.columns import Cells, Records
from tilework.io.columns.arrow import to_cells
from tilework.io.columns.dictionary_encoding import (
    EncodedStrings,
    concatenate_encoded,
    to_arrow,
    to_numpy,
)
from tilework.io.csv_parser import create_csv_reader, has_regular_quotes
from tilework.io.disk import Content

_BLOCK_BYTES = 1 << 19  # A block's cells stay in the cache until they are encoded.
_LINE_END = re.compile(rb"[\r\n]|\Z")
_END_MARK = "\0"  # Text never contains it.


def split_unquoted_text(
    content: Content, start: int, separator: str, keep_blank: bool = False
) -> Records:
    """Quotes have no meaning. A space as the separator stands for any run of whitespace."""
    cuts = [start]
    while len(cuts) < 2 or cuts[-1] < len(content):
        cuts.append(next(_LINE_END.finditer(content, cuts[-1] + _BLOCK_BYTES)).end())
    blocks = map_on_threads(
        lambda span: _split_block(content[slice(*span)], separator),
        list(pairwise(cuts)),
        resolve_threads(None),
    )
    encodings, lengths = zip(*blocks, strict=True)
    return _build_records(
        to_cells(concatenate_encoded(encodings)), np.concatenate(lengths), keep_blank
    )


def split_quoted_text(
    content: Content, start: int, separator: str, source: str, keep_blank: bool = False
) -> Records:
    lengths = array("q")

    def record_length(cells: list[str]) -> list[str]:
        lengths.append(len(cells))
        return cells

    buffer = io.BytesIO(content)
    buffer.seek(start)
    records = parse_lines(io.TextIOWrapper(buffer, "utf-8", newline=""), separator, source)
    cells = Cells.from_values(chain.from_iterable(map(record_length, records)))
    return _build_records(cells, np.array(lengths, np.int64), keep_blank)


def parse_records(text: str, separator: str, source: str) -> Iterator[list[str]]:
    """`parse_lines` for a whole text, with any line endings."""
    return parse_lines(io.StringIO(text, newline=""), separator, source)


def parse_lines(lines: Iterable[str], separator: str, source: str) -> Iterator[list[str]]:
    """The cells of each record. A stray quote is an error only if it swallows other lines."""
    record_lines: list[str] = []

    def track_line(line: str) -> str:
        record_lines.append(line)
        return line

    # An unclosed quote swallows the end mark too, so its record has several lines.
    for cells in create_csv_reader(map(track_line, chain(lines, [_END_MARK])), separator):
        if len(record_lines) > 1 and not has_regular_quotes(record_lines, separator):
            defect = (
                "is never closed" if _END_MARK in record_lines else "takes in the lines after it"
            )
            raise InputError(
                f"in {source}, a quote in the line {record_lines[0].strip()[:60]!r} {defect}; "
                "close it on its own line"
            )
        if record_lines != [_END_MARK]:
            yield cells
        record_lines.clear()


def wrap_text(text: Any) -> Any:
    """An Arrow array whose one string is this UTF-8 buffer."""
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    return pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(text)])


def _split_block(text: bytes, separator: str) -> tuple[EncodedStrings, Array]:
    lines = pc.split_pattern(wrap_text(text.replace(b"\r", b"\n")), "\n").flatten()
    if separator == " ":
        lines = pc.ascii_trim_whitespace(lines)
    lines = lines.take(to_arrow(np.flatnonzero(to_numpy(pc.binary_length(lines)))))
    if separator == " ":
        records = pc.ascii_split_whitespace(lines)
    else:
        records = pc.split_pattern(lines, separator)
    encoded = records.flatten().dictionary_encode()
    lengths = to_numpy(records.value_lengths())
    return EncodedStrings(to_numpy(encoded.indices), encoded.dictionary), lengths


def _build_records(cells: Cells, lengths: Array, keep_blank: bool) -> Records:
    """`keep_blank` keeps the records of empty cells, but not the lines without a separator."""
    records = Records(cells.normalize_labels(is_text=True), lengths)
    if keep_blank:
        return records.select_records((lengths > 1) | (records.count_filled_cells() > 0))
    return records.drop_blank_records()

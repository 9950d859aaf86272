"""Fast path: a few columns of a table whose records all have the same number of cells."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tilework.core.arrays import Array
from tilework.core.parallel import map_on_threads, resolve_threads
from tilework.io.columns import Cells
from tilework.io.columns.arrow import encode_text_columns
from tilework.io.disk import Content
from tilework.io.inference.sample import Sample
from tilework.io.readers.splitting import wrap_text

_BLOCK_BYTES = 1 << 20
_SCAN_BYTES = 1 << 18


def read_regular_columns(
    content: Content, start: int, separator: str, sample: Sample, indices: list[int]
) -> list[Cells] | None:
    """The columns at `indices`, or `None` if Arrow's reader would fail or misread a quote."""
    text, has_quotes = pa.py_buffer(content)[start:], b'"' in content
    width = mode(map(len, sample))
    if max(indices) >= width or not separator.isascii():
        return None
    if separator == " " and (has_quotes or _has_space_runs(content)):
        return None
    read_table = partial(_read_table, text, separator, width)
    table, string_types = None, dict.fromkeys(indices, pa.string())
    are_integers = all(index < len(r) and r[index].isdecimal() for r in sample for index in indices)
    if are_integers and not _may_have_padded_integers(content, start, separator):
        table = read_table(dict.fromkeys(indices, pa.int32()))  # They are quicker to encode.
    table = read_table(string_types) if table is None else table
    if has_quotes and (table is None or not _has_record_per_line(content, start, len(table))):
        is_regular = _has_regular_quotes(text, separator)
        table = read_table(string_types, has_line_breaks=True) if is_regular else None
    return None if table is None else encode_text_columns(table.columns)


def convert_backslash_escapes(content: Content, separator: str) -> Content:
    """Spark writes a quote inside a quoted cell as \\", where the CSV standard doubles it."""
    has_escapes = b'"' in content and b"\\" in content and b'\\"' in content
    if not has_escapes or _has_regular_quotes(content, separator):
        return content
    converted = re.sub(rb'\\([\\"])', lambda match: b'""' if match[1] == b'"' else b"\\", content)
    return converted if _has_regular_quotes(converted, separator) else content


def _read_table(
    text: Any, separator: str, width: int, types: dict[int, Any], has_line_breaks: bool = False
) -> Any:
    """The columns that `types` lists by index, or `None` if a record does not fit."""
    with suppress(pa.ArrowInvalid):
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(
                column_names=list(map(str, range(width))),
                block_size=_BLOCK_BYTES,
                use_threads=resolve_threads(None) > 1,
            ),
            csv.ParseOptions(delimiter=separator, newlines_in_values=has_line_breaks),
            csv.ConvertOptions(
                check_utf8=False,
                null_values=[],
                include_columns=list(map(str, types)),
                column_types={str(index): arrow_type for index, arrow_type in types.items()},
            ),
        )
    return None


def _may_have_padded_integers(content: Content, start: int, separator: str) -> bool:
    """Whether a cell may be spelled as 007, 0x7, +7 or -0, which Arrow would parse as 7 or 0."""

    def has_leading_zero(block: Array) -> bool:
        before, first, second = block[:-2], block[1:-1], block[2:]
        # Line breaks, blanks, the quote and the comma all sort below the point.
        starts_cell, continues_cell = before < ord("."), second >= ord("0")
        if separator >= ".":
            starts_cell |= before == ord(separator)
            continues_cell &= second != ord(separator)
        return bool((starts_cell & (first == ord("0")) & continues_cell).any())

    if b"+" in content or b"-" in content or re.match(rb"0\w", content):
        return True
    blocks = list(_get_blocks(content, max(start - 1, 0), overlap=2))
    return any(map_on_threads(has_leading_zero, blocks, resolve_threads(None)))


def _has_space_runs(content: Content) -> bool:
    """Arrow would see empty cells in them."""

    def has_run(block: Array) -> bool:
        return bool(((block[:-1] <= ord(" ")) & (block[1:] == ord(" "))).any())

    return content[:1] == b" " or b"\t" in content or any(map(has_run, _get_blocks(content, 0)))


def _get_blocks(content: Content, start: int, overlap: int = 1) -> Iterator[Array]:
    """Blocks that fit the cache. Each also has the first `overlap` bytes of the next."""
    text = np.frombuffer(content, np.uint8)
    return (text[i : i + _SCAN_BYTES + overlap] for i in range(start, len(text), _SCAN_BYTES))


def _has_record_per_line(content: Content, start: int, record_count: int) -> bool:
    """A quick proof that no stray quote swallowed a line, and that none follows a space."""
    line_count = 1
    for block in _get_blocks(content, start):
        line_count += int(np.count_nonzero(block[:-1] == ord("\n")))
        if ((block[:-1] == ord(" ")) & (block[1:] == ord('"'))).any():
            return False
    last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
    return line_count == record_count and last_line.count(b'"') % 2 == 0


def _has_regular_quotes(text: Any, separator: str) -> bool:
    """Whether every quote is at the edge of a cell, or doubled inside a quoted one."""
    boundary = f"\\x{{{ord(separator):x}}}" + r"\r\n"
    cell = rf'(?:(?:"[^"]*")+|[^"{boundary}]*)'
    pattern = rf"\A{cell}(?:[{boundary}]{cell})*\z"  # Arrow's RE2 matches in linear time.
    return bool(pc.match_substring_regex(wrap_text(text), pattern)[0].as_py())

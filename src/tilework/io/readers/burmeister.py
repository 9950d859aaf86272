"""Burmeister's formal contexts: sizes, names, and a line of X and . for each row."""

import re

import numpy as np

from tilework.core.errors import InputError, Suggestion
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells
from tilework.io.disk import Content
from tilework.io.labels import normalize_text_label
from tilework.io.options import ReadOptions

_HEADER = re.compile(rb"\s*B[ \t\r]*\n(?:.*\n)?\s*\d+\s+\d+\s", re.IGNORECASE)
_LAST_ROW = re.compile(rb"[.X?]+", re.IGNORECASE)


def matches_content(content: Content, options: ReadOptions) -> bool:
    if not _HEADER.match(content):
        return False
    return _LAST_ROW.fullmatch(content[:].rstrip().rpartition(b"\n")[2]) is not None


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    options.require_layout("matrix", "a Burmeister file")
    options.reject_options(["split", "missing", "present", "min_value"], "a Burmeister file")
    if set(options.unknown) - {"?"}:
        raise InputError(options.get_parameter("unknown"), " can only be '?' in a Burmeister file")
    lines = list(filter(None, map(normalize_text_label, content.decode().splitlines())))
    for start in 1, 2:  # The context may have a name.
        sizes, body = lines[start : start + 2], lines[start + 2 :]
        if len(sizes) == 2 and all(size.isdecimal() and len(size) < 19 for size in sizes):
            row_count, item_count = map(int, sizes)
            if len(body) == 2 * row_count + item_count:
                break
    else:
        raise InputError(
            f"{source} is not a Burmeister context: it needs B, the numbers of rows and of items, "
            "their names, and a line of X and . for each row"
        )
    marks = body[row_count + item_count :]
    if not options.is_unknown("?") and any("?" in line for line in marks):
        raise InputError(f"{source} has cells marked '?'; pass ", Suggestion("unknown", "?"))
    for line in marks:
        if len(line) != item_count or line.strip(".xX?"):
            raise InputError(f"in {source}, the line {line[:30]!r} is not {item_count} of X and .")
    characters = np.frombuffer("".join(marks).encode().upper(), np.uint8)
    item_labels = body[row_count : row_count + item_count]

    def find_cells(mark: str) -> Cells:
        rows, items = np.divmod(np.flatnonzero(characters == ord(mark)), max(item_count, 1))
        return Cells(items, [], row_count, rows).replace_labels(item_labels)

    unknown = find_cells("?") if options.unknown else None
    return ParsedInput(
        "a matrix", find_cells("X"), body[:row_count], has_item_order=True, unknown=unknown
    )

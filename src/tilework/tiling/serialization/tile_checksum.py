"""The cells `items` and `checksum` of a workbook's sheet of tiles."""

import re
import zlib
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

from tilework.core.text import escape_unprintable, format_item_list, quote_label
from tilework.io.labels import format_value, normalize_text_label

_MAX_CELL_WIDTH = 1000  # In characters.
_CHECKSUM = re.compile("-".join(["([0-9a-f]{8})"] * 3))


class TileChecksum(NamedTuple):
    """Of the parts of a tile that a user may edit, in the form in which a reader gets them back."""

    name: str
    items: str  # As a set.
    cell: str  # Of the text that lists them.

    @classmethod
    def compute(cls, name: str, items: Sequence[Hashable], cell: str) -> Self:
        labels = sorted({normalize_text_label(format_value(item)) or "" for item in items})
        texts = (normalize_text_label(text) or "" for text in (name, "\0".join(labels), cell))
        return cls(*(f"{zlib.crc32(text.encode(errors='replace')):08x}" for text in texts))

    @classmethod
    def parse(cls, text: str | None) -> Self | None:
        match = _CHECKSUM.fullmatch(text or "")
        return cls(*match.groups()) if match else None


def format_item_cell(items: Sequence[Hashable]) -> str:
    return format_item_list(items, _MAX_CELL_WIDTH)


def is_abbreviated(items: Sequence[Hashable]) -> bool:
    """Whether `format_item_cell` leaves some out."""
    return len(", ".join(escape_unprintable(quote_label(item)) for item in items)) > _MAX_CELL_WIDTH

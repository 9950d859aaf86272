"""The baskets that `expand` writes if plain ones would lose data. docs/format.md has the syntax."""

import io
import re
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple, Self

from tilework.core.errors import InputError
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells
from tilework.io.disk import Content
from tilework.io.options import ReadOptions
from tilework.io.readers.splitting import parse_lines

ESCAPE = "'"
UNUSED_ITEMS_MARK = "#unused"
_DECLARATION = re.compile(
    rb"# tilework-baskets separator=(comma|space) row_cells=(\d{1,3}) item_cells=([1-9]\d{0,2})"
    rb",*\r?\n"
)


class Declaration(NamedTuple):
    """The first line.

    Attributes:
        separator: A comma or a space.
        row_cell_count: The leading cells that name a row. Several are a tuple.
        item_cell_count: The consecutive cells that name an item. Several are a tuple.
    """

    separator: str
    row_cell_count: int
    item_cell_count: int

    @classmethod
    def parse(cls, line: bytes) -> Self | None:
        match = _DECLARATION.match(line)
        return match and cls(" " if match[1] == b"space" else ",", int(match[2]), int(match[3]))

    def format_line(self) -> str:
        return (
            f"# tilework-baskets separator={'space' if self.separator == ' ' else 'comma'} "
            f"row_cells={self.row_cell_count} item_cells={self.item_cell_count}\n"
        )


def matches_content(content: Content, options: ReadOptions) -> bool:
    return _DECLARATION.match(content) is not None


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    options.require_layout("baskets", "a file that expand wrote")
    options.reject_options(["split", "missing"], "a file that expand wrote")
    declaration, body = Declaration.parse(content), content.partition(b"\n")[2].decode()
    assert declaration is not None
    separator, name_count, item_cell_count = declaration
    records = [r for r in parse_lines(io.StringIO(body, newline=""), separator, source) if r]
    unused_cells = records.pop()[1:] if records and records[-1][0] == UNUSED_ITEMS_MARK else []

    def group_items(cells: list[str]) -> list[Hashable]:
        filled = list(filter(None, cells))  # An empty label is written as an escape.
        if len(filled) % item_cell_count:
            raise InputError(f"an item in {source} has fewer than its {item_cell_count} cells")
        if item_cell_count == 1:
            return filled  # type: ignore[return-value]
        return list(zip(*[iter(filled)] * item_cell_count, strict=True))

    baskets = Cells.from_collections(group_items(record[name_count:]) for record in records)
    nonzeros = replace(baskets, labels=[*baskets.labels, *group_items(unused_cells)])
    names = [r[0] if name_count == 1 else tuple(r[:name_count]) for r in records if name_count]
    row_labels = list(map(_unescape_label, names)) if name_count else None
    return ParsedInput("baskets", nonzeros.map_labels(_unescape_label), row_labels)


def _unescape_label(label: Hashable) -> Hashable:
    if isinstance(label, tuple):
        return tuple(map(_unescape_label, label))
    return str(label).removeprefix(ESCAPE)

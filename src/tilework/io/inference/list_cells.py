"""Whether the cells of a column contain lists that are written as text."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from tilework.core.errors import InputError, Suggestion
from tilework.io.columns import Cells
from tilework.io.columns.lazy_strings import LazyStrings
from tilework.io.inference.list_literals import (
    build_literal_error,
    is_list_literal,
    starts_quoted_list,
)
from tilework.io.values import is_missing_mark

_LITERAL_STARTS: tuple[str, ...] = (
    "[",
    "{",
    "(",
    "c(",
    "frozenset(",
    "set(",
    "array(",
    "list(",
    "character(0)",
)
_LITERAL_STARTS += "WrappedArray(", "ArraySeq("
_MAX_COMPARED_LABEL_COUNT = 5000
_INTERVAL = re.compile(r"[\[(](-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)[\])]")
# Numbers as NumPy prints them, or anything in braces but a GUID.
_UNQUOTED_LIST = re.compile(r"\[[\d\s]*\]|\{(?![\dA-Fa-f-]{36}\}).*\}")


class SeparatorEvidence(NamedTuple):
    """The evidence that a separator inside cells separates items.

    Attributes:
        separator: The character.
        example: A cell that contains it.
        cell_share: The share of distinct cells that contain it.
        recurring_share: The share of the elements of those cells that occur in another cell too.
        has_varying_lengths: Whether the number of elements varies among the cells.
    """

    separator: str
    example: str
    cell_share: float
    recurring_share: float
    has_varying_lengths: bool

    @property
    def is_conclusive(self) -> bool:
        is_common = self.cell_share >= 0.5 and self.recurring_share > 0
        return self.has_varying_lengths and (is_common or self.recurring_share >= 0.5)

    def build_error(self) -> InputError:
        return InputError(
            f"each row has one item cell, such as {self.example[:60]!r}, which may be a list; "
            "pass ",
            Suggestion("split", self.separator),
            " if it is, or ",
            Suggestion("split", False),
            " if it is one item",
        )


def has_list_literals(cells: Cells, separator: str = ",", needs_quotes: bool = False) -> bool:
    """Whether the cells are list literals.

    One list of quoted strings proves it. Unquoted brackets also enclose identifiers and intervals,
    so they count only if all cells have them, and one has several elements or is arules' {item}.
    """
    if isinstance(cells.labels, LazyStrings) and not cells.labels.contains_any_byte(b"[{("):
        return False
    texts = [label for label in cells.labels if isinstance(label, str)]
    candidates = [text for text in texts if text.startswith(_LITERAL_STARTS)]
    if quoted := list(filter(starts_quoted_list, candidates)):
        for text in quoted:
            if not is_list_literal(text):
                raise build_literal_error(text)
        return True
    if needs_quotes or not candidates:
        return False
    if all(is_list_literal(text) or is_missing_mark(text) for text in texts):
        return any(separator in text or _UNQUOTED_LIST.fullmatch(text) for text in candidates)
    _reject_split_literals(candidates, texts)
    # Some programs write a list of one item without its braces.
    lists = [text for text in candidates if separator in text and is_list_literal(text)]
    return any(text[0] == "{" for text in lists) and len(lists) == sum(
        separator in x for x in texts
    )


def find_interval(cells: Cells) -> str | None:
    """One of the cells, if all are two ascending numbers in brackets, such as "[0, 10]"."""
    texts = [x for x in cells.labels if isinstance(x, str) and not is_missing_mark(x)]
    matches = map(_INTERVAL.fullmatch, texts)
    return texts[0] if all(m and float(m[1]) < float(m[2]) for m in matches) else None


def find_list_separator(cells: Cells, separators: Iterable[str]) -> SeparatorEvidence | None:
    """The evidence for the likeliest of `separators`, if any occurs in the cells."""
    texts = [x for x in cells.labels[:_MAX_COMPARED_LABEL_COUNT] if isinstance(x, str)]
    candidates = []
    for separator in separators:
        if not (examples := [text for text in texts if separator in text]):
            continue
        lists = [set(filter(None, map(str.strip, text.split(separator)))) for text in texts]
        counts = Counter(chain.from_iterable(lists))
        elements = set(chain.from_iterable(parts for parts in lists if len(parts) > 1))
        recurring_share = sum(counts[element] > 1 for element in elements) / max(len(elements), 1)
        cell_share, has_varying_lengths = len(examples) / len(texts), len(set(map(len, lists))) > 1
        candidates.append(
            SeparatorEvidence(
                separator, examples[0], cell_share, recurring_share, has_varying_lengths
            )
        )
    return max(candidates, key=lambda e: (e.recurring_share, e.cell_share), default=None)


def _reject_split_literals(candidates: list[str], texts: list[Any]) -> None:
    """An unquoted {a,b} is split at its comma into cells that each have one of the brackets."""
    for opener, closer in "{}", "[]":
        starts = [x for x in candidates if x[0] == opener and closer not in x and ")" not in x]
        if starts and any(x[-1] == closer and opener not in x and "(" not in x for x in texts):
            raise InputError(
                f"the cell {starts[0][:60]!r} begins a list that ends in a later cell; put quotes "
                "around each list, or pass ",
                Suggestion("split", False),
                " if the bracket is part of the item",
            )

"""One side of a comparison, and its values as text, numbers and timestamps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import polars as pl

from tilework.core.arrays import Array
from tilework.core.errors import InputError
from tilework.io.filters.where.timestamps import Timestamps
from tilework.io.values import is_missing_mark, parse_boolean

# "inferred" is text whose type depends on the comparison. "native" is compared by Polars.
Kind: TypeAlias = Literal["inferred", "text", "number", "temporal", "native"]

IDENTIFIER = r"^(\+|-?0\d|\d+[eE]\d+$)"  # Such as 007, +44 and 12E3.
DECIMAL_COMMA = r",(\d\d?|\d{4,})$"  # Before three digits, it may be a thousands separator.
_WORD = r"^\D{1,9}$"  # Includes all missing marks and truth words.


@dataclass
class Operand:
    """A column, a literal or the result of an expression.

    Attributes:
        name: Its SQL, for messages.
        codes: For each record, an index into `values`. `None` if they are not dictionary-encoded.
        is_constant: Whether its one value applies to all records.
    """

    name: str
    values: pl.Series
    codes: Array | None = None
    kind: Kind = "inferred"
    is_constant: bool = False

    @classmethod
    def from_labels(cls, name: str, codes: Array, labels: Sequence[Any]) -> Self:
        """Typed labels become text too, so that files and frames follow the same rules."""
        labels = list(labels)
        types = set(map(type, labels)) - {type(None)}
        if any(issubclass(label_type, tuple | frozenset | list) for label_type in types):
            raise InputError(f"{name} contains lists; use a column with one value in each cell")
        if types and all(issubclass(label_type, timedelta | bytes) for label_type in types):
            return cls(name, pl.Series(labels, strict=False), codes, "native")
        if types - {str}:
            labels = [None if label is None else str(label) for label in labels]
        return cls(name, pl.Series(labels, dtype=pl.String), codes)

    def decode(self, values: pl.Series) -> pl.Series:
        """From one value for each label to one for each record."""
        return values if self.codes is None else values.gather(self.codes)

    @cached_property
    def texts(self) -> pl.Series:
        return self.values.cast(pl.String)

    @cached_property
    def known_texts(self) -> pl.Series:
        """With null for missing marks such as NA."""
        if self.is_constant:
            return self.texts
        return self.texts.replace(_select_words(self.texts, is_missing_mark), None)

    @cached_property
    def number_texts(self) -> pl.Series:
        """With decimal points for decimal commas, and 0 and 1 for truth words."""
        texts = self.known_texts
        if texts.str.contains(DECIMAL_COMMA).any() and not texts.str.contains(r"\.").any():
            texts = texts.str.replace(",", ".")
        words = _select_words(texts, lambda word: parse_boolean(word) is not None)
        return texts.replace({word: "1" if parse_boolean(word) else "0" for word in words})

    @cached_property
    def numbers(self) -> pl.Series | None:
        """`None` unless every known value is a number."""
        if self.values.dtype == pl.Boolean:
            return self.values.cast(pl.Int8)
        if self.values.dtype.is_integer() or self.values.dtype == pl.Float64:
            return self.values
        for dtype in pl.Int64, pl.Int128, pl.Float64:
            numbers = self.number_texts.cast(dtype, strict=False)
            if numbers.null_count() == self.number_texts.null_count():
                return numbers
        return None

    @cached_property
    def has_identifiers(self) -> bool:
        return bool(self.texts.str.contains(IDENTIFIER).any())

    @cached_property
    def timestamps(self) -> Timestamps:
        is_typed = self.values.dtype in (pl.Date, pl.Datetime, pl.Time)
        return Timestamps(
            self.name, self.values if is_typed else self.known_texts, self.is_constant
        )


def _select_words(texts: pl.Series, predicate: Callable[[str], bool]) -> list[str]:
    return list(filter(predicate, texts.filter(texts.str.contains(_WORD)).to_list()))

"""Attribute columns, and conditions on them such as `department=Sales & age>=40`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from itertools import compress
from typing import Literal, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.structures.ragged_array import RaggedArray
from tilework.io.columns import Cells
from tilework.io.labels import fold_name, format_value
from tilework.io.values import is_missing_mark, parse_numbers

ALL_ROWS = "all rows"
_CACHED_TERM_COUNT = 256
_MIN_NUMBERS_PER_WORD = 5  # Distinct ones, in a numeric column.


class Attribute(NamedTuple):
    """One column. Values that differ only in letter case are one value."""

    name: str
    texts: list[str]  # The distinct values, in ascending order.
    numbers: Array  # For each value. NaN if it is not a number.
    codes: Array  # For each row, its value's index, or -1 if it has none.
    ignored: list[str]  # The few words among its numbers, such as "unknown". They count as missing.

    @classmethod
    def from_cells(cls, name: str, cells: Cells) -> Self:
        """Each value takes its most frequent spelling."""
        texts = ["" if label is None else format_value(label).strip() for label in cells.labels]
        numbers = parse_numbers(cells.labels)
        keys, is_absent = list(map(fold_name, texts)), np.isnan(numbers)
        words = sorted(
            {text for text in compress(texts, is_absent) if text and not is_missing_mark(text)}
        )
        if np.count_nonzero(~is_absent) > _MIN_NUMBERS_PER_WORD * len(words):
            keys = ["" if is_word else key for key, is_word in zip(keys, is_absent, strict=True)]
        else:
            words = []
        counts = np.bincount(cells.codes, minlength=len(texts)).tolist()
        by_count = sorted(range(len(texts)), key=lambda index: (counts[index], texts[index]))
        spellings = {keys[index]: index for index in by_count if keys[index]}
        indices = np.array([spellings[key] for key in sorted(spellings)], np.int64)
        indices = indices[np.argsort(numbers[indices], kind="stable")].tolist()
        ranks = {keys[index]: rank for rank, index in enumerate(indices)}
        codes = np.array([ranks.get(key, -1) for key in keys], np.int64)[cells.codes]
        return cls(name, [texts[index] for index in indices], numbers[indices], codes, words)

    @property
    def is_numeric(self) -> bool:
        return not np.isnan(self.numbers).any()


class Term(NamedTuple):
    name: str  # Of the attribute.
    operator: Literal["=", ">=", "<="]
    texts: tuple[str, ...]  # The alternatives, or the threshold.
    threshold: float = np.nan

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{'|'.join(self.texts)}"

    def evaluate(self, attribute: Attribute) -> Array:
        """For each row, whether the term holds. It never does for a missing value."""
        if self.operator == "=":
            keys = set(map(fold_name, self.texts))
            is_match = np.array([fold_name(text) in keys for text in attribute.texts], np.bool_)
        else:
            compare = np.greater_equal if self.operator == ">=" else np.less_equal
            is_match = compare(attribute.numbers, self.threshold)
        return np.append(is_match, False)[attribute.codes]


Condition = tuple[Term, ...]  # A conjunction. The empty one holds for all rows.


def format_condition(condition: Condition | None) -> str:
    """The text of no condition is empty."""
    return "" if condition is None else " & ".join(map(str, condition)) or ALL_ROWS


def evaluate_conditions(
    conditions: Sequence[Condition], attributes: Mapping[str, Attribute], rows: Array
) -> RaggedArray:
    """For each condition, those of `rows` that satisfy it. `attributes` is by `fold_name`."""

    @lru_cache(_CACHED_TERM_COUNT)
    def evaluate_term(term: Term) -> Array:
        return term.evaluate(attributes[fold_name(term.name)])

    def select_rows(condition: Condition) -> Array:
        return reduce(lambda kept, term: kept[evaluate_term(term)[kept]], condition, rows)

    lists = list(map(select_rows, conditions))
    offsets = compute_offsets(np.array(list(map(len, lists)), np.int64))
    return RaggedArray(offsets, np.concatenate([rows[:0], *lists]).astype(np.uint32))

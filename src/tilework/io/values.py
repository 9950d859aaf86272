"""What a cell's value means: a number, a truth value, or a missing value."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tilework.core.arrays import Array
from tilework.io.labels import fold_name

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_LEADING_ZERO = re.compile(r"0\d")  # Of a code, which has no order.
# TRUE and FALSE as spreadsheets translate them.
_BOOLEANS = dict.fromkeys(["true", "wahr", "vrai", "verdadero", "vero", "waar"], True) | (
    dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], False)
)
_TRUTH_WORDS = (
    _BOOLEANS
    | dict.fromkeys(["t", "y", "yes", "ja", "oui", "si", "sí", "sì"], True)
    | dict.fromkeys(["f", "n", "no", "nein", "nee", "non"], False)
)
_MISSING_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."}


def parse_number(value: Any) -> float | None:
    """The value as a number, with a point or a comma as its decimal separator, or `None`."""
    if isinstance(value, str):
        return float(value.replace(",", ".")) if _NUMBER.fullmatch(value) else None
    try:
        return float(value) if hasattr(value, "__float__") else None
    except TypeError:  # NumPy's times and complex numbers.
        return None
    except OverflowError:
        return float("inf") if value > 0 else float("-inf")


def parse_numbers(labels: Sequence[Hashable]) -> Array:
    """A column's numbers, or NaN. Commas are decimal ones, unless all can group thousands."""
    is_grouped = all(
        _GROUPED_NUMBER.fullmatch(text) for text in labels if isinstance(text, str) and "," in text
    )

    def parse_label(label: Hashable) -> float | None:
        if not isinstance(label, str):
            return parse_number(label)
        text = label.replace(",", "") if is_grouped else label
        return None if _LEADING_ZERO.match(text) else parse_number(text.strip())

    return np.array(list(map(parse_label, labels)), np.float64)


def parse_boolean(value: Any) -> bool | None:
    """The meaning of 0, 1, true and false in any spelling. `None` for any other value."""
    number = parse_number(value)
    if number is None:
        return _BOOLEANS.get(str(value).casefold())
    return bool(number) if number in (0, 1) else None


def parse_truth_word(value: Any) -> bool | None:
    """The meaning of a word such as "true", "no" or "Y". `None` for any other value."""
    return _TRUTH_WORDS.get(value.casefold()) if isinstance(value, str) else None


def get_comparison_key(value: Any) -> Any:
    """`present` and `unknown` match numbers by value, and text in any letter case.

    The key of an empty cell is "".
    """
    number = parse_number(value)
    truth = parse_boolean(value)
    return number if number is not None else fold_name(value) if truth is None else float(truth)


def is_missing_mark(value: Any) -> bool:
    """Whether some programs write this for a missing value."""
    return isinstance(value, str) and value.casefold() in _MISSING_MARKS

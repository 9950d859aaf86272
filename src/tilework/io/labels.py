"""Cell values as labels: one spelling for each, and their order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import compress, count, repeat
from numbers import Real
from typing import Any

import numpy as np

from tilework.core.arrays import Array
from tilework.core.text import format_label

_NUMPY_SCALARS = np.number, np.bool_, np.str_
_MAX_PADDED_LENGTH = 20
_DIGIT_RUNS = re.compile("([0-9]+)")
_NON_INTEGER = re.compile(r"[^0-9\0]|\0(?:\0|0[0-9])")


def normalize_object_label(value: Any) -> Hashable | None:
    """An in-memory value as a label of its own type, or `None` if it is padding."""
    if isinstance(value, _NUMPY_SCALARS):
        value = value.item()
    if isinstance(value, np.datetime64) and value == (coarse := value.astype("datetime64[us]")):
        value = coarse.item()
    try:
        return None if value != value or value == "" else value
    except TypeError:  # Comparing pandas.NA has no truth value.
        return None


def normalize_object_labels(values: list[Any]) -> list[Any]:
    """`normalize_object_label` of each value, with no Python call for integers and text."""
    if set(map(type, values)) <= {int, str} and "" not in values:
        return values
    return list(map(normalize_object_label, values))


def normalize_text_label(value: Any) -> str | None:
    """A file's value as stripped text in Unicode NFC, or `None` if it is empty."""
    if not isinstance(value, str):
        value = "" if normalize_object_label(value) is None else format_value(value)
    return unicodedata.normalize("NFC", value.replace("\xa0", " ").strip()) or None


def normalize_text_labels(values: list[Any]) -> list[Any]:
    """`normalize_text_label` of each value, with no Python call per value for ASCII text."""
    with suppress(TypeError):  # Not all values are text.
        if "".join(values).isascii():
            stripped = list(map(str.strip, values))
            return stripped if all(stripped) else [label or None for label in stripped]
    return list(map(normalize_text_label, values))


def fold_name(name: Hashable) -> str:
    """The key by which column names are compared: it ignores letter case and extra spaces."""
    return " ".join((normalize_text_label(name) or "").casefold().split())


def format_value(value: Hashable) -> str:
    """4.0 is spelled 4, because an integer column with a missing value is stored as floats."""
    return (
        str(int(value)) if isinstance(value, float) and value.is_integer() else format_label(value)
    )


def match_texts(texts: list[str], keys: list[str]) -> Array:
    """For each text, its index in `keys` or -1. Letter case is ignored if that is unambiguous."""
    exact = dict(zip(keys, range(len(keys)), strict=True))
    unused_keys = exact.keys() - texts
    key_counts = Counter(map(str.casefold, unused_keys))
    folded = {k.casefold(): exact[k] for k in unused_keys if key_counts[k.casefold()] == 1}
    return np.array([exact.get(text, folded.get(text.casefold(), -1)) for text in texts], np.int64)


def argsort_naturally(labels: Sequence[Hashable]) -> list[int]:
    """The labels' indices in natural order: numbers by value, then text with "x9" before "x10"."""
    numeric_types: set[type] = {kind for kind in set(map(type, labels)) if issubclass(kind, Real)}
    numbers = list(compress(count(), map(numeric_types.__contains__, map(type, labels))))
    numbers.sort(key=labels.__getitem__)  # type: ignore[arg-type]
    if len(numbers) == len(labels):
        return numbers
    texts = list(map(str, labels))
    text = "\0".join(texts)
    if text.count("\0") >= len(texts):  # A label contains the delimiter.
        text = "\0".join(part.replace("\0", "") for part in texts)
    elif not numbers and not _NON_INTEGER.search(f"\0{text}\0"):  # The usual item codes.
        by_text = sorted(range(len(texts)), key=texts.__getitem__)
        return sorted(by_text, key=list(map(len, texts)).__getitem__)
    parts = _DIGIT_RUNS.split(text)
    digit_runs = parts[1::2]
    if (max_length := max(map(len, digit_runs), default=0)) <= _MAX_PADDED_LENGTH:
        parts[1::2] = map(str.zfill, digit_runs, repeat(max_length))
    else:  # Padding would give every key the size of the longest.
        parts[1::2] = (f"{len(run):010}{run}" for run in map(str.lstrip, digit_runs, repeat("0")))
    keys: list[Any] = "".join(parts).casefold().split("\0")
    if len(set(keys)) < len(keys):  # Ties must not depend on the order of the rows.
        keys = list(map("\0".join, zip(keys, map(repr, labels), strict=True)))
    others = sorted(set(range(len(labels))).difference(numbers)) if numbers else range(len(labels))
    return numbers + sorted(others, key=keys.__getitem__)

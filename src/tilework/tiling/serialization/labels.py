"""Labels and option values as JSON values that preserve their types."""

import math
from collections.abc import Callable, Hashable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from tilework.core.errors import InputError
from tilework.core.transactions import Labels
from tilework.io.labels import normalize_object_label

# Each tag's type and parser. `datetime` is a subclass of `date`, so it comes first.
_TAGGED_TYPES: dict[str, tuple[type, Callable[[str], Hashable]]] = {
    "datetime": (datetime, datetime.fromisoformat),
    "date": (date, date.fromisoformat),
    "decimal": (Decimal, Decimal),
    "uuid": (UUID, UUID),
    "float": (float, float),
}


def encode_labels(labels: Labels) -> list[Any] | None:
    """`None` stands for labels that equal their indices."""
    return None if labels == range(len(labels)) else [encode_value(label) for label in labels]


def decode_labels(encoded: list[Any] | None) -> Labels | None:
    return None if encoded is None else [decode_value(label) for label in encoded]


def encode_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: encode_value(value) for name, value in options.items()}


def decode_options(encoded: dict[str, Any]) -> dict[str, Any]:
    return {name: decode_value(value) for name, value in encoded.items()}


def encode_value(value: object) -> Any:
    """A JSON scalar as itself, a tuple as a list, and any other supported type as {tag: text}."""
    if isinstance(value, np.datetime64):
        value = normalize_object_label(value)
    if isinstance(value, np.datetime64) or getattr(value, "nanosecond", False):
        raise InputError(f"cannot save the label {value!r}; round it to microseconds")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, tuple):
        return [encode_value(part) for part in value]
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    for tag, (value_type, _) in _TAGGED_TYPES.items():
        if isinstance(value, value_type):
            return {tag: str(value)}
    raise InputError(
        f"cannot save the label {value!r}, a {type(value).__name__}; use text, numbers or dates"
    )


def decode_value(encoded: Any) -> Hashable:
    if isinstance(encoded, list):
        return tuple(map(decode_value, encoded))
    if isinstance(encoded, dict):
        ((tag, text),) = encoded.items()
        return bytes.fromhex(text) if tag == "bytes" else _TAGGED_TYPES[tag][1](text)
    return encoded  # type: ignore[no-any-return]

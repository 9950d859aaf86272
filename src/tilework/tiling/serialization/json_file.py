"""Save a tiling in the current format version, and load one of any version."""

from collections.abc import Callable
from pathlib import Path

from tilework.core.errors import InputError
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.serialization.container import Fields, read_container, write_container
from tilework.tiling.serialization.fields import (
    FIELD_NAMES,
    VERSION_1_FIELD_NAMES,
    decode_tiling,
    encode_tiling,
)

_CURRENT_VERSION = 2
# What the decoder may raise on fields that have the wrong type or shape.
_DECODING_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


def _migrate_version_1(fields: Fields) -> Fields:
    """Version 1 ignored unknown fields, and version 2 refuses them. All others are unchanged."""
    return {name: text for name, text in fields.items() if name in VERSION_1_FIELD_NAMES}


# From each version to the next.
_MIGRATIONS: dict[int, Callable[[Fields], Fields]] = {1: _migrate_version_1}


def save_json(tiling: MeasuredTiling, path: Path) -> None:
    write_container(path, _CURRENT_VERSION, encode_tiling(tiling))


def load_json(path: Path) -> MeasuredTiling:
    version, fields = read_container(path, _CURRENT_VERSION)
    for old_version in range(version, _CURRENT_VERSION):
        fields = _MIGRATIONS[old_version](fields)
    # An optional field may change the meaning of the others, so it is never skipped.
    for name in sorted(fields.keys() - FIELD_NAMES):
        raise InputError(f"{path} has the field {name!r} of a newer release; upgrade Tilework")
    try:
        return decode_tiling(fields)
    except _DECODING_ERRORS as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a valid summary: {cause}") from None

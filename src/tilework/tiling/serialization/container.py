"""The JSON object around the fields of every format version: `format`, `version` and `sha256`.

Fields pass through as JSON text, so long index lists never become Python objects here.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import msgspec

from tilework.core.errors import InputError
from tilework.io.disk import Content, read_bytes, replace_atomically

# Each field's name and its value as canonical JSON: ASCII, with sorted keys and no whitespace.
Fields: TypeAlias = dict[str, bytes]

_FORMAT_NAME = b'"tilework-summary"'
_HEADER_SIZE = 100  # Bytes. The format name within them identifies a file that does not parse.


def encode_json(value: object) -> bytes:
    """Canonical JSON, which `json.dumps` defines. msgspec formats floats and text differently."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def write_container(path: Path, version: int, fields: Fields) -> None:
    """Write one field per line. An existing file is replaced atomically."""
    fields = {"format": _FORMAT_NAME, "version": encode_json(version), **fields}
    with replace_atomically(path) as file:
        file.write(b"{\n")
        for name, text in fields.items():
            file.writelines([encode_json(name), b":", text, b",\n"])
        file.write(b'"sha256":%b\n}\n' % _compute_checksum(fields))


def read_container(path: Path, max_version: int) -> tuple[int, Fields]:
    """The version, from 1 to `max_version`, and the fields of a file whose checksum matches."""
    fields, is_intact = _parse_fields(path)
    if fields.get("format") != _FORMAT_NAME:
        raise InputError(f"{path} is not a Tilework summary; give a .json file that it saved")
    version = 0
    with suppress(KeyError, ValueError):
        version = int(fields["version"])
    # This check comes first, since a later version may define the checksum differently.
    if version > max_version:
        raise InputError(
            f"{path} has format version {version}, newer than this Tilework's {max_version}; "
            "upgrade Tilework"
        )
    if not is_intact or version < 1:
        raise InputError(f"{path} was edited or damaged after it was saved; save it again")
    return version, fields


def is_summary_content(content: Content) -> bool:
    return _FORMAT_NAME in bytes(content[:_HEADER_SIZE])


def _parse_fields(path: Path) -> tuple[Fields, bool]:
    """The file's fields, or none if it is not a JSON object, and whether its checksum matches."""
    text = read_bytes(path)
    with suppress(ValueError, RecursionError):
        text = msgspec.json.format(text, indent=-1)  # Removes whitespace.
        spans = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        fields = {name: bytes(span) for name, span in spans.items()}
        if _has_valid_checksum(fields):
            return fields, True
    # msgspec rejects a byte order mark and lone surrogates, and a formatter may have changed key
    # order or escapes. The standard library normalizes these, at about 40 bytes for each index.
    try:
        content = json.loads(text)
        values = content if isinstance(content, dict) else {}
        fields = {name: encode_json(value) for name, value in values.items()}
    except (ValueError, RecursionError):
        if is_summary_content(text):
            raise InputError(f"{path} is truncated or damaged; save the summary again") from None
        fields = {}
    return fields, _has_valid_checksum(fields)


def _has_valid_checksum(fields: Fields) -> bool:
    return fields.get("sha256") == _compute_checksum(fields)


def _compute_checksum(fields: Fields) -> bytes:
    """The value of the `sha256` field: a digest of all other fields, sorted by name."""
    digest = hashlib.sha256()
    for name in sorted(fields.keys() - {"sha256"}):
        for part in encode_json(name), b":", fields[name], b"\n":
            digest.update(part)
    return encode_json(digest.hexdigest())

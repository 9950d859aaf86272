"""The ZIP container of .xlsx, .xlsb and OpenDocument files, with a limit on decompressed size."""

import copy
import io
import posixpath
import sys
import zipfile
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from tilework.core.errors import InputError

_CHUNK_BYTES = 1 << 20


def validate_size(byte_count: int, max_bytes: int, source: str) -> None:
    if byte_count > max_bytes:
        raise InputError(
            f"{source} exceeds the limit of {max_bytes:,} bytes when decompressed; "
            "split the workbook, or save the sheet as CSV"
        )


class Archive:
    """Members by name in any letter case. Reading one raises `InputError` beyond `max_bytes`."""

    def __init__(self, content: bytes, source: str, max_bytes: int) -> None:
        self.source, self.max_bytes = source, max_bytes
        self._file = zipfile.ZipFile(io.BytesIO(content))
        self._members = {_normalize_name(info.filename): info for info in self._file.infolist()}
        self._sizes = {name: info.file_size for name, info in self._members.items()}
        self._total_size = sum(self._sizes.values())
        validate_size(self._total_size, max_bytes, source)

    def __contains__(self, name: str) -> bool:
        return _normalize_name(name) in self._members

    def iterate_chunks(self, name: str) -> Iterator[bytes]:
        name = _normalize_name(name)
        # `zipfile` stops at the declared size, but calamine reads to the end of the stream.
        info = copy.copy(self._members[name])
        info.file_size = sys.maxsize
        other_size, size = self._total_size - self._sizes[name], 0
        with self._file.open(info) as member:
            while chunk := member.read(_CHUNK_BYTES):
                size += len(chunk)
                validate_size(other_size + size, self.max_bytes, self.source)
                yield chunk
        self._sizes[name], self._total_size = size, other_size + size

    def read_member(self, name: str) -> bytes:
        buffer = io.BytesIO()  # Unlike `bytes.join`, this does not hold the content twice.
        buffer.writelines(self.iterate_chunks(name))
        return buffer.getvalue()

    def validate_members(self, excluded_names: Iterable[str]) -> None:
        """Check actual sizes. The caller reads each excluded member before calamine does."""
        for name in self._members.keys() - set(map(_normalize_name, excluded_names)):
            for _ in self.iterate_chunks(name):
                pass

    def read_relationships(self, name: str, type_suffix: str = "") -> dict[str, str]:
        """Target member names by relationship id, for the member `name` ("" is the package)."""
        directory, base_name = posixpath.split(name)
        xml = self.read_member(posixpath.join(directory, "_rels", f"{base_name}.rels"))
        return {
            element.attrib["Id"]: self._resolve_target(directory, element.attrib["Target"])
            for element in ElementTree.fromstring(xml)
            if element.get("Type", "").endswith(type_suffix)
        }

    def _resolve_target(self, directory: str, target: str) -> str:
        name = posixpath.join(directory, target)
        return name if name in self else target  # Some writers omit the "/" of an absolute name.


def _normalize_name(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/").lower()

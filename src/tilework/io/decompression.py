"""Gzip, with a limit on the decompressed size."""

import gzip
import io
import zlib
from collections.abc import Iterator

from tilework.core.errors import InputError
from tilework.io.disk import Content

# A few megabytes can expand to more than any machine's memory.
MAX_BYTES_AT_ANY_RATIO = 2 << 30
MAX_EXPANSION_RATIO = 50
_CHUNK_BYTES = 1 << 22


def get_decompressed_limit(compressed_size: int) -> int:
    return max(MAX_BYTES_AT_ANY_RATIO, MAX_EXPANSION_RATIO * compressed_size)


def build_size_error(source: str, limit: int) -> InputError:
    return InputError(
        f"{source} decompresses to more than the limit of {limit:,} bytes; if it really is that "
        "large, save it uncompressed"
    )


def decompress(content: Content, source: str) -> Content:
    """The content itself if it is not gzipped."""
    if content[:2] != b"\x1f\x8b":
        return content
    buffer, size, limit = io.BytesIO(), 0, get_decompressed_limit(len(content))
    try:
        # At a suspicious ratio the rest is only measured, so that the error takes no memory.
        for chunk in _read_chunks(content):
            size += len(chunk)
            if size > limit:
                raise build_size_error(source, limit)
            if size <= max(MAX_EXPANSION_RATIO * len(content), limit // 16):
                buffer.write(chunk)
        return buffer.getvalue() if buffer.tell() == size else gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source} is cut short or damaged: {error}") from None


def _read_chunks(content: Content) -> Iterator[bytes]:
    with gzip.open(io.BytesIO(content)) as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk

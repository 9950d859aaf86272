"""Bytes as UTF-8 text."""

from tilework.core.errors import InputError, Message, Parameter, logger
from tilework.io.decompression import decompress
from tilework.io.disk import Content

_BYTE_ORDER_MARK = "\ufeff"


def decode_text(content: Content, source: str) -> str:
    """The text of a file that may be gzipped, in its detected encoding."""
    return str(convert_to_utf8(decompress(content, source), source, None), "utf-8")


def convert_to_utf8(content: Content, source: str, encoding: str | None) -> Content:
    """Valid UTF-8 without byte-order marks, whose lines end in "\\n" or "\\r\\n"."""
    if encoding is not None or not content.isascii():  # ASCII is UTF-8 already.
        content = _decode(bytes(content), source, encoding).replace(_BYTE_ORDER_MARK, "").encode()
    if b"\0" in content:
        raise InputError(
            f"{source} is not text; save it as CSV, or specify its ",
            Parameter("encoding", encoding),
        )
    return content if b"\n" in content else bytes(content).replace(b"\r", b"\n")


def _decode(content: bytes, source: str, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError, TypeError) as error:
            raise InputError(
                f"cannot read {source} with ",
                Parameter("encoding", encoding),
                f" {encoding}: {error}",
            ) from None
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if not str(decoded.original_encoding).startswith("utf") and "\0" not in text:
        logger.warning(
            Message(
                f"{source} is not UTF-8, so it is read as {decoded.original_encoding}; ",
                Parameter("encoding"),
                " specifies another.",
            )
        )
    return text

"""Cells and records of delimited text: escaping, quoting and the byte-order mark."""

import codecs
import io
import re
from typing import BinaryIO, Literal

import polars as pl

from tilework.core.errors import InputError, logger
from tilework.core.text import format_count, format_label
from tilework.core.transactions import Labels
from tilework.io.formulas import escape_formula
from tilework.io.writers.tables import build_text_series, format_label_series

_NEEDS_QUOTES = re.compile(r'[,;|\t"\r\n]|^\s|\s$')
_RECORDS_PER_WRITE = 1 << 18


def escape_labels(labels: Labels) -> pl.Series:
    """The labels as text with formulas escaped. Logs how many were escaped."""
    texts = format_label_series(labels)
    escaped_texts = build_text_series(map(escape_formula, texts.to_list()))
    if escaped_count := int((escaped_texts != texts).sum()):
        logger.warning(
            f"Put ' before {format_count(escaped_count, 'label')} that a spreadsheet would run."
        )
    return escaped_texts


def quote_cells(texts: pl.Series) -> pl.Series:
    return build_text_series(map(quote_cell, texts))


def quote_cell(text: str, separator: str = ",") -> str:
    """Quote `text` if it contains any separator that `read` detects, or has outer whitespace."""
    needs_quotes = separator in text or _NEEDS_QUOTES.search(text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def format_single_words(labels: Labels) -> pl.Series:
    """The labels as text for a space-separated format. Raises if one contains whitespace."""
    texts = list(map(format_label, labels))
    for text in texts:
        if len(text.split()) != 1:
            raise InputError(f"the item {text!r} has a space, so write a .csv file instead")
    return build_text_series(texts)


def get_byte_order_mark(*columns: pl.Series) -> bytes:
    """The mark by which Excel recognizes UTF-8, or nothing if all `columns` are ASCII."""
    is_ascii = all((texts.str.len_bytes() == texts.str.len_chars()).all() for texts in columns)
    return b"" if is_ascii else codecs.BOM_UTF8


def write_records(
    frame: pl.DataFrame, file: BinaryIO, quote_style: Literal["necessary", "never"] = "necessary"
) -> None:
    """Write CSV records without a header. Thread-safe, since a buffered `file.write` is.

    Polars does not write to `file` itself, because its errors lose the `errno`.
    """
    for chunk in frame.iter_slices(_RECORDS_PER_WRITE):
        buffer = io.BytesIO()
        chunk.write_csv(buffer, include_header=False, quote_style=quote_style)
        file.write(buffer.getbuffer())

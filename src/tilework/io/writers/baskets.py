"""Write data as baskets that `read` returns unchanged."""

import codecs
import io
import re
from collections.abc import Hashable
from itertools import compress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from tilework.core.errors import InputError, logger
from tilework.core.text import format_count, format_label
from tilework.core.transactions import Labels, Transactions
from tilework.io.disk import replace_atomically
from tilework.io.formulas import escape_formula
from tilework.io.options import ReadOptions
from tilework.io.readers.annotated_baskets import ESCAPE, UNUSED_ITEMS_MARK, Declaration
from tilework.io.reading import parse_content
from tilework.io.writers.delimited import format_single_words, quote_cell, write_records
from tilework.io.writers.tables import build_label_lists

BASKET_SUFFIXES = ".csv", ".dat"

# An empty cell would be skipped, and a spreadsheet would evaluate =1+1.
_NEEDS_ESCAPE = re.compile(r"['#=+\-@\t\r]|\Z")


def write_baskets(data: Transactions, target: Path | BinaryIO) -> None:
    """A record for each row: space-separated in a `.dat` file, and otherwise CSV.

    If plain baskets would not read back as the same data, they are annotated.
    """
    is_dat = isinstance(target, Path) and target.suffix.lower() == ".dat"
    separator, file_name = (" ", "baskets.dat") if is_dat else (",", "baskets.csv")
    if is_dat:
        format_single_words([part for label in data.item_labels for part in _get_parts(label)])
    content = _format_plain(data, separator, file_name) or _format_annotated(data, separator)
    if data.n_unknown:
        logger.warning(
            f"Baskets list only ones, so {format_count(data.n_unknown, 'unknown cell')} will read "
            "back as absent."
        )
    if not isinstance(target, Path):
        target.write(content)
        return
    with replace_atomically(target) as file:
        needs_bom = not (is_dat or content.isascii())  # Excel needs it to recognize UTF-8.
        file.writelines([codecs.BOM_UTF8 * needs_bom, content])


def _format_plain(data: Transactions, separator: str, file_name: str) -> bytes | None:
    """Unannotated baskets, or `None` if they do not round-trip.

    The content is parsed, since only the reader can tell whether it infers a header or a comment.
    """
    texts = list(map(format_label, data.item_labels))
    has_formulas = separator == "," and list(map(escape_formula, texts)) != texts
    has_tuples = any(isinstance(label, tuple) for label in data.item_labels)
    if (
        data.row_labels != range(len(data))
        or has_formulas
        or has_tuples
        or len(set(texts)) < len(texts)
    ):
        return None
    cells = [quote_cell(text, separator) for text in texts]
    content = _encode_records(build_label_lists(data.matrix, cells).list.join(separator))
    logger.addFilter(discard_notice := lambda _: False)
    try:
        parsed = parse_content(content, file_name, ReadOptions())
    except InputError:
        return None
    finally:
        logger.removeFilter(discard_notice)
    if parsed.row_labels != data.row_labels or set(parsed.item_labels) != set(texts):
        return None
    reordered: Any = parsed.matrix[:, [parsed.item_index[text] for text in texts]]
    return None if (reordered != data.matrix).nnz else content


def _format_annotated(data: Transactions, separator: str) -> bytes:
    """Baskets below a `Declaration` of the format, followed by a record of the unused items."""
    has_row_names = data.row_labels != range(len(data))
    row_cell_count, row_texts = _format_labels(data.row_labels if has_row_names else [], separator)
    item_cell_count, item_texts = _format_labels(data.item_labels, separator)
    if len(set(item_texts)) < len(item_texts):
        raise InputError(
            "two items have the same text, as 1 and '1' do, which a file cannot distinguish"
        )
    records = build_label_lists(data.matrix, item_texts).list.join(separator)
    if has_row_names:
        records = (pl.Series(row_texts) + separator + records).str.strip_suffix(separator)
    records = records.replace("", '""')  # An empty line would be skipped.
    is_unused = np.bincount(data.matrix.indices, minlength=len(item_texts)) == 0
    if unused_texts := list(compress(item_texts, is_unused)):
        records.append(pl.Series([separator.join([UNUSED_ITEMS_MARK, *unused_texts])]))
    declaration = Declaration(separator, row_cell_count * has_row_names, item_cell_count)
    return declaration.format_line().encode() + _encode_records(records)


def _format_labels(labels: Labels, separator: str) -> tuple[int, list[str]]:
    """The number of cells per label, and their text. Tuples of one length keep their parts."""
    label_parts = list(map(_get_parts, labels))
    if len(set(map(len, label_parts))) != 1 or not label_parts[0]:
        label_parts = [(label,) for label in labels]
    cells = (
        [_format_cell(format_label(part), separator) for part in parts] for parts in label_parts
    )
    return len(label_parts[0]) if label_parts else 1, list(map(separator.join, cells))


def _get_parts(label: Hashable) -> tuple[Hashable, ...]:
    return label if isinstance(label, tuple) else (label,)


def _format_cell(text: str, separator: str) -> str:
    if "\0" in text or "\ufeff" in text:
        raise InputError(f"the label {text!r} has a character that text cannot store; remove it")
    return quote_cell(ESCAPE + text if _NEEDS_ESCAPE.match(text) else text, separator)


def _encode_records(records: pl.Series) -> bytes:
    write_records(records.to_frame(), buffer := io.BytesIO(), quote_style="never")
    return buffer.getvalue()

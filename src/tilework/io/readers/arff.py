"""Weka's ARFF: categories, or a matrix if it is sparse and all numeric."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tilework.core.arrays import argsort_stable, compute_offsets
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, ColumnList, Table
from tilework.io.disk import Content
from tilework.io.labels import normalize_text_label
from tilework.io.layouts import parse_table
from tilework.io.options import ReadOptions
from tilework.io.readers.arff_parser import parse_arff

_FIRST_STATEMENT = re.compile(rb"^[ \t]*[^%\s].*", re.MULTILINE)


def matches_content(content: Content, options: ReadOptions) -> bool:
    statement = _FIRST_STATEMENT.search(content)
    return bool(statement and re.match(rb"\s*@relation\s", statement[0], re.IGNORECASE))


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    data = parse_arff(content.decode(), source)
    cells = Cells.from_values(data.values).normalize_labels(is_text=True)
    by_column = argsort_stable(data.column_indices)
    offsets = compute_offsets(np.bincount(data.column_indices, minlength=len(data.attributes)))

    def load_column(index: int) -> Cells:
        stored = by_column[offsets[index] : offsets[index + 1]]
        is_dense, attribute = len(stored) == data.record_count, data.attributes[index]
        column = Cells(
            cells.codes[stored],
            cells.labels,
            data.record_count,
            None if is_dense else data.record_indices[stored],
            None if is_dense else normalize_text_label(attribute.default),
        ).drop_unused_labels()
        return column.map_labels(_normalize_number) if attribute.is_numeric else column

    def load_columns(indices: Sequence[int]) -> ColumnList:
        return ColumnList({index: load_column(index) for index in indices}, data.record_count)

    names = [normalize_text_label(attribute.name) for attribute in data.attributes]
    is_matrix = data.is_sparse and all(attribute.is_numeric for attribute in data.attributes)
    layout = options.layout or ("matrix" if is_matrix else "categories")
    # Sparse attributes are counts, such as those of words, even if the first one's all differ.
    options = replace(
        options, layout=layout, infer_row_names=options.infer_row_names and not is_matrix
    )
    if options.is_unknown("?"):  # The parser has made those cells empty.
        options = replace(options, unknown=(*options.unknown, ""))
    return parse_table(Table(source, names, load_columns, is_text=True), options)


def _normalize_number(text: str) -> str | None:
    """In a numeric attribute, 2 and 2.0 are one value. Integers keep all their digits."""
    is_long_integer = text.isdecimal() and len(text) > 15
    return text if is_long_integer else normalize_text_label(float(text))

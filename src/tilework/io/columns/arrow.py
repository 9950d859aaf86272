"""Arrow columns as cells. Polars, Parquet, workbooks and delimited tables all arrive as Arrow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tilework.core.arrays import Array
from tilework.core.errors import InputError
from tilework.core.parallel import map_on_threads, resolve_threads
from tilework.io.columns.cells import Cells
from tilework.io.columns.dictionary_encoding import (
    EncodedStrings,
    encode_integers_as_strings,
    encode_strings,
    to_arrow,
    to_numpy,
)
from tilework.io.columns.lazy_strings import LazyStrings

_MIN_PARALLEL_RECORD_COUNT = 100_000


def encode_text_columns(columns: Sequence[Any]) -> list[Cells]:
    """A file's columns, with labels normalized to text."""

    def encode_text_column(column: Any) -> Cells:
        if column.type in (pa.int32(), pa.int64()) and len(column) and not column.null_count:
            return to_cells(encode_integers_as_strings(column))
        return encode_column(column).normalize_labels(is_text=True)

    if not columns or len(columns[0]) < _MIN_PARALLEL_RECORD_COUNT:
        return list(map(encode_text_column, columns))
    return map_on_threads(encode_text_column, columns, resolve_threads(None))


def encode_integers(values: Array) -> Cells:
    return encode_column(to_arrow(values))


def encode_column(values: Any) -> Cells:
    """An array or a chunked array of any type, with its raw values as labels."""
    column = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if pa.types.is_dictionary(column.type):
        chunks = [_cast_string_view(c.dictionary).take(c.indices) for c in column.chunks]
        return encode_column(pa.chunked_array(chunks or [[]]))
    if pa.types.is_run_end_encoded(column.type):
        from pyarrow.compute import run_end_decode

        return encode_column(run_end_decode(column))
    if isinstance(column.type, pa.BaseExtensionType):  # Such as UUIDs. Its scalars convert them.
        storage = pa.chunked_array([c.storage for c in column.chunks], column.type.storage_type)
        return _encode_primitives(storage, column.type)
    if hasattr(column.type, "value_type"):  # One of Arrow's five list types.
        return _encode_lists(column.combine_chunks())
    column = _cast_string_view(column)
    if column.type in (pa.string(), pa.large_string()):
        return to_cells(encode_strings(_replace_null_strings(column)))
    return _encode_primitives(column)


def to_cells(strings: EncodedStrings) -> Cells:
    return Cells(strings.codes, LazyStrings(strings.dictionary), len(strings.codes))


def _cast_string_view(column: Any) -> Any:
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column


def _replace_null_strings(column: Any) -> Any:
    if not column.null_count:
        return column
    offsets = pa.py_buffer(np.zeros(2, np.int64))
    empty_string = pa.Array.from_buffers(column.type, 1, [None, offsets, pa.py_buffer(b"")])[0]
    return column.fill_null(empty_string)


def _encode_primitives(column: Any, extension_type: Any = None) -> Cells:
    try:
        encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    except pa.ArrowNotImplementedError:
        raise InputError(f"a column of {column.type} cannot name rows or items; drop it") from None
    dictionary = encoded.dictionary
    if dictionary.type == pa.float32():  # Widened directly, 0.7 would be 0.699999988.
        dictionary = dictionary.cast(pa.string()).cast(pa.float64())
    if extension_type is not None:
        dictionary = pa.ExtensionArray.from_storage(extension_type, dictionary)
    labels = dictionary.to_pylist() or [None][: len(column)]
    return Cells(to_numpy(encoded.indices), labels, len(column))


def _encode_lists(lists: Any) -> Cells:
    elements = encode_column(lists.flatten())
    if elements.is_multivalued:
        raise InputError("a column contains lists of lists; give each row one list of items")
    return elements.group_into_records(to_numpy(lists.value_lengths().fill_null(0)))

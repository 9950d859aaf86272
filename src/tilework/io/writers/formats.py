"""A writer for each file format. A whole table is written as a single batch.

Each writer is a context manager that yields a function to write one batch. The first batch
determines the header and the schema. After that call, any thread may write further batches, which
must have the same columns and the same `labels`.
"""

import io
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from threading import Lock
from typing import BinaryIO, TypeAlias

import polars as pl

from tilework.core.transactions import Labels
from tilework.io.writers import excel
from tilework.io.writers.delimited import (
    escape_labels,
    format_single_words,
    get_byte_order_mark,
    quote_cells,
    write_records,
)
from tilework.io.writers.tables import (
    ListConverter,
    Table,
    build_label_series,
    convert_to_polars,
    format_label_series,
)

WriteBatch: TypeAlias = Callable[[Table], None]

_LIST_SEPARATOR = ", "  # Between the labels in one cell of a CSV file or a sheet.


@contextmanager
def open_format_writers(
    path: Path, files: Sequence[BinaryIO], table_names: Collection[str], is_streamed: bool
) -> Iterator[list[WriteBatch]]:
    """Yield a writer for each table, in the format of the validated suffix of `path`.

    Args:
        files: One for each table, or a single one for a workbook.
        is_streamed: Whether an empty batch comes first, and any number follow. Otherwise each
            table is exactly one batch.
    """
    suffix = path.suffix.lower()
    with ExitStack() as stack:
        if suffix == ".xlsx":
            write_sheet = stack.enter_context(_open_workbook_writer(files[0], path))
            yield [partial(write_sheet, name) for name in table_names]
            return
        writers: dict[str, Callable[[BinaryIO], AbstractContextManager[WriteBatch]]] = {
            ".csv": open_csv_writer,
            ".json": _open_json_writer,
            ".parquet": partial(_open_parquet_writer, is_streamed=is_streamed),
            ".txt": _open_fimi_writer,
            ".dat": _open_fimi_writer,
        }
        yield [stack.enter_context(writers[suffix](file)) for file in files]


@contextmanager
def open_csv_writer(file: BinaryIO, allow_byte_order_mark: bool = True) -> Iterator[WriteBatch]:
    """A list of labels is a comma-separated record of its own inside one cell."""
    lists = ListConverter(lambda labels: quote_cells(escape_labels(labels)), _LIST_SEPARATOR)
    is_first_batch, has_negative_labels = True, False

    def write_batch(batch: Table) -> None:
        nonlocal is_first_batch, has_negative_labels
        frame = convert_to_polars(batch, escape_labels, lists)
        if is_first_batch:
            is_first_batch, list_labels = False, lists.get_encoded_labels()
            has_negative_labels = any(texts.str.starts_with("-").any() for texts in list_labels)
            if allow_byte_order_mark:
                file.write(get_byte_order_mark(*list_labels, *frame.select(pl.col(pl.String))))
            file.write(frame.clear().write_csv().encode())
        if has_negative_labels:  # -5 is a number, but "-5, 7" is a formula unless -5 is quoted.
            frame = frame.with_columns(pl.col(pl.String).str.replace("^(-[^,]*),", '"${1}",'))
        write_records(frame, file)

    yield write_batch


@contextmanager
def _open_json_writer(file: BinaryIO) -> Iterator[WriteBatch]:
    """One array, with an object on each line. Labels other than integers become text."""

    def encode_labels(labels: Labels) -> pl.Series:
        values = build_label_series(labels)
        return values if values.dtype.is_integer() else format_label_series(labels)

    lists, lock = ListConverter(encode_labels), Lock()
    separators = chain([b"\n"], repeat(b",\n"))

    def write_batch(batch: Table) -> None:
        buffer = io.BytesIO()
        convert_to_polars(batch, encode_labels, lists).write_ndjson(buffer)
        if objects := buffer.getvalue()[:-1].replace(b"\n", b",\n"):
            with lock:
                file.writelines([next(separators), objects])

    file.write(b"[")
    yield write_batch
    file.write(b"\n]\n")


@contextmanager
def _open_parquet_writer(file: BinaryIO, is_streamed: bool) -> Iterator[WriteBatch]:
    """Polars encodes a whole table. It cannot append row groups, so Arrow encodes a stream."""
    lists, lock = ListConverter(), Lock()
    arrow_writer = None

    def write_batch(batch: Table) -> None:
        nonlocal arrow_writer
        frame = convert_to_polars(batch, None, lists)
        if not is_streamed:
            buffer = io.BytesIO()  # Polars would report a full disk as an error in the data.
            frame.write_parquet(buffer)
            file.write(buffer.getbuffer())
        elif arrow_writer is None:
            from pyarrow.parquet import ParquetWriter

            arrow_writer = stack.enter_context(ParquetWriter(file, frame.to_arrow().schema))
        else:
            row_group = frame.to_arrow()
            with lock:
                arrow_writer.write_table(row_group)

    with ExitStack() as stack:
        yield write_batch


@contextmanager
def _open_fimi_writer(file: BinaryIO) -> Iterator[WriteBatch]:
    """Records such as "a b (3)", from the columns `itemsets` and `count`."""
    lists = ListConverter(format_single_words, " ")

    def write_batch(batch: Table) -> None:
        frame = convert_to_polars(batch, None, lists)
        write_records(frame.select(pl.format("{} ({})", "itemsets", "count")), file, "never")

    yield write_batch


@contextmanager
def _open_workbook_writer(file: BinaryIO, path: Path) -> Iterator[Callable[[str, Table], None]]:
    """Yield a function of a sheet name and a batch. `path` names the file in errors.

    Encoding is slow, so it starts only once all batches are validated. `excel.MAX_RECORD_COUNT`
    bounds the memory that they take.
    """
    lists = ListConverter(lambda labels: quote_cells(format_label_series(labels)), _LIST_SEPARATOR)
    frames_by_sheet: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)

    def write_batch(sheet_name: str, batch: Table) -> None:
        frame = convert_to_polars(batch, format_label_series, lists)
        frames_by_sheet[sheet_name].append(frame)
        excel.validate_record_count(path, sum(map(len, frames_by_sheet[sheet_name])))
        excel.validate_cells(path, frame)

    yield write_batch
    sheets = {name: pl.concat(frames) for name, frames in frames_by_sheet.items()}
    file.write(excel.encode_workbook(sheets))

"""A Parquet file as a table."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from tilework.core.errors import InputError, Parameter
from tilework.core.parallel import map_on_threads, resolve_threads
from tilework.core.transactions import MAX_NONZEROS
from tilework.io.columns import Cells, ColumnList, Table, combine_row_labels
from tilework.io.columns.arrow import encode_column
from tilework.io.columns.dictionary_encoding import to_arrow
from tilework.io.columns.lazy_strings import LazyStrings
from tilework.io.decompression import build_size_error, get_decompressed_limit
from tilework.io.disk import Content
from tilework.io.labels import normalize_text_label
from tilework.io.options import ReadOptions


def build_parquet_table(content: Content, source: str, options: ReadOptions) -> Table:
    """A pandas index names the rows, unless `row` is given."""
    reader = ColumnReader(content, source, options.encoding)
    names = [name for name in reader.stored_names if name not in reader.index_names]
    all_names = [*names, *reader.index_names]

    def load_columns(indices: Sequence[int]) -> ColumnList:
        columns = reader.read_columns([all_names[index] for index in indices])
        return ColumnList(dict(zip(indices, columns, strict=True)), reader.record_count)

    row_labels = None
    if reader.index_names and not options.row:
        row_labels = combine_row_labels(reader.read_columns(reader.index_names), is_text=True)
    labels = list(map(normalize_text_label, all_names))
    return Table(source, labels[: len(names)], load_columns, True, row_labels, labels[len(names) :])


class ColumnReader:
    """Loads columns by name. `encoding` decodes binary columns, and is UTF-8 by default."""

    def __init__(self, content: Content, source: str, encoding: str | None = None) -> None:
        self._encoding = encoding
        self._source, self._size_limit = source, get_decompressed_limit(len(content))
        try:
            self._file = ParquetFile(pa.BufferReader(content))
            schema = self._file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", [])
        except (pa.ArrowException, OSError, ValueError) as error:
            raise self._build_damage_error(error) from None
        self.record_count: int = self._file.metadata.num_rows
        if self.record_count > MAX_NONZEROS:
            raise InputError(
                f"{source} has {self.record_count:,} records, which exceeds the limit of "
                f"{MAX_NONZEROS:,}; take a sample"
            )
        self.stored_names: list[str] = schema.names
        if len(set(self.stored_names)) < len(self.stored_names):
            raise InputError(f"{source} has two columns with the same name; rename one")
        self.index_names = [name for name in index if name in self.stored_names]
        # pandas stores a range index only in the metadata, where it may outlive a filter.
        self._ranges: dict[str, range] = {}
        for level in (level for level in index if isinstance(level, dict)):
            values = range(level["start"], level["stop"], level["step"])
            is_default = level["name"] is None and values == range(self.record_count)
            name = "index" if level["name"] is None else str(level["name"])
            if len(values) == self.record_count and not is_default and name not in schema.names:
                self._ranges[name] = values
                self.index_names.append(name)

    def read_stored_columns(self, names: list[str]) -> pa.Table:
        self._validate_size()
        try:
            table = self._file.read(names, use_threads=resolve_threads(None) > 1)
            table.validate(full=True)
        except (pa.ArrowException, OSError) as error:
            raise self._build_damage_error(error) from None
        return table

    def read_columns(self, names: list[str]) -> list[Cells]:
        """The columns with text labels. A name may also be that of a range index."""
        table = self.read_stored_columns([name for name in names if name not in self._ranges])
        leaves = [self._file.schema.column(i) for i in range(self._file.metadata.num_columns)]
        uuid_names = {
            x.path.partition(".list.")[0] for x in leaves if x.logical_type.type == "UUID"
        }

        def encode_named_column(name: str) -> Cells:
            if values := self._ranges.get(name):
                return self._encode_values(
                    name, to_arrow(np.arange(values.start, values.stop, values.step))
                )
            return self._encode_values(name, table[name], is_uuid=name in uuid_names)

        return map_on_threads(encode_named_column, names, resolve_threads(None))

    def _validate_size(self) -> None:
        groups = map(self._file.metadata.row_group, range(self._file.metadata.num_row_groups))
        if sum(group.total_byte_size for group in groups) > self._size_limit:
            raise build_size_error(self._source, self._size_limit)

    def _build_damage_error(self, error: Exception) -> InputError:
        return InputError(f"{self._source} is not a whole Parquet file: {error}")

    def _encode_values(self, name: str, values: Any, is_uuid: bool = False) -> Cells:
        cells = encode_column(values)
        if not isinstance(cells.labels, LazyStrings) and bytes in map(type, cells.labels):
            try:
                cells = cells.map_labels(self._choose_bytes_decoder(values.type, is_uuid))
            except (LookupError, UnicodeError, TypeError) as error:
                raise InputError(
                    f"cannot read the column {name!r} of {self._source} as text: {error}; "
                    "specify its ",
                    Parameter("encoding", self._encoding),
                ) from None
        return cells.normalize_labels(is_text=True)

    def _choose_bytes_decoder(self, arrow_type: Any, is_uuid: bool) -> Callable[[bytes], Any]:
        """By type alone, so that all parts of a table agree. Hive's strings have no annotation."""
        if is_uuid:
            return lambda value: UUID(bytes=value)
        if pa.types.is_fixed_size_binary(getattr(arrow_type, "value_type", arrow_type)):
            return bytes.hex
        return lambda value: value.decode(self._encoding or "utf-8")

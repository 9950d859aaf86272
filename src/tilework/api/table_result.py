"""What the results of a review share: each is one table or a few, to print, convert and save."""

import math
from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from tilework.core.arrays import ReadOnlyArrays
from tilework.core.errors import InputError
from tilework.core.printing import Printable, Printout, TextTable, format_printout
from tilework.core.text import format_item_list, format_label_list, format_p_value
from tilework.core.types import FilePath
from tilework.core.validation import validate_choice, validate_integer
from tilework.io.disk import as_path
from tilework.io.writers import tables
from tilework.io.writers.named_tables import save_tables

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

TableName = TypeVar("TableName", bound=str)
_CELL_WIDTH, _MAX_LIST_WIDTH = 80, 2000  # In characters.


@dataclass(frozen=True, eq=False, repr=False)
class TableResult(ReadOnlyArrays, Printable, Generic[TableName]):
    """It is a sequence of the records of its first table, as named tuples."""

    _headlines: Sequence[str]
    _tables: Mapping[str, tables.Table]
    _PRINTED_COLUMNS: ClassVar[Mapping[str, Sequence[str]]]  # By table.

    def __len__(self) -> int:
        return tables.count_records(self._get_table(None))

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            if not isinstance(index, Integral):
                raise InputError(
                    "results take a position or a slice; to filter them, use to_pandas()"
                )
            position = range(len(self))[index]
            return self[position : position + 1][0]
        table = tables.take_records(self._get_table(None), index)
        record_type: Any = namedtuple("Record", list(table))  # type: ignore[misc]
        return list(map(record_type, *map(tables.list_cells, table.values())))

    def to_pandas(self, table: TableName | None = None) -> "pd.DataFrame":
        """One of its tables. By default, the first."""
        return tables.convert_to_pandas(self._get_table(table))

    def to_polars(self, table: TableName | None = None) -> "pl.DataFrame":
        """As `to_pandas`, with lists of labels instead of tuples."""
        return tables.convert_to_polars(self._get_table(table))

    def save(self, path: FilePath) -> list[Path]:
        """Write each table as a sheet (.xlsx) or a file (.csv, .parquet). Return those files."""
        return save_tables(as_path(path), self._tables)

    def describe(self, limit: int = 10) -> str:
        """The totals, and the first `limit` records of each printed table."""
        return format_printout(self._build_printout(limit))

    def _build_printout(self, limit: int = 10) -> Printout:
        limit = validate_integer("limit", limit, minimum=0)
        parts: Printout = [*self._headlines]
        for name in self._PRINTED_COLUMNS:
            table = self._format_records(name, limit)
            if table.records:
                omitted_count = tables.count_records(self._tables[name]) - len(table.records)
                parts += ["", table, *[f"and {omitted_count:,} more"] * bool(omitted_count)]
        return parts

    def _get_table(self, name: str | None) -> tables.Table:
        names = list(self._tables)
        return self._tables[names[0] if name is None else validate_choice("table", name, names)]

    def _format_records(self, name: str, limit: int) -> TextTable:
        table = tables.take_records(self._tables[name], slice(limit))
        header = [key for key in self._PRINTED_COLUMNS[name] if key in table]
        columns = (
            [_format_cell(key, cell, table[key]) for cell in tables.list_cells(table[key])]
            for key in header
        )
        text_columns = [key for key in header if isinstance(table[key], tuple)]
        return TextTable(header, list(zip(*columns, strict=True)), text_columns)


def _format_cell(name: str, value: Any, column: tables.Column) -> str:
    if isinstance(column, tables.LabelListColumn):
        return format_item_list(value, _MAX_LIST_WIDTH)
    if isinstance(column, tables.LabelColumn) or isinstance(value, int):
        return format_label_list([value], _CELL_WIDTH)
    if math.isnan(value):
        return ""
    return format_p_value(value) if name in ("p_value", "q_value") else f"{value:.2f}"

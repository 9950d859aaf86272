"""The result of `Summary.missed`, `Summary.extra` and `Assignment.extra`."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from tilework.core.arrays import Matrix, ReadOnlyArrays
from tilework.core.printing import Printable, Printout, TextTable
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Transactions, get_label_tuple
from tilework.core.types import FilePath
from tilework.io.disk import as_path

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from tilework.io.writers.tables import Table

_MAX_PRINTED_CELLS = 10
_MAX_ROW_NAME_WIDTH = 30
_CELL_NOUNS = {"missed": "missed one", "extra": "false positive", "violations": "conflicting one"}


@dataclass(frozen=True, eq=False, repr=False)
class RowItems(ReadOnlyArrays, Printable):
    """Cells that a summary reports. It iterates as (row, item) labels, by row.

    Attributes:
        name: "missed", "extra" or "violations".
        data: The `Transactions` that has the labels of `matrix`.
        matrix: SciPy CSR, bool, rows × items.
    """

    name: Literal["missed", "extra", "violations"]
    data: Transactions
    matrix: Matrix

    def __len__(self) -> int:
        return int(self.matrix.nnz)

    def __iter__(self) -> Iterator[tuple[Hashable, Hashable]]:
        return ((self.data.row_labels[row], item) for row, item in self._iter_cells())

    def to_pandas(self) -> "pd.DataFrame":
        """The columns `row` (an index), `row_name` and `item`."""
        from tilework.io.writers.tables import convert_to_pandas

        return convert_to_pandas(self._build_table())

    def to_polars(self) -> "pl.DataFrame":
        """The columns `row` (an index), `row_name` and `item`."""
        from tilework.io.writers.tables import convert_to_polars

        return convert_to_polars(self._build_table())

    def save(self, path: FilePath) -> list[Path]:
        """Write the table to one .csv, .parquet or .xlsx file. Return the files written."""
        from tilework.io.writers.named_tables import save_tables

        return save_tables(as_path(path), {self.name: self._build_table()})

    def _build_table(self) -> "Table":
        from tilework.tiling.serialization.tables import build_cell_table

        return build_cell_table(self.matrix, self.data)

    def _list_nonempty_rows(self) -> list[int]:
        return np.flatnonzero(np.diff(self.matrix.indptr)).tolist()

    def _iter_cells(self) -> Iterator[tuple[int, Hashable]]:
        """Each cell's row index and item label."""
        for row in self._list_nonempty_rows():
            for item in get_label_tuple(self.matrix, row, self.data.item_labels):
                yield row, item

    def _build_printout(self) -> Printout:
        cell_count = format_count(len(self), _CELL_NOUNS[self.name])
        lines: Printout = [
            f"{cell_count} in {format_count(len(self._list_nonempty_rows()), 'row')}"
        ]
        records = [
            (
                str(row),
                format_label_list([self.data.row_labels[row]], _MAX_ROW_NAME_WIDTH),
                format_label_list([item]),
            )
            for row, item in islice(self._iter_cells(), _MAX_PRINTED_CELLS)
        ]
        if records:
            lines += ["", TextTable(("row", "row_name", "item"), records)]
        if len(self) > len(records):
            lines.append(f"and {len(self) - len(records):,} more")
        return lines

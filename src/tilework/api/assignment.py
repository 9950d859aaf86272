"""`Assignment`: the result of `Summary.assign`."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np

from tilework.api.row_items import RowItems
from tilework.api.summary_output import SummaryOutput
from tilework.core.arrays import Matrix, ReadOnlyArrays
from tilework.core.printing import Printable, Printout, TextTable, format_printout
from tilework.core.text import format_count, format_label_list, format_percent
from tilework.core.transactions import Transactions, get_label_tuple
from tilework.core.types import FilePath
from tilework.core.validation import validate_choice, validate_integer
from tilework.io.disk import as_path
from tilework.tiling.model.measured_tiling import list_false_positives

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from tilework.io.writers.tables import Table

AssignmentTableName: TypeAlias = Literal["row_tile", "tile_item", "uncovered", "extra"]
_NAME_LIST_WIDTH = 120  # In characters.


@dataclass(frozen=True, eq=False, repr=False)
class Assignment(ReadOnlyArrays, Printable):
    """New rows, covered with a summary's tiles.

    Attributes:
        summary: The source of the tiles. Each keeps its index and its items.
        data: The new rows.
        row_matrix: SciPy CSR, bool, new rows × the summary's tiles.
        uncovered: `Transactions` with the labels of `data`, and only the ones outside all tiles.
        unknown_items: The items that the new rows contain and the summary's data lacks.
        false_positives: The cells inside at least one tile that are not ones.
    """

    summary: SummaryOutput
    data: Transactions
    row_matrix: Matrix
    uncovered: Transactions
    unknown_items: tuple[Hashable, ...]
    false_positives: int

    @property
    def item_matrix(self) -> Matrix:
        """The summary's: tiles × its items."""
        return self.summary.item_matrix

    @property
    def covered(self) -> int:
        """The ones inside at least one tile."""
        return self.data.n_ones - self.uncovered.n_ones

    @property
    def cost(self) -> int:
        """The rows plus the items of the tiles that are used."""
        return int(self.row_matrix.nnz + self.item_matrix[np.unique(self.row_matrix.indices)].nnz)

    def extra(self) -> RowItems:
        """The false positives, as a table of the new rows and the summary's items."""
        from tilework.tiling.new_rows import relabel_rows

        data = relabel_rows(self.data, self.summary.data)
        cells = list_false_positives(data, self.row_matrix, self.item_matrix, self.false_positives)
        return RowItems("extra", data, cells)

    def to_pandas(self, table: AssignmentTableName = "row_tile") -> "pd.DataFrame":
        """The table "row_tile", "tile_item", "uncovered" or "extra"."""
        from tilework.io.writers.tables import convert_to_pandas

        return convert_to_pandas(self._build_table(table))

    def to_polars(self, table: AssignmentTableName = "row_tile") -> "pl.DataFrame":
        """As `to_pandas`."""
        from tilework.io.writers.tables import convert_to_polars

        return convert_to_polars(self._build_table(table))

    def save(self, path: FilePath) -> list[Path]:
        """Write the tables as .csv, .parquet or .xlsx, as a summary does. Return the files written.

        "extra" gets a file only if there are false positives.
        """
        from tilework.io.writers.named_tables import is_workbook, save_tables
        from tilework.tiling.serialization.export import OPTIONAL_TABLE_NAMES

        path, names = as_path(path), list(get_args(AssignmentTableName))
        if not self.false_positives and not is_workbook(path):
            names.remove("extra")
        tables = {name: self._build_table(name) for name in names}
        return save_tables(path, tables, OPTIONAL_TABLE_NAMES)

    def _build_table(self, name: str) -> "Table":
        from tilework.tiling.serialization import tables

        match validate_choice("table", name, get_args(AssignmentTableName)):
            case "row_tile":
                return tables.build_row_tile_table(self.row_matrix, self.data, self.summary._tiling)
            case "tile_item":
                return tables.build_tile_item_table(self.item_matrix, self.summary._tiling)
            case "uncovered":
                return tables.build_cell_table(self.uncovered.matrix, self.data)
            case _:
                return self.extra()._build_table()

    def describe(self, limit: int = 10) -> str:
        """The totals, and the tiles of the first `limit` rows."""
        return format_printout(self._build_printout(limit))

    def __repr__(self) -> str:
        return self.describe(0)

    def _build_printout(self, limit: int = 10) -> Printout:
        limit, labels = validate_integer("limit", limit, minimum=0), self.data.row_labels
        records = [
            (
                format_label_list([label]),
                format_label_list(
                    get_label_tuple(self.row_matrix, row, self.summary.tile_names), _NAME_LIST_WIDTH
                ),
            )
            for row, label in enumerate(labels[:limit])
        ]
        parts: Printout = [*self._format_totals()]
        parts += ["", TextTable(("row_name", "tiles"), records)] if records else []
        omitted_count = len(labels) - len(records)
        return [*parts, *[f"and {omitted_count:,} more"] * bool(records and omitted_count)]

    def _format_totals(self) -> list[str]:
        used_tile_count, uncovered = len(np.unique(self.row_matrix.indices)), self.uncovered.matrix
        tiles = format_count(len(self.summary), "tile")
        coverage = format_percent(self.covered, self.data.n_ones)
        lines = [
            f"{used_tile_count:,} of {tiles} for {self.data.describe_size()}",
            f"Covers {format_count(self.covered, 'one')} ({coverage}), "
            f"with {format_count(self.false_positives, 'false positive')}. Cost {self.cost:,}.",
        ]
        if uncovered.nnz:
            items, counts = np.unique(uncovered.indices, return_counts=True)
            labels = [self.data.item_labels[i] for i in items[np.argsort(-counts, kind="stable")]]
            nonzeros = format_count(uncovered.nnz, "one")
            rows = format_count(int(np.count_nonzero(np.diff(uncovered.indptr))), "row")
            lines.append(f"Uncovered: {nonzeros} in {rows}: {format_label_list(labels)}")
        if self.unknown_items:
            lines.append(f"Never seen before: {format_label_list(self.unknown_items)}")
        lacks_budget = self.summary.evidence is None and not self.false_positives
        if uncovered.nnz and self.summary.false_positives and lacks_budget:
            lines.append('The summary has false positives. max_false_positives="auto" allows some.')
        return lines

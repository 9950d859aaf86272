"""A table that has a record per row, on its way through a layout."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Message, Suggestion, logger
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Labels
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, ColumnSet, Table, combine_row_labels
from tilework.io.columns.unknown_cells import find_unknown_cells
from tilework.io.filters.records import load_filtered_columns, report_removed_rows
from tilework.io.options import ReadOptions


@dataclass(frozen=True)
class LoadedTable:
    """All records of a table, with the roles of its columns.

    Attributes:
        columns: Their unknown cells are empty, so that no inference takes a mark for a value.
        item_columns: The indices of the columns that do not name the rows.
        is_selected: For each record, whether it satisfies `where`.
        row_labels: For each record, or `None` if the rows have no names.
        details: Phrases for the description of how the table was read.
        unknown_cells: Records × columns, or `None` if no cell is unknown.
        marked_columns: The columns with their marks, if `unknown` has cleared any.
        row_title: The name of the one column that names the rows.
    """

    table: Table
    options: ReadOptions
    columns: ColumnSet
    item_columns: list[int]
    is_selected: Array
    row_labels: Labels | None
    details: tuple[str, ...] = ()
    unknown_cells: Matrix | None = None
    marked_columns: ColumnSet | None = None
    row_title: str = ""

    @classmethod
    def load(cls, table: Table, options: ReadOptions) -> Self:
        row_columns = [table.find_column(key, options.get_parameter("row")) for key in options.row]
        indices = list(range(len(table.names)))
        loaded_indices = [*indices, *row_columns]
        columns, is_selected, stored = load_filtered_columns(table, loaded_indices, options)
        if table.is_text and table.has_header:  # Spreadsheets leave empty columns beside a table.
            indices = [
                index
                for index in indices
                if table.names[index] is not None or columns.get_column(index).get_distinct_values()
            ]
        loaded = cls(table, options, columns, indices, is_selected, table.row_labels)
        loaded = replace(loaded, unknown_cells=table.masked_cells)
        if options.unknown:
            loaded = loaded._extract_unknown(stored, [i for i in indices if i not in row_columns])
        return loaded.name_rows(row_columns)

    def _extract_unknown(self, stored: ColumnSet, indices: list[int]) -> Self:
        """`stored` distinguishes the empty cells from those that `missing` has cleared."""
        values = stored.get_values(indices)
        unknown_values = set(filter(self.options.is_unknown, values))
        if not unknown_values:
            if None in values and self.unknown_cells is None:  # A parser may have replaced NA.
                logger.warning(
                    Message(
                        self.options.get_parameter("unknown"),
                        f" matches no cell of {self.table.source}. If its empty cells are the "
                        "unknown ones, pass ",
                        Suggestion("unknown", ""),
                        ".",
                    )
                )
            return self
        cells = find_unknown_cells(stored, indices, len(self.table.names), unknown_values)
        return replace(
            self,
            columns=self.columns.clear_values(unknown_values - {None}),
            unknown_cells=cells if self.unknown_cells is None else cells + self.unknown_cells,
            marked_columns=self.columns,
        )

    def get_marked_columns(self) -> ColumnSet:
        """For the rows' names: a row may be named NA or 9, although such a cell is unknown."""
        return self.marked_columns or self.columns

    def name_rows(self, indices: list[int]) -> Self:
        """With these columns as the rows' labels, and no longer as items."""
        if not indices:
            return self
        loaded = self.drop_blank_records()
        columns = list(map(loaded.get_marked_columns().get_column, indices))
        names = format_label_list(list(map(self.table.get_name, indices)))
        return replace(
            loaded,
            item_columns=[index for index in self.item_columns if index not in indices],
            row_labels=combine_row_labels(columns, self.table.is_text),
            details=(f"with row names from column {names}",),
            row_title=str(self.table.get_name(indices[0])) if len(indices) == 1 else "",
        )

    def drop_records(self, record_indices: list[int]) -> Self:
        is_kept = ~np.isin(np.arange(self.columns.record_count), record_indices)
        row_labels = self.row_labels
        if row_labels is not None:
            row_labels = list(compress(row_labels, is_kept))
        return replace(
            self,
            columns=self.columns.select_records(is_kept),
            is_selected=self.is_selected[is_kept],
            row_labels=row_labels,
            unknown_cells=None if self.unknown_cells is None else self.unknown_cells[is_kept],
            marked_columns=self.marked_columns and self.marked_columns.select_records(is_kept),
        )

    def drop_blank_records(self) -> Self:
        """Among rows that have names, a blank record is padding."""
        if not self.table.has_blank_records:
            return self
        loaded = self.drop_records(self._find_blank_records())
        return replace(loaded, table=replace(self.table, has_blank_records=False))

    def _find_blank_records(self) -> list[int]:
        filled = self.get_marked_columns().find_cells(range(len(self.table.names)), lambda _: True)
        return np.flatnonzero(filled.cells.count_cells_per_record() == 0).tolist()

    def get_item_column_names(self) -> list[Hashable]:
        """They must differ, since equal names would merge the items of two columns."""
        names = list(map(self.table.get_name, self.item_columns))
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(f"{self.table.source} has two columns named {name!r}; rename one")
        return names

    def get_selected_columns(self) -> ColumnSet:
        return self.columns.select_records(self.is_selected)

    def get_removed_columns(self) -> ColumnSet:
        return self.columns.select_records(~self.is_selected)

    def get_selected_unknown(self) -> Matrix | None:
        """The unknown cells, as selected records × item columns."""
        if self.unknown_cells is None:
            return None
        cells: Matrix = self.unknown_cells[self.is_selected][:, self.item_columns]
        return cells

    def build_input(
        self, layout: str, nonzeros: Cells, has_item_order: bool, unknown: Cells | None = None
    ) -> ParsedInput:
        """`nonzeros` and `unknown` have a record for each selected record."""
        if self.table.has_blank_records and (blank_indices := self._find_blank_records()):
            blank_records = format_count(len(blank_indices), "blank record")
            logger.warning(f"Kept {blank_records} of {self.table.source}, as unknown cells.")
        row_labels, selected = self.row_labels, np.flatnonzero(self.is_selected)
        removed_count = len(self.is_selected) - len(selected)

        def restore_records(cells: Cells) -> Cells:
            records = selected[cells.get_record_indices()]
            return replace(cells, record_count=len(self.is_selected), record_indices=records)

        if removed_count and self.options.keep_empty_rows:
            nonzeros, unknown = restore_records(nonzeros), unknown and restore_records(unknown)
        elif removed_count:
            report_removed_rows(removed_count, len(self.is_selected))
            row_labels = list(
                compress(row_labels or range(len(self.is_selected)), self.is_selected)
            )
        return ParsedInput(
            layout,
            nonzeros,
            row_labels,
            self.details,
            has_item_order,
            unknown=unknown,
            column_names=(self.row_title, ""),
        )

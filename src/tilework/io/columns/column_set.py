"""The loaded columns of a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.io.columns.cells import Cells


class CellSelection(NamedTuple):
    """Cells from many columns, in coordinate format."""

    cells: Cells
    column_indices: Array

    def select_cells(self, is_selected: Array) -> "CellSelection":
        return CellSelection(self.cells.select_cells(is_selected), self.column_indices[is_selected])


class ColumnSet(Protocol):
    """Columns by index. The methods that take many columns suit wide and sparse tables."""

    @property
    def record_count(self) -> int: ...

    def get_column(self, index: int) -> Cells: ...

    def is_multivalued(self, index: int) -> bool:
        """Whether the column's cells are lists."""

    def get_values(self, indices: Sequence[int]) -> set[Any]:
        """The distinct values of these columns, with `None` if a cell is empty."""

    def find_cells(self, indices: Sequence[int], predicate: Callable[[Any], Any]) -> CellSelection:
        """The non-empty cells of these columns whose value satisfies `predicate`."""

    def select_records(self, is_selected: Array) -> Self: ...

    def clear_values(self, values: set[Any]) -> Self:
        """With the cells that contain one of `values` made empty."""


@dataclass(frozen=True)
class ColumnList:
    """A `ColumnSet` that is stored column by column."""

    columns: Mapping[int, Cells]
    record_count: int

    def get_column(self, index: int) -> Cells:
        return self.columns[index]

    def is_multivalued(self, index: int) -> bool:
        return self.columns[index].contains_lists()

    def get_values(self, indices: Sequence[int]) -> set[Any]:
        values: set[Any] = set()
        for column in map(self.get_column, indices):
            values.update(column.labels)
            if len(column.codes) < self.record_count:
                values.add(column.fill_value)
        return values

    def find_cells(self, indices: Sequence[int], predicate: Callable[[Any], Any]) -> CellSelection:
        matching = {value for value in self.get_values(indices) - {None} if predicate(value)}
        selected: dict[int, Cells] = {}
        for index in indices:
            column = self.columns[index]
            if column.fill_value in matching:
                column = column.densify()
            if not matching.isdisjoint(column.labels):
                selected[index] = column.select_cells(column.match_labels(matching.__contains__))
        cells = Cells.concatenate(list(selected.values()), self.record_count).drop_unused_labels()
        cell_counts = np.array([len(column.codes) for column in selected.values()], np.int64)
        return CellSelection(cells, np.repeat(np.array(list(selected), np.int32), cell_counts))

    def select_records(self, is_selected: Array) -> Self:
        if is_selected.all():
            return self
        columns = {i: column.select_records(is_selected) for i, column in self.columns.items()}
        return type(self)(columns, int(np.count_nonzero(is_selected)))

    def clear_values(self, values: set[Any]) -> Self:
        columns = {index: column.clear_values(values) for index, column in self.columns.items()}
        return type(self)(columns, self.record_count)

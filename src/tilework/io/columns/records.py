"""Records of any lengths that share one dictionary, so that a column costs no Python object."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.io.columns.cells import Cells, encode_collections
from tilework.io.columns.column_set import CellSelection


@dataclass(frozen=True)
class Records:
    """A `ColumnSet` that is stored record by record. A short record ends in empty cells.

    Attributes:
        cells: All cells in file order, as one flat column.
        lengths: The number of cells of each record.
    """

    cells: Cells
    lengths: Array

    @classmethod
    def from_collections(cls, collections: Iterable[Any], is_text: bool) -> Self:
        """A record for each collection of raw values."""
        cells, lengths = encode_collections(collections)
        return cls(cells.normalize_labels(is_text), lengths)

    @property
    def record_count(self) -> int:
        return len(self.lengths)

    @cached_property
    def offsets(self) -> Array:
        return compute_offsets(self.lengths)

    @cached_property
    def label_counts(self) -> Array:
        """For each label, the number of cells that contain it."""
        counts = np.zeros(len(self.cells.labels), np.int64)
        np.add.at(counts, self.cells.codes, 1)
        return counts

    def to_baskets(self) -> Cells:
        return self.cells.group_into_records(self.lengths)

    def count_per_record(self, is_counted: Array) -> Array:
        """For each record, how many of its cells the mask `is_counted` selects."""
        return np.diff(np.flatnonzero(is_counted).searchsorted(self.offsets))

    def count_filled_cells(self) -> Array:
        """For each record, the number of non-empty cells."""
        if None not in self.cells.labels:
            return self.lengths
        is_empty = self.cells.codes == self.cells.labels.index(None)
        return np.subtract(self.lengths, self.count_per_record(is_empty))

    def get_column_indices(self) -> Array:
        """For each cell, the number of cells before it in its record."""
        return np.subtract(np.arange(len(self.cells.codes)), self.offsets[:-1].repeat(self.lengths))

    def get_record(self, index: int) -> list[Any]:
        codes = self.cells.codes[self.offsets[index] : self.offsets[index + 1]]
        return [self.cells.labels[code] for code in codes.tolist()]

    def find_equal_records(self, values: list[Any]) -> Array:
        """For each record, whether it has these values. Empty cells at the end do not count."""
        filled = {index: value for index, value in enumerate(values) if value is not None}
        if not all(value in self.cells.labels for value in islice(filled.values(), 10)):
            return np.zeros(self.record_count, np.bool_)
        code_of = {label: code for code, label in enumerate(self.cells.labels)}
        is_candidate = (self.lengths > max(filled)) & (self.count_filled_cells() == len(filled))
        candidates = np.flatnonzero(is_candidate)
        for index, value in filled.items():
            codes = self.cells.codes[self.offsets[candidates] + index]
            candidates = candidates[codes == code_of.get(value, -1)]
        return np.bincount(candidates, minlength=self.record_count) > 0

    def get_column(self, index: int) -> Cells:
        records = np.flatnonzero(self.lengths > index).astype(np.int32)
        codes = self.cells.codes[self.offsets[records] + index]
        sparse_records = records if len(records) < self.record_count else None
        column = Cells(codes, self.cells.labels, self.record_count, sparse_records)
        return column.drop_unused_labels().densify()

    def is_multivalued(self, index: int) -> bool:
        return False

    def get_values(self, indices: Sequence[int]) -> set[Any]:
        if len(indices) == 1:
            return set(self.get_column(indices[0]).labels)
        counts = self.label_counts.copy()
        for index in set(range(self.lengths.max(initial=0))).difference(indices):
            np.subtract.at(counts, self.cells.codes[self._get_cell_indices(index)], 1)
        values = set(map(self.cells.labels.__getitem__, np.flatnonzero(counts).tolist()))
        has_short_record = (self.lengths <= max(indices, default=-1)).any()
        return values | {None} if has_short_record else values

    def find_cells(self, indices: Sequence[int], predicate: Callable[[Any], Any]) -> CellSelection:
        matching = {value for value in self.get_values(indices) - {None} if predicate(value)}
        if not matching:
            nothing = np.zeros(0, np.int32)
            return CellSelection(Cells(nothing, [], self.record_count, nothing), nothing)
        is_match = np.array([label in matching for label in self.cells.labels], np.bool_)
        is_selected = is_match[self.cells.codes]
        for index in set(range(self.lengths.max(initial=0))).difference(indices):
            is_selected[self._get_cell_indices(index)] = False
        cell_indices = np.flatnonzero(is_selected)
        counts = np.diff(cell_indices.searchsorted(self.offsets))
        selected = replace(self.cells, codes=self.cells.codes[cell_indices])
        column_indices = cell_indices.astype(np.int32)  # Overflows cancel in the difference.
        del cell_indices
        column_indices -= np.repeat(self.offsets[:-1].astype(np.int32), counts)
        cells = selected.reorder_labels(np.flatnonzero(is_match)).group_into_records(counts)
        return CellSelection(cells, column_indices)

    def select_records(self, is_selected: Array) -> Self:
        if is_selected.all():
            return self
        cells = self.cells.select_records(np.repeat(is_selected, self.lengths))
        return type(self)(cells, self.lengths[is_selected])

    def drop_blank_records(self) -> Self:
        return self.select_records(self.count_filled_cells() > 0)

    def drop_leading_columns(self, column_count: int) -> Self:
        if not column_count:
            return self
        is_kept = np.ones(len(self.cells.codes), np.bool_)
        for index in range(column_count):
            is_kept[self._get_cell_indices(index)] = False
        lengths = np.maximum(self.lengths - column_count, 0)
        return type(self)(self.cells.select_records(is_kept), lengths)

    def clear_values(self, values: set[Any]) -> Self:
        return replace(self, cells=self.cells.clear_values(values)) if values else self

    def _get_cell_indices(self, column_index: int) -> Array:
        return np.add(self.offsets[:-1][self.lengths > column_index], column_index)

"""Dictionary-encoded cells: a code for each cell, and a label for each code."""

from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, compute_offsets
from tilework.core.errors import InputError, Parameter
from tilework.io.columns.lazy_strings import LazyStrings
from tilework.io.columns.lookup import take_in_chunks
from tilework.io.labels import (
    normalize_object_label,
    normalize_object_labels,
    normalize_text_label,
    normalize_text_labels,
)


@dataclass(frozen=True)
class Cells:
    """The cells of one column, or of whole records.

    Attributes:
        codes: For each cell, the index of its label.
        labels: Distinct values. `None` is the label of an empty cell.
        record_count: The length of the table.
        record_indices: Each cell's record. `None` if every record has exactly one cell.
        fill_value: In a sparse column, the value of the records that have no cell.
        is_multivalued: Whether a record may have several cells.
    """

    codes: Array
    labels: Sequence[Any]
    record_count: int
    record_indices: Array | None = None
    fill_value: Hashable | None = None
    is_multivalued: bool = False

    @classmethod
    def from_values(cls, values: Iterable[Any]) -> Self:
        """A record for each value. Raises `TypeError` if one is not hashable."""
        dictionary: dict[Any, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(dictionary.__getitem__, values), np.int32)
        return cls(codes, list(dictionary), len(codes))

    @classmethod
    def from_collections(cls, collections: Iterable[Any]) -> "Cells":
        """A record for each collection of values."""
        cells, lengths = encode_collections(collections)
        return cells.group_into_records(lengths)

    @classmethod
    def from_matrix(cls, matrix: Matrix, labels: Sequence[Any]) -> Self:
        """A record for each row, with the label of each of its nonzero columns."""
        records, codes = matrix.nonzero()
        return cls(codes, labels, matrix.shape[0], records)

    @classmethod
    def concatenate(cls, columns: Sequence["Cells"], record_count: int) -> Self:
        """The stored cells of all columns, column by column, with equal labels merged."""
        offsets = compute_offsets(np.array([len(column.labels) for column in columns])).tolist()
        codes = [column.codes + offset for column, offset in zip(columns, offsets, strict=False)]
        records = [column.get_record_indices() for column in columns]
        empty = np.zeros(0, np.int32)
        cells = cls(
            np.concatenate([empty, *codes]), [], record_count, np.concatenate([empty, *records])
        )
        return cells.replace_labels([label for column in columns for label in column.labels])

    def group_into_records(self, lengths: Array) -> Self:
        """These cells, in order, as records of the given lengths."""
        indices = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return replace(self, record_count=len(lengths), record_indices=indices, is_multivalued=True)

    def get_record_indices(self) -> Array:
        if self.record_indices is None:
            return np.arange(self.record_count, dtype=np.int32)
        return self.record_indices

    def count_cells_per_record(self) -> Array:
        return np.bincount(self.get_record_indices(), minlength=self.record_count)

    def get_distinct_values(self) -> set[Any]:
        """The labels and the fill value, without `None`."""
        return {*self.labels, self.fill_value} - {None}

    def contains_lists(self) -> bool:
        if self.is_multivalued or isinstance(self.labels, LazyStrings):
            return self.is_multivalued
        return any(isinstance(label, tuple | frozenset) for label in self.labels[:10])

    def match_labels(self, predicate: Callable[[Any], Any]) -> Array:
        """For each cell, whether its label satisfies `predicate`."""
        return np.fromiter(map(predicate, self.labels), np.bool_, len(self.labels)).take(self.codes)

    def replace_labels(self, labels: list[Any]) -> Self:
        """With `labels` in place of the current ones. Equal labels are merged."""
        if labels == self.labels or len(set(labels)) == len(labels):
            return replace(self, labels=labels)
        merged = Cells.from_values(labels)
        return replace(self, codes=merged.codes.take(self.codes), labels=merged.labels)

    def map_labels(self, function: Callable[[Any], Any]) -> Self:
        """With `function` applied to each label. Empty cells stay empty."""
        values = *self.labels, self.fill_value
        *labels, fill_value = (None if value is None else function(value) for value in values)
        return replace(self, labels=[], fill_value=fill_value).replace_labels(labels)

    def clear_values(self, values: set[Any]) -> Self:
        """With the cells that contain one of `values` made empty."""
        return self.map_labels(lambda label: None if label in values else label) if values else self

    def normalize_labels(self, is_text: bool) -> Self:
        """With raw values converted to labels: text for a file, their own types otherwise."""
        if isinstance(self.labels, LazyStrings) and self.labels.is_normalized():
            return self
        if not is_text:
            cells = replace(self, labels=[], fill_value=normalize_object_label(self.fill_value))
            return cells.replace_labels(normalize_object_labels(list(self.labels)))
        cells = self.replace_labels(normalize_text_labels(list(self.labels)))
        return replace(cells, fill_value=normalize_text_label(self.fill_value))

    def select_cells(self, selection: Array) -> Self:
        """The cells of a mask or an index array. Labels stay, even if unused."""
        indices = self.get_record_indices()[selection]
        return replace(self, codes=self.codes[selection], record_indices=indices, fill_value=None)

    def select_records(self, is_selected: Array, drop_labels: bool = True) -> Self:
        """The selected records, renumbered. `drop_labels` drops the labels that become unused."""
        if is_selected.all():
            return self
        record_count = int(np.count_nonzero(is_selected))
        if self.record_indices is None:
            cells = replace(self, codes=self.codes[is_selected])
        else:
            cells = self.select_cells(is_selected[self.record_indices])
            indices = (np.cumsum(is_selected, dtype=np.int32) - 1).take(cells.get_record_indices())
            cells = replace(cells, record_indices=indices, fill_value=self.fill_value)
        cells = replace(cells, record_count=record_count)
        return cells.drop_unused_labels() if drop_labels else cells

    def drop_unused_labels(self) -> Self:
        """With only the labels that occur, in order of appearance."""
        cell_count = len(self.codes)
        if len(self.labels) > 4 * cell_count:  # A wide table's columns share one large dictionary.
            used = Cells.from_values(self.codes.tolist())
            return replace(self, codes=used.codes, labels=[self.labels[i] for i in used.labels])
        index_type = np.min_scalar_type(cell_count)
        first_indices = np.full(len(self.labels), cell_count, index_type)
        np.minimum.at(first_indices, self.codes, np.arange(cell_count, dtype=index_type))
        used_count = np.count_nonzero(first_indices < cell_count)
        return self.reorder_labels(np.argsort(first_indices)[:used_count])

    def reorder_labels(self, order: Array | list[int]) -> Self:
        """With the labels at the indices in `order`, which must include all that occur."""
        order = np.asarray(order, np.int64)
        new_codes = np.zeros(len(self.labels), np.int32)
        new_codes[order] = np.arange(len(order))
        labels = list(map(list(self.labels).__getitem__, order.tolist()))
        return replace(self, codes=take_in_chunks(new_codes, self.codes), labels=labels)

    def densify(self) -> Self:
        """A column with at most one cell per record, now with exactly one."""
        if self.record_indices is None:
            return self
        codes = np.full(self.record_count, len(self.labels), np.int32)
        codes[self.record_indices] = self.codes
        dense = type(self)(codes, [], self.record_count)
        return dense.replace_labels([*self.labels, self.fill_value]).drop_unused_labels()

    def drop_empty_cells(self) -> Self:
        cells = self if self.fill_value is None else self.densify()
        if None not in cells.labels:
            return cells
        empty_code = cells.labels.index(None)
        kept = cells.select_cells(cells.codes != empty_code)
        labels = [*cells.labels[:empty_code], *cells.labels[empty_code + 1 :]]
        return replace(kept, codes=kept.codes - (kept.codes > empty_code), labels=labels)

    def explode_labels(self, get_elements: Callable[[Any], Iterable[Any]]) -> "Cells":
        """With each cell replaced by a cell for each element of its label."""
        cells = self.drop_empty_cells()
        elements = self.from_collections(map(get_elements, cells.labels))
        cell_indices, element_indices = elements.join_records(cells.codes)
        return replace(
            elements,
            codes=elements.codes[element_indices],
            record_count=self.record_count,
            record_indices=cells.get_record_indices()[cell_indices],
        )

    def join_records(self, record_indices: Array) -> tuple[Array, Array]:
        """Inner join on the record: indices into `record_indices`, and into these cells.

        The cells must be sorted by record.
        """
        offsets = compute_offsets(self.count_cells_per_record())
        lengths = np.diff(offsets)[record_indices]
        left = np.repeat(np.arange(len(record_indices)), lengths)
        shifts = offsets[record_indices] - compute_offsets(lengths)[:-1]
        return left, np.arange(len(left)) + shifts[left]

    def to_list(self) -> list[Any]:
        """The value of each record, in a column with at most one cell per record."""
        column = self.densify()
        return list(map(list(column.labels).__getitem__, column.codes.tolist()))


def encode_collections(collections: Iterable[Any]) -> tuple[Cells, Array]:
    """The values of all collections as one flat column, and the length of each collection."""
    records = list(collections)
    types = set(map(type, records))
    if type(None) in types:
        return encode_collections(() if record is None else record for record in records)
    if any(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in types):
        raise InputError('each basket must be a collection of items, such as ["bread", "milk"]')
    if any(issubclass(kind, Mapping) for kind in types):
        raise InputError("a basket is a dict; give just its items, as a list")
    if not types <= {list, tuple, set, frozenset}:
        records = [list(record) for record in records]
    try:
        cells = _encode_small_integers(records) or Cells.from_values(chain.from_iterable(records))
    except TypeError as error:
        raise InputError(
            f"items must be hashable, such as text or numbers, so flatten nested ones: {error}"
        ) from None
    return cells, np.fromiter(map(len, records), np.int64, len(records))


def _encode_small_integers(records: list[Any]) -> Cells | None:
    """Fast path for a miner's usual input, which needs no hashing."""
    if type(next(chain.from_iterable(records), None)) is not int:
        return None
    packed = array("I")
    try:
        lists = (record if type(record) is list else list(record) for record in records)
        deque(map(packed.fromlist, lists), maxlen=0)
    except (TypeError, OverflowError):
        return None
    values = np.frombuffer(packed, np.uintc)
    if values.max() > 4 * len(values):
        return None
    is_used = np.bincount(values) > 0
    codes = (np.cumsum(is_used, dtype=np.int32) - 1).take(values)
    return Cells(codes, np.flatnonzero(is_used).tolist(), len(codes))


def combine_row_labels(columns: Sequence[Cells], is_text: bool) -> list[Any]:
    """The label that these columns give each record: a tuple, if there are several."""
    if any(column.is_multivalued for column in columns):
        raise InputError(
            Parameter("row"),
            " names a column of lists, which only pairs can have; add ",
            Parameter("item"),
        )
    blank = "" if is_text else None
    parts = [[blank if value is None else value for value in c.to_list()] for c in columns]
    return list(zip(*parts, strict=True)) if len(parts) > 1 else parts[0]

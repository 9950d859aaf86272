"""The input data: a labeled sparse 0/1 matrix of rows × items."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy import sparse

from tilework.core.arrays import (
    Array,
    Matrix,
    ReadOnlyArrays,
    build_bool_matrix,
    freeze_matrix,
    invert_permutation,
    to_canonical_matrix,
)
from tilework.core.errors import InputError, Parameter
from tilework.core.frames import build_pandas_frame, build_polars_frame
from tilework.core.printing import Printable, Printout, TextTable
from tilework.core.selection import resolve_selection
from tilework.core.text import (
    format_count,
    format_item_list,
    format_label,
    format_label_list,
)
from tilework.core.validation import validate_integer

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Labels: TypeAlias = Sequence[Hashable]

# Kernels index rows, items and nonzeros with 32 bits.
MAX_DIMENSION = 1_000_000_000
MAX_NONZEROS = 2_000_000_000
_ROWS_PER_CHUNK = 1 << 12
_N_PREVIEW_ROWS = 5


@dataclass(frozen=True)
class ReadMetadata:
    """How a file was read: a description, and the options of `read` that reproduce it."""

    description: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    column_names: tuple[str, str] = "", ""  # Of the rows' labels and of the items, also in a frame.


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Transactions(ReadOnlyArrays, Printable):
    """A 0/1 matrix with labels. Usually made by `read` or `as_transactions`.

    Attributes:
        matrix: SciPy CSR, bool, rows × items. Read-only.
        unknown_matrix: Likewise, the cells that were not observed. They are neither 0 nor 1.
        row_labels: A label for each row. They may repeat. By default, the positions.
        item_labels: A unique label for each item. By default, the positions.
        item_codes: What identifies each item. The labels, unless those are names for codes.
        reading: How the file was read, if the data came from one.
    """

    matrix: Matrix
    item_labels: Labels
    item_codes: Labels
    reading: ReadMetadata
    _row_labels: Labels
    _unknown_matrix: Matrix | None = None

    def __init__(
        self,
        matrix: Any,
        row_labels: Labels | None = None,
        item_labels: Labels | None = None,
        reading: ReadMetadata | None = None,
        item_codes: Labels | None = None,
    ) -> None:
        matrix = _validate_matrix(matrix)
        items = _validate_labels("item_labels", item_labels, matrix.shape[1])
        codes = (
            items if item_codes is None else _validate_labels("item_codes", item_codes, len(items))
        )
        for name, labels in ("item_labels", items), ("item_codes", codes):
            if not isinstance(labels, range) and len(set(labels)) < len(labels):
                raise InputError(Parameter(name, labels), " must not contain duplicates")
        vars(self).update(
            matrix=freeze_matrix(to_canonical_matrix(matrix)),
            _row_labels=_validate_labels("row_labels", row_labels, matrix.shape[0]),
            item_labels=items,
            item_codes=codes,
            reading=reading or ReadMetadata(),
        )

    @classmethod
    def from_validated(
        cls,
        matrix: Matrix,
        row_labels: Labels | None,
        item_labels: Labels,
        reading: ReadMetadata,
        item_codes: Labels | None = None,
    ) -> "Transactions":
        """Wrap a canonical matrix that Tilework has built, without validating or copying it."""
        items = _validate_labels("item_labels", item_labels, matrix.shape[1])
        codes = items if item_codes is None or item_codes == item_labels else tuple(item_codes)
        data = object.__new__(cls)
        vars(data).update(
            matrix=freeze_matrix(matrix),
            _row_labels=range(matrix.shape[0]) if row_labels is None else row_labels,
            item_labels=items,
            item_codes=codes,
            reading=reading,
        )
        return data

    @cached_property
    def row_labels(self) -> Labels:
        """Built lazily, since millions of strings take longer than the rest of reading."""
        return _validate_labels("row_labels", self._row_labels, len(self))

    @property
    def has_item_names(self) -> bool:
        """Whether the items' labels are names for their codes."""
        return self.item_codes != self.item_labels

    @property
    def bin_edges(self) -> dict[Hashable, tuple[float, ...]]:
        """For each numeric column that `bins` cut, its edges. They can be `bins` again."""
        return {name: tuple(edges) for name, edges in self.reading.options.get("bins") or ()}

    @property
    def item_index(self) -> Mapping[Hashable, int]:
        """Each item's column, by its label, by its code, and for a tuple by its displayed text."""
        return MappingProxyType(self._column_index)

    @cached_property
    def _column_index(self) -> dict[Hashable, int]:
        columns = range(self.shape[1])
        by_code = dict(zip(self.item_codes, columns, strict=True))
        by_label = by_code | dict(zip(self.item_labels, columns, strict=True))
        return _index_tuple_texts(by_label) | by_label

    def with_matrix(self, matrix: Matrix) -> "Transactions":
        """Return data with the same labels, the nonzeros of `matrix` and no unknown cell."""
        return Transactions(matrix, self.row_labels, self.item_labels, None, self.item_codes)

    def with_unknown(self, cells: Any) -> "Transactions":
        """Return the data with these unknown cells: a SciPy matrix. A nonzero stays a nonzero."""
        cells = _validate_matrix(cells)
        if cells.shape != self.shape:
            raise InputError(f"the unknown cells have the shape {cells.shape}, not {self.shape}")
        if not cells.nnz and not self.n_unknown:
            return self
        unknown = freeze_matrix(to_canonical_matrix(to_canonical_matrix(cells) > self.matrix))
        validate_size(*self.shape, self.n_ones + unknown.nnz)
        data = copy(self)
        vars(data)["_unknown_matrix"] = unknown if unknown.nnz else None
        return data

    @property
    def unknown_matrix(self) -> Matrix:
        if self._unknown_matrix is None:
            return freeze_matrix(Matrix(self.shape, dtype=np.bool_))
        return self._unknown_matrix

    @property
    def n_unknown(self) -> int:
        """The number of cells that were not observed."""
        return 0 if self._unknown_matrix is None else int(self._unknown_matrix.nnz)

    def compute_supports(self) -> Array:
        """For each item, the fraction of the rows that have it, among those where it is known."""
        counts, unknown_counts = (
            np.bincount(matrix.indices, minlength=self.shape[1])
            for matrix in (self.matrix, self.unknown_matrix)
        )
        return np.divide(counts, np.maximum(len(self) - unknown_counts, 1))

    def select_rows(self, rows: Any) -> "Transactions":
        """The data with only these rows: positions, a slice or a Boolean mask, or else labels.

        A label stands for all rows that have it. A pandas Index, and a Series or a dict of
        Booleans, are matched by label. Unnamed rows keep their old positions as labels.
        """
        indices = resolve_selection(rows, "rows", self.row_labels, None)
        return self._take_cells(
            indices,
            [self.row_labels[row] for row in indices.tolist()],
            self.item_labels,
            self.item_codes,
        )

    def select_items(self, items: Any) -> "Transactions":
        """The data with all rows and only these items: labels, a slice or a Boolean mask.

        Rows get shorter, which changes `expected` and the tests.
        """
        indices = resolve_selection(items, "items", self.item_labels, self.item_index)
        columns = list(dict.fromkeys(indices.tolist()))
        labels, codes = (
            [each[column] for column in columns] for each in (self.item_labels, self.item_codes)
        )
        return self._take_cells(
            np.s_[:, np.array(columns, np.int64)], self.row_labels, labels, codes
        )

    def _take_cells(
        self,
        key: Any,
        row_labels: Labels,
        item_labels: Labels,
        item_codes: Labels,
        reading: ReadMetadata | None = None,
    ) -> "Transactions":
        """The nonzeros and the unknown cells at the SciPy index `key`, with these labels."""
        cells = self.matrix[key].sorted_indices()
        matrix = build_bool_matrix(cells.indptr, cells.indices, cells.shape[1])
        reading = reading or self.reading
        data = Transactions.from_validated(matrix, row_labels, item_labels, reading, item_codes)
        return data.with_unknown(self.unknown_matrix[key]) if self.n_unknown else data

    def to_pandas(self) -> "pd.DataFrame":
        """A sparse Boolean column for each item. If any cell is unknown, dense ones with NA."""
        return build_pandas_frame(
            self.matrix, self.unknown_matrix, self.row_labels, self.item_labels
        )

    def to_polars(self) -> "pl.DataFrame":
        """A Boolean column for each item, after `row_name` if rows have names. Unknown is null."""
        return build_polars_frame(
            self.matrix, self.unknown_matrix, self.row_labels, self.item_labels
        )

    def shuffled(self, seed: int = 0) -> "Transactions":
        """Random data in which every row keeps its length, and every item its count.

        Unknown cells stay where they are.
        """
        from tilework.core.curveball import shuffle_matrix

        seed, unknown = validate_integer("seed", seed, minimum=0), self.unknown_matrix
        return self.with_matrix(shuffle_matrix(self.matrix, unknown, seed)).with_unknown(unknown)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of items."""
        return len(self), len(self.item_labels)

    @property
    def n_ones(self) -> int:
        """The number of (row, item) pairs that the data contains."""
        return int(self.matrix.nnz)

    def __len__(self) -> int:
        return len(self._row_labels)

    def describe_size(self) -> str:
        """Return text such as "9,835 rows × 169 items, 43,367 ones"."""
        n_rows, n_items = self.shape
        dimensions = f"{format_count(n_rows, 'row')} × {format_count(n_items, 'item')}"
        unknown = f", {format_count(self.n_unknown, 'unknown cell')}" if self.n_unknown else ""
        return f"{dimensions}, {format_count(self.n_ones, 'one')}{unknown}"

    def _build_printout(self) -> Printout:
        preview = [
            (
                format_label_list([label], 30),
                format_item_list(get_label_tuple(self.matrix, row, self.item_labels)),
            )
            for row, label in enumerate(self.row_labels[:_N_PREVIEW_ROWS])
        ]
        return [f"Transactions: {self.describe_size()}", TextTable(("row", "items"), preview)]


def get_label_tuple(matrix: Matrix, row: int, labels: Labels) -> tuple[Hashable, ...]:
    """Return the labels of the nonzero columns in one row of `matrix`."""
    columns = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
    return tuple(labels[column] for column in columns.tolist())


def iter_label_tuples(matrix: Matrix, labels: Labels) -> Iterator[tuple[Hashable, ...]]:
    """Yield `get_label_tuple` of every row, without executing bytecode for each row."""
    objects = np.fromiter(labels, object, len(labels))

    def build_chunk(first_row: int) -> list[tuple[Hashable, ...]]:
        """Eager, since garbage collection is much faster for tuples allocated together."""
        offsets = matrix.indptr[first_row : first_row + _ROWS_PER_CHUNK + 1]
        items = objects[matrix.indices[offsets[0] : offsets[-1]]].flat
        lengths = np.diff(offsets).tolist()
        # All batchers consume the same iterator; `batchers[n]` yields tuples of `n` items.
        batchers = {n: zip(*[items] * n, strict=False) if n else repeat(()) for n in set(lengths)}
        return list(map(next, map(batchers.__getitem__, lengths)))

    return chain.from_iterable(map(build_chunk, range(0, matrix.shape[0], _ROWS_PER_CHUNK)))


def rank_labels(labels: Labels) -> Array:
    """Each label's rank in an order that depends only on the labels: integers, and then by text."""
    keys = [(0, label) if type(label) is int else (1, format_label(label)) for label in labels]
    return invert_permutation(np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64))


def rank_used_labels(labels: Labels, indices: Array) -> Array:
    """`rank_labels` for each of `indices`, among only the labels that those refer to."""
    used, inverse = np.unique(indices, return_inverse=True)
    return rank_labels([labels[index] for index in used.tolist()])[inverse]


def describe_similar_items(unknown_item: Hashable, labels: Labels) -> str:
    """Return the suggestions of an error message about an unknown item."""
    text = format_label(unknown_item).casefold()
    similar = [label for label in labels if text in format_label(label).casefold()]
    similar.sort(key=lambda label: len(format_label(label)))
    listed = format_label_list(list(map(repr, similar or labels)), 50)
    return f"{'similar items' if similar else 'its items'} are {listed}"


def validate_size(n_rows: int, n_items: int, n_nonzeros: int) -> None:
    """Reject data that exceeds the size limits, before it is allocated."""
    if max(n_rows, n_items) > MAX_DIMENSION or n_nonzeros > MAX_NONZEROS:
        raise InputError(
            f"{n_rows:,} rows × {n_items:,} items with {n_nonzeros:,} ones exceeds the limit of "
            f"{MAX_DIMENSION:,} rows or items and {MAX_NONZEROS:,} ones; take a sample"
        )


def _index_tuple_texts(column_index: Mapping[Hashable, int]) -> dict[Hashable, int]:
    """Index columns by the text of their tuple labels. An ambiguous text is omitted."""
    by_text: dict[Hashable, int] = {}
    ambiguous_texts = set()
    for label, column in column_index.items():
        if isinstance(label, tuple):
            text = format_label(label)
            for key in text, text.strip():  # Readers strip the space beside an empty part.
                if by_text.setdefault(key, column) != column:
                    ambiguous_texts.add(key)
    return {text: column for text, column in by_text.items() if text not in ambiguous_texts}


def _validate_labels(name: str, labels: Labels | None, expected_count: int) -> Labels:
    if labels is None:
        return range(expected_count)
    if len(labels) != expected_count:
        raise InputError(
            Parameter(name, labels),
            f" has {len(labels):,} labels, but the matrix needs {expected_count:,}",
        )
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "biufU":
        return tuple(labels.tolist())
    return labels if isinstance(labels, range) else tuple(labels)


def _validate_matrix(matrix: Any) -> Any:
    if not bool(sparse.issparse(matrix)) or matrix.ndim != 2:
        raise InputError("the matrix must be a SciPy sparse matrix of rows × items")
    validate_size(matrix.shape[0], matrix.shape[1], matrix.nnz)
    # SciPy builds a compressed matrix without validating its indices.
    if matrix.format in ("csr", "csc", "bsr"):
        try:
            matrix.copy().check_format(full_check=True)
        except ValueError as error:
            raise InputError(f"the sparse matrix is malformed: {error}") from None
    if matrix.format == "coo" and matrix.dtype.kind == "u":  # Duplicates could sum to zero.
        matrix = sparse.coo_array((matrix.data != 0, matrix.coords), matrix.shape)
    if matrix.dtype.kind in "fc":
        matrix = sparse.coo_array(matrix, copy=True)
        matrix.data[matrix.data != matrix.data] = 0  # NaN is a missing value, not a nonzero.
    return matrix

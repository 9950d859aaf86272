"""What itemsets and rules share: they index, slice, print and save as one table."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

import numpy as np

from tilework.api.explorable import Explorable
from tilework.core.arrays import Array, Matrix, ReadOnlyArrays, as_read_only
from tilework.core.errors import InputError, Parameter
from tilework.core.parallel import reuse_thread_pool
from tilework.core.printing import Printable, Printout, TextTable, format_printout
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_p_value
from tilework.core.transactions import Labels, Transactions
from tilework.core.types import FilePath
from tilework.core.validation import (
    resolve_min_count,
    validate_integer,
    validate_range,
    validate_significance_level,
)
from tilework.io.disk import as_path
from tilework.stats.null_model import NullModel

if TYPE_CHECKING:
    import polars as pl

    from tilework.presentation.patterns import PatternTable

Result = TypeVar("Result")
SortKey = TypeVar("SortKey", bound=str)
MAX_PRINTED_WIDTH = 5000  # In characters. Any item may be the one in which two sets differ.
_RESULTS_PER_CHUNK = 1 << 18
_MAX_REPORTED_COUNT, _MAX_DRAWN_COUNT = 250_000, 60
_CELL_FORMATS: dict[str, Callable[[Any], str]] = {
    "row_count": "{:,}".format,
    "expected": lambda value: f"{value:,.1f}" if value >= 0.05 else "<0.1",
    "surprise": "{:z,.1f}".format,
    "p_value": format_p_value,
}


class ResultTable(ReadOnlyArrays, Printable, Explorable, ABC, Generic[Result, SortKey]):
    counts: Array
    item_labels: Labels
    n_rows: int
    data: Transactions
    _null_model: NullModel
    p_value: Array | None
    _is_sorted: bool  # Whether the caller chose the order, which a printout then keeps.

    @property
    def supports(self) -> Array:
        """The counts as fractions of the rows."""
        return self.counts / max(self.n_rows, 1)

    @cached_property
    def row_counts(self) -> Array:
        """The rows behind each count. With weights, each row of nonzero weight counts once."""
        if not self._null_model.is_weighted:
            return self.counts
        return as_read_only(
            self._null_model.count_rows(RaggedArray.from_matrix(self._get_itemset_matrix())),
            np.int64,
        )

    @property
    def expected(self) -> Array:
        """The `row_counts` of shuffled data, with the same row lengths and item counts.

        A rule's is given the counts of its two sides. Unknown cells stay where they are, so only
        rows in which all items are known contribute.
        """
        return self._null_comparison[0]

    @property
    def surprise(self) -> Array:
        """How far each of `row_counts` is above `expected`, in standard deviations."""
        return self._null_comparison[1]

    @cached_property
    def _null_comparison(self) -> tuple[Array, Array]:
        return self._null_model.compare_counts(
            RaggedArray.from_matrix(self._get_itemset_matrix()), self.row_counts
        )

    def _get_null_model_columns(self) -> dict[str, Array]:
        columns = build_null_model_columns(
            self._null_model, self.row_counts, *self._null_comparison
        )
        return columns | ({} if self.p_value is None else {"p_value": self.p_value})

    def _format_null_model_columns(self) -> list[tuple[str, ...]]:
        """The header of those columns, and then the cells of each result."""
        columns = self._get_null_model_columns()
        cells = (map(_CELL_FORMATS[name], values.tolist()) for name, values in columns.items())
        return [tuple(columns), *zip(*cells, strict=True)]

    def _filter_by_surprise(self, min_surprise: float | None) -> Self:
        if min_surprise is None:
            return self
        return self[
            self.surprise >= validate_range("min_surprise", min_surprise, -math.inf, math.inf)
        ]

    def _filter_by_significance(self, significance_level: float | None) -> Self:
        if significance_level is None:
            return self
        level = validate_significance_level(significance_level)
        with reuse_thread_pool(self._null_model.threads):
            p_values = self._compute_p_values(level)
        kept = self[p_values <= level]
        return replace(kept, p_value=p_values[p_values <= level])  # type: ignore[type-var]

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice | Array | Sequence[int]) -> Self: ...
    def __getitem__(self, index: Any) -> Result | Self:
        """One result by position, or several by a slice, positions or a Boolean mask."""
        if isinstance(index, Integral):
            if not -len(self) <= int(index) < len(self):
                raise IndexError(f"there is no result {index} among {len(self):,}")
            return next(iter(self._take(np.array([int(index)]), True)))
        if isinstance(index, slice):
            return self._take(np.arange(*index.indices(len(self))), True)
        index = _as_index(index)
        return self._take(np.arange(len(self))[index], self._is_sorted or index.dtype != bool)

    def describe(self, limit: int = 10, by: SortKey | None = None) -> str:
        """A headline, and `limit` results: the best `by` a key, or if sorted the first."""
        return format_printout(self._build_printout(limit, by))

    def _build_printout(self, limit: int = 10, by: SortKey | None = None) -> Printout:
        shown = self._select_first(validate_integer("limit", limit, minimum=0), by)
        header, *rows = shown._format_rows()
        parts: Printout = [self._format_headline(), *[TextTable(header, rows)] * bool(rows)]
        if len(self) > len(shown):
            parts.append(f"... and {len(self) - len(shown):,} more")
        return parts

    def _format_total(self) -> str:
        if self._null_model.is_weighted:
            return f"a total weight of {self.n_rows:,}"
        return format_count(self.n_rows, "row")

    def _select_first(self, count: int, by: SortKey | None) -> Self:
        if by and count:
            return self.top(count, by)
        return self[:count] if self._is_sorted or not count else self.top(count)

    def to_polars(self) -> "pl.DataFrame":
        """A table, with each set of items as a list of labels."""
        from tilework.io.writers.tables import attach_labels, convert_to_polars

        return convert_to_polars(attach_labels(self._build_columns(), self.item_labels))

    def save(self, path: FilePath) -> list[Path]:
        """Write a table in the format of the suffix: .csv, .parquet, .json or .xlsx."""
        from tilework.io.writers.streaming import open_table_writer

        path = as_path(path)
        with open_table_writer(path, self[:0]._build_columns(), self.item_labels) as write:
            for start in range(0, len(self), _RESULTS_PER_CHUNK):
                write(self[start : start + _RESULTS_PER_CHUNK]._build_columns())
        return [path]

    def to_html(
        self,
        path: FilePath | None = None,
        *,
        title: str | None = None,
        nouns: Sequence[str] | None = None,
    ) -> str | None:
        """Write an interactive report, as one file. With no path, return it.

        It has a table to search, filter and sort, linked to a scatter plot and a graph.
        `nouns` are what a row and an item are, as in ("basket", "product").
        """
        from tilework.presentation.report.html import write_page
        from tilework.presentation.report.patterns import build_pattern_page

        if len(self) > _MAX_REPORTED_COUNT:
            raise InputError(
                f"a report takes up to {_MAX_REPORTED_COUNT:,} results, not {len(self):,}; raise ",
                Parameter("min_support"),
                ", or set ",
                Parameter("significance_level"),
            )
        return write_page(
            lambda: build_pattern_page(self._build_pattern_table(nouns), self._is_sorted),
            type(self).__name__ if title is None else title,
            path,
        )

    def _build_pattern_table(
        self, nouns: Sequence[str] | None, columns: dict[str, Array | Matrix] | None = None
    ) -> "PatternTable":
        from tilework.presentation.nouns import Nouns
        from tilework.presentation.patterns import PatternTable

        columns = self._build_columns() if columns is None else columns
        sides = {name: each for name, each in columns.items() if not isinstance(each, np.ndarray)}
        measures = {name: each for name, each in columns.items() if isinstance(each, np.ndarray)}
        resolved = Nouns.from_data(self.data, nouns)
        return PatternTable(
            sides,
            measures,
            self.item_labels,
            resolved,
            resolved.substitute_words(self._format_headline()),
        )

    def _build_top_table(
        self, top: int, by: SortKey | None, default: SortKey, nouns: Sequence[str] | None
    ) -> "PatternTable":
        """The best `by` a key, or if sorted the first, or else the best by `default`."""
        if validate_integer("top", top) > _MAX_DRAWN_COUNT:
            raise InputError(Parameter("top", top), f" must be at most {_MAX_DRAWN_COUNT}")
        by = by or (None if self._is_sorted else default)
        shown = self._select_first(top, by)
        count = format_count(len(shown), type(self).__name__.lower()[:-1])
        headline = f"The top {count} by {by}" if by else f"The first {count}"
        return shown._build_pattern_table(nouns)._replace(
            headline=headline if len(shown) < len(self) else count
        )

    @abstractmethod
    def __iter__(self) -> Iterator[Result]: ...

    @abstractmethod
    def top(self, number: int, by: SortKey = ...) -> Self:
        """The best few, in order."""

    @abstractmethod
    def _compute_p_values(self, level: float) -> Array:
        """Corrected for the search space. Those above `level` may be too low."""

    @abstractmethod
    def _build_columns(self) -> dict[str, Array | Matrix]:
        """The table's columns. Sets of items are the rows of a matrix."""

    @abstractmethod
    def _get_itemset_matrix(self) -> Matrix:
        """The itemset that each count refers to."""

    @abstractmethod
    def _take(self, indices: Array, is_sorted: bool) -> Self: ...

    @abstractmethod
    def _format_headline(self) -> str: ...

    @abstractmethod
    def _format_rows(self) -> list[tuple[str, ...]]:
        """A header, and then a row of cells for each result."""


def build_null_model_columns(
    null_model: NullModel, row_counts: Array, expected: Array, surprise: Array
) -> dict[str, Array]:
    """With weights, `count` is in another unit than `expected`, so `row_count` is added."""
    observed = {"row_count": row_counts} if null_model.is_weighted else {}
    return observed | {"expected": expected, "surprise": surprise}


def resolve_optional_min_count(min_support: float | None, min_count: int | None, total: int) -> int:
    """`resolve_min_count`, or 1 if neither threshold is given."""
    is_given = min_support is not None or min_count is not None
    return resolve_min_count(min_support, min_count, total) if is_given else 1


def find_frequent(
    counts: Array, totals: Array | int, min_support: float | None, min_count: int | None
) -> Array:
    """Whether each count meets the threshold, if one is given. A support is over `totals`."""
    if isinstance(totals, int):
        return counts >= resolve_optional_min_count(min_support, min_count, totals)
    min_count = resolve_optional_min_count(min_support, min_count, 1)  # Validates both.
    return counts >= min_count if min_support is None else counts / totals >= float(min_support)


def take_rows(matrix: Matrix, indices: Array) -> Matrix:
    """The rows at `indices`, in that order."""
    starts = matrix.indptr[:-1].take(indices).astype(np.int64)
    lengths = matrix.indptr[1:].take(indices) - starts
    return RaggedArray.gather(matrix.indices, starts, lengths).to_matrix(matrix.shape[1])


def find_largest(values: Array, number: int) -> Array:
    """The positions of the `number` largest values, and of those that tie with them."""
    if number >= len(values):
        return np.arange(len(values))
    return np.flatnonzero(values >= np.partition(values, -number)[-number])


def _as_index(index: Any) -> Array:
    array = np.asarray(index)
    if array.ndim != 1 or (len(array) and array.dtype.kind not in "biu"):
        raise InputError(
            "results take a position, a slice, a list of positions or a Boolean mask; "
            "for columns by name, use to_pandas() or to_polars()"
        )
    return array if len(array) else array.astype(np.int64)

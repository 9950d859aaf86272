"""The table type of all results, and its conversion to Polars and pandas."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow.compute import binary_join

from tilework.core.arrays import Array, Matrix
from tilework.core.extras import require_package
from tilework.core.forks import require_polars_threads
from tilework.core.text import format_label
from tilework.core.transactions import Labels, iter_label_tuples

if TYPE_CHECKING:
    import pandas as pd


class LabelColumn(NamedTuple):
    """A column whose cells are the labels at `indices`."""

    labels: Labels
    indices: Array


class LabelListColumn(NamedTuple):
    """A column whose cells are lists: for each row of `matrix`, the labels of its nonzeros."""

    labels: Labels
    matrix: Matrix


Column: TypeAlias = "Array | LabelColumn | LabelListColumn"
Table: TypeAlias = Mapping[str, Column]
# A table whose label lists are bare matrices, before `attach_labels`.
UnlabeledTable: TypeAlias = Mapping[str, "Array | Matrix"]
LabelEncoder: TypeAlias = Callable[[Labels], pl.Series]


def attach_labels(table: UnlabeledTable, labels: Labels) -> Table:
    """Turn each matrix into a `LabelListColumn`."""
    return {
        name: column if isinstance(column, np.ndarray) else LabelListColumn(labels, column)
        for name, column in table.items()
    }


def count_records(table: Table) -> int:
    column = next(iter(table.values()))
    if isinstance(column, LabelListColumn):
        return column.matrix.shape[0]
    return len(column.indices if isinstance(column, LabelColumn) else column)


def take_records(table: Table, selection: "slice | Array") -> Table:
    def take_cells(column: Column) -> Column:
        if isinstance(column, LabelListColumn):
            return column._replace(matrix=column.matrix[selection])
        if isinstance(column, LabelColumn):
            return column._replace(indices=column.indices[selection])
        return column[selection]

    return {name: take_cells(column) for name, column in table.items()}


def list_cells(column: Column) -> list[Any]:
    """The column as Python values. A list of labels is a tuple."""
    if isinstance(column, LabelListColumn):
        return list(iter_label_tuples(column.matrix, column.labels))
    if isinstance(column, LabelColumn):
        return [column.labels[index] for index in column.indices.tolist()]
    return list(column.tolist())


def build_label_series(labels: Labels) -> pl.Series:
    """The labels in their own type if they share one that Arrow supports, and otherwise as text."""
    require_polars_threads()
    is_uniform = len(set(map(type, labels))) == 1 and not isinstance(labels[0], tuple)
    values = pl.Series(list(labels), strict=False) if is_uniform else None
    if values is None or values.dtype in (pl.Object, pl.Int128, pl.UInt128) or values.has_nulls():
        return format_label_series(labels)
    return values


def format_label_series(labels: Labels) -> pl.Series:
    return build_text_series(map(format_label, labels))


def build_text_series(texts: Iterable[str]) -> pl.Series:
    require_polars_threads()
    return pl.Series(list(texts), dtype=pl.String)


class ListConverter:
    """Converts label lists to Polars lists or, with a `separator`, to joined text.

    Each `labels` object is encoded once, however many columns and batches refer to it.
    """

    def __init__(
        self, encode_labels: LabelEncoder = build_label_series, separator: str | None = None
    ) -> None:
        self._encode_labels, self._separator = encode_labels, separator
        # Keyed by `id`. The entry keeps the labels alive, so that their `id` is not reused.
        self._cache: dict[int, tuple[Labels, pl.Series]] = {}

    def get_encoded_labels(self) -> list[pl.Series]:
        """All labels of the columns converted so far, including those that no list contains."""
        return [values for _, values in self._cache.values()]

    def convert_column(self, column: LabelListColumn) -> pl.Series:
        """Arrow's list layout is CSR, so the matrix's offsets are used as they are."""
        labels, matrix = column
        if id(labels) not in self._cache:
            self._cache[id(labels)] = labels, self._encode_labels(labels)
        _, values = self._cache[id(labels)]
        # Through Polars, since Arrow's own conversions import pandas, which takes 0.25 seconds.
        offsets, indices = (pl.Series(part).to_arrow() for part in (matrix.indptr, matrix.indices))
        lists = pa.LargeListArray.from_arrays(offsets, values.to_arrow().take(indices))
        if self._separator is not None:
            lists = binary_join(lists, pl.Series([self._separator]).to_arrow()[0])
        return pl.Series(lists)


def convert_to_polars(
    table: Table,
    format_labels: LabelEncoder | None = None,
    list_converter: ListConverter | None = None,
) -> pl.DataFrame:
    """Labels keep their type by default.

    Args:
        format_labels: Converts the distinct labels of each `LabelColumn` to text. Labels that are
            just the indices stay integers.
        list_converter: Converts each `LabelListColumn`.
    """
    require_polars_threads()
    list_converter = list_converter or ListConverter()

    def convert_column(column: Column) -> "Array | pl.Series":
        if isinstance(column, LabelListColumn):
            return list_converter.convert_column(column)
        if not isinstance(column, LabelColumn):
            return column
        labels, indices = column
        if labels == range(len(labels)):
            return pl.Series(indices, dtype=pl.Int64)
        if format_labels is None:
            return build_label_series(labels).gather(indices)
        used_indices, codes = np.unique(indices, return_inverse=True)
        return format_labels([labels[index] for index in used_indices.tolist()]).gather(codes)

    return pl.DataFrame({name: convert_column(column) for name, column in table.items()})


def convert_to_pandas(
    table: Table, list_type: Callable[[tuple[Hashable, ...]], object] = tuple
) -> "pd.DataFrame":
    """Labels keep their type, and each list of labels becomes a `list_type`."""
    with require_package("pandas", "to_pandas()"):
        import pandas as pd

    def convert_column(column: Column) -> Any:
        if isinstance(column, LabelListColumn):
            lists = map(list_type, iter_label_tuples(column.matrix, column.labels))
            return np.fromiter(lists, object, column.matrix.shape[0])
        if not isinstance(column, LabelColumn):
            return column
        labels = pd.Index(np.fromiter(column.labels, object, len(column.labels)), dtype=object)
        # Inferring one type for mixed labels would turn 1 into 1.0 and None into NaN.
        is_uniform = len(set(map(type, column.labels))) == 1
        return (labels.infer_objects() if is_uniform else labels).take(column.indices)

    return pd.DataFrame({name: convert_column(column) for name, column in table.items()})


def build_label_lists(matrix: Matrix, labels: Labels) -> pl.Series:
    """One `LabelListColumn` as a Polars series of lists."""
    return ListConverter().convert_column(LabelListColumn(labels, matrix))

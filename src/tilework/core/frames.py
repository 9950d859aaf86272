"""0/1 data as a data frame with a column for each item."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from tilework.core.arrays import Matrix
from tilework.core.errors import InputError
from tilework.core.extras import require_package
from tilework.core.text import format_label

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_MAX_DENSE_CELLS = 2_000_000_000
_ROW_COLUMN = "row_name"


def build_pandas_frame(
    matrix: Matrix, unknown: Matrix, row_labels: Sequence[Hashable], item_labels: Sequence[Hashable]
) -> "pd.DataFrame":
    with require_package("pandas", "to_pandas()"):
        import pandas as pd

    index, columns = (
        pd.Index(list(labels), tupleize_cols=False) for labels in (row_labels, item_labels)
    )
    if not unknown.nnz:
        return pd.DataFrame.sparse.from_spmatrix(matrix, index, columns)  # type: ignore[attr-defined, no-any-return]
    _validate_dense_size(matrix)
    arrays = map(pd.arrays.BooleanArray, matrix.T.toarray(), unknown.T.toarray())
    return pd.DataFrame(dict(enumerate(arrays)), index).set_axis(columns, axis=1)


def build_polars_frame(
    matrix: Matrix, unknown: Matrix, row_labels: Sequence[Hashable], item_labels: Sequence[Hashable]
) -> "pl.DataFrame":
    import polars as pl

    from tilework.core.forks import require_polars_threads

    require_polars_threads()
    _validate_dense_size(matrix)
    names, columns = list(map(format_label, item_labels)), []
    if row_labels != range(len(row_labels)):
        columns.append(pl.Series(_ROW_COLUMN, list(map(format_label, row_labels)), pl.String))
    for name, ones, nulls in zip(names, _list_columns(matrix), _list_columns(unknown), strict=True):
        values = np.zeros(len(row_labels), np.bool_)
        values[ones] = True
        columns.append(
            pl.Series(name, values).scatter(nulls, None) if len(nulls) else pl.Series(name, values)
        )
    if len({column.name for column in columns}) < len(columns):
        raise InputError("two columns would have the same text as their name; use to_pandas()")
    return pl.DataFrame(columns)


def _list_columns(matrix: Matrix) -> list[Any]:
    by_column = matrix.tocsc()
    return [by_column.indices[start:end] for start, end in pairwise(by_column.indptr)]


def _validate_dense_size(matrix: Matrix) -> None:
    if matrix.shape[0] * matrix.shape[1] > _MAX_DENSE_CELLS:
        raise InputError(
            f"{matrix.shape[0]:,} rows × {matrix.shape[1]:,} items exceed the limit of "
            f"{_MAX_DENSE_CELLS:,} cells in a dense frame; select fewer, or use the sparse matrix"
        )

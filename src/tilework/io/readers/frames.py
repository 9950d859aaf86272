"""The tables of pandas, Polars, Arrow and NumPy. A library is imported only if it is in use."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tilework.core.arrays import Matrix
from tilework.core.errors import InputError
from tilework.core.transactions import Labels
from tilework.io.columns import Cells, ColumnList, Table

MEMORY_SOURCE = "the data"


def is_instance(data: Any, module_name: str, *class_names: str) -> bool:
    """`isinstance` without an import: an object can only come from a module that is loaded."""
    module = sys.modules.get(module_name)
    return module is not None and isinstance(data, tuple(getattr(module, x) for x in class_names))


def build_frame_table(data: Any) -> Table | None:
    """The data as a table, if it is a frame of pandas, Polars or Arrow. A series is one column."""
    if is_instance(data, "pandas", "DataFrame", "Series"):
        return _build_pandas_table(data if data.ndim == 2 else data.to_frame())
    if is_instance(data, "polars", "LazyFrame"):
        from tilework.core.forks import require_polars_threads

        require_polars_threads()
        data = data.collect()
    if is_instance(data, "polars", "Series"):
        data = data.to_frame()
    if is_instance(data, "polars", "DataFrame"):
        return build_column_table(data.columns, data.get_columns())
    if is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        data = sys.modules["pyarrow"].table({"items": data})
    if not hasattr(data, "__arrow_c_stream__"):
        return None
    import pyarrow as pa

    table = pa.table(data)
    return build_column_table(table.column_names, table.columns)


def build_array_table(array: Any) -> Table | None:
    """A structured or two-dimensional array as a table. `None` for an array of baskets."""
    if array.dtype.names:
        return _build_numpy_table(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim == 1:
        return None
    if array.ndim != 2:
        raise InputError(f"the array has {array.ndim} dimensions; give a matrix of rows × items")
    columns = list(array.T if np.ma.isMaskedArray(array) else np.asarray(array).T)
    return replace(_build_numpy_table(range(len(columns)), columns), row_labels=range(len(array)))


def _build_numpy_table(names: Labels, columns: list[Any]) -> Table:
    table = build_column_table(names, columns)
    if not any(map(np.ma.is_masked, columns)):
        return table
    masks = [np.ma.getmaskarray(column).reshape(len(column), -1).any(axis=1) for column in columns]
    return replace(table, masked_cells=Matrix(np.column_stack(masks)))


def build_column_table(
    names: Labels, columns: Sequence[Any], source: str = MEMORY_SOURCE, is_text: bool = False
) -> Table:
    """`columns` are lists or arrays of any library."""
    lengths = set(map(len, columns))
    if len(lengths) > 1:
        raise InputError(f"the columns of {source} differ in length")

    def load_columns(indices: Sequence[int]) -> ColumnList:
        encoded = {i: _encode_column(columns[i]).normalize_labels(is_text) for i in indices}
        return ColumnList(encoded, max(lengths, default=0))

    return Table(source, names, load_columns, is_text)


def _build_pandas_table(frame: Any) -> Table:
    """The index names the rows, and the options can refer to its named levels."""
    names = frame.columns.tolist()
    levels = {name: level for level, name in enumerate(frame.index.names) if name is not None}
    columns = [column for _, column in frame.items()]
    columns += map(frame.index.get_level_values, levels.values())
    is_positional = frame.index.equals(sys.modules["pandas"].RangeIndex(len(frame)))
    table = replace(
        build_column_table(
            range(len(names)) if names == list(range(len(names))) else names, columns
        ),
        row_labels=None if is_positional else frame.index.tolist(),
        index_names=list(levels),
    )
    return table if columns else replace(table, load_columns=lambda _: ColumnList({}, len(frame)))


def _encode_column(values: Any) -> Cells:
    if is_instance(values, "polars", "Series"):
        has_arrow_type = str(values.dtype) not in ("Object", "Int128", "UInt128")
        values = values.to_arrow() if has_arrow_type else values.to_list()
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        from tilework.io.columns.arrow import encode_column

        return encode_column(values)
    dtype = getattr(values, "dtype", None)
    if is_instance(dtype, "pandas", "SparseDtype"):
        stored = values.array
        indices = stored.sp_index.to_int_index().indices
        cells = _encode_column(stored.sp_values).densify()
        return Cells(cells.codes, cells.labels, len(values), indices, stored.fill_value)
    if isinstance(dtype, np.dtype) and dtype.kind == "b" and not np.ma.isMaskedArray(values):
        indices = np.flatnonzero(np.asarray(values)).astype(np.int32)
        labels, fill_value = [True][: len(indices)], False if len(indices) < len(values) else None
        return Cells(np.zeros(len(indices), np.int32), labels, len(values), indices, fill_value)
    if str(dtype).casefold() in ("float32", "float[pyarrow]") and not np.ma.isMaskedArray(values):
        distinct, codes = np.unique(np.asarray(values, np.float32), return_inverse=True)
        labels = distinct.astype(str).astype(float).tolist()  # Else 0.7 would be 0.699999988.
        return Cells(codes.astype(np.int32), labels, len(values))
    try:
        if hasattr(values, "factorize"):
            codes, labels = values.factorize(use_na_sentinel=False)
            return Cells(codes.astype(np.int32), labels.tolist(), len(values))
        is_time = dtype is not None and dtype.kind in "mM"  # `tolist` would give integers.
        return Cells.from_values(values if dtype is None or is_time else values.tolist())
    except (TypeError, NotImplementedError):  # Lists are not hashable.
        return Cells.from_collections(
            x if np.iterable(x) and not isinstance(x, str | bytes) else [x] for x in values
        )

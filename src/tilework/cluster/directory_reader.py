"""A directory of files of pairs, as a Dask DataFrame."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from inspect import signature
from pathlib import PurePosixPath
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from tilework.cluster.connection import release_memory
from tilework.cluster.listing import DataFile, list_data_files
from tilework.cluster.partitioned_data import get_excluded_label, validate_pair_columns
from tilework.core.arrays import Array
from tilework.core.errors import InputError, NoRowsError, Parameter
from tilework.core.transactions import Labels
from tilework.core.types import FilePath
from tilework.io.labels import normalize_text_label
from tilework.io.options import ReadOptions
from tilework.io.reading import parse_content, read

_WHOLE_DATA_OPTIONS = "item_name", "ignore_case", "min_item_count", "max_row_length"
_TEXT_DTYPE: Any = "string[pyarrow]"


def read_folder(
    folder: FilePath,
    *,
    row: Hashable | Iterable[Hashable],
    item: Hashable | Iterable[Hashable],
    **options: Any,
) -> dd.DataFrame:
    """The pairs in all Parquet and CSV files below a directory or URL, which all workers must see.

    Each file is one partition, and is read as `tilework.read` reads it, with these options. The
    keys of `key=value` directories are columns too. The items in `exclude` become a sentinel that
    `mine` and `summarize` skip, so their rows still count.
    """
    row_keys, item_keys = validate_pair_columns(row, item)
    signature(read).bind(folder, **options)  # Raises `TypeError` for an unknown option.
    for name in filter(options.get, _WHOLE_DATA_OPTIONS):
        raise InputError(
            Parameter(name, options[name]),
            " does not work on a cluster, where each file is read separately",
        )
    read_options = ReadOptions.from_arguments(**options, row=row_keys, item=item_keys)
    empty = pd.DataFrame(columns=[*row_keys, *item_keys], dtype=_TEXT_DTYPE)
    frame: dd.DataFrame = dd.from_map(
        _read_pairs, list_data_files(folder), args=[empty, read_options], meta=empty
    )
    return frame


def _read_pairs(file: DataFile, empty: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """One file's pairs, with the columns of `empty`. Runs on a worker."""
    release_memory()
    file_options = replace(options, exclude=(), partition_values=file.partition_values)
    try:
        data = parse_content(file.read_bytes(), PurePosixPath(file.path).name, file_options)
    except NoRowsError:
        return empty
    sentinel = get_excluded_label(len(options.item))
    # `options.exclude` is either several labels or one tuple label.
    excluded = set(map(normalize_text_label, [*options.exclude, options.exclude]))
    item_labels = [
        sentinel if normalize_text_label(label) in excluded else label for label in data.item_labels
    ]
    rows, items = data.matrix.nonzero()
    empty_rows = np.flatnonzero(np.diff(data.matrix.indptr) == 0)  # From `keep_empty_rows`.
    rows, items = np.r_[rows, empty_rows], np.r_[items, np.full(len(empty_rows), len(item_labels))]
    columns = [*_take_labels(data.row_labels, rows), *_take_labels([*item_labels, sentinel], items)]
    return pd.DataFrame(dict(zip(empty.columns, columns, strict=True)))


def _take_labels(labels: Labels, indices: Array) -> list[Any]:
    """`labels[indices]` as string columns: one, or one for each component of tuple labels."""
    components: Any = zip(*labels, strict=True) if isinstance(labels[0], tuple) else [labels]
    return [pd.array(list(component), _TEXT_DTYPE).take(indices) for component in components]

"""`as_transactions`: data that is already in memory."""

from collections.abc import Hashable, Iterable, Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np
from scipy import sparse

from tilework.core.errors import InputError
from tilework.core.transactions import Transactions
from tilework.core.types import DataLike
from tilework.io.assembly import ParsedInput, build_transactions
from tilework.io.filters.transactions import apply_filters
from tilework.io.layouts import parse_numeric_matrix, parse_table
from tilework.io.options import Layout, ReadOptions
from tilework.io.readers.containers import parse_container
from tilework.io.readers.frames import (
    MEMORY_SOURCE,
    build_array_table,
    build_frame_table,
    is_instance,
)
from tilework.io.readers.graph import parse_graph

_NUMERIC_MATRIX_OPTIONS = {"layout", "present", "min_value", "unknown"}


def as_transactions(
    data: DataLike,
    *,
    layout: Layout | None = None,
    row: Hashable | Iterable[Hashable] | None = None,
    item: Hashable | Iterable[Hashable] | None = None,
    split: str | Mapping[Hashable, str] | Literal[False] | None = None,
    missing: Hashable | Iterable[Hashable] | None = None,
    unknown: Hashable | Iterable[Hashable] | None = None,
    present: Hashable | Iterable[Hashable] | None = None,
    min_value: float | None = None,
    bins: int | Mapping[Hashable, int | Iterable[float]] | None = None,
    ignore_case: bool = False,
    item_name: Hashable | None = None,
    where: str | Iterable[str] | None = None,
    keep_empty_rows: bool = False,
    exclude: Hashable | Iterable[Hashable] | None = None,
    min_item_count: int | None = None,
    max_row_length: int | None = None,
) -> Transactions:
    """Make `Transactions` from anything in memory. Labels keep their types.

    Args:
        data: An iterable of baskets; a dict from rows to their baskets; a NumPy or SciPy matrix; a
            table of pandas, Polars or Arrow, or a list of records; or a bipartite NetworkX graph.
            `None`, NaN and `""` are padding, not items. The masked cells of a NumPy array are
            unknown. `Transactions` pass through.

    The options are those of `read`.
    """
    arguments = locals().copy()
    del arguments["data"]
    options = ReadOptions.from_arguments(**arguments)
    return apply_filters(_convert_data(data, options), options)


def _convert_data(data: Any, options: ReadOptions) -> Transactions:
    """The data before `apply_filters`."""
    if isinstance(data, str | bytes | PathLike):
        raise InputError("the data is text, not baskets; to open a file, use tilework.read(path)")
    if isinstance(data, Transactions):
        if option_names := options.get_layout_option_names():
            raise InputError(
                options.get_parameter(min(option_names)),
                " does not apply to data that is already laid out; only the filters on items and "
                "rows do",
            )
        return data
    if sparse.issparse(data):
        options.require_layout("matrix", "a sparse matrix")
        options.reject_options(["split", "missing"], "a sparse matrix")
        return parse_numeric_matrix(data, options, "the matrix")
    if _is_numeric_matrix(data, options):
        return parse_numeric_matrix(data, options, "the matrix")
    return build_transactions(_parse_object(data, options), options)


def _is_numeric_matrix(data: Any, options: ReadOptions) -> bool:
    """Whether the data is an array of numbers, and no option treats it as a table."""
    if not (isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf"):
        return False
    table_options = options.get_layout_option_names() - _NUMERIC_MATRIX_OPTIONS
    return options.layout in (None, "matrix") and not table_options


def _parse_object(data: Any, options: ReadOptions) -> ParsedInput:
    if is_instance(data, "networkx", "Graph"):
        return parse_graph(data, options)
    table = build_array_table(data) if isinstance(data, np.ndarray) else build_frame_table(data)
    if table is not None:
        return parse_table(table, options)
    if not isinstance(data, Iterable):
        raise InputError(
            f"cannot take data from a {type(data).__name__}; give baskets, a matrix or a data frame"
        )
    return parse_container(data, options, MEMORY_SOURCE, is_text=False)


def as_transactions_like(data: DataLike, known: Transactions) -> Transactions:
    """`as_transactions`, with a frame's numbers cut as those of `known` were."""
    if known.bin_edges and hasattr(data, "columns"):
        return as_transactions(data, bins=known.bin_edges)
    return as_transactions(data)

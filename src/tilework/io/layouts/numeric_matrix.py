"""A NumPy or SciPy matrix of numbers, which needs no dictionary encoding."""

from typing import Any

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array
from tilework.core.errors import InputError
from tilework.core.transactions import Transactions
from tilework.io.layouts.presence import PresenceRule, parse_quantity
from tilework.io.options import ReadOptions
from tilework.io.values import get_comparison_key


def parse_numeric_matrix(matrix: Any, options: ReadOptions, source: str) -> Transactions:
    """NaN is an empty cell, and masked cells are unknown."""
    rule = PresenceRule(options)
    if not bool(sparse.issparse(matrix)):
        values = np.ma.getdata(matrix)
        is_unknown = np.ma.getmask(matrix) | _find_unknown(values, values.dtype, options)
        data = Transactions(sparse.csr_array(_find_present(values, ~is_unknown, options, source)))
        return data.with_unknown(sparse.csr_array(is_unknown)) if is_unknown.any() else data
    nonzeros = Transactions(matrix)  # This validates the structure, so it comes first.
    if options.is_unknown(0) or rule.is_present(0):
        name = "unknown" if options.is_unknown(0) else "present" if options.present else "min_value"
        raise InputError(
            options.get_parameter(name),
            f" selects the zeros of {source}, which is sparse; select only other values",
        )
    if (
        matrix.dtype.kind in "bu"
        and not (options.present or options.unknown)
        and options.min_value is None
    ):
        return nonzeros
    cells = sparse.csr_array(matrix, dtype=np.result_type(matrix.dtype, np.int64), copy=True)
    cells.sum_duplicates()
    is_unknown = _find_unknown(cells.data, matrix.dtype, options)
    cells.data = _find_present(cells.data, ~is_unknown, options, source)
    data = Transactions(cells)
    if not is_unknown.any():
        return data
    cells.data = is_unknown
    return data.with_unknown(cells)


def _find_unknown(values: Array, source_dtype: np.dtype[Any], options: ReadOptions) -> Any:
    """`ReadOptions.is_unknown`, vectorized. Without the option, a scalar False."""
    if not options.unknown:
        return np.False_
    numbers = np.array(
        [x for x in map(get_comparison_key, options.unknown) if isinstance(x, float)]
    )
    # As a float32, -999.9 differs from the float64 that the option gives.
    is_unknown = np.isin(
        values, numbers.astype(source_dtype) if source_dtype.kind == "f" else numbers
    )
    return is_unknown | (values != values) if options.is_unknown(None) else is_unknown


def _find_present(values: Array, is_filled: Any, options: ReadOptions, source: str) -> Array:
    """`PresenceRule`, vectorized. Only the values that it would reject go through it."""
    if values.dtype.kind == "c":
        raise InputError(f"{source} has complex numbers; give their absolute values")
    rule = PresenceRule(options)
    if options.present:
        numbers = [x for x in map(parse_quantity, options.present) if x is not None]
        is_present = np.isin(values, numbers) & is_filled
        suspects = values.flat[:0] if is_present.any() else values[(values == values) & is_filled]
    elif options.min_value is not None:
        is_present, suspects = (values >= options.min_value) & is_filled, values.flat[:0]
    else:
        is_present, has_negative = (values > 0) & is_filled, ((values < 0) & is_filled).any()
        suspects = values[(values == values) & is_filled] if has_negative else values.flat[:0]
    rule.validate_values(set(np.unique(suspects)[:100].tolist()), lambda _: source)
    return is_present  # type: ignore[no-any-return]

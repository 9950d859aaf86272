"""The margins of a pivot table: rows and a column whose values are the sums of others."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array
from tilework.core.transactions import Labels

_TOTAL_WORDS = r"totals?|totale|totaal|sums?|summe|suma|somme|gesamt\w*|\w*ergebnis"
_TOTAL_NAME = re.compile(
    rf"((grand|row|col|column)[\W_]*)?({_TOTAL_WORDS}|all|alle|overall|margins?|count|size)\W*",
    re.IGNORECASE,
)
_SUBTOTAL_NAME = re.compile(rf"\b(sub)?({_TOTAL_WORDS})\b", re.IGNORECASE)
_MIN_ADDITION_COUNT = 4  # Fewer additions of quantities may match by chance.


class Totals(NamedTuple):
    record_indices: list[int]
    column_indices: list[int]


class _Candidate(NamedTuple):
    """A row or a column that may be the total."""

    position: int
    mismatches: set[int]  # The positions along it where it differs from the sum of the others.
    is_named: bool
    has_additions: bool = False  # Whether one of its sums has several addends.
    is_evident: bool = False  # Whether chance would not explain the equalities.


def is_total_name(name: Hashable) -> bool:
    return _TOTAL_NAME.fullmatch(str(name)) is not None


def find_totals(
    matrix: Any, row_names: Labels, column_names: Labels, rounding_error: float, unknown: Any
) -> Totals:
    """`matrix` is a SciPy COO array of values, each of which may be off by `rounding_error`.

    `unknown` is `None` or a SciPy matrix of the unknown cells. R's sum is NA if an addend is.

    A name never makes a total. It only settles sums that chance could explain, such as that of two
    disjoint rows, or one that is right only up to rounding.
    """
    if not matrix.nnz or not np.isfinite(matrix.data).all():
        return Totals([], [])
    unknown = sparse.coo_array(matrix.shape if unknown is None else unknown)
    subtotals = _find_subtotals(matrix, row_names, rounding_error, unknown)
    if subtotals:
        matrix = matrix.copy()
        matrix.data[np.isin(matrix.row, subtotals)] = 0
        matrix.eliminate_zeros()
    row = _find_candidate(matrix, row_names, rounding_error, unknown)
    column = _find_candidate(matrix.T, column_names, rounding_error, unknown.T)
    # Two margins confirm each other, and their common corner cell may be empty.
    are_both_sums = row.mismatches <= {column.position} and column.mismatches <= {row.position}
    have_one_name = str(row_names[row.position]) == str(column_names[column.position])
    is_supported = have_one_name or any(x.is_named or x.is_evident for x in (row, column))
    if are_both_sums and is_supported and row.has_additions and column.has_additions:
        return Totals([*subtotals, row.position], [column.position])
    rows, columns = (
        [x.position] if (x.is_evident or x.is_named) and not x.mismatches else []
        for x in (row, column)
    )
    return Totals([*subtotals, *rows], columns)


def _find_subtotals(
    matrix: Any, row_names: Labels, rounding_error: float, unknown: Any
) -> list[int]:
    """Rows such as "Sales Total" that sum the rows since the previous one, and are not last."""
    if isinstance(row_names, range):
        return []
    named = [i for i, name in enumerate(row_names[:-1]) if _SUBTOTAL_NAME.search(str(name))]
    rows, subtotals, start = matrix.tocsr() if named else None, [], 0
    for index in named:
        addends, own = rows[start:index], rows[[index]].toarray()[0]  # type: ignore[index]
        tolerance = rounding_error * (index - start + 1)
        is_equal = _match_sums(own, addends.sum(axis=0), tolerance)
        if own.any() and is_equal[_mark_known_cells(unknown, index)].all():
            subtotals.append(index)
        start = index + 1
    return subtotals if (matrix.data != 1).any() else []


def _find_candidate(matrix: Any, names: Labels, rounding_error: float, unknown: Any) -> _Candidate:
    """A row of totals comes first or last."""
    positions = dict.fromkeys([int(matrix.row.max()), int(matrix.row.min())])
    candidates = (
        _compare_sums(matrix, position, is_total_name(names[position]), rounding_error, unknown)
        for position in positions
    )
    return min(candidates, key=lambda x: (len(x.mismatches), not x.is_named))


def _compare_sums(
    matrix: Any, position: int, is_named: bool, rounding_error: float, unknown: Any
) -> _Candidate:
    is_own, own_values = matrix.row == position, np.zeros(matrix.shape[1])
    own_values[matrix.col[is_own]] = matrix.data[is_own]
    cell_counts = np.zeros(matrix.shape[1], np.int64)
    np.add.at(cell_counts, matrix.col, 1)
    sums = matrix.T @ np.ones(matrix.shape[0]) - own_values
    is_equal = _match_sums(own_values, sums, is_named * rounding_error * cell_counts)
    mismatches = set(np.flatnonzero(~is_equal & _mark_known_cells(unknown, position))[:2].tolist())
    if len(mismatches) > 1:
        return _Candidate(position, mismatches, is_named)
    addend_counts = (cell_counts - (own_values != 0))[is_equal]
    addition_count = int(np.maximum(addend_counts - 1, 0).sum())
    addends = matrix.data[~is_own]
    # A cell above the one value of all the others is no coincidence.
    is_uniform = len(addends) > 0 and addends.min() == addends.max()
    is_long = addition_count >= _MIN_ADDITION_COUNT and np.count_nonzero(addend_counts) > 1
    is_evident = addition_count > 0 and bool(is_uniform or is_long)
    return _Candidate(position, mismatches, is_named, addition_count > 0, is_evident)


def _mark_known_cells(unknown: Any, position: int) -> Array:
    """For each cell of the row at `position`, whether it is known."""
    is_known = np.ones(unknown.shape[1], np.bool_)
    is_known[unknown.col[unknown.row == position]] = False
    return is_known


def _match_sums(totals: Array, sums: Array, tolerance: Any) -> Array:
    return np.isclose(totals, sums, rtol=1e-9, atol=tolerance)

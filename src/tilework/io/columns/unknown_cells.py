"""Find the cells of a table that the `unknown` option names."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.io.columns.cells import Cells
from tilework.io.columns.column_set import ColumnSet


def find_unknown_cells(
    columns: ColumnSet, indices: Sequence[int], column_count: int, unknown_values: set[Any]
) -> Matrix:
    """Records × columns: the cells of these columns that have one of `unknown_values`.

    `None` among them stands for empty cells.
    """
    records = [
        find_matching_records(columns.get_column(index), unknown_values.__contains__)
        for index in indices
    ]
    return build_from_coordinates(
        np.concatenate([np.zeros(0, np.int32), *records]),
        np.repeat(np.array(indices, np.int32), list(map(len, records))),
        (columns.record_count, column_count),
    )


def find_matching_records(column: Cells, predicate: Callable[[Any], bool]) -> Array:
    """The records whose value, or an element of whose list, satisfies `predicate`."""
    records = column.get_record_indices()[column.match_labels(predicate)]
    if column.record_indices is not None and predicate(column.fill_value):
        return np.union1d(records, np.flatnonzero(column.count_cells_per_record() == 0))
    return np.unique(records) if column.is_multivalued else records

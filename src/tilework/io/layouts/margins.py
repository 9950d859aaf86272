"""Drop the totals of a matrix."""

import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from tilework.io.inference.layout import has_list_columns
from tilework.io.inference.totals import find_totals, is_total_name
from tilework.io.layouts.loaded_table import LoadedTable
from tilework.io.layouts.presence import PresenceRule, parse_grouped_number, parse_quantity

_DECIMALS = re.compile(r"[.,](\d+)\D*\Z")


def drop_totals(loaded: LoadedTable) -> LoadedTable:
    """Without the rows and the column, if any, whose values are the sums of the others."""
    table, columns, indices = loaded.table, loaded.columns, loaded.item_columns
    rule = PresenceRule(loaded.options)

    def get_addend(value: Any) -> float:
        quantity = parse_quantity(value)
        return float(rule.is_present(value)) if quantity is None else quantity

    if has_list_columns(columns, indices):
        return loaded
    is_binary = set(map(get_addend, columns.get_values(indices) - {None})) <= {0, 1}
    if is_binary and not any(map(is_total_name, chain(loaded.row_labels or (), table.names))):
        return loaded  # Sums of 0 and 1 alone are no evidence.
    cells, column_indices = columns.find_cells(indices, get_addend)
    row_names = loaded.row_labels or range(columns.record_count)
    coordinates = cells.get_record_indices(), column_indices
    addends = list(map(get_addend, cells.labels))
    # "1,200" may be 1.2 or 1200. Sums that match settle it.
    grouped = [parse_grouped_number(x) or n for x, n in zip(cells.labels, addends, strict=True)]
    for numbers in [addends] if grouped == addends else [grouped, addends]:
        values = np.array(numbers, np.float64)[cells.codes]
        matrix = sparse.coo_array((values, coordinates), (len(row_names), len(table.names)))
        rounding_error = _get_rounding_error(cells.labels, numbers)
        totals = find_totals(matrix, row_names, table.names, rounding_error, loaded.unknown_cells)
        if any(totals):
            return replace(
                loaded.drop_records(totals.record_indices),
                item_columns=[index for index in indices if index not in totals.column_indices],
                details=(*loaded.details, "less its totals"),
            )
    return loaded


def _get_rounding_error(labels: Any, numbers: list[float]) -> float:
    """Half a unit in the last decimal place that the values show. Integers are exact."""
    fractions = (x for x, number in zip(labels, numbers, strict=True) if not number.is_integer())
    decimal_counts = [len(match[1]) for x in fractions if (match := _DECIMALS.search(str(x)))]
    return 0.5 * 0.1 ** max(decimal_counts) if decimal_counts else 0

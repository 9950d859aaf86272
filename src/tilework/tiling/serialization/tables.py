"""The flat tables of a tiling. Each can become a data frame, a file or a sheet."""

from collections.abc import Callable

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.transactions import Transactions
from tilework.io.writers.tables import LabelColumn, Table
from tilework.tiling.model.audit import find_violations
from tilework.tiling.model.measured_tiling import MeasuredTiling

TABLE_BUILDERS: dict[str, Callable[[MeasuredTiling], Table]] = {
    "row_tile": lambda tiling: build_row_tile_table(tiling.row_matrix, tiling.data, tiling),
    "tile_item": lambda tiling: build_tile_item_table(tiling.ranked_item_matrix, tiling),
    "missed": lambda tiling: build_cell_table(tiling.select_nonzeros(covered=False), tiling.data),
    "extra": lambda tiling: build_cell_table(tiling.list_false_positives(), tiling.data),
    "unknown": lambda tiling: build_cell_table(tiling.data.unknown_matrix, tiling.data),
    "violations": lambda tiling: build_cell_table(
        find_violations(tiling.data, tiling.policy), tiling.data
    ),
}


def build_row_tile_table(row_matrix: Matrix, data: Transactions, tiling: MeasuredTiling) -> Table:
    rows, tiles = get_coordinates(row_matrix)
    return {**build_row_columns(rows, data), **build_tile_columns(tiles, tiling)}


def build_tile_item_table(item_matrix: Matrix, tiling: MeasuredTiling) -> Table:
    tiles, items = get_coordinates(item_matrix)
    # `tile_name` comes last, so that a reader by position finds the item in the second column.
    columns = {"tile": tiles, **build_item_columns(items, tiling.data)}
    return columns | dict(build_tile_columns(tiles, tiling))


def build_cell_table(cells: Matrix, data: Transactions) -> Table:
    """A record for each nonzero of `cells`, a rows × items matrix with the labels of `data`."""
    rows, items = get_coordinates(cells)
    return {**build_row_columns(rows, data), **build_item_columns(items, data)}


def build_tile_columns(tiles: Array, tiling: MeasuredTiling) -> Table:
    return {"tile": tiles, "tile_name": LabelColumn(tiling.names.texts, tiles)}


def build_row_columns(rows: Array, data: Transactions) -> Table:
    return {"row": rows, "row_name": LabelColumn(data.row_labels, rows)}


def build_item_columns(items: Array, data: Transactions) -> Table:
    codes = {"item_code": LabelColumn(data.item_codes, items)} if data.has_item_names else {}
    return {"item": LabelColumn(data.item_labels, items), **codes}


def get_coordinates(matrix: Matrix) -> tuple[Array, Array]:
    rows, columns = matrix.nonzero()
    return rows.astype(np.int64), columns.astype(np.int64)

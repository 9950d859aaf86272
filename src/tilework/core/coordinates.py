"""A sparse matrix from the coordinates of its nonzeros."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array, Matrix, build_bool_matrix
from tilework.core.parallel import map_on_threads, resolve_threads

_MIN_PARALLEL_CELL_COUNT = 200_000


def build_from_coordinates(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    """Return the matrix with these nonzeros. Duplicate coordinates are allowed."""
    rows, columns = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    if len(rows) < _MIN_PARALLEL_CELL_COUNT or len(rows) != len(columns):
        matrix = _convert_to_csr(rows, columns, shape)
    else:
        matrix = _convert_row_blocks(rows, columns, shape, resolve_threads(None))
    return build_bool_matrix(matrix.indptr, matrix.indices, shape[1])


def _convert_to_csr(rows: Array, columns: Array, shape: tuple[int, int]) -> Any:
    return sparse.coo_array((np.ones(len(rows), np.bool_), (rows, columns)), shape=shape).tocsr()


def _convert_row_blocks(rows: Array, columns: Array, shape: tuple[int, int], threads: int) -> Any:
    """Sort by row, then convert blocks in parallel. SciPy is serial, and slow on unsorted rows."""
    split_indices = [len(rows) * block // threads for block in range(1, threads)]
    if (rows[:-1] > rows[1:]).any():
        keys = rows.astype(np.int64) << 32 | columns
        keys.partition(split_indices or [0])
        map_on_threads(np.ndarray.sort, np.split(keys, split_indices), threads)
        rows, columns = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    row_bounds = [0, *rows[split_indices].tolist(), shape[0]]
    cell_bounds = [0, *rows.searchsorted(rows[split_indices]).tolist(), len(rows)]

    def convert_block(bounds: tuple[tuple[int, int], tuple[int, int]]) -> Any:
        (first_row, end_row), cells = bounds[0], slice(*bounds[1])
        block_shape = end_row - first_row, shape[1]
        return _convert_to_csr(rows[cells] - first_row, columns[cells], block_shape)

    blocks = list(zip(pairwise(row_bounds), pairwise(cell_bounds), strict=True))
    return sparse.vstack(map_on_threads(convert_block, blocks, threads), format="csr")

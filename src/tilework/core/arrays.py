"""Array types, and the canonical form of sparse 0/1 matrices."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
if TYPE_CHECKING:
    Matrix: TypeAlias = sparse.csr_array[np.bool_]
else:
    Matrix = sparse.csr_array

_CACHE_PADDING_BYTES = 256  # Several cache lines, since CPUs also prefetch adjacent ones.


def build_bool_matrix(offsets: Array, indices: Array, n_columns: int) -> Matrix:
    """Wrap CSR arrays whose rows are sorted and free of duplicates, without copying `indices`."""
    index_dtype = np.int32 if len(indices) < 2**31 else np.int64
    if indices.dtype == np.uint32:
        indices = indices.view(np.int32)
    matrix = Matrix((len(offsets) - 1, n_columns), dtype=np.bool_)
    matrix.indptr = offsets.astype(index_dtype, copy=False)
    matrix.indices = indices.astype(index_dtype, copy=False)
    matrix.data = np.ones(len(indices), np.bool_)
    matrix.has_canonical_format = True
    return matrix


def to_canonical_matrix(matrix: Any) -> Matrix:
    """Copy any SciPy matrix to Boolean CSR: sorted, without duplicates or explicit zeros."""
    copy = sparse.csr_array(matrix, copy=True)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return build_bool_matrix(copy.indptr, copy.indices, copy.shape[1])


def permute_matrix(matrix: Matrix, rows: Array, columns: Array) -> Matrix:
    """Select `rows`, and reorder the columns by the permutation `columns`."""
    permuted: Matrix = matrix[rows]
    permuted.indices = invert_permutation(columns).astype(permuted.indices.dtype)[permuted.indices]
    permuted.has_sorted_indices = False
    permuted.sort_indices()
    return permuted


def lookup_cells(matrix: Any, rows: Array, columns: Array) -> Array:
    """Return the integer at each (row, column) of a CSR matrix."""
    if not len(rows):  # SciPy would return a sparse matrix.
        return np.zeros(0, np.int64)
    return np.asarray(matrix[rows, columns], np.int64)


def freeze_matrix(matrix: Matrix) -> Matrix:
    """Make the arrays read-only: results are immutable, and kernels rely on their validation."""
    for array in matrix.data, matrix.indices, matrix.indptr:
        array.flags.writeable = False
    return matrix


class ReadOnlyArrays:
    """Base of the result classes. Array attributes are read-only, also in a copy of the result.

    NumPy drops the flag in `pickle` and `deepcopy`, and kernels do not check indices.
    """

    def __post_init__(self) -> None:
        for attribute in vars(self).values():
            # Cached metrics are tuples of arrays. Tuples of labels are too long to scan.
            is_array_tuple = isinstance(attribute, tuple) and any(
                isinstance(first, np.ndarray) for first in attribute[:1]
            )
            for value in attribute if is_array_tuple else [attribute]:
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False
                elif isinstance(value, sparse.csr_array):
                    freeze_matrix(value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


def as_read_only(array: Array, dtype: type) -> Array:
    """Return a read-only contiguous view, so that a kernel has one signature. Copy if necessary."""
    view: Array = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def compute_offsets(lengths: Array) -> Array:
    """Return the exclusive prefix sums of `lengths`, followed by the total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def invert_permutation(order: Array) -> Array:
    """Return the rank of each index in the permutation `order`."""
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return ranks


def argsort_stable(keys: Array) -> Array:
    """A stable `argsort` of nonnegative integers, several times as fast if they fit 32 bits."""
    if keys.max(initial=0) > 0xFFFFFFFF:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return (packed & 0xFFFFFFFF).view(np.int64)


def pad_with_zeros(array: Array, n_zeros: int) -> Array:
    """Return a copy followed by `n_zeros` zeros, which use no memory until they are written."""
    padded = np.zeros(len(array) + n_zeros, array.dtype)
    padded[: len(array)] = array
    return padded


def allocate_cache_isolated(length: int, dtype: DTypeLike) -> Array:
    """Return zeros that share no cache line with another array, for one thread's frequent writes.

    NumPy allocates small arrays adjacently, which causes false sharing between cores.
    """
    padding = -(-_CACHE_PADDING_BYTES // np.dtype(dtype).itemsize)
    return np.zeros(length + 2 * padding, dtype)[padding:-padding]


def double_capacity(array: Array) -> Array:
    """Return a copy with twice the capacity, for a kernel that has reported a full array."""
    enlarged = np.empty_like(array, shape=2 * len(array) + 1)
    enlarged[: len(array)] = array
    return enlarged

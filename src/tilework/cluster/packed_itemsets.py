"""Itemsets in the narrowest integer types, since a task's result passes through the scheduler."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, build_bool_matrix, compute_offsets


class PackedItemsets(NamedTuple):
    lengths: Array
    columns: Array  # Of all itemsets, concatenated.
    counts: Array

    @classmethod
    def from_matrix(cls, matrix: Matrix, counts: Array) -> Self:
        arrays = np.diff(matrix.indptr), matrix.indices, counts
        return cls(*(array.astype(np.min_scalar_type(array.max(initial=0))) for array in arrays))


def unpack_itemsets(parts: Sequence[PackedItemsets], n_columns: int) -> tuple[Matrix, Array]:
    """The itemsets of at least one part as the rows of a matrix, and their counts."""
    lengths, columns, counts = zip(*parts, strict=True)
    offsets = compute_offsets(np.concatenate(lengths, dtype=np.int64))
    matrix = build_bool_matrix(offsets, np.concatenate(columns, dtype=np.int32), n_columns)
    return matrix, np.concatenate(counts, dtype=np.int64)

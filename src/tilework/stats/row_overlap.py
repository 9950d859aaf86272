"""Whether the data's rows overlap more than chance explains. No summary is involved."""

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array, Matrix, to_canonical_matrix
from tilework.core.curveball import shuffle_matrix
from tilework.core.transactions import Transactions

_MIN_PROBE_ROWS, _MAX_PROBE_ROWS = 10, 256
_MAX_SAMPLE_NONZEROS = 2_000_000
_ROWS_PER_CHUNK = 1 << 13
# Independent items give 0.98 to 1.02, and tiles in heavy noise about 1.1.
_MAX_OVERLAP_RATIO = 1.05
# Duplicate or nested rows survive a shuffle, so their ratio is near 1 too. They share 0.9 or more.
_MAX_SHARED_FRACTION = 0.8


def is_unstructured(data: Transactions) -> bool:
    """Whether sampled rows share no more items with their nearest neighbors than shuffled ones."""
    matrix, unknown, lengths = data.matrix, data.unknown_matrix, np.diff(data.matrix.indptr)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(lengths > 1))
    rows = rows[np.cumsum(lengths[rows]) <= _MAX_SAMPLE_NONZEROS]
    probe_count = min(_MAX_PROBE_ROWS, len(rows) // 2)
    if probe_count < _MIN_PROBE_ROWS:
        return False
    probe_rows, other_rows = rows[:probe_count], rows[probe_count:]
    probes, others = to_canonical_matrix(matrix[probe_rows]), matrix[other_rows]
    observed, neighbors = _find_nearest_neighbors(probes, others)
    # An item that is unknown in the neighbor is no evidence that the two rows differ.
    comparable_count = probes.nnz - probes.multiply(unknown[other_rows[neighbors]]).nnz
    if observed > _MAX_SHARED_FRACTION * comparable_count:
        return False
    shuffled = shuffle_matrix(probes, to_canonical_matrix(unknown[probe_rows]), 0)
    return observed <= _MAX_OVERLAP_RATIO * _find_nearest_neighbors(shuffled, others)[0]


def _find_nearest_neighbors(probes: Matrix, others: Matrix) -> tuple[int, Array]:
    """The sum of the overlaps, and for each probe the row of `others` that shares most items."""
    by_item = probes.T.tocsr().astype(np.int32)
    largest, neighbors = np.zeros((2, probes.shape[0]), np.int64)
    for start in range(0, others.shape[0], _ROWS_PER_CHUNK):
        overlaps = sparse.csr_array(others[start : start + _ROWS_PER_CHUNK] @ by_item).toarray()
        chunk_largest = overlaps.max(axis=0)
        improved = np.flatnonzero(chunk_largest > largest)  # `argmax` is far slower than `max`.
        largest[improved] = chunk_largest[improved]
        neighbors[improved] = start + overlaps[:, improved].argmax(axis=0)
    return int(largest.sum()), neighbors

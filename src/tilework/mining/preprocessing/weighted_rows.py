"""The input of preprocessing: a CSR matrix with row weights, split into parts for the threads."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, allocate_cache_isolated
from tilework.core.jit import kernel
from tilework.core.parallel import map_on_threads

ROW_OVERHEAD = 8  # The fixed cost of a row, in units of the cost of a nonzero.
_MIN_PART_WORK = 350_000  # In nonzeros. With less, waking a thread costs more than it saves.
_PARTS_PER_THREAD = 3  # For load balancing: a thread on a slower core takes fewer parts.
_MAX_PARTS = 64


class WeightedRows(NamedTuple):
    offsets: Array  # uint32
    indices: Array  # uint32
    weights: Array  # int64
    n_columns: int
    n_parts: int
    threads: int

    @classmethod
    def from_matrix(cls, matrix: Matrix, weights: Array, threads: int) -> Self:
        n_rows, n_columns = matrix.shape
        # Each part has a counter for each column, and the counters must not outweigh its data.
        min_part_work = max(_MIN_PART_WORK, 2 * n_columns)
        max_parts = max((matrix.nnz + ROW_OVERHEAD * n_rows) // min_part_work, 1)
        n_parts = min(_PARTS_PER_THREAD * threads, _MAX_PARTS, max_parts) if threads > 1 else 1
        offsets, indices = matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32)
        return cls(offsets, indices, weights, n_columns, n_parts, threads)

    def sum_over_parts(self, n_counters: int, count: Callable[[int, int, Array], None]) -> Array:
        """Call `count(start, end, counters)` on each part's rows, and sum the parts' counters."""

        def count_part(row_range: tuple[int, int]) -> Array:
            counters = allocate_cache_isolated(n_counters, np.int64)
            count(*row_range, counters)
            return counters

        row_ranges = split_evenly(self.offsets, self.n_parts)
        total, *others = map_on_threads(count_part, row_ranges, self.threads)
        for counters in others:
            total += counters
        return total

    def count_items(self) -> Array:
        """For each column, the total weight of the rows that contain it."""
        return self.sum_over_parts(self.n_columns, lambda *part: _count_items(self, *part))


def split_evenly(work_offsets: Array, n_parts: int) -> list[tuple[int, int]]:
    """`n_parts` ranges of about equal work, given its prefix sums. Some may be empty."""
    targets = [int(work_offsets[-1]) * part // n_parts for part in range(1, n_parts)]
    boundaries = work_offsets.searchsorted(np.array(targets, work_offsets.dtype)).tolist()
    return list(pairwise([0, *boundaries, len(work_offsets) - 1]))


@kernel
def _count_items(source: WeightedRows, start: int, end: int, counts: Array) -> None:
    """Add the weights of rows `start` to `end` to the counts of their items.

    Consecutive rows of equal weight share one loop, which avoids a branch misprediction per row.
    """
    for row in range(start, end):
        weight = source.weights[row]
        if row + 1 == end or source.weights[row + 1] != weight:
            for column in source.indices[source.offsets[start] : source.offsets[row + 1]]:
                counts[column] += weight
            start = row + 1

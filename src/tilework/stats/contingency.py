"""2 × 2 tables of counts, and what their tests share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.parallel import distribute_tasks

_TABLES_PER_CALL = 1 << 14


class Tables(NamedTuple):
    """Each is an int64 array, with an entry for each table."""

    both: Array
    left: Array  # A margin: it includes `both`.
    right: Array
    total: Array

    @classmethod
    def from_counts(cls, both: Array, left: Array, right: Array, total: Array | int) -> Self:
        return cls(
            *(
                np.array(np.broadcast_to(each, both.shape), np.int64)
                for each in (both, left, right, total)
            )
        )

    def select(self, selection: Array | slice) -> "Tables":
        return Tables(*(counts[selection] for counts in self))

    def compute_supports(self) -> tuple[Array, Array]:
        """The right side's, among the rows with the left side and among the others."""
        both, left, right, total = self
        return both / np.maximum(left, 1), (right - both) / np.maximum(total - left, 1)

    def compute_differences(self) -> Array:
        return np.asarray(np.subtract(*self.compute_supports()))

    def compute_odds_ratios(self) -> Array:
        """The sample odds ratios. As in SciPy, one is NaN if a margin is empty."""
        both, left, right, total = self
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(
                np.divide(
                    1.0 * both * (total - left - right + both), 1.0 * (left - both) * (right - both)
                )
            )


def compute_q_values(p_values: Array) -> Array:
    """The Benjamini-Hochberg adjustment. SciPy's takes half a second to import."""
    order, q_values = np.argsort(p_values)[::-1], np.empty(len(p_values))
    scaled = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    q_values[order] = np.minimum.accumulate(scaled)
    return q_values


def run_in_chunks(process_chunk: Callable[[slice], None], count: int, threads: int) -> None:
    def process_chunks(starts: Iterator[int]) -> Iterator[None]:
        for start in starts:
            process_chunk(slice(start, start + _TABLES_PER_CALL))
            yield

    distribute_tasks(range(0, count, _TABLES_PER_CALL), process_chunks, threads)

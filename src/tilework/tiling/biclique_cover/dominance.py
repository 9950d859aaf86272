"""Find the dominated nonzeros.

A nonzero is *dominated* if it is in every maximal tile that contains some other nonzero.
`by_major` is the matrix by row or by item, and `by_minor` is its transpose.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel
from tilework.core.structures.ragged_array import RaggedArray, bisect_left, get_list

_WORK_PER_CALL = 50_000_000
_LOOKUP_WORK = 15  # One binary search.
_CANDIDATE_WORK = 3  # The fixed overhead of testing a possible superset.


def find_dominated_nonzeros(
    by_major: RaggedArray, by_minor: RaggedArray, is_required: Array, max_work: float
) -> Array:
    """For each nonzero, whether a strict subset of its major also requires its minor.

    Once `max_work` is exhausted, the rest stay unmarked. That only weakens the reduction.
    """
    is_dominated, lengths = np.zeros(len(by_major.indices), np.bool_), by_major.get_lengths()
    pending = np.argsort(lengths, kind="stable")[np.sum(lengths == 0) :]
    buffer = np.empty(lengths.max(), np.int64)
    while len(pending) and max_work > 0:
        n_done = _mark_dominated(pending, by_major, by_minor, is_required, buffer, is_dominated)
        pending = pending[n_done:]
        max_work -= _WORK_PER_CALL
    return is_dominated


@kernel
def _mark_dominated(
    pending: Array,
    by_major: RaggedArray,
    by_minor: RaggedArray,
    is_required: Array,
    buffer: Array,
    is_dominated: Array,
) -> int:
    """Mark each pending major's minors in its strict supersets. Return how many majors are done."""
    work = 0
    for n_done, major in enumerate(pending):
        if work > _WORK_PER_CALL:
            return n_done
        minors = get_list(by_major, major)
        for candidate in get_list(by_minor, _find_rarest_minor(minors, by_minor)):
            candidate_minors, n_matches = get_list(by_major, candidate), 0
            while len(candidate_minors) > len(minors) > n_matches:
                index = bisect_left(candidate_minors, minors[n_matches])
                work += _LOOKUP_WORK
                if index == len(candidate_minors) or candidate_minors[index] != minors[n_matches]:
                    break
                buffer[n_matches] = by_major.offsets[candidate] + index
                n_matches += 1
            if n_matches == len(minors):
                for index, nonzero in enumerate(buffer[:n_matches]):
                    is_dominated[nonzero] |= is_required[by_major.offsets[major] + index]
            work += _CANDIDATE_WORK
    return len(pending)


@inline
def _find_rarest_minor(minors: Array, by_minor: RaggedArray) -> int:
    rarest = minors[0]
    for minor in minors:
        if len(get_list(by_minor, minor)) < len(get_list(by_minor, rarest)):
            rarest = minor
    return int(rarest)

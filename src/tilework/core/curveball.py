"""Random matrices with the same row lengths and item counts, by the Curveball algorithm.

G. Strona et al., Nature Communications 5, 4114 (2014).

Unknown cells are structural zeros: no trade moves a nonzero to one.
"""

import math

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.jit import inline, kernel
from tilework.core.structures.ragged_array import RaggedArray, contains_index, get_list
from tilework.core.structures.random_state import draw_integer

_N_PHASES = 4  # Even, since each phase ends with a transposition.
_ROUNDS_PER_PHASE = 10  # In a round, each list trades with one random partner.
_MAX_ROUNDS_PER_PHASE = 200


def shuffle_matrix(matrix: Matrix, unknown: Matrix, seed: int) -> Matrix:
    """Alternate trades between rows and between items, since a very long row mixes slowly.

    `unknown` has the shape of `matrix`, and is disjoint from it.
    """
    rng, lists = np.random.default_rng(seed), RaggedArray.from_matrix(matrix)
    # With `None`, Numba compiles a faster kernel without the test for unknown cells.
    unknown_lists = RaggedArray.from_matrix(unknown) if unknown.nnz else None
    state = np.zeros(1, [("random", np.uint64)])
    state["random"] = rng.integers(2**63)
    for n_lists, n_columns in [matrix.shape, matrix.shape[::-1]] * (_N_PHASES // 2):
        is_marked, pool = np.zeros(n_columns, np.uint8), np.empty(n_columns + 1, np.uint32)
        nonempty = np.flatnonzero(lists.get_lengths()[:n_lists])
        for _ in range(_choose_round_count(unknown)):
            _trade_pairs(lists, unknown_lists, rng.permutation(nonempty), is_marked, pool, state)
        lists = lists.transpose(n_columns)
        unknown_lists = unknown_lists and unknown_lists.transpose(n_columns)
    return lists.to_matrix(matrix.shape[1])


def _choose_round_count(unknown: Matrix) -> int:
    """A nonzero can move only if its partner's cell is known, so more rounds make up for that."""
    cell_count = max(math.prod(unknown.shape), 1)
    round_count = _ROUNDS_PER_PHASE * cell_count // max(cell_count - unknown.nnz, 1)
    return min(round_count, _MAX_ROUNDS_PER_PHASE)


@kernel
def _trade_pairs(
    lists: RaggedArray,
    unknown: RaggedArray | None,
    order: Array,
    is_marked: Array,
    pool: Array,
    state: Array,
) -> None:
    """Each consecutive pair in `order` keeps its intersection and repartitions the rest at random.

    `is_marked` is all zeros between pairs. `pool` receives the symmetric difference.
    """
    for rank in range(0, len(order) - 1, 2):
        first, second = get_list(lists, order[rank]), get_list(lists, order[rank + 1])
        if unknown is not None:
            first = first[_move_blocked_to_front(first, unknown, order[rank + 1]) :]
            second = second[_move_blocked_to_front(second, unknown, order[rank]) :]
        for column in first:
            is_marked[column] = 1
        n_shared = n_pooled = 0
        for column in second:
            if is_marked[column]:
                is_marked[column] = 0
                second[n_shared] = column
                n_shared += 1
            else:
                pool[n_pooled] = column
                n_pooled += 1
        for column in first:
            pool[n_pooled] = column
            n_pooled += is_marked[column]
            is_marked[column] = 0
        for index in range(n_shared):
            first[index] = second[index]
        shorter, longer = (first, second) if len(first) < len(second) else (second, first)
        for index in range(n_shared, len(shorter)):
            drawn = draw_integer(n_pooled, state[0])
            n_pooled -= 1
            shorter[index], pool[drawn] = pool[drawn], pool[n_pooled]
        for index in range(n_pooled):
            longer[n_shared + index] = pool[index]


@inline
def _move_blocked_to_front(columns: Array, unknown: RaggedArray, partner: int) -> int:
    """Move the columns that are unknown in list `partner` to the front, and return their count."""
    n_blocked = 0
    for index in range(len(columns)):
        if contains_index(unknown, partner, columns[index]):
            columns[n_blocked], columns[index] = columns[index], columns[n_blocked]
            n_blocked += 1
    return n_blocked

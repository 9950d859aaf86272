"""Run the dense search, and give the incumbent its results."""

from functools import partial

import numpy as np

from tilework.core.arrays import Array
from tilework.core.parallel import map_on_threads, reuse_thread_pool
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.dense.moves import DenseTiles, load_best_tiles, run_moves
from tilework.tiling.local_search.dense.state import MAX_SLOTS, STATE, DenseSide
from tilework.tiling.local_search.operators import measure_solution
from tilework.tiling.local_search.tile_editing import consolidate_tiles
from tilework.tiling.model.objective import Goal
from tilework.tiling.model.problem import Problem
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS
from tilework.tiling.model.tiles import Tiles

_MAX_CELLS = 500_000
_MAX_TOTAL_WEIGHT = 1 << 20  # Of an axis, so that sums of float32 are exact.
_EXTRA_SLOTS = 4
_STEP_COUNT = 40
# Of a cold and a hot chain at the start, relative to the nonzeros that a tile covers on average.
_TEMPERATURES = 0.04, 0.4


def suits_dense_search(problem: Problem) -> bool:
    """Whether the objective is a sum over cells, with only `max_tiles` and minimum sizes."""
    constraints, policy = problem.constraints, problem.policy
    weights = [problem.matrix.get_weights(axis) for axis in (ROWS, ITEMS)]
    return bool(
        (problem.objective.goal is Goal.MIN_ERRORS or not constraints.max_false_positives)
        and constraints.max_tiles + _EXTRA_SLOTS <= MAX_SLOTS
        and not (constraints.has_cost_limit or policy.has_row_limit or policy.limits_itemsets)
        and np.count_nonzero(weights[ROWS]) * np.count_nonzero(weights[ITEMS]) <= _MAX_CELLS
        and max(each.sum() for each in weights) <= _MAX_TOTAL_WEIGHT
    )


def search_densely(context: SearchContext, cold_start: Tiles, work: float) -> None:
    """Run cold chains, and as many hot ones from the incumbent. Each kind shares the `work`."""
    problem = context.problem
    indices = [np.flatnonzero(problem.matrix.get_weights(axis)) for axis in (ROWS, ITEMS)]
    values = _build_cell_values(problem, indices)
    pair_count = context.concurrency // 2
    starts = [cold_start, context.best.tiles] * pair_count
    chains = [_create_chain(context, tiles, values, indices) for tiles in starts]
    metrics, step_work = context.best.metrics, work / _STEP_COUNT
    mean_coverage = metrics.covered / max(metrics.n_tiles, 1)

    def run_step(step: int, index: int) -> None:
        temperature = _TEMPERATURES[index % 2] * mean_coverage * (1 - step / _STEP_COUNT) ** 2
        run_moves((step + 1) * step_work / pair_count, temperature, chains[index])

    with reuse_thread_pool(context.threads):
        for step in range(_STEP_COUNT):
            map_on_threads(partial(run_step, step), range(len(chains)), context.threads)
            context.budget.spent += step_work
            context.notify_observer()
    for chain in chains:
        sides = (
            _list_members(side.best_members, each)
            for side, each in zip(chain.sides, indices, strict=True)
        )
        tiles = consolidate_tiles(problem, Tiles(*sides))
        measure_solution(context, tiles)


def _build_cell_values(problem: Problem, indices: list[Array]) -> Array:
    """Rows × items: 1 for a nonzero, 0 for a free cell, and the negative weight of a zero."""
    rows, items = problem.matrix.orientations
    stored, free = (
        lists.to_matrix(len(rows.minor_weights))[indices[ROWS]][:, indices[ITEMS]].toarray()
        for lists in (rows.by_major, rows.free)
    )
    is_prohibited = items.major_limits["is_protected"][indices[ITEMS]]
    is_prohibited |= problem.objective.goal is not Goal.MIN_ERRORS
    return np.where(stored, ~free, np.where(is_prohibited, -2 * _MAX_TOTAL_WEIGHT, -1))


def _create_chain(
    context: SearchContext, initial: Tiles, values: Array, indices: list[Array]
) -> DenseTiles:
    problem = context.problem
    n_slots, max_length = problem.constraints.max_tiles + _EXTRA_SLOTS, max(values.shape) + 1
    weights = [problem.matrix.get_weights(axis)[indices[axis]] for axis in (ROWS, ITEMS)]

    def create_side(axis: int, by_minor: Array) -> DenseSide:
        members, accepted, best = np.zeros((3, n_slots, len(indices[axis])), np.uint8)
        best[
            initial[axis].get_list_indices(), np.searchsorted(indices[axis], initial[axis].indices)
        ] = 1
        return DenseSide(
            values=np.ascontiguousarray(by_minor * weights[1 - axis][:, None], np.float32),
            cover_counts=np.zeros(by_minor.shape, np.uint8),
            weights=weights[axis].astype(np.float64),
            members=members,
            sizes=np.zeros(n_slots),
            min_size=problem.constraints.min_sizes[axis],
            gains=np.empty(len(indices[axis]), np.float32),
            change_times=np.zeros(len(indices[axis]), np.int32),
            response_times=np.zeros(n_slots, np.int32),
            accepted_members=accepted,
            best_members=best,
        )

    chain = DenseTiles(
        np.zeros(1, STATE),
        (create_side(ROWS, values.T), create_side(ITEMS, values)),
        problem.constraints.max_tiles,
        np.zeros(max_length, np.uint8),
        np.zeros(max_length, np.uint32),
    )
    chain.states["random"] = context.draw_seed()
    load_best_tiles(chain)
    return chain


def _list_members(members: Array, indices: Array) -> RaggedArray:
    offsets = np.r_[0, np.cumsum(members.sum(axis=1, dtype=np.int64))]
    return RaggedArray(offsets, indices[np.nonzero(members)[1]].astype(np.uint32))

"""Round the linear relaxation of maximum coverage by exact tiles, solved by column generation.

It finds solutions that differ from a local optimum in many tiles at once.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.operators import apply_closure
from tilework.tiling.local_search.tile_editing import build_singleton_cover, consolidate_tiles
from tilework.tiling.model.oriented_matrix import OrientedTiles
from tilework.tiling.model.problem import Problem
from tilework.tiling.model.reduced_matrix import ROWS, orient_tiles, restore_orientation
from tilework.tiling.model.tiles import Tiles

_MIN_NONZEROS, _MAX_NONZEROS = 500, 200_000  # On fewer, importing the solver is the longer part.
_MAX_POOL_AREA = 1_500_000
# Of the constraint matrix, in which nonzeros with the same tiles share a row.
_MAX_CONSTRAINTS, _MAX_ENTRIES = 4000, 80_000
_MAX_ITERATIONS = 6000  # Of the simplex method, in all rounds together.
_MAX_ROUNDS = 3
_MAX_PRICING_WORK = 6_000_000  # In each round: the priced tiles times the nonzeros.
_ADDED_FRACTION = 1 / 30  # Of the priced tiles.
_TOLERANCE = 1e-6


class _Relaxation(NamedTuple):
    values: Array  # For each tile.
    # The dual values.
    nonzero_prices: Array
    tile_price: float
    n_iterations: int


def round_relaxation(context: SearchContext) -> Tiles | None:
    """The tiles with the highest fractional values, if the problem has a suitable size."""
    problem, best, max_iterations = context.problem, None, _MAX_ITERATIONS
    if not _MIN_NONZEROS <= problem.stored_count <= _MAX_NONZEROS:
        return None
    pool = apply_closure(context, ROWS, context.best.tiles)
    is_small = problem.stored_count <= _MAX_CONSTRAINTS
    n_priced = _MAX_PRICING_WORK // max(problem.stored_count, _MAX_CONSTRAINTS // 2)
    for axis in [problem.main_axis, 1 - problem.main_axis][: 1 + is_small]:
        pool = pool.concatenate(apply_closure(context, axis, build_singleton_cover(problem, axis)))
    for _ in range(_MAX_ROUNDS):
        pool = _limit_pool(problem, pool)
        if not (relaxation := _solve_relaxation(problem, pool, max_iterations)):
            break
        max_iterations -= relaxation.n_iterations
        order = np.argsort(-relaxation.values, kind="stable")
        best = pool.take(order[: problem.constraints.max_tiles])
        narrower = _list_narrower_tiles(
            context, pool.take(np.flatnonzero(relaxation.values)), n_priced
        )
        gains = relaxation.nonzero_prices @ _build_incidence(problem, narrower)
        order = np.argsort(-gains, kind="stable")[: 1 + int(_ADDED_FRACTION * n_priced)]
        if not len(order := order[gains[order] > relaxation.tile_price + _TOLERANCE]):
            break
        pool = pool.concatenate(narrower.take(order))
    return best


def _limit_pool(problem: Problem, pool: Tiles) -> Tiles:
    pool = consolidate_tiles(problem, pool.take(np.flatnonzero(~problem.find_undersized(pool))))
    areas = pool.rows.get_lengths() * pool.items.get_lengths()
    return pool.take(np.flatnonzero(np.cumsum(areas) <= _MAX_POOL_AREA))


def _list_narrower_tiles(context: SearchContext, tiles: Tiles, max_count: int) -> Tiles:
    """The closures of the tiles with one more minor, for the minors that keep most majors."""
    axis = context.problem.main_axis
    matrix, (majors, minors) = context.problem.matrix.orientations[axis], orient_tiles(axis, tiles)
    n_majors, n_minors = len(matrix.major_weights), len(matrix.minor_weights)
    counts = sparse.coo_array(
        majors.to_matrix(n_majors).astype(int) @ matrix.by_major.to_matrix(n_minors)
    )
    top = np.argsort(-counts.data, kind="stable")[:max_count]
    added = RaggedArray.from_singletons(counts.col[top]).to_matrix(n_minors)
    extended = RaggedArray.from_matrix(minors.take(counts.row[top]).to_matrix(n_minors) + added)
    oriented = OrientedTiles(RaggedArray.empty(len(top)), extended)
    return apply_closure(context, axis, restore_orientation(axis, oriented))


def _build_incidence(problem: Problem, tiles: Tiles) -> Any:
    """Nonzeros × tiles."""
    required = problem.matrix.orientations[ROWS].get_required()
    coordinates = required.get_list_indices(), required.indices
    has_row, has_item = (
        tiles[axis]
        .transpose(len(problem.matrix.get_weights(axis)))
        .to_matrix(tiles.count())[indices]
        for axis, indices in enumerate(coordinates)
    )
    return (has_row * has_item).astype(float)


def _solve_relaxation(problem: Problem, pool: Tiles, max_iterations: int) -> _Relaxation | None:
    """Minimize the weight of the slack variables. Each leaves some nonzeros uncovered."""
    from scipy.optimize import linprog

    rows, n_tiles = problem.matrix.orientations[ROWS], pool.count()
    required = rows.get_required()
    weights = rows.major_weights[required.get_list_indices()] * rows.minor_weights[required.indices]
    if not n_tiles or not len(weights) or max_iterations <= 0:
        return None
    incidence = _build_incidence(problem, pool)
    representatives, groups = RaggedArray.from_matrix(incidence).group_equal()
    incidence, totals = incidence[representatives], np.bincount(groups, weights)
    if len(totals) > _MAX_CONSTRAINTS or incidence.nnz > _MAX_ENTRIES:
        return None
    blocks: Any = [
        [-incidence, -sparse.eye_array(len(totals))],
        [sparse.csr_array(np.ones((1, n_tiles))), None],
    ]
    result: Any = linprog(
        np.r_[np.zeros(n_tiles), totals],
        sparse.block_array(blocks),
        np.r_[np.full(len(totals), -1), problem.constraints.max_tiles],
        method="highs-ds",
        options={"maxiter": max_iterations},
    )
    if not result.success:
        return None
    prices = -result.ineqlin.marginals
    nonzero_prices = prices[groups] * weights / totals[groups]
    return _Relaxation(np.round(result.x[:n_tiles], 6), nonzero_prices, prices[-1], result.nit)

"""Choose each row's tiles from a fixed list, by one pass of the reassign move."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import InputError, Parameter
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.local_search.moves.candidates import (
    PassParameters,
    index_by_rarest,
    index_candidates,
)
from tilework.tiling.local_search.moves.reassign import IMPROVE, choose_tiles
from tilework.tiling.model.limits import get_goal
from tilework.tiling.model.objective import EXACT_WEIGHTS, PROHIBITIVE, Goal, ObjectiveWeights
from tilework.tiling.model.oriented_matrix import (
    OrientedMatrix,
    OrientedTiles,
    build_bitsets,
    create_index_limits,
    pack_protected,
)
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.reduced_matrix import (
    build_index_limits,
    group_duplicates,
    list_cell_planes,
)


class _AssignmentParameters(NamedTuple):
    n_rebuilds: int = 16
    error_weight: float = 1000.0  # More than the tiles that a row could save by one error.
    tie_break_share: float = 0.01  # Of a tile's cost, so that heavily used tiles win ties.
    smallest_tile_count: int = 32  # The candidates for an item that no close tile covers.


_PARAMETERS = _AssignmentParameters()


def get_assignment_weights(max_false_positives: object, n_items: int) -> ObjectiveWeights:
    """The weights for a goal that each row can pursue alone."""
    goal, error_weight = get_goal(max_false_positives), _PARAMETERS.error_weight
    if goal is Goal.MIN_ERRORS:
        return ObjectiveWeights(1.0, error_weight, error_weight)
    if goal is Goal.MIN_FALSE_POSITIVES:
        return ObjectiveWeights(1.0, error_weight, error_weight * (n_items + 1))
    if max_false_positives == 0:
        return EXACT_WEIGHTS
    raise InputError(
        "each new row is covered on its own, with no budget to share, so ",
        Parameter("max_false_positives", max_false_positives),
        ' must be 0, "auto" (the fewest errors) or inf (the most coverage), '
        f"not {max_false_positives!r}",
    )


class RowCover(NamedTuple):
    """For each row."""

    tiles: RaggedArray  # In any order.
    covered: Array
    false_positives: Array


def cover_rows(
    data: Transactions,
    tile_items: RaggedArray,
    usage: Array,
    item_counts: Array,
    weights: ObjectiveWeights,
    policy: Policy,
    capacities: Array,
    threads: int,
) -> RowCover:
    """A row's tiles depend on its cells and its capacity alone, so data may be covered in parts.

    Args:
        tile_items: Each tile's items, sorted, and all within the shape of `data`.
        usage: Each tile's row count so far, which breaks ties.
        item_counts: Each item's row count. Tiles are indexed by their rarest items.
        capacities: For each row, the number of tiles that it may take.
    """
    row_limits, item_limits = build_index_limits(policy, capacities, data.shape[1])
    planes = list_cell_planes(data, policy)
    representatives, groups = group_duplicates(planes, row_limits["capacity"])
    rows, free = (lists.take(representatives) for lists in planes)
    matrix = build_unweighted_matrix(rows, item_counts)._replace(
        free=free,
        major_limits=row_limits[representatives],
        protected_minors=pack_protected(item_limits),
    )
    n_tiles = len(usage)
    cost_shares = _PARAMETERS.tie_break_share / tile_items.get_lengths()
    parameters = PassParameters(
        IMPROVE, _PARAMETERS.n_rebuilds, 1, np.ones(n_tiles), cost_shares, 0, is_independent=True
    )
    by_key = None if weights.false_positive >= PROHIBITIVE else _index_inexact(matrix, tile_items)
    tiles = OrientedTiles(RaggedArray.empty(n_tiles), tile_items)
    candidates = index_candidates(matrix, tiles, weights, parameters, by_key)
    # A tile's only row would be charged for all of its items, but those are already paid for.
    candidates = candidates._replace(major_sizes=usage + 1)
    choices, _ = choose_tiles(matrix, candidates, weights, parameters, threads)
    row_tiles = RaggedArray.gather(choices.tiles, choices.offsets[groups], choices.n_tiles[groups])
    return RowCover(row_tiles, *choices.totals[groups].T)


def build_unweighted_matrix(rows: RaggedArray, item_counts: Array) -> OrientedMatrix:
    """The rows without merged duplicates or a transpose, which `choose_tiles` does not need."""
    row_weights = np.ones(len(rows.offsets) - 1, np.int64)
    item_weights = np.ones(len(item_counts), np.int64)
    rarest_first = np.argsort(item_counts, kind="stable").astype(np.uint32)
    bitsets = build_bitsets(rows, item_weights)
    return OrientedMatrix(
        rows,
        RaggedArray.empty(0),
        bitsets,
        row_weights,
        item_weights,
        rarest_first,
        free=RaggedArray.empty(len(row_weights)),
        major_limits=create_index_limits(len(row_weights)),
        protected_minors=np.empty(0, np.uint64),
    )


def _index_inexact(matrix: OrientedMatrix, tile_items: RaggedArray) -> RaggedArray:
    """For each item, the tiles to try if false positives are allowed. All would be quadratic.

    A row with most of a tile's items contains one of the rarer half. For an item that remains
    uncovered, the smallest tiles are likely to add the fewest false positives.
    """
    sizes, n_items = tile_items.get_lengths(), len(matrix.minor_weights)
    by_rare_item = index_by_rarest(matrix, tile_items, (sizes + 1) // 2)
    by_size = np.argsort(sizes, kind="stable")
    ranks_by_item = tile_items.take(by_size).transpose(n_items)
    lengths = np.minimum(ranks_by_item.get_lengths(), _PARAMETERS.smallest_tile_count)
    smallest = RaggedArray.gather(ranks_by_item.indices, ranks_by_item.offsets[:-1], lengths)
    items = np.r_[by_rare_item.get_list_indices(), smallest.get_list_indices()]
    tiles = np.r_[by_rare_item.indices, by_size[smallest.indices]]
    return RaggedArray.from_matrix(build_from_coordinates(items, tiles, (n_items, len(sizes))))

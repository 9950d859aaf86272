"""The rows of the given tiles of a policy, chosen before any other tile is known."""

import math

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.validation import UNLIMITED
from tilework.tiling.assignment.row_cover import RowCover, cover_rows, get_assignment_weights
from tilework.tiling.model.coverage import measure_coverage
from tilework.tiling.model.limits import AUTO, Limits
from tilework.tiling.model.policy import Policy, pack_itemsets
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.model.tiles import Tiles


def list_shares(limits: Limits) -> list[float]:
    """The fractions of the limits that the given tiles may use. Each is tried.

    With 0 they get no rows. With 1 they may use the whole budget, or cover all that they can.
    """
    if not limits.policy.given_tiles or len(limits.policy.given_tiles) == limits.max_tiles:
        return [1.0]
    has_budget = limits.max_false_positives not in (0, AUTO)
    return [0.5, *[1.0] * has_budget, *[0.0] * (limits.max_cost < UNLIMITED)]


def assign_given_tiles(data: Transactions, limits: Limits, share: float, threads: int) -> Tiles:
    """The given tiles in their order, within `limits`. One that suits no row has none."""
    policy, n_rows, budget = limits.policy, len(data), limits.max_false_positives
    items, n_tiles = pack_itemsets(policy.given_tiles), len(policy.given_tiles)
    max_false_positives = limits.build_constraints(data.n_ones).max_false_positives

    def choose_tiles(capacities: Array) -> Tiles:
        result = cover_with_itemsets(data, items, 0, policy, capacities, threads)
        if budget:
            goal = math.inf if share == 1 and budget != AUTO else AUTO
            inexact = cover_with_itemsets(data, items, goal, policy, capacities, threads)
            result = _mix_covers(result, inexact, share * max_false_positives)
        return Tiles(result.tiles.transpose(n_tiles), items)

    if not share:
        return Tiles(RaggedArray.empty(n_tiles), items)
    capacities = policy.get_capacities(n_rows)
    tiles = choose_tiles(capacities)
    while policy.has_row_limit and not limits.is_bounded:  # Leave slots for a full cover.
        used_slots = np.bincount(tiles.rows.indices, minlength=n_rows)
        is_over = used_slots + _count_needed_slots(data, limits, tiles) > policy.max_tiles_per_row
        if not (is_over := is_over & (used_slots > 0)).any():
            break
        capacities = np.where(is_over, used_slots - 1, capacities)
        tiles = choose_tiles(capacities)
    return _trim_to_cost(tiles, limits.max_cost)


def cover_with_itemsets(
    data: Transactions,
    items: RaggedArray,
    goal: object,
    policy: Policy,
    capacities: Array,
    threads: int,
) -> RowCover:
    """`cover_rows` for tiles with no rows yet. `goal` is a `max_false_positives` of `assign`."""
    weights, usage = get_assignment_weights(goal, data.shape[1]), np.ones_like(items.offsets[1:])
    item_counts = np.bincount(data.matrix.indices, minlength=data.shape[1])
    return cover_rows(data, items, usage, item_counts, weights, policy, capacities, threads)


def _mix_covers(exact: RowCover, inexact: RowCover, max_false_positives: float) -> RowCover:
    """Within the limit, rows take their inexact tiles, by their gain for each false positive."""
    ratios = (inexact.covered - exact.covered) / np.maximum(inexact.false_positives, 1)
    order = np.argsort(-ratios, kind="stable")
    rows = np.arange(len(order))
    rows[order[np.cumsum(inexact.false_positives[order]) <= max_false_positives]] += len(order)
    counts = (
        np.r_[first, second][rows] for first, second in zip(exact[1:], inexact[1:], strict=True)
    )
    return RowCover(exact.tiles.concatenate(inexact.tiles).take(rows), *counts)


def _count_needed_slots(data: Transactions, limits: Limits, tiles: Tiles) -> Array:
    """For each row, the tiles that its uncovered nonzeros need. Common items need their own."""
    restrictions = Restrictions.from_data(data, limits.policy)
    nonzeros = restrictions.allowed
    is_uncovered = measure_coverage(nonzeros, tiles).cover_counts == 0
    is_common = np.isin(nonzeros.indices, limits.policy.common_items)
    masks = is_uncovered & is_common, is_uncovered & ~is_common
    return np.add(*(restrictions.count_parts(nonzeros.select_entries(mask)) for mask in masks))


def _trim_to_cost(tiles: Tiles, max_cost: int) -> Tiles:
    """Remove rows from the tiles with the fewest items, where they cover least for their cost."""
    sizes = tiles.items.get_lengths()[tiles.rows.get_list_indices()]
    is_kept = np.zeros(len(sizes), np.bool_)
    is_kept[np.argsort(-sizes, kind="stable")[: max_cost - len(tiles.items.indices)]] = True
    return Tiles(tiles.rows.select_entries(is_kept), tiles.items)

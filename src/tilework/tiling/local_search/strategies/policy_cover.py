"""The fewest exact tiles under a policy, starting from the fewest without it."""

import numpy as np

from tilework.tiling.biclique_cover.groups import build_group_tiles, group_by_tile
from tilework.tiling.biclique_cover.packing import anneal_packing
from tilework.tiling.biclique_cover.packing_state import Packing
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.operators import (
    apply_reassign,
    measure_assignments,
    measure_solution,
)
from tilework.tiling.local_search.tile_editing import build_singleton_cover, consolidate_tiles
from tilework.tiling.model.objective import EXACT_WEIGHTS
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS
from tilework.tiling.model.tiles import Tiles

_MAX_COUNTER_COUNT = 50_000_000  # Tiles × (rows + items). Larger problems are only repaired.
_EXTRA_SLOTS = 16  # For the tiles that a move adds.


def search_policy_cover(context: SearchContext, cover: Tiles, lower_bound: int) -> None:
    """`cover` is exact, and may break the policy. The result goes to the incumbent."""
    problem = context.problem
    rows, restrictions = problem.matrix.orientations[ROWS], problem.restrictions
    measure_solution(context, cover := _repair_cover(context, cover))
    if 2 * context.best.metrics.n_tiles < cover.count():
        cover = context.best.tiles
    shape, n_slots = (len(rows.major_weights), restrictions.n_items), cover.count() + _EXTRA_SLOTS
    if n_slots * sum(shape) + shape[ROWS] * shape[ITEMS] // 32 > _MAX_COUNTER_COUNT:
        return
    required = rows.get_required()
    groups = group_by_tile(required, cover).astype(np.int32)
    packing = Packing.from_groups(required, restrictions, groups, n_slots)
    try:
        for work in anneal_packing(
            packing, groups, lower_bound, context.budget.total, context.draw_seed()
        ):
            context.budget.spent += work
            context.notify_observer()
    finally:  # Ctrl-C keeps the best packing.
        tiles = build_group_tiles(required.get_list_indices(), required.indices, groups, shape)
        measure_solution(context, consolidate_tiles(problem, tiles))


def _repair_cover(context: SearchContext, cover: Tiles) -> Tiles:
    """Split the inadmissible tiles. A row that then needs too many gets tiles of its own."""
    problem = context.problem
    cover = problem.restrictions.split_inadmissible(cover)
    cover = apply_reassign(context, ROWS, cover, EXACT_WEIGHTS).tiles
    covered_counts = measure_assignments(context, ROWS, cover)[1].totals[:, 0]
    is_complete = covered_counts == problem.matrix.orientations[ROWS].count_required()
    kept = Tiles(cover.rows.select_entries(is_complete[cover.rows.indices]), cover.items)
    own = build_singleton_cover(problem, ITEMS)
    own = own.take(np.flatnonzero(~is_complete[own.rows.indices]))
    return consolidate_tiles(problem, kept.concatenate(own))

"""Discovery from previous tiles, whose items change only on clear evidence (hysteresis)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.discovery.moves import Proposal, TileFitter, Tiles, build_uniform_start
from tilework.tiling.discovery.state import ModelState
from tilework.tiling.discovery.tile_fit import MIN_TILE_ITEMS, TileStart
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import Policy, pack_itemsets
from tilework.tiling.model.restrictions import Restrictions
from tilework.tiling.update.alignment import find_equal_lists, map_columns, match_itemsets

_MIN_COMMON_SUPPORT = 0.9
_DENSITY_RANGE = 0.3, 0.98  # That a fit starts in.
_MIN_NEW_ITEM_GAIN = 10.0  # In nats, beyond the item's cost.
_MIN_OLD_ITEM_DENSITY = 0.5  # Relative to the tile's shared density.


def fix_common_tiles(
    previous: MeasuredTiling | None, data: Transactions, policy: Policy, max_tiles: int
) -> Policy:
    """Fix each previous tile whose items nearly all rows have: the model would drop it."""
    if previous is None or policy.common_items:
        return policy
    itemsets = map_columns(previous.item_matrix, previous.data, data)
    is_common = itemsets.get_lengths() > 0
    is_common &= (
        itemsets.select_entries(
            data.compute_supports()[itemsets.indices] < _MIN_COMMON_SUPPORT
        ).get_lengths()
        == 0
    )
    is_common &= ~Restrictions.from_data(data, policy).find_inadmissible(itemsets)
    common = (
        tuple(items.tolist()) for items in itemsets.take(np.flatnonzero(is_common)).split_lists()
    )
    fixed = tuple(dict.fromkeys([*policy.fixed_tiles, *common]))
    return replace(policy, fixed_tiles=fixed[: max(max_tiles, len(policy.fixed_tiles))])


def list_previous_starts(
    previous: MeasuredTiling, data: Transactions, item_ranks: Array, policy: Policy
) -> list[TileStart]:
    """The previous tiles that the search may fit. `policy` and the result have `item_ranks`."""
    offsets, items = map_columns(previous.item_matrix, previous.data, data)
    itemsets = RaggedArray(offsets, item_ranks[items].astype(np.uint32)).sort_each(len(item_ranks))
    itemsets = itemsets.drop_columns(policy.common_items)
    is_usable = find_equal_lists(pack_itemsets(policy.given_tiles), itemsets) < 0
    is_usable &= itemsets.get_lengths() >= MIN_TILE_ITEMS
    metrics = previous.compute_tile_metrics()
    densities = np.clip(metrics["density"], *_DENSITY_RANGE)
    priors = metrics["n_rows"] / max(len(previous.data), 1)
    return [
        build_uniform_start(items.astype(np.int64), densities[tile], priors[tile])
        for tile, items in enumerate(itemsets.split_lists())
        if is_usable[tile]
    ]


def add_previous_tiles(
    state: ModelState, starts: Sequence[TileStart], has_work: Callable[[], bool]
) -> None:
    """They are fitted on equal row rates, which cannot have absorbed them."""
    state.reset_background()
    for start in takewhile(lambda _: has_work(), starts):
        (tile,) = state.run_tasks(lambda fitter, task: fitter.fit(task, 0), [start])
        if tile.is_supported:
            state.replace_tiles([], [tile])
            state.refit_changed_items()


def list_reversions(state: ModelState, starts: Sequence[TileStart]) -> list[Proposal]:
    """A move for each tile that resembles a previous one."""
    if not (starts and state.tiles):
        return []
    old, new = (
        pack_itemsets(tuple(tile.items.tolist()) for tile in tiles)
        for tiles in (starts, state.tiles.values())
    )
    matches = match_itemsets(old, new, old.get_lengths(), state.data.n_items)
    return [
        (partial(_revert_weak_changes, starts[match].items), (key,))
        for key, match in zip(state.tiles, matches, strict=True)
        if match >= 0
    ]


def _revert_weak_changes(previous_items: Array, fitter: TileFitter, old: Tiles) -> Tiles | None:
    """A move back to `previous_items`, except for the changes that the data calls for."""
    (tile,), (*_, density, prior) = old, old[0].parameters
    items = np.union1d(previous_items, tile.items[tile.item_gains > _MIN_NEW_ITEM_GAIN])
    if np.array_equal(items, tile.items):
        return None
    trial = fitter.fit(build_uniform_start(items, density, prior), 0, old).parameters
    is_kept = np.isin(items, tile.items) | (trial.densities >= _MIN_OLD_ITEM_DENSITY * density)
    if np.count_nonzero(is_kept) < MIN_TILE_ITEMS or np.array_equal(items[is_kept], tile.items):
        return None
    start = trial._replace(items=items[is_kept], densities=trial.densities[is_kept])
    reverted = fitter.fit(start, 0, old)
    return [reverted] if reverted.is_supported else None

"""The model during the search: the tiles, the background, and the work spent on them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import kernel
from tilework.core.parallel import distribute_tasks, map_on_threads
from tilework.core.transactions import Transactions
from tilework.tiling.discovery.background import (
    Background,
    compute_log_likelihood,
    create_background,
    refit_all_items,
    refit_background,
    refit_items,
)
from tilework.tiling.discovery.moves import TileFitter, Tiles
from tilework.tiling.discovery.observations import Observations
from tilework.tiling.discovery.tile_fit import (
    NO_MESSAGES,
    FitInputs,
    FittedTile,
    compute_item_costs,
)
from tilework.tiling.discovery.tile_workspace import Messages, TileWorkspace

Task = TypeVar("Task")
Result = TypeVar("Result")

_MAX_ITEM_STEPS = 8  # Newton steps on an item's background, after its tiles have changed.
_MIN_PART_NONZEROS = 20_000  # With fewer, waking a thread costs more than it saves.
# A unit of work is one simple pass over one nonzero, which takes about 2 ns.
_WORK_PER_TASK = 60_000  # For the Python code around the kernels.
_WORK_PER_BACKGROUND_STEP, _WORK_PER_ITEM_STEP = 6, 2  # For each nonzero.


class ModelState:
    def __init__(self, data: Transactions, threads: int) -> None:
        self.data, self.threads = Observations.from_data(data), threads
        self.tiles: dict[int, FittedTile] = {}  # By a key that changes with the tile's items.
        self.deleted_itemsets: set[bytes] = set()  # Adding one again could start a cycle.
        self.work = 0
        self._keys, self._changed_items = count(), list[Array]()
        self._item_costs = compute_item_costs(self.data)
        self._spaces = [TileWorkspace.allocate(self.data) for _ in range(threads)]
        self.reset_background()

    @property
    def inputs(self) -> FitInputs:
        return FitInputs(self.data, self.background, self._item_costs, NO_MESSAGES)

    def reset_background(self) -> None:
        # Both links are fitted throughout, since the better one may change as tiles are found.
        self._backgrounds = [create_background(self.data, link) for link in (False, True)]
        for background in self._backgrounds if self.tiles else ():
            refit_all_items(self.data, background, _MAX_ITEM_STEPS, self.threads)
        self.background = self._backgrounds[0]

    def update_background(self, n_steps: int) -> None:
        """Refit the background with both links, and use the more likely."""
        data, threads = self.data, self.threads
        for background in self._backgrounds:
            if background is not self.background:  # It has not seen the latest tiles.
                refit_all_items(data, background, _MAX_ITEM_STEPS, threads)
        self._backgrounds = [refit_background(data, b, n_steps, threads) for b in self._backgrounds]
        scores = map_on_threads(partial(compute_log_likelihood, data), self._backgrounds, threads)
        self.background = self._backgrounds[np.argmax(scores)]
        load = len(data.entries) + data.n_rows + data.n_items
        self.work += len(self._backgrounds) * (n_steps + 1) * _WORK_PER_BACKGROUND_STEP * load

    def build_flat_background(self) -> Background:
        """A background in which all rows have the same rate."""
        background = create_background(self.data, is_logistic=False)
        refit_all_items(self.data, background, _MAX_ITEM_STEPS, self.threads)
        self.work += _MAX_ITEM_STEPS * _WORK_PER_ITEM_STEP * len(self.data.entries)
        return background

    def run_tasks(
        self, function: Callable[[TileFitter, Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        """Run `function` on each task in parallel. The model must not change meanwhile."""
        results, inputs = {}, self.inputs
        spaces: SimpleQueue[TileWorkspace] = SimpleQueue()
        for space in self._spaces:
            space.state["work"] = 0
            spaces.put(space)

        def process_tasks(indices: Iterator[int]) -> Iterator[None]:
            fitter = TileFitter(inputs, spaces.get())
            for index in indices:
                results[index] = function(fitter, tasks[index])
                yield

        distribute_tasks(range(len(tasks)), process_tasks, self.threads)
        self.work += sum(int(space.state["work"][0]) for space in self._spaces)
        self.work += _WORK_PER_TASK * len(tasks)
        return [results[index] for index in range(len(tasks))]

    def replace_tiles(self, old_keys: Sequence[int], new: Tiles) -> bool:
        """Commit a move. Return whether any itemset changed. Then call `refit_changed_items`."""
        old = [self.tiles[key] for key in old_keys]
        is_same = len(old) == len(new) == 1 and np.array_equal(old[0].items, new[0].items)
        tiles = self.tiles.copy()
        for key in () if is_same else old_keys:
            del tiles[key]
        tiles.update(zip(old_keys if is_same else self._keys, new, strict=False))
        self.tiles = tiles  # In one step, so that Ctrl-C leaves either the old tiles or the new.
        if not new:
            self.deleted_itemsets.update(tile.items.tobytes() for tile in old)
        for sign, changed in (-1, old), (1, new):
            for tile in changed:
                _add_messages(tile.messages, sign, self.data.tile_rates)
        self._changed_items += [tile.items for tile in (*old, *new)]
        return not is_same

    def refit_changed_items(self) -> None:
        """Refit the background of the items of all tiles that were replaced since the last call."""
        if self._changed_items:
            items, self._changed_items = np.unique(np.concatenate(self._changed_items)), []
            offsets = self.data.by_item.offsets
            nonzero_count = int((offsets[items + 1] - offsets[items]).sum())
            n_parts = min(self.threads, 1 + nonzero_count // _MIN_PART_NONZEROS)
            parts = [items[part::n_parts].copy() for part in range(n_parts)]
            map_on_threads(
                lambda part: refit_items(part, self.data, self.background, _MAX_ITEM_STEPS),
                parts,
                self.threads,
            )
            self.work += 2 * _WORK_PER_ITEM_STEP * nonzero_count


@kernel
def _add_messages(messages: Messages, sign: int, tile_rates: Array) -> None:
    for k, entry in enumerate(messages.entries):
        tile_rates[entry] = max(tile_rates[entry] + sign * messages.rates[k], 0.0)

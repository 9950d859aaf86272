"""One thread's search: call the kernel, and enlarge the arrays that it reports as full."""

import math
from typing import get_args

import numpy as np

from tilework.core.arrays import double_capacity
from tilework.mining.hybrid_miner.cost_model import is_root_dense
from tilework.mining.hybrid_miner.search import run_hybrid_miner
from tilework.mining.hybrid_miner.state import (
    COPY_BLOCK,
    DONE,
    OUTPUT_FULL,
    PRUNED,
    STACK_BY_STATUS,
    Heads,
    Query,
    create_workspace,
)
from tilework.mining.job import ItemsetKind, MiningJob
from tilework.mining.preprocessing.database import Root

BITMAP_BIAS = 1.0  # Scales the estimated time of bitmaps: 0 forces them, infinity disables them.

# At six bytes per item, an output buffer is just over 32 MiB. The allocator would retain a smaller
# one, so a result would be in memory twice during expansion. A larger one would be freed later.
_OUTPUT_ITEMS = 11 << 19
# The first buffer is this much smaller. Most results fit in it, and the allocator reuses it.
_FIRST_OUTPUT_DIVISOR = 8
_OUTPUT_ITEMS_PER_HEAD = 8


class SearchWorker:
    def __init__(self, root: Root, job: MiningJob) -> None:
        self._root, self._job = root, job
        self._query = Query(
            get_args(ItemsetKind).index(job.kind),
            job.min_count,
            job.min_output_count,
            job.constraints.min_length,
            job.constraints.max_length,
            job.is_lexicographic,
            BITMAP_BIAS,
        )
        # Children of `max_length` items need little or no counting, so bitmaps would not pay.
        may_use_bitmaps = math.isfinite(BITMAP_BIAS) and self._query.max_length > len(root.head) + 1
        self._workspace = create_workspace(root, may_use_bitmaps and is_root_dense(root))
        self._cursor = self._workspace.cursor[0]
        self._output = self._allocate_output(_OUTPUT_ITEMS // _FIRST_OUTPUT_DIVISOR)
        self._is_output_full = False

    @property
    def next_child(self) -> int:
        """The first of the root's children that it has not entered."""
        return int(self._workspace.nodes["tail_start"][0])

    @property
    def is_root_pruned(self) -> bool:
        """Whether it has shown that no child from `next_child` on has a result."""
        return bool(self._workspace.nodes["stop"][0] == PRUNED)

    def assign_children(self, start: int, stop: int) -> None:
        """Set the range of the root's children to search after the current subtree."""
        nodes = self._workspace.nodes
        nodes["tail_start"][0], nodes["stop"][0] = start, stop

    def resume_search(self, max_work: int) -> bool:
        """Search until `max_work` is spent or the output is full. Return whether it is done."""
        self._cursor["remaining_work"] = max_work
        while True:
            workspace = self._workspace
            status = run_hybrid_miner(self._root.database, self._query, workspace, self._output)
            if status not in STACK_BY_STATUS:
                self._is_output_full = status == OUTPUT_FULL
                return status == DONE
            name = STACK_BY_STATUS[status]
            self._workspace = workspace._replace(
                **{name: double_capacity(getattr(workspace, name))}
            )

    def take_output(self) -> Heads:
        """The heads found since the last call, as views of the output buffer."""
        cursor = self._cursor
        n_heads, n_items = int(cursor["n_heads"]), int(cursor["n_items"])
        cursor["n_heads"] = cursor["n_items"] = 0
        heads = self._output.select(slice(n_heads), slice(n_items))
        if self._is_output_full:
            self._output = self._allocate_output(_OUTPUT_ITEMS)
        else:
            self._output = self._output.select(slice(n_heads, None), slice(n_items, None))
        return heads

    def _allocate_output(self, capacity: int) -> Heads:
        """Four arrays in one allocation, for `capacity` items and the longest possible head."""
        n_heads = 1 + min(capacity // _OUTPUT_ITEMS_PER_HEAD, self._job.max_results)
        n_items = capacity + len(self._root.head) + len(self._root.item_ids) + COPY_BLOCK
        buffer = np.empty(4 * n_heads + n_items, np.int32)
        counts, lengths, n_optional, items = np.split(
            buffer, [2 * n_heads, 3 * n_heads, 4 * n_heads]
        )
        return Heads(items.view(np.uint32), lengths, n_optional, counts.view(np.int64))

"""Extract on large data, where scanning the tiles takes nearly all the time.

Each step pops tiles with similar keys. Threads plan a batch for each, against the same tiles, and
one thread applies what remains valid of the batches, in the queue's order.
"""

from collections.abc import Iterator
from functools import partial
from queue import SimpleQueue

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import kernel
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.heap import pop_heap, push_heap
from tilework.core.structures.random_state import draw_integer
from tilework.tiling.local_search.moves.extract.editing import extract_batch
from tilework.tiling.local_search.moves.extract.scoring import (
    clear_candidates,
    find_candidates,
    plan_batch,
    prepare_tile,
)
from tilework.tiling.local_search.moves.extract.workspace import Batch, ExtractWorkspace

# A step's tiles have up to this fraction of all assignments, so that few of their batches conflict.
_STEP_FRACTION = 1 / 64
_STEP_KEY_RATIO = 0.7  # To the highest key.
_CHUNKS_PER_THREAD = 4
_MIN_CHUNK_MAJORS = 4000
# As in `serial`. These save half of the scans, at about 0.5% more cost.
_REQUEUE_GAIN_RATIO, _BATCH_GAIN_RATIO = 0.3, 0.3

_PLAN = np.dtype(
    [
        ("tile", "i8"),
        ("gain", "f8"),  # Its key in the queue. Planning sets the next, or 0 to drop the tile.
        ("has_batch", "?"),
        ("seed", "u8"),
        ("start", "i8"),  # Its range in the batch, which has capacity for all of its majors.
        ("end", "i8"),
    ],
    align=True,
)


def iter_parallel_steps(workspace: ExtractWorkspace, threads: int) -> Iterator[None]:
    """Process the queue, and yield wherever the move may stop."""
    state, incidence = workspace.pairs.state[0], workspace.pairs.major_incidence
    max_majors = 1 + int(_STEP_FRACTION * len(incidence.tiles.indices))
    buffer = np.empty(max_majors, _PLAN)
    batch = Batch.allocate(max_majors + incidence.n_majors[: state["n_tiles"]].max(initial=0))
    # A tile's size bounds its gain. By the time it is reached, an exact gain would be outdated.
    sizes = workspace.pairs.major_sizes[: state["n_tiles"]]
    order = workspace.queue["id"][: len(sizes)] = np.argsort(-sizes, kind="stable")
    workspace.queue["key"][: len(sizes)] = -1 - sizes[order]
    forks: SimpleQueue[ExtractWorkspace] = SimpleQueue()
    for _ in range(threads):
        forks.put(workspace._replace(pairs=workspace.pairs.fork()))

    def plan_chunks(works: list[int], chunks: Iterator[Array]) -> Iterator[None]:
        fork = forks.get()
        fork.pairs.state["n_tiles"] = state["n_tiles"]
        for chunk in chunks:
            works.append(_plan_batches(chunk, batch, fork))
            yield
        forks.put(fork)

    while state["n_queued"] and state["n_tiles"] < len(workspace.queue):
        plans, works = buffer[: _pop_tiles(buffer, workspace)], list[int]()
        distribute_tasks(_split_plans(plans, threads), partial(plan_chunks, works), threads)
        state["work"] += sum(works)
        _apply_batches(plans, batch, workspace)
        yield


def _split_plans(plans: Array, threads: int) -> list[Array]:
    """Chunks with about equally many majors."""
    total = int(plans["end"][-1])
    chunk_size = max(total // (_CHUNKS_PER_THREAD * threads), _MIN_CHUNK_MAJORS)
    bounds = np.searchsorted(plans["start"], range(chunk_size, total, chunk_size))
    return [chunk for chunk in np.split(plans, bounds) if len(chunk)]


@kernel
def _pop_tiles(plans: Array, workspace: ExtractWorkspace) -> int:
    """Start the plans of a step, until they have `len(plans)` majors. Return their number."""
    queue, state = workspace.queue, workspace.pairs.state[0]
    n_plans, end, max_key = 0, 0, _STEP_KEY_RATIO * queue[0].key
    while state.n_queued and end < len(plans) and queue[0].key <= max_key:
        plan = plans[n_plans]
        plan.tile, plan.gain, plan.seed = queue[0].id, -queue[0].key, draw_integer(1 << 32, state)
        # One more than its majors, so that even empty tiles end the loop.
        plan.start, plan.end = end, end + workspace.pairs.major_incidence.n_majors[plan.tile] + 1
        state.n_queued = pop_heap(queue, state.n_queued)
        n_plans, end = n_plans + 1, plan.end
    return n_plans


@kernel
def _plan_batches(plans: Array, batch: Batch, fork: ExtractWorkspace) -> int:
    """Plan a batch for each tile whose gain has fallen little. Return the work."""
    state = fork.pairs.state[0]
    state.work = 0
    for plan in plans:
        state.random, min_gain = plan.seed, _REQUEUE_GAIN_RATIO * plan.gain
        slack = prepare_tile(plan.tile, fork)
        n_candidates, _, gain = find_candidates(plan.tile, slack, 0.0, _BATCH_GAIN_RATIO, fork)
        plan.gain, plan.has_batch = gain, gain >= min_gain
        if plan.has_batch:
            plan.gain = _BATCH_GAIN_RATIO * gain  # No partner outside the batch gains more.
            plan.end = plan_batch(plan.tile, plan.gain, plan.start, batch, fork.pairs)
        clear_candidates(n_candidates, fork.pairs)
    return int(state.work)


@kernel
def _apply_batches(plans: Array, batch: Batch, workspace: ExtractWorkspace) -> None:
    state = workspace.pairs.state[0]
    initial_tile_count = state.n_tiles
    for plan in plans:
        if plan.has_batch:
            extract_batch(plan.tile, plan.gain, plan.start, plan.end, batch, workspace)
            if state.n_tiles == initial_tile_count:  # No conflict failed it, so it would again.
                continue
        if plan.gain:
            state.n_queued = push_heap(workspace.queue, state.n_queued, -plan.gain, plan.tile)

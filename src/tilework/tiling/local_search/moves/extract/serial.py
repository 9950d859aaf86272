"""Extract in nearly greedy order, with one tile of the queue at a time."""

from collections.abc import Iterator

import numpy as np

from tilework.core.jit import kernel, subroutine
from tilework.core.structures.heap import pop_heap, sift_down
from tilework.core.structures.incidence import get_tile_majors
from tilework.tiling.local_search.moves.extract.editing import (
    extract_batch,
    extract_pair,
    has_capacity_for_pair,
)
from tilework.tiling.local_search.moves.extract.scoring import (
    clear_candidates,
    find_candidates,
    plan_batch,
    prepare_tile,
)
from tilework.tiling.local_search.moves.extract.workspace import (
    LARGE_TILE_RATIO,
    MIN_SLACK,
    Batch,
    ExtractWorkspace,
)

_WORK_PER_CALL = 10_000_000
_REQUEUE_GAIN_RATIO = 0.9  # A gain that is still this fraction of its queue key is accepted.
_BATCH_GAIN_RATIO = 0.6  # A batch takes the partners with this fraction of the best gain.


def iter_serial_steps(workspace: ExtractWorkspace) -> Iterator[None]:
    """Process the queue, and yield wherever the move may stop."""
    n_majors = workspace.pairs.major_incidence.n_majors[: workspace.pairs.state["n_tiles"][0]]
    batch = Batch.allocate(n_majors.max(initial=0))
    while not _extract_best_pairs(batch, workspace):
        yield


@kernel
def _extract_best_pairs(batch: Batch, workspace: ExtractWorkspace) -> bool:
    """Process the queue for up to `_WORK_PER_CALL`. Return whether the move is finished."""
    pairs, queue, state = workspace.pairs, workspace.queue, workspace.pairs.state[0]
    work_limit, n_majors = state.work + _WORK_PER_CALL, pairs.major_incidence.n_majors
    while state.n_queued and state.n_tiles < len(queue):
        if state.work > work_limit:
            return False
        tile = queue[0].id
        slack = prepare_tile(tile, workspace)
        n_candidates, partner, gain = find_candidates(tile, slack, 0.0, 1.0, workspace)
        clear_candidates(n_candidates, pairs)
        if partner < 0:
            state.n_queued = pop_heap(queue, state.n_queued)
            continue
        if queue[0].key == -np.inf or gain < -_REQUEUE_GAIN_RATIO * queue[0].key:
            sift_down(queue, state.n_queued, 0, -gain, tile)
            if queue[0].id != tile:
                continue
        if not has_capacity_for_pair(tile, partner, workspace):
            break
        workspace.tile_states[tile].slack = MIN_SLACK
        majors = get_tile_majors(pairs.major_incidence, tile)
        n_majors[tile] = extract_pair(tile, partner, majors, gain, workspace)
        if n_majors[tile] > LARGE_TILE_RATIO * n_majors[state.n_tiles - 1]:
            _extract_similar_pairs(tile, _BATCH_GAIN_RATIO * gain, batch, workspace)
    return True


@subroutine
def _extract_similar_pairs(
    tile: int, cutoff: float, batch: Batch, workspace: ExtractWorkspace
) -> None:
    """Extract with every partner whose gain exceeds `cutoff`, without rescanning `tile`."""
    n_candidates, _, _ = find_candidates(tile, MIN_SLACK, cutoff, 0.0, workspace)
    end = plan_batch(tile, cutoff, 0, batch, workspace.pairs)
    clear_candidates(n_candidates, workspace.pairs)
    extract_batch(tile, cutoff, 0, end, batch, workspace)

"""HYPER (Xiang et al., Algorithm 3): an exact cover, by lazy greedy set cover over itemsets."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.jit import kernel, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.bits import ONE, count_trailing_zeros, popcount
from tilework.core.structures.heap import HEAP_ENTRY, heapify, pop_heap, sift_down
from tilework.core.structures.item_bitmaps import ItemBitmaps, build_item_bitmaps, find_slot
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.tiling.hyper.findhyper import FindHyperWorkspace, findhyper
from tilework.tiling.model.tiles import Tiles

_CANDIDATES_PER_CALL = 2048
_WORK_PER_CALL = 50_000_000  # In bitmap words.
_CANDIDATE_WORK = 500  # The fixed overhead of pricing a candidate.
_STATE = np.dtype([("n_queued", "i8"), ("n_tiles", "i8"), ("n_uncovered", "i8")])


class _PartialCover(NamedTuple):
    state: Array  # One _STATE record.
    queue: Array  # A heap of (lower bound on the price, candidate).
    tile_candidates: Array  # int64, for each tile.
    tile_rows: RaggedArray


def run_hyper(matrix: Matrix, itemsets: RaggedArray, threads: int) -> Tiles:
    """Return the tiles in the order of selection. Every single item is a candidate too."""
    candidates = itemsets.take(np.flatnonzero(itemsets.get_lengths() > 1))
    candidates = candidates.concatenate(RaggedArray.from_singletons(np.arange(matrix.shape[1])))
    bitmaps = build_item_bitmaps(matrix)
    uncovered = bitmaps.bits.copy()
    queue = np.empty(len(candidates.offsets) - 1, HEAP_ENTRY)

    def price_chunks(starts: Iterator[int]) -> Iterator[None]:
        workspace = FindHyperWorkspace.allocate(bitmaps.n_words, uncovered)
        for start in starts:
            chunk = queue[start : start + _CANDIDATES_PER_CALL]
            price_candidates(candidates, start, bitmaps, workspace, chunk)
            yield

    distribute_tasks(range(0, len(queue), _CANDIDATES_PER_CALL), price_chunks, threads)

    # Each row of a tile covers a new nonzero, so `nnz` bounds both the tiles and their total rows.
    tile_rows = RaggedArray(np.zeros(matrix.nnz + 1, np.int64), np.empty(matrix.nnz, np.uint32))
    cover = _PartialCover(np.zeros(1, _STATE), queue, np.empty(matrix.nnz, np.int64), tile_rows)
    state, workspace = cover.state[0], FindHyperWorkspace.allocate(bitmaps.n_words, uncovered)
    state["n_uncovered"] = matrix.nnz
    while state["n_uncovered"]:
        _extend_cover(candidates, bitmaps, workspace, cover)
    tiles = np.arange(state["n_tiles"])
    return Tiles(tile_rows.take(tiles), candidates.take(cover.tile_candidates[tiles]))


@kernel
def price_candidates(
    candidates: RaggedArray,
    start: int,
    bitmaps: ItemBitmaps,
    workspace: FindHyperWorkspace,
    queue: Array,
) -> None:
    """Line 3 of Algorithm 3: fill `queue` with the candidates from `start` on, and their prices."""
    for index in range(len(queue)):
        items = get_list(candidates, start + index)
        queue[index].key, queue[index].id = findhyper(items, bitmaps, workspace)[0], start + index


@kernel
def _extend_cover(
    candidates: RaggedArray,
    bitmaps: ItemBitmaps,
    workspace: FindHyperWorkspace,
    cover: _PartialCover,
) -> None:
    """Lines 4 to 16 of Algorithm 3, for up to `_WORK_PER_CALL`.

    Prices never decrease (Theorem 7), so a candidate that is still at the top of the heap with its
    updated price is the cheapest.
    """
    state, queue = cover.state[0], cover.queue
    if not state.n_queued:
        state.n_queued = len(queue)
        heapify(queue, len(queue))
    remaining_work = _WORK_PER_CALL
    while state.n_uncovered and remaining_work > 0:
        candidate = queue[0].id
        items = get_list(candidates, candidate)
        price, n_words = findhyper(items, bitmaps, workspace)
        remaining_work -= _CANDIDATE_WORK + len(items) * n_words
        if price == np.inf:
            state.n_queued = pop_heap(queue, state.n_queued)
            continue
        sift_down(queue, state.n_queued, 0, price, candidate)
        if queue[0].id == candidate:
            cover.tile_candidates[state.n_tiles] = candidate
            _add_tile(items, n_words, bitmaps, workspace, cover)


@subroutine
def _add_tile(
    items: Array,
    n_words: int,
    bitmaps: ItemBitmaps,
    workspace: FindHyperWorkspace,
    cover: _PartialCover,
) -> None:
    """Append the tile that `findhyper` left in `workspace`, and mark its nonzeros as covered."""
    state = cover.state[0]
    end = cover.tile_rows.offsets[state.n_tiles]
    for index in range(n_words):
        word_index = workspace.word_indices[index]
        rows = workspace.supporting_rows[index] ^ workspace.excluded_rows[index]
        for item in items:
            slot = find_slot(bitmaps, item, word_index)
            state.n_uncovered -= popcount(workspace.uncovered[slot] & rows)
            workspace.uncovered[slot] &= ~rows
        while rows:
            cover.tile_rows.indices[end] = 64 * word_index + count_trailing_zeros(rows)
            end += 1
            rows &= rows - ONE
    state.n_tiles += 1
    cover.tile_rows.offsets[state.n_tiles] = end

"""Reassign: with the tiles' minors fixed, each major chooses its tiles again (`set_cover`).

Assignment costs are fixed before the pass, so the majors are independent. Threads process them in
chunks, and the result does not depend on the chunks.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.bits import NO_BITS, get_bit_mask, splitmix64
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.tiling.local_search.moves.candidates import (
    CandidateTiles,
    PassParameters,
    add_candidate,
    compute_assignment_cost,
    find_candidates,
    has_protected_zero,
    index_candidates,
    is_major_restricted,
)
from tilework.tiling.local_search.moves.set_cover import (
    CoverWorkspace,
    count_exclusive_cells,
    expand_cover,
    flip_candidate,
    improve_cover,
    list_chosen_candidates,
)
from tilework.tiling.model.objective import PROHIBITIVE, ObjectiveWeights
from tilework.tiling.model.oriented_matrix import (
    OrientedMatrix,
    OrientedTiles,
    get_blocks,
    sum_bit_weights,
)

# The tasks of a pass. Each major keeps its tiles and only counts their cells, or also adds the
# tiles that add no false positive, or searches for its best cover.
COUNT, EXPAND, IMPROVE = range(3)

_WORK_PER_CALL = 20_000_000
# The *load* of a range of majors is its number of nonzeros plus its number of assignments.
_MIN_PARALLEL_LOAD = 20_000
_MAX_CHUNK_LOAD = 2_000_000  # Bounds the memory for the bitsets of a chunk.
_CHUNKS_PER_THREAD = 8

# Limits the zeros of a candidate: for new false positives, a major may spend this fraction of its
# assignment costs, which are capped at this many units of cost.
_TRADABLE_COST_FRACTION = 0.5
_MAX_TRADABLE_COST = 3


class TileChoices(NamedTuple):
    """The tiles of each major after a pass. Cells are counted for one copy of the major."""

    offsets: Array  # For each major, its start in `tiles` and in the two `exclusive_` arrays.
    n_tiles: Array  # For each major.
    tiles: Array
    # For each assignment, the major's cells that only this tile covers. Empty except for COUNT.
    exclusive_nonzeros: Array
    exclusive_zeros: Array
    totals: Array  # Majors × 2: the covered nonzeros and the covered zeros.


class ReassignResult(NamedTuple):
    tiles: OrientedTiles  # The same tiles in the same order. Some may have no majors.
    choices: TileChoices
    covered: int
    false_positives: int
    work: int


def reassign_tiles(
    matrix: OrientedMatrix,
    tiles: OrientedTiles,
    objective_weights: ObjectiveWeights,
    parameters: PassParameters,
    threads: int,
) -> ReassignResult:
    """Run one pass over all majors, and return the tiles with their new majors and counts."""
    # The index is a temporary, so that its memory is freed before the result is built.
    choices, work = choose_tiles(
        matrix,
        index_candidates(matrix, tiles, objective_weights, parameters),
        objective_weights,
        parameters,
        threads,
    )
    by_major = RaggedArray.gather(choices.tiles, choices.offsets, choices.n_tiles)
    reassigned = OrientedTiles(by_major.transpose(tiles.count()), tiles.minors)
    covered, false_positives = (matrix.major_weights @ choices.totals).tolist()
    return ReassignResult(reassigned, choices, covered, false_positives, work)


def choose_tiles(
    matrix: OrientedMatrix,
    candidates: CandidateTiles,
    objective_weights: ObjectiveWeights,
    parameters: PassParameters,
    threads: int,
) -> tuple[TileChoices, int]:
    """Return the tiles that each major chooses from `candidates`, and the work."""
    n_majors, n_tiles = len(matrix.major_weights), len(candidates.minor_sizes)
    # A tile that stays chosen covers a nonzero exclusively, so a major's load bounds its choices.
    cumulative_loads = matrix.by_major.offsets + candidates.current.offsets
    offsets = candidates.current.offsets if parameters.task == COUNT else cumulative_loads
    n_exclusive_counts = offsets[-1] if parameters.task == COUNT else 0
    choices = TileChoices(
        offsets=offsets[:-1],
        n_tiles=np.zeros(n_majors, np.int64),
        tiles=np.empty(offsets[-1], np.uint32),
        exclusive_nonzeros=np.empty(n_exclusive_counts, np.int32),
        exclusive_zeros=np.empty(n_exclusive_counts, np.int32),
        totals=np.zeros((n_majors, 2), np.int64),
    )
    total_load = cumulative_loads[-1]
    if total_load < _MIN_PARALLEL_LOAD or len(candidates.free_sizes):
        threads = 1
    n_chunks = (1 if threads == 1 else _CHUNKS_PER_THREAD * threads) + total_load // _MAX_CHUNK_LOAD
    chunk_offsets = cumulative_loads.searchsorted(np.arange(n_chunks + 1) * total_load // n_chunks)
    work_by_thread = []

    def process_chunks(chunks: Iterator[int]) -> Iterator[None]:
        cover = CoverWorkspace.allocate(candidates.bitsets, len(matrix.minor_weights))
        visit_stamps = np.full(n_tiles, -1, np.int32)
        for chunk in chunks:
            start, stop = chunk_offsets[chunk], chunk_offsets[chunk + 1]
            chunk_matrix = matrix.with_bitsets(slice(start, stop))
            while start < stop:
                start = _reassign_majors(
                    start,
                    stop,
                    chunk_matrix,
                    candidates,
                    objective_weights,
                    parameters,
                    cover,
                    visit_stamps,
                    choices,
                )
                yield
        work_by_thread.append(int(cover.state["work"][0]))

    distribute_tasks(range(n_chunks), process_chunks, threads)
    return choices, sum(work_by_thread)


@kernel
def _reassign_majors(
    start: int,
    stop: int,
    matrix: OrientedMatrix,
    candidates: CandidateTiles,
    objective_weights: ObjectiveWeights,
    parameters: PassParameters,
    cover: CoverWorkspace,
    visit_stamps: Array,
    choices: TileChoices,
) -> int:
    """Process majors from `start` for up to `_WORK_PER_CALL`. Return the next major to process.

    `visit_stamps` has, for each tile, the last major that considered it.
    """
    state = cover.state[0]
    work_limit = state.work + _WORK_PER_CALL
    for major in range(start, stop):
        if state.work > work_limit:
            return major
        major_weight = matrix.major_weights[major]
        if not major_weight:
            continue
        salt = matrix.bitsets.signatures[major] if parameters.is_independent else splitmix64(major)
        state.random = splitmix64(np.uint64(parameters.seed) ^ salt)
        state.n_candidates, state.n_planes = 0, 1
        n_false_negatives, n_false_positives, total_cost = 0, 0, 0.0
        for block in get_blocks(matrix.bitsets, major):
            word = cover.words[block.word_index]
            word.nonzeros = word.allowed = block.bits
            n_false_negatives += sum_bit_weights(block.bits, block)
        for minor in get_list(matrix.free, major):
            cover.words[minor >> 6].nonzeros ^= get_bit_mask(minor)
            n_false_negatives -= matrix.minor_weights[minor]
        state.n_free_slots = matrix.major_limits[major].capacity
        drops_protected = parameters.task == IMPROVE and is_major_restricted(
            major, matrix, candidates
        )
        for tile in get_list(candidates.current, major):
            visit_stamps[tile] = major
            if drops_protected and has_protected_zero(major, tile, matrix, candidates, cover):
                continue
            cost = compute_assignment_cost(
                tile, major_weight, True, candidates, objective_weights, parameters
            )
            candidate = cover.candidates[add_candidate(tile, cost, candidates, cover)]
            n_nonzeros, n_zeros = count_exclusive_cells(candidate, False, cover)
            n_false_negatives -= n_nonzeros
            n_false_positives += n_zeros
            total_cost += cost
            flip_candidate(candidate, cover)
        if parameters.task != COUNT:
            max_zeros = float(n_false_positives)
            if parameters.task == IMPROVE:
                max_zeros = _estimate_max_zeros(
                    total_cost, n_false_positives, n_false_negatives, objective_weights
                )
            find_candidates(
                major,
                max_zeros,
                matrix,
                candidates,
                objective_weights,
                parameters,
                cover,
                visit_stamps,
            )
            if parameters.task == IMPROVE:
                improve_cover(objective_weights, parameters.n_rebuilds, cover)
            else:
                expand_cover(len(get_list(matrix.by_major, major)), cover)
        _record_choices(major, matrix, cover, choices)
        if len(candidates.free_sizes):
            for tile in get_list(candidates.current, major):
                candidates.free_sizes[tile] += major_weight
            for tile in choices.tiles[choices.offsets[major] :][: choices.n_tiles[major]]:
                candidates.free_sizes[tile] -= major_weight
    return stop


@inline
def _estimate_max_zeros(
    total_cost: float,
    n_false_positives: int,
    n_false_negatives: int,
    objective_weights: ObjectiveWeights,
) -> float:
    """Estimate how many zeros a tile can have and still improve a cover with these totals."""
    if objective_weights.false_positive >= PROHIBITIVE:
        return 0.0
    max_saving = (
        _TRADABLE_COST_FRACTION * min(total_cost, _MAX_TRADABLE_COST * objective_weights.cost)
        + objective_weights.false_negative * n_false_negatives
    )
    return n_false_positives + max_saving / objective_weights.false_positive


@subroutine
def _record_choices(
    major: int, matrix: OrientedMatrix, cover: CoverWorkspace, choices: TileChoices
) -> None:
    """Write the major's tiles and counts to `choices`, and clear `cover` for the next major."""
    n_chosen = list_chosen_candidates(cover)
    choices.n_tiles[major] = n_chosen
    for rank, index in enumerate(cover.scratch[:n_chosen]):
        offset, candidate = choices.offsets[major] + rank, cover.candidates[index]
        choices.tiles[offset] = candidate.tile
        if len(choices.exclusive_nonzeros):
            counts = count_exclusive_cells(candidate, True, cover)
            choices.exclusive_nonzeros[offset], choices.exclusive_zeros[offset] = counts
    for index in cover.scratch[:n_chosen]:
        for offset in range(cover.candidates[index].start, cover.candidates[index].end):
            block = cover.blocks[offset]
            word = cover.words[block.word_index]
            choices.totals[major, 0] += sum_bit_weights(word.covered & word.nonzeros, block)
            choices.totals[major, 1] += sum_bit_weights(word.covered & ~word.allowed, block)
            word.covered = word.covered_twice = NO_BITS  # So each word is counted only once.
            for plane in range(cover.state[0].n_planes):
                cover.bit_planes[block.word_index, plane] = NO_BITS
    for block in get_blocks(matrix.bitsets, major):
        word = cover.words[block.word_index]
        word.nonzeros = word.allowed = word.witnesses = NO_BITS

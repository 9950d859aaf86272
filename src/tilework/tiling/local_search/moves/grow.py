"""Grow: build new tiles over the false negatives, greedily by value.

A tile's *value* is the objective weight of the false negatives that it covers, minus that of its
cost and of all its zeros. A tile grows from a *seed minor*. Its other minors are chosen on a sample
of the majors that contain the seed (`grow_sample`), and it is then evaluated on all those majors.
The algorithm is lazy greedy: a priority queue contains each seed under its last known value.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, double_capacity
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.bits import NO_BITS, ONE, count_trailing_zeros, get_bit_mask
from tilework.core.structures.heap import HEAP_ENTRY, heapify, pop_heap, push_heap
from tilework.core.structures.ragged_array import RaggedArray, contains_index, get_list
from tilework.core.structures.random_state import draw_fraction
from tilework.tiling.local_search.moves.grow_sample import MAX_COLUMNS, DenseSample, choose_minors
from tilework.tiling.model.constraints import OrientedConstraints
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.oriented_matrix import (
    OrientedMatrix,
    OrientedTiles,
    SparseBitsets,
    build_bitsets,
    get_blocks,
    is_protected_minor,
    sum_bit_weights,
)

_WORK_PER_CALL = 20_000_000
_WORK_PER_SEED = 1500
_SETUP_WORK_PER_NONZERO = 5
_SETUP_WORK_PER_MINOR = 30
# If cost outweighs a false negative, few tiles are profitable and one attempt can miss them. A
# failed seed is then requeued with this probability (times `noise`), at a fraction of its value.
_RETRY_PROBABILITY = 0.8
_RETRY_VALUE_RATIO = 0.5
_FINISHED, _PAUSED, _NEEDS_CAPACITY = range(3)
_STATE = np.dtype(
    [("n_queued", "i8"), ("n_tiles", "i8"), ("cost", "i8"), ("work", "i8"), ("random", "u8")]
)


class GrowParameters(NamedTuple):
    """When to stop growing, and how widely to search for each tile."""

    max_tiles: int
    max_cost: int  # Stop once the new tiles cost this much. The last one may exceed it.
    max_seeds: int  # The maximum number of profitable seeds to compare for each tile.
    noise: float  # Scales the randomization of the order of seeds and of the choice of minors.
    max_work: float


class GrowWorkspace(NamedTuple):
    state: Array  # One _STATE.
    uncovered: Array  # uint64, for each block of `matrix.bitsets`: its false negatives.
    queue: Array  # HEAP_ENTRY: (-estimated value, seed minor).
    evaluated: Array  # HEAP_ENTRY: the profitable seeds popped for one tile, to be requeued.
    minor_mask: Array  # uint64: a dense bitset of minors. All zeros between subroutines.
    sample: DenseSample
    new_tiles: OrientedTiles  # With extra capacity, and unsorted.


def grow_tiles(
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    tiles: OrientedTiles,
    objective_weights: ObjectiveWeights,
    parameters: GrowParameters,
    seed: int,
) -> tuple[OrientedTiles, int]:
    """Return only the new tiles, in the order of their construction, and the work."""
    matrix = matrix.with_bitsets()
    n_majors, n_minors = len(matrix.major_weights), len(matrix.minor_weights)
    n_nonzeros = len(matrix.by_major.indices)
    offsets = np.zeros((2, min(parameters.max_tiles, n_nonzeros) + 1), np.int64)
    workspace = GrowWorkspace(
        state=np.zeros(1, _STATE),
        uncovered=np.empty(len(matrix.bitsets.blocks), np.uint64),
        queue=np.zeros(n_minors, HEAP_ENTRY),
        evaluated=np.empty(parameters.max_seeds, HEAP_ENTRY),
        minor_mask=np.zeros(n_minors // 64 + 1, np.uint64),
        sample=DenseSample.allocate(n_minors),
        new_tiles=OrientedTiles(
            RaggedArray(offsets[0], np.empty(2 * n_majors, np.uint32)),
            RaggedArray(offsets[1], np.empty(4 * MAX_COLUMNS, np.uint32)),
        ),
    )
    workspace.state["random"] = seed
    _initialize_seed_queue(
        matrix,
        tiles.majors.transpose(n_majors),
        build_bitsets(tiles.minors, matrix.minor_weights),
        objective_weights,
        parameters,
        workspace,
    )
    status = _PAUSED
    while status != _FINISHED:
        status = _grow_from_seeds(matrix, constraints, objective_weights, parameters, workspace)
        if status == _NEEDS_CAPACITY:
            enlarged = (
                RaggedArray(lists.offsets, double_capacity(lists.indices))
                for lists in workspace.new_tiles
            )
            workspace = workspace._replace(new_tiles=OrientedTiles(*enlarged))
    n_tiles = workspace.state["n_tiles"][0]
    majors, minors = (lists.take(np.arange(n_tiles)) for lists in workspace.new_tiles)
    setup_work = _SETUP_WORK_PER_NONZERO * n_nonzeros + _SETUP_WORK_PER_MINOR * n_minors
    work = int(workspace.state["work"][0]) + setup_work
    return OrientedTiles(majors.sort_each(n_majors), minors.sort_each(n_minors)), work


@kernel
def _initialize_seed_queue(
    matrix: OrientedMatrix,
    tiles_by_major: RaggedArray,
    tile_bitsets: SparseBitsets,
    objective_weights: ObjectiveWeights,
    parameters: GrowParameters,
    workspace: GrowWorkspace,
) -> None:
    """Fill `workspace.uncovered`, and queue each minor under an estimate of its value: that of
    covering all false negatives of the majors in which this minor is uncovered.
    """
    state, mask, queue = workspace.state[0], workspace.minor_mask, workspace.queue
    bitsets, uncovered = matrix.bitsets, workspace.uncovered
    for major in range(len(matrix.major_weights)):
        for tile in get_list(tiles_by_major, major):
            for block in get_blocks(tile_bitsets, tile):
                mask[block.word_index] |= block.bits
        for minor in get_list(matrix.free, major):
            mask[minor >> 6] |= get_bit_mask(minor)
        n_uncovered = 0
        for offset in range(bitsets.offsets[major], bitsets.offsets[major + 1]):
            block = bitsets.blocks[offset]
            uncovered[offset] = block.bits & ~mask[block.word_index]
            n_uncovered += sum_bit_weights(uncovered[offset], block)
        gain = max(0.0, objective_weights.false_negative * n_uncovered - objective_weights.cost)
        for offset in range(bitsets.offsets[major], bitsets.offsets[major + 1]):
            bits = uncovered[offset]
            while bits:
                minor = 64 * bitsets.blocks[offset].word_index + count_trailing_zeros(bits)
                queue[minor].key -= gain * matrix.major_weights[major]
                bits &= bits - ONE
        for tile in get_list(tiles_by_major, major):
            for block in get_blocks(tile_bitsets, tile):
                mask[block.word_index] = NO_BITS
        for minor in get_list(matrix.free, major):
            mask[minor >> 6] = NO_BITS
    for minor in range(len(queue)):
        key = queue[minor].key * draw_fraction(state) ** parameters.noise
        if key:
            queue[state.n_queued].key, queue[state.n_queued].id = key, minor
            state.n_queued += 1
    heapify(queue, state.n_queued)


@kernel
def _grow_from_seeds(
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    objective_weights: ObjectiveWeights,
    parameters: GrowParameters,
    workspace: GrowWorkspace,
) -> int:
    """Repeatedly evaluate the top seeds and commit the best tile. Return a status code."""
    state, queue, (majors, minors) = workspace.state[0], workspace.queue, workspace.new_tiles
    sample, evaluated, noise = workspace.sample, workspace.evaluated, parameters.noise
    work_limit, max_tiles = state.work + _WORK_PER_CALL, len(majors.offsets) - 1
    allows_retries = objective_weights.cost > objective_weights.false_negative
    while state.n_queued and state.n_tiles < max_tiles and state.cost < parameters.max_cost:
        start = minors.offsets[state.n_tiles]
        if state.work > parameters.max_work:
            break
        if state.work > work_limit:
            return _PAUSED
        if start + MAX_COLUMNS > len(minors.indices):
            return _NEEDS_CAPACITY
        if majors.offsets[state.n_tiles] + len(matrix.major_weights) > len(majors.indices):
            return _NEEDS_CAPACITY
        best_value, best_seed, n_evaluated = 0.0, -1, 0
        while state.n_queued and n_evaluated < parameters.max_seeds and -queue[0].key > best_value:
            seed_minor, key = queue[0].id, queue[0].key
            state.n_queued = pop_heap(queue, state.n_queued)
            n_chosen = choose_minors(
                seed_minor,
                workspace.uncovered,
                matrix,
                constraints,
                objective_weights,
                noise,
                sample,
                state,
            )
            chosen = sample.chosen[:n_chosen]
            state.work += _WORK_PER_SEED
            value = _choose_majors(
                seed_minor, chosen, False, matrix, constraints, objective_weights, workspace
            )
            if value > 0:
                evaluated[n_evaluated].key, evaluated[n_evaluated].id = -value, seed_minor
                n_evaluated += 1
            elif allows_retries and draw_fraction(state) < _RETRY_PROBABILITY * noise:
                key *= _RETRY_VALUE_RATIO
                state.n_queued = push_heap(queue, state.n_queued, key, seed_minor)
            if value > best_value:
                best_value, best_seed = value, seed_minor
                for index, minor in enumerate(chosen):
                    minors.indices[start + index] = minor
                minors.offsets[state.n_tiles + 1] = start + n_chosen
            if state.work > work_limit + _WORK_PER_CALL:
                break
        for entry in evaluated[:n_evaluated]:
            state.n_queued = push_heap(queue, state.n_queued, entry.key, entry.id)
        if best_seed >= 0:
            chosen = get_list(minors, state.n_tiles)
            _choose_majors(
                best_seed, chosen, True, matrix, constraints, objective_weights, workspace
            )
            state.n_tiles += 1
    return _FINISHED


@subroutine
def _choose_majors(
    seed_minor: int,
    minors: Array,
    commit: bool,
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    objective_weights: ObjectiveWeights,
    workspace: GrowWorkspace,
) -> float:
    """Return the value of the tile of `minors` × the profitable majors that contain `seed_minor`.

    The value is 0 below a minimum size. With `commit`, also write the majors to
    `workspace.new_tiles`, and clear the tile's cells in `workspace.uncovered`.
    """
    state, mask, bitsets = workspace.state[0], workspace.minor_mask, matrix.bitsets
    majors, minor_size = workspace.new_tiles.majors, 0
    for minor in minors:
        mask[minor >> 6] |= get_bit_mask(minor)
        minor_size += matrix.minor_weights[minor]
    n_newly_covered = n_false_positives = major_size = 0
    end = majors.offsets[state.n_tiles]
    # A second pass pads the tile to `min_major_size`, with unprofitable majors that add no zero.
    for is_padding in range(2):
        for major in get_list(matrix.by_minor, seed_minor):
            if is_padding and major_size >= constraints.min_major_size:
                break
            n_nonzeros, n_uncovered = _count_masked_nonzeros(major, bitsets, workspace)
            n_zeros = minor_size - n_nonzeros
            penalty = objective_weights.false_positive * n_zeros + objective_weights.cost
            is_profitable = objective_weights.false_negative * n_uncovered > penalty
            if is_profitable and n_zeros and _lacks_protected_minor(major, minors, matrix):
                continue
            if (n_zeros == 0 and not is_profitable) if is_padding else is_profitable:
                weight = matrix.major_weights[major]
                major_size += weight
                n_newly_covered += weight * n_uncovered
                n_false_positives += weight * n_zeros
                if commit:
                    majors.indices[end] = major
                    end += 1
    for major in majors.indices[majors.offsets[state.n_tiles] : end]:
        for offset in range(bitsets.offsets[major], bitsets.offsets[major + 1]):
            workspace.uncovered[offset] &= ~mask[bitsets.blocks[offset].word_index]
    for minor in minors:
        mask[minor >> 6] = NO_BITS
    if commit:
        majors.offsets[state.n_tiles + 1] = end
        state.cost += major_size + minor_size
    if major_size < constraints.min_major_size or minor_size < constraints.min_minor_size:
        return 0.0
    return (
        objective_weights.false_negative * n_newly_covered
        - objective_weights.false_positive * n_false_positives
        - objective_weights.cost * (major_size + minor_size)
    )


@inline
def _lacks_protected_minor(major: int, minors: Array, matrix: OrientedMatrix) -> bool:
    for minor in minors[: len(minors) if len(matrix.protected_minors) else 0]:
        if is_protected_minor(matrix, minor) and not contains_index(matrix.by_major, major, minor):
            return True
    return False


@inline
def _count_masked_nonzeros(
    major: int, bitsets: SparseBitsets, workspace: GrowWorkspace
) -> tuple[int, int]:
    """Count the major's nonzeros in `workspace.minor_mask`: all of them, and the uncovered ones."""
    start, end = bitsets.offsets[major], bitsets.offsets[1:][major]
    n_nonzeros = n_uncovered = 0
    for offset in range(np.uint64(start), np.uint64(end)):
        block = bitsets.blocks[offset]
        mask = workspace.minor_mask[block.word_index]
        n_nonzeros += sum_bit_weights(block.bits & mask, block)
        n_uncovered += sum_bit_weights(workspace.uncovered[offset] & mask, block)
    workspace.state[0].work += 4 + end - start
    return n_nonzeros, n_uncovered

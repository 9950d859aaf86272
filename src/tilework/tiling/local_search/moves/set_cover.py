"""One major's choice of tiles: a small prize-collecting set cover, solved by local search.

A *candidate* is a tile that the major may use. The major's objective is the sum of its chosen
candidates' assignment costs, plus the objective weights of its false positives and negatives.
Cells are counted by minor weight, for one copy of the major. A *flip* adds or removes a candidate.
Flips accumulate in a *pending change*, which is then committed or rolled back as a whole.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.bits import NO_BITS, ONE, count_trailing_zeros, get_bit_mask
from tilework.core.structures.random_state import draw_integer
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.oriented_matrix import (
    SparseBitsets,
    fold_into_signature,
    sum_bit_weights,
)

_TOLERANCE = 1e-9  # A smaller improvement is rounding error.
_MAX_REBUILDS_PER_TILE = 2  # After the first rebuild, for each chosen tile.
# One scan for each added tile is quadratic on a long major. After this many scans, threshold greedy
# takes over: a scan adds every candidate above a threshold, which decays by this factor.
_MAX_EXACT_SCANS = 12
_THRESHOLD_DECAY = 0.8

# Bitsets of 64 minors of the major.
_WORD_STATE = np.dtype(
    [
        ("nonzeros", "u8"),
        ("allowed", "u8"),  # The nonzeros and the free cells.
        ("covered", "u8"),  # By at least one chosen candidate.
        ("covered_twice", "u8"),  # By at least two.
        ("witnesses", "u8"),  # See `_exchange_tiles`.
    ]
)
_CANDIDATE = np.dtype(
    [
        ("tile", "u4"),
        ("is_chosen", "u4"),
        ("start", "u4"),  # Its minors are `blocks[start:end]`.
        ("end", "u4"),
        ("assignment_cost", "f8"),
        ("max_nonzeros", "f8"),  # Its uncovered nonzeros, when the greedy step last counted them.
        ("signature", "u8"),
        ("exclusive_signature", "u8"),  # Of the nonzeros that no other chosen candidate covers.
        ("removal_gain", "f8"),  # What its removal would save, if another tile covered those.
    ]
)
_STATE = np.dtype(
    [
        ("n_candidates", "i8"),
        ("n_free_slots", "i8"),  # The major's capacity, minus its chosen candidates.
        ("n_planes", "i8"),  # The bit planes in use.
        ("n_flips", "i8"),  # This and the three deltas describe the pending change.
        ("cost_delta", "f8"),
        ("false_positive_delta", "i8"),
        ("false_negative_delta", "i8"),
        ("work", "i8"),
        ("random", "u8"),
    ]
)


class CoverWorkspace(NamedTuple):
    """The set cover of one major. Each thread reuses one workspace for all its majors."""

    state: Array  # One _STATE.
    blocks: Array  # BIT_BLOCK: the minors of all tiles.
    candidates: Array  # _CANDIDATE
    words: Array  # _WORD_STATE
    bit_planes: Array  # Words × planes: bit-sliced counters of each minor's chosen candidates.
    witness_owners: Array  # uint32, for each minor that is a witness: its candidate.
    flip_log: Array  # uint32: the candidates that the pending change has flipped.
    scratch: Array  # uint32

    @classmethod
    def allocate(cls, tile_bitsets: SparseBitsets, n_minors: int) -> Self:
        n_tiles, n_words = len(tile_bitsets.signatures), n_minors // 64 + 1
        return cls(
            state=np.zeros(1, _STATE),
            blocks=tile_bitsets.blocks,
            candidates=np.empty(n_tiles, _CANDIDATE),
            words=np.zeros(n_words, _WORD_STATE),
            bit_planes=np.zeros((n_words, n_tiles.bit_length() + 1), np.uint64),
            witness_owners=np.empty(64 * n_words, np.uint32),
            flip_log=np.empty(4 * n_tiles + 4, np.uint32),
            scratch=np.empty(2 * n_tiles + 64 * n_words, np.uint32),
        )


@inline
def count_exclusive_cells(
    candidate: Any, is_chosen: bool, cover: CoverWorkspace
) -> tuple[int, int]:
    """Count the candidate's nonzeros and zeros that no other chosen candidate covers.

    `is_chosen` repeats `candidate.is_chosen`, so that a constant can compile to a branchless loop.
    """
    n_nonzeros = n_zeros = 0
    for offset in range(candidate.start, candidate.end):
        block = cover.blocks[offset]
        word = cover.words[block.word_index]
        exclusive = block.bits & ~(word.covered_twice if is_chosen else word.covered)
        n_nonzeros += sum_bit_weights(exclusive & word.nonzeros, block)
        n_zeros += sum_bit_weights(exclusive & ~word.allowed, block)
    cover.state[0].work += 2 + candidate.end - candidate.start
    return n_nonzeros, n_zeros


@inline
def flip_candidate(candidate: Any, cover: CoverWorkspace) -> None:
    """Add or remove the candidate, with a ripple-carry update of its minors' counters."""
    state, bit_planes = cover.state[0], cover.bit_planes
    state.work += 4 + 2 * (candidate.end - candidate.start)
    candidate.is_chosen ^= 1
    state.n_free_slots += -1 if candidate.is_chosen else 1
    for offset in range(candidate.start, candidate.end):
        block = cover.blocks[offset]
        word, carry, covered_twice = cover.words[block.word_index], block.bits, NO_BITS
        borrow_mask = NO_BITS if candidate.is_chosen else ~NO_BITS
        for plane in range(state.n_planes):
            previous = bit_planes[block.word_index, plane]
            bit_planes[block.word_index, plane] = previous ^ carry
            covered_twice |= previous ^ carry if plane else NO_BITS
            carry &= previous ^ borrow_mask
        if carry:
            bit_planes[block.word_index, state.n_planes] = carry
            state.n_planes += 1
            covered_twice |= carry
        word.covered = covered_twice | bit_planes[block.word_index, 0]
        word.covered_twice = covered_twice


@inline
def list_chosen_candidates(cover: CoverWorkspace) -> int:
    """Write the indices of the chosen candidates to `cover.scratch`, and return their count."""
    n_chosen = 0
    for index in range(cover.state[0].n_candidates):
        cover.scratch[np.uint64(n_chosen)] = index
        n_chosen += cover.candidates[index].is_chosen
    return n_chosen


@subroutine
def expand_cover(max_added: int, cover: CoverWorkspace) -> None:
    """Choose up to `max_added` more candidates, of those that add no false positive."""
    for candidate in cover.candidates[: cover.state[0].n_candidates]:
        if (
            min(max_added, cover.state[0].n_free_slots) > 0
            and not candidate.is_chosen
            and count_exclusive_cells(candidate, False, cover)[1] == 0
        ):
            flip_candidate(candidate, cover)
            max_added -= 1


@subroutine
def improve_cover(
    objective_weights: ObjectiveWeights, n_rebuilds: int, cover: CoverWorkspace
) -> None:
    """Lower the major's objective by greedy steps, exchanges, and rounds of ruin and recreate.

    Once the major is within its capacity, a change that does not improve it is rolled back.
    """
    state = cover.state[0]
    _remove_unprofitable_tiles(objective_weights, cover)
    if state.n_free_slots < 0:
        _remove_excess_tiles(objective_weights, cover)
        _clear_pending_change(state)
    _add_tiles_greedily(-1, objective_weights, cover)
    _remove_unprofitable_tiles(objective_weights, cover)
    _commit_or_roll_back(objective_weights, cover)
    _exchange_tiles(objective_weights, cover)
    for attempt in range(n_rebuilds):
        n_chosen = list_chosen_candidates(cover)
        if n_chosen == 0 or n_chosen == state.n_candidates:
            break
        if attempt > _MAX_REBUILDS_PER_TILE * n_chosen:
            break
        # The first attempt removes all tiles. Each later one removes a tabu tile, which may not
        # be added again, and about one more.
        tabu_index = int(cover.scratch[draw_integer(n_chosen, state)])
        for index in cover.scratch[:n_chosen]:
            if attempt == 0 or index == tabu_index or draw_integer(n_chosen, state) == 0:
                _try_flip(index, True, objective_weights, cover)
        _add_tiles_greedily(tabu_index if attempt else -1, objective_weights, cover)
        _remove_unprofitable_tiles(objective_weights, cover)
        _commit_or_roll_back(objective_weights, cover)


@subroutine
def _try_flip(
    index: int, force: bool, objective_weights: ObjectiveWeights, cover: CoverWorkspace
) -> None:
    """Flip a candidate as part of the pending change, if that lowers the objective or `force`."""
    state, candidate = cover.state[0], cover.candidates[index]
    n_nonzeros, n_zeros = count_exclusive_cells(candidate, candidate.is_chosen != 0, cover)
    sign = -1 if candidate.is_chosen else 1
    penalty = _compute_penalty(candidate, n_zeros, objective_weights)
    if force or sign * (penalty - objective_weights.false_negative * n_nonzeros) < 0:
        flip_candidate(candidate, cover)
        cover.flip_log[state.n_flips] = index
        state.n_flips += 1
        state.cost_delta += sign * candidate.assignment_cost
        state.false_positive_delta += sign * n_zeros
        state.false_negative_delta -= sign * n_nonzeros


@inline
def _compute_penalty(candidate: Any, n_zeros: int, objective_weights: ObjectiveWeights) -> float:
    """Return what the candidate adds to the objective by its assignment and `n_zeros` zeros."""
    return float(candidate.assignment_cost + objective_weights.false_positive * n_zeros)


@subroutine
def _commit_or_roll_back(objective_weights: ObjectiveWeights, cover: CoverWorkspace) -> bool:
    """Keep the pending change only if it lowers the objective. Return whether it was kept."""
    state = cover.state[0]
    if state.n_free_slots < 0:
        _remove_excess_tiles(objective_weights, cover)
    objective_delta = (
        state.cost_delta
        + objective_weights.false_positive * state.false_positive_delta
        + objective_weights.false_negative * state.false_negative_delta
    )
    is_improvement = objective_delta < -_TOLERANCE
    if not is_improvement:
        for index in cover.flip_log[: state.n_flips]:
            flip_candidate(cover.candidates[index], cover)
    _clear_pending_change(state)
    return bool(is_improvement)


@inline
def _clear_pending_change(state: Any) -> None:
    state.n_flips = state.false_positive_delta = state.false_negative_delta = 0
    state.cost_delta = 0


@subroutine
def _remove_excess_tiles(objective_weights: ObjectiveWeights, cover: CoverWorkspace) -> None:
    """Remove the chosen candidates of least value, until the major is within its capacity."""
    state = cover.state[0]
    while state.n_free_slots < 0:
        worst_index, worst_value = 0, np.inf
        for index, candidate in enumerate(cover.candidates[: state.n_candidates]):
            if candidate.is_chosen:
                n_nonzeros, n_zeros = count_exclusive_cells(candidate, True, cover)
                value = objective_weights.false_negative * n_nonzeros
                value -= _compute_penalty(candidate, n_zeros, objective_weights)
                if value < worst_value:
                    worst_index, worst_value = index, value
        _try_flip(worst_index, True, objective_weights, cover)


@subroutine
def _remove_unprofitable_tiles(objective_weights: ObjectiveWeights, cover: CoverWorkspace) -> None:
    """Remove each chosen candidate if that lowers the objective, starting at a random index."""
    state = cover.state[0]
    index = draw_integer(state.n_candidates, state)
    state.work += state.n_candidates // 2
    for _ in range(state.n_candidates):
        if cover.candidates[np.uint64(index)].is_chosen:
            _try_flip(index, False, objective_weights, cover)
        index = index + 1 if index + 1 < state.n_candidates else 0


@subroutine
def _add_tiles_greedily(
    tabu_index: int, objective_weights: ObjectiveWeights, cover: CoverWorkspace
) -> None:
    """Greedy set cover: repeatedly add the profitable candidate with the most newly covered
    nonzeros per unit of penalty. The candidate `tabu_index` (-1 for none) is never added.

    Evaluation is lazy: uncovered nonzeros only decrease, so an earlier count bounds the ratio.
    """
    active, n_active = cover.scratch, 0
    for index in range(cover.state[0].n_candidates):
        active[np.uint64(n_active)] = index
        n_active += (cover.candidates[index].is_chosen == 0) & (index != tabu_index)
    threshold, n_scans = np.inf, 0
    while n_active:
        best_index, best_ratio, n_kept = -1, 0.0, 0
        for index in active[:n_active]:
            candidate = cover.candidates[index]
            min_nonzeros = min(best_ratio, threshold) * candidate.assignment_cost
            if n_scans and candidate.max_nonzeros < min_nonzeros:
                cover.state[0].work += 2 + candidate.end - candidate.start
                active[np.uint64(n_kept)], n_kept = index, n_kept + 1
                continue
            n_nonzeros, n_zeros = count_exclusive_cells(candidate, False, cover)
            candidate.max_nonzeros = n_nonzeros
            if n_nonzeros == 0:
                continue
            penalty = _compute_penalty(candidate, n_zeros, objective_weights)
            is_profitable = objective_weights.false_negative * n_nonzeros > penalty
            ratio = n_nonzeros / penalty if is_profitable else 0.0
            if ratio >= threshold:
                _try_flip(index, False, objective_weights, cover)
                continue
            active[np.uint64(n_kept)], n_kept = index, n_kept + 1
            if ratio > best_ratio:
                best_index, best_ratio = int(index), ratio
        if best_index < 0:
            return
        if not cover.candidates[best_index].is_chosen:
            _try_flip(best_index, False, objective_weights, cover)
        n_active, n_scans = n_kept, n_scans + 1
        if n_scans > _MAX_EXACT_SCANS:
            threshold = _THRESHOLD_DECAY * min(best_ratio, threshold)


@subroutine
def _exchange_tiles(objective_weights: ObjectiveWeights, cover: CoverWorkspace) -> None:
    """Try each candidate as a replacement for the chosen tiles that it would make redundant.

    A chosen tile's *witness* is one nonzero that only it covers. Only a candidate that contains
    the witness can replace the tile, so no comparison of all pairs is needed.
    """
    candidates = cover.candidates[: cover.state[0].n_candidates]
    for index in range(len(candidates)):
        if candidates[index].is_chosen:
            _assign_witness(index, objective_weights, cover)
    for index in range(len(candidates)):
        candidate = candidates[index]
        if candidate.is_chosen:
            continue
        removal_gain, n_replaced = 0.0, 0
        for offset in range(candidate.start, candidate.end):
            block = cover.blocks[offset]
            witnesses = block.bits & cover.words[block.word_index].witnesses
            while witnesses:
                witness = 64 * block.word_index + count_trailing_zeros(witnesses)
                owner = cover.witness_owners[witness]
                replaced = candidates[owner]
                if replaced.is_chosen and not replaced.exclusive_signature & ~candidate.signature:
                    removal_gain += replaced.removal_gain
                    cover.scratch[n_replaced] = owner
                    n_replaced += 1
                witnesses &= witnesses - ONE
        cover.state[0].work += 4 + candidate.end - candidate.start
        if removal_gain <= candidate.assignment_cost:
            continue
        _, n_zeros = count_exclusive_cells(candidate, False, cover)
        if removal_gain <= _compute_penalty(candidate, n_zeros, objective_weights):
            continue
        _try_flip(index, True, objective_weights, cover)
        for owner in cover.scratch[:n_replaced]:
            if candidates[owner].is_chosen:
                _try_flip(owner, False, objective_weights, cover)
        if _commit_or_roll_back(objective_weights, cover):
            _assign_witness(index, objective_weights, cover)


@subroutine
def _assign_witness(index: int, objective_weights: ObjectiveWeights, cover: CoverWorkspace) -> None:
    """Set a chosen candidate's `exclusive_signature`, `removal_gain` and witness, if it has one."""
    candidate, witness = cover.candidates[index], -1
    candidate.exclusive_signature = NO_BITS
    for offset in range(candidate.start, candidate.end):
        block = cover.blocks[offset]
        word = cover.words[block.word_index]
        exclusive = block.bits & word.nonzeros & ~word.covered_twice
        if exclusive:
            candidate.exclusive_signature |= fold_into_signature(exclusive, block.word_index)
            witness = 64 * block.word_index + count_trailing_zeros(exclusive)
    _, n_zeros = count_exclusive_cells(candidate, True, cover)
    candidate.removal_gain = _compute_penalty(candidate, n_zeros, objective_weights)
    if witness >= 0:
        cover.words[witness >> 6].witnesses |= get_bit_mask(witness)
        cover.witness_owners[witness] = index

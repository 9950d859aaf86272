"""The tiles that a major may choose from in a pass of reassign: their index, filter and cost."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, prefetch, subroutine
from tilework.core.structures.bits import popcount
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.core.structures.random_state import draw_integer
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves.set_cover import CoverWorkspace
from tilework.tiling.model.objective import PROHIBITIVE, ObjectiveWeights
from tilework.tiling.model.oriented_matrix import (
    OrientedMatrix,
    OrientedTiles,
    SparseBitsets,
    build_bitsets,
    get_blocks,
    sum_bit_weights,
)

_MAX_ZEROS = 1e15  # Keeps that limit within int64.

# A *posting list* is the list of tiles under one minor in `CandidateTiles.by_key`.
_LARGE_TILE_COUNT = 20_000  # Above it, prefetch candidates and filter them more strictly.
_MAX_UNFILTERED_POSTINGS = 8  # The stricter filter applies only to longer posting lists.
# A minor of most majors and most tiles would take quadratic time, so longer lists are sampled.
_MAX_POSTINGS = 1024
_HUGE_TILE_COUNT, _MAX_POSTINGS_IF_HUGE = 1_000_000, 128  # A lower limit above this tile count.
_POSTING_SAMPLE_DIVISOR = 4  # The sample size is the limit divided by this.


class PassParameters(NamedTuple):
    """The task of a pass, its search effort, and the terms of its assignment costs."""

    task: int  # COUNT, EXPAND or IMPROVE.
    n_rebuilds: int  # The maximum rounds of ruin and recreate for each major.
    n_keys: int  # A major considers a tile only if it contains one of its `n_keys` rarest minors.
    assignment_costs: Array  # float64, for each tile: the base cost of an assignment, normally 1.
    # float64, for each tile: the factor on an assignment's pro rata share of the minor size.
    cost_shares: Array
    seed: int
    # Whether a major's choice must not depend on its index, and no usable tile may be skipped.
    is_independent: bool = False
    max_major_size: int = UNLIMITED  # Of a tile. Below UNLIMITED, the majors choose in turn.
    tile_cost: float = 0.0  # It is shared like a tile's minor size.


class CandidateTiles(NamedTuple):
    """The tiles that the majors can choose from, with an inverted index."""

    bitsets: SparseBitsets  # For each tile, its minors.
    minor_sizes: Array  # For each tile.
    major_sizes: Array  # For each tile, its major size before the pass.
    by_key: RaggedArray  # For each minor, the tiles to consider for a major that contains it.
    key_signatures: Array  # The signatures of `by_key.indices`, copied for sequential access.
    current: RaggedArray  # For each major, its tiles before the pass.
    free_sizes: Array  # With a `max_major_size`: for each tile, the weight that may still join.


def index_candidates(
    matrix: OrientedMatrix,
    tiles: OrientedTiles,
    objective_weights: ObjectiveWeights,
    parameters: PassParameters,
    by_key: RaggedArray | None = None,
) -> CandidateTiles:
    """Prepare `tiles` for `choose_tiles`. By default each is indexed by its rarest minors."""
    if by_key is None:
        # Without false positives a major must contain all minors of a tile, so one key suffices.
        n_keys = 1 if objective_weights.false_positive >= PROHIBITIVE else parameters.n_keys
        by_key = index_by_rarest(matrix, tiles.minors, n_keys)
    bitsets = build_bitsets(tiles.minors, matrix.minor_weights)
    major_sizes, max_size = (
        tiles.majors.sum_weights(matrix.major_weights),
        parameters.max_major_size,
    )
    return CandidateTiles(
        bitsets,
        tiles.minors.sum_weights(matrix.minor_weights),
        major_sizes,
        by_key,
        bitsets.signatures[by_key.indices],
        tiles.majors.transpose(len(matrix.major_weights)),
        max_size - major_sizes if max_size < UNLIMITED else np.empty(0, np.int64),
    )


def index_by_rarest(
    matrix: OrientedMatrix, tile_minors: RaggedArray, n_keys: int | Array
) -> RaggedArray:
    """Return, for each minor, the tiles in which it is one of the `n_keys` rarest minors."""
    n_minors, lengths = len(matrix.minor_weights), tile_minors.get_lengths()
    if (lengths <= n_keys).all():
        return tile_minors.transpose(n_minors)
    ranks = tile_minors.transpose(n_minors).take(matrix.rarest_first).transpose(len(lengths))
    keys = RaggedArray.gather(ranks.indices, ranks.offsets[:-1], np.minimum(lengths, n_keys))
    return RaggedArray(keys.offsets, matrix.rarest_first[keys.indices]).transpose(n_minors)


@inline
def is_major_restricted(major: int, matrix: OrientedMatrix, candidates: CandidateTiles) -> bool:
    """Whether any tile may be closed to the major. An item of a conflict is protected too."""
    n_limits = len(candidates.free_sizes) + len(matrix.protected_minors)
    return n_limits > 0 or bool(matrix.major_limits[major].is_protected)


@subroutine
def _may_join(
    major: int, tile: int, matrix: OrientedMatrix, candidates: CandidateTiles, cover: CoverWorkspace
) -> bool:
    """An item of a conflict joins no tile, since the others choose at the same time."""
    if len(candidates.free_sizes) and candidates.free_sizes[tile] < matrix.major_weights[major]:
        return False
    if matrix.major_limits[major].is_conflicting:
        return False
    return not has_protected_zero(major, tile, matrix, candidates, cover)


@subroutine
def has_protected_zero(
    major: int, tile: int, matrix: OrientedMatrix, candidates: CandidateTiles, cover: CoverWorkspace
) -> bool:
    is_protected = matrix.major_limits[major].is_protected
    if is_protected or len(matrix.protected_minors):
        for block in get_blocks(candidates.bitsets, tile):
            zeros = block.bits & ~cover.words[block.word_index].allowed
            if zeros if is_protected else zeros & matrix.protected_minors[block.word_index]:
                return True
    return False


@inline
def compute_assignment_cost(
    tile: int,
    major_weight: int,
    is_assigned: bool,
    candidates: CandidateTiles,
    objective_weights: ObjectiveWeights,
    parameters: PassParameters,
) -> float:
    """Return the base cost plus a share of the tile's minor size, which drives majors out of
    rarely used tiles. A tile's only major is charged the whole minor size.
    """
    major_size = candidates.major_sizes[tile] + (0 if is_assigned else major_weight)
    share = parameters.cost_shares[tile] if major_size > major_weight else 1.0
    shared_cost = share * (candidates.minor_sizes[tile] + parameters.tile_cost) / major_size
    return float(objective_weights.cost * (parameters.assignment_costs[tile] + shared_cost))


@inline
def add_candidate(
    tile: int, assignment_cost: float, candidates: CandidateTiles, cover: CoverWorkspace
) -> int:
    """Append `tile` to `cover.candidates`, not yet chosen, and return its index there."""
    state, bitsets = cover.state[0], candidates.bitsets
    candidate = cover.candidates[np.uint64(state.n_candidates)]
    candidate.tile, candidate.is_chosen, candidate.assignment_cost = tile, 0, assignment_cost
    candidate.start, candidate.end = bitsets.offsets[tile], bitsets.offsets[1:][tile]
    candidate.signature = bitsets.signatures[tile]
    state.n_candidates += 1
    return int(state.n_candidates - 1)


@subroutine
def find_candidates(
    major: int,
    max_zeros: float,
    matrix: OrientedMatrix,
    candidates: CandidateTiles,
    objective_weights: ObjectiveWeights,
    parameters: PassParameters,
    cover: CoverWorkspace,
    visit_stamps: Array,
) -> None:
    """Add to `cover` the tiles with a key in `major` and at most `max_zeros` zeros in it."""
    zero_limit, bitsets = int(min(max_zeros, _MAX_ZEROS)), candidates.bitsets
    n_matches, work = _filter_by_signature(
        major, zero_limit, matrix, candidates, parameters, cover, visit_stamps
    )
    if len(visit_stamps) > _LARGE_TILE_COUNT:
        for tile in cover.scratch[:n_matches]:
            prefetch(bitsets.blocks, bitsets.offsets[tile])
    is_restricted = is_major_restricted(major, matrix, candidates)
    for tile in cover.scratch[:n_matches]:
        n_zeros = 0
        for block in get_blocks(bitsets, tile):
            n_zeros += sum_bit_weights(block.bits & ~cover.words[block.word_index].allowed, block)
            work += 2
            if n_zeros > zero_limit:
                break
        if n_zeros <= zero_limit and (
            not is_restricted or _may_join(major, tile, matrix, candidates, cover)
        ):
            cost = compute_assignment_cost(
                tile, matrix.major_weights[major], False, candidates, objective_weights, parameters
            )
            add_candidate(tile, cost, candidates, cover)
    cover.state[0].work += 40 + work // 2


@inline
def _filter_by_signature(
    major: int,
    max_zeros: int,
    matrix: OrientedMatrix,
    candidates: CandidateTiles,
    parameters: PassParameters,
    cover: CoverWorkspace,
    visit_stamps: Array,
) -> tuple[int, int]:
    """Scan the major's posting lists for unvisited tiles whose signatures allow `max_zeros`.

    Write them to `cover.scratch`. Return their count and the work.
    """
    absent_bits, by_key = ~matrix.bitsets.signatures[major], candidates.by_key
    matches, n_matches, work, n_tiles = cover.scratch, 0, 0, len(visit_stamps)
    has_many_tiles = n_tiles > _LARGE_TILE_COUNT and not parameters.is_independent
    max_postings = _MAX_POSTINGS_IF_HUGE if n_tiles > _HUGE_TILE_COUNT else _MAX_POSTINGS
    for minor in get_list(matrix.by_major, major):
        start, end = by_key.offsets[minor], by_key.offsets[1:][minor]
        if end - start > max_postings and not parameters.is_independent:
            sample_size = max_postings // _POSTING_SAMPLE_DIVISOR
            start += draw_integer(end - start - sample_size, cover.state[0])
            end = start + sample_size
        work += 2 + end - start
        # Among many tiles a frequent minor has a singleton tile, which dominates any inexact tile
        # that shares only this minor with the major.
        is_strict = max_zeros > 0 and has_many_tiles and end - start > _MAX_UNFILTERED_POSTINGS
        n_with_duplicates = n_matches
        for offset in range(np.uint64(start), np.uint64(end)):
            signature = candidates.key_signatures[offset]
            min_zeros = popcount(signature & absent_bits)
            is_match = min_zeros <= max_zeros
            if is_strict:
                is_match &= (min_zeros == 0) | (popcount(signature) - min_zeros > 1)
            matches[np.uint64(n_with_duplicates)] = by_key.indices[offset]
            n_with_duplicates += is_match
        for tile in matches[n_matches:n_with_duplicates]:
            matches[np.uint64(n_matches)] = tile
            n_matches += visit_stamps[tile] != major
            visit_stamps[tile] = major
        if n_matches + cover.state[0].n_candidates == n_tiles:
            break
    return n_matches, work

"""Find a tile's partners and their gains. Threads may do so at once, each on its own fork."""

import numpy as np

from tilework.core.jit import inline, subroutine
from tilework.core.structures.incidence import (
    find_tile_index,
    get_major_tiles,
    get_tile_majors,
    prefetch_majors,
)
from tilework.core.structures.random_state import draw_fraction
from tilework.tiling.local_search.moves.extract.workspace import MIN_SLACK, Batch, ExtractWorkspace
from tilework.tiling.local_search.moves.tile_pairs import (
    MAX_SCANNED_TILES,
    PairWorkspace,
    accumulate_overlaps,
    mark_members,
    sum_marked_weights,
)

_TIE_BREAK_NOISE = 0.01  # The maximum relative noise on a gain.
_LOOKAHEAD_MIN_OVERLAP = 2  # Only the overlap above this earns `lookahead_bonus`.
_NO_SUBSET_TILE_COUNT = 10_000  # Above it, assume that no tile's minors contain a partner's.


@subroutine
def prepare_tile(tile: int, workspace: ExtractWorkspace) -> float:
    """Remove the stale majors from the tile's list. Return its slack."""
    tile_state = workspace.tile_states[tile]
    if not tile_state.slack:  # An exponential variate, as in the Metropolis criterion.
        variate = -np.log(draw_fraction(workspace.pairs.state[0]))
        tile_state.slack = MIN_SLACK + workspace.temperature * variate
    if tile_state.is_stale:
        _remove_stale_majors(tile, workspace.pairs)
        tile_state.is_stale = False
    return float(tile_state.slack)


@subroutine
def find_candidates(
    tile: int, slack: float, min_gain: float, gain_ratio: float, workspace: ExtractWorkspace
) -> tuple[int, int, float]:
    """List the partners whose gain exceeds `min_gain`, and `gain_ratio` times the best so far.

    They are in `pairs.partners`. Until `clear_candidates`, each one's entry in `pairs.overlaps` is
    its index in `pairs.gains`. Return their number, the best one or -1, and its gain.
    """
    pairs = workspace.pairs
    n_partners = accumulate_overlaps(tile, pairs.major_incidence, 0, pairs)
    mark_members(tile, pairs.minor_incidence, pairs.state[0])
    n_candidates, best_partner, best_gain = 0, -1, 0.0
    pairs.gains[0], rejected_overlap = 0.0, 0
    for partner in pairs.partners[:n_partners]:
        overlap, pairs.overlaps[partner] = int(np.int64(pairs.overlaps[partner])), 0
        if overlap <= rejected_overlap:
            continue
        cutoff = max(min_gain, gain_ratio * best_gain)
        if _is_overlap_too_small(tile, overlap, slack, cutoff, workspace):
            rejected_overlap = overlap
            continue
        gain = compute_gain(tile, partner, overlap, slack, cutoff, workspace)
        if gain > cutoff:
            pairs.partners[n_candidates] = partner
            n_candidates += 1
            pairs.overlaps[partner], pairs.gains[n_candidates] = n_candidates, gain
            if gain > best_gain:
                best_partner, best_gain = int(partner), gain
    return n_candidates, best_partner, best_gain


@inline
def clear_candidates(n_candidates: int, pairs: PairWorkspace) -> None:
    for partner in pairs.partners[:n_candidates]:
        pairs.overlaps[partner] = 0


@subroutine
def plan_batch(tile: int, cutoff: float, start: int, batch: Batch, pairs: PairWorkspace) -> int:
    """From `start`, list each major with its best candidate above `cutoff`. Return the end."""
    incidence, end, work = pairs.major_incidence, start, 0
    majors = get_tile_majors(incidence, tile)
    for index, major in enumerate(majors):
        prefetch_majors(incidence, majors, index)
        partners = get_major_tiles(incidence, major)[:MAX_SCANNED_TILES]
        best_partner, best_gain = np.uint32(0), cutoff
        for partner in partners:
            gain = pairs.gains[np.uint32(pairs.overlaps[partner])]
            best_partner = partner if gain > best_gain else best_partner
            best_gain = max(gain, best_gain)
        batch.majors[end], batch.partners[end] = major, best_partner
        end += best_gain > cutoff
        work += 2 + len(partners) // 2
    pairs.state[0].work += work
    return end


@inline
def _compute_saving(overlap: int, slack: float, workspace: ExtractWorkspace) -> float:
    """The gain before the minors are paid for."""
    bonus = workspace.lookahead_bonus * max(overlap - _LOOKAHEAD_MIN_OVERLAP, 0)
    return overlap + slack + bonus - workspace.constraints.tile_cost


@inline
def _get_min_extra_size(pairs: PairWorkspace) -> bool:
    """Among many tiles subsets are rare, so a new tile is assumed to have a further minor."""
    return bool(pairs.state[0].n_tiles > _NO_SUBSET_TILE_COUNT)


@inline
def _is_overlap_too_small(
    tile: int, overlap: int, slack: float, cutoff: float, workspace: ExtractWorkspace
) -> bool:
    """This bound rejects most partners before any of their data is loaded."""
    pairs = workspace.pairs
    min_minor_size = pairs.minor_sizes[tile] + _get_min_extra_size(pairs)
    max_gain = _compute_saving(overlap, slack, workspace) - min_minor_size
    return bool(overlap != pairs.major_sizes[tile] and max_gain <= cutoff)


@inline
def compute_gain(
    tile: int, partner: int, overlap: int, slack: float, cutoff: float, workspace: ExtractWorkspace
) -> float:
    """Return the cost saved by extracting majors of weight `overlap`, plus slack and lookahead.

    Return 0 if the pair is not allowed, or if an upper bound on its gain is at most `cutoff`.
    The minors of `tile` must be marked.
    """
    pairs, constraints = workspace.pairs, workspace.constraints
    min_size, tile_cost = constraints.min_major_size, constraints.tile_cost
    major_sizes, minor_sizes = pairs.major_sizes, pairs.minor_sizes
    remainder, min_extra_size = major_sizes[tile] - overlap, _get_min_extra_size(pairs)
    saving = _compute_saving(overlap, slack, workspace)
    if partner == tile or major_sizes[partner] < major_sizes[tile] or overlap < min_size:
        return 0.0
    partner_remainder = major_sizes[partner] - overlap
    if 0 < remainder < min_size or 0 < partner_remainder < min_size:
        return 0.0
    # A tile that loses all its majors is deleted, which saves its minors.
    saving += (remainder == 0) * (minor_sizes[tile] + tile_cost)
    saving += (partner_remainder == 0) * (minor_sizes[partner] + tile_cost)
    if saving - (max(minor_sizes[tile], minor_sizes[partner]) + min_extra_size) <= cutoff:
        return 0.0
    minor_overlap = sum_marked_weights(partner, pairs.minor_incidence, pairs.state[0])
    minor_size = minor_sizes[tile] + minor_sizes[partner] - minor_overlap
    if minor_size > constraints.max_minor_size:
        return 0.0
    if len(workspace.free_slots) and (
        (remainder and _has_full_minor(tile, workspace))
        or (partner_remainder and _has_full_minor(partner, workspace))
    ):
        return 0.0
    return float((saving - minor_size) * (1 + _TIE_BREAK_NOISE * draw_fraction(pairs.state[0])))


@inline
def _has_full_minor(tile: int, workspace: ExtractWorkspace) -> bool:
    for minor in get_tile_majors(workspace.pairs.minor_incidence, tile):
        if workspace.free_slots[minor] <= 0:
            return True
    return False


@subroutine
def _remove_stale_majors(tile: int, pairs: PairWorkspace) -> None:
    """Remove from the list of `tile` the majors whose own tile lists no longer contain it."""
    incidence = pairs.major_incidence
    majors, n_kept = get_tile_majors(incidence, tile), 0
    for index, major in enumerate(majors):
        prefetch_majors(incidence, majors, index)
        majors[np.uint64(n_kept)] = major
        n_kept += find_tile_index(tile, get_major_tiles(incidence, major)) >= 0
    incidence.n_majors[tile] = n_kept
    pairs.state[0].work += 2 * len(majors)

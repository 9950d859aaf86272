"""Order the groups within their permitted gaps so that the tiles have few fragments.

A fragment starts or ends wherever exactly one of two adjacent groups is in the tile. So the number
of fragments is half the Hamming length of a *tour* through the groups that starts and ends at the
empty group: a traveling salesman problem, solved here by 2-opt and relocation moves.
"""

import numpy as np

from tilework.analysis.seriation.span_search import GapRanges, reverse_segment
from tilework.core.arrays import Array, Matrix
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.bits import popcount

_MAX_PASSES = 12
_WORK_PER_PASS = 4e6  # In mask words. It sets the radius: how far along the tour a move reaches.
_MIN_RADIUS = 8


def minimize_fragments(group_tiles: Matrix, gaps: GapRanges) -> Array:
    """Return an order of the groups in which each is in one of its gaps of minimum depth."""
    n_groups, n_tiles = group_tiles.shape
    n_gaps = 2 * n_tiles
    # The last mask is the empty group, at both ends of the tour.
    masks = np.zeros((n_groups + 1, -(-n_tiles // 64)), np.uint64)
    groups, tiles = group_tiles.nonzero()
    bits = np.uint64(1) << (63 - tiles % 64).astype(np.uint64)
    np.bitwise_or.at(masks, (groups, tiles // 64), bits)
    # Each group starts in its first permitted gap, found among the sorted (depth, gap) keys.
    keys = np.sort(gaps.depths * n_gaps + np.arange(n_gaps))
    gap_indices = keys[np.searchsorted(keys, gaps.min_depths * n_gaps + gaps.first)] % n_gaps
    order = np.lexsort([*_decode_gray_code(masks[:-1]).T[::-1], gap_indices])
    tour: Array = np.r_[n_groups, order, n_groups]
    gap_indices = np.r_[gap_indices, -1]
    radius = max(_MIN_RADIUS, int(_WORK_PER_PASS / masks.size))
    for _ in range(_MAX_PASSES):
        if not _improve_tour(tour, gap_indices, masks, gaps, radius):
            break
    return tour[1:-1]


def _decode_gray_code(masks: Array) -> Array:
    """Return each word's rank in the Gray code, in which consecutive words differ in one bit."""
    ranks = masks.copy()
    for shift in 1, 2, 4, 8, 16, 32:
        ranks ^= ranks >> np.uint64(shift)
    return ranks


@kernel
def _improve_tour(
    tour: Array, gap_indices: Array, masks: Array, gaps: GapRanges, radius: int
) -> int:
    """One pass of 2-opt within gaps, and of relocation. Return the number of moves.

    The groups' `gap_indices` never decrease along the tour.
    """
    n_moves, last_rank = 0, len(tour) - 2
    for rank in range(1, last_rank + 1):
        for end in range(rank + 1, min(rank + radius, last_rank) + 1):
            if gap_indices[tour[end]] != gap_indices[tour[rank]]:
                break
            before, first, last, after = tour[rank - 1], tour[rank], tour[end], tour[end + 1]
            length = _get_distance(masks, before, first) + _get_distance(masks, last, after)
            if _get_distance(masks, before, last) + _get_distance(masks, first, after) < length:
                reverse_segment(tour, rank, end + 1)
                n_moves += 1
        n_moves += _relocate_group(tour, gap_indices, masks, gaps, rank, radius)
    return n_moves


@subroutine
def _relocate_group(
    tour: Array, gap_indices: Array, masks: Array, gaps: GapRanges, rank: int, radius: int
) -> int:
    """Move `tour[rank]` to its cheapest edge in any permitted gap. Return 1 if it moved, or 0."""
    group, best_edge, best_gap_index = tour[rank], -1, 0
    min_cost = _get_insertion_cost(masks, tour[rank - 1], group, tour[rank + 1])
    for edge in range(max(rank - radius, 0), min(rank + radius, len(tour) - 1)):
        if rank - 1 <= edge <= rank:
            continue
        gap_index = max(gap_indices[tour[edge]], gaps.first[group])
        max_gap_index = gaps.last[group]
        if edge + 2 < len(tour):
            max_gap_index = min(max_gap_index, gap_indices[tour[edge + 1]])
        while gap_index <= max_gap_index and gaps.depths[gap_index] != gaps.min_depths[group]:
            gap_index += 1
        if gap_index <= max_gap_index:
            cost = _get_insertion_cost(masks, tour[edge], group, tour[edge + 1])
            if cost < min_cost:
                min_cost, best_edge, best_gap_index = cost, edge, gap_index
    if best_edge < 0:
        return 0
    gap_indices[group] = best_gap_index
    new_rank, step = (best_edge, 1) if best_edge > rank else (best_edge + 1, -1)
    for shifted in range(rank, new_rank, step):
        tour[shifted] = tour[shifted + step]
    tour[new_rank] = group
    return 1


@inline
def _get_insertion_cost(masks: Array, before: int, group: int, after: int) -> int:
    length = _get_distance(masks, before, group) + _get_distance(masks, group, after)
    return length - _get_distance(masks, before, after)


@inline
def _get_distance(masks: Array, first: int, second: int) -> int:
    """The Hamming distance between two groups' sets of tiles."""
    distance = 0
    for word in range(masks.shape[1]):
        distance += popcount(masks[first, word] ^ masks[second, word])
    return distance

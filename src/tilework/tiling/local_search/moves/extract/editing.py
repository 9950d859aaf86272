"""Apply extractions to the tiles."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.heap import push_heap
from tilework.core.structures.incidence import (
    find_tile_index,
    get_major_tiles,
    get_tile_majors,
    has_capacity,
    prefetch_majors,
)
from tilework.tiling.local_search.moves.extract.scoring import compute_gain
from tilework.tiling.local_search.moves.extract.workspace import (
    LARGE_TILE_RATIO,
    MIN_SLACK,
    Batch,
    ExtractWorkspace,
)
from tilework.tiling.local_search.moves.tile_pairs import PairWorkspace, mark_members


@subroutine
def extract_batch(
    tile: int, cutoff: float, start: int, end: int, batch: Batch, workspace: ExtractWorkspace
) -> None:
    """Extract with each partner in this range of `batch` whose gain still exceeds `cutoff`."""
    pairs, tile_state = workspace.pairs, workspace.tile_states[tile]
    incidence, list_heads, n_partners = pairs.major_incidence, pairs.overlaps, 0
    for index in range(start, end):
        prefetch_majors(incidence, batch.majors[start:end], index - start)
        partner = pairs.partners[n_partners] = batch.partners[index]
        n_partners += list_heads[partner] == 0
        batch.links[index], list_heads[partner] = list_heads[partner], index + 1
    for partner in pairs.partners[:n_partners]:
        n_majors, overlap = 0, 0
        while list_heads[partner]:
            index = list_heads[partner] - 1
            major, list_heads[partner] = batch.majors[index], batch.links[index]
            tiles = get_major_tiles(incidence, major)
            # Another tile's batch may have taken either one since this batch was planned.
            if find_tile_index(tile, tiles) >= 0 and find_tile_index(partner, tiles) >= 0:
                batch.shared_majors[n_majors] = major
                n_majors, overlap = n_majors + 1, overlap + incidence.weights[major]
        mark_members(tile, pairs.minor_incidence, pairs.state[0])
        gain = compute_gain(tile, partner, overlap, tile_state.slack, cutoff, workspace)
        if n_majors and gain > cutoff and has_capacity_for_pair(tile, partner, workspace):
            majors = batch.shared_majors[:n_majors]
            extract_pair(tile, int(np.int64(partner)), majors, gain, workspace)
            tile_state.is_stale, tile_state.slack = True, MIN_SLACK


@inline
def has_capacity_for_pair(tile: int, partner: int, workspace: ExtractWorkspace) -> bool:
    pairs = workspace.pairs
    return (
        has_capacity(pairs.major_incidence, tile, tile)
        and has_capacity(pairs.minor_incidence, tile, partner)
        and bool(pairs.state[0].n_tiles < len(workspace.queue))
    )


@subroutine
def extract_pair(
    tile: int, partner: int, majors: Array, gain: float, workspace: ExtractWorkspace
) -> int:
    """Move those of `majors`, all in `tile`, that are also in `partner` to a new, queued tile.

    Compact the others to the front of `majors`, and return their count.
    """
    pairs, state = workspace.pairs, workspace.pairs.state[0]
    incidence, new_tile, n_kept = pairs.major_incidence, state.n_tiles, 0
    state.n_tiles += 1
    state.n_queued = push_heap(workspace.queue, state.n_queued, -gain, new_tile)
    workspace.tile_states[new_tile].slack = MIN_SLACK
    incidence.major_offsets[new_tile] = incidence.used_length[0]
    for major in majors:
        tiles = get_major_tiles(incidence, major)
        partner_index = find_tile_index(partner, tiles)
        if partner_index < 0:
            majors[n_kept] = major
            n_kept += 1
            continue
        tiles[partner_index] = new_tile
        tiles[find_tile_index(tile, tiles)] = tiles[-1]
        incidence.n_tiles[major] -= 1
        incidence.majors[incidence.used_length[0]] = major
        incidence.used_length[0] += 1
        pairs.major_sizes[new_tile] += incidence.weights[major]
    incidence.n_majors[new_tile] = incidence.used_length[0] - incidence.major_offsets[new_tile]
    pairs.major_sizes[tile] -= pairs.major_sizes[new_tile]
    pairs.major_sizes[partner] -= pairs.major_sizes[new_tile]
    if incidence.n_majors[partner] > LARGE_TILE_RATIO * incidence.n_majors[new_tile]:
        workspace.tile_states[partner].is_stale = True
    else:
        _remove_extracted_majors(partner, new_tile, pairs)
    _write_minor_union(tile, partner, new_tile, pairs)
    if len(workspace.free_slots):
        for minor in get_tile_majors(pairs.minor_incidence, new_tile):
            workspace.free_slots[minor] -= 1
        for source in tile, partner:
            for minor in get_tile_majors(pairs.minor_incidence, source):
                workspace.free_slots[minor] += pairs.major_sizes[source] == 0
    return n_kept


@inline
def _write_minor_union(tile: int, partner: int, new_tile: int, pairs: PairWorkspace) -> None:
    """Set the minors of `new_tile` to the union of those of `tile` and `partner`."""
    state, incidence = pairs.state[0], pairs.minor_incidence
    mark_members(tile, incidence, state)
    incidence.major_offsets[new_tile] = incidence.used_length[0]
    for source in tile, partner:
        for minor in get_tile_majors(incidence, source):
            if source == tile or incidence.visit_stamps[minor] != state.stamp:
                incidence.majors[incidence.used_length[0]] = minor
                incidence.used_length[0] += 1
                pairs.minor_sizes[new_tile] += incidence.weights[minor]
    incidence.n_majors[new_tile] = incidence.used_length[0] - incidence.major_offsets[new_tile]


@inline
def _remove_extracted_majors(tile: int, new_tile: int, pairs: PairWorkspace) -> None:
    """Remove the majors of `new_tile` from the list of `tile`."""
    state, incidence = pairs.state[0], pairs.major_incidence
    mark_members(new_tile, incidence, state)
    majors, n_kept, stamp = get_tile_majors(incidence, tile), 0, state.stamp
    for major in majors:
        majors[np.uint64(n_kept)] = major
        n_kept += incidence.visit_stamps[major] != stamp
    incidence.n_majors[tile] = n_kept
    state.work += len(majors) // 2

"""Shared by extract and merge: mutable tiles, and the search for a tile's *partners*, which are
the tiles that overlap it.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, allocate_cache_isolated, pad_with_zeros
from tilework.core.jit import inline, subroutine
from tilework.core.structures.incidence import (
    Incidence,
    build_incidence,
    gather_sorted_majors,
    get_major_tiles,
    get_tile_majors,
    prefetch_majors,
)
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.structures.random_state import draw_integer
from tilework.tiling.model.oriented_matrix import OrientedMatrix, OrientedTiles

# Counting all pairs of a major's tiles is quadratic, so above this many only a sample is counted.
MAX_SCANNED_TILES = 400
_STATE = np.dtype(
    [("n_tiles", "i8"), ("n_queued", "i8"), ("stamp", "i8"), ("work", "i8"), ("random", "u8")]
)


class PairWorkspace(NamedTuple):
    """Tiles that kernels can edit. `Incidence` calls its members majors on either axis."""

    state: Array  # One _STATE.
    major_incidence: Incidence
    minor_incidence: Incidence
    major_sizes: Array  # For each tile.
    minor_sizes: Array
    # For each tile, the result of `accumulate_overlaps`. Callers reset it to 0. It has 32 bits,
    # since its cache misses dominate on large data.
    overlaps: Array
    partners: Array  # The tiles whose entry in `overlaps` is positive.
    gains: Array  # Scratch, with a float for each partner.

    @classmethod
    def from_tiles(
        cls, matrix: OrientedMatrix, tiles: OrientedTiles, max_new_tiles: int, seed: int
    ) -> Self:
        state, capacity = np.zeros(1, _STATE), tiles.count() + max_new_tiles
        state["n_tiles"], state["random"] = tiles.count(), seed
        n_assignments = len(tiles.majors.indices)
        return cls(
            state,
            build_incidence(tiles.majors, matrix.major_weights, max_new_tiles),
            build_incidence(tiles.minors, matrix.minor_weights, max_new_tiles, n_assignments),
            pad_with_zeros(tiles.majors.sum_weights(matrix.major_weights), max_new_tiles),
            pad_with_zeros(tiles.minors.sum_weights(matrix.minor_weights), max_new_tiles),
            np.zeros(capacity, np.int32),
            np.empty(capacity + 1, np.uint32),
            np.empty(capacity + 1),
        )

    def fork(self) -> Self:
        """The same tiles, with a state and scratch arrays of its own, for reading on a thread."""
        stamps = np.zeros_like(self.minor_incidence.visit_stamps)
        return self._replace(
            state=allocate_cache_isolated(1, _STATE),
            minor_incidence=self.minor_incidence._replace(visit_stamps=stamps),
            overlaps=np.zeros(len(self.overlaps), np.int32),
            partners=np.empty_like(self.partners),
            gains=np.empty_like(self.gains),
        )

    def to_tiles(self) -> OrientedTiles:
        """Return the nonempty tiles, from each major's tile list: a tile's own may be stale."""
        offsets, indices = self.major_incidence.tiles
        by_major = RaggedArray.gather(indices, offsets[:-1], self.major_incidence.n_tiles)
        majors = by_major.transpose(int(self.state["n_tiles"][0]))
        nonempty = np.flatnonzero(majors.get_lengths())
        minors = gather_sorted_majors(self.minor_incidence, nonempty)
        return OrientedTiles(majors.take(nonempty), minors)

    def get_work(self) -> int:
        return int(self.state["work"][0])


@subroutine
def accumulate_overlaps(
    tile: int, incidence: Incidence, n_partners: int, pairs: PairWorkspace
) -> int:
    """Add to `pairs.overlaps` the weight of the members that each tile shares with `tile`.

    Append new partners to `pairs.partners[:n_partners]`, and return the new partner count.
    """
    state, overlaps, partners = pairs.state[0], pairs.overlaps, pairs.partners
    work, members = 20, get_tile_majors(incidence, tile)
    for index, member in enumerate(members):
        prefetch_majors(incidence, members, index)
        tiles, weight = get_major_tiles(incidence, member), incidence.weights[member]
        if len(tiles) > MAX_SCANNED_TILES:
            start = draw_integer(len(tiles) - MAX_SCANNED_TILES + 1, state)
            tiles = tiles[start : start + MAX_SCANNED_TILES]
        work += 4 + len(tiles)
        for partner in tiles:
            partners[np.uint64(n_partners)] = partner
            n_partners += overlaps[partner] == 0
            overlaps[partner] += weight
    state.work += work // 2 + n_partners
    return n_partners


@inline
def mark_members(tile: int, incidence: Incidence, state: Any) -> None:
    """Mark the members of `tile` with a new stamp, which invalidates all earlier marks."""
    state.stamp += 1
    state.work += incidence.n_majors[tile] // 2
    for member in get_tile_majors(incidence, tile):
        incidence.visit_stamps[member] = state.stamp


@inline
def sum_marked_weights(tile: int, incidence: Incidence, state: Any) -> int:
    """Return the total weight of the marked members of `tile`."""
    weight = 0
    state.work += 4 + incidence.n_majors[tile] // 2
    for member in get_tile_majors(incidence, tile):
        weight += incidence.weights[member] * (incidence.visit_stamps[member] == state.stamp)
    return weight

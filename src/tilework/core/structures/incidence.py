"""The mutable incidence relation between tiles and *majors*: either their rows or their items."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, pad_with_zeros
from tilework.core.jit import inline, inline_view, prefetch, subroutine
from tilework.core.structures.ragged_array import RaggedArray

_PREFETCH_BATCH_SIZE = 16
_LAST_TILE_IN_CACHE_LINE = 15
_MAX_CACHED_MAJORS = 1 << 15  # Up to this many majors fit in the CPU cache and need no prefetch.


class Incidence(NamedTuple):
    """Adjacency lists in both directions. No list is sorted."""

    tiles: RaggedArray  # For each major, its tiles. Updates never lengthen these lists.
    n_tiles: Array  # For each major, the current length of its list.
    majors: Array  # uint32: an arena of the tiles' majors. A list that grows moves to the end.
    used_length: Array  # One int64: the length of the allocated prefix of `majors`.
    major_offsets: Array  # For each tile, the offset of its list in `majors`.
    n_majors: Array  # For each tile. 0 for a removed tile.
    weights: Array  # int64, for each major: its multiplicity in the data.
    visit_stamps: Array  # int64, for each major: the stamp of the last traversal that visited it.


def build_incidence(
    majors: RaggedArray, weights: Array, n_extra_tiles: int = 0, extra_capacity: int = 0
) -> Incidence:
    """Index each tile's `majors`. The arena has three times their size, plus `extra_capacity`."""
    tiles, n_entries = majors.transpose(len(weights)), len(majors.indices)
    return Incidence(
        tiles,
        tiles.get_lengths(),
        pad_with_zeros(majors.indices, 2 * n_entries + extra_capacity),
        np.array([n_entries]),
        pad_with_zeros(majors.offsets[:-1], n_extra_tiles),
        pad_with_zeros(majors.get_lengths(), n_extra_tiles),
        weights,
        np.zeros(len(weights), np.int64),
    )


def gather_sorted_majors(incidence: Incidence, tiles: Array) -> RaggedArray:
    """Return the majors of each of `tiles`, in ascending order."""
    lists = RaggedArray.gather(
        incidence.majors, incidence.major_offsets[tiles], incidence.n_majors[tiles]
    )
    return lists.sort_each(len(incidence.visit_stamps))


@inline_view
def get_tile_majors(incidence: Incidence, tile: int) -> Array:
    start = np.uint64(incidence.major_offsets[tile])
    return incidence.majors[start : start + np.uint64(incidence.n_majors[tile])]


@inline_view
def get_major_tiles(incidence: Incidence, major: int) -> Array:
    start = np.uint64(incidence.tiles.offsets[major])
    return incidence.tiles.indices[start : start + np.uint64(incidence.n_tiles[major])]


@inline
def prefetch_majors(incidence: Incidence, majors: Array, index: int) -> None:
    """In a loop over `majors`, prefetch the next batch's lists, and the offsets after that."""
    size = _PREFETCH_BATCH_SIZE
    if index % size == 0 and len(incidence.weights) > _MAX_CACHED_MAJORS:
        for major in majors[index + 2 * size if index else 0 : index + 3 * size]:
            prefetch(incidence.tiles.offsets, np.int64(major))
            prefetch(incidence.n_tiles, np.int64(major))
            prefetch(incidence.weights, np.int64(major))
        for major in majors[index + size if index else 0 : index + 2 * size]:
            offset = incidence.tiles.offsets[major]
            prefetch(incidence.tiles.indices, offset)
            prefetch(incidence.tiles.indices, offset + _LAST_TILE_IN_CACHE_LINE)


@inline
def has_capacity(incidence: Incidence, first: int, second: int) -> bool:
    """Whether the majors of both tiles fit in the unallocated end of the arena."""
    required_length = incidence.n_majors[first] + incidence.n_majors[second]
    return bool(incidence.used_length[0] + required_length <= len(incidence.majors))


@inline
def find_tile_index(tile: int, tiles: Array) -> int:
    """Return the index of `tile` in `tiles`, or -1."""
    for index in range(len(tiles)):
        if tiles[index] == tile:
            return index
    return -1


@subroutine
def transfer_majors(target: int, source: int, incidence: Incidence) -> None:
    """Add the majors of tile `source` to `target`, and remove `source`. Requires `has_capacity`."""
    start = end = incidence.used_length[0]
    for major in get_tile_majors(incidence, target):
        incidence.majors[end] = major
        end += 1
    for major in get_tile_majors(incidence, source):
        tiles = get_major_tiles(incidence, major)
        if find_tile_index(target, tiles) >= 0:
            tiles[find_tile_index(source, tiles)] = tiles[-1]
            incidence.n_tiles[major] -= 1
        else:
            tiles[find_tile_index(source, tiles)], incidence.majors[end] = target, major
            end += 1
    incidence.major_offsets[target], incidence.n_majors[target] = start, end - start
    incidence.n_majors[source], incidence.used_length[0] = 0, end

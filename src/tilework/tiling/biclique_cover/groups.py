"""Convert between the tiles of an exact cover and a group number for each nonzero."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.coverage import find_first_tiles
from tilework.tiling.model.tiles import Tiles


def group_by_tile(nonzeros: RaggedArray, cover: Tiles) -> Array:
    """For each nonzero, the largest tile that contains it, or -1."""
    order = np.argsort(-cover.rows.get_lengths() * cover.items.get_lengths(), kind="stable")
    return np.append(order, -1)[find_first_tiles(nonzeros, cover.take(order))]


def build_group_tiles(rows: Array, items: Array, groups: Array, shape: tuple[int, int]) -> Tiles:
    """For each group, the rows × the items of its nonzeros."""
    n_tiles = int(groups.max(initial=-1)) + 1
    sides = (
        build_from_coordinates(groups, side, (n_tiles, size))
        for side, size in zip((rows, items), shape, strict=True)
    )
    return Tiles(*map(RaggedArray.from_matrix, sides))

"""A candidate answer of the search."""

from typing import NamedTuple

from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.tiles import Tiles


class Solution(NamedTuple):
    tiles: Tiles
    metrics: Metrics


NO_TILES = Tiles(RaggedArray.empty(0), RaggedArray.empty(0))
EMPTY_SOLUTION = Solution(NO_TILES, Metrics(0, 0, 0, 0))

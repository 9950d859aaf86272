"""HYPER+ (Xiang et al., Algorithm 4): fewer tiles, by merging them at a cost in false positives."""

import math

import numpy as np

from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.hyper.merging import MergeLimits, merge_greedily
from tilework.tiling.model.coverage import drop_redundant_tiles
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tiles import Tiles


def run_hyper_plus(tiling: MeasuredTiling, limits: MergeLimits, max_pairs: int, seed: int) -> Tiles:
    """Merge tiles, comparing at most `max_pairs` pairs a round, then drop the redundant tiles."""
    n_slots = (1 + math.isqrt(1 + 8 * max_pairs)) // 2  # The largest n with C(n, 2) <= max_pairs.
    n_rows, n_items = tiling.data.shape
    weights = np.ones(n_rows, np.int64), np.ones(n_items, np.int64)
    tiles, _ = merge_greedily(tiling.copy_tiles(), weights, limits, n_slots, seed)
    return drop_redundant_tiles(RaggedArray.from_matrix(tiling.data.matrix), tiles)

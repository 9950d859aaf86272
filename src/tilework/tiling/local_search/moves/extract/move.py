"""The entry point of the extract move."""

import math
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.parallel import reuse_thread_pool
from tilework.tiling.local_search.moves.extract.parallel import iter_parallel_steps
from tilework.tiling.local_search.moves.extract.serial import iter_serial_steps
from tilework.tiling.local_search.moves.extract.workspace import ExtractWorkspace
from tilework.tiling.local_search.moves.tile_pairs import PairWorkspace
from tilework.tiling.model.constraints import OrientedConstraints
from tilework.tiling.model.oriented_matrix import OrientedMatrix, OrientedTiles

_NO_SLOT_LIMITS = np.empty(0, np.int64)


class ExtractParameters(NamedTuple):
    """An extraction that raises the cost may be profitable once more majors use the new tile."""

    temperature: float  # The mean cost increase that is accepted, once for each input tile.
    # The estimated number of future majors of the new tile, per shared major after the second.
    lookahead_bonus: float
    max_new_tiles: int
    max_work: float = math.inf


def extract_tiles(
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    tiles: OrientedTiles,
    parameters: ExtractParameters,
    seed: int,
    free_slots: Array = _NO_SLOT_LIMITS,
    threads: int | None = None,
) -> tuple[OrientedTiles, int]:
    """Return the tiles after the extractions, and the work.

    Any number of `threads` selects the parallel algorithm, and gives the same result.
    """
    temperature, lookahead_bonus, max_new_tiles, max_work = parameters
    max_new_tiles = min(max_new_tiles, len(tiles.majors.indices))
    pairs = PairWorkspace.from_tiles(matrix, tiles, max_new_tiles, seed)
    workspace = ExtractWorkspace.from_pairs(
        pairs, temperature, lookahead_bonus, constraints, free_slots
    )
    steps = iter_parallel_steps(workspace, threads) if threads else iter_serial_steps(workspace)
    with reuse_thread_pool(threads or 1):
        for _ in steps:
            if pairs.get_work() > max_work:
                break
    return pairs.to_tiles(), pairs.get_work()

"""The state of the extract move."""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.structures.heap import HEAP_ENTRY
from tilework.tiling.local_search.moves.tile_pairs import PairWorkspace
from tilework.tiling.model.constraints import OrientedConstraints

# Added to every gain. It admits an extraction that saves nothing, on which a later one may build.
MIN_SLACK = 0.1
LARGE_TILE_RATIO = 12  # A tile is large if it has this many times the majors that it loses.
_TILE_STATE = np.dtype(
    [
        ("slack", "f8"),  # The cost increase that its next extraction may cause. 0 until drawn.
        ("is_stale", "?"),  # Whether its list of majors includes some that it has lost.
    ],
    align=True,
)


class ExtractWorkspace(NamedTuple):
    pairs: PairWorkspace
    queue: Array  # HEAP_ENTRY: (-gain, tile). The key is -inf until the tile is first evaluated.
    tile_states: Array  # _TILE_STATE
    temperature: float
    lookahead_bonus: float
    constraints: OrientedConstraints
    free_slots: Array  # For each minor, the further tiles that it may be in. Empty for no limit.

    @classmethod
    def from_pairs(
        cls,
        pairs: PairWorkspace,
        temperature: float,
        lookahead_bonus: float,
        constraints: OrientedConstraints,
        free_slots: Array,
    ) -> Self:
        n_tiles = pairs.state["n_queued"] = pairs.state["n_tiles"][0]
        queue = np.empty(len(pairs.overlaps), HEAP_ENTRY)
        queue["key"][:n_tiles], queue["id"][:n_tiles] = -np.inf, np.arange(n_tiles)
        tile_states = np.zeros(len(queue), _TILE_STATE)
        parameters = float(temperature), float(lookahead_bonus)
        return cls(pairs, queue, tile_states, *parameters, constraints, free_slots)


class Batch(NamedTuple):
    """Planned extractions: entry `k` moves `majors[k]`, which it shares with `partners[k]`."""

    majors: Array
    partners: Array
    links: Array  # The entries of one partner form a linked list, of indices plus 1.
    shared_majors: Array  # One such list, as an array.

    @classmethod
    def allocate(cls, capacity: int) -> Self:
        return cls(*np.empty((4, capacity + 1), np.uint32))

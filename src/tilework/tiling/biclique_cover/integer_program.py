"""The exact method: an integer program that covers the unassigned nonzeros by maximal tiles."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array
from tilework.tiling.biclique_cover.grouping import Nonzeros

# The solver cannot be interrupted, so these limits keep it to seconds. They are for `effort=1`.
_MAX_NONZEROS = 3000
_MAX_TILES = 20_000
_MAX_RELAXATION_ENTRIES = 100_000  # Of the constraint matrix, for the LP relaxation.
_MAX_BRANCHING_ENTRIES = 4000  # Likewise, for branch and bound.
_MAX_NODES = 100
_MAX_SCALE = 4  # The most that `effort` multiplies the limits by. More would delay Ctrl-C.
_TOLERANCE = 1e-4  # For rounding errors in the solver's bounds.


class SetCoverResult(NamedTuple):
    lower_bound: int
    groups: Array | None = None  # For each unassigned nonzero, if a cover was found.


def solve_set_cover(
    nonzeros: Nonzeros, unassigned: Array, upper_bound: int, effort: float
) -> SetCoverResult:
    """Try to prove that `unassigned` needs `upper_bound` tiles, or to cover it with fewer."""
    scale = min(max(math.sqrt(effort), 1), _MAX_SCALE)
    if len(unassigned) > _MAX_NONZEROS * scale:
        return SetCoverResult(0)
    cliques = _enumerate_maximal_cliques(nonzeros, unassigned, int(_MAX_TILES * scale))
    if cliques is None:  # A bound from a subset of the cliques would not be valid.
        return SetCoverResult(0)
    incidence = _build_incidence_matrix(cliques, len(unassigned))
    if incidence.nnz > _MAX_RELAXATION_ENTRIES * scale:
        return SetCoverResult(0)

    from scipy.optimize import Bounds, LinearConstraint, milp

    costs, constraints = np.ones(len(cliques)), LinearConstraint(incidence, lb=1)
    lower_bound = _round_up_bound(milp(costs, constraints=constraints).fun)
    if lower_bound >= upper_bound or incidence.nnz > _MAX_BRANCHING_ENTRIES * math.sqrt(scale):
        return SetCoverResult(lower_bound)
    result = milp(
        costs,
        constraints=constraints,
        integrality=np.ones(len(cliques), np.int64),
        bounds=Bounds(0, 1),
        options={"node_limit": math.ceil(_MAX_NODES * scale), "mip_rel_gap": 0},
    )
    if result.x is None:
        return SetCoverResult(lower_bound)
    cover = incidence[:, np.flatnonzero(result.x > 0.5)]
    groups = np.unique(cover.indices[cover.indptr[:-1]], return_inverse=True)[1]
    return SetCoverResult(max(lower_bound, _round_up_bound(result.mip_dual_bound)), groups)


def _round_up_bound(bound: float | None) -> int:
    return math.ceil(bound - _TOLERANCE) if bound and math.isfinite(bound) else 0


def _enumerate_maximal_cliques(
    nonzeros: Nonzeros, unassigned: Array, max_tiles: int
) -> list[int] | None:
    """Return the maximal cliques as bit masks over `unassigned`, or `None` past `max_tiles` tiles.

    A tile contains a nonzero if it has its row and its item. A row's *item mask* has the nonzeros
    whose item is in that row. A maximal tile's item mask is an intersection of those (a closed
    set), and its *row mask* has the nonzeros in the rows that contain all of its items.
    """
    rows, items = nonzeros.rows[unassigned], nonzeros.by_row.indices[unassigned]
    distinct_rows = np.unique(rows)
    submatrix = nonzeros.by_row.take(distinct_rows).to_matrix(len(nonzeros.by_item.offsets))
    row_masks: defaultdict[int, int] = defaultdict(int)  # By item mask.
    for row, has_item in zip(distinct_rows, submatrix[:, items].toarray(), strict=True):
        row_masks[_pack_mask(has_item)] |= _pack_mask(rows == row)
    tiles: dict[int, int] = {}  # Likewise, closed under intersection.
    for item_mask, row_mask in row_masks.items():
        for tile_item_mask, tile_row_mask in [*tiles.items(), (item_mask, 0)]:
            if intersection := tile_item_mask & item_mask:
                tiles[intersection] = tiles.get(intersection, 0) | tile_row_mask | row_mask
        if len(tiles) > max_tiles:
            return None
    return _drop_subsets({item_mask & row_mask for item_mask, row_mask in tiles.items()} - {0})


def _drop_subsets(masks: set[int]) -> list[int]:
    """Return the masks that no other mask contains, the largest first."""
    maximal: list[int] = []
    inverted_index: defaultdict[int, int] = defaultdict(int)  # For each bit, a mask over `maximal`.
    for mask in sorted(masks, key=lambda mask: (-mask.bit_count(), mask)):
        bits, supersets = _list_set_bits(mask).tolist(), -1
        for bit in bits:
            supersets &= inverted_index[bit]
        if not supersets:
            for bit in bits:
                inverted_index[bit] |= 1 << len(maximal)
            maximal.append(mask)
    return maximal


def _build_incidence_matrix(masks: list[int], n_bits: int) -> "sparse.csr_array[np.float64]":
    """Return the 0/1 matrix of bits × masks."""
    bits = list(map(_list_set_bits, masks))
    cells = np.concatenate(bits), np.repeat(np.arange(len(bits)), list(map(len, bits)))
    return sparse.csr_array((np.ones(len(cells[0])), cells), shape=(n_bits, len(bits)))


def _pack_mask(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _list_set_bits(mask: int) -> Array:
    packed = np.frombuffer(mask.to_bytes(mask.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))

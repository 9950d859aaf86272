"""Rank a tiling's exceptions by how rare they are among the row's peers.

A row's *groups* are all rows, each of its tiles, and each precise condition that it meets. Its
peers for a cell are the group in which the cell's value is rarest, unless that exception is typical
of one group, as a permission that most leads hold is. Then they are that group.
"""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse, special

from tilework.analysis.attributes.explanation import TileExplanations
from tilework.analysis.attributes.suggestion import DEFAULT_MIN_CONFIDENCE
from tilework.core.arrays import Array, Matrix, lookup_cells
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import rank_used_labels
from tilework.io.writers.tables import LabelColumn, Table
from tilework.tiling.model.measured_tiling import MeasuredTiling, subtract_from_tiles
from tilework.tiling.serialization.tables import build_item_columns, build_row_columns

OutlierKind: TypeAlias = Literal["uncovered", "lacking"]

_MIN_TYPICAL_RATE = 0.2  # Of an exception in a group that it is typical of.
_MAX_TYPICAL_P_VALUE = 1e-3  # Against its rate in all rows.
_CELLS_PER_CHUNK = 1 << 17


class _Groups(NamedTuple):
    members: Matrix  # Groups × rows. The last group has all rows.
    phrases: list[str]  # Each continues "3 of 40 rows".


class _GroupCounts(NamedTuple):
    """The last three are integer CSR matrices of groups × items."""

    sizes: Array
    nonzeros: Any
    unknown: Any
    exceptions: Any


def rank_outliers(
    tiling: MeasuredTiling, explanations: TileExplanations | None, kind: OutlierKind
) -> Table:
    """The score is the information, in bits, of the cell's value given the other peers."""
    data, is_lacking = tiling.data, kind == "lacking"
    cells = _list_lacking(tiling, explanations) if is_lacking else tiling.select_nonzeros(False)
    groups = _build_groups(tiling, explanations)
    members, by_row = (
        groups.members.astype(np.int32),
        RaggedArray.from_matrix(groups.members.T.tocsr()),
    )
    products = ((members @ m).sorted_indices() for m in (data.matrix, data.unknown_matrix, cells))
    totals = _GroupCounts(np.diff(members.indptr), *products)
    rows, items = (indices.astype(np.int64) for indices in cells.nonzero())
    chunks = (
        slice(start, start + _CELLS_PER_CHUNK)
        for start in range(0, len(rows) + 1, _CELLS_PER_CHUNK)
    )
    choices = [_choose_peers(by_row.take(rows[c]), items[c], totals, is_lacking) for c in chunks]
    peers, counts, peer_counts = np.concatenate(choices, axis=1)
    scores = -np.log2(_estimate_rate(peer_counts - counts if is_lacking else counts, peer_counts))
    order = np.lexsort(
        (
            rank_used_labels(data.item_labels, items),
            rank_used_labels(data.row_labels, rows),
            -scores,
        )
    )
    if is_lacking:
        order = order[2 * counts[order] > peer_counts[order]]
    keys = peers[order] * data.shape[1] + items[order]
    _, firsts, reason_indices = np.unique(keys, return_index=True, return_inverse=True)
    reasons = [
        f"{count:,} of {peer_count:,} rows{groups.phrases[group]} "
        f"{'has' if count == 1 else 'have'} this"
        for group, count, peer_count in np.stack([peers, counts, peer_counts])
        .T[order[firsts]]
        .tolist()
    ]
    return {
        **build_row_columns(rows[order], data),
        **build_item_columns(items[order], data),
        "score": scores[order],
        "count": counts[order],
        "peer_count": peer_counts[order],
        "reason": LabelColumn(reasons, reason_indices),
    }


def _list_lacking(tiling: MeasuredTiling, explanations: TileExplanations | None) -> Matrix:
    """The false positives, and the zeros of the tiles that a row's attributes predict."""
    cells = tiling.list_false_positives()  # Also enforces the limit on their number.
    if explanations is None:
        return cells
    tiles, data = np.flatnonzero(explanations.precision >= DEFAULT_MIN_CONFIDENCE), tiling.data
    peers, items = explanations.peers[tiles].T.tocsr(), tiling.item_matrix[tiles]
    return cells + subtract_from_tiles(peers, items, data.matrix + data.unknown_matrix)


def _build_groups(tiling: MeasuredTiling, explanations: TileExplanations | None) -> _Groups:
    """Conditions come first, so that they win ties."""
    matrices = [tiling.rows_by_tile, Matrix(np.ones((1, len(tiling.data)), np.bool_))]
    phrases = [*(f" in the tile {name}" for name in tiling.names.texts), ""]
    if explanations is not None:
        texts = explanations.list_texts()
        reliable = np.flatnonzero(explanations.precision >= DEFAULT_MIN_CONFIDENCE)
        tiles = {texts[tile]: tile for tile in reliable if explanations.conditions[tile]}
        matrices.insert(0, explanations.peers[np.array(list(tiles.values()), np.int64)])
        phrases[:0] = [f" with {text}" for text in tiles]
    return _Groups(sparse.vstack(matrices, format="csr"), phrases)


def _choose_peers(
    groups: RaggedArray, items: Array, totals: _GroupCounts, is_lacking: bool
) -> Array:
    """For each cell, given its row's `groups`: one of them, its nonzeros and its known cells."""
    cells, indices = groups.get_list_indices(), groups.indices.astype(np.int64)
    counts, unknown_counts, exception_counts = (
        lookup_cells(m, indices, items[cells]) for m in totals[1:]
    )
    known_counts = totals.sizes[indices] - unknown_counts
    keys = _estimate_rate(known_counts - counts if is_lacking else counts, known_counts)
    if not is_lacking:
        # Only the rows whose tiles lack the item can have it as an exception.
        trials = known_counts - counts + exception_counts
        rates = (exception_counts - 1) / np.maximum(trials - 1, 1)
        overall_rates = rates[groups.offsets[1:] - 1][cells]
        is_typical = (rates >= _MIN_TYPICAL_RATE) & (rates > overall_rates)
        tails = special.bdtrc(
            exception_counts[is_typical] - 2, trials[is_typical] - 1, overall_rates[is_typical]
        )
        is_typical[is_typical] = tails <= _MAX_TYPICAL_P_VALUE
        keys[is_typical] = -rates[is_typical]
    best = np.lexsort((keys, cells))[groups.offsets[:-1]]
    return np.stack([indices[best], counts[best], known_counts[best]])


def _estimate_rate(counts: Array, totals: Array) -> Array:
    """The Krichevsky-Trofimov estimate from the other rows. Both arguments count the row itself."""
    return np.divide(counts - 0.5, totals)

"""The overlapping tiles that the moves are tried on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse, special

from tilework.core.arrays import Array, compute_offsets
from tilework.tiling.discovery.moves import MIN_NESTED_FRACTION, Tiles

_MIN_JACCARD = 0.4
_MAX_COMPARED_ROWS = 50_000  # Rows are in a random order, so the first ones are a sample.
# The expected numbers among all pairs if tiles chose items at random: of factorings, and of those
# in which one tile contains the other, where less can go wrong.
_MAX_FALSE_FACTORINGS, _MAX_FALSE_CONTAINMENTS = 0.01, 0.2
_MAX_DISTRIBUTED_TILES = 4


def build_indicator_matrix(lists: Sequence[Array], n_columns: int) -> Any:
    """A SciPy CSR matrix of int32, with a row for each list of indices."""
    indices = np.concatenate([*lists, np.empty(0, np.int64)])
    offsets = compute_offsets(np.array(list(map(len, lists)), np.int64))
    values = np.ones(len(indices), np.int32)
    return sparse.csr_array((values, indices, offsets), (len(lists), n_columns))


def find_similar_pairs(tiles: Tiles, n_rows: int, n_items: int) -> list[tuple[int, int]]:
    """The pairs with similar items or rows, the most similar first, and at most one per tile."""
    similarities: dict[tuple[int, int], float] = {}
    for lists, n_columns in (
        ([tile.items for tile in tiles], n_items),
        (_sample_rows(tiles), n_rows),
    ):
        firsts, seconds, shared, sizes = _count_shared(lists, n_columns)
        jaccards = shared / (sizes[firsts] + sizes[seconds] - shared)
        for k in np.flatnonzero(jaccards > _MIN_JACCARD):
            pair = int(firsts[k]), int(seconds[k])
            similarities[pair] = max(jaccards[k], similarities.get(pair, 0))
    return sorted(similarities, key=lambda pair: (-similarities[pair], pair))[: len(tiles)]


def find_factorable_pairs(tiles: Tiles, n_items: int) -> list[tuple[int, int]]:
    """The pairs that share far more items than chance explains, the most significant first."""
    firsts, seconds, shared, sizes = _count_shared([tile.items for tile in tiles], n_items)
    scores = _score_overlaps(tiles, shared, sizes[firsts], sizes[seconds])
    pairs = np.flatnonzero((scores < 1) & (shared > 1))
    pairs = pairs[np.lexsort((seconds[pairs], firsts[pairs], scores[pairs]))][: len(tiles)]
    return list(zip(firsts[pairs].tolist(), seconds[pairs].tolist(), strict=True))


def find_chance_overlaps(tiles: Tiles, n_rows: int) -> Iterator[list[int]]:
    """Yield each tile that is only the items that others share by chance, and then those others.

    Such a tile is found first, since pairs of its items are in the rows of all the others.
    """
    firsts, seconds, shared, row_counts = _count_shared(_sample_rows(tiles), n_rows)
    is_nested = shared >= MIN_NESTED_FRACTION * np.minimum(row_counts[firsts], row_counts[seconds])
    nested_tiles = defaultdict(list)
    for pair in sorted(zip(firsts[is_nested].tolist(), seconds[is_nested].tolist(), strict=True)):
        inner, outer = sorted(pair, key=row_counts.__getitem__)
        nested_tiles[outer].append(inner)
    for outer, inners in nested_tiles.items():
        if not 1 < len(inners) <= _MAX_DISTRIBUTED_TILES:
            continue
        rows, items = tiles[outer].rows, tiles[outer].items
        is_covered = np.isin(rows, np.concatenate([tiles[inner].rows for inner in inners]))
        sizes = np.sort([len(np.union1d(tiles[inner].items, items)) for inner in inners])
        # Otherwise `find_factorable_pairs` would undo the move.
        is_chance = _score_overlaps(tiles, len(items), sizes[0], sizes[1]) >= 1
        if is_chance and is_covered.mean() >= MIN_NESTED_FRACTION:
            yield [outer, *inners]


def _score_overlaps(tiles: Tiles, shared: Any, first_sizes: Any, second_sizes: Any) -> Array:
    """The corrected p-values of sharing so many items, relative to the significance level."""
    # The effective number of items that tiles choose from: the inverse Simpson index.
    usage = np.bincount(np.concatenate([tile.items for tile in tiles]))
    pool_size = usage.sum() ** 2 / (usage**2).sum()
    smaller, larger = np.sort([first_sizes, second_sizes], axis=0)
    p_values = special.bdtrc(shared - 1, smaller, np.minimum(larger / pool_size, 1))
    limits = np.where(shared == smaller, _MAX_FALSE_CONTAINMENTS, _MAX_FALSE_FACTORINGS)
    return np.asarray(p_values * len(tiles) * (len(tiles) - 1) / 2 / limits)


def _sample_rows(tiles: Tiles) -> list[Array]:
    return [tile.rows[tile.rows < _MAX_COMPARED_ROWS] for tile in tiles]


def _count_shared(lists: Sequence[Array], n_columns: int) -> tuple[Array, Array, Array, Array]:
    """Each pair of lists that intersect, the size of the intersection, and each list's size."""
    matrix = build_indicator_matrix(lists, n_columns)
    pairs = sparse.triu(matrix @ matrix.T, 1).tocoo()
    return pairs.row, pairs.col, pairs.data, np.diff(matrix.indptr)

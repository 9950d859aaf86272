"""Greedy tiling (Geerts, Goethals and Mielikäinen), the baseline for coverage on a few rows."""

import numpy as np
from scipy import sparse

_BATCH = 1024


def tile_greedily(dense, itemsets, k):
    """Up to `k` tiles as masks of rows and of items, each covering the most new nonzeros.

    A tile is an itemset with every row that contains it. The choice is among `itemsets`, the single
    items and the whole rows, so it is the best of all tiles if `itemsets` has every closed set.

    Args:
        dense: A dense bool array, rows × items.
        itemsets: A sparse matrix, itemsets × items.
        k: The most tiles.
    """
    parts = itemsets, sparse.eye_array(dense.shape[1]), sparse.csr_array(dense)
    candidates = sparse.vstack(parts, format="csr", dtype=np.int32)
    by_item = np.ascontiguousarray(dense.T, np.int32)
    uncovered = by_item.copy()
    bounds = np.diff(candidates.indptr).astype(np.int64) * len(dense)
    for _ in range(k):
        best = _find_best_candidate(candidates, by_item, uncovered, bounds)
        if not bounds[best]:
            return
        items = candidates[[best]].toarray()[0] > 0
        rows = dense[:, items].all(axis=1)
        uncovered[np.ix_(items, rows)] = 0
        yield rows, items


def _find_best_candidate(candidates, by_item, uncovered, bounds):
    """Gains only fall, so tighten the highest `bounds` until the very highest is a true gain."""
    is_stale = np.ones(len(bounds), bool)
    while is_stale[best := bounds.argmax()]:
        pending = np.flatnonzero(is_stale)
        batch = pending[np.argsort(-bounds[pending], kind="stable")[:_BATCH]]
        sets = candidates[batch]
        contains = sets @ by_item == np.diff(sets.indptr)[:, None]
        bounds[batch] = (sets @ uncovered * contains).sum(axis=1)
        is_stale[batch] = False
    return best

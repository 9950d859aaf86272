"""Random data with unknown cells, random constraints, and a dense recount of both."""

import numpy as np

import tilework as tw


def draw_data(rng, max_rows=14, max_items=10):
    """Noisy tiles, with duplicates, often a nearly universal item, and often unknown cells."""
    n_rows, n_items = rng.integers(2, max_rows + 1), rng.integers(3, max_items + 1)
    cells = (rng.random((n_rows, 3)) < 0.5) @ (rng.random((3, n_items)) < 0.45)
    cells ^= rng.random(cells.shape) < rng.choice([0, 0.1])
    cells[:, : rng.integers(3)] |= rng.random((n_rows, 1)) < 0.9
    cells &= rng.random(cells.shape) > 0.04
    return tw.as_transactions(
        np.ma.array(cells, mask=rng.random(cells.shape) < rng.choice([0, 0.15]))
    )


def draw_policy(rng, data):
    def draw_items(low, high):
        return rng.choice(data.shape[1], rng.integers(low, high + 1), replace=False).tolist()

    options = {
        "max_tiles_per_row": int(rng.integers(1, 4)),
        "max_items": int(rng.integers(1, 7)),
        "protected_items": draw_items(1, 3),
        "conflicts": [draw_items(2, 3) for _ in range(rng.integers(1, 4))],
        "common_support": float(rng.choice([0.7, 0.9])),
        "fixed_tiles": [draw_items(1, 3) for _ in range(rng.integers(1, 3))],
    }
    return {name: value for name, value in options.items() if rng.random() < 0.35}


def check_rows(data, row_matrix, item_matrix, policy):
    """The constraints on rows. Return the covered nonzeros and the false positives."""
    ones, unknown = data.matrix.toarray(), data.unknown_matrix.toarray()
    granted = row_matrix.toarray() @ item_matrix.toarray()
    assert row_matrix.sum(axis=1).max() <= policy.get("max_tiles_per_row", np.inf)
    assert not (granted & ~ones)[:, policy.get("protected_items", [])].any()
    for conflict in policy.get("conflicts", []):
        assert ((granted | ones)[:, conflict].all(axis=1) == ones[:, conflict].all(axis=1)).all()
    return (granted & ones).sum(), (granted & ~ones & ~unknown).sum()


def check_policy(summary, policy):
    data = summary.data
    totals = check_rows(data, summary.row_matrix, summary.item_matrix, policy)
    assert (summary.covered, summary.false_positives) == totals
    itemsets = [set(tile.items) for tile in summary]
    assert all(len(items) <= policy.get("max_items", np.inf) for items in itemsets)
    assert not any(items >= set(each) for items in itemsets for each in policy.get("conflicts", []))
    assert all(set(items) in itemsets for items in policy.get("fixed_tiles", []))
    known_counts = np.maximum((~data.unknown_matrix.toarray()).sum(axis=0), 1)
    supports = data.matrix.sum(axis=0) / known_counts * (2 * known_counts >= len(data))
    if common := set(np.flatnonzero(supports >= policy.get("common_support", 2)).tolist()):
        assert common in itemsets
        patterns = [set(t.items) for t in summary if min(len(t.rows), len(t.items)) > 1]
        assert [items for items in patterns if items & common] in ([], [common])

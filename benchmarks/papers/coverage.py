"""Coverage and its cost on sampled rows: Figures 10 and 11 of the HYPER paper, without NDI."""

from collections import deque

import numpy as np

import tilework as tw
from benchmarks.papers.greedy import tile_greedily
from benchmarks.papers.measure import get_threshold_columns, mine_at_falling_counts

ROWS = 250
MAX_TILES = 20
SEARCH_LIMITS = 2, 5, 10, 20


def sample_rows(data):
    """Without the items that the sample lacks."""
    rows = np.random.default_rng(0).choice(len(data), min(ROWS, len(data)), replace=False)
    matrix = data.matrix[np.sort(rows)]
    return tw.as_transactions(matrix[:, np.unique(matrix.indices)])


def accumulate_totals(dense, tiles):
    """The columns for the first tile, the first two, and so on."""
    is_covered, cost = np.zeros_like(dense), 0
    for k, (rows, items) in enumerate(tiles, 1):
        is_covered[np.ix_(rows, items)] = True
        cost += int(rows.sum() + items.sum())
        yield {"k": k, "ones": int(dense.sum()), "covered": int(is_covered.sum()), "cost": cost}


def get_first_tiles(summary):
    rows, items = summary.row_matrix[:, :MAX_TILES], summary.item_matrix[:MAX_TILES]
    return zip(rows.T.toarray(), items.toarray(), strict=True)


def run(data, size):
    """Each kind is mined as low as `size` allows. Tiling gets the same closed sets as HYPER."""
    sample = sample_rows(data)
    if not sample.n_ones:
        return
    dense = sample.matrix.toarray()
    for kind in "all", "closed":
        for _, sets in deque(mine_at_falling_counts(sample, kind, size.max_itemsets), maxlen=1):
            methods = {"HYPER": get_first_tiles(tw.hyper(sample, sets, threads=1))}
            if kind == "closed":
                methods["greedy tiling"] = tile_greedily(dense, sets.matrix, MAX_TILES)
            for method, tiles in methods.items():
                for totals in accumulate_totals(dense, tiles):
                    yield {"method": method, **get_threshold_columns(sample, sets), **totals}
    for k in SEARCH_LIMITS:
        summary = tw.summarize(
            sample, max_tiles=k, min_rows=1, min_items=1, effort=size.effort, threads=1
        )
        totals = {"ones": sample.n_ones, "covered": summary.covered, "cost": summary.cost}
        yield {"method": "summarize", "k": k, **totals}

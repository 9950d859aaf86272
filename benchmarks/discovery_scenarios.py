"""Planted tiles that break an assumption of discovery, and a score for finding them."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import tilework as tw


def plant_tiles(
    seed,
    n_rows=3000,
    n_items=300,
    n_tiles=15,
    size=(160, 10),
    density=(0.88, 0.88),
    item_pool=None,
    depth=1,
    background=0.02,
):
    """Return the data, rows × tiles and tiles × items, over a background with skewed margins.

    Each item of a tile has its own `density` in that range. Tiles take their items from the
    `item_pool` most frequent ones. In each chain of `depth` tiles, a tile has half of the rows of
    the one before it, and other items.
    """
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.lognormal(0, 0.5, n_rows), np.sort(rng.lognormal(0, 1.3, n_items))[::-1])
    cells = rng.random(rates.shape) < -np.expm1(-rates * background / rates.mean())
    rows, items = np.zeros((n_tiles, n_rows), bool), np.zeros((n_tiles, n_items), bool)
    for tile in range(n_tiles):
        height, width = np.round(rng.uniform(0.6, 1.4, 2) * size).astype(int)
        row_choices = np.flatnonzero(rows[tile - 1]) if tile % depth else np.arange(n_rows)
        height = len(row_choices) // 2 if tile % depth else height
        item_choices = np.flatnonzero(~items[tile - tile % depth : tile].any(axis=0))[:item_pool]
        rows[tile, rng.choice(row_choices, height, replace=False)] = True
        items[tile, rng.choice(item_choices, width, replace=False)] = True
        draws = rng.random((height, width)) < rng.uniform(*density, width)
        cells[np.ix_(rows[tile], items[tile])] |= draws
    return sparse.csr_array(cells), sparse.csr_array(rows.T), sparse.csr_array(items)


def plant_with_uniform_noise(seed, n_rows, n_items, n_tiles, noise):
    planted = tw.datasets.planted_tiles(
        n_rows, n_items, n_tiles, removed=noise, strays=noise, seed=seed
    )
    return planted.data.matrix, planted.row_matrix, planted.item_matrix


SCENARIOS = {
    "unequal-densities": lambda seed: plant_tiles(seed, density=(0.35, 1)),
    "nested": lambda seed: plant_tiles(seed, depth=3),
    "most-popular-items": lambda seed: plant_tiles(seed, item_pool=40),
    "quarter-noise": lambda seed: plant_with_uniform_noise(seed, 2000, 300, 20, 0.25),
    "six-tall-tiles": lambda seed: plant_with_uniform_noise(seed, 3000, 120, 6, 0.15),
    "one-dominant-tile": lambda seed: plant_tiles(seed, 1000, 200, 1, (150, 20), background=0.005),
    "100-rows": lambda seed: plant_tiles(seed, 100, 50, 4, (20, 8), background=0.03),
}


def compute_recovery_score(true_rows, true_items, rows, items):
    """The mean Jaccard index of matched tiles' cells. A missing or a surplus tile scores 0."""
    tile_counts = true_items.shape[0], items.shape[0]
    if 0 in tile_counts:
        return float(not any(tile_counts))
    intersections, true_areas, areas = 1, 1, 1
    for true_side, side in (true_rows.T, rows.T), (true_items, items):
        intersections = intersections * (true_side.astype(int) @ side.T.astype(int)).toarray()
        true_areas, areas = true_areas * true_side.sum(axis=1), areas * side.sum(axis=1)
    jaccards = intersections / (np.add.outer(true_areas, areas) - intersections)
    return jaccards[linear_sum_assignment(-jaccards)].sum() / max(tile_counts)

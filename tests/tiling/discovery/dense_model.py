"""The model of discovery on dense arrays, by its definition."""

import itertools
import math

import numpy as np
from scipy import optimize, sparse, special

from tilework.core.transactions import Transactions
from tilework.tiling.discovery.state import ModelState
from tilework.tiling.discovery.tile_fit import TileStart


def generate_cells(seed, tiles, shape=(120, 24), density=0.9):
    """`tiles` has a slice of rows and a slice of items for each."""
    rng = np.random.default_rng(seed)
    cells = rng.random(shape) < 0.06
    for tile in tiles:
        cells[tile] |= rng.random(cells[tile].shape) < density
    return cells


def create_state(cells):
    state = ModelState(Transactions(sparse.csr_array(cells)), threads=1)
    state.background = state.build_flat_background()
    return state


def run_task(state, function):
    return state.run_tasks(lambda fitter, _: function(fitter), [None])[0]


def add_tile(state, items, density=0.8, prior=0.2):
    """Fit a tile with exactly these items, and commit it."""
    start = TileStart(np.array(items, np.int64), np.full(len(items), density), density, prior)
    for _ in range(4):
        tile = run_task(state, lambda fitter, start=start: fitter.fit(start, 0))
        start = tile.parameters
    state.replace_tiles([], [tile])
    state.refit_changed_items()
    return tile


def compute_background_rates(background):
    products = np.outer(background.row_rates, background.item_rates)
    return (np.log1p(products) if background.is_logistic else products) + background.item_offsets


def compute_joint_likelihoods(cells, background_rates, tiles):
    """Return all membership vectors, and for each the log-probability of it and of each row."""
    states = np.array(list(itertools.product([0, 1], repeat=len(tiles))), int)
    likelihoods = []
    for memberships in states:
        rates, log_prior = background_rates.copy(), 0
        for is_member, tile in zip(memberships, tiles, strict=True):
            rates[:, tile.items] -= is_member * np.log1p(-tile.densities)
            log_prior += math.log(tile.prior if is_member else 1 - tile.prior)
        likelihoods.append(
            log_prior + np.where(cells, np.log(-np.expm1(-rates)), -rates).sum(axis=1)
        )
    return states, np.array(likelihoods)


def compute_profile_likelihood(cells, background, tiles):
    """With memberships summed out, at the best factor on each item's background rates."""
    rates = compute_background_rates(background)

    def compute_loss(log_scales):
        _, likelihoods = compute_joint_likelihoods(cells, rates * np.exp(log_scales), tiles)
        return -special.logsumexp(likelihoods, axis=0).sum() - 0.5 * log_scales.sum()

    bounds = [(-8, 8)] * cells.shape[1]
    return -optimize.minimize(compute_loss, np.zeros(cells.shape[1]), bounds=bounds).fun


def compute_code_length(cells, tile):
    counts, n_items = cells.sum(axis=0), len(tile.items)
    probabilities = 0.5 * (counts > 1) / np.sum(counts > 1) + 0.5 * counts / counts.sum()
    log_size = math.log1p(tile.prior * len(cells))
    itemset = -np.log(probabilities[tile.items]).sum() - math.log(math.factorial(n_items))
    own_densities = np.sum(tile.densities != tile.shared_density) * (0.5 * log_size + 1)
    return 2 + log_size + 2 * math.log(n_items - 1) + itemset + own_densities


def compute_score(cells, background, tiles):
    """What the search maximizes, up to a constant."""
    code_length = sum(compute_code_length(cells, tile) for tile in tiles)
    return compute_profile_likelihood(cells, background, tiles) - code_length

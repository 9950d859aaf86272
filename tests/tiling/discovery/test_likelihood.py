"""The kernels' likelihoods, evidence and memberships, against the dense model."""

import math

import numpy as np
import pytest
from numpy import s_
from scipy import sparse, special

import tilework as tw
from tests.tiling.discovery import dense_model as dense
from tilework.api.tile_sequence import get_tiling
from tilework.core.jit import kernel
from tilework.tiling.discovery import refinement
from tilework.tiling.discovery.background import (
    compute_log_likelihood,
    create_background,
    estimate_cell_counts,
    refit_background,
)
from tilework.tiling.discovery.fast_math import (
    approximate_expm1,
    approximate_log,
    approximate_sigmoid,
    approximate_softplus,
)
from tilework.tiling.discovery.seeds import find_seeds
from tilework.tiling.discovery.tile_fit import TileStart

pytestmark = pytest.mark.property
OVERLAPPING = [s_[:30, :6], s_[20:55, 4:11]]


@pytest.mark.interpreted
@pytest.mark.parametrize("is_logistic", [False, True])
def test_the_background_likelihood(is_logistic):
    rng = np.random.default_rng(0)
    cells = rng.random((60, 15)) < np.outer(rng.uniform(0.1, 1, 60), rng.uniform(0.1, 1, 15))
    cells[:, 0] = rng.random(60) < 0.9
    data = dense.create_state(cells).data
    initial = create_background(data, is_logistic)
    initial_likelihood = compute_log_likelihood(data, initial)
    background = refit_background(data, initial, 4, 1)
    rates = dense.compute_background_rates(background)
    expected = dense.compute_joint_likelihoods(cells, rates, [])[1].sum()
    assert compute_log_likelihood(data, background) == pytest.approx(expected, rel=1e-3)
    assert expected > initial_likelihood
    count = estimate_cell_counts(background, np.arange(60), np.arange(15))
    assert count == pytest.approx(-np.expm1(-rates).sum(), rel=1e-3)
    assert count == pytest.approx(cells.sum(), rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_evidence_is_the_likelihood_ratio_minus_the_code_length(seed):
    cells = dense.generate_cells(seed, OVERLAPPING)
    state, tiles = dense.create_state(cells), []
    for items in range(6), range(4, 11):
        tile = dense.add_tile(state, items)
        tiles.append(tile.parameters)
        scores = [dense.compute_score(cells, state.background, m) for m in (tiles[:-1], tiles)]
        # The first is exact. The second sees the first through belief propagation.
        tolerance = 0.01 if len(tiles) == 1 else 0.05
        assert tile.evidence == pytest.approx(scores[-1] - scores[-2], rel=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_an_item_gains_only_if_the_dense_score_is_higher_with_it(seed):
    cells = dense.generate_cells(seed, [s_[:30, :6]])
    state = dense.create_state(cells)
    tile = dense.add_tile(state, range(7))
    items, densities, *shared = tile.parameters
    score = dense.compute_score(cells, state.background, [tile.parameters])
    for index in 0, 6:
        without = TileStart(np.delete(items, index), np.delete(densities, index), *shared)
        expected = score - dense.compute_score(cells, state.background, [without])
        assert (tile.item_gains[index] > 0) == (expected > 0) == (index == 0)
        assert tile.item_gains[index] == pytest.approx(expected, abs=4)


def test_a_seed_counts_the_shared_rows_beyond_the_expected():
    cells = dense.generate_cells(0, [s_[:30, :2]])
    state = dense.create_state(cells)
    seed = find_seeds(state.inputs, 1)[0][0, 0]
    probability = -math.expm1(-state.background.item_rates[1])
    assert (seed["partner"], seed["anchor_count"]) == (1, pytest.approx(cells[:, 0].sum()))
    expected = np.sum(cells[:, 0] & cells[:, 1]) - cells[:, 0].sum() * probability
    assert seed["excess"] == pytest.approx(expected)


@pytest.mark.interpreted
def test_memberships_and_their_sums_match_the_exact_posterior():
    cells = dense.generate_cells(1, OVERLAPPING)
    summary = tw.discover_tiles(cells)
    model, bounds = get_tiling(summary).model, summary.item_matrix.indptr
    assert sorted(sorted(tile.items) for tile in summary) == [[*range(6)], [*range(4, 11)]]
    tiles = [
        TileStart(model.item_matrix.indices[start:end], model.densities[start:end], None, prior)
        for start, end, prior in zip(bounds, bounds[1:], model.priors, strict=False)
    ]
    rates = np.log1p(model.item_rates) if model.is_logistic else model.item_rates
    rates = np.tile(rates + model.item_offsets, (len(cells), 1))
    states, likelihoods = dense.compute_joint_likelihoods(cells, rates, tiles)
    posteriors = special.softmax(likelihoods, axis=0).T @ states
    is_clear = np.abs(posteriors - 0.5) > 0.3
    assert is_clear.mean() > 0.95
    assert np.array_equal(summary.row_matrix.toarray()[is_clear], posteriors[is_clear] > 0.5)
    sums = refinement.compute_row_sums(summary.data.matrix, model)
    assert sums.tile_sizes == pytest.approx(posteriors.sum(axis=0), rel=0.03)


def test_memberships_of_a_tile_whose_odds_exceed_the_range_of_a_float():
    cells = dense.generate_cells(0, [s_[::4, :300]], (200, 1200), density=0.99)
    (tile,) = tw.discover_tiles(cells)
    assert (sorted(tile.items), sorted(tile.rows)) == ([*range(300)], [*range(0, 200, 4)])


def test_refinement_moves_a_sample_fit_to_the_true_parameters():
    cells = dense.generate_cells(0, [s_[::4, :6]], (20_000, 24), density=0.8)
    model = get_tiling(tw.discover_tiles(cells[:150])).model
    parts = [sparse.csr_array(part) for part in np.split(cells, [0, 7000])]
    for _ in range(3):
        sums = refinement.add_row_sums([refinement.compute_row_sums(p, model) for p in parts])
        model = refinement.refine_model(model, sums)
    assert model.priors == pytest.approx([0.25], abs=0.005)
    assert model.densities == pytest.approx([0.8] * 6, abs=0.02)
    assert model.item_rates + model.item_offsets == pytest.approx([0.062] * 24, abs=0.01)


@kernel
def evaluate_functions(x):
    return approximate_expm1(abs(x)), approximate_sigmoid(x), approximate_softplus(x)


@kernel
def evaluate_log(x):
    return approximate_log(x)


@pytest.mark.interpreted
def test_the_approximate_functions():
    for x in np.geomspace(1e-200, 1e200, 41).tolist():
        assert evaluate_log(x) == pytest.approx(math.log(x), rel=3e-9, abs=1e-12)
    for x in np.linspace(-6, 6, 25).tolist():
        expected = math.expm1(abs(x)), special.expit(x), np.logaddexp(0, x)
        assert evaluate_functions(x) == pytest.approx(expected, rel=3e-4)

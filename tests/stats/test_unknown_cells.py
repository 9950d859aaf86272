"""The null model, the shuffle and the test for structure, on data with unknown cells."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import tilework as tw
from tests.stats.test_null_model import get_margins
from tests.unknown_cells import UNKNOWN_LAYOUTS, build_masked_data, draw_unknown_mask
from tilework.api.itemset_files import build_count_table
from tilework.api.itemset_stream import stream_itemsets
from tilework.mining.job import MiningJob
from tilework.stats import null_model
from tilework.stats.row_overlap import is_unstructured


def generate_data(layout, shape, seed=0):
    """Rows and items of uneven frequency, and no other structure."""
    rng = np.random.default_rng(seed)
    probabilities = rng.uniform(0.2, 1, (shape[0], 1)) * np.geomspace(0.7, 0.1, shape[1])
    ones = rng.random(shape) < probabilities
    return build_masked_data(ones, draw_unknown_mask(layout, shape, rng, 0.4))


@pytest.mark.property
@pytest.mark.parametrize("layout", UNKNOWN_LAYOUTS)
@pytest.mark.parametrize("seed", range(3))
def test_shuffling_keeps_unknown_cells_lengths_and_counts(layout, seed):
    data = generate_data(layout, (40 + seed, 20), seed)
    shuffled = data.shuffled(seed)
    assert get_margins(shuffled) == get_margins(data)
    assert (shuffled.unknown_matrix != data.unknown_matrix).nnz == 0
    assert shuffled.matrix.multiply(data.unknown_matrix).nnz == 0
    assert (shuffled.matrix > data.matrix).nnz > 0.3 * data.n_ones


def test_shuffles_are_uniform():
    mask = np.zeros((3, 3), bool)
    mask[0, 1] = True  # Four of the six permutation matrices avoid it.
    data = build_masked_data(np.eye(3, dtype=bool), mask)
    seen = Counter(data.shuffled(seed).matrix.toarray().tobytes() for seed in range(400))
    assert len(seen) == 4
    assert 70 < min(seen.values()) <= max(seen.values()) < 130


@pytest.mark.property
@pytest.mark.parametrize("layout", UNKNOWN_LAYOUTS)
def test_expected_is_the_mean_over_shuffles(layout):
    data = generate_data(layout, (1200, 20))
    sets = tw.mine(data, min_count=8, min_length=2, max_length=4)[::3]
    means = np.mean([tw.count(data.shuffled(seed), sets) for seed in range(40)], axis=0)
    assert len(sets) > 30
    assert np.all(np.abs(sets.expected - means) < 0.06 * means + 0.6 * np.sqrt(means))
    assert sets.expected.sum() == pytest.approx(means.sum(), rel=0.03)


@pytest.fixture
def approximate_model(monkeypatch):
    """Without unknown cells, so few items would get the exact model instead."""
    monkeypatch.setattr("tilework.stats.null_model.MAX_ITEM_COUNT", 0)


@pytest.mark.property
@pytest.mark.usefixtures("approximate_model")
def test_unknown_rows_and_items_change_nothing():
    ones = generate_data("blocks", (150, 8)).matrix.toarray()
    padded = build_masked_data(
        np.pad(ones, (0, 70)), np.pad(np.zeros_like(ones), (0, 70), constant_values=True)
    )
    actual, expected = (tw.mine(data, min_count=2).sort() for data in (padded, ones))
    assert list(actual) == list(expected)
    assert actual.expected == pytest.approx(expected.expected, rel=1e-6)
    assert actual.surprise == pytest.approx(expected.surprise, abs=1e-4)


@pytest.mark.interpreted
@pytest.mark.usefixtures("approximate_model")
def test_disjoint_panels_are_modeled_like_separate_data():
    rng = np.random.default_rng(0)
    ones, mask = rng.random((40, 8)) < np.linspace(0.2, 0.7, 8), np.ones((40, 8), bool)
    mask[:25, :4] = mask[25:, 4:] = False
    actual = tw.mine(build_masked_data(ones, mask), min_count=2, exclude=range(4, 8)).sort()
    expected = tw.mine(ones[:25, :4], min_count=2).sort()
    assert actual.expected == pytest.approx(expected.expected, rel=0.02)
    assert actual.surprise == pytest.approx(expected.surprise, abs=0.05)


@pytest.mark.property
def test_weights_row_order_and_chunks_do_not_change_the_null_model(monkeypatch):
    data = generate_data("mixed", (300, 12))
    weights = np.random.default_rng(0).integers(0, 3, len(data))
    actual = tw.mine(data, min_count=1, max_length=3, weights=weights)
    rows = np.flatnonzero(weights)[::-1]
    subset = build_masked_data(data.matrix.toarray()[rows], data.unknown_matrix.toarray()[rows])
    expected = tw.mine(subset, min_count=1, max_length=3).sort("length")
    expected_surprise = expected.surprise
    monkeypatch.setattr(null_model, "_MAX_SETS_PER_CALL", 7)
    assert actual.sort("length").surprise == pytest.approx(expected_surprise, abs=1e-5)


@pytest.mark.property
@pytest.mark.parametrize("has_ones", [False, True])
def test_a_set_without_known_rows_is_not_expected(has_ones):
    diagonal = np.eye(2, dtype=bool)
    data = build_masked_data(diagonal & has_ones, ~diagonal)
    table = build_count_table(data, tw.as_transactions([[0, 1], [0, "absent"], []]), None, 1)
    assert table["count"].tolist() == [0, 0, 2]
    assert table["expected"] == pytest.approx([0, 0, 2])
    assert table["surprise"] == pytest.approx([0, 0, 0])


def test_every_result_has_the_same_expected_count(tmp_path):
    data = generate_data("mixed", (200, 8))
    sets = tw.mine(data, min_count=1)
    by_itemset = dict(zip(sets.to_pandas()["itemsets"], sets.expected, strict=True))
    pairs = [(tile.items, tile.expected) for tile in tw.hyper(data, [[0, 1], [0, 2, 3]])]
    stream_itemsets(MiningJob.from_options(data, "all", min_count=1), tmp_path / "sets.parquet")
    pairs += pl.read_parquet(tmp_path / "sets.parquet").select("itemsets", "expected").rows()
    assert [value for _, value in pairs] == [by_itemset[frozenset(items)] for items, _ in pairs]


def mask_panels(ones, n_panels):
    """Each row is known in only one of `n_panels` disjoint ranges of items."""
    rows, items = np.indices(ones.shape)
    return build_masked_data(ones, rows % n_panels != items % n_panels)


def test_blocks_of_unknown_cells_are_not_structure():
    data = mask_panels(np.random.default_rng(0).random((2000, 200)) < 0.2, 4)
    assert is_unstructured(data)
    assert not is_unstructured(tw.Transactions(data.matrix))


@pytest.mark.parametrize("layout", UNKNOWN_LAYOUTS)
def test_unknown_cells_do_not_hide_structure(layout):
    rng = np.random.default_rng(0)
    planted = tw.datasets.planted_tiles(1000, 200, 20, items_per_tile=8).data.matrix.toarray()
    nested = np.arange(200) < rng.integers(2, 200, (100, 1))
    for ones in planted, nested:
        mask = draw_unknown_mask(layout, ones.shape, rng, 0.5)
        assert not is_unstructured(build_masked_data(ones, mask))

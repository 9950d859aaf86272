"""How good the search's summaries are: against true optima, planted tiles and the targets."""

import numpy as np
import pytest

import tilework as tw
from tests import naive, shared
from tests.examples import generate_baskets

pytestmark = pytest.mark.slow


def generate_tiny_baskets(seed):
    return generate_baskets(seed, 9, 7, 0.55)


def test_close_to_the_minimum_cost():
    costs = np.array(
        [
            (tw.summarize(rows).cost, naive.find_min_exact_cost(rows))
            for rows in map(generate_tiny_baskets, range(30))
        ]
    )
    gaps = costs[:, 0] - costs[:, 1]
    assert 0 == gaps.min() <= gaps.max() <= 1
    assert gaps.sum() <= 0.005 * costs[:, 1].sum()


def test_close_to_the_maximum_coverage():
    gaps = [
        naive.find_max_coverage(rows, 3)
        - tw.summarize(rows, max_tiles=3, min_rows=1, min_items=1).covered
        for rows in map(generate_tiny_baskets, range(30))
    ]
    assert 0 == min(gaps) <= sum(gaps) <= 1


def test_planted_roles_are_recovered():
    planted = tw.datasets.planted_tiles(1000, 3500, 400, items_per_tile=15, tiles_per_row=10)
    assert tw.summarize(planted.data).cost <= planted.cost


@pytest.mark.parametrize("seed", range(2))
def test_noisy_tiles_are_recovered(seed):
    planted = tw.datasets.planted_tiles(
        2000, 300, 20, items_per_tile=25, removed=0.05, strays=0.02, seed=seed
    )
    summary = tw.summarize(planted.data, max_tiles=20, max_false_positives="auto")
    (rows, items), (true_rows, true_items) = (
        (tiles.row_matrix.toarray().T.astype(int), tiles.item_matrix.toarray().astype(int))
        for tiles in (summary, planted)
    )
    intersections = (true_rows @ rows.T) * (true_items @ items.T)
    areas = np.add.outer(true_rows.sum(1) * true_items.sum(1), rows.sum(1) * items.sum(1))
    assert ((intersections / (areas - intersections)).max(axis=1) >= 0.9).sum() >= 19


@pytest.mark.parametrize("limits", [{}, {"max_tiles": 10, "max_false_positives": "auto"}])
def test_independent_items_are_called_unstructured(limits):
    summary = tw.summarize(tw.datasets.skewed_baskets(2000), **limits, effort=0.1)
    assert "little structure" in repr(summary)


def test_a_few_of_many_planted_tiles_are_not_called_unstructured():
    data = tw.datasets.planted_tiles(1000, 1000, 100, tiles_per_row=3, items_per_tile=8).data
    summary = tw.summarize(data, max_tiles=10, effort=0.1)
    assert summary.covered < 0.25 * data.n_ones
    assert "little structure" not in repr(summary)


@pytest.mark.parametrize("seed", range(3))
def test_a_poor_summary_of_structured_data_is_not_called_unstructured(seed):
    planted = tw.datasets.planted_tiles(500, 300, 37, items_per_tile=8, strays=0.01, seed=seed)
    summary = tw.hyper(planted.data, [planted.item_matrix[[0]].indices.tolist()])
    assert summary.cost > 0.9 * planted.data.n_ones > 2 * planted.cost
    assert "The first pattern explains" in repr(summary)
    assert "little structure" not in repr(summary)


@shared.requires_data
@pytest.mark.parametrize("name", ["roles/domino.dat", "roles/emea.dat"])
def test_the_fewest_tiles_of_role_data_are_not_called_unstructured(name):
    summary = tw.summarize(shared.read_dataset(name), minimize="tiles", effort=0.1)
    assert summary.cost > 0.6 * summary.covered
    assert "little structure" not in repr(summary)


@shared.requires_data
@pytest.mark.parametrize("target", shared.load_targets("exact"))
def test_exact_targets(target):
    data = shared.read_dataset(target["file"])
    summary = tw.summarize(data)
    assert ((summary.row_matrix @ summary.item_matrix) != data.matrix).nnz == 0
    assert summary.row_matrix.nnz + summary.item_matrix.nnz <= int(target["default_target"])

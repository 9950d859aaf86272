"""The dense search and the relaxation, against exhaustive search."""

from itertools import combinations, product

import numpy as np
import pytest

import tilework as tw
from tilework.tiling.local_search.context import RunOptions, create_context
from tilework.tiling.local_search.dense.search import search_densely
from tilework.tiling.local_search.operators import measure_solution
from tilework.tiling.local_search.strategies import relaxation
from tilework.tiling.model.limits import Limits

pytestmark = pytest.mark.property


def draw_context(seed, budget):
    rng = np.random.default_rng(seed)
    cells = (rng.random((6, 5)) < 0.55).repeat(rng.integers(1, 4, 6), axis=0)
    data = tw.as_transactions(np.ma.array(cells, mask=rng.random(cells.shape) < 0.05))
    limits = Limits.from_options(2, None, budget, 1, 1)
    return data, create_context(data, limits, 10**9, RunOptions(1, seed, 1), lambda _: None)


def find_best_value(data, zero_weight):
    """Of two tiles: for each pair of itemsets, every row takes its best subset of them."""
    ones, unknown = data.matrix.toarray(), data.unknown_matrix.toarray()
    values = ones - zero_weight * ~(ones | unknown)
    itemsets = np.array(list(product([False, True], repeat=data.shape[1])))
    return max(
        (values @ np.array([a & ~a, a, b, a | b]).T).max(axis=1).sum()
        for a, b in combinations(itemsets, 2)
    )


@pytest.mark.parametrize(("budget", "zero_weight"), [(0, 100), ("auto", 1)])
@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.interpreted), *range(1, 8)])
def test_the_dense_search_finds_the_best_two_tiles(seed, budget, zero_weight):
    data, context = draw_context(seed, budget)
    search_densely(context, context.best.tiles, 4e5)
    _, _, covered, false_positives = context.best.metrics
    assert covered - zero_weight * false_positives == find_best_value(data, zero_weight)


def test_the_rounded_relaxation_is_mostly_optimal(monkeypatch):
    monkeypatch.setattr(relaxation, "_MIN_NONZEROS", 0)
    gaps = []
    for seed in range(12):
        data, context = draw_context(seed, 0)
        metrics = measure_solution(context, relaxation.round_relaxation(context)).metrics
        assert (metrics.n_tiles, metrics.false_positives) == (2, 0)
        gaps.append(find_best_value(data, 100) - metrics.covered)
    assert gaps.count(0) >= 9

"""The code paths that save time and memory on very large data, exercised on small data."""

import math

import pytest

import tilework as tw
from tilework.tiling.local_search.context import RunOptions, create_context
from tilework.tiling.local_search.moves import candidates, reassign
from tilework.tiling.local_search.moves.extract import ExtractParameters, parallel
from tilework.tiling.local_search.operators import apply_extract
from tilework.tiling.local_search.tile_editing import build_singleton_cover
from tilework.tiling.model import oriented_matrix, problem
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.reduced_matrix import ROWS

pytestmark = pytest.mark.property


def get_cells(summary):
    return summary.row_matrix @ summary.item_matrix


@pytest.mark.parametrize("min_rows", [1, 4])
def test_batched_extraction_covers_each_nonzero_once_and_stops_at_max_work(min_rows):
    data = tw.datasets.skewed_baskets(20_000, 300, skew=0.6, seed=min_rows)
    limits, costs, works = Limits.from_options(min_rows=min_rows), [], []
    for max_work in 0, math.inf:
        context = create_context(data, limits, 10**9, RunOptions(1, 0, 1), lambda _: None)
        matrix, parameters = context.problem.matrix, ExtractParameters(0, 0, 10**9, max_work)
        singletons = build_singleton_cover(context.problem, ROWS)
        tiles = matrix.expand(apply_extract(context, ROWS, singletons, parameters))
        cover_counts = tiles.rows.to_matrix(len(data)).T.astype(int) @ tiles.items.to_matrix(300)
        assert (cover_counts != data.matrix).nnz == 0
        assert tiles.rows.get_lengths().min() >= min_rows
        costs.append(tiles.get_costs().sum())
        works.append(context.budget.spent)
    assert costs[1] < min(costs[0], 0.7 * data.n_ones)
    assert costs[0] < data.n_ones
    assert works[0] < works[1]


@pytest.mark.parametrize("limits", [{}, {"max_tiles": 5}, {"max_false_positives": 0.1}])
def test_building_bitsets_for_each_move_changes_nothing(limits, monkeypatch):
    data = tw.datasets.skewed_baskets(400, 100)
    expected = tw.summarize(data, **limits, effort=0.05)
    monkeypatch.setattr(oriented_matrix, "_MAX_CACHED_BLOCKS", 0)
    monkeypatch.setattr(reassign, "_MAX_CHUNK_LOAD", 1000)
    assert list(tw.summarize(data, **limits, effort=0.05)) == list(expected)


def test_tiles_from_a_sample_cover_all_rows_exactly(monkeypatch):
    monkeypatch.setattr(problem, "LARGE_NONZERO_COUNT", 0)
    planted = tw.datasets.planted_tiles(20_000, 100, 30, tiles_per_row=6, items_per_tile=6)
    summary = tw.summarize(planted.data, effort=0.2)
    assert (get_cells(summary) != planted.data.matrix).nnz == 0
    assert summary.cost < 1.2 * planted.cost


def test_the_budget_is_met_among_very_many_tiles_and_on_long_rows():
    rows = [list(row) for row in tw.datasets.skewed_baskets(20_000, 30_000).matrix.tolil().rows]
    data = tw.as_transactions([*rows, range(0, 3000, 2), range(0, 3000, 3)])
    exact, relaxed = (tw.summarize(data, max_false_positives=b, effort=0.01) for b in (0, 0.1))
    assert len(exact) > candidates._LARGE_TILE_COUNT
    assert (get_cells(relaxed) < data.matrix).nnz == 0
    assert get_cells(relaxed).nnz <= 1.1 * data.n_ones
    assert relaxed.cost < exact.cost


def test_parallel_extraction_is_exact_nearly_greedy_and_independent_of_the_threads(monkeypatch):
    data = tw.datasets.skewed_baskets(8000, 3000)
    serial = tw.summarize(data, effort=0.001)
    monkeypatch.setattr(problem, "LARGE_NONZERO_COUNT", 0)
    monkeypatch.setattr(parallel, "_MIN_CHUNK_MAJORS", 1)
    first, second = (tw.summarize(data, effort=0.001, threads=threads) for threads in (1, 2))
    assert list(first) == list(second)
    assert (get_cells(first) != data.matrix).nnz == 0
    assert first.cost < 1.01 * serial.cost

import dataclasses
from itertools import groupby, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import tilework as tw
from tilework.analysis.seriation import axis_order
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tiles import Tiles


def build_summary(rows, items, matrix=None):
    """`rows` is tiles × rows and `items` is tiles × items. `matrix` defaults to their cells."""
    rows, items = (sparse.csr_array(np.array(membership, bool)) for membership in (rows, items))
    data = tw.as_transactions(
        rows.T @ items if matrix is None else sparse.csr_array(np.array(matrix))
    )
    return tw.Summary(
        MeasuredTiling(
            data, Tiles(RaggedArray.from_matrix(rows), RaggedArray.from_matrix(items)), {}
        )
    )


def measure_order(membership, order):
    """Return the visual cost and the fragments on one axis. `membership` is tiles × indices."""
    tiles = membership[:, list(order)].tolist()
    cost = sum(len(tile) - 1 - tile[::-1].index(True) - tile.index(True) for tile in tiles)
    return cost, sum(is_member for tile in tiles for is_member, _ in groupby(tile))


def find_optimal_metrics(membership):
    return min(
        measure_order(membership, order) for order in permutations(range(membership.shape[1]))
    )


@st.composite
def memberships(draw, n_tiles, max_length):
    shape = n_tiles, draw(st.integers(1, max_length))
    membership = draw(arrays(bool, shape, fill=st.nothing()))
    membership[~membership.any(axis=1), 0] = True
    return membership


small_cases = st.integers(1, 5).flatmap(lambda n: st.tuples(memberships(n, 6), memberships(n, 5)))


@pytest.mark.property
@settings(max_examples=60)
@given(small_cases)
def test_small_cases_have_the_lowest_cost_and_then_the_fewest_fragments(case):
    rows, items = case
    order = tw.arrange(build_summary(rows, items))
    assert sorted(order.rows) == list(range(rows.shape[1]))
    assert sorted(order.items) == list(range(items.shape[1]))
    metrics = measure_order(rows, order.rows), measure_order(items, order.items)
    assert metrics == (find_optimal_metrics(rows), find_optimal_metrics(items))
    assert [order.visual_cost, order.fragments] == np.sum(metrics, axis=0).tolist()


@pytest.mark.property
def test_simulated_annealing_matches_the_exact_order(monkeypatch):
    rng, fragments = np.random.default_rng(0), np.zeros(2)
    for n_tiles in [1, 2, 3, 4, 5, 6, 7] * 3:
        groups = rng.random((n_tiles, 12)) < rng.uniform(0.15, 0.5)
        groups[~groups.any(axis=1), 0] = True
        summary = build_summary(np.repeat(groups, rng.integers(1, 9, 12), 1), np.eye(n_tiles))
        exact = tw.arrange(summary)
        with monkeypatch.context() as patch:
            patch.setattr(axis_order, "MAX_EXACT_GROUPS", 0)
            annealed = tw.arrange(summary)
        assert annealed.visual_cost == exact.visual_cost
        fragments += annealed.fragments, exact.fragments
    assert fragments[0] <= 1.03 * fragments[1]


@pytest.mark.property
@pytest.mark.parametrize(("n_tiles", "max_span"), [(12, 150), (30, 40), (70, 15)])
def test_shuffled_intervals_become_contiguous(n_tiles, max_span):
    rng, indices = np.random.default_rng(1), np.arange(400)
    starts = rng.integers(0, 390, (n_tiles, 1))
    rows = (starts <= indices) & (indices <= starts + rng.integers(1, max_span, (n_tiles, 1)))
    order = tw.arrange(build_summary(rng.permutation(rows, axis=1), np.eye(n_tiles)), n_tiles)
    assert (order.visual_cost, order.fragments) == (rows.sum() - n_tiles, 2 * n_tiles)


@pytest.mark.property
def test_thousands_of_groups_give_a_deterministic_order_that_beats_sorting():
    planted = tw.datasets.planted_tiles(6000, 60, 20, tiles_per_row=5, items_per_tile=3)
    rows, items = planted.row_matrix.T.toarray(), planted.item_matrix.toarray()
    order, repeated = (tw.arrange(build_summary(rows, items)) for _ in range(2))
    assert order.rows.tolist() == repeated.rows.tolist()
    assert order.items.tolist() == repeated.items.tolist()
    row_cost, item_cost = measure_order(rows, order.rows)[0], measure_order(items, order.items)[0]
    assert order.visual_cost == row_cost + item_cost
    assert order.visual_cost < 0.9 * measure_order(rows, np.lexsort(rows))[0]


def test_blocks_follow_the_diagonal_in_the_requested_order():
    rows, items = np.array([2, 0, 1, 0, 2, 1, 0]), np.array([1, 2, 0, 0, 1])
    summary = build_summary(rows == np.c_[:3], items == np.c_[:3])
    for tiles in [0, 1, 2], [2, 0, 1]:
        order = tw.arrange(summary, tiles=tiles)
        assert order.tiles.tolist() == tiles
        assert [tile for tile, _ in groupby(rows[order.rows])] == tiles
        assert [tile for tile, _ in groupby(items[order.items])] == tiles


def test_uncovered_indices_go_next_to_a_similar_tile_or_last_by_decreasing_density():
    baskets = ["", "abc", "x", "def", "ab", "abc", "xyz", "def", "de", "abc", "xy"]
    matrix = [[item in basket for item in "zyxabcdef"] for basket in baskets]
    rows = [[basket == tile for basket in baskets] for tile in ("abc", "def")]
    items = [[item in tile for item in "zyxabcdef"] for tile in ("abc", "def")]
    expected = ["abc", "abc", "abc", "ab", "def", "def", "de", "xyz", "xy", "x", ""]
    order = tw.arrange(build_summary(rows, items, matrix))
    assert [baskets[row] for row in order.rows] == expected
    assert "".join("zyxabcdef"[item] for item in order.items) == "abcdefxyz"
    transposed = tw.arrange(build_summary(items, rows, np.transpose(matrix)))
    assert [baskets[item] for item in transposed.items] == expected


def test_equal_rows_are_adjacent_within_a_group():
    baskets = ["abx", "ab", "aby", "abx", "abxy", "ab", "aby", "abx"]
    matrix = [[item in basket for item in "abxy"] for basket in baskets]
    order = tw.arrange(build_summary([[1] * 8], [[1, 1, 0, 0]], matrix))
    assert order.rows.tolist() == [4, 0, 3, 7, 2, 6, 1, 5]


def test_max_tiles_and_tiles_select_the_tiles():
    summary = build_summary(np.eye(60), np.eye(60))
    assert tw.arrange(summary).tiles.tolist() == list(range(50))
    assert tw.arrange(summary, 3).tiles.tolist() == [0, 1, 2]
    assert len(tw.arrange(summary, 99).tiles) == 60
    for order in tw.arrange(summary, tiles=[]), tw.arrange(tw.summarize([[], []])):
        assert (order.visual_cost, sorted(order.rows)) == (0, list(range(len(order.data))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_tiles": 0}, "`max_tiles` must be .*, 1 or more"),
        ({"max_tiles": 1, "tiles": [0]}, "not both"),
        ({"tiles": 1}, "must be a list"),
        ({"tiles": [-1]}, "0 or more"),
        ({"tiles": [True, False]}, "`tiles` must be .*, not True"),
        ({"tiles": [2]}, "no tile 2 among 2"),
        ({"tiles": [1, 1]}, "repeats tile 1"),
        ({"summary": [["a"]]}, "must be a Summary"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.arrange(**{"summary": build_summary(np.eye(2), np.eye(2))} | options)


def test_the_result_is_immutable_and_converts_to_tables():
    order = tw.arrange(tw.summarize([["c"], ["a", "b"], ["a", "b"]]))
    with pytest.raises(dataclasses.FrozenInstanceError):
        order.visual_cost = 0
    with pytest.raises(ValueError, match="read-only"):
        order.rows[0] = 0
    assert repr(order).splitlines() == [
        "An order of 3 rows × 3 items for 2 tiles",
        "Visual cost 2, in 4 fragments.",
        "Rows:  1, 2, 0",
        "Items: a, b, c",
    ]
    table = order.to_pandas().to_dict("list")
    assert table == order.to_polars().to_dict(as_series=False)
    assert (table["label"], table["place"]) == (list("120abc"), [0, 1, 2] * 2)


def test_a_tile_without_rows_does_not_affect_the_order():
    rows, items = [[0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1]], [[1, 1, 1], [1, 0, 1], [0, 1, 0]]
    summary = build_summary(rows, items)
    order, expected = tw.arrange(summary), tw.arrange(build_summary(rows[1:], items[1:]))
    assert order.to_polars().equals(expected.to_polars())
    assert (order.tiles.tolist(), order.visual_cost, order.fragments) == ([0, 1, 2], 3, 4)
    assert tw.arrange(summary, tiles=[0]).fragments == 0

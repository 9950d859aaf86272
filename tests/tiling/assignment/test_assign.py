import math
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests.examples import generate_baskets, parse_baskets, small_baskets, tall_baskets
from tilework.core.coordinates import build_from_coordinates
from tilework.core.parallel import resolve_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tiles import Tiles


def build_summary(itemsets):
    """A summary in which each itemset is both a row and that row's only tile."""
    data = tw.as_transactions(itemsets)
    rows = build_from_coordinates(range(len(data)), range(len(data)), (len(data), len(data)))
    return tw.Summary(
        MeasuredTiling(
            data, Tiles(RaggedArray.from_matrix(rows), RaggedArray.from_matrix(data.matrix)), {}
        )
    )


def get_row_sets(matrix, labels):
    return [{labels[column] for column in row.nonzero()[0]} for row in matrix.toarray()]


@pytest.mark.property
@given(
    tiles=small_baskets(8, 7).map(lambda itemsets: list(filter(None, itemsets))),
    rows=small_baskets(8, 9) | tall_baskets(40),
    budget=st.sampled_from([0, "auto", math.inf]),
)
def test_matches_a_naive_recount(tiles, rows, budget):
    result = build_summary(tiles).assign(rows, max_false_positives=budget)
    tiles_by_row = get_row_sets(result.row_matrix, tiles)
    items_by_row = [set().union(*row_tiles) for row_tiles in tiles_by_row]
    false_negatives = list(map(set.difference, map(set, rows), items_by_row))
    assert get_row_sets(result.uncovered.matrix, result.data.item_labels) == false_negatives
    assert result.covered == sum(map(len, map(set.intersection, items_by_row, rows)))
    assert result.false_positives == sum(map(len, map(set.difference, items_by_row, rows)))
    assert set(result.unknown_items) == set().union(*rows).difference(*tiles)
    used_tiles = set().union(*get_row_sets(result.row_matrix, range(len(tiles))))
    item_cost = sum(len(tiles[tile]) for tile in used_tiles)
    assert result.cost == sum(map(len, tiles_by_row)) + item_cost
    for row, assigned_items in zip(rows, items_by_row, strict=True):
        exactly_coverable = set().union(*(tile for tile in tiles if tile <= row))
        if budget == 0:
            assert assigned_items == exactly_coverable
        elif budget == "auto":
            assert len(assigned_items ^ row) <= len(row - exactly_coverable)
        else:
            assert row - assigned_items == row.difference(*tiles)


def test_the_original_data_costs_about_the_same():
    summary = tw.summarize(generate_baskets(1, 500, 25, 0.4), effort=0.05)
    assignment = summary.assign(summary.data)
    assert (assignment.covered, assignment.false_positives) == (summary.data.n_ones, 0)
    assert assignment.cost <= 1.02 * summary.cost


@pytest.mark.parametrize("budget", [0, "auto", math.inf])
def test_a_row_does_not_depend_on_the_others(budget):
    summary = build_summary(list(filter(None, generate_baskets(1, 200, 20, 0.12))))
    rows = generate_baskets(2, 3000, 20, 0.5)
    all_rows = summary.assign(rows, max_false_positives=budget, threads=2).row_matrix
    subset = summary.assign(rows[::-7], max_false_positives=budget, threads=1).row_matrix
    assert (all_rows[::-7] != subset).nnz == 0


@pytest.mark.property
def test_no_tile_is_skipped_among_thousands_with_the_same_items():
    tiles = list(combinations(range(16), 8))[::2]
    result = build_summary(tiles).assign(tiles[::50])
    assert result.row_matrix.indices.tolist() == list(range(0, len(tiles), 50))


def test_printout_and_tables(tmp_path):
    summary = tw.hyper_plus(tw.hyper(parse_baskets("abc abc abc ab")), max_tiles=1)
    result = summary.assign(parse_baskets("abcz ac"))
    assert repr(result).splitlines() == [
        "1 of 1 tile for 2 rows × 4 items, 6 ones",
        "Covers 3 ones (50.0%), with 0 false positives. Cost 4.",
        "Uncovered: 3 ones in 2 rows: a, c, z",
        "Never seen before: z",
        'The summary has false positives. max_false_positives="auto" allows some.',
    ]
    assert result.to_polars("uncovered").rows() == [(0, 0, "z"), (1, 1, "a"), (1, 1, "c")]
    record = {"row": 0, "row_name": 0, "tile": 0, "tile_name": "c + a"}
    assert result.to_pandas().to_dict("records") == [record]
    uncovered = result.save(tmp_path / "new.csv")[-1]
    assert uncovered.read_text() == "row,row_name,item\n0,0,z\n1,1,a\n1,1,c\n"
    approximate = summary.assign(parse_baskets("abcz ac"), max_false_positives="auto")
    assert (approximate.covered, approximate.false_positives) == (5, 1)


def test_a_notice_shows_labels_that_differ_in_type(caplog):
    assert tw.hyper([["1", "2"]]).assign([[1, 2]]).covered == 0
    assert "labels such as 1, 2, and the summary has '1', '2'" in caplog.text


def test_a_fractional_budget_is_rejected():
    with pytest.raises(tw.InputError, match='"auto"'):
        tw.hyper([["1", "2"]]).assign([["1"]], max_false_positives=0.1)


def test_the_thread_limit_applies_to_the_conversion():
    thread_counts = []

    def generate_rows():
        thread_counts.append(resolve_threads(None))
        yield ["a"]

    tw.hyper([["a"]]).assign(generate_rows(), threads=1)
    assert thread_counts == [1]

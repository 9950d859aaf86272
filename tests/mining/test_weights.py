"""Weights are matched by row label, and their unit does not affect `expected` or `surprise`."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tilework as tw
from tests import naive
from tests.examples import generate_baskets

ITEMSETS = [["tv"], ["gum"]]


def build_data(row_labels):
    """The first row has tv, and the second gum."""
    return tw.Transactions(tw.as_transactions(np.eye(2)).matrix, row_labels, ["tv", "gum"])


def test_every_call_matches_a_grouped_sum_by_label():
    sales = pd.DataFrame({"invoice": ["B", "A"], "product": ["tv", "gum"], "pence": [1000, 1]})
    data = tw.as_transactions(sales, row="invoice", item="product")
    weights = sales.groupby("invoice")["pence"].sum()
    assert dict(iter(tw.mine(data, min_count=1, weights=weights))) == {("tv",): 1000, ("gum",): 1}
    assert tw.count(data, ITEMSETS, weights=weights).tolist() == [1000, 1]
    assert tw.count_itemsets(data, min_count=2, include="tv", weights=weights) == 1


@pytest.mark.parametrize(
    ("row_labels", "weights"),
    [
        (["B", "A"], {"A": 1, "B": 9}),
        (["B", "A"], pl.Series([9, 1])),
        (None, pd.Series([9, 1])),
        (None, pd.Series([1, 9], index=[1, 0])),
        ([1, 0], pd.Series([1, 9])),
        (["20", "10"], pd.Series([1, 9], index=[10, 20])),
        (["20", "10"], pd.Series([1, 9], index=[10.0, 20.0], dtype="Int64")),
        ([20, 10], {"10": 1, "20": 9}),
        ([1, "1"], {"1": 1, 1: 9}),
        ([("b", "2"), ("a", "1")], pd.Series({("a", 1.0): 1, ("b", 2.0): 9})),
        ([("b", "2"), ("a", "1")], {"a / 1": 1, "b / 2": 9}),
        (["A", "A"], pd.Series([9, 1], index=["A", "A"])),
    ],
)
def test_labels_that_match(row_labels, weights):
    assert tw.count(build_data(row_labels), ITEMSETS, weights=weights).tolist() == [9, 1]


@pytest.mark.parametrize(
    ("row_labels", "weights", "message"),
    [
        (["B", "A"], {"A": 1}, "no value for 1 row: 'B'"),
        (["B", "A"], Counter(A=1), "no value for 1 row: 'B'"),
        (["B", "A"], pd.Series([9, 1]), "labels are 0, 1.*by position"),
        (["007", "8"], {7: 1, 8: 1}, "no value for 1 row: '007'"),
        ([1, "1"], {1: 5}, "no value for 1 row: '1'"),
        (None, {"A": 1, "B": 9}, "no value for 2 rows: 0, 1"),
        (["B", "A"], pd.Series([1, 2, 3], index=list("ABA")), "`weights` repeats.*'A'"),
        (["A", "A"], {"A": 1}, "the data repeats.*'A'"),
        (None, {0: 1, 1: 1, 2: 1}, "1 label that no row has: 2"),
        ([1, 2], pd.Series([5, 6, 7, 8]), "2 labels that no row has: 0, 3"),
        (["B", "A"], pd.Series({"A": np.nan, "B": 1}), "row 'A' has nan"),
        (["B", "A"], pd.Series({"A": None, "B": 1}, dtype="Int64"), "integers"),
    ],
)
def test_labels_that_do_not_match(row_labels, weights, message):
    with pytest.raises(tw.InputError, match=message):
        tw.mine(build_data(row_labels), min_count=1, weights=weights)


def test_the_weight_of_a_filtered_row_is_ignored(caplog):
    data = tw.as_transactions({"C": ["tv", "gum"], "B": ["tv"], "A": ["gum"]}, max_row_length=1)
    itemsets = tw.mine(data, min_count=1, weights=pd.Series({"A": 1, "B": 9, "C": 500}))
    assert (dict(iter(itemsets)), itemsets.n_rows) == ({("tv",): 9, ("gum",): 1}, 10)
    assert "1 label that no row has: 'C'" in caplog.text


@pytest.mark.parametrize("unit", [1, 100])
def test_expected_and_surprise_come_from_rows(unit):
    rows, weights = generate_baskets(0, 60, 6, 0.5), np.arange(60) % 7
    observed_rows = [row for row, weight in zip(rows, weights, strict=True) if weight]
    weighted, unweighted = (
        tw.mine(rows, min_count=1, weights=unit * weights),
        tw.mine(observed_rows, min_count=1),
    )
    assert weighted.row_counts.tolist() == [naive.count_rows(observed_rows, s) for s, _ in weighted]
    for actual, expected, keys in [
        (weighted, unweighted, ["itemsets"]),
        (tw.rules(weighted), tw.rules(unweighted), ["antecedents", "consequents"]),
    ]:
        actual_table, expected_table = (r.to_polars().sort(keys) for r in (actual, expected))
        assert actual_table["row_count"].to_list() == expected_table["count"].to_list()
        for name in "expected", "surprise":
            assert actual_table[name].to_list() == pytest.approx(expected_table[name].to_list())
        assert "row_count  expected" in repr(actual)
        assert "row_count" not in repr(expected)
    rules = tw.rules(weighted)
    assert [rule.surprise for rule in rules] == rules.surprise.tolist()

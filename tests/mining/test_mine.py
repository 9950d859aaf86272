"""`mine`: known results, limits, invalid options and the result's tables."""

import math
from unittest import mock

import pytest

import tilework as tw
from tests import naive
from tests.examples import generate_baskets, parse_baskets
from tilework.api import mining
from tilework.core.parallel import resolve_threads

KINDS = ["all", "closed", "maximal"]


def to_count_dict(itemsets):
    result = {frozenset(items): count for items, count in itemsets}
    assert len(result) == len(itemsets), "an itemset is listed twice"
    return result


def to_string_dict(itemsets):
    return {"".join(items): count for items, count in itemsets}


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("abd c ace bc ac", {"kind": "maximal", "min_count": 2}, {"ac": 2, "b": 2}),  # Table 1
        ("ab " * 7 + "c " * 18, {"min_support": 0.28}, {"a": 7, "b": 7, "ab": 7, "c": 18}),
        ("a b", {"min_support": 0.5}, {"a": 1, "b": 1}),
        ("abc abc", {"kind": "closed", "min_count": 1}, {"abc": 2}),
        ("ab ac c", {"kind": "maximal", "min_count": 1}, {"ab": 1, "ac": 1}),
        ("aab b", {"min_count": 1}, {"a": 1, "b": 2, "ab": 1}),
        ("ab ab", {"kind": "CLOSED", "min_support": 1}, {"ab": 2}),
    ],
)
def test_known_cases(rows, options, expected):
    assert to_string_dict(tw.mine(parse_baskets(rows), **options)) == expected


def test_one_row():
    assert to_count_dict(tw.mine(parse_baskets("abcd"), min_count=1)) == dict.fromkeys(
        naive.list_subsets("abcd"), 1
    )


@pytest.mark.parametrize("length", [60, 50_000])
def test_one_long_row(length):
    for kind in "closed", "maximal":
        assert list(tw.mine([range(length)], kind, min_count=1)) == [(tuple(range(length)), 1)]
    with pytest.raises(tw.InputError, match="closed or maximal"):
        tw.mine([range(length)], min_count=1)


def test_max_results_is_exact():
    rows = generate_baskets(3, 40, 10, 0.5)
    n_itemsets = len(naive.mine(rows, "closed", 2))
    assert len(tw.mine(rows, "closed", min_count=2, max_results=n_itemsets)) == n_itemsets
    with pytest.raises(tw.InputError, match="max_results"):
        tw.mine(rows, "closed", min_count=2, max_results=n_itemsets - 1)


@pytest.mark.parametrize("rows", [parse_baskets("a b"), [], [[]]])
def test_empty_result_keeps_its_columns(rows):
    itemsets = tw.mine(rows, min_count=2)
    assert itemsets.matrix.shape == (0, len(itemsets.item_labels))
    assert list(itemsets.to_pandas().columns) == [
        "support",
        "itemsets",
        "count",
        "expected",
        "surprise",
    ]
    assert itemsets.to_polars().columns == ["support", "itemsets", "count", "expected", "surprise"]
    assert repr(itemsets).startswith("0 frequent itemsets")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"min_support": value}, "min_support") for value in (0, -1, math.nan, "0.1", True)),
        ({"min_support": 2}, "use `min_count`"),
        *(({"min_count": value}, "min_count") for value in (0, -3, 1.5, math.inf)),
        ({}, "one threshold"),
        ({"min_count": 1, "min_support": 0.5}, "one threshold"),
        ({"min_count": 1, "kind": "frequent"}, "kind"),
        ({"min_count": 1, "threads": 0}, "threads"),
    ],
)
def test_invalid_options_are_named(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.mine(parse_baskets("ab a"), **options)


def test_tables_and_immutability():
    itemsets = tw.mine(parse_baskets("ab ab a c"), "closed", min_count=2)
    assert set(itemsets.to_pandas().iloc[:, :3].itertuples(index=False)) == {
        (0.5, frozenset("ab"), 2),
        (0.75, frozenset("a"), 3),
    }
    assert sorted(itemsets.to_polars()[:, :3].rows()) == [(0.5, ["a", "b"], 2), (0.75, ["a"], 3)]
    for array in itemsets.counts, itemsets.matrix.indices:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize("function", [tw.mine, tw.count_itemsets])
def test_thread_limit_applies_to_conversion(function):
    thread_counts = []

    def convert_data(data):
        thread_counts.append(resolve_threads(None))
        return tw.as_transactions(data)

    with mock.patch.object(mining, "as_transactions", convert_data):
        function(parse_baskets("ab a"), min_count=1, threads=1)
    assert thread_counts == [1]

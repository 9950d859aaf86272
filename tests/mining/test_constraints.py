"""Constraints, weights, top-k and counting."""

import math
from itertools import combinations, islice
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests import naive
from tests.examples import generate_baskets, parse_baskets, small_baskets, tall_baskets
from tests.mining.hybrid_miner.test_search import REPRESENTATIONS, use_representation
from tests.mining.test_mine import KINDS, to_count_dict
from tilework.mining.hybrid_miner import runner, top_k


@st.composite
def mining_cases(draw):
    """Rows, weights, a threshold and constraints."""
    rows = draw(small_baskets(12, 7) | tall_baskets(150, 8))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    if rng.random() < 0.3:  # Duplicate items.
        source_items = rng.integers(4, size=7)
        rows = [frozenset(item for item in range(7) if source_items[item] in row) for row in rows]
    max_weight = draw(st.sampled_from([0, 0, 3, 10**9]))
    weights = rng.integers(max_weight + 1, size=len(rows)).tolist() if max_weight else None
    items = rng.permutation(sorted(set().union(*rows))).tolist()
    n_included, n_excluded = rng.choice([0, 0, 1, 2], 2)
    min_length = int(rng.choice([1, 1, 2, 3, 4]))
    constraints = {
        "min_length": min_length,
        "max_length": None if rng.random() < 0.5 else min_length + int(rng.integers(3)),
        "include": items[:n_included],
        "exclude": items[n_included:][:n_excluded],
    }
    min_count = 1 + int(0.4 * rng.random() ** 3 * naive.count_rows(rows, (), weights))
    return rows, weights, min_count, constraints


@pytest.mark.property
@pytest.mark.parametrize("representation", REPRESENTATIONS)
@pytest.mark.parametrize("kind", KINDS)
@given(case=mining_cases())
def test_constraints_filter_the_unconstrained_result(kind, representation, case):
    rows, weights, min_count, constraints = case
    expected = naive.apply_constraints(naive.mine(rows, kind, min_count, weights), **constraints)
    options = {"min_count": min_count, "weights": weights}
    with use_representation(representation):
        assert to_count_dict(tw.mine(rows, kind, **options, **constraints)) == expected
        assert tw.count_itemsets(rows, kind, **options, **constraints) == len(expected)
        assert to_count_dict(tw.mine(rows, kind, **options).filter(**constraints)) == expected


@pytest.mark.property
@pytest.mark.parametrize("limit", ["default", "tight"])
@pytest.mark.parametrize("kind", KINDS)
@given(case=mining_cases(), k=st.integers(1, 4) | st.integers(1, 40), has_threshold=st.booleans())
def test_top_is_a_prefix_of_the_ranking(kind, limit, case, k, has_threshold):
    rows, weights, min_count, constraints = case
    min_count = min_count if has_threshold or kind == "maximal" else None
    itemsets = naive.apply_constraints(
        naive.mine(rows, kind, min_count or 1, weights), **constraints
    )
    # A probe that aborts after `k` itemsets makes even small data reach the search for ties.
    with mock.patch.object(top_k, "_PROBE_MARGIN", -k if limit == "tight" else top_k._PROBE_MARGIN):
        actual = tw.mine(rows, kind, top=k, min_count=min_count, weights=weights, **constraints)
    assert list(actual) == naive.rank_itemsets(itemsets)[:k]


def test_ties_are_not_enumerated():
    assert list(tw.mine([range(60)], top=3)) == [((0,), 1), ((1,), 1), ((2,), 1)]
    expected = list(islice(combinations(range(60), 30), 100))
    assert list(tw.mine([range(60)], top=100, min_length=30)) == [(s, 1) for s in expected]
    all_but_one = [set(range(60)) - {item} for item in range(60)]
    expected = list(islice(combinations(range(60), 5), 100))
    assert list(tw.mine(all_but_one, "closed", top=100, min_length=5)) == [
        (s, 55) for s in expected
    ]


def test_constraints_prune_the_search():
    row = [range(60)]
    assert len(tw.mine(row, min_count=1, max_length=2)) == 60 + math.comb(60, 2)
    assert len(tw.mine(row, min_count=1, min_length=58)) == 1 + 60 + math.comb(60, 2)
    assert len(tw.mine(row, min_count=1, include=range(50))) == 2**10
    assert len(tw.mine(row, min_count=1, exclude=range(50))) == 2**10 - 1
    assert tw.count_itemsets(row, min_count=1) == 2**60 - 1


def test_a_length_limit_makes_no_set_maximal():
    assert not tw.mine(parse_baskets("abc abc"), "maximal", min_count=1, max_length=2)


def test_support_divides_by_the_sum_of_the_weights():
    itemsets = tw.mine(parse_baskets("ab c"), "closed", min_support=0.28, weights=[7, 18])
    assert dict(zip(itemsets, itemsets.supports, strict=True)) == {
        (("a", "b"), 7): 0.28,
        (("c",), 18): 0.72,
    }


def test_a_single_label_is_one_item():
    rows = [["milk", "m"], ["m"]]
    assert list(tw.mine(rows, "closed", min_count=1, include="milk")) == [(("m", "milk"), 1)]


def test_a_large_result_is_counted_before_it_is_stored(monkeypatch):
    rows = generate_baskets(3, 40, 10, 0.5)
    monkeypatch.setattr(runner, "_MAX_SINGLE_PASS_ITEMS", 50)
    assert to_count_dict(tw.mine(rows, "closed", min_count=2)) == naive.mine(rows, "closed", 2)


def test_progress_callback_can_interrupt_a_large_subtree():
    calls = []

    def interrupt_fifth_call(fraction, n_itemsets):
        calls.append((fraction, n_itemsets))
        if len(calls) == 5:
            raise KeyboardInterrupt

    all_but_one = [set(range(60)) - {item} for item in range(60)]
    with pytest.raises(KeyboardInterrupt):
        tw.count_itemsets(all_but_one, "closed", min_count=1, progress=interrupt_fifth_call)
    assert 0 < calls[0][1] < calls[4][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_length": 0}, "min_length"),
        ({"min_length": 3, "max_length": 2}, "more than `max_length`"),
        ({"top": 0}, "top"),
        ({"top": 1, "kind": "maximal", "min_count": None}, "depends on a threshold"),
        ({"top": 3, "max_results": 2}, "max_results"),
        ({"include": ["A"]}, "`include` has items that the data lacks: 'A'; similar items are 'a'"),
        ({"exclude": [["a"]]}, "exclude"),
        ({"include": "a", "exclude": "a"}, "both have a"),
        *(
            ({"weights": weights}, "weights")
            for weights in ([1], [1, -1], [1, 0.5], [1, math.nan], [1, math.inf], ["x", 1], 3)
        ),
    ],
)
def test_invalid_constraints_are_named(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.mine(parse_baskets("ab a"), **{"min_count": 1} | options)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"min_length": 3, "max_length": 2}, "min_length"),
        ({"top": 3, "max_results": 2}, "top"),
        ({"max_results": 2}, "max_results"),
        ({"exclude": ["a", "z"]}, "exclude"),
        ({"include": "a", "exclude": "a"}, "include"),
        ({"weights": [1, -1]}, "weights"),
        ({"weights": {0: 1}}, "weights"),
    ],
)
def test_errors_carry_the_parameter_and_its_value(options, parameter):
    with pytest.raises(tw.InputError) as error:
        tw.mine(parse_baskets("ab a"), min_count=1, **options)
    assert (error.value.parameter, error.value.value) == (parameter, options[parameter])

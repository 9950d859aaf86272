import math
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules

import tilework as tw
from tests import naive
from tests.examples import generate_baskets, parse_baskets
from tests.mining.test_constraints import mining_cases
from tests.mining.test_mine import KINDS, to_count_dict
from tilework.mining.rules import generation

THRESHOLDS = st.fixed_dictionaries(
    {},
    optional={
        "confidence": st.sampled_from(["0.3", "0.6", "1"]),
        "lift": st.sampled_from(["1", "1.2"]),
        "leverage": st.sampled_from(["0", "0.02"]),
        "conviction": st.sampled_from(["1", "1.5"]),
    },
)


def index_by_sides(rules):
    result = {(frozenset(rule[0]), frozenset(rule[1])): rule[2:8] for rule in rules}
    assert len(result) == len(rules), "a rule is listed twice"
    return result


def assert_same(rules, expected):
    actual = index_by_sides(rules)
    assert actual.keys() == expected.keys()
    measures = [list(map(float, expected[sides].values())) for sides in actual]
    np.testing.assert_allclose(list(actual.values()), measures, atol=1e-12)


@pytest.mark.property
@pytest.mark.parametrize("kind", KINDS)
@given(
    request_options=mining_cases(),
    thresholds=THRESHOLDS,
    max_length=st.sampled_from([None, None, 1, 2]),
)
def test_agrees_with_naive(kind, request_options, thresholds, max_length):
    rows, weights, min_count, constraints = request_options
    rows, weights = rows[:20], weights and [weight % 1000 for weight in weights[:20]]
    items = set().union(*rows)
    left, right = (set(constraints.pop(name)[:1]) & items for name in ("include", "exclude"))
    sets = tw.mine(rows, kind, min_count=1 + min_count % 3, weights=weights, **constraints)
    expected = {
        sides: measures
        for sides, measures in naive.list_rules(rows, to_count_dict(sets), weights).items()
        if all(measures[name] >= Fraction(value) for name, value in thresholds.items())
        and left <= sides[0]
        and right <= sides[1]
        and len(sides[1]) <= (max_length or math.inf)
    }
    options = {f"min_{name}": float(value) for name, value in thresholds.items()}
    options |= {"antecedent": left, "consequent": right}
    assert_same(tw.rules(sets, **options, max_consequent_length=max_length), expected)
    assert_same(tw.rules(sets, max_consequent_length=max_length).filter(**options), expected)
    irredundant = tw.rules(sets, **options, max_consequent_length=max_length, drop_redundant=True)
    assert_same(irredundant, naive.drop_redundant_rules(expected))


@pytest.mark.property
def test_the_search_resumes_after_pauses_and_with_a_full_cache():
    rows = generate_baskets(5, 40, 9, 0.7)
    sets = tw.mine(rows, "maximal", min_count=4)
    with mock.patch.multiple(generation, _WORK_PER_CALL=50, _MAX_CACHED_SUBSETS=1):
        assert_same(tw.rules(sets), naive.list_rules(rows, to_count_dict(sets)))


def test_mlxtend_takes_the_itemsets_and_finds_the_same_rules():
    sets = tw.mine(generate_baskets(2, 200, 8, 0.5), min_count=10)
    actual = tw.rules(sets, min_confidence=0.61).to_pandas()
    reference = association_rules(sets.to_pandas(), min_threshold=0.61)
    both = actual.merge(reference, on=["antecedents", "consequents"])
    assert len(actual) == len(reference) == len(both) > 100
    for name in "support", "confidence", "lift", "leverage", "conviction":
        np.testing.assert_allclose(both[f"{name}_x"], both[f"{name}_y"], atol=1e-12)


def test_maximal_sets_lack_the_counts_of_their_parts():
    rules = tw.rules(tw.mine(parse_baskets("ab ab a"), "maximal", min_count=2))
    assert [(*rule[:2], rule.confidence) for rule in rules.sort()] == [
        (("b",), ("a",), 1),
        (("a",), ("b",), 2 / 3),
    ]


def test_a_confidence_that_equals_the_threshold_passes():
    sets = tw.mine(parse_baskets("ab " * 7 + "a " * 18), min_count=1)
    assert len(tw.rules(sets, min_confidence=0.28)) == 2


@pytest.mark.parametrize("rows", [parse_baskets("a b"), []])
def test_no_itemsets_give_no_rules(rows):
    rules = tw.rules(tw.mine(rows, min_count=2), drop_redundant=True)
    columns = ["antecedents", "consequents", *tw.Rule._fields[2:-1]]
    assert list(rules.to_pandas().columns) == rules.to_polars().columns == columns
    assert repr(rules).startswith("0 rules")


def test_a_long_set():
    sets = tw.mine([range(100)], "closed", min_count=1)
    for options, cause in ({}, "more than 20,000,000"), ({"min_lift": 1}, "too many splits"):
        with pytest.raises(tw.InputError, match=f"{cause}.*max_consequent_length"):
            tw.rules(sets, **options)
    assert not tw.rules(sets, min_lift=1.1)
    assert len(tw.rules(sets, max_consequent_length=2)) == 100 + math.comb(100, 2)


def test_the_limit_is_exact():
    sets = tw.mine(parse_baskets("abcde"), "closed", min_count=1)
    assert len(tw.rules(sets, max_results=30)) == 30
    with pytest.raises(tw.InputError, match="more than 29 rules"):
        tw.rules(sets, max_results=29)


@pytest.mark.parametrize("by", ["confidence", "count", "lift"])
def test_top_is_the_start_of_the_ranking(by):
    rules = tw.rules(tw.mine(generate_baskets(4, 12, 7, 0.6), min_count=1))
    for number in 1, 7, 40, 10**6:
        assert list(rules.top(number, by)) == list(rules.sort(by))[:number]


def test_sort_and_print():
    rules = tw.rules(tw.mine(parse_baskets("ab ab a c cd"), min_count=1))
    assert rules.sort("lift").lift.tolist() == sorted((rule.lift for rule in rules), reverse=True)
    printed = repr(rules).splitlines()[2].split()
    assert printed[:4] + printed[6:] == ["2", "40.0%", "100%", "1.67", "b", "->", "a"]


@pytest.mark.parametrize(
    "options",
    [
        {"min_confidence": 60},
        {"min_lift": -1},
        {"min_leverage": math.nan},
        {"consequent": "z"},
        {"antecedent": "a", "consequent": "a"},
        {"max_consequent_length": 0},
    ],
)
def test_an_invalid_option_is_named(options):
    with pytest.raises(tw.InputError, match=next(iter(options))):
        tw.rules(tw.mine(parse_baskets("ab"), min_count=1), **options)

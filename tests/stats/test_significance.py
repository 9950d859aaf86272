"""`significance_level`, for rules and itemsets."""

import math

import numpy as np
import pytest
from scipy import stats

import tilework as tw
from tests import naive, shared
from tests.unknown_cells import build_masked_data, draw_unknown_mask


def draw_categories(seed, n_rows=400):
    """Five attributes of two values. The second follows the first, and the fifth needs two."""
    rng = np.random.default_rng(seed)
    values = rng.random((n_rows, 5)) < 0.5
    values[:, 1] = values[:, 0] ^ (rng.random(n_rows) < 0.2)
    values[:, 4] = values[:, 2] & values[:, 3] ^ (rng.random(n_rows) < 0.1)
    return np.hstack([values, ~values])


def compute_tail(ones, given, left, right):
    given, left, right = (ones[:, list(items)].all(axis=1) for items in (given, left, right))
    both, left, right = (np.sum(given & each) for each in (left & right, left, right))
    return stats.hypergeom.sf(both - 1, given.sum(), left, right) if given.any() else 1


def compute_rule_p_value(ones, mask, rule):
    """Webb's test, with the correction that the manual states."""
    left, right = frozenset(rule.antecedent), rule.consequent
    known = ones[~mask[:, [*left, *right]].any(axis=1)]
    tail = max(compute_tail(known, left - part, part, right) for part in naive.list_subsets(left))
    weight = math.comb(10, len(left)) * math.comb(10 - len(left), len(right))
    return tail * weight * 2 ** (len(left) + len(right))


@pytest.mark.property
@pytest.mark.parametrize(("seed", "unknown_fraction"), [(0, 0), (1, 0), (2, 0.1)])
def test_rules_match_a_naive_test(seed, unknown_fraction):
    ones = draw_categories(seed)
    mask = draw_unknown_mask("scattered", ones.shape, np.random.default_rng(seed), unknown_fraction)
    sets = tw.mine(build_masked_data(ones, mask), min_count=25, max_length=4)
    p_values = {rule[:2]: compute_rule_p_value(ones, mask, rule) for rule in tw.rules(sets)[::3]}
    expected = {sides: p for sides, p in p_values.items() if p <= 0.05}
    actual = {
        rule[:2]: rule.p_value
        for rule in tw.rules(sets, significance_level=0.05)
        if rule[:2] in p_values
    }
    assert any(len(left) > 1 for left, _ in actual)
    if unknown_fraction:  # Row lengths vary, so there is a second test to pass.
        assert all(p >= 0.999 * expected[sides] for sides, p in actual.items())
        assert len(actual) > 0.8 * len(expected)
    else:
        assert actual == pytest.approx(expected, rel=1e-4)


@pytest.mark.property
def test_itemsets_match_a_naive_test():
    ones = draw_categories(0)
    sets, expected = tw.mine(ones, min_count=20, min_length=2), {}
    for items, _ in sets:
        parts = naive.list_subsets(items)[:-1]
        tail = max(compute_tail(ones, (), part, set(items) - part) for part in parts)
        expected[items] = tail * math.comb(10, len(items)) * 2 ** (len(items) - 1)
    kept = sets.filter(significance_level=0.05)
    actual = dict(zip(dict(kept), kept.p_value, strict=True))
    assert actual == pytest.approx({k: p for k, p in expected.items() if p <= 0.05}, rel=1e-4)
    assert {(0, 1), (2, 3, 4)} <= actual.keys()
    assert "p_value" in kept.to_pandas().columns
    assert "p_value" in str(kept.sort("surprise")[:2])


@pytest.mark.interpreted
def test_only_the_planted_pair_is_not_explained_by_row_lengths():
    rng = np.random.default_rng(0)
    cells = rng.random((1000, 30)) < np.where(rng.random((1000, 1)) < 0.15, 0.6, 0.03)
    cells[:80, :2] = True
    sets = tw.mine(cells, min_count=50, max_length=3, exclude=range(5, 30))
    assert tw.rules(sets).lift.min() > 1.5
    assert sorted(rule[:2] for rule in tw.rules(sets, significance_level=0.05)) == [
        ((0,), (1,)),
        ((1,), (0,)),
    ]
    assert list(dict(sets.filter(significance_level=0.05))) == [(0, 1)]


def test_result_does_not_depend_on_filters_or_weights():
    ones = draw_categories(3)

    def get_p_values(rules):
        return {rule[:2]: rule.p_value for rule in rules}

    sets = tw.mine(ones, min_count=20)
    expected = get_p_values(tw.rules(sets, significance_level=0.05))
    weighted = tw.mine(ones, min_count=20_000, weights=[1000] * len(ones))
    assert get_p_values(tw.rules(weighted, significance_level=0.05)) == expected
    assert get_p_values(tw.rules(sets).filter(significance_level=0.05)) == expected
    subset = get_p_values(
        tw.rules(tw.mine(ones, "maximal", min_count=20), significance_level=0.05, consequent=4)
    )
    assert subset.items() <= expected.items()


def test_empty_results_and_invalid_levels():
    assert len(tw.rules(tw.mine([], min_count=1), significance_level=0.05)) == 0
    assert len(tw.mine([["a", "b"]], min_count=1).filter(significance_level=0.05)) == 0
    for level in 0, 5, "0.05":
        with pytest.raises(tw.InputError, match="significance_level"):
            tw.mine([["a"]], min_count=1).filter(significance_level=level)


def test_surprise_of_a_rule_has_the_sign_of_its_association():
    rules = tw.rules(tw.mine(draw_categories(0), min_count=10, max_length=3))
    assert (rules.surprise[rules.lift < 0.7] < 0).all()
    assert (rules.surprise[rules.lift > 1.4] > 0).all()


@shared.requires_data
@pytest.mark.parametrize("name", ["real/groceries.csv", "fimi/chess.dat"])
def test_shuffled_data_is_calibrated(name):
    data, surprises = shared.read_dataset(name), []
    data = data.select_items(np.argsort(np.argsort(-data.matrix.sum(axis=0))) < 40)
    for seed in range(3):
        sets = tw.mine(data.shuffled(seed), min_count=1, min_length=2, max_length=3)
        surprises.append(sets.surprise[sets.expected >= 5])
        assert len(tw.rules(sets, significance_level=0.01)) == 0
    assert 0.9 < np.concatenate(surprises).std() < 1.1


@shared.requires_data
def test_groceries_come_down_to_a_short_list():
    sets = tw.mine(shared.read_dataset("real/groceries.csv"), min_support=0.001)
    rules = tw.rules(sets, significance_level=0.05)
    assert 50 < len(rules) < 200
    assert (("ham",), ("processed cheese",)) in [rule[:2] for rule in rules]


@pytest.mark.parametrize("item_count", [4, 8, 16])
def test_shuffled_data_with_few_items_gives_no_finding(item_count):
    rng = np.random.default_rng(0)
    data = tw.as_transactions(rng.random((3000, item_count)) < rng.beta(1, 2, (3000, 1))).shuffled()
    sets = tw.mine(data, min_support=0.001, max_length=None if item_count < 16 else 3)
    assert len(tw.rules(sets, significance_level=0.05)) == 0
    assert len(sets.filter(significance_level=0.01)) == 0
    assert tw.score_pairs(data)[0].q_value > 0.01

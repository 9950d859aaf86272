"""Itemsets and rules of data with unknown cells, against a naive dense version."""

import pickle
from fractions import Fraction
from unittest import mock

import numpy as np
import polars as pl
import pytest

import tilework as tw
from tests import naive
from tests.mining.rules.test_rules import assert_same
from tests.mining.test_mine import KINDS, to_count_dict
from tests.unknown_cells import UNKNOWN_LAYOUTS, build_masked_data, draw_unknown_mask
from tilework.mining.counting import itemset_counts
from tilework.mining.rules import generation

THRESHOLDS = [
    {},
    {"confidence": "0.6"},
    {"lift": "1.2"},
    {"leverage": "0.02", "conviction": "1.1"},
    {"support": "0.25", "confidence": "0.3"},
    {"count": "5"},
]


def generate_case(layout, seed):
    """Data whose size varies around that of a bitmap word, and for odd seeds its weights."""
    rng = np.random.default_rng(seed)
    shape = [12, 63, 64, 130][seed // 2 % 4], 6
    ones = rng.random(shape) < rng.uniform(0.3, 1, (shape[0], 1))
    weights = rng.integers(0, 4, shape[0]).tolist() if seed % 2 else None
    return build_masked_data(ones, draw_unknown_mask(layout, shape, rng)), weights


def list_naive_rules(data, sets, weights):
    """Each itemset's rules, from only the rows in which all of its items are known."""
    ones, unknown, rules = data.matrix.toarray(), data.unknown_matrix.toarray(), {}
    for itemset in to_count_dict(sets):
        known_rows = np.flatnonzero(~unknown[:, list(itemset)].any(axis=1))
        rows = [np.flatnonzero(ones[row]).tolist() for row in known_rows]
        rules |= naive.list_rules(rows, [itemset], weights and [weights[row] for row in known_rows])
    return rules


@pytest.mark.property
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_counts_are_of_rows_known_to_contain_the_set(kind, seed):
    data, weights = generate_case("mixed", seed)
    rows = [np.flatnonzero(row).tolist() for row in data.matrix.toarray()]
    expected = naive.mine(rows, kind, 2, weights)
    sets = tw.mine(data, kind, min_count=2, weights=weights)
    assert to_count_dict(sets) == expected
    assert tw.count_itemsets(data, kind, min_count=2, weights=weights) == len(expected)
    assert tw.count(data, sets, weights=weights).tolist() == sets.counts.tolist()
    assert sets.supports.tolist() == (sets.counts / sum(weights or [len(data)])).tolist()
    assert tw.rows_with(data, [0, 1]).tolist() == [
        index for index, row in enumerate(rows) if {0, 1} <= set(row)
    ]
    for result in sets.filter(min_length=2).top(3), tw.rules(sets).top(3):
        assert (result.data.unknown_matrix != data.unknown_matrix).nnz == 0


@pytest.mark.property
@pytest.mark.parametrize("layout", UNKNOWN_LAYOUTS)
@pytest.mark.parametrize("seed", range(9))
def test_rules_agree_with_naive(layout, seed):
    data, weights = generate_case(layout, seed)
    sets = tw.mine(data, KINDS[seed % 3], min_count=2, weights=weights)
    all_rules = list_naive_rules(data, sets, weights)
    assert all_rules
    for thresholds in THRESHOLDS:
        expected = {
            sides: measures
            for sides, measures in all_rules.items()
            if all(measures[name] >= Fraction(value) for name, value in thresholds.items())
        }
        options = {
            f"min_{name}": int(value) if name == "count" else float(value)
            for name, value in thresholds.items()
        }
        assert_same(tw.rules(sets, **options), expected)
        assert_same(tw.rules(sets).filter(**options), expected)
        irredundant = tw.rules(sets, **options, drop_redundant=True)
        assert_same(irredundant, naive.drop_redundant_rules(expected))
    assert_same(
        tw.rules(sets, consequent=[0], max_consequent_length=1),
        {sides: measures for sides, measures in all_rules.items() if sides[1] == {0}},
    )


@pytest.mark.property
def test_rules_with_sparse_bitmaps_pauses_and_a_full_cache():
    rng = np.random.default_rng(0)
    ones = rng.random((5000, 5)) < [0.9, 0.9, 0.5, 0.02, 0.004]
    data = build_masked_data(ones, rng.random(ones.shape) < [0.0004, 0.004, 0.3, 0, 0.3])
    sets = tw.mine(data, min_count=2, max_length=3)
    with (
        mock.patch.multiple(generation, _WORK_PER_CALL=50, _MAX_CACHED_SUBSETS=1),
        mock.patch.object(itemset_counts, "_WORDS_PER_CALL", 1000),
    ):
        assert_same(tw.rules(sets), list_naive_rules(data, sets, None))


@pytest.mark.interpreted
def test_an_itemset_with_few_known_rows_is_not_pruned():
    """Over all 100 rows, its support and the bound on its leverage would be only 0.02."""
    ones, mask = np.zeros((2, 100, 2), bool)
    ones[:2], ones[50:, 0], mask[4:, 1] = True, True, True
    sets = tw.mine(build_masked_data(ones, mask), min_count=1)
    rules = tw.rules(sets, min_support=0.5, min_leverage=0.25, min_confidence=1)
    assert [rule[2:7] for rule in rules] == [(2, 0.5, 1, 2, 0.25)] * 2
    assert rules.known_counts.tolist() == [4, 4]
    assert repr(rules).splitlines()[2].split()[:4] == ["2", "50.0%", "100%", "2.00"]
    with pytest.raises(tw.InputError, match="one threshold"):
        tw.rules(sets, min_support=0.5, min_count=1)
    with pytest.raises(tw.InputError, match="must be a fraction"):
        rules.filter(min_support=2)


def test_independent_genes_have_a_lift_of_one_when_half_of_the_samples_are_unassayed():
    ones, mask = np.random.default_rng(0).random((8000, 2)) < 0.3, np.zeros((8000, 2), bool)
    mask[4000:] = True
    data = build_masked_data(ones, mask)
    assert tw.rules(tw.mine(data, min_count=1)).lift == pytest.approx([1, 1], abs=0.1)
    unknown_as_zeros = tw.rules(tw.mine(data.matrix, min_count=1))
    assert unknown_as_zeros.lift == pytest.approx([2, 2], abs=0.2)
    assert unknown_as_zeros.known_counts.tolist() == [8000, 8000]


def test_sorting_saving_and_copying_use_the_known_rows(tmp_path):
    rules = tw.rules(tw.mine(generate_case("blocks", 6)[0], min_count=2))
    by_support = rules.sort("support")
    assert by_support.supports.tolist() == sorted(rules.counts / rules.known_counts, reverse=True)
    assert by_support.counts.tolist() != rules.sort("count").counts.tolist()
    assert list(rules.top(7, "support")) == list(by_support[:7])
    assert list(pickle.loads(pickle.dumps(rules))) == list(rules)
    saved = pl.read_parquet(rules.save(tmp_path / "rules.parquet")[0])
    assert saved.select(tw.Rule._fields[2:-1]).rows() == [rule[2:-1] for rule in rules]

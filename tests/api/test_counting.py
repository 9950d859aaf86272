"""`count` and `rows_with` take results, and their elements, as itemsets."""

import pytest

import tilework as tw
from tests import naive
from tests.examples import generate_baskets

TRAINING_ROWS, TEST_ROWS = generate_baskets(0, 30, 5, 0.5), generate_baskets(1, 40, 6, 0.5)


@pytest.mark.parametrize("convert", [lambda results: results, list, tuple, iter])
def test_rules_and_itemsets_are_counted_in_other_data(convert):
    sets = tw.mine(TRAINING_ROWS, min_count=3)
    rules = tw.rules(sets)
    expected = [naive.count_rows(TEST_ROWS, rule.antecedent + rule.consequent) for rule in rules]
    assert any(expected)
    assert tw.count(TEST_ROWS, convert(rules)).tolist() == expected
    expected = [naive.count_rows(TEST_ROWS, items) for items, _ in sets]
    assert tw.count(TEST_ROWS, convert(sets)).tolist() == expected


def test_a_single_result_is_one_itemset():
    sets = tw.mine(TRAINING_ROWS, top=1, min_length=2)
    expected = [index for index, row in enumerate(TEST_ROWS) if set(sets[0][0]) <= set(row)]
    assert expected
    for result in sets[0], tw.rules(sets)[0]:
        assert tw.count(TEST_ROWS, result).tolist() == [len(expected)]
        assert tw.rows_with(TEST_ROWS, result).tolist() == expected


def test_other_results_are_refused():
    sets, summary = tw.mine(TRAINING_ROWS, min_count=3), tw.hyper(TRAINING_ROWS)
    frames = [frame for r in (sets, tw.rules(sets)) for frame in (r.to_pandas(), r.to_polars())]
    for itemsets in *frames, summary, list(summary):
        with pytest.raises(tw.InputError, match="`itemsets`"):
            tw.count(TEST_ROWS, itemsets)

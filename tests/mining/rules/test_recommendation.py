"""`Rules.recommend_items`."""

import numpy as np
import pytest

import tilework as tw
from tests.examples import generate_baskets, parse_baskets


def score_items(rules, rows, basket):
    """The score that the manual defines, for each item that the basket lacks."""
    supports = {item: np.mean([item in row for row in rows]) for item in set().union(*rows)}
    scores, effects = dict(supports), dict.fromkeys(supports, 0)
    for rule in rules:
        for item in rule.consequent if basket >= set(rule.antecedent) else ():
            score = (rule.count + 20 * supports[item]) / (rule.count / rule.confidence + 20)
            scores[item] = max(scores[item], score)
            if len(rule.antecedent + rule.consequent) == 2:
                effects[item] += (score - supports[item]) / len(basket)
    return {item: scores[item] + effects[item] for item in scores.keys() - basket}


@pytest.mark.property
@pytest.mark.interpreted
@pytest.mark.parametrize(("seed", "n_items", "density"), [(0, 6, 0.5), (1, 12, 0.2), (2, 3, 0.5)])
def test_scores_match_a_naive_search(seed, n_items, density):
    rows, baskets = (generate_baskets(seed + n, n, n_items, density) for n in (80, 15))
    rules = tw.rules(tw.mine(rows, min_count=2, max_length=3))
    listed, records = list(rules), list(rules.recommend_items(baskets, 3))
    for row, basket in enumerate(baskets):
        expected, actual = score_items(listed, rows, basket), [x for x in records if x.row == row]
        assert [x.score for x in actual] == pytest.approx(sorted(expected.values())[::-1][:3])
        for rank, record in enumerate(actual, 1):
            assert (record.rank, record.score) == (rank, pytest.approx(expected[record.item]))
            if record.rule >= 0:
                rule = listed[record.rule]
                assert (record.antecedent, record.confidence) == (rule.antecedent, rule.confidence)
                assert record.item in rule.consequent
                assert basket >= set(rule.antecedent)


def test_popular_items_serve_baskets_without_a_rule(caplog):
    rules = tw.rules(tw.mine(parse_baskets("ab ab ab c c c c d"), min_count=2))
    records = rules.recommend_items({"ann": ["a"], "bob": ["new"], "cy": []}, n_items=1)
    assert [(x.row_name, x.item, x.antecedent) for x in records] == [
        ("ann", "b", ("a",)),
        ("bob", "c", ()),
        ("cy", "c", ()),
    ]
    assert "lacks 1 item of the baskets: 'new'" in caplog.text
    assert len(rules[:0].recommend_items([["a"]], 10)) == 3
    assert len(rules.recommend_items([])) == 0
    with pytest.raises(tw.InputError, match="n_items"):
        rules.recommend_items([["a"]], 0)


def test_any_of_lists_select_rules():
    sets = tw.mine(generate_baskets(0, 60, 6, 0.5), min_count=3)
    expected = [
        rule
        for rule in tw.rules(sets)
        if {0, 1} & set(rule.antecedent) and {1, 4} & set(rule.consequent)
    ]
    options = {"any_antecedent": [0, 1], "any_consequent": [1, 4]}
    assert expected
    assert list(tw.rules(sets, **options)) == list(tw.rules(sets).filter(**options)) == expected

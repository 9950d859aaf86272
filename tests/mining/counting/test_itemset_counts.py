"""Counts of given itemsets, against recounts."""

from itertools import combinations
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import tilework as tw
from tests import naive
from tests.examples import parse_baskets, small_baskets, tall_baskets
from tilework.mining.counting import itemset_counts


@pytest.mark.property
@given(rows=small_baskets() | tall_baskets(), itemsets=small_baskets(8, 8))
def test_any_itemsets_in_any_data(rows, itemsets):
    weights = [row % 4 for row in range(len(rows))]
    assert tw.count(rows, itemsets).tolist() == [naive.count_rows(rows, s) for s in itemsets]
    weighted = tw.count(rows, itemsets, weights=weights)
    assert weighted.tolist() == [naive.count_rows(rows, s, weights) for s in itemsets]
    for itemset in itemsets:
        row_indices = [row for row, items in enumerate(rows) if itemset <= items]
        assert tw.rows_with(rows, itemset).tolist() == row_indices


def test_mined_sets_are_matched_to_other_data_by_label(caplog):
    sets = tw.mine(parse_baskets("bc bc d"), "closed", min_count=1).sort()
    assert tw.count(parse_baskets("abc c abc abc"), sets).tolist() == [3, 0]
    assert tw.count(parse_baskets("abc c abc abc"), list(sets)).tolist() == [3, 0]
    assert "No row contains 'd'" in caplog.text


@pytest.mark.property
def test_sets_that_share_a_rare_item_are_counted_in_its_rows(monkeypatch):
    monkeypatch.setattr(itemset_counts, "_MIN_WORK_FOR_PREFIX_GROUPS", 0)
    data, weights = tw.datasets.skewed_baskets(3000, 800, skew=1.3), np.arange(3000) % 4
    pairs = map(list, combinations(range(0, 800, 8), 2))
    sets = [[], [799], [5, 819], *pairs, *([0, 1, item] for item in range(2, 800))]
    cells = np.c_[data.matrix.toarray(), np.zeros((3000, 20), bool)]
    expected = [weights[cells[:, items].all(axis=1)].sum() for items in sets]
    with mock.patch.object(
        itemset_counts, "_add_counts", wraps=itemset_counts._add_counts
    ) as add_counts:
        assert tw.count(data, sets, weights=weights).tolist() == expected
    assert 0 < len(add_counts.call_args.args[1]) < len(sets) / 2
    assert tw.count(data, sets).tolist() == [cells[:, items].all(axis=1).sum() for items in sets]


@pytest.mark.property
@pytest.mark.parametrize("repeats", [1, 20])
def test_many_sets_are_counted_in_long_and_duplicate_rows(monkeypatch, repeats):
    monkeypatch.setattr(itemset_counts, "_MIN_WORK_FOR_PREFIX_GROUPS", 0)
    random = np.random.default_rng(0)
    by_item = np.c_[random.random((600, 20_000)) < 0.003, random.random((600, 3)) < 0.7]
    data = sparse.vstack([sparse.csr_array(by_item.T)] * repeats)
    weights = random.integers(0, 4, (repeats, by_item.shape[1]))
    sets = [random.choice(600, 2 + size % 2, replace=False).tolist() for size in range(5000)]
    row_indices = [np.flatnonzero(by_item[items].all(axis=0)) for items in sets]
    with mock.patch.object(
        itemset_counts, "_add_counts", wraps=itemset_counts._add_counts
    ) as add_counts:
        assert tw.count(data, sets).tolist() == [repeats * len(rows) for rows in row_indices]
    assert len(add_counts.call_args.args[1]) < len(sets) / 2
    expected = [weights[:, rows].sum() for rows in row_indices]
    assert tw.count(data, sets, weights=weights.ravel()).tolist() == expected


def test_counts_add_up_over_blocks_of_rows(monkeypatch):
    monkeypatch.setattr(itemset_counts, "_MIN_BLOCK_ROWS", 700)
    cells, weights = np.random.default_rng(0).random((5000, 6)) < 0.6, np.arange(5000) % 3
    sets = [list(items) for items in combinations(range(6), 3)]
    expected = [weights[cells[:, items].all(axis=1)].sum() for items in sets]
    with mock.patch.object(
        itemset_counts, "_add_counts", wraps=itemset_counts._add_counts
    ) as add_counts:
        assert tw.count(cells, sets, weights=weights).tolist() == expected
    assert add_counts.call_count == 7

"""Merged rows and item counts agree with a dense recount, for any number of parts."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests.examples import generate_baskets, small_baskets, tall_baskets
from tilework.mining.preprocessing.row_merging import merge_rows
from tilework.mining.preprocessing.row_records import BLOCK_LENGTH, HEADER_LENGTH
from tilework.mining.preprocessing.weighted_rows import WeightedRows


def decode_record(records, row):
    record = records[BLOCK_LENGTH * row :]
    low, high, length = record[:HEADER_LENGTH].tolist()
    return tuple(record[HEADER_LENGTH:][:length].tolist()), low + 2**32 * high


def assert_merge_matches_recount(baskets, n_parts, seed):
    matrix, rng = tw.as_transactions(baskets).matrix, np.random.default_rng(seed)
    dense, weights = matrix.toarray(), rng.choice([0, 1, 1, 1, 10**12], matrix.shape[0])
    columns = np.flatnonzero(rng.random(matrix.shape[1]) < 0.8)
    source = WeightedRows.from_matrix(matrix, weights, threads=2)._replace(n_parts=n_parts)
    assert source.count_items().tolist() == (weights @ dense).tolist()

    expected = Counter()
    for row, weight in zip(dense[:, columns], weights, strict=True):
        if weight and row.any():
            expected[tuple(np.flatnonzero(row).tolist())] += weight
    records, rows, rows_by_item = merge_rows(source, columns)
    decoded = {row: decode_record(records, row) for row in rows.tolist()}
    assert sorted(decoded.values()) == sorted(expected.items())
    assert [row_list.tolist() for row_list in rows_by_item.split_lists()] == [
        [row for row, (items, _) in sorted(decoded.items()) if item in items]
        for item in range(len(columns))
    ]


@pytest.mark.property
@given(small_baskets(12, 7) | tall_baskets(), st.integers(1, 7), st.integers(0, 99))
def test_any_number_of_parts_agrees_with_a_recount(baskets, n_parts, seed):
    assert_merge_matches_recount(baskets, n_parts, seed)


@pytest.mark.property
@pytest.mark.parametrize("n_parts", [1, 5])
def test_long_rows_among_short_and_empty_ones(n_parts):
    long_rows = [list(range(length)) for length in (300, 400, 2048, 4096, 4500)]
    baskets = [[], *long_rows, *generate_baskets(1, 30, 8, 0.3), [], *long_rows, []]
    assert_merge_matches_recount(baskets, n_parts, seed=n_parts)

"""Itemsets as one table: indexing, sorting, printing and saving."""

import numpy as np
import polars as pl
import pytest

import tilework as tw
from tests import naive
from tests.examples import generate_baskets


@pytest.fixture
def sets():
    return tw.mine(generate_baskets(1, 50, 6, 0.5), min_count=3)


def test_indexing(sets):
    listed = list(sets)
    assert (sets[0], sets[-1], sets[np.int64(2)]) == (listed[0], listed[-1], listed[2])
    assert list(sets[5:1:-2]) == listed[5:1:-2]
    assert list(sets[[3, 0]]) == [listed[3], listed[0]]
    assert list(sets[sets.lengths == 2]) == [pair for pair in listed if len(pair[0]) == 2]
    assert list(sets.filter(min_support=0.2)) == [pair for pair in listed if pair[1] >= 10]
    assert list(sets[[]]) == []
    with pytest.raises(IndexError):
        sets[len(sets)]
    with pytest.raises(tw.InputError, match="to_pandas"):
        sets["count"]


def test_sorting(sets):
    assert list(sets.sort()) == naive.rank_itemsets(dict(sets))
    by_length = sets.sort("length", descending=False)
    assert list(by_length) == sorted(sets, key=lambda pair: (len(pair[0]), pair[0]))
    longest = sets.sort("length")
    assert repr(longest).splitlines()[2].endswith(", ".join(map(str, longest[0][0])))


def test_the_order_does_not_depend_on_that_of_the_rows():
    rows = generate_baskets(1, 500, 12, 0.4)
    assert list(tw.mine(rows, min_count=9)) == list(tw.mine(rows[::-1], min_count=9, threads=1))


def test_the_printout_follows_filters_and_slices(sets):
    assert "in at least 10 of 50 rows" in repr(sets.filter(min_count=10))
    assert repr(sets[::-1]).splitlines()[2].split()[0] == str(sets[-1][1])


def test_saving(sets, tmp_path):
    assert sets.save(tmp_path / "sets.parquet") == [tmp_path / "sets.parquet"]
    assert pl.read_parquet(tmp_path / "sets.parquet").equals(sets.to_polars())
    with pytest.raises(tw.InputError, match=r"\.csv or \.parquet"):
        sets.save(tmp_path / "sets.doc")

"""Slices of `Transactions`, and its frames."""

import numpy as np
import pandas as pd
import pytest

import tilework as tw
from tests.naive import get_baskets
from tests.unknown_cells import build_masked_data

DATA = tw.as_transactions({"ann": ["a", "b"], "bob": ["b"], "cy": ["c", "a"]})


@pytest.mark.parametrize(
    "rows",
    [
        [0, 2],
        [0, -1],
        np.array([0, 2]),
        slice(0, None, 2),
        ["ann", "cy"],
        np.array([True, False, True]),
        {"bob": False, "cy": True, "ann": True},
        pd.Series({"bob": False, "cy": True, "ann": True}),
    ],
)
def test_select_rows(rows):
    selected = DATA.select_rows(rows)
    assert (list(selected.row_labels), selected.item_labels) == (["ann", "cy"], DATA.item_labels)
    assert get_baskets(selected) == [{"a", "b"}, {"a", "c"}]


def test_a_pandas_index_selects_by_label():
    data = tw.as_transactions({2: ["a"], 1: ["b"], 0: ["c"]})
    assert get_baskets(data.select_rows(pd.Index([2]))) == [{"a"}]
    assert get_baskets(data.select_rows([2])) == [{"c"}]


def test_select_items():
    selected = DATA.select_items(["c", "a"])
    assert (list(selected.item_labels), get_baskets(selected)) == (
        ["c", "a"],
        [{"a"}, set(), {"a", "c"}],
    )
    assert get_baskets(DATA.select_items("b")) == [{"b"}, {"b"}, set()]
    assert get_baskets(tw.as_transactions([[7, 1], [0]]).select_items([7])) == [{7}, set()]
    assert DATA.select_items([]).select_rows([]).shape == (0, 0)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([3], "beyond the 3 rows"),
        (["dee"], "lacks: 'dee'"),
        ([True], "mask of 1"),
        ([1, 0, 1], "as Booleans"),
        (slice("ann", "bob"), "slice of positions"),
    ],
)
def test_errors(rows, message):
    with pytest.raises(tw.InputError, match=message):
        DATA.select_rows(rows)


def test_frames_hold_the_cells():
    assert DATA.to_pandas().loc["cy"].to_dict() == {"a": True, "b": False, "c": True}
    assert get_baskets(tw.as_transactions(DATA.to_pandas())) == get_baskets(DATA)
    assert DATA.to_polars().row(1, named=True) == {
        "row_name": "bob",
        "a": False,
        "b": True,
        "c": False,
    }


def test_unknown_cells_follow_slices_and_become_nulls():
    data = build_masked_data(np.eye(3, dtype=bool), np.eye(3, k=1, dtype=bool))
    selected = data.select_rows([1, 0]).select_items([2, 0])
    assert selected.unknown_matrix.toarray().tolist() == [[True, False], [False, False]]
    assert selected.to_pandas().isna().to_numpy().tolist() == [[True, False], [False, False]]
    assert data.to_polars().rows()[0] == (True, None, False)

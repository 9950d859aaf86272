"""Numeric columns of categories."""

import numpy as np
import pandas as pd
import pytest

import tilework as tw
from tests.naive import get_baskets

AGES = list(range(20, 60))
FRAME = pd.DataFrame({"rooms": [1, 2] * 20, "age": AGES, "town": ["a", "b", "c", "d"] * 10})


def count_items(data):
    return dict(zip(data.item_labels, data.matrix.sum(axis=0).tolist(), strict=True))


def test_many_numbers_need_a_choice():
    with pytest.raises(tw.InputError, match=r"age; pass `bins=4.*bins=False"):
        tw.as_transactions(FRAME, layout="categories")
    assert tw.as_transactions(FRAME, layout="categories", bins=False).shape == (40, 46)


def test_quantile_bins_have_equal_counts_and_ascend():
    counts = count_items(tw.as_transactions(FRAME, bins=4))
    labels = ["age=under 30", "age=30 to under 40", "age=40 to under 50", "age=50 or more"]
    assert list(counts.items())[2:6] == [(label, 10) for label in labels]
    assert (counts["rooms=1"], counts["town=a"]) == (20, 10)


def test_edges_by_column():
    data = tw.as_transactions(FRAME[["age", "town"]], bins={"Age": [21, 58.5]})
    counts = count_items(data)
    assert [counts[f"age={x}"] for x in ("under 21", "21 to under 58.5", "58.5 or more")] == [
        1,
        38,
        1,
    ]


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
def test_files_give_the_bins_of_their_frame(tmp_path, separator, decimal):
    frame = FRAME.assign(age=np.r_[np.nan, np.array(AGES[1:]) / 4 - 7])
    frame.to_csv(tmp_path / "a.csv", sep=separator, decimal=decimal, index=False)
    baskets = get_baskets(tw.read(tmp_path / "a.csv", bins=3))
    assert baskets == get_baskets(tw.as_transactions(frame, bins=3))
    assert baskets[:2] == [{"rooms=1", "town=a"}, {"age=under 1.5", "rooms=2", "town=b"}]


def test_a_dominant_value_still_gives_two_bins():
    counts = count_items(
        tw.as_transactions(pd.DataFrame({"x": [0] * 90 + list(range(1, 11))}), bins=4)
    )
    assert counts == {"x=under 1": 90, "x=1 or more": 10}


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        (1, "2 or more"),
        ({"town": 2}, "has text"),
        ({"size": 2}, "columns rooms, age"),
        ({"age": [3, 2]}, "ascending"),
    ],
)
def test_errors(bins, message):
    with pytest.raises(tw.InputError, match=message):
        tw.as_transactions(FRAME, bins=bins)


def test_a_first_column_is_cut_unless_it_is_named_as_an_identifier():
    assert tw.as_transactions(FRAME[["age", "town"]], bins=2).bin_edges == {"age": (40,)}
    assert (
        tw.as_transactions(FRAME[["age", "town"]].rename(columns={"age": "id"}), bins=2).bin_edges
        == {}
    )


def test_a_censored_value_stays_an_item_and_edges_are_round():
    values = ["<20", *np.linspace(20.123456, 80.654321, 40).astype(str)]
    counts = count_items(tw.as_transactions(pd.DataFrame({"age": values}), bins=2, row=False))
    assert counts == {"age=under 50": 20, "age=50 or more": 20, "age=<20": 1}


def test_new_rows_are_cut_at_the_training_edges():
    train = tw.as_transactions(FRAME, bins=2).select_rows(slice(5, None))
    rules = tw.rules(tw.mine(train, min_count=2))
    assert "age=40 or more" not in [each.item for each in rules.recommend_items(FRAME[-5:], 99)]
    with pytest.raises(tw.InputError, match="cut the column 'age' at different numbers"):
        rules.recommend_items(tw.as_transactions(FRAME[-5:], bins=2))

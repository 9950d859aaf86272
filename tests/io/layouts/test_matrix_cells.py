"""Which cells of a matrix are ones, and which rows and columns are totals."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tilework as tw
from tests.naive import get_baskets

EXPECTED = [{"a"}, {"b", "c"}, set(), {"a", "c"}]


def write_matrix(one, zero):
    rows = ([one if item in basket else zero for item in "abc"] for basket in EXPECTED)
    return pd.DataFrame(rows, pd.Index(list("pqrs"), name="wer"), list("abc")).to_csv(sep=";")


@pytest.mark.parametrize(
    ("one", "zero"),
    [
        *[("ja", "nein"), ("Yes", "NO"), ("Y", "N"), ("T", "F"), ("oui", "non"), ("WAHR", "")],
        *[("x", ""), ("MUT", ""), ("✓", ""), ("2,5", "0,0"), ("1.200,50", "0"), ("$3", "$0")],
    ],
)
def test_values_that_need_no_option(read_data, one, zero):
    assert get_baskets(read_data(write_matrix(one, zero), layout="matrix")) == EXPECTED


@pytest.mark.parametrize(
    ("one", "zero"), [("MUT", "WT"), ("1", "-1"), ("x", "0"), ("tak", "nie"), ("Y", "U")]
)
def test_other_values_need_present(read_data, one, zero):
    content = write_matrix(one, zero)
    frame = pd.read_csv(io.StringIO(content), sep=";")
    with pytest.raises(tw.InputError, match=r"may or may not be a one.*`present`"):
        read_data(content, layout="matrix")
    with pytest.raises(tw.InputError, match="`present`"):
        tw.as_transactions(frame, layout="matrix")
    for data in read_data(content, present=one.lower()), tw.as_transactions(frame, present=[one]):
        assert (data.row_labels, get_baskets(data)) == (tuple("pqrs"), EXPECTED)


def test_a_word_for_absence_is_no_mark(read_data):
    with pytest.raises(tw.InputError, match="'WT'"):
        read_data("id,a,b\np,MUT,\nq,,WT\n", layout="matrix")
    assert read_data("id,a,b\np,Missense,\nq,,Nonsense\n", layout="matrix").n_ones == 2


def test_a_first_column_of_values_does_not_name_the_rows(read_data):
    data = read_data("KIT,ALK\nMUT,WT\nWT,MUT\nWT,WT\n", present="MUT")
    assert get_baskets(data) == [{"KIT"}, {"ALK"}, set()]


def test_min_value(read_data):
    assert get_baskets(read_data(write_matrix("4", "3,5"), min_value=4)) == EXPECTED
    assert get_baskets(read_data(write_matrix("0", "-2"), min_value=0)) == EXPECTED
    assert get_baskets(read_data(write_matrix("4", "NA"), min_value=4, missing="NA")) == EXPECTED


@pytest.mark.parametrize(
    ("one", "options", "message"),
    [
        ("high", {"min_value": 1}, "cannot compare"),
        ("1,200", {"min_value": 5}, "thousands or decimals"),
        ("MUT", {"present": "MTU"}, "only the values '0', 'MUT'"),
        ("1", {"present": 1, "min_value": 1}, "only one"),
        ("1", {"min_value": "1"}, "`min_value` must be a number"),
        ("1", {"present": 1, "layout": "categories"}, "cells of a matrix"),
    ],
)
def test_option_errors(read_data, one, options, message):
    with pytest.raises(tw.InputError, match=message):
        read_data(write_matrix(one, "0"), **options)


@pytest.mark.parametrize("convert", [np.array, np.ma.array, sparse.csr_array, sparse.coo_matrix])
def test_negative_numbers_in_arrays(convert):
    matrix = convert(np.array([[1, -1, 0], [-1, 3, 1]]))
    with pytest.raises(tw.InputError, match=r"has -1.*`min_value`"):
        tw.as_transactions(matrix)
    assert get_baskets(tw.as_transactions(matrix, min_value=1)) == [{0}, {1, 2}]
    assert get_baskets(tw.as_transactions(matrix, present=[-1, 3])) == [{1}, {0, 1}]
    assert tw.as_transactions(matrix != 0).n_ones == 5


def test_the_zeros_of_a_sparse_matrix_cannot_be_ones():
    with pytest.raises(tw.InputError, match="sparse"):
        tw.as_transactions(sparse.eye_array(3), min_value=0)


def test_amounts_in_dicts():
    amounts = {"p": {"a": "yes", "b": "no"}, "q": {"b": -1}}
    with pytest.raises(tw.InputError, match="has -1"):
        tw.as_transactions(amounts)
    assert get_baskets(tw.as_transactions(amounts, min_value=1)) == [{"a"}, set()]


@pytest.mark.parametrize("name", ["All", "Σ", "Razem", "Grand Total"])
@pytest.mark.parametrize("scale", [1, 2.5])
@pytest.mark.parametrize("margins", ["both", "row", "column", "first"])
def test_totals_under_any_name(read_data, name, scale, margins):
    frame = pd.read_csv(io.StringIO(write_matrix(scale, 0)), sep=";", index_col=0)
    if margins != "row":
        frame.insert(0 if margins == "first" else 3, name, frame.sum(axis=1))
    if margins in ("both", "row"):
        frame.loc[name] = frame.sum()
    for data in (
        read_data(frame.to_csv(), layout="matrix"),
        tw.as_transactions(frame, layout="matrix"),
    ):
        assert (data.row_labels, get_baskets(data)) == (tuple("pqrs"), EXPECTED)


@pytest.mark.parametrize(
    ("content", "shape"),
    [
        ("firm,a,b\nEni,1,1\nOMV,1,0\nTotal,0,1\n", (3, 2)),
        ("id,a,b,Total\np,1,0,5\nq,1,1,7\n", (2, 3)),
        ("id,a,b\np,1,0\nq,0,1\nr,1,1\n", (3, 2)),
        ("id,a,b,mail\np,1,0,1\nq,0,1,1\nr,0,1,1\n", (3, 3)),
        ("id,a,b\np,1,0\nq,0,1\nTotal,1,1\n", (2, 2)),
        ("id,a,b,n\np,x,x,2\nq,,x,1\nr,,,0\nSum,1,2,\n", (3, 2)),
    ],
)
def test_only_sums_are_totals(read_data, content, shape):
    assert read_data(content, layout="matrix").shape == shape


def test_totals_are_found_before_where(read_data):
    data = read_data("id,a,b\np,1,1\nq,1,0\nr,0,1\nAll,2,2\n", where="a > 0")
    assert data.row_labels == ("p", "q")


@pytest.mark.parametrize("names", [["ann", "bo", "cy"], [101, 102, 103]])
@pytest.mark.parametrize(("one", "zero"), [(1, 0), ("x", None)])
def test_names_after_a_written_index(read_data, names, one, zero):
    frame = pd.DataFrame({"user": names, "a": [one, zero, one], "b": [zero, one, one]})
    data = read_data(frame.to_csv(), layout="matrix")
    assert (data.row_labels, data.item_labels) == (tuple(map(str, names)), ("a", "b"))


@pytest.mark.parametrize(
    "content",
    [
        "name,about,a,b\nann,HR,x,\nbo,IT,,x\ncy,IT,x,x\n",
        "name,a,b,about\nann,x,,\nbo,,x,on leave\ncy,x,x,\n",
        "name,about,a,b\nann,41,1,0\nbo,28,0,1\ncy,41,1,1\n",
        "name,about_id,a,b\nann,7157,2,0\nbo,0,0,1\ncy,3,1,1\n",
    ],
)
def test_a_descriptive_column_is_not_an_item(read_data, content):
    name = "about_id" if "about_id" in content else "about"
    for options in {}, {"row": "name"}:
        with pytest.raises(tw.InputError, match=rf"'{name}'.*`row`"):
            read_data(content, layout="matrix", **options)
    data = read_data(content, layout="matrix", row=["name", name])
    assert get_baskets(data) == [{"a"}, {"b"}, {"a", "b"}]


def test_one_empty_cell_does_not_make_two_words_marks(read_data):
    with pytest.raises(tw.InputError, match="`present`"):
        read_data("name,a,b\nann,P,A\nbo,A,P\ncy,A,\n", layout="matrix")


@pytest.mark.parametrize(
    "content",
    [
        "id;a;b;Total\np;1,200;5;1,205\nq;3;0;3\nr;0;2;2\nTotal;1,203;7;1,210\n",
        "id;a;b;Summe\np;1.200;5;1.205\nq;3;0;3\nr;0;2;2\n",
        "id;a;b;All\np;0.33;0.33;0.67\nq;0.17;0;0.17\nr;0;0.17;0.17\nAll;0.5;0.5;1\n",
        "id;a;b\np;1;1\nq;1;0\nHR Total;2;1\nr;0;1\nIT Total;0;1\nGrand Total;2;2\n",
    ],
)
def test_grouped_rounded_and_partial_totals(read_data, content):
    data = read_data(content, layout="matrix")
    assert (data.row_labels, get_baskets(data)) == (tuple("pqr"), [{"a", "b"}, {"a"}, {"b"}])


@pytest.mark.parametrize(
    "content",
    ["id,a,b,c\np,1,0,2\nq,1,1,3\nr,0,1,1\n", "id,a,b,read_all\np,1,0,1\nq,0,1,1\nr,0,0,0\n"],
)
def test_a_coincidence_is_no_total(read_data, content):
    assert read_data(content, layout="matrix").shape == (3, 3)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, pl.DataFrame])
def test_a_float32_at_the_threshold_is_a_one(convert):
    matrix = convert(np.array([[0.1, np.nan], [0.7, 0.1], [0, 0]], np.float32))
    assert tw.as_transactions(matrix, min_value=0.7).n_ones == 1

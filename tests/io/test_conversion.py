"""`as_transactions` on baskets and sparse matrices."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tilework as tw


def test_padding_is_not_an_item():
    data = tw.as_transactions([["bread", math.nan, "milk", None, "", pd.NA, pd.NaT], [None]])
    assert data.item_labels == ("bread", "milk")
    assert data.matrix.toarray().tolist() == [[1, 1], [0, 0]]


def test_labels_keep_their_type_and_come_in_natural_order():
    data = tw.as_transactions(iter([iter(["x10", 10, "x9"]), np.array([9]), {("a", 1), "9"}]))
    assert data.item_labels == (9, 10, ("a", 1), "9", "x9", "x10")
    assert type(data.item_labels[0]) is int


@pytest.mark.parametrize("sparse_format", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_a_positive_number_is_present(sparse_format):
    matrix = sparse.coo_array(([2, 3, 0, 0.5, math.nan], ([0, 0, 1, 1, 1], [0, 1, 0, 1, 2])))
    data = tw.as_transactions(matrix.asformat(sparse_format))
    assert data.matrix.toarray().tolist() == [[1, 1, 0], [0, 1, 0]]
    assert (data.n_ones, data.matrix.dtype) == (3, bool)


def test_duplicate_entries_do_not_overflow():
    assert tw.as_transactions(sparse.coo_array((np.ones(256, "u1"), [[0] * 256] * 2))).n_ones == 1


def test_input_matrix_is_not_modified():
    matrix = sparse.csr_matrix(([1, 1, 1], [2, 0, 2], [0, 3]))
    assert tw.as_transactions(matrix).matrix.indices.tolist() == [0, 2]
    assert matrix.indices.tolist() == [2, 0, 2]
    assert matrix.indices.flags.writeable


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("baskets.csv", "tilework.read"),
        (["bread", "milk"], "each basket"),
        ([1, 2], "each basket"),
        ([[["a"]]], "hashable"),
        (None, "NoneType"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (pd.DataFrame({"invoice": [1, 1, 2], "product": [0, 5, 0]}), "invoice, product.*`row`"),
        (pd.DataFrame({"u": [0, 0, 1, 1], "p": [0, 1, 0, 2]}), "looks like a table"),
        (pd.DataFrame({"a": [1, 0], "dept": ["x", "y"]}, ["ann", "bob"]), "looks like a table"),
        ({"tea": [1, 0, 1], "jam": [0, 1, 1]}, "`layout='matrix'`"),
        (pd.DataFrame([[1, 7], [1, 8], [2, 7]]), "looks like a table"),
        (
            [{"invoice": 1, "product": "tea"}, {"invoice": 1, "product": "jam"}],
            "looks like a table",
        ),
        (sparse.coo_array((10**12, 2)), "exceeds the limit"),
        (sparse.csr_array(([1], [9], [0, 1]), shape=(1, 2)), "malformed"),
    ],
)
def test_invalid_data_is_rejected(data, message):
    with pytest.raises(tw.InputError, match=message):
        tw.as_transactions(data)


@pytest.mark.parametrize("other", [3, 0, -1, 2.5, "x", None, 10**6, 2**70])
def test_integer_labels_mixed_with_other_types(other):
    rows = [[5, 3, 5], (), {other, 1}]
    data = tw.as_transactions(rows)
    baskets = [
        {data.item_labels[column] for column in np.flatnonzero(cells)}
        for cells in data.matrix.toarray()
    ]
    assert baskets == [set(row) - {None} for row in rows]

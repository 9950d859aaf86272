"""Frames, arrays, dicts and graphs."""

from collections import namedtuple

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tilework as tw
from tests.naive import get_baskets

ORDERS = {"Invoice": [7, 7, 9, None, 9], "Product": ["tea", "jam", "tea", "x", None]}
LISTS = {"who": ["a", "b", "c"], "items": [[1, 2], [], [2, None]]}
Order = namedtuple("Order", ORDERS)


def convert_to_rows(data, **options):
    data = tw.as_transactions(data, **options)
    return list(zip(data.row_labels, get_baskets(data), strict=True))


@pytest.mark.parametrize(
    "table",
    [
        ORDERS,
        pd.DataFrame(ORDERS),
        pd.DataFrame(ORDERS, dtype=object),
        pd.DataFrame(ORDERS).astype("category"),
        pd.DataFrame(ORDERS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(ORDERS).rename(columns=str.lower).set_index("invoice"),
        pd.DataFrame(ORDERS).set_index("Invoice"),
        pl.DataFrame(ORDERS),
        pl.DataFrame(ORDERS, schema={"Invoice": pl.Int128, "Product": pl.Object}),
        pl.DataFrame(ORDERS).to_dict(),
        {name: pa.array(column) for name, column in ORDERS.items()},
        pl.LazyFrame(ORDERS).cast({"Product": pl.Categorical}),
        pa.concat_tables([pa.table(ORDERS).slice(0, 1), pa.table(ORDERS).slice(1)]),
        pl.DataFrame(ORDERS).to_dicts(),
        list(map(Order, *ORDERS.values())),
    ],
    ids=lambda table: type(table).__name__,
)
def test_pairs(table):
    assert convert_to_rows(table, row="invoice", item="product") == [
        (7, {"tea", "jam"}),
        (9, {"tea"}),
    ]


@pytest.mark.parametrize("pairs", [[(5, 1), (5, 2), (1, 1)], np.array([(5, 1), (5, 2), (1, 1)])])
def test_plain_pairs(pairs):
    assert convert_to_rows(pairs, layout="pairs") == [(5, {1, 2}), (1, {1})]


@pytest.mark.parametrize("build_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_list_columns(build_frame):
    expected = [("a", {1, 2}), ("b", set()), ("c", {2})]
    table = build_frame(LISTS)
    assert convert_to_rows(table, row="who") == convert_to_rows(table) == expected
    assert convert_to_rows(table, row="who", item="items") == [expected[0], expected[2]]
    assert (
        convert_to_rows(table["items"])
        == convert_to_rows(table, item="items")
        == [(0, {1, 2}), (1, set()), (2, {2})]
    )


@pytest.mark.parametrize(
    "dtype", [int, float, "Int8", "Sparse[int]", "Sparse[float]", pd.SparseDtype(int, 3)]
)
def test_labels_are_not_positions(dtype):
    frame = pd.DataFrame({5: [2, 0], 9: [3, 1]}, index=["x", "y"]).astype(dtype)
    assert convert_to_rows(frame) == [("x", {5, 9}), ("y", {9})]
    assert convert_to_rows(frame, layout="categories") == [
        ("x", {"5=2", "9=3"}),
        ("y", {"5=0", "9=1"}),
    ]


@pytest.mark.parametrize(
    "matrix",
    [
        np.array([[2, 3, 0], [0, 1, 0]]),
        np.array([[2, 3, np.nan], [0, 1, 0]]),
        np.ma.masked_equal([[2, 3, 9], [9, 1, 9]], 9),
        [[1, 1, 0], [0, 1, 0]],
        pd.DataFrame([[True, True, False], [False, True, False]]),
    ],
)
def test_matrices(matrix):
    assert convert_to_rows(matrix) == [(0, {0, 1}), (1, {1})]
    assert tw.as_transactions(matrix).shape == (2, 3)


def test_one_hot_frames():
    dummies = pd.get_dummies(pd.Series(["b", "a"]))
    for frame in dummies, pl.from_pandas(dummies), dummies.astype("Sparse[bool]"):
        assert convert_to_rows(frame) == [(0, {"b"}), (1, {"a"})]
    assert convert_to_rows(dummies.assign(name=["x", "y"])) == [("x", {"b"}), ("y", {"a"})]


def test_padded_baskets():
    baskets = [["bread", "milk", "tea"], ["milk", None, None], ["tea", "bread", None]]
    for table in pd.DataFrame(baskets), np.array(baskets), pl.DataFrame(baskets, orient="row"):
        assert convert_to_rows(table) == list(enumerate({*basket} - {None} for basket in baskets))


def test_dicts_and_text():
    expected = [("x", {"a", "b"}), ("y", set())]
    assert convert_to_rows({"x": ["a", "b"], "y": []}) == expected
    assert convert_to_rows({"x": {"a": 2, "b": True}, "y": {"a": 0, "b": pd.NA}}) == expected
    assert convert_to_rows({"x": ["a", "b"], "y": None}) == expected
    assert convert_to_rows(pd.DataFrame(ORDERS).groupby("Invoice").Product.unique())[1] == (
        9,
        {"tea"},
    )
    assert convert_to_rows(pd.Series({"x": "a; b", "y": None}), split=";") == expected
    assert convert_to_rows(pd.Series({"x": frozenset("ab"), "y": ()})) == expected
    assert convert_to_rows([["x", "a", "b"], ["y", "?"]], row=0, missing="?") == expected


def test_graphs():
    graph = nx.Graph([("tea", "ann"), ("ann", "jam")])
    graph.add_nodes_from(["bob", "egg"])
    expected = [("ann", {"tea", "jam"}), ("bob", set())]
    assert convert_to_rows(graph, row=["ann", "bob"]) == expected
    with pytest.raises(tw.InputError, match="bipartite"):
        tw.as_transactions(graph)
    nx.set_node_attributes(graph, {"ann": 0, "bob": 0, "tea": 1, "jam": 1, "egg": 1}, "bipartite")
    assert convert_to_rows(graph) == expected
    assert tw.as_transactions(graph).item_labels == ("egg", "jam", "tea")
    assert convert_to_rows(nx.DiGraph([("ann", "tea")])) == [("ann", {"tea"})]
    graph.add_edge("tea", "jam")
    with pytest.raises(tw.InputError, match="one side"):
        tw.as_transactions(graph)


@pytest.mark.parametrize(
    "empty_data",
    [[], {}, pd.DataFrame(), pl.DataFrame(), np.zeros((0, 0)), pl.DataFrame(ORDERS).clear()],
)
def test_empty_input(empty_data):
    options = {"row": 0, "item": 1} if np.shape(empty_data) == (0, 2) else {}
    assert tw.as_transactions(empty_data, **options).shape == (0, 0)


def test_millions_of_rows_and_items_are_never_dense():
    rng, nonzero_count = np.random.default_rng(0), 15_000_000
    rows, items = np.arange(nonzero_count) // 5, rng.integers(0, 400_000, nonzero_count)
    data = tw.as_transactions(pl.DataFrame({"r": rows, "i": items}), row="r", item="i")
    assert data.shape == (3_000_000, 400_000)
    assert {data.item_labels[item] for item in data.matrix[[7]].indices} == set(items[35:40])

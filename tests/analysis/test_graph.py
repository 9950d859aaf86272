import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests.examples import FIGURE_1, parse_baskets, small_baskets, tall_baskets
from tests.presentation.summaries import build_summary


def list_reachable_items(graph, n_rows):
    descendants = (nx.descendants(graph, ("row", row)) for row in range(n_rows))
    return [{key for kind, key in nodes if kind == "item"} for nodes in descendants]


def test_figure_1_has_16_edges():
    graph = tw.summarize(FIGURE_1).to_graph()
    assert (graph.number_of_edges(), graph.number_of_nodes()) == (16, 6 + 2 + 6)
    assert list_reachable_items(graph, 6) == list(map(set, FIGURE_1))


@pytest.mark.property
@given(
    rows=small_baskets() | tall_baskets(40),
    limits=st.sampled_from([{}, {"max_tiles": 1}, {"max_false_positives": 0.3}]),
)
def test_rows_reach_exactly_their_items(rows, limits):
    summary = tw.summarize(rows, effort=0.01, **limits)
    graph = summary.to_graph()
    assert list_reachable_items(graph, len(rows)) == rows
    if not limits:
        areas = [len(tile.rows) * len(tile.items) for tile in summary]
        hubs = [index for index, tile in enumerate(summary) if areas[index] > tile.cost]
        assert [key for kind, key in graph if kind == "tile"] == hubs
        assert graph.number_of_edges() <= summary.cost


def test_equal_labels_give_distinct_nodes():
    data = tw.Transactions(tw.as_transactions(parse_baskets("ab b")).matrix, ["a", "a"], ["a", 0])
    graph = tw.hyper(data).to_graph()
    labels = {("row", 0): "a", ("row", 1): "a", ("item", "a"): "a", ("item", 0): 0}
    assert dict(graph.nodes(data="label")) == labels
    assert list_reachable_items(graph, 2) == [{"a", 0}, {0}]


def test_no_row_reaches_an_unknown_cell_or_a_tile_without_rows():
    matrix = np.ones((4, 3), bool)
    matrix[0, 2] = False
    tiles = ([], range(3)), (range(4), range(3))
    graph = build_summary(matrix, tiles, unknown=~matrix).to_graph()
    assert list_reachable_items(graph, 4) == [{0, 1}, *[{0, 1, 2}] * 3]
    assert [key for kind, key in graph if kind == "tile"] == [1]

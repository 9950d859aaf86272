"""`get_hierarchy` against NetworkX's transitive reduction."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest

import tilework as tw


@pytest.mark.parametrize("seed", range(8))
def test_the_hierarchy_is_the_transitive_reduction(seed):
    rng = np.random.default_rng(seed)
    itemsets = [set(rng.choice(6, rng.integers(1, 6)).tolist()) for _ in range(15)]
    cells = rng.random((30, 6)) < 0.7
    summary = tw.Summary.from_tables(cells, dict(enumerate(itemsets)), max_false_positives="auto")
    contains = nx.DiGraph(
        (parent, child)
        for parent, child in permutations(range(15), 2)
        if itemsets[parent] > itemsets[child]
        or (itemsets[parent] == itemsets[child] and parent > child)
    )
    edges, hierarchy = set(nx.transitive_reduction(contains).edges), summary.get_hierarchy()
    assert {(record.parent, record.child) for record in hierarchy} == edges
    assert set(hierarchy.to_polars("own_items").select("tile", "item").iter_rows()) == {
        (tile, item)
        for tile, items in enumerate(itemsets)
        for item in items.difference(
            *(itemsets[child] for parent, child in edges if parent == tile)
        )
    }
    graph = summary.to_graph(hierarchy=True)
    assert {(a[1], b[1]) for a, b in graph.edges if a[0] == b[0] == "tile"} == edges
    for row, ones in enumerate(cells):
        reached = {label for kind, label in nx.descendants(graph, ("row", row)) if kind == "item"}
        assert reached == set(np.flatnonzero(ones))

"""A bipartite NetworkX graph."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from tilework.core.errors import InputError, Parameter
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells
from tilework.io.options import ReadOptions


def parse_graph(graph: Any, options: ReadOptions) -> ParsedInput:
    unused_options = ["present", "min_value", "item", "layout", "split", "missing", "where"]
    options.reject_options([*unused_options, "unknown"], "a graph")
    rows = _find_row_nodes(graph, options)
    row_set = set(rows)
    for first, second in graph.edges():
        if (first in row_set) == (second in row_set):
            raise InputError(
                f"the graph is not bipartite: {first!r} and {second!r} are on one side"
            )
    adjacency = graph.to_undirected(as_view=True) if graph.is_directed() else graph
    cells = Cells.from_collections(list(adjacency[node]) for node in rows)
    isolated_items = [node for node, degree in graph.degree if not degree and node not in row_set]
    nonzeros = replace(cells, labels=[*cells.labels, *isolated_items])
    return ParsedInput("baskets", nonzeros.normalize_labels(is_text=False), rows)


def _find_row_nodes(graph: Any, options: ReadOptions) -> list[Hashable]:
    """The nodes in `row`, or those whose `bipartite` is 0, or the sources of the edges."""
    sides = dict(graph.nodes(data="bipartite"))
    if options.row:
        for node in (node for node in options.row if node not in graph):
            raise InputError(
                options.get_parameter("row"),
                f" lists the nodes that are rows, but {node!r} is not in the graph",
            )
        return list(dict.fromkeys(options.row))
    if set(sides.values()) <= {0, 1}:
        return [node for node, side in sides.items() if side == 0]
    if graph.is_directed():
        return [node for node, degree in graph.in_degree if not degree]
    raise InputError(
        "the graph's nodes need the attribute bipartite, 0 for rows and 1 for items; "
        "or list the nodes that are rows in ",
        Parameter("row"),
    )

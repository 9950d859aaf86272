"""The compact directed graph of Xiang et al., section 2.2."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tilework.analysis.hierarchy import build_hierarchy
from tilework.core.extras import require_package
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.coverage import drop_inexact_rows, measure_coverage
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    import networkx as nx


Node = tuple[str, Hashable]


def build_compact_graph(tiling: MeasuredTiling, has_hierarchy: bool) -> "nx.DiGraph[Node]":
    """Each row reaches exactly its items, through a tile wherever that saves edges.

    With `has_hierarchy` every tile is a hub, and reaches the items of its children through those.
    """
    with require_package("networkx", "to_graph()"):
        import networkx as nx

    data, nonzeros = tiling.data, RaggedArray.from_matrix(tiling.data.matrix)
    tiles = drop_inexact_rows(nonzeros, tiling.copy_tiles())
    areas = tiles.rows.get_lengths() * tiles.items.get_lengths()
    hub_indices = np.flatnonzero((areas > tiles.get_costs()) | has_hierarchy)
    hubs = tiles.take(hub_indices)
    uncovered = nonzeros.select_entries(measure_coverage(nonzeros, hubs).cover_counts == 0)

    graph: nx.DiGraph[Node] = nx.DiGraph()

    def add_nodes(kind: str, keys: Sequence[Hashable], labels: Sequence[Hashable]) -> list[Node]:
        nodes = [(kind, key) for key in keys]
        attributes = ({"kind": kind, "label": label} for label in labels)
        graph.add_nodes_from(zip(nodes, attributes, strict=True))
        return nodes

    def add_edges(sources: list[Node], adjacency: RaggedArray, targets: list[Node]) -> None:
        tails = map(sources.__getitem__, adjacency.get_list_indices().tolist())
        heads = map(targets.__getitem__, adjacency.indices.tolist())
        graph.add_edges_from(zip(tails, heads, strict=True))

    row_nodes = add_nodes("row", range(len(data)), data.row_labels)
    hub_nodes = add_nodes("tile", hub_indices.tolist(), hub_indices.tolist())
    item_nodes = add_nodes("item", data.item_labels, data.item_labels)
    add_edges(row_nodes, hubs.rows.transpose(len(data)), hub_nodes)
    for node, tile in zip(hub_nodes, hub_indices.tolist(), strict=True):
        graph.nodes[node]["name"] = tiling.names.texts[tile]
    hub_items = hubs.items
    if has_hierarchy:
        children, hub_items = map(RaggedArray.from_matrix, build_hierarchy(tiling))
        add_edges(hub_nodes, children, hub_nodes)
    add_edges(hub_nodes, hub_items, item_nodes)
    add_edges(row_nodes, uncovered, item_nodes)
    return graph

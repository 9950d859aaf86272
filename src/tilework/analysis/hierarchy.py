"""The order of tiles by inclusion of their itemsets, as a Hasse diagram."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tilework.core.arrays import Matrix, invert_permutation, to_canonical_matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.structures.supersets import find_supersets
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    from tilework.io.writers.tables import Table


class TileHierarchy(NamedTuple):
    children: Matrix  # Parents × children. A parent contains all items of its child.
    own_items: Matrix  # Tiles × items: those that no child has.


def build_hierarchy(tiling: MeasuredTiling) -> TileHierarchy:
    """The transitive reduction. Of two tiles with equal items, the later is the parent."""
    itemsets, n_tiles = RaggedArray.from_matrix(tiling.item_matrix), len(tiling)
    ancestors, _ = find_supersets(itemsets, itemsets.transpose(tiling.data.shape[1]), n_tiles)
    ranks = invert_permutation(np.argsort(itemsets.get_lengths(), kind="stable"))
    is_proper = ranks[ancestors.indices] > ranks[ancestors.get_list_indices()]
    descendants = ancestors.select_entries(is_proper).transpose(n_tiles).to_matrix(n_tiles)
    children = to_canonical_matrix(descendants > descendants @ descendants)
    own_items = to_canonical_matrix(tiling.item_matrix > children @ tiling.item_matrix)
    return TileHierarchy(children, own_items)


def build_hierarchy_tables(tiling: MeasuredTiling, hierarchy: TileHierarchy) -> dict[str, "Table"]:
    from tilework.io.writers.tables import LabelColumn
    from tilework.tiling.serialization.tables import build_tile_item_table, get_coordinates

    parents, children = get_coordinates(hierarchy.children)
    edges: Table = {
        "parent": parents,
        "child": children,
        "parent_name": LabelColumn(tiling.names.texts, parents),
        "child_name": LabelColumn(tiling.names.texts, children),
    }
    return {"edges": edges, "own_items": build_tile_item_table(hierarchy.own_items, tiling)}

"""A policy on one matrix: find the tiles that break it, and split those with too many items.

An itemset is *admissible* if it has at most `max_items` items and no whole conflict.
"""

from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.tiling.model.coverage import find_exact_assignments
from tilework.tiling.model.policy import Itemset, Policy, pack_itemsets
from tilework.tiling.model.tiles import Tiles

_MAX_BACKTRACKING_STEPS = 2000  # For each number of parts. Then one more part is tried.


class Restrictions(NamedTuple):
    policy: Policy  # With the item indices of this matrix, whose items must have the weight 1.
    allowed: RaggedArray  # For each row, the items that are no false positive.
    n_items: int
    capacities: Array  # For each row, the number of tiles that it may take.

    @classmethod
    def from_data(cls, data: Transactions, policy: Policy) -> Self:
        """A protected item is allowed only where it is known to be a nonzero."""
        nonzeros = RaggedArray.from_matrix(data.matrix)
        return cls(policy, nonzeros, data.shape[1], policy.get_capacities(len(data)))

    def are_met_by(self, tiles: Tiles) -> bool:
        policy = self.policy
        return not (
            (policy.has_row_limit and (self.count_free_slots(tiles) < 0).any())
            or (policy.limits_itemsets and self.find_inadmissible(tiles.items).any())
            or (policy.ungainable_items and self.find_gains(tiles, policy.ungainable_items).any())
        )

    def count_free_slots(self, tiles: Tiles) -> Array:
        """For each row, the number of further tiles that it may take."""
        return self.capacities - np.bincount(tiles.rows.indices, minlength=len(self.capacities))

    def find_gains(self, tiles: Tiles, items: list[int] | Itemset) -> Array:
        """For each entry of `tiles.rows`, whether the row lacks one of `items` in the tile."""
        return ~find_exact_assignments(
            self.allowed, Tiles(tiles.rows, tiles.items.select_columns(items))
        )

    def find_inadmissible(self, itemsets: RaggedArray) -> Array:
        is_inadmissible: Array = itemsets.get_lengths() > self.policy.max_items
        is_inadmissible[self.find_conflicts(itemsets)[0]] = True
        return is_inadmissible

    def find_conflicts(self, itemsets: RaggedArray) -> tuple[Array, Array]:
        """Each pair of an itemset and a conflict that it contains, as two arrays of indices."""
        if not self.policy.conflicts:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        conflicts = pack_itemsets(self.policy.conflicts)
        members = conflicts.transpose(self.n_items).to_matrix(len(self.policy.conflicts))
        shared = (itemsets.to_matrix(self.n_items) @ members.astype(np.int32)).tocoo()
        is_whole = shared.data == conflicts.get_lengths()[shared.col]
        return shared.row[is_whole], shared.col[is_whole]

    def split_inadmissible(self, tiles: Tiles) -> Tiles:
        """Replace each such tile by few with the same rows. Return `tiles` itself if none is."""
        if not self.policy.limits_itemsets or not self.find_inadmissible(tiles.items).any():
            return tiles
        parents, items = self.split_itemsets(tiles.items)
        return Tiles(tiles.rows.take(parents), items)

    def split_itemsets(self, itemsets: RaggedArray) -> tuple[Array, RaggedArray]:
        """Partition itemsets into admissible parts. Return each part's parent, and the parts."""
        lists, offsets = itemsets.get_list_indices(), itemsets.offsets
        parts = (np.arange(len(lists)) - offsets[lists]) // self.policy.max_items
        conflicts_by_list: dict[int, list[Itemset]] = {}
        for index, conflict in zip(*self.find_conflicts(itemsets), strict=True):
            conflicts_by_list.setdefault(int(index), []).append(self.policy.conflicts[conflict])
        for index, conflicts in conflicts_by_list.items():
            entries = slice(offsets[index], offsets[index + 1])
            parts[entries] = _partition_items(
                itemsets.indices[entries], sorted(conflicts), self.policy.max_items
            )
        keys = lists * (parts.max(initial=0) + 1) + parts
        order = np.argsort(keys, kind="stable")
        _, starts, lengths = np.unique(keys[order], return_index=True, return_counts=True)
        return lists[order[starts]], RaggedArray(compute_offsets(lengths), itemsets.indices[order])

    def count_parts(self, itemsets: RaggedArray) -> Array:
        """For each itemset, the number of parts that `split_itemsets` makes."""
        return np.bincount(self.split_itemsets(itemsets)[0], minlength=len(itemsets.offsets) - 1)


def _partition_items(items: Array, conflicts: list[Itemset], max_items: int) -> Array:
    """Each item's part, for few parts of up to `max_items` that contain no conflict."""
    n_parts = max(2, -(-len(items) // max_items))
    while (colors := _color_hypergraph(conflicts, n_parts, max_items)) is None:
        n_parts += 1
    parts = np.array([colors.get(item, -1) for item in items.tolist()])
    free_slots = min(max_items, len(items)) - np.bincount(parts[parts >= 0], minlength=n_parts)
    parts[parts < 0] = np.repeat(np.arange(n_parts), free_slots)[: len(items) - len(colors)]
    return parts


def _color_hypergraph(edges: list[Itemset], n_colors: int, max_size: int) -> dict[int, int] | None:
    """Backtracking: no edge gets a single color, and no color more than `max_size` vertices."""
    edges_by_vertex: dict[int, list[Itemset]] = {}
    for edge in edges:
        for vertex in edge:
            edges_by_vertex.setdefault(vertex, []).append(edge)
    vertices = sorted(edges_by_vertex, key=lambda vertex: (-len(edges_by_vertex[vertex]), vertex))
    colors: dict[int, int] = {}  # Its order is the stack of the search.
    sizes, color = [0] * n_colors, 0
    for _ in range(_MAX_BACKTRACKING_STEPS + n_colors * len(vertices)):
        if color < n_colors:
            vertex = vertices[len(colors)]
            completes_edge = any(
                all(colors.get(other) == color for other in edge if other != vertex)
                for edge in edges_by_vertex[vertex]
            )
            if completes_edge or sizes[color] == max_size:
                color += 1
                continue
            colors[vertex], sizes[color], color = color, sizes[color] + 1, 0
            if len(colors) == len(vertices):
                return colors
        elif colors:
            _, color = colors.popitem()
            sizes[color] -= 1
            color = color + 1 if sizes[color] else n_colors  # Unused colors are interchangeable.
        else:
            break
    return None

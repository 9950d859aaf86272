"""The data with duplicate rows merged into weighted ones, and duplicate items likewise."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, argsort_stable, compute_offsets, invert_permutation
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.validation import UNLIMITED
from tilework.tiling.model.metrics import compute_tile_cost
from tilework.tiling.model.oriented_matrix import (
    OrientedMatrix,
    OrientedTiles,
    build_bitsets_if_small,
    create_index_limits,
    pack_protected,
)
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.tiles import Tiles

ROWS, ITEMS = 0, 1


class ReducedMatrix(NamedTuple):
    orientations: tuple[OrientedMatrix, OrientedMatrix]  # By ROWS and ITEMS.
    reduced_indices: tuple[Array, Array]  # For each original row, and item, its index here.

    def get_weights(self, axis: int) -> Array:
        """For each reduced row or item, the number of original ones that it represents."""
        return self.orientations[axis].major_weights

    def get_sizes(self, tiles: Tiles) -> tuple[Array, Array]:
        """Each tile's numbers of original rows and of original items."""
        row_counts = tiles.rows.sum_weights(self.get_weights(ROWS))
        return row_counts, tiles.items.sum_weights(self.get_weights(ITEMS))

    def get_costs(self, tiles: Tiles) -> Array:
        return compute_tile_cost(*self.get_sizes(tiles))

    def expand(self, tiles: Tiles) -> Tiles:
        """The tiles in the original rows and items."""
        return Tiles(
            *(
                side.transpose(len(self.get_weights(axis)))
                .take(self.reduced_indices[axis])
                .transpose(tiles.count())
                for axis, side in enumerate(tiles)
            )
        )

    def contract(self, tiles: Tiles) -> Tiles:
        """The inverse of `expand`. A merged row or item is in the tiles of all its duplicates."""
        sides = (
            build_from_coordinates(
                side.get_list_indices(),
                self.reduced_indices[axis][side.indices],
                (tiles.count(), len(self.get_weights(axis))),
            )
            for axis, side in enumerate(tiles)
        )
        return Tiles(*map(RaggedArray.from_matrix, sides))

    def take_sample(self, axis: int, majors: Array) -> "ReducedMatrix":
        """Only these indices of `axis`, each with weight 1. The other axis is unchanged."""
        matrix = self.orientations[axis]
        weights = np.ones(len(majors), np.int64)
        cells = matrix.by_major.take(majors), matrix.free.take(majors)
        limits = matrix.major_limits[majors], self.orientations[1 - axis].major_limits
        both = _build_orientations(cells, (weights, matrix.minor_weights), limits)
        return ReducedMatrix((both[axis], both[1 - axis]), self.reduced_indices)


class _Reduction(NamedTuple):
    """Of one axis."""

    representatives: Array  # For each group of duplicates, an original index.
    new_indices: Array  # For each group.
    groups: Array  # For each original index.
    weights: Array  # For each new index.

    @classmethod
    def from_groups(cls, representatives: Array, groups: Array, lengths: Array) -> Self:
        new_indices, weights = _align_by_weight(lengths, np.bincount(groups))
        return cls(representatives, new_indices, groups, weights)

    def scatter_lists(self, lists: RaggedArray) -> RaggedArray:
        """Each group's list at its new index, with empty lists at the other indices."""
        offsets, lengths = np.zeros((2, len(self.weights)), np.int64)
        offsets[self.new_indices] = lists.offsets[:-1]
        lengths[self.new_indices] = lists.get_lengths()
        return RaggedArray.gather(lists.indices, offsets, lengths)

    def scatter_limits(self, limits: Array) -> Array:
        scattered = create_index_limits(len(self.weights))
        scattered[self.new_indices] = limits[self.representatives]
        return scattered


def reduce_matrix(data: Transactions, policy: Policy, max_weight: int) -> ReducedMatrix:
    """Merge up to `max_weight` duplicate rows into one, and as many duplicate items.

    The unknown cells become free ones. Duplicates must be alike in those and in their limits too.
    """
    n_rows, n_items = data.shape
    row_limits, item_limits = build_index_limits(policy, policy.get_capacities(n_rows), n_items)
    # A tile may have to take only some duplicates of such items, so they are not merged.
    is_separate = item_limits["is_conflicting"] | (policy.max_items < UNLIMITED)
    item_classes = np.where(is_separate, 2 + np.arange(n_items), item_limits["is_protected"])

    cells = list_cell_planes(data, policy)
    distinct_rows, row_groups = _group_up_to_size(cells, row_limits["capacity"], max_weight)
    cells = [lists.take(distinct_rows).transpose(n_items) for lists in cells]
    distinct_items, item_groups = _group_up_to_size(cells, item_classes, max_weight)
    cells = [lists.take(distinct_items) for lists in cells]
    items = _Reduction.from_groups(distinct_items, item_groups, cells[0].get_lengths())
    cells = [items.scatter_lists(lists).transpose(len(distinct_rows)) for lists in cells]
    rows = _Reduction.from_groups(distinct_rows, row_groups, cells[0].get_lengths())
    orientations = _build_orientations(
        list(map(rows.scatter_lists, cells)),
        (rows.weights, items.weights),
        (rows.scatter_limits(row_limits), items.scatter_limits(item_limits)),
    )
    return ReducedMatrix(
        orientations, (rows.new_indices[row_groups], items.new_indices[item_groups])
    )


def orient_tiles(axis: int, tiles: Tiles) -> OrientedTiles:
    return OrientedTiles(tiles[axis], tiles[1 - axis])


def restore_orientation(axis: int, tiles: OrientedTiles) -> Tiles:
    return Tiles(tiles[axis], tiles[1 - axis])


def build_index_limits(policy: Policy, capacities: Array, n_items: int) -> tuple[Array, Array]:
    """The INDEX_LIMITS of the rows, and of the items."""
    item_limits = create_index_limits(n_items)
    item_limits["is_protected"][policy.ungainable_items] = True
    item_limits["is_conflicting"][policy.conflicting_items] = True
    return create_index_limits(len(capacities), capacities), item_limits


def list_cell_planes(data: Transactions, policy: Policy) -> list[RaggedArray]:
    """By row: the nonzeros with the free cells, and the free cells alone.

    An unknown cell is free unless its item is protected, since covering it could be a gain.
    """
    free = RaggedArray.from_matrix(data.unknown_matrix).drop_columns(policy.ungainable_items)
    stored = data.matrix + free.to_matrix(data.shape[1]) if len(free.indices) else data.matrix
    return [RaggedArray.from_matrix(stored), free]


def _build_orientations(
    by_row: Sequence[RaggedArray], weights: tuple[Array, Array], limits: tuple[Array, Array]
) -> tuple[OrientedMatrix, OrientedMatrix]:
    """`by_row` has the two planes of `list_cell_planes`."""
    planes = by_row, [lists.transpose(len(weights[ITEMS])) for lists in by_row]

    def build_orientation(axis: int) -> OrientedMatrix:
        (by_major, free), (by_minor, _) = planes[axis], planes[1 - axis]
        return OrientedMatrix(
            by_major,
            by_minor,
            build_bitsets_if_small(by_major, weights[1 - axis]),
            weights[axis],
            weights[1 - axis],
            np.argsort(by_minor.get_lengths(), kind="stable").astype(np.uint32),
            free,
            limits[axis],
            pack_protected(limits[1 - axis]),
        )

    return build_orientation(ROWS), build_orientation(ITEMS)


def group_duplicates(planes: Sequence[RaggedArray], classes: Array) -> tuple[Array, Array]:
    """As `group_equal`, for lists that are equal in both planes and in their class."""
    representatives, groups = planes[0].group_equal()
    for keys in planes[1].group_equal()[1] if len(planes[1].indices) else classes[:0], classes:
        if len(keys) and keys.min() < keys.max():
            combined = groups * (int(keys.max() - keys.min()) + 1) + keys
            _, representatives, groups = np.unique(combined, return_index=True, return_inverse=True)
    return representatives, groups


def _group_up_to_size(
    planes: Sequence[RaggedArray], classes: Array, max_size: int
) -> tuple[Array, Array]:
    """Groups of more than `max_size` lists are split into parts."""
    representatives, groups = group_duplicates(planes, classes)
    sizes = np.bincount(groups)
    if sizes.max() <= max_size:
        return representatives, groups
    ranks_in_group = invert_permutation(argsort_stable(groups)) - compute_offsets(sizes)[groups]
    part_counts = -(-sizes // max_size)
    parts = compute_offsets(part_counts)[groups] + ranks_in_group // max_size
    return np.repeat(representatives, part_counts), parts


def _align_by_weight(lengths: Array, weights: Array) -> tuple[Array, Array]:
    """Order lists by weight and then by descending length. Each weight starts a new 64-bit word.

    Return each list's new index, and the weight at each index, which is 0 for padding.
    """
    order = np.lexsort((-lengths, weights))
    _, class_sizes = np.unique(weights, return_counts=True)
    padding = compute_offsets(-class_sizes % 64)[:-1]
    new_indices = np.empty_like(order)
    new_indices[order] = np.arange(len(order)) + np.repeat(padding, class_sizes)
    aligned_weights = np.zeros(new_indices.max() + 1, np.int64)
    aligned_weights[new_indices] = weights
    return new_indices, aligned_weights

"""The order of the groups on one axis, and the rearrangements that preserve its cost."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tilework.analysis.seriation.exact import MAX_EXACT_GROUPS, find_optimal_order
from tilework.analysis.seriation.fragments import minimize_fragments
from tilework.analysis.seriation.span_search import minimize_spans
from tilework.core.arrays import Array, Matrix, compute_offsets
from tilework.core.structures.ragged_array import RaggedArray

# Rounding errors below these do not reverse a component, or a whole axis.
_COVARIANCE_TOLERANCE, _CENTER_TOLERANCE = 1e-12, 1e-9
_INITIAL_WEIGHT_EXPONENT = 4  # In the first pass, a component's earliest tile dominates its mean.


@dataclass(frozen=True, eq=False)
class AxisOrder:
    """An order of groups. A *component* is a maximal range of groups linked by overlapping spans.

    Permuting or reversing components changes neither the visual cost nor the fragments.
    """

    tiles: RaggedArray  # For each tile, its indices on this axis.
    group_ranks: Array  # For each index, the rank of its group, or -1 if it is in no tile.

    @classmethod
    def from_tiles(cls, tiles: RaggedArray, axis_length: int) -> Self:
        """Group the indices, and minimize the visual cost and then the fragments."""
        memberships, group_ranks = tiles.transpose(axis_length), np.full(axis_length, -1)
        covered = np.flatnonzero(memberships.get_lengths())
        if not len(covered):
            return cls(tiles, group_ranks)
        memberships = memberships.take(covered)
        representatives, groups = memberships.group_equal()
        group_tiles: Matrix = memberships.take(representatives).to_matrix(len(tiles.offsets) - 1)
        weights = np.bincount(groups)
        if len(representatives) <= MAX_EXACT_GROUPS:
            order = find_optimal_order(group_tiles, weights)
        else:
            order = minimize_fragments(group_tiles, minimize_spans(group_tiles, weights))
        group_ranks[covered] = np.argsort(order)[groups]
        return cls(tiles, group_ranks)

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        """For each tile, the ranks of its first and its last group."""
        return compute_spans(self.tiles, self.group_ranks)

    @cached_property
    def components(self) -> tuple[Array, Array]:
        """For each group rank, the first and the last rank of its component."""
        first, last = self.spans
        ranks = np.arange(last.max(initial=-1) + 1)
        span_ends = ranks.copy()
        np.maximum.at(span_ends, first, last)
        component_ends = np.flatnonzero(np.maximum.accumulate(span_ends) == ranks)
        component = np.searchsorted(component_ends, ranks)
        return np.r_[0, component_ends + 1][component], component_ends[component]

    def compute_centers(self) -> Array:
        """For each tile, the mean coordinate of its indices, from 0 to 1."""
        offsets = compute_offsets(np.bincount(self.group_ranks[self.group_ranks >= 0]))
        doubled_sums = self.tiles.sum_weights((offsets[:-1] + offsets[1:])[self.group_ranks])
        centers: Array = doubled_sums / self.tiles.get_lengths() / (2 * offsets[-1])
        return centers

    def sort_components(self, targets: Array, weights: Array) -> Self:
        """Barycenter heuristic: sort the components by the weighted mean `targets` of their tiles.

        A component is reversed if its tiles' centers correlate negatively with their `targets`.
        """
        first, last = self.components
        component, centers = first[self.spans[0]], self.compute_centers()

        def average_by_component(values: Array) -> Array:
            totals = np.bincount(component, weights, len(first))[first]
            return np.divide(np.bincount(component, weights * values, len(first))[first], totals)

        mean_targets, mean_centers = average_by_component(targets), average_by_component(centers)
        covariances = average_by_component(
            (targets - mean_targets[component]) * (centers - mean_centers[component])
        )
        ranks = np.arange(len(first))
        inner_keys = np.where(covariances < -_COVARIANCE_TOLERANCE, last - ranks, ranks)
        return self._permute_groups(np.lexsort([inner_keys, first, mean_targets]))

    def reverse_groups(self) -> Self:
        return self._permute_groups(np.arange(self.group_ranks.max() + 1)[::-1])

    def _permute_groups(self, order: Array) -> Self:
        return replace(self, group_ranks=np.r_[np.argsort(order), -1][self.group_ranks])


def compute_spans(tiles: RaggedArray, ranks: Array) -> tuple[Array, Array]:
    """For each tile, the minimum and the maximum of `ranks` over its indices."""
    tile_ranks, starts = ranks[tiles.indices], tiles.offsets[:-1]
    return np.minimum.reduceat(tile_ranks, starts), np.maximum.reduceat(tile_ranks, starts)


def align_with_diagonal(rows: AxisOrder, items: AxisOrder) -> tuple[AxisOrder, AxisOrder]:
    """Arrange the tiles from top left to bottom right, giving priority to the earlier tiles."""
    tile_ranks = np.arange(len(rows.tiles.offsets) - 1.0)
    weights = 1 / (1 + tile_ranks)
    rows = rows.sort_components(tile_ranks, weights**_INITIAL_WEIGHT_EXPONENT)
    items = items.sort_components(rows.compute_centers(), weights)
    rows = rows.sort_components(items.compute_centers(), weights)
    items = items.sort_components(rows.compute_centers(), weights)
    if rows.compute_centers()[0] + items.compute_centers()[0] > 1 + _CENTER_TOLERANCE:
        return rows.reverse_groups(), items.reverse_groups()
    return rows, items

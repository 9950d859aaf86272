"""The coordinates of the rows, or of the items, on one axis. An *element* is a row or an item."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array, Matrix, to_canonical_matrix
from tilework.core.structures.ragged_array import RaggedArray


class _SqueezeRule(NamedTuple):
    """A group that takes over `max_fraction` of the axis is narrowed to `target_fraction`."""

    max_fraction: float
    target_fraction: float

    def compute_width(self, element_count: int, other_width: float) -> float:
        """The width of each element of the group. `other_width` is the rest of the axis."""
        if not other_width or element_count <= self.max_fraction * (element_count + other_width):
            return 1
        return other_width / element_count * self.target_fraction / (1 - self.target_fraction)


_UNTILED_RULE = _SqueezeRule(max_fraction=0.4, target_fraction=0.2)
_LARGEST_GROUP_RULE = _SqueezeRule(max_fraction=0.6, target_fraction=0.25)
_MAX_UNSQUEEZED_COUNT = 70  # This many elements fit with their labels, and are never squeezed.
_MIN_OTHER_TILES = 3  # The largest group is squeezed only if this many tiles do not contain it.


@dataclass(frozen=True, eq=False)
class Scale:
    """Maps elements to axis coordinates and to bins. An element has width 1 unless it is squeezed.

    Attributes:
        order: The elements' indices in the data, in axis order. Those of width 0 are left out.
        widths: Each element's width, by index in the data.
        starts: Each element's start coordinate, by index in the data.
        bins: Each element's bin, by index in the data.
        bin_edges: Each bin's start coordinate, followed by the end of the axis.
    """

    order: Array
    widths: Array
    starts: Array
    bins: Array
    bin_edges: Array

    @classmethod
    def from_widths(cls, order: Array, widths: Array, resolution: int) -> Self:
        """Adjacent elements share a bin if they are narrower than 1 / `resolution` of the axis."""
        order = order[widths[order] > 0]
        edges = np.concatenate([[0], np.cumsum(widths[order])])
        bin_width = edges[-1] / resolution or 1
        is_wide = widths[order] >= bin_width
        is_bin_start = is_wide | (np.diff(edges[:-1] // bin_width, prepend=-1) > 0)
        is_bin_start[1:] |= is_wide[:-1]
        starts, bins = np.zeros(len(widths)), np.zeros(len(widths), np.int64)
        starts[order], bins[order] = edges[:-1], np.cumsum(is_bin_start) - 1
        return cls(order, widths, starts, bins, edges[np.append(is_bin_start, True)])

    @property
    def length(self) -> float:
        return float(self.bin_edges[-1])

    @property
    def n_bins(self) -> int:
        return len(self.bin_edges) - 1

    @property
    def is_binned(self) -> bool:
        return self.n_bins < len(self.order)

    @property
    def is_squeezed(self) -> Array:
        return (self.widths > 0) & (self.widths < 1)

    def get_centers(self, indices: Array) -> Array:
        return np.add(self.starts[indices], self.widths[indices] / 2)

    def get_extent(self, indices: Array) -> tuple[float, float]:
        return self.starts[indices].min(), (self.starts + self.widths)[indices].max()

    def build_bin_fractions(self) -> "sparse.csr_array[np.float64]":
        """Elements × bins: the fraction of its bin that each element fills."""
        fractions = self.widths / np.diff(self.bin_edges)[self.bins]
        offsets = np.arange(len(fractions) + 1)
        shape = len(fractions), self.n_bins
        return sparse.csr_array((fractions, self.bins, offsets), shape=shape)


def compute_squeezed_widths(membership: Matrix) -> Array:
    """Each element's width, given `membership` as tiles × elements.

    Two groups are narrowed if they dominate the axis: the elements outside all tiles, and the
    largest group of elements with identical tiles.
    """
    widths = np.ones(membership.shape[1])
    if len(widths) <= _MAX_UNSQUEEZED_COUNT or not membership.nnz:
        return widths
    group_tiles, groups = group_by_tiles(membership)
    tile_counts = np.diff(group_tiles.indptr)
    is_untiled = tile_counts[groups] == 0
    largest_group = np.bincount(groups[~is_untiled]).argmax()
    is_in_largest = groups == largest_group
    other_tile_count = membership.shape[0] - tile_counts[largest_group]
    if is_in_largest.sum() > _MAX_UNSQUEEZED_COUNT and other_tile_count >= _MIN_OTHER_TILES:
        other_width = (~is_in_largest & ~is_untiled).sum()
        widths[is_in_largest] = _LARGEST_GROUP_RULE.compute_width(is_in_largest.sum(), other_width)
    if is_untiled.any():
        other_width = widths[~is_untiled].sum()
        widths[is_untiled] = _UNTILED_RULE.compute_width(is_untiled.sum(), other_width)
    return widths


def group_by_tiles(membership: Matrix) -> tuple[Matrix, Array]:
    """Group equal columns of tiles × elements. Return groups × tiles, and each element's group."""
    element_tiles = to_canonical_matrix(membership.T)
    representatives, groups = RaggedArray.from_matrix(element_tiles).group_equal()
    return element_tiles[representatives], groups

"""The color of each bin of the matrix figure, computed without materializing the tiles' cells."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from scipy import sparse

from tilework.core.arrays import Array, Matrix
from tilework.presentation.scale import Scale, group_by_tiles
from tilework.presentation.style import (
    FALSE_NEGATIVE_COLOR,
    OTHER_TILES_COLOR,
    TILE_COLORS,
    UNKNOWN_COLOR,
)
from tilework.tiling.model.coverage import measure_unknown_coverage
from tilework.tiling.model.measured_tiling import MeasuredTiling

_FALSE_POSITIVE_OPACITY = 0.27
# Opacity proportional to density would leave sparse data blank, hence a floor and a gamma curve.
_MIN_OPACITY, _DENSITY_GAMMA = 0.12, 0.7
_MAX_CHUNK_CELLS = 1 << 24
_ROUNDING_TOLERANCE = 1e-11
_LABEL_WIDTH, _LABEL_HEIGHT = 0.03, 0.05  # The space for a tile's label, as fractions of the axes.


class _Layer(NamedTuple):
    """Row bins × item bins: the fraction of each bin that some tiles fill, by cell value."""

    nonzeros: Array
    false_positives: Array
    nonzero_count: int


class Raster(NamedTuple):
    colors: Array  # Row bins × item bins × RGB.
    # For each highlighted tile, a point where its color is visible, if there is one.
    label_anchors: list[tuple[float, float] | None]
    false_positives: Array  # Row bins × item bins: the fraction of each bin that they fill.
    other_nonzero_count: int  # The covered nonzeros outside the highlighted tiles.


def get_tile_color(rank: int) -> str:
    return TILE_COLORS[rank % len(TILE_COLORS)]


def lighten_color(color: str) -> tuple[float, float, float]:
    """The color of a false positive in a tile of `color`."""
    red, green, blue = (1 - _FALSE_POSITIVE_OPACITY * (1 - channel) for channel in to_rgb(color))
    return red, green, blue


def rasterize_tiling(
    tiling: MeasuredTiling, highlighted: Array, rows: Scale, items: Scale
) -> Raster:
    """Each bin has the mean color of its non-blank cells, and an opacity set by their density."""
    binner = _Binner(rows, items)
    false_negatives = tiling.select_nonzeros(covered=False).tocoo()
    density = binner.bin_cells(false_negatives.row, false_negatives.col)
    color_sums = np.multiply.outer(to_rgb(FALSE_NEGATIVE_COLOR), density)
    if tiling.data.n_unknown:
        unknown = binner.bin_cells(*tiling.data.unknown_matrix.nonzero())
        color_sums += np.multiply.outer(to_rgb(UNKNOWN_COLOR), unknown)
        density += unknown
    false_positives, label_anchors = np.zeros_like(density), []
    for rank, layer in enumerate(_iter_layers(tiling, highlighted, binner)):
        color = get_tile_color(rank) if rank < len(highlighted) else OTHER_TILES_COLOR
        color_sums += np.multiply.outer(to_rgb(color), layer.nonzeros)
        color_sums += np.multiply.outer(lighten_color(color), layer.false_positives)
        density += layer.nonzeros + layer.false_positives
        false_positives += layer.false_positives
        if rank < len(highlighted):
            label_anchors.append(_find_label_anchor(layer.nonzeros, rows, items))
    opacity = np.where(density > 0, _MIN_OPACITY + (1 - _MIN_OPACITY) * density**_DENSITY_GAMMA, 0)
    channels = 1 - opacity * (1 - color_sums / np.where(density > 0, density, 1))
    colors = np.moveaxis(channels, 0, -1).clip(0, 1)
    return Raster(colors, label_anchors, false_positives, layer.nonzero_count)


class _Binner:
    """Computes the fraction of each bin that a set of cells fills."""

    def __init__(self, rows: Scale, items: Scale) -> None:
        self.row_fractions = rows.build_bin_fractions()
        self.item_fractions = items.build_bin_fractions()
        self.shape = rows.n_bins, items.n_bins

    def bin_cells(self, rows: Array, items: Array) -> Array:
        """Bin the cells at the coordinates (`rows[i]`, `items[i]`)."""
        bins = self.row_fractions.indices[rows], self.item_fractions.indices[items]
        areas = self.row_fractions.data[rows] * self.item_fractions.data[items]
        return sparse.coo_array((areas, bins), shape=self.shape).toarray()

    def bin_tiles(self, tile_rows: Matrix, tile_items: Matrix, rows: Array, items: Array) -> Array:
        """Bin the cells of `rows` × `items` that are in at least one of the tiles."""
        row_tiles, row_fractions = _merge_groups(tile_rows[:, rows], self.row_fractions[rows])
        item_tiles, item_fractions = _merge_groups(tile_items[:, items], self.item_fractions[items])
        density = np.zeros(self.shape)
        chunk_size = max(1, _MAX_CHUNK_CELLS // item_tiles.shape[0])
        for start in range(0, row_tiles.shape[0], chunk_size):
            chunk = slice(start, start + chunk_size)
            is_covered = row_tiles[chunk] @ item_tiles.T
            density += (row_fractions[chunk].T @ is_covered @ item_fractions).toarray()
        return density


def _merge_groups(membership: Matrix, bin_fractions: Any) -> tuple[Matrix, Any]:
    """Merge the elements with identical tiles. Return groups × tiles, and groups × bins."""
    group_tiles, groups = group_by_tiles(membership)
    elements = np.arange(len(groups))
    group_elements = sparse.csr_array((np.ones(len(elements)), (groups, elements)))
    return group_tiles, group_elements @ bin_fractions


def _iter_layers(tiling: MeasuredTiling, highlighted: Array, binner: _Binner) -> Iterator[_Layer]:
    """For each highlighted tile, its cells outside earlier tiles; then the other tiles' cells."""
    tile_rows, tile_items = tiling.rows_by_tile, tiling.item_matrix
    n_rows, n_items = tiling.data.shape
    covered = tiling.select_nonzeros(covered=True).tocoo().coords
    nonzero_layers = _split_cells(tiling, highlighted, *covered)
    unknown_layers = _split_cells(tiling, highlighted, *_find_covered_unknown(tiling))

    def build_layer(cells: Array | None) -> _Layer:
        """`cells` are all of the next layer's, or `None` if they include no false positive."""
        coordinates = next(nonzero_layers)
        nonzeros = binner.bin_cells(*coordinates)
        if cells is None:
            return _Layer(nonzeros, np.zeros_like(nonzeros), len(coordinates[0]))
        zeros = cells - nonzeros - binner.bin_cells(*next(unknown_layers))
        false_positives = np.where(zeros > _ROUNDING_TOLERANCE, zeros, 0)
        return _Layer(nonzeros, false_positives, len(coordinates[0]))

    highlighted_cells = np.zeros(binner.shape)
    for rank, tile in enumerate(highlighted):
        cells = None
        if tiling.false_positives:
            region = tile_rows[[tile]].indices, tile_items[[tile]].indices
            earlier = highlighted[:rank]
            cells = binner.bin_tiles(tile_rows[[tile]], tile_items[[tile]], *region)
            cells -= binner.bin_tiles(tile_rows[earlier], tile_items[earlier], *region)
            highlighted_cells += cells
        yield build_layer(cells)
    cells = None
    if tiling.false_positives and len(highlighted) < len(tiling):
        cells = binner.bin_tiles(tile_rows, tile_items, np.arange(n_rows), np.arange(n_items))
        cells -= highlighted_cells
    yield build_layer(cells)


def _split_cells(
    tiling: MeasuredTiling, highlighted: Array, rows: Array, items: Array
) -> Iterator[tuple[Array, Array]]:
    """Partition the coordinates by their first highlighted tile. The remainder comes last."""
    for tile in highlighted:
        has_row = tiling.rows_by_tile[[tile]].toarray()[0]
        has_item = tiling.item_matrix[[tile]].toarray()[0]
        is_inside = has_row[rows] & has_item[items]
        yield rows[is_inside], items[is_inside]
        rows, items = rows[~is_inside], items[~is_inside]
    yield rows, items


def _find_covered_unknown(tiling: MeasuredTiling) -> tuple[Array, Array]:
    """The coordinates of the unknown cells inside at least one tile."""
    rows, items = tiling.data.unknown_matrix.nonzero()
    is_covered = measure_unknown_coverage(tiling.data, tiling.copy_tiles()).cover_counts > 0
    return rows[is_covered], items[is_covered]


def _find_label_anchor(density: Array, rows: Scale, items: Scale) -> tuple[float, float] | None:
    """The center of a large block of bins with at least half of the maximum density."""
    if not density.any():
        return None
    is_dense = density >= density.max() / 2
    row_bins, item_bins = np.nonzero(is_dense)
    left, right = _find_enclosing_runs(is_dense, items.bin_edges, row_bins, item_bins)
    top, bottom = _find_enclosing_runs(is_dense.T, rows.bin_edges, item_bins, row_bins)
    width, height = (right - left) / items.length, (bottom - top) / rows.length
    # Space for the label has a higher weight than the block's area.
    label_fit = np.minimum(width, _LABEL_WIDTH) ** 2 * np.minimum(height, _LABEL_HEIGHT) ** 2
    best = np.argmax(label_fit * width * height)
    y = (top[best] + bottom[best]) / 2
    row_bin = np.searchsorted(rows.bin_edges, [y], "right") - 1
    return _find_enclosing_runs(is_dense, items.bin_edges, row_bin, item_bins[[best]]).mean(), y


def _find_enclosing_runs(mask: Array, edges: Array, rows: Array, columns: Array) -> Array:
    """2 × cells: the start and end, in `edges`, of the horizontal run of True at each cell."""
    boundaries = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    end_indices = np.searchsorted(boundaries, rows * len(edges) + columns, "right")
    return np.asarray(edges[boundaries[[end_indices - 1, end_indices]] % len(edges)])

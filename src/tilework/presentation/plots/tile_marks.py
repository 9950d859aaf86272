"""The marks over the matrix figure's cells: outlines, tile numbers and crosses.

Sizes are in points.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from tilework.core.arrays import Array
from tilework.presentation.plots.axes import Frame
from tilework.presentation.plots.captions import FALSE_POSITIVE_MARKER
from tilework.presentation.plots.figure import get_size
from tilework.presentation.plots.raster import Raster, get_tile_color
from tilework.tiling.model.measured_tiling import MeasuredTiling

_TILE_LABEL_SIZE = 13
# Candidate offsets of a tile's label from its anchor, in label sizes, in order of preference.
_TILE_LABEL_OFFSETS = (0, 0), (1.4, 0), (-1.4, 0), (0, 1.1), (0, -1.1), (2.8, 0), (-2.8, 0)
_LUMA_WEIGHTS = 0.3, 0.59, 0.11


def get_cell_size(ax: Axes, frame: Frame) -> float:
    return float(np.min(get_size(ax) / np.maximum(frame.lengths, 1)))


def mark_false_positives(ax: Axes, raster: Raster, frame: Frame) -> None:
    """Requires unbinned scales, in which a bin is one element."""
    (row_bins, item_bins), (rows, items, _) = np.nonzero(raster.false_positives), frame
    if len(row_bins):
        centers = items.get_centers(items.order[item_bins]), rows.get_centers(rows.order[row_bins])
        marker_size = min(0.55 * get_cell_size(ax, frame), 7)
        ax.plot(*frame.orient(*centers), markersize=marker_size, **FALSE_POSITIVE_MARKER)


def outline_tiles(
    ax: Axes, tiling: MeasuredTiling, highlighted: Array, raster: Raster, frame: Frame
) -> None:
    """Draw each highlighted tile's bounding box, and its index as a label."""
    label_size = _TILE_LABEL_SIZE * frame.lengths / get_size(ax)
    label_positions: list[Array] = []
    for rank, (tile, anchor) in enumerate(zip(highlighted, raster.label_anchors, strict=True)):
        color = get_tile_color(rank)
        (left, right), (top, bottom) = frame.orient(
            frame.items.get_extent(tiling.item_matrix[[tile]].indices),
            frame.rows.get_extent(tiling.rows_by_tile[[tile]].indices),
        )
        box = Rectangle((left, top), right - left, bottom - top, gid=f"tile-{tile}")
        box.set(fill=False, edgecolor=color, linewidth=1.1, zorder=2)
        ax.add_patch(box)
        center = (left + right) / 2, (top + bottom) / 2
        preferred = np.array(frame.orient(*anchor) if anchor else center)
        position = _find_label_position(preferred, label_positions, label_size, frame.lengths)
        label_positions.append(position)
        is_light = np.dot(to_rgb(color), _LUMA_WEIGHTS) > 0.55
        ax.annotate(
            str(tile),
            tuple(position),
            ha="center",
            va="center_baseline",
            fontsize=8,
            fontweight="bold",
            color="black" if is_light else "white",
            bbox={"boxstyle": "round,pad=0.22", "fc": color, "ec": "white", "lw": 0.7},
            in_layout=False,
            zorder=4 - rank / len(highlighted),  # Where labels overlap, earlier tiles are on top.
        )


def _find_label_position(
    preferred: Array, occupied: list[Array], label_size: Array, axis_lengths: Array
) -> Array:
    """A position near `preferred`, inside the axes, and if possible overlapping no other label."""
    candidates = preferred + label_size * np.array(_TILE_LABEL_OFFSETS)
    candidates = np.clip(candidates, 0.6 * label_size, axis_lengths - 0.6 * label_size)
    is_free = [
        all((abs(candidate - other) >= label_size * (1.3, 1)).any() for other in occupied)
        for candidate in candidates
    ]
    return np.asarray(candidates[np.argmax(is_free)])

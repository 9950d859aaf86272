"""The ordered matrix as a Matplotlib figure (section 7.3 of the HYPER paper).

Sizes are in points.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from tilework.analysis.seriation.ordering import order_matrix
from tilework.core.arrays import Array
from tilework.core.text import escape_unprintable, format_percent
from tilework.presentation.nouns import Nouns
from tilework.presentation.plots import margins
from tilework.presentation.plots.axes import (
    Frame,
    mark_squeezed_ranges,
    set_axis_title,
    set_count_ticks,
    set_label_ticks,
)
from tilework.presentation.plots.captions import add_legend, add_title
from tilework.presentation.plots.figure import (
    Side,
    create_figure,
    get_size,
    update_layout,
    validate_axes,
)
from tilework.presentation.plots.label_text import TEXT_COLOR, get_label_budget
from tilework.presentation.plots.raster import Raster, rasterize_tiling
from tilework.presentation.plots.tile_marks import (
    get_cell_size,
    mark_false_positives,
    outline_tiles,
)
from tilework.presentation.scale import Scale, compute_squeezed_widths
from tilework.presentation.strips import Strip
from tilework.presentation.style import select_highlighted_tiles
from tilework.tiling.model.measured_tiling import MeasuredTiling

_DEFAULT_FIGURE_SIZE = 648, 486  # 4:3, without the legend.
_RESOLUTION = 600, 420  # The bins across and down. A bin is 1 or 2 pixels in a saved file.
_MAX_LABELED_COUNT = 130  # A new figure grows to label up to this many rows or items.
_LABEL_PITCH, _LABEL_MARGIN = 6.5, 170  # For that growth.
_MAX_INDEXED_ROWS = 30  # Up to this many rows are labeled even if their labels are indices.
_LONG_LABEL_LENGTH, _LONG_LABEL_HEIGHT = 24, 90  # More characters make a new figure taller.
_LEGEND_WIDTH = 205
_MIN_MARKED_CELL_SIZE = 4.5  # In smaller cells, false positives have no marker.


class FigureOptions(NamedTuple):
    """As in `Summary.plot`."""

    max_tiles: int
    ordered: bool
    squeeze: bool
    legend: bool
    bars: bool
    tiles_only: bool
    is_transposed: bool
    strips: list[Strip]
    nouns: Nouns

    def measure_margins(self) -> Array:
        """The space to the right of the matrix, and above it."""
        sizes = np.array(
            [margins.measure_strip_margin(self.strips), self.bars * margins.BAR_MARGIN]
        )
        return sizes[::-1] if self.is_transposed else sizes


def plot_summary(tiling: MeasuredTiling, ax: Axes | None, options: FigureOptions) -> Axes:
    """See `Summary.plot`."""
    validate_axes(ax)
    highlighted = select_highlighted_tiles(tiling, options.max_tiles)
    rows, items, _ = frame = _build_frame(tiling, highlighted, options)
    raster = rasterize_tiling(tiling, highlighted, rows, items)
    is_new_figure, (right, top) = ax is None, options.measure_margins()
    key_width = 0.8 * (_DEFAULT_FIGURE_SIZE[0] if ax is None else get_size(ax)[0])
    key_lines = margins.build_strip_key(options.strips, key_width)
    if ax is None:
        width, height = _choose_size(tiling, frame)
        width += right + options.legend * _LEGEND_WIDTH
        ax = create_figure(
            width, height + top + margins.KEY_LINE_HEIGHT * len(key_lines)
        ).add_subplot()
    width, height = get_size(ax)
    legend_width = min(_LEGEND_WIDTH, 0.35 * width) if options.legend else 0
    is_binned = rows.is_binned or items.is_binned
    has_markers = not is_binned and get_cell_size(ax, frame) >= _MIN_MARKED_CELL_SIZE

    _configure_axes(ax, tiling, frame, options.nouns)
    notes = _format_notes(tiling, highlighted, raster, options.ordered, is_binned)
    add_title(ax, tiling, notes, width - legend_width, top)
    if options.legend:
        # In a new figure, the legend may extend below the axes, beside the labels.
        max_size = legend_width, (1.13 if is_new_figure else 0.95) * height - top
        add_legend(ax, tiling, highlighted, raster, has_markers, max_size, right, options.nouns)
    if rows.n_bins and items.n_bins:
        _add_margins(ax, tiling, frame, options)
    if key_lines:
        margins.add_strip_key(ax, key_lines)
    _set_ticks(ax, tiling, frame)
    if rows.n_bins and items.n_bins:
        colors = raster.colors.swapaxes(0, 1) if frame.is_transposed else raster.colors
        ax.pcolormesh(*frame.orient(items.bin_edges, rows.bin_edges), colors, rasterized=True)
    if has_markers:
        mark_false_positives(ax, raster, frame)
    outline_tiles(ax, tiling, highlighted, raster, frame)
    return ax


def _build_frame(tiling: MeasuredTiling, highlighted: Array, options: FigureOptions) -> Frame:
    orders = [np.arange(count) for count in tiling.data.shape]
    if options.ordered and len(highlighted):
        matrix_order = order_matrix(tiling, highlighted)
        orders = [matrix_order.rows, matrix_order.items]
    memberships = tiling.rows_by_tile[highlighted], tiling.item_matrix[highlighted]
    resolutions, scales = _RESOLUTION if options.is_transposed else _RESOLUTION[::-1], []
    for order, membership, resolution in zip(orders, memberships, resolutions, strict=True):
        widths = compute_squeezed_widths(membership) if options.squeeze else np.ones(len(order))
        if options.tiles_only and len(highlighted):
            widths[np.bincount(membership.indices, minlength=len(order)) == 0] = 0
        scales.append(Scale.from_widths(order, widths, resolution))
    return Frame(scales[0], scales[1], options.is_transposed)


def _choose_size(tiling: MeasuredTiling, frame: Frame) -> Array:
    """The default size, or a larger one if the tick labels then fit."""
    is_named = frame.orient(True, not isinstance(tiling.data.row_labels, range))
    is_labeled = (frame.lengths <= _MAX_LABELED_COUNT) & is_named
    size = np.maximum(
        _DEFAULT_FIGURE_SIZE, is_labeled * (_LABEL_MARGIN + _LABEL_PITCH * frame.lengths)
    )
    if is_labeled[0]:
        x_scale, _ = frame.orient(frame.items, frame.rows)
        x_labels, _ = frame.orient(tiling.data.item_labels, tiling.data.row_labels)
        shown = compress(x_labels, x_scale.widths == 1)
        size[1] += _LONG_LABEL_HEIGHT * any(
            len(escape_unprintable(x)) > _LONG_LABEL_LENGTH for x in shown
        )
    return np.asarray(size)


def _configure_axes(ax: Axes, tiling: MeasuredTiling, frame: Frame, nouns: Nouns) -> None:
    width, height = frame.lengths
    ax.set(xlim=(0, width or 1), ylim=(height or 1, 0), xticks=[], yticks=[])
    ax.grid(visible=False)
    ax.tick_params(length=2, width=0.5, pad=3, colors=TEXT_COLOR)
    ax.spines[:].set(linewidth=0.6, color="#999999", zorder=1.5)
    item_axis, row_axis = frame.orient(ax.xaxis, ax.yaxis)
    is_indexed = (
        isinstance(tiling.data.row_labels, range) and frame.rows.length <= _MAX_INDEXED_ROWS
    )
    set_axis_title(item_axis, frame.items, nouns.item)
    set_axis_title(row_axis, frame.rows, nouns.row, ", numbered from 0" * is_indexed)
    mark_squeezed_ranges(ax, *frame.orient(frame.items, frame.rows))


def _add_margins(ax: Axes, tiling: MeasuredTiling, frame: Frame, options: FigureOptions) -> None:
    sides: tuple[Side, Side] = ("right", "top") if frame.is_transposed else ("top", "right")
    if options.bars:
        margins.add_frequency_bars(ax, sides[0], frame.items, tiling.data.compute_supports())
    if options.strips:
        margins.add_strips(ax, sides[1], frame.rows, options.strips)


def _set_ticks(ax: Axes, tiling: MeasuredTiling, frame: Frame) -> None:
    """The labels of each axis shorten the other axis, so the layout is updated in between."""
    data, budgets = tiling.data, get_label_budget(ax)
    axes = frame.orient((frame.items, data.item_labels), (frame.rows, data.row_labels))
    for dimension, (scale, labels) in enumerate(axes):
        size, axis = update_layout(ax), (ax.xaxis, ax.yaxis)[dimension]
        # Part of the width is reserved for the labels of the other axis.
        length = size[dimension] * (1 if dimension else 0.8 if frame.is_transposed else 0.93)
        max_width = min(budgets[1 - dimension], 0.45 * size[1 - dimension])
        is_rows = scale is frame.rows
        is_unnamed = is_rows and isinstance(labels, range) and scale.length > _MAX_INDEXED_ROWS
        if (is_unnamed or not set_label_ticks(axis, scale, labels, length, max_width)) and is_rows:
            set_count_ticks(axis, scale, length)


def _format_notes(
    tiling: MeasuredTiling, highlighted: Array, raster: Raster, ordered: bool, is_binned: bool
) -> list[str]:
    notes = []
    if 0 < len(highlighted) < np.count_nonzero(np.diff(tiling.rows_by_tile.indptr)):
        coverage = format_percent(tiling.covered - raster.other_nonzero_count, tiling.data.n_ones)
        verb = "covers" if len(highlighted) == 1 else "cover"
        notes.append(f"The {len(highlighted):,} in colour {verb} {coverage}.")
    if not ordered:
        notes.append("In the original order.")
    if is_binned:
        notes.append("Shaded by density.")
    return notes

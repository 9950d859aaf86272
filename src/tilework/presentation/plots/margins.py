"""The matrix figure's margins: strips of row attributes, and bars of item frequencies.

Sizes are in points.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.offsetbox import AnnotationBbox, DrawingArea, HPacker, OffsetBox, TextArea, VPacker
from matplotlib.patches import Rectangle

from tilework.core.arrays import Array
from tilework.presentation.plots.figure import Side, add_margin_axes
from tilework.presentation.plots.label_text import TEXT_COLOR, fit_labels, measure_text
from tilework.presentation.scale import Scale
from tilework.presentation.strips import Strip

BAR_MARGIN, STRIP_PITCH, KEY_LINE_HEIGHT = 44, 11, 13
BAR_COLOR = "#8A94A3"
_GAP, _FONT_SIZE, _SWATCH_SIZE = 4, 8, 7
_MAX_NAME_WIDTH, _MAX_VALUE_WIDTH = 62, 110


def measure_strip_margin(strips: list[Strip]) -> float:
    return STRIP_PITCH * len(strips) + _GAP * bool(strips)


def add_frequency_bars(ax: Axes, side: Side, items: Scale, supports: Array) -> None:
    """A bin shows its most frequent item."""
    heights = np.zeros(items.n_bins)
    np.maximum.at(heights, items.bins[items.order], supports[items.order])
    bars = add_margin_axes(ax, side, _GAP, BAR_MARGIN - 2 * _GAP)
    if items.is_binned:
        orientation = "vertical" if side == "top" else "horizontal"
        bars.stairs(heights, items.bin_edges, orientation=orientation, fill=True, color=BAR_COLOR)  # type: ignore[arg-type]
    else:
        widths = np.diff(items.bin_edges)
        draw_bars = bars.bar if side == "top" else bars.barh
        draw_bars(items.bin_edges[:-1] + widths / 2, heights, 0.8 * widths, color=BAR_COLOR)
    set_percent_limit(bars, side, float(heights.max(initial=0)))
    (bars.yaxis if side == "top" else bars.xaxis).set_label_text(
        "support", size=7.5, color=TEXT_COLOR
    )


def set_percent_limit(bars: Axes, side: Side, maximum: float) -> None:
    axis = bars.yaxis if side == "top" else bars.xaxis
    axis.set_ticks(
        [maximum],
        [f"{100 * maximum:.{2 if maximum < 0.1 else 3}g}%" if maximum < 0.1 else f"{maximum:.0%}"],
        color=TEXT_COLOR,
    )
    bars.set(**{"ylim" if side == "top" else "xlim": (0, maximum or 1)})


def add_strips(ax: Axes, side: Side, rows: Scale, strips: list[Strip]) -> None:
    """A bin has the color of its most frequent value."""
    margin = add_margin_axes(ax, side, _GAP, STRIP_PITCH * len(strips))
    for rank, strip in enumerate(strips):
        palette = to_rgba_array(["white", *strip.colors])
        keys = rows.bins * len(palette) + strip.codes + 1
        weights = np.bincount(keys, rows.widths, rows.n_bins * len(palette))
        colors = palette[weights.reshape(rows.n_bins, -1).argmax(axis=1)]
        bounds = [rank, rank + 0.85]
        if side == "top":
            margin.pcolormesh(rows.bin_edges, bounds, colors[None], rasterized=True)
        else:
            margin.pcolormesh(bounds, rows.bin_edges, colors[:, None], rasterized=True)
    names, style = fit_labels([strip.name for strip in strips], _FONT_SIZE, _MAX_NAME_WIDTH)
    positions = np.arange(len(strips)) + 0.45
    if side == "top":
        margin.set_yticks(positions, names, **style)
    else:
        margin.set_xticks(positions, names, rotation=90, **style)
    margin.set(**{"ylim" if side == "top" else "xlim": (0, len(strips))})
    margin.tick_params(length=0)


def build_strip_key(strips: list[Strip], max_width: float) -> list[OffsetBox]:
    """Lines that name each strip's colors."""
    lines: list[list[OffsetBox]] = []
    for strip in strips:
        (name, *texts), style = fit_labels([strip.name, *strip.texts], _FONT_SIZE, _MAX_VALUE_WIDTH)
        lines.append([TextArea(name, textprops=style | {"fontweight": "bold"})])
        width = 1.2 * measure_text(name, style)
        for text, color in zip(texts, strip.colors, strict=True):
            swatch = DrawingArea(_SWATCH_SIZE, _SWATCH_SIZE)
            swatch.add_artist(Rectangle((0, 0), _SWATCH_SIZE, _SWATCH_SIZE, color=color))
            entry_width = measure_text(text, style) + _SWATCH_SIZE + 3 * _GAP
            if (width := width + entry_width) > max_width:
                lines, width = [*lines, []], entry_width
            lines[-1].append(HPacker(0, _GAP, children=[swatch, TextArea(text, textprops=style)]))
    return [HPacker(0, 2 * _GAP, children=[*line]) for line in lines]


def add_strip_key(ax: Axes, lines: list[OffsetBox]) -> None:
    """Below the title of the horizontal axis."""
    key = AnnotationBbox(
        VPacker(0, _GAP, children=[*lines]),
        (0, 0),
        (0, -2 * _GAP),
        xycoords=(ax.transAxes, ax.xaxis.label),
        boxcoords="offset points",
        box_alignment=(0, 1),
        frameon=False,
        pad=0,
        annotation_clip=False,
    )
    ax.add_artist(key).set_clip_on(False)

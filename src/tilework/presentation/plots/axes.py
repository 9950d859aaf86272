"""The matrix figure's axis titles, ticks and marks for squeezed ranges. Sizes are in points."""

from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection

from tilework.core.arrays import Array
from tilework.core.text import escape_unprintable
from tilework.core.transactions import Labels
from tilework.presentation.nouns import Noun
from tilework.presentation.plots.label_text import (
    MEAN_CHARACTER_WIDTH,
    TEXT_COLOR,
    fit_labels,
    resolve_fonts,
)
from tilework.presentation.scale import Scale

Value = TypeVar("Value")
MIN_FONT_SIZE, _MAX_FONT_SIZE = 5, 8.5
_TRUNCATION_FONT_SIZE = 6.5  # Long labels shrink to this size, and are then abbreviated.
_MIN_TICK_SPACING = 40
_MAX_TICK_CANDIDATES = 200  # For each step size.


class Frame(NamedTuple):
    """The two scales, and which of them runs across."""

    rows: Scale
    items: Scale
    is_transposed: bool  # Whether the rows do.

    def orient(self, for_items: Value, for_rows: Value) -> tuple[Value, Value]:
        """The pair as (x, y). This is its own inverse."""
        return (for_rows, for_items) if self.is_transposed else (for_items, for_rows)

    @property
    def lengths(self) -> Array:
        return np.array(self.orient(self.items.length, self.rows.length))


def set_axis_title(axis: Axis, scale: Scale, noun: Noun, suffix: str = "") -> None:
    """State the number of elements, and how many are squeezed by which factor."""
    title = noun.format_count(len(scale.widths)) + suffix
    if len(scale.order) < len(scale.widths):
        title = f"{len(scale.order):,} of {title}"
    widths, counts = np.unique(scale.widths[scale.is_squeezed], return_counts=True)
    notes = [
        f"{count:,} squeezed {1 / width:,.{int(width > 0.1)}f}×"
        for width, count in zip(widths, counts, strict=True)
    ]
    location = "dotted" if len(_find_squeezed_ranges(scale)) else "scattered"
    title += f" ({location}: {', '.join(notes)})" if notes else ""
    (title,), families = resolve_fonts([title])
    axis.set_label_text(title, fontsize=9, color=TEXT_COLOR, fontfamily=families, parse_math=False)


def mark_squeezed_ranges(ax: Axes, x_scale: Scale, y_scale: Scale) -> None:
    """Draw the spines as dotted lines along the squeezed ranges."""
    for scale, transform, coordinate_step in (
        (x_scale, ax.get_xaxis_transform(), 1),
        (y_scale, ax.get_yaxis_transform(), -1),  # Swaps x and y.
    ):
        if not len(ranges := _find_squeezed_ranges(scale)):
            continue
        segments = [[(bound, 0)[::coordinate_step] for bound in bounds] for bounds in ranges]
        for color, style in ("white", "solid"), (TEXT_COLOR, (0, (0.6, 0.8))):
            marks = LineCollection(segments, colors=color, linestyles=[style], linewidths=2.5)
            marks.set(transform=transform, clip_on=False, zorder=2.6, in_layout=False)
            ax.add_collection(marks, autolim=False)


def _find_squeezed_ranges(scale: Scale) -> Array:
    """Ranges × 2: the start and end of each run of bins that are more than half squeezed."""
    squeezed_widths = np.bincount(scale.bins, scale.widths * scale.is_squeezed, scale.n_bins)
    is_squeezed = squeezed_widths > np.diff(scale.bin_edges) / 2
    is_boundary = np.diff(is_squeezed, prepend=False, append=False)
    return np.reshape(scale.bin_edges[is_boundary], (-1, 2))


def set_label_ticks(
    axis: Axis, scale: Scale, labels: Labels, axis_length: float, max_label_width: float
) -> bool:
    """Label the unsqueezed elements, unless they are too close. Return whether they are labeled."""
    pitch = axis_length / max(scale.length, 1)
    if pitch < MIN_FONT_SIZE:
        axis.set_ticks([])
        return False
    indices = scale.order[~scale.is_squeezed[scale.order]]
    texts = [escape_unprintable(labels[index]) for index in indices]
    fitting_size = max_label_width / (MEAN_CHARACTER_WIDTH * (max(map(len, texts), default=1) or 1))
    font_size = np.clip(
        min(0.85 * pitch, max(fitting_size, _TRUNCATION_FONT_SIZE)), MIN_FONT_SIZE, _MAX_FONT_SIZE
    )
    texts, style = fit_labels(texts, font_size, max_label_width)
    axis.set_ticks(scale.get_centers(indices), texts, **style)
    padded_label_width = 0.65 * font_size * max(map(len, texts), default=0)
    if axis is axis.axes.xaxis and padded_label_width > pitch:
        is_slanted = pitch > 1.6 * font_size  # Closer labels would overlap at 45 degrees.
        for text in axis.get_ticklabels():
            text.set(rotation=45 if is_slanted else 90, rotation_mode="anchor", ha="right")
            text.set(va="top" if is_slanted else "center")
    return True


def set_count_ticks(axis: Axis, scale: Scale, axis_length: float) -> None:
    """Tick round element counts, largest step first, at least `_MIN_TICK_SPACING` apart."""
    edges: Array = np.append(scale.starts[scale.order], scale.length)
    ticks, element_count = [0], len(scale.order)
    steps = [mantissa * 10**exponent for exponent in range(9, -1, -1) for mantissa in (5, 1)]
    for step in steps:
        if not element_count / _MAX_TICK_CANDIDATES < step <= element_count:
            continue
        min_distance = _MIN_TICK_SPACING * scale.length / axis_length
        for count in range(step, element_count + 1, step):
            # Including `count - step` restricts a step to ranges where its ticks are evenly spaced.
            distance = min(abs(edges[[*ticks, count - step]] - edges[count]))
            ticks += [count] if distance >= min_distance else []
    ticks.sort()
    axis.set_ticks(edges[ticks], [f"{count:,}" for count in ticks], fontsize=8)

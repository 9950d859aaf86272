"""Plots of coverage, false positives and cost against the number of tiles."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_percent
from tilework.presentation.plots.figure import create_figure
from tilework.presentation.style import TILE_COLORS
from tilework.presentation.text.tradeoff import describe_knee, describe_problem, get_marked_limit
from tilework.tiling.model.limits import AUTO
from tilework.tiling.tradeoff.curve import TradeoffCurve

_FIGURE_SIZE = 792, 280  # In points.
_BLUE, _ORANGE, _GREEN, _, _, _RED = TILE_COLORS[:6]
_GRAY = "#555555"
_MAX_MARKERS = 50


def plot_tradeoff(curve: TradeoffCurve, axes: Sequence[Axes] | None) -> tuple[Axes, ...]:
    """See `Tradeoff.plot`."""
    if axes is None:
        return _draw_figure(create_figure(*_FIGURE_SIZE), curve)
    panels = tuple(np.ravel(np.array(axes, object)))
    if len(panels) != 3 or not all(isinstance(ax, Axes) for ax in panels):
        raise InputError(
            Parameter("axes", axes), " must be three Matplotlib axes, as from plt.subplots(1, 3)"
        )
    return _draw_panels(panels, curve)


def _draw_figure(figure: Figure, curve: TradeoffCurve) -> tuple[Axes, ...]:
    figure.suptitle(describe_knee(curve), x=0.005, ha="left", fontsize=14, fontweight="bold")
    figure.supxlabel(describe_problem(curve), x=0.005, ha="left", size=9, color=_GRAY)
    return _draw_panels(tuple(figure.subplots(1, 3)), curve)


def _draw_panels(axes: tuple[Axes, ...], curve: TradeoffCurve) -> tuple[Axes, ...]:
    coverage_ax, error_ax, cost_ax = axes
    nonzero_count, minimizes_errors = curve.data.n_ones, curve.max_false_positives == AUTO
    _draw_series(coverage_ax, curve, curve.covered, "coverage", _BLUE, nonzero_count)
    if minimizes_errors:
        _draw_series(error_ax, curve, curve.errors, "all errors", _RED, nonzero_count)
    _draw_series(error_ax, curve, curve.false_positives, "false positives", _ORANGE, nonzero_count)
    if minimizes_errors:
        error_ax.legend(frameon=False, fontsize=9)
    _draw_series(cost_ax, curve, curve.cost, "cost", _GREEN, None)

    error_name = "Errors" if minimizes_errors else "False positives"
    titles = "Ones covered", f"{error_name}, as a share of the ones", "Cost (rows plus items)"
    marked_limit, mark_name = get_marked_limit(curve)
    x_label = f"Tiles (dashed: the {mark_name}, at {marked_limit})" if marked_limit else "Tiles"
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, loc="left", fontsize=11)
        ax.set_xlabel(x_label)
        ax.set_xlim(0, 1.03 * len(curve))
        ax.set_ylim(0, 1.12 * max(ax.dataLim.y1, 1 if ax is cost_ax else 0.01))
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(axis="y", color="#E6E6E6")
        ax.set_axisbelow(True)
        if marked_limit:
            ax.axvline(marked_limit, color=_GRAY, linestyle="--", linewidth=0.9, zorder=1)
    cost_ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    cost_ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return axes


def _draw_series(
    ax: Axes, curve: TradeoffCurve, counts: Array, label: str, color: str, total: int | None
) -> None:
    """Plot `counts`, as fractions of `total` if it is given, and annotate the knee or the bend."""
    values = counts / (total or 1)
    marker = "o" if len(curve) <= _MAX_MARKERS else ""
    ax.plot(curve.max_tiles, values, marker=marker, ms=3, color=color, label=label, clip_on=False)
    if marked_limit := get_marked_limit(curve)[0]:
        point, count = (marked_limit, values[marked_limit - 1]), int(counts[marked_limit - 1])
        face_color = color if curve.knee else "white"
        ax.plot(*point, "o", ms=8, color=color, markerfacecolor=face_color, clip_on=False)
        # The annotation is to the right of the marker, on the side away from the curve.
        is_below = values[-1] > point[1] > 0.15 * ax.dataLim.y1
        for annotation in ax.texts:  # Raise that of the series above, which could overlap.
            annotation.set(position=(6, 18), va="bottom")
        ax.annotate(
            f"{count:,}" if total is None else format_percent(count, total),
            point,
            xytext=(6, -7 if is_below else 6),
            textcoords="offset points",
            va="top" if is_below else "bottom",
            fontsize=9,
        )

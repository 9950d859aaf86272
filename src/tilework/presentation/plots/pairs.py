"""The triangular heat map of pair tests."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from tilework.core.errors import InputError, Parameter
from tilework.core.text import MIN_P_VALUE
from tilework.core.transactions import Labels
from tilework.core.validation import validate_integer
from tilework.presentation.plots.figure import create_figure, set_heading, validate_axes
from tilework.presentation.plots.label_text import TEXT_COLOR, fit_labels, get_label_budget
from tilework.stats.pairs import SIGNIFICANCE_LEVEL, PairScores

_MAX_ITEM_COUNT = 150
_COLOR_LIMITS = 3.0, 10.0  # The range of the color scale's end, in -log10(p).
_ITEM_PITCH, _MARGIN = 17, 230  # In points.


def plot_pairs(scores: PairScores, labels: Labels, ax: Axes | None, max_items: int) -> Axes:
    """See `Pairs.plot`."""
    count = min(validate_integer("max_items", max_items, minimum=2), len(labels))
    if count > _MAX_ITEM_COUNT:
        raise InputError(Parameter("max_items", max_items), f" must be at most {_MAX_ITEM_COUNT}")
    validate_axes(ax)
    if ax is None:
        size = _MARGIN + _ITEM_PITCH * max(count, 8)
        ax = create_figure(size + 58, size - 29).add_subplot()
    shown = PairScores(*(values[scores.second < count] for values in scores))
    strengths = -np.log10(np.maximum(shown.p_values, MIN_P_VALUE))
    cells = np.full((count - 1, count - 1), np.nan)
    cells[shown.second - 1, shown.first] = strengths * np.sign(shown.counts - shown.expected)
    edges, limit = np.arange(count) - 0.5, np.clip(strengths.max(), *_COLOR_LIMITS)
    mesh = ax.pcolormesh(
        edges,
        edges,
        cells,
        cmap="BrBG",
        norm=CenteredNorm(0, limit),
        edgecolors="white",
        linewidth=0.6,
    )
    _mark_significance(ax, shown, strengths > 0.55 * limit)
    _label_items(ax, labels[:count])
    colorbar = ax.figure.colorbar(
        mesh, ax=ax, shrink=0.5, anchor=(0, 0.2), extend="both", format=lambda x, _: f"{abs(x):g}"
    )
    colorbar.set_label("exclusive  ←  -log10(p-value)  →  together")
    set_heading(ax, "Pairs that occur together, or exclude each other")
    return ax


def _mark_significance(ax: Axes, scores: PairScores, is_dark: Any) -> None:
    is_significant = scores.q_values <= SIGNIFICANCE_LEVEL
    is_nominal = ~is_significant & (scores.p_values <= SIGNIFICANCE_LEVEL)
    handles = []
    for is_marked, marker, size, label in (
        (is_significant, "*", 40, f"q-value ≤ {SIGNIFICANCE_LEVEL}"),
        (is_nominal, "o", 6, f"p-value ≤ {SIGNIFICANCE_LEVEL}, before correction"),
    ):
        colors = np.where(is_dark[is_marked], "white", TEXT_COLOR).tolist()
        ax.scatter(
            scores.first[is_marked],
            scores.second[is_marked] - 1,
            size,
            colors or None,
            marker=marker,
            linewidths=0,
        )
        handles.append(
            ax.scatter([], [], size, TEXT_COLOR, marker=marker, linewidths=0, label=label)
        )
    ax.legend(handles=handles, loc="upper right", frameon=False, fontsize=9)


def _label_items(ax: Axes, labels: Labels) -> None:
    texts, style = fit_labels(labels, 9, min(get_label_budget(ax)))
    positions = np.arange(len(texts) - 1)
    ax.set_xticks(positions, texts[:-1], rotation=90, **style)
    ax.set_yticks(positions, texts[1:], **style)
    ax.set(aspect="equal", xlim=(-0.5, len(positions) - 0.5), ylim=(len(positions) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)

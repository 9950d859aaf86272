"""Figures of rules: a scatter plot of their measures, and a graph. Sizes are in points."""

from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.path import Path
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter
from scipy import sparse

from tilework.core.arrays import Array, Matrix, invert_permutation
from tilework.presentation.patterns import MEASURE_COLORS, PatternTable
from tilework.presentation.plots.figure import create_figure, get_size, set_heading, validate_axes
from tilework.presentation.plots.label_text import TEXT_COLOR, fit_labels, get_label_budget

RulePlotKind: TypeAlias = Literal["scatter", "graph"]

_COLORMAP = LinearSegmentedColormap.from_list("lift", MEASURE_COLORS)
_PANEL_SIZE = 470, 400
_MAX_POINT_COUNT, _GRID_SIZE = 20_000, 300
_MAX_VECTOR_POINT_COUNT = 2000
_LINE_HEIGHT, _NODE_AREA = 14, 170
_SWEEP_COUNT = 10
_GRAPH_CAPTION = "if all of these  →  a rule and its confidence  →  then these\nArea shows support."


def plot_rules(
    rules: PatternTable, top: PatternTable, ax: Axes | None, kind: RulePlotKind | None
) -> Axes:
    """See `Rules.plot`. The measures of `rules` need only be support, confidence and lift."""
    validate_axes(ax)
    if ax is None:
        item_count = max(len(np.unique(side.indices)) for side in top.sides.values())
        width, height = _PANEL_SIZE
        if kind != "scatter":
            height = int(
                np.clip(
                    _LINE_HEIGHT * max(item_count, len(top.measures["lift"])) + 70,
                    height,
                    3 * height,
                )
            )
        panels = (
            create_figure(width * {None: 2.2, "graph": 1.4, "scatter": 1.1}[kind], height)
            .subplots(1, 1 if kind else 2, squeeze=False)[0]
            .tolist()
        )
    else:
        panels = [ax]
    lifts = (top if kind == "graph" else rules).measures["lift"]
    colors = ScalarMappable(LogNorm(lifts.min(initial=1), lifts.max(initial=1.5)), _COLORMAP)
    if kind != "graph":
        _draw_scatter(panels[0], rules, top if len(panels) > 1 else None, colors)
    if kind == "graph" or len(panels) > 1:
        _draw_graph(panels[-1], top, colors, share=1 / len(panels))
    colorbar = panels[0].figure.colorbar(colors, ax=panels[0], shrink=0.6, label="lift")
    _set_log_ticks(colorbar.ax.yaxis, "{x:,g}")
    return panels[0]  # type: ignore[no-any-return]


def _set_log_ticks(axis: Axis, formatter: Any) -> None:
    low, high = axis.get_view_interval()
    locator = LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,))
    axis.set_major_locator(locator if high > 5 * low else MaxNLocator(5))
    axis.set_major_formatter(formatter)
    axis.set_minor_formatter(NullFormatter())


def _draw_scatter(
    ax: Axes, rules: PatternTable, top: PatternTable | None, colors: ScalarMappable
) -> None:
    supports, confidences, lifts = (
        rules.measures[name] for name in ("support", "confidence", "lift")
    )
    shown = _select_visible(np.log(supports), confidences, lifts)
    ax.scatter(
        supports[shown],
        confidences[shown],
        np.clip(1200 / np.sqrt(len(shown) + 1) / 3, 5, 36),
        colors.to_rgba(lifts[shown]),
        linewidths=0,
        rasterized=len(shown) > _MAX_VECTOR_POINT_COUNT,
    )
    if top is not None and len(lifts):
        ring: Any = {"facecolors": "none", "edgecolors": TEXT_COLOR, "linewidths": 0.8}
        ax.scatter(
            top.measures["support"], top.measures["confidence"], 70, label="in the graph", **ring
        )
        ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 0.99),
            frameon=False,
            fontsize=8.5,
            handletextpad=0,
        )
    limits = (supports.min() / 1.15, min(supports.max() * 1.15, 1.01)) if len(lifts) else (0.01, 1)
    ax.set(xscale="log", xlim=limits, ylim=(0, 1.03), xlabel="support", ylabel="confidence")
    _set_log_ticks(ax.xaxis, lambda x, _: f"{100 * x:g}%")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    set_heading(ax, rules.headline.partition(", each")[0])


def _select_visible(x: Array, y: Array, lifts: Array) -> Array:
    """By ascending lift. Of very many points, each grid cell keeps only the one drawn last."""
    order = np.argsort(lifts, kind="stable")
    if len(order) <= _MAX_POINT_COUNT:
        return order
    columns = (_GRID_SIZE * (x - x.min()) / (np.ptp(x) or 1)).astype(np.int64)
    last_ranks = np.full((_GRID_SIZE + 1, _GRID_SIZE + 1), -1)
    last_ranks[columns[order], (_GRID_SIZE * y[order]).astype(np.int64)] = np.arange(len(order))
    return order.take(np.sort(last_ranks[last_ranks >= 0]))


def _draw_graph(ax: Axes, rules: PatternTable, colors: ScalarMappable, share: float) -> None:
    """Antecedent items on the left lead through a node for each rule to its consequent items."""
    sides, supports = list(rules.sides.values()), rules.measures["support"]
    heights = _order_rules(sides)
    rgba = colors.to_rgba(rules.measures["lift"])
    ax.set(xlim=(-1, 1), ylim=(1, 0), xticks=[])
    right_ax = ax.secondary_yaxis("right")
    for side, end, axis in zip(sides, (-1, 1), (ax.yaxis, right_ax.yaxis), strict=True):
        rule_indices, columns = side.nonzero()
        items, ranks = np.unique(columns, return_inverse=True)
        item_heights = _spread_evenly(
            np.bincount(ranks, heights[rule_indices]) / np.bincount(ranks)
        )
        paths = [
            Path([(0, y), (end / 2, y), (end / 2, item_y), (end, item_y)], [1, 4, 4, 4])
            for y, item_y in zip(heights[rule_indices], item_heights[ranks], strict=True)
        ]
        edges = PathCollection(
            paths, facecolors="none", edgecolors=rgba[rule_indices], alpha=0.6, linewidths=1.2
        )
        ax.add_collection(edges, autolim=False)
        font_size = np.clip(0.8 * get_size(ax)[1] / max(len(items), 1), 4, 9)
        labels = [rules.item_labels[item] for item in items.tolist()]
        texts, style = fit_labels(labels, font_size, share * get_label_budget(ax)[0])
        axis.set_ticks(item_heights, texts, **style)
        axis.set_tick_params(length=0)
    areas = _NODE_AREA * np.maximum(supports / supports.max(initial=1e-300), 0.1)
    ax.scatter(np.zeros(len(heights)), heights, areas, rgba, edgecolors="white", zorder=3)
    for y, confidence in zip(heights, rules.measures["confidence"], strict=True):
        box = {"fc": "white", "ec": "none", "pad": 0.6, "alpha": 0.85}
        ax.annotate(
            f"{confidence:.0%}",
            (0, y),
            (9, 0),
            textcoords="offset points",
            va="center",
            size=7.5,
            bbox=box,
        )
    for spines in ax.spines, right_ax.spines:
        spines[:].set_visible(False)
    ax.set_xlabel(
        _GRAPH_CAPTION,
        size=9,
        color=TEXT_COLOR,
    )
    set_heading(ax, rules.headline)


def _order_rules(sides: list[Matrix]) -> Array:
    """Each rule's height. The barycenter heuristic brings rules with the same items together."""
    members = sparse.hstack([side[:, np.unique(side.indices)] for side in sides]).toarray()
    heights = _spread_evenly(np.arange(len(members)))
    for _ in range(_SWEEP_COUNT):
        heights = _spread_evenly(
            members @ (heights @ members / members.sum(axis=0)) / members.sum(axis=1)
        )
    return heights


def _spread_evenly(keys: Array) -> Array:
    """Heights from 0 to 1, in the order of `keys`."""
    return (invert_permutation(np.argsort(keys, kind="stable")) + 0.5) / max(len(keys), 1)

"""The UpSet plot of itemsets: a matrix of their items, with bars. Sizes are in points."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tilework.core.arrays import Array
from tilework.presentation.patterns import PatternTable
from tilework.presentation.plots.figure import (
    add_margin_axes,
    create_figure,
    set_heading,
    validate_axes,
)
from tilework.presentation.plots.label_text import TEXT_COLOR, fit_labels, get_label_budget
from tilework.presentation.plots.margins import BAR_COLOR, set_percent_limit
from tilework.presentation.style import TILE_COLORS

_MAX_ITEM_COUNT = 60
_PITCH, _COUNT_MARGIN, _SUPPORT_MARGIN, _GAP = 17, 130, 60, 6
_COLOR, _EXPECTED_COLOR, _ABSENT_COLOR, _BAND_COLOR = *TILE_COLORS[:2], "#E3E6EA", "#F6F7F9"


def plot_upset(sets: PatternTable, supports: Array, ax: Axes | None) -> Axes:
    """See `Itemsets.plot`. `supports` are those of the items."""
    validate_axes(ax)
    matrix = sets.sides["itemsets"]
    used, set_counts = np.unique(matrix.indices, return_counts=True)
    items = used[np.lexsort((-supports[used], -set_counts))][:_MAX_ITEM_COUNT]
    items = items[np.argsort(-supports[items], kind="stable")]
    is_member = matrix[:, items].toarray()
    if ax is None:
        size = (
            max(520, 260 + 1.3 * _PITCH * len(is_member)),
            _COUNT_MARGIN + 80 + _PITCH * max(len(items), 3) * (1 if len(items) < 30 else 0.7),
        )
        ax = create_figure(*size).add_subplot()
    ax.set(
        xlim=(-0.6, max(len(is_member), 1) - 0.4), ylim=(max(len(items), 1) - 0.5, -0.5), xticks=[]
    )
    for rank in range(0, len(items), 2):
        ax.axhspan(rank - 0.5, rank + 0.5, color=_BAND_COLOR, zorder=0)
    for mask, color in (~is_member, _ABSENT_COLOR), (is_member, _COLOR):
        columns, ranks = np.nonzero(mask)
        ax.scatter(columns, ranks, 42, color, linewidths=0, zorder=3 if color == _COLOR else 1)
    for column, ranks in enumerate(map(np.flatnonzero, is_member)):
        ax.plot([column] * len(ranks), ranks, color=_COLOR, linewidth=1.4)
    labels = [sets.item_labels[item] for item in items.tolist()]
    texts, style = fit_labels(labels, 9, get_label_budget(ax)[0])
    ax.set_yticks(range(len(items)), texts, **style)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if len(used) > len(items):
        omitted_counts = np.diff(matrix.indptr) - is_member.sum(axis=1)
        ax.set_xticks(range(len(is_member)), [f"+{n}" * bool(n) for n in omitted_counts], size=7)
        ax.set_xlabel(f"+n: the set has n more {sets.nouns.item.plural}", size=9, parse_math=False)
    _draw_counts(add_margin_axes(ax, "top", _GAP, _COUNT_MARGIN), sets)
    bars = add_margin_axes(ax, "right", _GAP, _SUPPORT_MARGIN)
    bars.barh(range(len(items)), supports[items], 0.6, color=BAR_COLOR)
    set_percent_limit(bars, "right", float(supports[items].max(initial=0)))
    bars.set_xlabel("support", size=8.5, color=TEXT_COLOR)
    set_heading(ax, sets.headline, _COUNT_MARGIN + 4 * _GAP)
    return ax


def _draw_counts(ax: Axes, sets: PatternTable) -> None:
    counts, columns = sets.measures["count"], np.arange(len(sets.measures["count"]))
    ax.bar(columns, counts, 0.7, color=_COLOR)
    if "row_count" not in sets.measures:  # With weights, `expected` is in another unit.
        ax.scatter(
            columns,
            sets.measures["expected"],
            110,
            _EXPECTED_COLOR,
            marker="_",
            linewidths=2,
            label="expected by chance",
        )
        ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 0.97),
            frameon=False,
            fontsize=8.5,
            borderaxespad=0,
        )
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    unit = "weight" if "row_count" in sets.measures else sets.nouns.row.plural
    ax.set_ylabel(f"{unit} with\nat least these", size=8.5, color=TEXT_COLOR, parse_math=False)
    ax.spines["left"].set(visible=True, linewidth=0.6)

"""The matrix figure's title and legend. Sizes are in points."""

import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation

from tilework.core.abbreviation import abbreviate_labels
from tilework.core.arrays import Array
from tilework.core.text import escape_unprintable, format_count, format_label_list, format_percent
from tilework.core.transactions import Labels
from tilework.presentation.nouns import Nouns
from tilework.presentation.plots.figure import POINTS_PER_INCH, set_heading
from tilework.presentation.plots.label_text import (
    MEAN_CHARACTER_WIDTH,
    TEXT_COLOR,
    disable_markup,
    resolve_fonts,
)
from tilework.presentation.plots.raster import Raster, get_tile_color, lighten_color
from tilework.presentation.style import FALSE_NEGATIVE_COLOR, OTHER_TILES_COLOR, UNKNOWN_COLOR
from tilework.presentation.text.discovery import format_evidence
from tilework.tiling.model.measured_tiling import MeasuredTiling

FALSE_POSITIVE_MARKER: dict[str, Any] = {
    "marker": "x",
    "color": TEXT_COLOR,
    "markeredgewidth": 0.7,
    "linestyle": "none",
}
_LEGEND_FONT_SIZE = 8.5
_LINE_HEIGHT = 1.2 * _LEGEND_FONT_SIZE
_LABEL_SPACING = 0.7  # Between legend entries, as a fraction of the font size.
_ENTRY_GAP = _LABEL_SPACING * _LEGEND_FONT_SIZE
_MAX_ENTRY_LINES = 4
_MIN_LINE_LENGTH = 16  # In characters.


def add_title(
    ax: Axes, tiling: MeasuredTiling, notes: list[str], max_width: float, offset: float
) -> None:
    """Add the coverage as the title, and the cost and `notes` as a subtitle, `offset` higher."""
    nonzero_count, false_positives = tiling.data.n_ones, tiling.false_positives
    title = f"{format_count(len(tiling), 'tile')} cover{'s' if len(tiling) == 1 else ''} "
    nonzero_text = format_count(nonzero_count, "one")
    if nonzero_count and tiling.covered == nonzero_count and not false_positives:
        title += f"{nonzero_text} exactly"
    else:
        title += f"{format_percent(tiling.covered, nonzero_count)} of {nonzero_text}"
        if false_positives:
            title += f", with {format_count(false_positives, 'false positive')}"
    cost = [f"Cost {tiling.cost:,}."] if tiling.model is None else []
    subtitle_lines = _wrap_text(" ".join([*cost, *notes]), max_width, 9)
    ax.annotate(
        "\n".join(subtitle_lines),
        xy=(0, 1),
        xytext=(0, 6 + offset),
        xycoords="axes fraction",
        textcoords="offset points",
        size=9,
        color=TEXT_COLOR,
        va="bottom",
    )
    title = "\n".join(_wrap_text(title, max_width, 12.5))
    set_heading(ax, title, offset + 13 + 11 * len(subtitle_lines))


def add_legend(
    ax: Axes,
    tiling: MeasuredTiling,
    highlighted: Array,
    raster: Raster,
    has_markers: bool,
    max_size: tuple[float, float],
    offset: float,
    nouns: Nouns,
) -> None:
    """Add a legend `offset` to the right of the axes, within about `max_size` (width, height)."""
    cell_entries = _build_cell_entries(tiling, len(highlighted), raster, has_markers)
    height = max_size[1] - (len(cell_entries) + 1) * (_LINE_HEIGHT + _ENTRY_GAP)
    n_listed = min(len(highlighted), max(1, int(height / (_LINE_HEIGHT + _ENTRY_GAP))))
    entry_height = height / max(n_listed, 1) - _ENTRY_GAP
    max_lines = min(max(1, int(entry_height / _LINE_HEIGHT)), _MAX_ENTRY_LINES)
    line_length = _estimate_line_length(max_size[0], _LEGEND_FONT_SIZE)
    listed_tiles = islice(_iter_tile_items(tiling, highlighted, line_length), n_listed)
    names = [escape_unprintable(tiling.names.texts[tile]) for tile in highlighted]
    names = abbreviate_labels(names, line_length - 3)
    entries: list[tuple[Any, str]] = []
    for rank, (tile, item_labels) in enumerate(listed_tiles):
        lines = [f"{tile}: {names[rank]}", _format_shape(tiling, tile, nouns)]
        lines += _wrap_items(item_labels, line_length, max_lines - 2)
        entries.append((Patch(color=get_tile_color(rank)), "\n".join(lines[:max_lines])))
    if n_unlisted := len(highlighted) - n_listed:
        entries.append((Patch(visible=False), f"and {n_unlisted:,} more in colour"))
    if not (entries := entries + cell_entries):
        return
    texts, families = resolve_fonts([text for _, text in entries])
    legend = ax.legend(
        [handle for handle, _ in entries],
        texts,
        handler_map={tuple: HandlerTuple(), list: HandlerTuple(ndivide=None, pad=0)},
        loc="upper left",
        bbox_to_anchor=(1, 1),
        bbox_transform=ax.transAxes
        + ScaledTranslation((offset + 6) / POINTS_PER_INCH, 0, ax.figure.dpi_scale_trans),
        borderaxespad=0,
        frameon=False,
        prop={"family": families, "size": _LEGEND_FONT_SIZE},
        labelspacing=_LABEL_SPACING,
        handlelength=1.6,
        handleheight=1.1,
    )
    disable_markup(legend.get_texts())


def _iter_tile_items(
    tiling: MeasuredTiling, highlighted: Array, max_length: int
) -> Iterator[tuple[int, Labels]]:
    """Each tile with its item labels: by evidence, or else those in the fewest tiles first."""
    ranked, labels = tiling.ranked_item_matrix, tiling.data.item_labels
    tile_counts = np.bincount(tiling.item_matrix[highlighted].indices)
    used = np.flatnonzero(tile_counts).tolist()
    texts = abbreviate_labels([escape_unprintable(labels[item]) for item in used], max_length - 6)
    short_labels = dict(zip(used, texts, strict=True))
    for tile in highlighted:
        items = ranked.indices[ranked.indptr[tile] : ranked.indptr[tile + 1]]
        if tiling.model is None:
            items = items[np.argsort(tile_counts[items], kind="stable")]
        yield tile, [short_labels[item] for item in items]


def _format_shape(tiling: MeasuredTiling, tile: int, nouns: Nouns) -> str:
    row_count, item_count = tiling.rows_by_tile[[tile]].nnz, tiling.item_matrix[[tile]].nnz
    shape = f"{nouns.row.format_count(row_count)} × {nouns.item.format_count(item_count)}"
    if tiling.model is None:
        return shape
    return f"{shape}, {format_evidence(tiling.model.evidence[tile])}"


def _wrap_items(item_labels: Labels, line_length: int, max_lines: int) -> list[str]:
    """As many of the items as fit."""
    lines: list[str] = []
    for max_length in range(line_length * max_lines, 4, -2):
        (text,), _ = resolve_fonts([format_label_list(item_labels, max_length)])
        lines = textwrap.wrap(text, line_length, break_on_hyphens=False)
        if len(lines) <= max_lines:
            break
    return lines


def _build_cell_entries(
    tiling: MeasuredTiling, n_highlighted: int, raster: Raster, has_markers: bool
) -> list[tuple[Any, str]]:
    """(handle, text) for other tiles, errors and unknown cells, where they occur."""
    nonzero_count = tiling.data.n_ones
    entries: list[tuple[Any, str]] = []
    if raster.other_nonzero_count:
        other_tiles = format_count(len(tiling) - n_highlighted, "other tile")
        percent = format_percent(raster.other_nonzero_count, nonzero_count)
        entries.append((Patch(color=OTHER_TILES_COLOR), f"ones in {other_tiles} ({percent})"))
    if false_negatives := nonzero_count - tiling.covered:
        percent = format_percent(false_negatives, nonzero_count)
        entries.append((Patch(color=FALSE_NEGATIVE_COLOR), f"uncovered ones ({percent})"))
    if tiling.false_positives:
        colors = map(get_tile_color, range(min(n_highlighted, 3)))
        patches = [Patch(color=lighten_color(color)) for color in colors]
        marker = Line2D([], [], markersize=4, **FALSE_POSITIVE_MARKER)
        handle = (patches[0], marker) if has_markers else patches
        entries.append((handle, f"false positives ({'crossed' if has_markers else 'pale'})"))
    if unknown_count := tiling.data.n_unknown:
        entries.append((Patch(color=UNKNOWN_COLOR), format_count(unknown_count, "unknown cell")))
    return entries


def _estimate_line_length(width: float, font_size: float) -> int:
    return max(_MIN_LINE_LENGTH, int(width / (MEAN_CHARACTER_WIDTH * font_size)))


def _wrap_text(text: str, width: float, font_size: float) -> list[str]:
    return textwrap.wrap(text, _estimate_line_length(width, font_size))

"""The printout of a summary. A *leftover* has one row or one item; other tiles are *patterns*."""

import math
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from tilework.core.arrays import Array
from tilework.core.printing import Printout, TextTable
from tilework.core.text import format_count, format_percent, format_table
from tilework.core.transactions import get_label_tuple
from tilework.core.validation import validate_choice, validate_integer, validate_range
from tilework.presentation.text.discovery import format_discovery_notes, format_evidence_table
from tilework.presentation.text.names import (
    format_condition_table,
    format_tile_items,
    format_tile_name,
)
from tilework.presentation.text.policy import format_policy_notes
from tilework.stats.row_overlap import is_unstructured
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    from tilework.analysis.attributes.explanation import TileExplanations

PatternSortKey: TypeAlias = Literal["added", "surprise"]

_PATTERN_HEADER = (
    "tile",
    "name",
    "rows × items",
    "have all",
    "density",
    "adds",
    "so far",
    "surprise",
    "items",
)
_LEADING_PATTERN_COUNT = 10
# An exact summary suggests discovery if it has this many tiles, and most have a side this short.
_MIN_NOISY_TILE_COUNT, _MAX_TINY_SIDE = 20, 3


class _ConcisenessThresholds(NamedTuple):
    """A tiling is concise if it meets either threshold."""

    min_leading_coverage: float  # The fraction of the nonzeros that the leading patterns cover.
    max_cost_ratio: float  # The cost per covered nonzero.


_FULL_COVER_THRESHOLDS = _ConcisenessThresholds(0.25, 0.6)
# Stricter, since a partial cover retains the tiles that cover and save the most.
_PARTIAL_COVER_THRESHOLDS = _ConcisenessThresholds(0.33, 0.33)


class PatternSelection(NamedTuple):
    """The options that select and order the patterns of a printout."""

    limit: int
    sort_key: str
    min_surprise: float | None

    @classmethod
    def from_options(cls, limit: int, by: str, min_surprise: float | None) -> Self:
        if min_surprise is not None:
            min_surprise = validate_range("min_surprise", min_surprise, -math.inf, math.inf)
        sort_key = validate_choice("by", by, get_args(PatternSortKey))
        return cls(validate_integer("limit", limit, minimum=0), sort_key, min_surprise)

    def select_patterns(self, tiling: MeasuredTiling, patterns: Array) -> Array:
        if self.min_surprise is not None:
            patterns = patterns[tiling.null_comparison.surprise[patterns] >= self.min_surprise]
        if self.sort_key == "surprise":
            surprises = tiling.null_comparison.surprise[patterns]
            patterns = patterns[np.argsort(-surprises, kind="stable")]
        return patterns[: self.limit]


def describe_summary(
    tiling: MeasuredTiling,
    selection: PatternSelection,
    explanations: "TileExplanations | None" = None,
) -> Printout:
    """The overview, a table of the selected patterns, and totals for the other tiles."""
    patterns = find_patterns(tiling)
    leftovers = np.setdiff1d(np.flatnonzero(np.diff(tiling.rows_by_tile.indptr)), patterns)
    lines: Printout = [*format_overview(tiling, selection.limit)]
    selected = selection.select_patterns(tiling, patterns)
    omitted = np.setdiff1d(patterns, selected)
    if len(selected):
        lines += ["", TextTable(*format_pattern_table(tiling, selected), ["name"])]
        if explanations is not None:
            lines += ["", format_condition_table(explanations, selected)]
    if len(omitted) or len(leftovers):
        lines.append("")
    if len(omitted):
        label = format_count(len(omitted), "more pattern" if tiling.model is None else "more tile")
        lines.append(f"{label}: {_format_totals(tiling, omitted)}")
    if len(leftovers):
        label = f"{format_count(len(leftovers), 'leftover')} (one row or one item)"
        lines.append(f"{label}: {_format_totals(tiling, leftovers)}")
    return lines


def describe_baseline(tiling: MeasuredTiling, shuffled: MeasuredTiling) -> str:
    """Compare `tiling` with the result of the same options on shuffled data."""
    header = "tiles", "cost", "covered", "false positives", ""
    records = [
        (f"{len(each):,}", f"{each.cost:,}", f"{each.covered:,}", f"{each.false_positives:,}", name)
        for each, name in ((tiling, "this data"), (shuffled, "shuffled"))
    ]
    heading = "Beside shuffled data, with the same row lengths and item counts:"
    return f"{heading}\n{format_table(header, records)}"


def find_patterns(tiling: MeasuredTiling) -> Array:
    """The indices of the tiles with at least 2 rows and 2 items."""
    metrics = tiling.compute_tile_metrics()
    return np.flatnonzero((metrics["n_rows"] > 1) & (metrics["n_items"] > 1))


def format_overview(tiling: MeasuredTiling, max_patterns: int) -> list[str]:
    """A line with the sizes of the tiling and its data, followed by its metrics as sentences."""
    lines = [f"{format_count(len(tiling), 'tile')} for {tiling.data.describe_size()}"]
    if tiling.options.get("cut_short"):
        lines.append("Cut short: this is the best that the search had found when it was stopped.")
    if tiling.model is not None:
        lines += [_format_coverage(tiling)] if len(tiling) else []
        lines += format_discovery_notes(tiling, tiling.model)
    elif len(tiling):
        lines += [_format_coverage(tiling), _format_row_errors(tiling)]
        lines += [*_format_lower_bound(tiling), _format_cost(tiling)]
        lines += [*_format_structure(tiling, max_patterns), *_suggest_discovery(tiling)]
    return lines + format_policy_notes(tiling)


def format_pattern_table(
    tiling: MeasuredTiling, tile_indices: Array
) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """The header, and a record for each tile."""
    if tiling.model is not None:
        return format_evidence_table(tiling, tiling.model, tile_indices)
    records: list[tuple[str, ...]] = []
    nonzero_count, metrics = tiling.data.n_ones, tiling.compute_tile_metrics()
    cumulative_counts = np.cumsum(tiling.added_counts[tile_indices])
    counts, _, surprises = tiling.compare_with_null_model(tile_indices)
    for tile, cumulative, count, surprise in zip(
        tile_indices, cumulative_counts, counts, surprises, strict=True
    ):
        n_rows, n_items = metrics["n_rows"][tile], metrics["n_items"][tile]
        item_labels = get_label_tuple(tiling.item_matrix, tile, tiling.data.item_labels)
        records.append(
            (
                str(tile),
                format_tile_name(tiling, tile),
                f"{n_rows:,} × {n_items:,}",
                f"{count:,}",
                format_percent(tiling.nonzero_counts[tile], tiling.known_counts[tile]),
                format_percent(tiling.added_counts[tile], nonzero_count),
                format_percent(cumulative, nonzero_count),
                f"{surprise:z,.1f}",
                format_tile_items(item_labels),
            )
        )
    return _PATTERN_HEADER, records


def _format_coverage(tiling: MeasuredTiling) -> str:
    nonzero_count, covered = tiling.data.n_ones, tiling.covered
    if covered == nonzero_count and not tiling.false_positives:
        return "Exact: the tiles cover all the ones and nothing else."
    error_text = format_count(tiling.false_positives, "false positive")
    if tiling.false_positives:
        error_text += f" ({format_percent(tiling.false_positives, nonzero_count)} of the ones)"
    covered_text = f"{format_count(covered, 'one')} ({format_percent(covered, nonzero_count)})"
    return f"Covers {covered_text}, with {error_text}."


def _format_row_errors(tiling: MeasuredTiling) -> str:
    false_negatives, false_positives = tiling.count_errors_by_row()
    n_rows = len(tiling.data)
    n_covered_rows = n_rows - int(np.count_nonzero(false_negatives))
    covered_text = f"{n_covered_rows:,} of {n_rows:,} ({format_percent(n_covered_rows, n_rows)})"
    n_gaining_rows = np.count_nonzero(false_positives)
    return f"Rows fully covered: {covered_text}. Rows that gain items: {n_gaining_rows:,}."


def _format_lower_bound(tiling: MeasuredTiling) -> list[str]:
    if tiling.lower_bound is None:
        return []
    prefix = f"Lower bound {format_count(tiling.lower_bound, 'tile')}"
    if tiling.lower_bound == len(tiling):
        return [f"{prefix}: the number of tiles is optimal."]
    return [f"{prefix}: fewer than {len(tiling):,} may be possible."]


def _format_cost(tiling: MeasuredTiling) -> str:
    saving = tiling.covered - tiling.cost
    saving_text = format_percent(saving, tiling.covered) if saving > 0 else "nothing"
    reference = "the ones" if tiling.covered == tiling.data.n_ones else "the covered ones"
    return f"Cost {tiling.cost:,}: {saving_text} saved against listing {reference}."


def _format_structure(tiling: MeasuredTiling, max_patterns: int) -> list[str]:
    """The coverage of the first patterns, and a warning if the data resembles shuffled data."""
    added_counts = tiling.added_counts[find_patterns(tiling)]
    count = min(max_patterns or _LEADING_PATTERN_COUNT, len(added_counts))
    if not count:
        return ["No patterns: every tile has only one row or one item."]
    subject = "first pattern explains" if count == 1 else f"first {count:,} patterns explain"
    coverage = format_percent(added_counts[:count].sum(), tiling.data.n_ones)
    lines = [f"The {subject} {coverage} of the ones."]
    # A concise tiling proves structure. Any other may be due to its options, so test the data.
    if not _is_concise(tiling, added_counts) and is_unstructured(tiling.data):
        lines.append("The data has little structure: rows overlap about as much as shuffled ones.")
    return lines


def _suggest_discovery(tiling: MeasuredTiling) -> list[str]:
    metrics = tiling.compute_tile_metrics()
    tiny_count = np.count_nonzero(
        np.minimum(metrics["n_rows"], metrics["n_items"]) <= _MAX_TINY_SIDE
    )
    is_exact = tiling.covered == tiling.data.n_ones and not tiling.false_positives
    if not is_exact or len(tiling) < _MIN_NOISY_TILE_COUNT or 2 * tiny_count <= len(tiling):
        return []
    return [
        "Most tiles are tiny. If the data is noisy, try tilework discover or tw.discover_tiles."
    ]


def _is_concise(tiling: MeasuredTiling, pattern_added_counts: Array) -> bool:
    is_full_cover = tiling.covered == tiling.data.n_ones
    thresholds = _FULL_COVER_THRESHOLDS if is_full_cover else _PARTIAL_COVER_THRESHOLDS
    leading_count = int(pattern_added_counts[:_LEADING_PATTERN_COUNT].sum())
    return (
        leading_count >= thresholds.min_leading_coverage * tiling.data.n_ones
        or tiling.cost <= thresholds.max_cost_ratio * tiling.covered
    )


def _format_totals(tiling: MeasuredTiling, tile_indices: Array) -> str:
    metrics = tiling.compute_tile_metrics()
    coverage = format_percent(metrics["added"][tile_indices].sum(), tiling.data.n_ones)
    cost_fraction = format_percent(metrics["cost"][tile_indices].sum(), tiling.cost)
    if tiling.model is not None:
        return f"{coverage} of the ones"
    return f"{coverage} of the ones, {cost_fraction} of the cost"

"""The content of a summary's report, which `assets/tiles/model.js` decodes."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tilework.analysis.seriation.ordering import MatrixOrder, order_matrix
from tilework.core.abbreviation import abbreviate_labels
from tilework.core.arrays import Array, invert_permutation, permute_matrix
from tilework.core.text import format_count, format_label, format_percent
from tilework.presentation.nouns import Nouns
from tilework.presentation.report.html import Page, encode_labels, encode_lists
from tilework.presentation.report.review import build_review_metadata
from tilework.presentation.scale import compute_squeezed_widths
from tilework.presentation.strips import Strip
from tilework.presentation.style import (
    FALSE_NEGATIVE_COLOR,
    OTHER_TILES_COLOR,
    TILE_COLORS,
    UNKNOWN_COLOR,
    select_highlighted_tiles,
)
from tilework.presentation.text.summary import format_overview
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    from tilework.analysis.attributes.explanation import TileExplanations

_MAX_PATTERNS = 10  # In the overview.
_SHORT_ROW_LENGTH, _SHORT_ITEM_LENGTH, _SHORT_NAME_LENGTH = 18, 24, 56
_CELL_COLORS = {
    "otherTilesColor": OTHER_TILES_COLOR,
    "falseNegativeColor": FALSE_NEGATIVE_COLOR,
    "unknownColor": UNKNOWN_COLOR,
}


class TileReport(NamedTuple):
    tiling: MeasuredTiling
    explanations: "TileExplanations | None"
    previous: MeasuredTiling | None
    max_tiles: int
    strips: list[Strip]
    nouns: Nouns

    def build_page(self) -> Page:
        tiling = self.tiling
        order = order_matrix(tiling, select_highlighted_tiles(tiling, self.max_tiles))
        size, *notes = format_overview(tiling, _MAX_PATTERNS)
        fields = {
            "size": size,
            "metrics": self._list_headline_metrics(),
            "notes": notes,
            "tile_count": len(tiling),
            **_CELL_COLORS,
        }
        metadata = _build_metadata(tiling, order) | build_review_metadata(
            tiling, self.explanations, self.previous, self.nouns
        )
        metadata["strips"] = [
            {"name": strip.name, "texts": strip.texts, "colors": strip.colors}
            for strip in self.strips
        ]
        return Page("tiles", self.nouns, fields, metadata, self._list_arrays(order))

    def _list_headline_metrics(self) -> list[tuple[str, ...]]:
        """For each headline metric: its value, its caption and its explanation."""
        tiling, data, (row, item) = self.tiling, self.tiling.data, self.nouns
        pairs = f"pairs of {row.singular} and {item.singular}"
        counts = (
            row.format_count(len(data)),
            item.format_count(data.shape[1]),
            format_count(len(tiling), "tile"),
        )
        tooltips = "", "", f"A tile is a group of {row.plural} that share a group of {item.plural}."
        metrics = [
            (*count.split(" ", 1), tooltip) for count, tooltip in zip(counts, tooltips, strict=True)
        ]
        metrics += [
            (
                format_percent(tiling.covered, data.n_ones),
                f"of {data.n_ones:,} covered",
                f"Covered: the {pairs} in the data that are inside a tile.",
            ),
            (
                f"{data.n_ones - tiling.covered:,}",
                "in no tile",
                f"In no tile: the other {pairs} in the data.",
            ),
            (
                f"{tiling.false_positives:,}",
                "added by tiles",
                f"Added, or false positives: {pairs} that are inside a tile, and not in the data.",
            ),
        ]
        if data.n_unknown:
            metrics.append(
                (f"{data.n_unknown:,}", "unknown", f"Unknown: the {pairs} that were not observed.")
            )
        return metrics

    def _list_arrays(self, order: MatrixOrder) -> list[Array]:
        """The two permutations, and then everything else in display order."""
        tiling, all_tiles = self.tiling, np.arange(len(self.tiling))
        matrices = [
            (tiling.data.matrix, order.rows, order.items),
            (tiling.data.unknown_matrix, order.rows, order.items),
            (tiling.rows_by_tile, all_tiles, order.rows),
            (tiling.item_matrix, all_tiles, order.items),
        ]
        if self.explanations is not None:
            matrices.append((self.explanations.peers, all_tiles, order.rows))
        arrays = [np.diff(order.rows, prepend=0), np.diff(order.items, prepend=0)]
        arrays += [
            array for operands in matrices for array in encode_lists(permute_matrix(*operands))
        ]
        return arrays + [strip.codes[order.rows] for strip in self.strips]


def _build_metadata(tiling: MeasuredTiling, order: MatrixOrder) -> dict[str, Any]:
    """The JSON payload: labels in data order, widths in display order, and metrics by tile."""
    data, comparison = tiling.data, tiling.null_comparison
    row_widths = compute_squeezed_widths(tiling.rows_by_tile[order.tiles])
    item_widths = compute_squeezed_widths(tiling.item_matrix[order.tiles])
    return {
        "shape": data.shape,
        "rowLabels": encode_labels(data.row_labels, _SHORT_ROW_LENGTH),
        "itemLabels": encode_labels(data.item_labels, _SHORT_ITEM_LENGTH),
        "itemCodes": list(map(format_label, data.item_codes)) if data.has_item_names else None,
        "tileNames": tiling.names.texts,
        "shortTileNames": abbreviate_labels(tiling.names.texts, _SHORT_NAME_LENGTH),
        "highlightedTiles": order.tiles.tolist(),
        "tileColors": TILE_COLORS,
        **_CELL_COLORS,
        "rowWidthRuns": _encode_run_lengths(row_widths[order.rows]),
        "itemWidthRuns": _encode_run_lengths(item_widths[order.items]),
        "nonzeroCounts": tiling.nonzero_counts.tolist(),
        "knownCounts": tiling.known_counts.tolist(),
        "addedCounts": tiling.added_counts.tolist(),
        "itemsetCounts": comparison.counts.tolist(),
        "expectedCounts": comparison.expected.round(2).tolist(),
        "surprises": comparison.surprise.round(1).tolist(),
        "discovery": None if tiling.model is None else _build_discovery_metadata(tiling, order),
    }


def _build_discovery_metadata(tiling: MeasuredTiling, order: MatrixOrder) -> dict[str, Any]:
    metrics, ranked = tiling.compute_tile_metrics(), tiling.ranked_item_matrix
    display_indices = invert_permutation(order.items)[ranked.indices].tolist()
    return {
        "evidence": metrics["evidence"].round(1).tolist(),
        "backgroundDensities": metrics["background_density"].tolist(),
        "stability": None if tiling.stability is None else tiling.stability.tolist(),
        "rankedItems": [display_indices[start:end] for start, end in pairwise(ranked.indptr)],
    }


def _encode_run_lengths(widths: Array) -> list[tuple[int, float]]:
    """Run-length encoding of positive values, as (length, value) pairs."""
    run_starts = np.flatnonzero(np.diff(widths, prepend=0))
    run_lengths = np.diff(run_starts, append=len(widths))
    return list(zip(run_lengths.tolist(), widths[run_starts].tolist(), strict=True))

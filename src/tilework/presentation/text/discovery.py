"""The sentences and the table that a discovered summary has in place of the usual ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tilework.core.arrays import Array
from tilework.core.text import format_count, format_label_list, format_percent
from tilework.core.transactions import get_label_tuple
from tilework.presentation.text.names import format_tile_items, format_tile_name
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tile_model import TileModel

_NO_STRUCTURE = (
    "No structure found: row lengths and item counts explain the data as well as any tile does.",
    "Try more rows, or group rare items into broader ones. "
    "To list the data exactly use summarize, and for its frequent itemsets use mine.",
)
_NOT_CONVERGED = "The search reached its work limit. A higher effort may find more or better tiles."
_MIN_COMMON_SUPPORT = 0.9


def format_search_notes(options: Mapping[str, Any], n_tiles: int, model: TileModel) -> list[str]:
    """What limited the search, or else that the data has no structure."""
    lines = [] if options.get("converged", True) else [_NOT_CONVERGED]
    if "sample_fraction" in options:
        fraction = format_percent(options["sample_fraction"], 1)
        lines.append(f"The tiles and their evidence are from a sample of {fraction} of the rows.")
    if n_tiles == options.get("max_tiles") and len(model) > n_tiles:
        lines.append(f"These have the most evidence, of {len(model):,} that were found.")
    return lines if n_tiles or lines or options.get("cut_short") else list(_NO_STRUCTURE)


def format_discovery_notes(tiling: MeasuredTiling, model: TileModel) -> list[str]:
    """What the tiles leave out, and why."""
    lines = format_search_notes(tiling.options, len(tiling), model)
    counts = np.bincount(tiling.data.matrix.indices, minlength=tiling.data.shape[1])
    counts[model.item_matrix.indices] = 0
    common = np.flatnonzero(counts >= max(_MIN_COMMON_SUPPORT * len(tiling.data), 2))
    if len(common):
        labels = format_label_list([tiling.data.item_labels[item] for item in common.tolist()])
        subject = format_count(len(common), "item")
        lines.append(f"In nearly every row, and so in the background ({subject}): {labels}")
    return lines


def format_evidence_table(
    tiling: MeasuredTiling, model: TileModel, tile_indices: Array
) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """The header, and a record for each tile."""
    stability, metrics = tiling.stability, tiling.compute_tile_metrics()
    optional_header = () if stability is None else ("stability",)
    metric_header = (
        "rows × items",
        "have all",
        "evidence",
        "density",
        "background",
        *optional_header,
    )
    records: list[tuple[str, ...]] = []
    for tile, count in zip(tile_indices, tiling.count_itemsets(tile_indices), strict=True):
        n_rows, n_items = metrics["n_rows"][tile], metrics["n_items"][tile]
        labels = get_label_tuple(tiling.ranked_item_matrix, tile, tiling.data.item_labels)
        records.append(
            (
                str(tile),
                format_tile_name(tiling, tile),
                f"{n_rows:,} × {n_items:,}",
                f"{count:,}",
                format_evidence(model.evidence[tile]),
                format_percent(tiling.nonzero_counts[tile], tiling.known_counts[tile]),
                format_percent(model.background_densities[tile], 1),
                *(() if stability is None else (f"{stability[tile]:.0%}",)),
                format_tile_items(labels),
            )
        )
    return ("tile", "name", *metric_header, "items"), records


def format_evidence(bits: float) -> str:
    return f"{bits:,.{int(bits < 10)}f} bits"

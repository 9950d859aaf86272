"""The first sheet of a workbook: what the tiles cover, grant and leave out, in plain words."""

from collections.abc import Iterator

import numpy as np

from tilework.analysis.attributes.explanation import TileExplanations
from tilework.core.text import format_count, format_percent
from tilework.io.writers.tables import LabelColumn, Table
from tilework.presentation.text.discovery import format_discovery_notes
from tilework.presentation.text.policy import format_policy_notes
from tilework.tiling.model.coverage import measure_unknown_coverage
from tilework.tiling.model.measured_tiling import MeasuredTiling

MAX_RANKED_OUTLIERS = 10_000
_SHEET_DESCRIPTIONS = {
    "tiles": "A line for each tile. Edit a name here to rename the tile.",
    "row_tile": "Which rows are in which tiles.",
    "tile_item": "Which items each tile gives. Add or delete lines here to change a tile.",
    "missed": "Every pair in the data that no tile gives.",
    "extra": "Every pair that the tiles give, and that the data does not have.",
    "unknown": "The pairs that were not observed.",
    "violations": "The rows that already have a whole conflict, with those items.",
    "outliers": f"The missed pairs, the most unusual first. At most {MAX_RANKED_OUTLIERS:,}.",
    "lacking": f"What a row lacks and most of its peers have. At most {MAX_RANKED_OUTLIERS:,}.",
    "hierarchy": "Each parent tile has all items of its child.",
    "own_items": "The items that a tile has beyond those of its children.",
    "suggestions": "Tiles for the rows that have attributes, and are not in the data.",
    "changed_rows": "The rows that joined, left or have other tiles than in the previous summary.",
    "changed_tiles": "The tiles that were added, retired, changed or renamed.",
    "changed_exceptions": "The missed and extra pairs that are new or resolved.",
}


def build_overview_sheet(
    tiling: MeasuredTiling,
    explanations: TileExplanations | None,
    diff_lines: list[str],
    sheet_names: list[str],
) -> Table:
    records = [
        *_describe_cells(tiling),
        *(("Notes", line) for line in _list_notes(tiling, explanations)),
        *(("Since the previous summary", line) for line in diff_lines),
        *((f"Sheet {name}", _SHEET_DESCRIPTIONS[name]) for name in sheet_names),
    ]
    topics, statements = zip(*records, strict=True)
    indices = np.arange(len(records))
    return {"topic": LabelColumn(topics, indices), "statement": LabelColumn(statements, indices)}


def _describe_cells(tiling: MeasuredTiling) -> Iterator[tuple[str, str]]:
    (n_rows, n_items), n_ones = tiling.data.shape, tiling.data.n_ones
    missed_counts, extra_counts = tiling.count_errors_by_row()
    pairs = format_count(n_ones, "pair")
    rows, items = format_count(n_rows, "row"), format_count(n_items, "item")
    yield "Data", f"{rows} (such as users) and {items} (such as permissions)."
    yield "Data", f"{pairs}. A pair is one row having one item, such as one grant."
    tiles = format_count(len(tiling), "tile")
    yield "Model", f"{tiles}. Like a role, a tile gives all of its items to each of its rows."
    coverage = format_percent(tiling.covered, n_ones)
    yield "Covers", f"The tiles give {tiling.covered:,} of the {pairs} ({coverage})."
    yield "Covers", f"{np.count_nonzero(missed_counts == 0):,} of the {rows} get all their items."
    if tiling.false_positives:
        count, affected = (
            format_count(tiling.false_positives, "pair"),
            np.count_nonzero(extra_counts),
        )
        yield (
            "Grants",
            f"The tiles add {count} that the data lacks, to {format_count(int(affected), 'row')}.",
        )
    else:
        yield "Grants", "The tiles give no row an item that it is known to lack."
    if unknown_count := int(
        measure_unknown_coverage(tiling.data, tiling.copy_tiles()).added_counts.sum()
    ):
        yield (
            "Grants",
            f"The tiles would also give {format_count(unknown_count, 'pair')} never observed.",
        )
    if tiling.covered < n_ones:
        count, affected = (
            format_count(n_ones - tiling.covered, "pair"),
            np.count_nonzero(missed_counts),
        )
        yield "Leaves out", f"No tile gives {count}, of {format_count(int(affected), 'row')}."
    else:
        yield "Leaves out", "Nothing."


def _list_notes(tiling: MeasuredTiling, explanations: TileExplanations | None) -> list[str]:
    lines = ["The search was stopped early."] * bool(tiling.options.get("cut_short"))
    lines += [] if tiling.model is None else format_discovery_notes(tiling, tiling.model)
    lines += format_policy_notes(tiling)
    if explanations is not None:
        count, rows = (
            sum(map(bool, explanations.list_texts())),
            explanations.attributes.described_rows,
        )
        lines += [
            f"Attributes describe {count:,} of {format_count(len(tiling), 'tile')}.",
            f"Rows without attributes: {len(tiling.data) - len(rows):,}.",
            "Precision: of the rows that meet a tile's condition, the share that is in the tile.",
            "Recall: of the rows in a tile, the share that meets its condition.",
        ]
    return lines

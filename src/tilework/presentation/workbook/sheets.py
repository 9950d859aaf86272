"""The sheets of a summary's workbook."""

from pathlib import Path

import numpy as np

from tilework.analysis.attributes.explanation import TileExplanations
from tilework.analysis.attributes.suggestion import DEFAULT_MIN_CONFIDENCE, suggest_tiles
from tilework.analysis.diff import diff_tilings
from tilework.analysis.hierarchy import build_hierarchy, build_hierarchy_tables
from tilework.analysis.outliers import rank_outliers
from tilework.core.errors import logger
from tilework.core.transactions import iter_label_tuples
from tilework.io.disk import validate_output_path
from tilework.io.writers import excel
from tilework.io.writers.named_tables import save_tables
from tilework.io.writers.tables import LabelColumn, Table, count_records, take_records
from tilework.presentation.text.diff import format_diff_totals
from tilework.presentation.workbook.overview import MAX_RANKED_OUTLIERS, build_overview_sheet
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.serialization.export import count_table_records
from tilework.tiling.serialization.tables import TABLE_BUILDERS
from tilework.tiling.serialization.tile_checksum import TileChecksum, format_item_cell

_DEFINING_SHEETS = "row_tile", "tile_item"  # Without these, the workbook is refused.


def save_workbook(
    tiling: MeasuredTiling,
    explanations: TileExplanations | None,
    previous: MeasuredTiling | None,
    path: Path,
) -> list[Path]:
    validate_output_path(path, [".xlsx"])
    sheets = {"tiles": _build_tile_sheet(tiling, explanations)}
    for name, count in count_table_records(tiling).items():
        is_written = count <= excel.MAX_RECORD_COUNT or name in _DEFINING_SHEETS
        sheets[name] = (
            TABLE_BUILDERS[name](tiling) if is_written else _build_placeholder(name, count)
        )
    review = _build_review_tables(tiling, explanations)
    changes = {} if previous is None else diff_tilings(previous, tiling)
    for name, table in (review | {f"changed_{name}": t for name, t in changes.items()}).items():
        if (count := count_records(table)) > excel.MAX_RECORD_COUNT:
            sheets[name] = _build_placeholder(name, count)
        elif count:
            sheets[name] = table
    diff_lines = format_diff_totals(changes) if changes else []
    overview = build_overview_sheet(tiling, explanations, diff_lines, list(sheets))
    return save_tables(path, {"overview": overview} | sheets)


def _build_tile_sheet(tiling: MeasuredTiling, explanations: TileExplanations | None) -> Table:
    """A record for each tile. `checksum` lets a reader tell what was edited."""
    itemsets = list(iter_label_tuples(tiling.ranked_item_matrix, tiling.data.item_labels))
    item_lists, tiles = list(map(format_item_cell, itemsets)), np.arange(len(tiling))
    checksums = map(TileChecksum.compute, tiling.names.texts, itemsets, item_lists)
    return {
        "tile": tiles,
        "name": LabelColumn(tiling.names.texts, tiles),
        **({} if explanations is None else explanations.build_columns()),
        **tiling.build_tile_table(),
        "items": LabelColumn(item_lists, tiles),
        "checksum": LabelColumn(list(map("-".join, checksums)), tiles),
    }


def _build_review_tables(
    tiling: MeasuredTiling, explanations: TileExplanations | None
) -> dict[str, Table]:
    ranked = slice(MAX_RANKED_OUTLIERS)
    tables = {"outliers": take_records(rank_outliers(tiling, explanations, "uncovered"), ranked)}
    if tiling.false_positives <= excel.MAX_RECORD_COUNT:
        tables["lacking"] = take_records(rank_outliers(tiling, explanations, "lacking"), ranked)
    edges, own_items = build_hierarchy_tables(tiling, build_hierarchy(tiling)).values()
    if count_records(edges):
        tables |= {"hierarchy": edges, "own_items": own_items}
    if explanations is not None:
        new_rows = explanations.other_rows
        suggestions = suggest_tiles(tiling, explanations, new_rows, DEFAULT_MIN_CONFIDENCE)
        tables["suggestions"] = suggestions.tables["tiles"]
    return tables


def _build_placeholder(name: str, record_count: int) -> Table:
    """A note that replaces an oversized table, since a truncated one would look complete."""
    note = (
        f"The {record_count:,} lines of the table {name} are too many for a sheet, and are left "
        "out. Save it as .csv or .parquet to get them."
    )
    logger.warning(note)
    return {"note": LabelColumn([note], np.zeros(1, np.int64))}

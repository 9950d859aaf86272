"""Save a tiling in the format that a suffix selects: JSON, or a file for each table."""

from pathlib import Path

import numpy as np

from tilework.core.transactions import Transactions
from tilework.io.disk import validate_output_path
from tilework.io.writers import excel
from tilework.io.writers.named_tables import (
    NAMED_TABLE_SUFFIXES,
    is_workbook,
    list_table_files,
    save_tables,
)
from tilework.io.writers.tables import LabelColumn, convert_to_polars, format_label_series
from tilework.tiling.model.audit import find_violations
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.serialization.json_file import save_json
from tilework.tiling.serialization.tables import TABLE_BUILDERS

SUMMARY_SUFFIXES = ".json", *NAMED_TABLE_SUFFIXES
_REQUIRED_TABLE_NAMES = "row_tile", "tile_item"
# An export of a summary or an assignment may lack these, and then removes their stale files.
OPTIONAL_TABLE_NAMES = "missed", "extra", "uncovered", "unknown", "violations"


def save_tiling(tiling: MeasuredTiling, path: Path) -> list[Path]:
    """As JSON, or as a file for each table that is required or not empty. Return those files."""
    validate_output_path(path, SUMMARY_SUFFIXES)
    if _is_json(path):
        save_json(tiling, path)
        return [path]
    counts = count_table_records(tiling)
    names = [name for name in counts if counts[name] or name in _REQUIRED_TABLE_NAMES]
    return save_tables(
        path, {name: TABLE_BUILDERS[name](tiling) for name in names}, OPTIONAL_TABLE_NAMES
    )


def count_table_records(tiling: MeasuredTiling) -> dict[str, int]:
    """For each table that applies to the tiling, without building it."""
    counts = {
        "row_tile": tiling.row_matrix.nnz,
        "tile_item": tiling.item_matrix.nnz,
        "missed": tiling.data.n_ones - tiling.covered,
        "extra": tiling.false_positives,
    }
    if tiling.data.n_unknown:
        counts["unknown"] = tiling.data.n_unknown
    if "conflicts" in tiling.options:
        counts["violations"] = find_violations(tiling.data, tiling.policy).nnz
    return counts


def list_summary_files(path: Path) -> list[Path]:
    """The files that saving to `path` may write or remove."""
    if _is_json(path):
        return [path]
    return list_table_files(path, [*_REQUIRED_TABLE_NAMES, *OPTIONAL_TABLE_NAMES])


def validate_full_cover_size(data: Transactions, path: Path) -> None:
    """Reject, before the search, a workbook whose limits every full cover of `data` exceeds."""
    if is_workbook(path):
        rows, items = np.flatnonzero(np.diff(data.matrix.indptr)), np.unique(data.matrix.indices)
        excel.validate_record_count(path, max(len(rows), len(items)))
        for column in LabelColumn(data.row_labels, rows), LabelColumn(data.item_labels, items):
            excel.validate_cells(path, convert_to_polars({"label": column}, format_label_series))


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"

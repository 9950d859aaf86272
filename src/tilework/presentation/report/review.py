"""A report's conditions, hierarchy, outliers and changes, as JSON values.

Rows and items are indices in the data.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from tilework.analysis.hierarchy import build_hierarchy
from tilework.core.text import format_label
from tilework.presentation.nouns import Nouns
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    from tilework.analysis.attributes.explanation import TileExplanations
    from tilework.analysis.outliers import OutlierKind

_MAX_RECORD_COUNT = 5000  # In each table. The report states the total.
# With more false positives or tiles, those tabs would take longer than the rest of the report.
_MAX_LACKING_COUNT, _MAX_HIERARCHY_TILES = 2_000_000, 5000


def build_review_metadata(
    tiling: MeasuredTiling,
    explanations: "TileExplanations | None",
    previous: MeasuredTiling | None,
    nouns: Nouns,
) -> dict[str, Any]:
    kinds: list[OutlierKind] = ["uncovered"] if tiling.covered < tiling.data.n_ones else []
    if (tiling.false_positives or explanations) and tiling.false_positives <= _MAX_LACKING_COUNT:
        kinds.append("lacking")
    has_hierarchy = len(tiling) <= _MAX_HIERARCHY_TILES
    return {
        "conditions": explanations and _encode_conditions(explanations),
        "hierarchy": np.transpose(build_hierarchy(tiling).children.nonzero()).tolist()
        if has_hierarchy
        else [],
        "outliers": {
            kind: _encode_outliers(tiling, explanations, kind, nouns)
            for kind in (kinds if len(tiling) else [])
        },
        "changes": None if previous is None else _encode_changes(previous, tiling, nouns),
    }


def _encode_conditions(explanations: "TileExplanations") -> list[dict[str, Any] | None]:
    records = zip(
        explanations.list_texts(), explanations.precision, explanations.recall, strict=True
    )
    return [
        {"text": text, "precision": precision, "recall": recall} if text else None
        for text, precision, recall in records
    ]


def _encode_outliers(
    tiling: MeasuredTiling,
    explanations: "TileExplanations | None",
    kind: "OutlierKind",
    nouns: Nouns,
) -> dict[str, Any]:
    from tilework.analysis.outliers import rank_outliers
    from tilework.io.writers.tables import count_records, list_cells, take_records

    table = rank_outliers(tiling, explanations, kind)
    first: Any = take_records(table, slice(_MAX_RECORD_COUNT))
    return {
        "total": count_records(table),
        "rows": first["row"].tolist(),
        "items": first["item"].indices.tolist(),
        "scores": first["score"].round(1).tolist(),
        # Only the first "rows" is not a part of a label.
        "reasons": [x.replace("rows", nouns.row.plural, 1) for x in list_cells(first["reason"])],
    }


def _encode_changes(old: MeasuredTiling, new: MeasuredTiling, nouns: Nouns) -> dict[str, Any]:
    """Each record has the texts of its columns, and the index that its first column refers to."""
    from tilework.analysis.diff import diff_tilings
    from tilework.io.writers.tables import Table, count_records, list_cells, take_records
    from tilework.presentation.text.diff import format_diff_totals

    def format_cell(cell: Any, is_list: bool) -> str:
        return ", ".join(map(format_label, cell)) if is_list else format_label(cell)

    def encode_table(table: Table) -> dict[str, Any]:
        first: Any = take_records(table, slice(_MAX_RECORD_COUNT))
        columns = {
            name: [format_cell(cell, hasattr(column, "matrix")) for cell in list_cells(column)]
            for name, column in first.items()
        }
        indices = next(iter(first.values())).indices.tolist()
        return {"total": count_records(table), "columns": columns, "indices": indices}

    tables = diff_tilings(old, new)
    totals = list(map(nouns.substitute_words, format_diff_totals(tables)))
    return {"totals": totals, **{name: encode_table(table) for name, table in tables.items()}}

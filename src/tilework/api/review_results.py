"""The results of `explain_tiles`, `suggest_items`, `find_outliers` and `get_hierarchy`."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from tilework.analysis.attributes.explanation import TileExplanations
from tilework.analysis.attributes.suggestion import suggest_tiles
from tilework.analysis.attributes.table import RowAttributes
from tilework.analysis.hierarchy import build_hierarchy, build_hierarchy_tables
from tilework.analysis.outliers import OutlierKind, rank_outliers
from tilework.api.table_result import TableResult
from tilework.core.arrays import Matrix
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Labels
from tilework.io.writers.tables import count_records
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.serialization.tables import build_tile_columns


class Explanations(TableResult[Literal["explanations"]]):
    """For each tile: `tile`, `tile_name`, `condition`, `precision`, `recall` and `p_value`.

    If no condition describes a tile, its `condition` is empty and its figures are NaN.
    """

    _PRINTED_COLUMNS: ClassVar = {
        "explanations": ("tile", "precision", "recall", "p_value", "condition")
    }

    @classmethod
    def _from_tiling(cls, tiling: MeasuredTiling, explanations: TileExplanations) -> Self:
        unexplained = [tile for tile, text in enumerate(explanations.list_texts()) if not text]
        tiles = format_count(len(tiling), "tile")
        lines = [f"A condition describes {len(tiling) - len(unexplained):,} of {tiles}."]
        if unexplained:
            lines.append(f"None describes these tiles: {format_label_list(unexplained)}")
        table = {
            **build_tile_columns(np.arange(len(tiling)), tiling),
            **explanations.build_columns(),
        }
        return cls(lines, {"explanations": table})


@dataclass(frozen=True, eq=False, repr=False)
class Suggestions(TableResult[Literal["items", "tiles"]]):
    """The table "items" has a record for each new row and item, and "tiles" for each row and tile.

    Both have `row`, `row_name`, `tile`, `tile_name`, `confidence` and `reason`.

    Attributes:
        row_labels: Of all new rows, also those with no suggestion.
        row_matrix: SciPy CSR, bool, new rows × the summary's tiles.
    """

    row_labels: Labels
    row_matrix: Matrix
    _PRINTED_COLUMNS: ClassVar = {"tiles": ("row_name", "tile_name", "confidence", "reason")}

    @classmethod
    def _from_tiling(
        cls,
        tiling: MeasuredTiling,
        explanations: TileExplanations,
        new_rows: RowAttributes,
        min_confidence: float,
    ) -> Self:
        row_matrix, withheld_counts, tables = suggest_tiles(
            tiling, explanations, new_rows, min_confidence
        )
        items, tiles = (format_count(count_records(tables[f"{x}s"]), x) for x in ("item", "tile"))
        lines = [
            f"{tiles} with {items} suggested for {format_count(len(new_rows.labels), 'new row')}."
        ]
        if withheld := [tiling.names.texts[tile] for tile in np.flatnonzero(withheld_counts)]:
            lines.append(f"Withheld from some by a constraint: {format_label_list(withheld)}")
        if imprecise := [
            tiling.names.texts[t] for t in np.flatnonzero(explanations.precision < min_confidence)
        ]:
            lines.append(f"With a precision below min_confidence: {format_label_list(imprecise)}")
        return cls(lines, tables, tuple(new_rows.labels), row_matrix)


class Outliers(TableResult[Literal["outliers"]]):
    """Cells by descending `score`, with `row`, `row_name`, `item` and `reason`.

    `count` of the row's `peer_count` peers have the item. Both include the row itself.
    """

    _PRINTED_COLUMNS: ClassVar = {"outliers": ("row_name", "item", "score", "reason")}

    @classmethod
    def _from_tiling(
        cls, tiling: MeasuredTiling, explanations: TileExplanations | None, kind: OutlierKind
    ) -> Self:
        table = rank_outliers(tiling, explanations, kind)
        noun = "uncovered one" if kind == "uncovered" else "lacking item"
        lines = [f"{format_count(count_records(table), noun)}, the least expected first."]
        if tiling.covered == tiling.data.n_ones and not tiling.false_positives:
            lines.append("An exact summary leaves no exception. One from discover does.")
        return cls(lines, {"outliers": table})


class Hierarchy(TableResult[Literal["edges", "own_items"]]):
    """The table "edges" has `parent` and `child`, and their names.

    A parent contains all items of its child, and no tile lies between them. "own_items" has each
    tile's items that none of its children has.
    """

    _PRINTED_COLUMNS: ClassVar = {"edges": ("parent", "parent_name", "child", "child_name")}

    @classmethod
    def _from_tiling(cls, tiling: MeasuredTiling) -> Self:
        hierarchy = build_hierarchy(tiling)
        pairs = format_count(hierarchy.children.nnz, "pair")
        line = f"{pairs} of a parent tile and a child, all of whose items the parent has."
        return cls([line], build_hierarchy_tables(tiling, hierarchy))

"""For each tile, the condition on row attributes that describes it, and how well it does."""

from typing import NamedTuple

import numpy as np

from tilework.analysis.attributes.conditions import Condition, evaluate_conditions, format_condition
from tilework.analysis.attributes.search import ConditionSearch
from tilework.analysis.attributes.table import RowAttributes, match_attributes
from tilework.core.arrays import Array, Matrix, compute_offsets
from tilework.core.errors import logger
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_label_list
from tilework.io.plain_table import PlainTable
from tilework.io.writers.tables import LabelColumn, Table
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tile_names import TileNames

_SIGNIFICANCE_LEVEL = 0.05
_MIN_UNIVERSAL_FRACTION = 0.9  # A tile with this fraction of the rows is described by "all rows".
_MIN_NAMING_ACCURACY = 0.75  # The precision and recall of a condition that names its tile.


class TileExplanations(NamedTuple):
    """All counts are of the rows that have attributes."""

    attributes: RowAttributes
    other_rows: RowAttributes  # Those of the table that are not in the data.
    conditions: list[Condition | None]  # For each tile.
    peers: Matrix  # Tiles × rows: the rows that satisfy the condition.
    precision: Array  # NaN without a condition, as are the next two.
    recall: Array
    p_values: Array

    def list_texts(self) -> list[str]:
        return list(map(format_condition, self.conditions))

    def build_columns(self) -> Table:
        texts = LabelColumn(self.list_texts(), np.arange(len(self.conditions)))
        figures = {"precision": self.precision, "recall": self.recall, "p_value": self.p_values}
        return {"condition": texts, **{name: values.copy() for name, values in figures.items()}}


def explain_tiles(tiling: MeasuredTiling, table: PlainTable) -> TileExplanations:
    """The p-values are of Fisher's one-sided test, corrected for all conditions and all tiles."""
    from scipy.stats import hypergeom

    attributes, other_rows = match_attributes(table, tiling.data)
    for name, *_, ignored in attributes.attributes.values():
        if ignored:
            logger.warning(
                f"Took these as missing among the numbers of {name!r}: {format_label_list(ignored)}"
            )
    rows, search = attributes.described_rows, ConditionSearch(attributes)
    members = RaggedArray.from_matrix(tiling.rows_by_tile[:, rows])
    results = [search.find_condition(tile_rows) for tile_rows in members.split_lists()]
    conditions: list[Condition | None] = [result and result[0] for result in results]
    member_counts = members.get_lengths()

    def measure_conditions() -> tuple[Matrix, Array, Array]:
        tiles = np.flatnonzero([condition is not None for condition in conditions])
        lists = evaluate_conditions(
            [conditions[t] or () for t in tiles], attributes.attributes, rows
        )
        sizes = np.zeros(len(tiling), np.int64)
        sizes[tiles] = lists.get_lengths()
        peers = RaggedArray(compute_offsets(sizes), lists.indices).to_matrix(len(tiling.data))
        return peers, sizes, np.diff(peers.multiply(tiling.rows_by_tile).tocsr().indptr)

    _, sizes, hits = measure_conditions()
    code_lengths = np.array([result[1] if result else 0.0 for result in results])
    p_values = hypergeom.sf(hits - 1, len(rows), member_counts, sizes) * np.exp(code_lengths)
    p_values = np.minimum(p_values * np.count_nonzero(member_counts > 1), 1.0)
    is_significant = (sizes > 0) & (p_values <= _SIGNIFICANCE_LEVEL)
    # "All rows" also replaces a significant condition that has a lower F1 score.
    is_universal = member_counts >= _MIN_UNIVERSAL_FRACTION * len(rows)
    is_universal &= np.diff(tiling.rows_by_tile.indptr) >= _MIN_UNIVERSAL_FRACTION * len(
        tiling.data
    )
    is_universal &= ~is_significant | (
        hits * (member_counts + len(rows)) < member_counts * (member_counts + sizes)
    )
    for tile in np.flatnonzero(is_universal | ~is_significant):
        conditions[tile], p_values[tile] = ((), 1.0) if is_universal[tile] else (None, np.nan)
    peers, sizes, hits = measure_conditions()
    precision, recall = (
        np.where(sizes > 0, hits / np.maximum(total, 1), np.nan) for total in (sizes, member_counts)
    )
    return TileExplanations(attributes, other_rows, conditions, peers, precision, recall, p_values)


def name_by_conditions(tiling: MeasuredTiling, explanations: TileExplanations) -> MeasuredTiling:
    """A default name gives way to a condition that describes the tile well."""
    is_accurate = np.minimum(explanations.precision, explanations.recall) >= _MIN_NAMING_ACCURACY
    names, texts = tiling.names, explanations.list_texts()
    defaults = [
        (texts if is_used else names.texts)[tile] for tile, is_used in enumerate(is_accurate)
    ]
    return tiling.with_names(TileNames.from_given(names.get_given(), defaults, names.retired))

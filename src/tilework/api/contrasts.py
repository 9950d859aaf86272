"""`compare_groups`: the items, itemsets or tiles whose support differs between groups of rows."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from tilework.analysis.attributes.conditions import Attribute
from tilework.analysis.attributes.table import match_attributes
from tilework.api.itemsets import Itemsets
from tilework.api.summary import Summary
from tilework.api.table_result import TableResult
from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.parallel import limit_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Transactions
from tilework.core.types import DataLike, TableLike
from tilework.core.validation import MAX_RESULTS, validate_significance_level
from tilework.io.columns import Cells
from tilework.io.conversion import as_transactions
from tilework.io.labels import fold_name
from tilework.io.plain_table import load_plain_table
from tilework.io.readers.frames import is_instance
from tilework.io.writers.tables import LabelColumn, LabelListColumn, Table
from tilework.stats.contrasts import (
    ContrastScores,
    count_by_group,
    find_redundant_contrasts,
    score_contrasts,
)

_MAX_GROUP_COUNT = 1000
_PRINTED_FIGURES = "group", "count", "support", "other_support", "odds_ratio", "q_value"


class Contrasts(TableResult[Literal["contrasts"]]):
    """A record for each pattern and group, by ascending `p_value`.

    `support` is the pattern's in the `group`, and `other_support` that in all other groups. The
    effect sizes are their `difference` and the `odds_ratio`. Tiles add `tile` and `tile_name`.
    """

    _PRINTED_COLUMNS: ClassVar = {"contrasts": (*_PRINTED_FIGURES, "tile_name", "items")}


def compare_groups(
    data: "DataLike | Itemsets | Summary",
    groups: "TableLike | Iterable[Hashable]",
    *,
    by: Hashable | None = None,
    significance_level: float = 0.05,
    threads: int | None = None,
) -> Contrasts:
    """Find the patterns whose support in a group differs from that in the other rows.

    Each group gets Fisher's two-sided test. An itemset is left out if a subset that is listed
    explains its difference.

    Args:
        data: Data, to compare its items; what `mine` returned, to compare those itemsets; or a
            `Summary`, to compare how many rows are in each tile.
        groups: Each row's group. A pandas Series, a mapping or a table is matched by label, and a
            list or an array by position.
        by: The column of a table that has the groups.
        significance_level: The highest Benjamini-Hochberg q-value to list. 1 lists every test.
        threads: By default, one for each core. The result does not depend on it.

    Example:
        >>> (contrast,) = compare_groups([["a", "b"]] * 9 + [["b"]] * 9, ["x"] * 9 + ["y"] * 9)
        >>> contrast.items, contrast.group, contrast.difference
        (('a',), 'x', 1.0)
    """
    level = validate_significance_level(significance_level)
    with limit_threads(threads) as threads:
        source = data.data if isinstance(data, Itemsets | Summary) else as_transactions(data)
        attribute = _resolve_groups(groups, by, source)
        group_rows = [
            np.flatnonzero(attribute.codes == code) for code in range(len(attribute.texts))
        ]
        matrix, unknown = source.matrix, source.unknown_matrix
        if isinstance(data, Summary):
            matrix, unknown = data.row_matrix, Matrix(data.row_matrix.shape, dtype=np.bool_)
        sets = RaggedArray.from_singletons(np.arange(matrix.shape[1]))
        if isinstance(data, Itemsets):
            if len(source) != data.n_rows and data.weights is None:
                raise InputError(
                    "compare_groups needs the rows of these itemsets, which are on a cluster"
                )
            sets = RaggedArray.from_matrix(data.matrix)
        if (pattern_count := len(sets.offsets) - 1) * len(group_rows) > MAX_RESULTS:
            raise InputError(
                f"{pattern_count:,} patterns in {len(group_rows):,} groups exceed the limit of "
                f"{MAX_RESULTS:,} tests; compare fewer"
            )
        scores = score_contrasts(
            count_by_group(matrix, unknown, sets, group_rows, threads), level, threads
        )
        if level < 1:
            scores = scores.select(
                ~find_redundant_contrasts(scores, sets, matrix.shape[1], level, threads)
            )
    if isinstance(data, Summary):
        noun, items = "tile", data.item_matrix[scores.patterns]
        names: Table = {
            "tile": scores.patterns,
            "tile_name": LabelColumn(data.tile_names, scores.patterns),
        }
    else:
        noun = "itemset" if isinstance(data, Itemsets) else "item"
        names, items = {}, sets.take(scores.patterns).to_matrix(source.shape[1])
    sizes = [
        f"{text} ({len(rows):,})" for text, rows in zip(attribute.texts, group_rows, strict=True)
    ]
    lines = [
        f"{format_count(pattern_count, noun)} in {len(sizes):,} groups: {format_label_list(sizes)}",
        f"{format_count(len(scores.groups), 'difference')} at a q-value of {level:g}.",
    ]
    table = {
        **names,
        "items": LabelListColumn(source.item_labels, items),
        **_build_figures(scores, attribute),
    }
    return Contrasts(lines, {"contrasts": table})


def _build_figures(scores: ContrastScores, attribute: Attribute) -> Table:
    supports, other_supports = scores.tables.compute_supports()
    return {
        "group": LabelColumn(attribute.texts, scores.groups),
        "count": scores.tables.both,
        "support": supports,
        "other_support": other_supports,
        "difference": supports - other_supports,
        "odds_ratio": scores.tables.compute_odds_ratios(),
        "p_value": scores.p_values,
        "q_value": scores.q_values,
    }


def _resolve_groups(groups: Any, by: Hashable | None, data: Transactions) -> Attribute:
    """With only the groups that have a row."""
    attribute = _load_groups(groups, by, data)
    used, counts = np.unique(attribute.codes[attribute.codes >= 0], return_counts=True)
    texts = [attribute.texts[code] for code in used]
    if not 2 <= len(used) <= _MAX_GROUP_COUNT:
        listed = format_label_list(texts) or "none"
        raise InputError(
            f"a comparison needs 2 to {_MAX_GROUP_COUNT:,} groups, not {len(used):,}: {listed}"
        )
    if single := [text for text, count in zip(texts, counts, strict=True) if count == 1]:
        raise InputError(
            f"a group needs at least 2 rows, but these have one: {format_label_list(single)}"
        )
    codes: Array = np.where(attribute.codes < 0, -1, np.searchsorted(used, attribute.codes))
    return attribute._replace(texts=texts, codes=codes)


def _load_groups(groups: Any, by: Hashable | None, data: Transactions) -> Attribute:
    is_table = by is not None or isinstance(groups, str | os.PathLike | Mapping)
    if is_table or is_instance(groups, "pandas", "Series") or hasattr(groups, "columns"):
        table = load_plain_table(groups, "groups")
        attributes = match_attributes(table, data)[0]
        names = list(attributes.attributes) if by is None else [fold_name(by)]
        if len(names) > 1 or names[0] not in attributes.attributes:
            raise InputError(
                Parameter("by", by), f" must name the column of groups: {table.describe_columns()}"
            )
        attribute, described_count = attributes.attributes[names[0]], len(attributes.described_rows)
    else:
        values = list(groups) if isinstance(groups, Iterable) else []
        if len(values) != len(data) or not all(isinstance(value, Hashable) for value in values):
            raise InputError(
                Parameter("groups", groups),
                f" must have a value for each of the {len(data):,} rows",
            )
        attribute = Attribute.from_cells(
            "", Cells.from_values(values).normalize_labels(is_text=False)
        )
        described_count = len(data)
    if empty_count := described_count - int(np.count_nonzero(attribute.codes >= 0)):
        logger.warning(f"Left out {format_count(empty_count, 'row')} whose group is empty.")
    return attribute

"""Compare a saved tiling with the data that it is claimed to summarize."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.text import format_label
from tilework.core.transactions import Labels, Transactions
from tilework.tiling.model.audit import count_breaches
from tilework.tiling.model.measured_tiling import MeasuredTiling


class Comparison(NamedTuple):
    """One metric, as saved and as recounted."""

    name: str
    saved: int
    recounted: int

    @property
    def agrees(self) -> bool:
        return self.saved == self.recounted


def recount_metrics(tiling: MeasuredTiling, data: Transactions) -> list[Comparison]:
    """Recount the tiling's metrics on `data`. It summarizes `data` if all comparisons agree.

    Items are matched by label text, since a file has no label types. So are rows, if both data sets
    name them. Otherwise they are matched in order, without empty rows, which plain baskets omit.
    """
    saved = tiling.data
    has_row_names = not any(isinstance(source.row_labels, range) for source in (saved, data))
    saved_row_keys, row_keys = (
        _build_text_keys(source.row_labels) if has_row_names else _build_rank_keys(source.matrix)
        for source in (saved, data)
    )
    row_indices, n_rows = _match_keys(saved_row_keys, row_keys)
    has_codes = saved.has_item_names and data.has_item_names
    item_ids = (source.item_codes if has_codes else source.item_labels for source in (saved, data))
    item_indices, n_items = _match_keys(*map(_build_text_keys, item_ids))

    def extend_matrix(matrix: Matrix, is_saved: bool) -> Matrix:
        """To the union of the rows and of the items."""
        rows, items = matrix.nonzero()
        if not is_saved:
            rows, items = row_indices[rows], item_indices[items]
        return build_from_coordinates(rows, items, (n_rows, n_items))

    actual, expected = extend_matrix(data.matrix, False), extend_matrix(saved.matrix, True)
    unknown = saved_unknown = extend_matrix(saved.unknown_matrix, True)
    if not data.reading.description.startswith("baskets"):  # Those cannot have unknown cells.
        unknown = extend_matrix(data.unknown_matrix, False)
    recounted = MeasuredTiling(Transactions(actual).with_unknown(unknown), tiling.copy_tiles(), {})
    breaches = count_breaches(recounted.data, tiling.copy_tiles(), tiling.policy)
    differing_row_count = len(set(saved_row_keys).symmetric_difference(row_keys))
    differing_cell_count = sum(
        2 * (first + second).nnz - first.nnz - second.nnz
        for first, second in ((actual, expected), (unknown, saved_unknown))
    )
    return [
        *([Comparison("rows that differ", 0, differing_row_count)] if has_row_names else []),
        Comparison("rows with items", _count_nonempty_rows(expected), _count_nonempty_rows(actual)),
        Comparison("ones", saved.n_ones, actual.nnz),
        Comparison("cost", tiling.cost, recounted.cost),
        Comparison("covered", tiling.covered, recounted.covered),
        Comparison("false positives", tiling.false_positives, recounted.false_positives),
        Comparison("cells that differ", 0, differing_cell_count),
        *(Comparison(f"breaches of {name}", 0, count) for name, count in breaches.items()),
    ]


def _count_nonempty_rows(matrix: Matrix) -> int:
    return int(np.count_nonzero(np.diff(matrix.indptr)))


def _build_rank_keys(matrix: Matrix) -> list[Hashable]:
    """A unique key for each row: nonempty rows count up from 1, and empty rows down from -1."""
    is_nonempty = np.diff(matrix.indptr) > 0
    ranks = np.cumsum(is_nonempty, dtype=np.int64)
    return list(np.where(is_nonempty, ranks, ranks - 1 - np.arange(len(ranks))).tolist())


def _build_text_keys(labels: Labels) -> list[Hashable]:
    """A unique key for each label: its text, and its occurrence number among equal texts."""
    occurrences: Counter[str] = Counter()
    keys: list[Hashable] = []
    for text in map(format_label, labels):
        occurrences[text] += 1
        keys.append((text, occurrences[text]))
    return keys


def _match_keys(saved_keys: list[Hashable], keys: list[Hashable]) -> tuple[Array, int]:
    """Each key's index in `saved_keys` with the new keys appended, and that list's length."""
    index_by_key = {key: index for index, key in enumerate(saved_keys)}
    indices = [index_by_key.setdefault(key, len(index_by_key)) for key in keys]
    return np.array(indices, np.int64), len(index_by_key)

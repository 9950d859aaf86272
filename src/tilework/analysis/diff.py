"""What changed between two tilings: their tiles, their rows and their exceptions."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tilework.core.arrays import Array, Matrix, to_canonical_matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import logger
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_label_list
from tilework.core.transactions import Labels
from tilework.io.labels import fold_name, format_value, match_texts
from tilework.io.writers.tables import LabelColumn, LabelListColumn, Table
from tilework.mining.counting.item_matching import match_items
from tilework.tiling.model.measured_tiling import MeasuredTiling


class _Axis(NamedTuple):
    """The union of the old and the new rows, items or tiles. The new ones keep their indices."""

    labels: Labels
    old_indices: Array
    new_count: int

    @classmethod
    def from_matches(cls, old_labels: Labels, new_labels: Labels, matches: Array) -> "_Axis":
        """`matches` has each old label's new index, or -1."""
        unmatched, indices = np.flatnonzero(matches < 0), matches.copy()
        indices[unmatched] = len(new_labels) + np.arange(len(unmatched))
        labels = [*new_labels, *(old_labels[index] for index in unmatched.tolist())]
        return cls(labels, indices, len(new_labels))

    def classify(self, is_changed: Array) -> Array:
        """For each index, 0 if it is only new, 1 if only old, 2 if changed, and otherwise -1."""
        changes = np.zeros(len(self.labels), np.int64)
        changes[self.old_indices] = np.where(is_changed[self.old_indices], 2, -1)
        changes[self.new_count :] = 1
        return changes


def diff_tilings(old: MeasuredTiling, new: MeasuredTiling) -> dict[str, Table]:
    """The tables "rows", "tiles" and "exceptions"."""
    rows = _Axis.from_matches(old.data.row_labels, new.data.row_labels, _match_rows(old, new))
    matches = match_items(old.data, new.data)
    matches = np.where(matches < new.data.shape[1], matches, -1)
    items = _Axis.from_matches(old.data.item_labels, new.data.item_labels, matches)
    tiles = _Axis.from_matches(old.names.texts, new.names.texts, _match_tiles(old, new, items))

    gained, lost = _compare_matrices(old.row_matrix, new.row_matrix, rows, tiles)
    changes = rows.classify(_has_entries(gained + lost))
    lists = {"gained_tiles": gained, "lost_tiles": lost}
    row_table = _build_table("row_name", rows, changes, ["joined", "left", "moved"], lists, tiles)

    gained, lost = _compare_matrices(old.item_matrix, new.item_matrix, tiles, items)
    changes = tiles.classify(_has_entries(gained + lost))
    old_names = np.full(len(tiles.labels), "", object)
    old_names[tiles.old_indices] = old.names.texts
    changes[(changes < 0) & (old_names != np.array(tiles.labels, object))] = 3
    kinds, lists = (
        ["added", "retired", "changed", "renamed"],
        {"added_items": gained, "removed_items": lost},
    )
    tile_table = {
        **_build_table("tile_name", tiles, changes, kinds, lists, items),
        "old_name": LabelColumn(old_names.tolist(), _order_changes(changes)),
    }
    return {
        "rows": row_table,
        "tiles": tile_table,
        "exceptions": _diff_exceptions(old, new, rows, items),
    }


def _match_rows(old: MeasuredTiling, new: MeasuredTiling) -> Array:
    old_keys, new_keys = (_number_duplicates(each.data.row_labels) for each in (old, new))
    if isinstance(old.data.row_labels, range) and isinstance(new.data.row_labels, range):
        logger.warning("The rows have no names, so they are compared by position.")
    elif repeated := [key[:-2] for key in [*old_keys, *new_keys] if key.endswith("\x002")]:
        logger.warning(
            f"Rows that share a name are compared in order: {format_label_list(repeated)}"
        )
    matches = match_texts(old_keys, new_keys)
    # Two old labels that differ only in letter case may have matched one new label.
    return np.where(np.bincount(matches + 1)[matches + 1] > 1, -1, matches)


def _number_duplicates(labels: Labels) -> list[str]:
    """Each label's text, a NUL character, and the number of its occurrences so far."""
    counts, keys = Counter[str](), []
    for text in map(format_value, labels):
        counts[text] += 1
        keys.append(f"{text}\0{counts[text]}")
    return keys


def _match_tiles(old: MeasuredTiling, new: MeasuredTiling, items: _Axis) -> Array:
    """For each old tile, the new one with its name and items, its items, or its name, or -1."""

    def list_keys(tiling: MeasuredTiling, item_indices: Array) -> list[tuple[Hashable, ...]]:
        itemsets = RaggedArray.from_matrix(tiling.item_matrix).split_lists()
        sets = (frozenset(item_indices[itemset].tolist()) for itemset in itemsets)
        names = map(fold_name, tiling.names.texts)
        return [((name, itemset), itemset, name) for name, itemset in zip(names, sets, strict=True)]

    old_keys, new_keys = (
        list_keys(old, items.old_indices),
        list_keys(new, np.arange(items.new_count)),
    )
    matches = np.full(len(old), -1)
    for level in range(3):
        unmatched = {new_keys[tile][level]: tile for tile in np.setdiff1d(range(len(new)), matches)}
        for tile in np.flatnonzero(matches < 0):
            matches[tile] = unmatched.pop(old_keys[tile][level], -1)
    return matches


def _compare_matrices(
    old: Matrix, new: Matrix, rows: _Axis, columns: _Axis
) -> tuple[Matrix, Matrix]:
    """The nonzeros that only `new` has, and those that only `old` has."""
    shape, (old_rows, old_columns) = (len(rows.labels), len(columns.labels)), old.nonzero()
    before = build_from_coordinates(
        rows.old_indices[old_rows], columns.old_indices[old_columns], shape
    )
    after = build_from_coordinates(*new.nonzero(), shape)
    return to_canonical_matrix(after > before), to_canonical_matrix(before > after)


def _has_entries(matrix: Matrix) -> Array:
    return np.diff(matrix.indptr) > 0


def _order_changes(changes: Array) -> Array:
    return np.argsort(changes, kind="stable")[np.count_nonzero(changes < 0) :]


def _build_table(
    label_name: str,
    axis: _Axis,
    changes: Array,
    kinds: Sequence[str],
    lists: Mapping[str, Matrix],
    list_axis: _Axis,
) -> Table:
    order = _order_changes(changes)
    return {
        label_name: LabelColumn(axis.labels, order),
        "change": LabelColumn(kinds, changes[order]),
        **{
            name: LabelListColumn(list_axis.labels, matrix[order]) for name, matrix in lists.items()
        },
    }


def _diff_exceptions(old: MeasuredTiling, new: MeasuredTiling, rows: _Axis, items: _Axis) -> Table:
    missed = _compare_matrices(old.select_nonzeros(False), new.select_nonzeros(False), rows, items)
    extra = _compare_matrices(old.list_false_positives(), new.list_false_positives(), rows, items)
    stacked_rows, columns = sparse.vstack([missed[0], extra[0], missed[1], extra[1]]).nonzero()
    blocks, row_indices = np.divmod(stacked_rows, max(len(rows.labels), 1))
    return {
        "row_name": LabelColumn(rows.labels, row_indices),
        "item": LabelColumn(items.labels, columns),
        "kind": LabelColumn(["missed", "extra"], blocks % 2),
        "change": LabelColumn(["new", "resolved"], blocks // 2),
    }

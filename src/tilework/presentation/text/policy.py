"""The sentences of a printout on the sizes that constraints limit, and on the constraints."""

import numpy as np

from tilework.core.text import format_count, format_label_list
from tilework.tiling.model.audit import find_violations
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import POLICY_OPTIONS

_LIST_NOUNS = {
    "protected_items": "protected item",
    "conflicts": "conflict",
    "fixed_tiles": "fixed tile",
}


def format_policy_notes(tiling: MeasuredTiling) -> list[str]:
    lines, options = [], tiling.options
    if len(tiling):
        tile_count, item_count = (
            int(np.diff(matrix.indptr).max(initial=0))
            for matrix in (tiling.row_matrix, tiling.item_matrix)
        )
        lines.append(
            f"A row is in at most {format_count(tile_count, 'tile')}, and a tile has at most "
            f"{format_count(item_count, 'item')}."
        )
    constraints = [
        format_count(len(options[name]), _LIST_NOUNS[name])
        if name in _LIST_NOUNS
        else f"{name} {options[name]:,g}"
        for name in (*POLICY_OPTIONS, "tile_cost")
        if name in options
    ]
    if constraints:
        lines += [f"Constraints: {', '.join(constraints)}.", *_format_violations(tiling)]
    if len(unused := np.flatnonzero(np.diff(tiling.rows_by_tile.indptr) == 0)):
        names = format_label_list([tiling.names.texts[tile] for tile in unused])
        lines.append(f"Given tiles that no row takes: {names}")
    return lines


def _format_violations(tiling: MeasuredTiling) -> list[str]:
    if "conflicts" not in tiling.options:
        return []
    rows = np.flatnonzero(np.diff(find_violations(tiling.data, tiling.policy).indptr))
    labels = format_label_list([tiling.data.row_labels[row] for row in rows.tolist()])
    if not len(rows):
        return ["No row has a whole conflict."]
    return [
        f"Already with a whole conflict in the data ({format_count(len(rows), 'row')}): {labels}"
    ]

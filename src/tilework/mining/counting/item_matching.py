"""Match the items of two data sets by code or label."""

from collections.abc import Hashable

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import InputError, Suggestion
from tilework.core.text import format_label
from tilework.core.transactions import Transactions


def match_items(source: Transactions, data: Transactions) -> Array:
    """Each source item's index in `data`, or its item count if absent. Codes precede labels."""
    for name, edges in source.bin_edges.items():
        if data.bin_edges.get(name, edges) != edges:
            raise InputError(
                f"the two data sets cut the column {name!r} at different numbers; read both with ",
                Suggestion("bins", data.bin_edges),
            )
    if source.item_codes == data.item_codes:
        return np.arange(data.shape[1])
    item_index, n_items = data.item_index, data.shape[1]
    if source.has_item_names and data.has_item_names:
        item_index = dict(zip(data.item_codes, range(n_items), strict=True))
        return np.array([item_index.get(code, n_items) for code in source.item_codes], np.int64)

    def find_item(code: Hashable, label: Hashable) -> int:
        index = item_index.get(code, item_index.get(label, n_items))
        if index == n_items and isinstance(label, tuple):  # `data` may be from an exported table.
            return item_index.get(format_label(label), n_items)
        return index

    return np.array(list(map(find_item, source.item_codes, source.item_labels)), np.int64)

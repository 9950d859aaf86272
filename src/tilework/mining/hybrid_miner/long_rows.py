"""Long rows are probed by binary search, since a scan for each of their items takes quadratic time.

An item that occurs only in a node's long rows can be ignored in two cases. If those rows weigh less
than `min_count`, it is infrequent. If a visited item is in all of them, that item *dominates* it:
no itemset with it is closed, and the visited item replaces it in every test.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, inline_view, subroutine
from tilework.core.structures.ragged_array import bisect_left
from tilework.mining.hybrid_miner.state import ALL, Node, Query, Workspace
from tilework.mining.preprocessing.database import Database
from tilework.mining.preprocessing.row_records import get_row, get_row_length, get_row_weight

MIN_LONG_LENGTH = 255  # Row lists are ordered by length up to this value: see `buckets`.
NO_LONG_ROWS = 1 << 32  # A minimum length that no row has.
NO_ITEM = -1
_PROBE_COST = 8  # Of one binary search, in scanned nonzeros.
_MAX_LENGTH_RATIO = 8  # Of a node's longest row to its other long rows.


@subroutine
def choose_long_rows(
    rows: Array, parent: Node, database: Database, query: Query, entries: Array
) -> tuple[int, int]:
    """Decide which `rows` of the parent's next child to probe.

    Return their minimum length, and their dominating item, or `NO_ITEM` if none is needed.
    """
    max_length = long_weight = n_short_nonzeros = 0
    for row in rows:
        max_length = max(max_length, get_row_length(database.records, row))
    min_length = max_length // _MAX_LENGTH_RATIO
    for row in rows:
        length = get_row_length(database.records, row)
        n_short_nonzeros += length * (length < min_length)
        long_weight += get_row_weight(database.records, row) * (length >= min_length)
    if _PROBE_COST * n_short_nonzeros > max_length:
        return NO_LONG_ROWS, NO_ITEM
    if long_weight < query.min_count:
        return min_length, NO_ITEM
    # Backward: among siblings with the same long rows, each scan ends at the previous sibling.
    # The bound keeps a failed search cheaper than reading the longest row.
    index, first_index = parent.tail_start, parent.tail_start - max_length // _PROBE_COST
    while query.kind != ALL and index > max(first_index, parent.start):
        index -= 1
        item_id = int(np.int64(entries[index].item_id))
        for position in range(len(rows) - 1, -1, -1):
            row = rows[position]
            is_long = get_row_length(database.records, row) >= min_length
            if is_long and not _contains_item(database, row, item_id):
                break
        else:
            return min_length, item_id
    return NO_LONG_ROWS, NO_ITEM


@subroutine
def count_long_rows(
    rows: Array, min_length: int, item_ids: Array, database: Database, counts: Array
) -> int:
    """Add the long `rows` to the counts of `item_ids`. Return the number of probes."""
    n_probes = 0
    for row in rows:
        if get_row_length(database.records, row) >= min_length:
            n_probes += len(item_ids)
            for item_id in item_ids:
                if _contains_item(database, row, int(np.int64(item_id))):
                    counts[item_id] += get_row_weight(database.records, row)
    return n_probes


@inline_view
def get_row_items(row: int, node: Node, database: Database, workspace: Workspace) -> Array:
    """The row's item IDs. Of a long row, only those among the node's entries."""
    item_ids = get_row(database.records, row)
    if len(item_ids) >= MIN_LONG_LENGTH + _PROBE_COST * (node.end - node.start):
        item_ids = workspace.touched_items[: _probe_entries(row, node, database, workspace)]
    return item_ids


@subroutine
def _probe_entries(row: int, node: Node, database: Database, workspace: Workspace) -> int:
    """Write the node's items that are in `row` to `touched_items`. Return how many."""
    n_items = 0
    for index in range(node.start, node.end):
        item_id = workspace.touched_items[n_items] = workspace.entries[index].item_id
        n_items += _contains_item(database, row, int(np.int64(item_id)))
    return n_items


@inline
def _contains_item(database: Database, row: int, item_id: int) -> bool:
    """Binary search. An item's index in a row is its ID minus the absent items that precede it."""
    item_ids = get_row(database.records, row)
    n_absent = len(database.columns) - len(item_ids)
    item_ids = item_ids[max(item_id - n_absent, 0) : item_id + 1]
    index = bisect_left(item_ids, item_id)
    return bool(index < len(item_ids) and item_ids[index] == item_id)

"""Nodes with a sparse projection: each tail item has a list of its rows.

Counting reads only the items that those rows contain: the horizontal projection of section 3.4.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, inline_view, subroutine
from tilework.mining.hybrid_miner.long_rows import (
    MIN_LONG_LENGTH,
    NO_ITEM,
    NO_LONG_ROWS,
    choose_long_rows,
    count_long_rows,
    get_row_items,
)
from tilework.mining.hybrid_miner.state import ALL, NEED_ROWS, OK, Entry, Node, Query, Workspace
from tilework.mining.preprocessing.database import Database
from tilework.mining.preprocessing.row_records import (
    get_row,
    get_row_length,
    get_row_weight,
    prefetch_row,
)

_SPARSE_ENTRIES_PER_ROW = 20  # From this ratio on, a scan of all entries costs more than tracking.
_PREFETCH_DISTANCE = 12  # In rows.


@inline_view
def get_row_list(entry: Entry, depth: int, database: Database, workspace: Workspace) -> Array:
    """The row list of a tail item of the node at `depth`."""
    stack = workspace.rows if depth else database.rows_by_item
    return stack[entry.offset : entry.offset + entry.n_rows]


@subroutine
def count_with_row_lists(
    rows: Array, parent: Node, child: Node, database: Database, query: Query, workspace: Workspace
) -> tuple[int, bool]:
    """Compute the child's entries from `rows`, which contain its head.

    Return the number of nonzeros that were read, and whether a visited item is in all the rows.
    """
    child.start = child.tail_start = child.end = parent.end + parent.tail_start - parent.start
    for row in rows[:_PREFETCH_DISTANCE]:  # `prefetch_rows` covers only the later ones.
        prefetch_row(database.records, row)
    first_entry = parent.tail_start if query.kind == ALL else parent.start
    if parent.end - first_entry < _SPARSE_ENTRIES_PER_ROW * len(rows):
        n_nonzeros = _count_dense(rows, first_entry, parent, child, database, query, workspace)
    else:
        n_nonzeros = _count_sparse(rows, first_entry, parent, child, database, query, workspace)
    is_pruned = False
    for entry in workspace.entries[child.start : child.tail_start]:
        is_pruned |= entry.count == child.count
    return n_nonzeros, is_pruned


@inline
def prefetch_rows(rows: Array, index: int, database: Database) -> None:
    """A list's rows are scattered, so load the record of a later one."""
    prefetch_row(database.records, rows[np.uint64(min(index + _PREFETCH_DISTANCE, len(rows) - 1))])


@inline
def _count_dense(
    rows: Array,
    first_entry: int,
    parent: Node,
    child: Node,
    database: Database,
    query: Query,
    workspace: Workspace,
) -> int:
    """For few entries: count every item, then scan the parent's entries from `first_entry` on."""
    counts, entries, n_nonzeros = workspace.count_scratch, workspace.entries, 0
    for source in entries[first_entry : parent.end]:
        counts[source.item_id] = 0
    for index, row in enumerate(rows):
        prefetch_rows(rows, index, database)
        weight = get_row_weight(database.records, row)
        item_ids = get_row_items(row, parent, database, workspace)
        n_nonzeros += len(item_ids)
        for item_id in item_ids:
            counts[item_id] += weight
    start = end = child.tail_start
    for source in entries[parent.tail_start + 1 : parent.end]:
        entry, count = entries[np.uint64(end)], counts[source.item_id]
        entry.item_id, entry.count = source.item_id, count
        end += count >= query.min_count
    for source in entries[first_entry : parent.tail_start]:
        entry, count = entries[np.uint64(start - 1)], counts[source.item_id]
        entry.item_id, entry.count = source.item_id, count
        start -= count >= query.min_count
    child.start, child.end = start, end
    return n_nonzeros


@inline
def _count_sparse(
    rows: Array,
    first_entry: int,
    parent: Node,
    child: Node,
    database: Database,
    query: Query,
    workspace: Workspace,
) -> int:
    """For many entries: track the items that occur (a sparse accumulator), and scan only those."""
    counts, touched_items = workspace.zeroed_scratch, workspace.touched_items
    n_touched = n_nonzeros = 0
    long_length, dominator = NO_LONG_ROWS, NO_ITEM
    if get_row_length(database.records, rows[-1]) >= MIN_LONG_LENGTH:
        long_length, dominator = choose_long_rows(rows, parent, database, query, workspace.entries)
    for index, row in enumerate(rows):
        prefetch_rows(rows, index, database)
        weight, item_ids = get_row_weight(database.records, row), get_row(database.records, row)
        if len(item_ids) >= long_length:
            continue
        n_nonzeros += len(item_ids)
        for item_id in item_ids:
            touched_items[np.uint64(n_touched)] = item_id
            n_touched += counts[item_id] == 0
            counts[item_id] += weight
    if long_length != NO_LONG_ROWS:
        if dominator != NO_ITEM and counts[dominator] == 0:
            touched_items[n_touched] = dominator
            n_touched += 1
        item_ids = touched_items[:n_touched]
        n_nonzeros += count_long_rows(rows, long_length, item_ids, database, counts)

    n_frequent = 0
    for item_id in touched_items[:n_touched]:
        is_frequent = counts[item_id] >= query.min_count
        counts[item_id] *= is_frequent
        touched_items[np.uint64(n_frequent)] = item_id
        n_frequent += is_frequent

    for item_id in touched_items[:n_frequent]:
        count, entry_index = counts[item_id], workspace.entry_indices[item_id]
        counts[item_id] = 0
        if entry_index >= first_entry and entry_index != parent.tail_start:
            is_visited = entry_index < parent.tail_start
            child.start -= is_visited
            entry = workspace.entries[child.start if is_visited else child.end]
            entry.item_id, entry.count = item_id, count
            child.end += entry_index > parent.tail_start
    return n_nonzeros


@subroutine
def build_row_lists(
    rows: Array, n_nonzeros: int, node: Node, database: Database, workspace: Workspace
) -> int:
    """Build the row list of each tail item (section 3.3), from `rows`. Return a status code."""
    entries, list_ends = workspace.entries, workspace.zeroed_scratch
    tail, max_total_length = entries[node.tail_start : node.end], 0
    for entry in tail:
        entry.n_rows = min(entry.count, len(rows))
        max_total_length += entry.n_rows
    if node.rows_top + min(max_total_length, n_nonzeros) > len(workspace.rows):
        return NEED_ROWS
    if max_total_length > n_nonzeros:  # With large weights, counts overestimate the lists' lengths.
        _count_list_lengths(rows, node, database, workspace)
    for entry in tail:
        entry.offset = list_ends[entry.item_id] = node.rows_top
        node.rows_top += entry.n_rows
    # Items outside the tail write to offset 0, which no list uses. That is faster than a branch.
    for row in rows:
        for item_id in get_row_items(row, node, database, workspace):
            end = list_ends[item_id]
            workspace.rows[np.uint64(end)], list_ends[item_id] = row, end + (end != 0)
    for entry in tail:
        entry.n_rows, list_ends[entry.item_id] = list_ends[entry.item_id] - entry.offset, 0
    for index in range(node.start, node.end):
        entry = entries[index]
        entry.parent_index = workspace.entry_indices[entry.item_id]
        workspace.entry_indices[entry.item_id] = index
    return OK


@inline
def _count_list_lengths(rows: Array, node: Node, database: Database, workspace: Workspace) -> None:
    """Set each tail entry's `n_rows` to the exact number of `rows` that contain its item."""
    tail, lengths = workspace.entries[node.tail_start : node.end], workspace.count_scratch
    for entry in tail:
        lengths[entry.item_id] = 0
    for row in rows:
        for item_id in get_row_items(row, node, database, workspace):
            lengths[item_id] += 1
    for entry in tail:
        entry.n_rows = lengths[entry.item_id]


@inline
def restore_entry_indices(node: Node, workspace: Workspace) -> None:
    """On backtracking, point `entry_indices` at the parent's entries again."""
    for entry in workspace.entries[node.start : node.end]:
        workspace.entry_indices[entry.item_id] = entry.parent_index

"""Write the heads of nodes, to the stack and to the output."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline
from tilework.core.structures.bits import ONE
from tilework.mining.hybrid_miner.state import (
    ALL,
    COPY_BLOCK,
    Cursor,
    Heads,
    Node,
    Query,
    Workspace,
)
from tilework.mining.preprocessing.database import Database


@inline
def extend_head(
    parent: Node,
    pep_entries: Array,
    items: Array,
    start: int,
    database: Database,
    query: Query,
    workspace: Workspace,
) -> None:
    """Write the next child's head to `items`: the parent's, the child's item and `pep_entries`."""
    heads, columns = workspace.heads, database.columns
    new_item = np.uint32(2 * columns[workspace.entries[np.uint64(parent.tail_start)].item_id])
    # A branchless insertion: each position gets the median of three candidates.
    previous, offset, end = np.uint32(0), np.uint64(parent.head_start), np.uint64(start)
    head_end = np.uint64(parent.head_end)
    while offset < head_end:
        tagged_item = heads[offset]
        items[end] = min(max(previous, new_item), tagged_item)
        previous, offset, end = tagged_item, offset + ONE, end + ONE
    items[end] = max(previous, new_item)
    # `pep_entries` are sorted by item, so they merge in place, from the end.
    source = int(np.int64(end))
    target = source + len(pep_entries)
    for index in range(len(pep_entries) - 1, -1, -1):
        tagged_item = 2 * columns[pep_entries[index].item_id] + (query.kind == ALL)
        while source >= start and items[np.uint64(source)] > tagged_item:
            items[np.uint64(target)] = items[np.uint64(source)]
            source, target = source - 1, target - 1
        items[np.uint64(target)] = tagged_item
        target -= 1


@inline
def copy_head(node: Node, heads: Array, items: Array, start: int) -> None:
    """Copy the node's head from the stack to `items`."""
    source, target = np.uint64(node.head_start), np.uint64(start)
    # Whole blocks make the loop's exit predictable. Both arrays have capacity for the excess.
    for _ in range((node.head_end - node.head_start + COPY_BLOCK - 1) // COPY_BLOCK):
        for position in range(np.uint64(COPY_BLOCK)):
            items[target + position] = heads[source + position]
        source, target = source + np.uint64(COPY_BLOCK), target + np.uint64(COPY_BLOCK)


@inline
def commit_head(length: int, n_optional: int, count: int, cursor: Cursor, output: Heads) -> None:
    """Append a head to `output`, which already has its items."""
    index = np.uint64(cursor.n_heads)
    output.lengths[index], output.n_optional[index] = length, n_optional
    output.counts[index] = count
    cursor.n_heads, cursor.n_items = cursor.n_heads + 1, cursor.n_items + length

"""HybridMiner (Bashir and Baig, Figure 6): one depth-first search for all three kinds of itemset.

The stack is explicit, so the kernel can return when an array is full or its work budget is spent,
and resume at the next call. A step modifies the path only after all that can fail has succeeded.
"""

import numpy as np

from tilework.core.jit import inline, kernel
from tilework.core.structures.ragged_array import are_equal
from tilework.mining.hybrid_miner.bitmap_building import (
    build_bitmaps,
    compact_bitmaps,
    count_head_rows,
)
from tilework.mining.hybrid_miner.bitmaps import (
    count_with_bitmaps,
    has_visited_superset,
    intersect_head_bitmap,
)
from tilework.mining.hybrid_miner.cost_model import are_bitmaps_cheaper, is_screening_cheaper
from tilework.mining.hybrid_miner.heads import commit_head, copy_head, extend_head
from tilework.mining.hybrid_miner.pruning import apply_fhut, apply_pep, check_hutmfi, update_lmfi
from tilework.mining.hybrid_miner.reordering import NO_COUNT_FLOOR, reorder_tail
from tilework.mining.hybrid_miner.row_lists import (
    build_row_lists,
    count_with_row_lists,
    get_row_list,
    restore_entry_indices,
)
from tilework.mining.hybrid_miner.screening import count_with_screening
from tilework.mining.hybrid_miner.state import (
    ALL,
    CLOSED,
    COPY_BLOCK,
    DONE,
    MAXIMAL,
    NEED_ENTRIES,
    NEED_HEADS,
    NEED_NODES,
    NEED_WORDS,
    NO_PROJECTION,
    OK,
    OUTPUT_FULL,
    PAUSED,
    PRUNED,
    ROW_LISTS,
    Cursor,
    Heads,
    Node,
    Query,
    Workspace,
)
from tilework.mining.preprocessing.database import Database

# Bitmaps are compacted if they are this long, serve this many children, and shrink by this factor.
_MIN_COMPACTION_WORDS = 8
_MIN_COMPACTION_TAIL = 14
_MIN_COMPACTION_RATIO = 4
# A child of the root drops the most items, so merging equal rows shrinks it whatever its row count.
_MIN_ROOT_COMPACTION_TAIL = 10

# The work charged to `remaining_work` for counting a child. It determines only when to pause.
_CHILD_WORK = 32
_BITMAP_WORK, _WORDS_PER_WORK_UNIT = 2, 8
_ROW_WORK, _NONZERO_WORK = 16, 4

_NOT_CLOSED = -1  # A result of `_count_child`: a visited item is in all of the child's rows.


@kernel
def run_hybrid_miner(database: Database, query: Query, workspace: Workspace, output: Heads) -> int:
    """Search the root's children from its `tail_start` to its `stop`. Return a status code."""
    cursor = workspace.cursor[0]
    if cursor.n_root_rows:
        root_rows = workspace.rows[: cursor.n_root_rows]
        status = build_bitmaps(root_rows, workspace.nodes[0], database, query, workspace)
        if status != OK:
            return status
        cursor.n_root_rows = 0
    # Each inlined copy has a constant kind, so the compiler drops the other kinds' branches.
    if query.kind == ALL:
        return _search_kind(ALL, database, query, workspace, output)
    if query.kind == CLOSED:
        return _search_kind(CLOSED, database, query, workspace, output)
    return _search_kind(MAXIMAL, database, query, workspace, output)


@inline
def _search_kind(
    kind: int, database: Database, query: Query, workspace: Workspace, output: Heads
) -> int:
    """The depth-first loop. `kind` is `query.kind` as a constant."""
    cursor, query = workspace.cursor[0], Query(kind, *query[1:])
    while True:
        node = workspace.nodes[np.uint64(cursor.depth)]
        if node.tail_start >= node.stop:
            if cursor.depth == 0:
                return DONE
            if node.n_words == ROW_LISTS:
                restore_entry_indices(node, workspace)
            cursor.depth -= 1
        elif cursor.remaining_work <= 0:
            return PAUSED
        else:
            status = _check_capacity(node, cursor, workspace, output)
            if status == OK and not _prune_next_child(node, cursor, query, workspace):
                if node.tail_start + 1 == node.end and node.n_words > 0 and query.kind != MAXIMAL:
                    _visit_last_child(node, cursor, database, query, workspace, output)
                else:
                    status = _visit_next_child(node, cursor, database, query, workspace, output)
            if status != OK:
                return status


@inline
def _check_capacity(parent: Node, cursor: Cursor, workspace: Workspace, output: Heads) -> int:
    """Return OK if a child fits in the stacks and the output. Its projection is checked later."""
    hut_length = _get_hut_length(parent) + COPY_BLOCK
    if cursor.depth + 2 > len(workspace.nodes):
        return NEED_NODES
    if parent.end + 2 * (parent.end - parent.start) + 2 > len(workspace.entries):
        return NEED_ENTRIES
    if parent.head_end + hut_length > len(workspace.heads):
        return NEED_HEADS
    if parent.words_top + parent.n_words > len(workspace.words):
        return NEED_WORDS
    if cursor.n_heads == len(output.counts) or cursor.n_items + hut_length > len(output.items):
        return OUTPUT_FULL
    return OK


@inline
def _get_hut_length(node: Node) -> int:
    """The length of head ∪ tail, which bounds that of every itemset in the subtree."""
    return int(node.head_end - node.head_start + node.end - node.tail_start)


@inline
def _prune_next_child(parent: Node, cursor: Cursor, query: Query, workspace: Workspace) -> bool:
    """Apply the pruning that needs no counting (Figure 6, lines 1-3). Return whether any did."""
    if _get_hut_length(parent) < query.min_length:
        parent.stop = PRUNED
        return True
    if query.kind != MAXIMAL:
        return False
    parent.is_hut &= parent.tail_start == parent.first_child
    if check_hutmfi(parent, cursor, workspace):
        apply_fhut(cursor.depth, workspace.nodes)
    elif workspace.entries[parent.tail_start].count < query.min_output_count:
        _advance_tail(parent, query, workspace)
    else:
        return False
    return True


@inline
def _visit_next_child(
    parent: Node,
    cursor: Cursor,
    database: Database,
    query: Query,
    workspace: Workspace,
    output: Heads,
) -> int:
    """Count, reorder, prune, project and output the next child (Figure 6, lines 4-12)."""
    depth, length = cursor.depth, parent.head_end - parent.head_start + 1
    child, entries, heads = workspace.nodes[depth + 1], workspace.entries, workspace.heads
    n_nonzeros = _count_child(parent, child, cursor, database, query, workspace)
    if n_nonzeros == _NOT_CLOSED:  # Each itemset in the subtree has a superset of equal count.
        _advance_tail(parent, query, workspace)
        return OK

    child.is_hut = child.end - child.tail_start == parent.end - parent.tail_start - 1
    # For ALL, PEP makes items optional, so each length that can result must be within the limits.
    uses_pep = query.kind != ALL or (
        query.min_length <= length <= query.max_length - (child.end - child.tail_start)
    )
    if query.is_lexicographic:  # All counts tie, except that the items for PEP must sort last.
        reorder_tail(child, child.count - uses_pep, entries)
    else:
        reorder_tail(child, NO_COUNT_FLOOR, entries)
    n_pep_entries = apply_pep(child, entries) if uses_pep else 0
    pep_entries, length = entries[child.end : child.end + n_pep_entries], length + n_pep_entries
    child.first_child, child.stop = child.tail_start, child.end
    tail_length = child.end - child.tail_start
    has_children = (
        tail_length > 0 and length < query.max_length and length + tail_length >= query.min_length
    )
    if has_children:
        if query.kind == ALL and length + 1 == query.max_length:
            child.n_words = NO_PROJECTION
        else:
            status = _project_child(parent, child, n_nonzeros, depth, database, query, workspace)
            if status != OK:
                return status

    # A head is maximal if no item, visited or in the tail, is frequent together with it.
    matches_kind = query.kind != MAXIMAL or child.start == child.end
    is_result = matches_kind and query.min_length <= length <= query.max_length
    child.n_optional = parent.n_optional + (query.kind == ALL) * n_pep_entries
    if has_children:
        child.head_start, child.head_end = parent.head_end, parent.head_end + length
        extend_head(parent, pep_entries, heads, child.head_start, database, query, workspace)
        if is_result:
            copy_head(child, heads, output.items, cursor.n_items)
    elif is_result:  # A leaf needs no head on the stack.
        extend_head(parent, pep_entries, output.items, cursor.n_items, database, query, workspace)
    if query.kind == MAXIMAL:
        update_lmfi(parent, child, pep_entries, cursor, workspace)
    _advance_tail(parent, query, workspace)
    cursor.depth += has_children
    if query.kind == MAXIMAL and not tail_length:
        apply_fhut(depth + 1, workspace.nodes)
    if is_result:
        commit_head(length, child.n_optional, child.count, cursor, output)
    return OK


@inline
def _visit_last_child(
    parent: Node,
    cursor: Cursor,
    database: Database,
    query: Query,
    workspace: Workspace,
    output: Heads,
) -> None:
    """A shortcut for up to half of all nodes: a leaf whose count is known needs no bitmap."""
    entries, length = workspace.entries, parent.head_end - parent.head_start + 1
    count = entries[np.uint64(parent.tail_start)].count
    if query.kind == ALL or not has_visited_superset(parent, workspace):
        extend_head(parent, entries[:0], output.items, cursor.n_items, database, query, workspace)
        commit_head(length, parent.n_optional, count, cursor, output)
    parent.tail_start += 1


@inline
def _count_child(
    parent: Node,
    child: Node,
    cursor: Cursor,
    database: Database,
    query: Query,
    workspace: Workspace,
) -> int:
    """Compute the next child's entries (Figure 5).

    Return the number of nonzeros that were read through row lists, or `_NOT_CLOSED`.
    """
    entry = workspace.entries[parent.tail_start]
    child.count, child.n_words, child.row_masks_offset = entry.count, parent.n_words, 0
    child.rows_top, child.words_top = parent.rows_top, parent.words_top
    if parent.n_words > 0:
        entry_work = _BITMAP_WORK + parent.n_words // _WORDS_PER_WORK_UNIT
        cursor.remaining_work -= _CHILD_WORK + (parent.end - parent.start) * entry_work
        intersect_head_bitmap(parent, child, workspace)
        if is_screening_cheaper(parent, child, workspace):
            return 0 if count_with_screening(parent, child, query, workspace) else _NOT_CLOSED
        return 0 if count_with_bitmaps(parent, child, query, workspace) else _NOT_CLOSED
    if query.kind == ALL and parent.head_end - parent.head_start + 1 == query.max_length:
        child.start = child.tail_start = child.end = parent.end
        return 0
    rows = get_row_list(entry, cursor.depth, database, workspace)
    if query.kind != ALL and parent.tail_start > parent.first_child:
        previous = workspace.entries[parent.tail_start - 1]
        if are_equal(rows, get_row_list(previous, cursor.depth, database, workspace)):
            return _NOT_CLOSED
    n_nonzeros, is_pruned = count_with_row_lists(rows, parent, child, database, query, workspace)
    cursor.remaining_work -= _CHILD_WORK + _NONZERO_WORK * n_nonzeros + _ROW_WORK * len(rows)
    return _NOT_CLOSED if is_pruned else n_nonzeros


@inline
def _advance_tail(parent: Node, query: Query, workspace: Workspace) -> None:
    """Mark the first tail item as visited."""
    if query.kind == MAXIMAL:
        parent.tail_mask &= ~workspace.item_masks[workspace.entries[parent.tail_start].item_id]
    parent.tail_start += 1


@inline
def _project_child(
    parent: Node,
    child: Node,
    n_nonzeros: int,
    depth: int,
    database: Database,
    query: Query,
    workspace: Workspace,
) -> int:
    """Build the child's projected database, as row lists or as bitmaps. Return a status code."""
    if parent.n_words:
        tail_length = child.end - child.tail_start
        min_tail_length = _MIN_COMPACTION_TAIL if depth else _MIN_ROOT_COMPACTION_TAIL
        if parent.n_words >= _MIN_COMPACTION_WORDS and tail_length >= min_tail_length:
            n_rows = count_head_rows(child, workspace)
            if depth == 0 or _MIN_COMPACTION_RATIO * n_rows <= 64 * parent.n_words:
                return compact_bitmaps(n_rows, child, query, workspace)
        return OK
    rows = get_row_list(workspace.entries[parent.tail_start], depth, database, workspace)
    if are_bitmaps_cheaper(len(rows), n_nonzeros, child, query, workspace.entries):
        return build_bitmaps(rows, child, database, query, workspace)
    return build_row_lists(rows, n_nonzeros, child, database, workspace)

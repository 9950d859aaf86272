"""The state of the depth-first search, on explicit stacks.

The *head* of a node is its itemset. Its *entries* are the items that are frequent together with the
head: first the *visited* items, whose subtrees are searched elsewhere, then the *tail*, by
ascending count, each item of which yields a child. Visited items serve only to test closedness and
maximality, so subtrees share no state and any thread can search any of them.

Heads store *tagged items*: `2 * column`, plus 1 if the item is *optional*. A head with n optional
items represents 2**n itemsets of equal count, one for each subset of those items.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tilework.core.arrays import Array, allocate_cache_isolated
from tilework.mining.preprocessing.database import Root

ALL, CLOSED, MAXIMAL = range(3)  # In the order of `ItemsetKind`.

# Status codes. After a NEED_ status, the caller enlarges that stack and calls the kernel again.
OK, DONE, PAUSED, OUTPUT_FULL = range(4)
NEED_NODES, NEED_ENTRIES, NEED_HEADS, NEED_ROWS, NEED_WORDS, NEED_MASKS = range(4, 10)
STACK_BY_STATUS = {
    NEED_NODES: "nodes",
    NEED_ENTRIES: "entries",
    NEED_HEADS: "heads",
    NEED_ROWS: "rows",
    NEED_WORDS: "words",
    NEED_MASKS: "masks",
}

# Values of `n_words` for a node without bitmaps.
ROW_LISTS = 0
NO_PROJECTION = -1  # Its children have `max_length` items, so their entries need no counting.
PRUNED = -1  # The `stop` of a node whose remaining children have no result, on any thread.

COPY_BLOCK = 8  # A head is copied to the output in blocks of this many items.
SCREENING_BLOCK = 4  # Row masks are summed in blocks of this many.
_INITIAL_CAPACITY = 1 << 16  # Elements. Stacks of larger elements start with a fraction of it.

Entry: TypeAlias = Any
_ENTRY_FIELDS: Any = {  # Each has a type and a byte offset.
    "item_id": ("u4", 0),
    "offset": ("u4", 4),  # Of its bitmap in `words`, or of its row list in `rows`.
    "id_and_offset": ("u8", 0),  # Overlaps both, so that one instruction copies them.
    "count": ("i8", 8),  # Of the head with this item. For a visited item, maybe an upper bound.
    "n_rows": ("u4", 16),  # The length of its row list.
    "parent_index": ("u4", 20),  # Its previous value in `entry_indices`, restored on backtracking.
}
ENTRY = np.dtype(_ENTRY_FIELDS)

Node: TypeAlias = Any
NODE = np.dtype(
    [
        ("count", "i8"),
        ("head_start", "i8"),  # heads[head_start:head_end] is the head.
        ("head_end", "i8"),
        ("n_optional", "i8"),  # Of the head's items.
        ("start", "i8"),  # entries[start:tail_start] are the visited items.
        ("tail_start", "i8"),  # entries[tail_start:end] is the tail, starting with the next child.
        ("first_child", "i8"),  # The initial `tail_start`.
        ("end", "i8"),
        ("stop", "i8"),  # Children from this index on belong to other tasks. Or PRUNED.
        ("rows_top", "i8"),  # The used length of `rows`, by this node and its ancestors.
        ("words_top", "i8"),  # Likewise for `words`.
        ("n_words", "i8"),  # The length of each bitmap, or ROW_LISTS or NO_PROJECTION.
        # Three offsets in `words`.
        ("bitmap_offset", "i8"),  # The bitmap of the rows that contain the head.
        ("shifts_offset", "i8"),  # For each bitmap word, the base 2 logarithm of its rows' weight.
        ("row_masks_offset", "i8"),  # For each bitmap row, a mask of its entries. 0 if absent.
        ("is_hut", "i8"),  # The paper's IsHUT: its head ∪ tail still equals its parent's.
        ("lmfi_start", "i8"),  # lmfi[lmfi_start:n_lmfi] contain the head. -1 while none are kept.
        ("head_mask", "u8"),  # The head and the tail, in the bits of `item_masks`.
        ("tail_mask", "u8"),
    ]
)

Cursor: TypeAlias = Any
CURSOR = np.dtype(
    [
        ("depth", "i8"),
        ("remaining_work", "i8"),  # Until the next pause. A unit takes about a nanosecond.
        ("n_root_rows", "i8"),  # If positive, the root's bitmaps are yet to be built from `rows`.
        ("n_lmfi", "i8"),
        ("n_heads", "i8"),  # The used lengths of the output.
        ("n_items", "i8"),
    ]
)


class Query(NamedTuple):
    """The options of a `MiningJob` that the kernel needs."""

    kind: int
    min_count: int
    min_output_count: int
    min_length: int
    max_length: int
    is_lexicographic: bool
    bitmap_bias: float  # See `worker.BITMAP_BIAS`.


class Heads(NamedTuple):
    """The output of the search."""

    items: Array  # uint32: the tagged items of all heads, concatenated.
    lengths: Array  # int32
    n_optional: Array  # int32
    counts: Array  # int64

    def select(self, heads: slice | Array, items: slice | Array) -> "Heads":
        """A slice or mask of the heads. `items` must select the items of those heads."""
        return Heads(
            self.items[items], self.lengths[heads], self.n_optional[heads], self.counts[heads]
        )


class Workspace(NamedTuple):
    """One thread's state. All of it is in arrays, so that the kernel can pause and resume."""

    cursor: Array  # One CURSOR.
    nodes: Array  # NODE: the path from the root.
    entries: Array  # ENTRY
    heads: Array  # uint32: tagged items, ascending within each head.
    rows: Array  # uint32: row lists.
    words: Array  # uint64: bitmaps.
    masks: Array  # uint64: scratch for building bitmaps and for screening.
    lmfi: Array  # uint64: the local maximal frequent itemsets, as masks.
    # The remaining arrays have an element for each item ID.
    zeroed_scratch: Array  # int64: each user must reset it to zeros.
    count_scratch: Array  # int64
    touched_items: Array  # uint32: scratch.
    entry_indices: Array  # uint32: its index in `entries`, in the deepest row-list node with it.
    item_masks: Array  # uint64: its bit in the masks of `lmfi`.


def create_workspace(root: Root, has_root_bitmaps: bool) -> Workspace:
    """A search positioned at the root. The stacks start small and grow on demand."""
    n_items = len(root.item_ids)
    root_rows = root.rows if has_root_bitmaps else root.rows[:0]
    # The root's bitmaps and row masks, with as much again for its descendants.
    n_root_words = 4 * len(root_rows) * (n_items // 64 + 1)
    workspace = Workspace(
        cursor=allocate_cache_isolated(1, CURSOR),
        nodes=np.zeros(1 + _INITIAL_CAPACITY // 1024, NODE),
        entries=np.empty(n_items + _INITIAL_CAPACITY // 4, ENTRY),
        heads=np.empty(len(root.head) + _INITIAL_CAPACITY, np.uint32),
        rows=np.empty(len(root_rows) + _INITIAL_CAPACITY, np.uint32),
        words=np.empty(n_root_words + _INITIAL_CAPACITY, np.uint64),
        masks=np.empty(_INITIAL_CAPACITY, np.uint64),
        lmfi=np.empty(_INITIAL_CAPACITY // 16, np.uint64),
        zeroed_scratch=allocate_cache_isolated(n_items, np.int64),
        count_scratch=allocate_cache_isolated(n_items, np.int64),
        touched_items=allocate_cache_isolated(n_items + 1, np.uint32),
        entry_indices=allocate_cache_isolated(n_items, np.uint32),
        item_masks=allocate_cache_isolated(n_items, np.uint64),
    )
    entries = workspace.entries[:n_items]
    entries["item_id"], entries["count"] = root.item_ids, root.item_counts
    entries["offset"], entries["n_rows"] = root.list_offsets, root.list_lengths
    workspace.entry_indices[root.item_ids] = np.arange(n_items)
    workspace.heads[: len(root.head)] = 2 * root.head
    workspace.rows[: len(root_rows)] = root_rows
    workspace.cursor["n_root_rows"] = len(root_rows)
    node = workspace.nodes[0]
    node["end"], node["head_end"], node["lmfi_start"] = n_items, len(root.head), -1
    node["rows_top"] = 1  # `build_row_lists` discards writes into rows[0].
    return workspace

"""Estimates that select a node's representation and counting method. None affects the results."""

from tilework.core.arrays import Array
from tilework.core.jit import inline
from tilework.core.structures.bits import count_words
from tilework.mining.hybrid_miner.state import SCREENING_BLOCK, Node, Query, Workspace
from tilework.mining.preprocessing.database import Root

# Times are in nanoseconds.
_LIST_NONZERO_TIME = 5.0  # Counting one nonzero through row lists.
_BITMAP_TIME, _WORD_TIME = 1.5, 0.25  # Counting one bitmap: a fixed time, and a time per word.
_BUILD_WORD_TIME = 6.0  # Building one word of a bitmap.
_SCREEN_TIME, _SCREEN_WORD_TIME = 40, 4  # Screening one child: fixed, and per word of its bitmap.
_SCREEN_ROW_TIME, _SCREEN_MASK_TIME = 3, 1.2  # In addition: per row, and per word of its row mask.
# Factors on the screening estimate, which omits counting the entries that pass.
_CHILD_SCREEN_FACTOR, _SUBTREE_SCREEN_FACTOR = 1.3, 1.5

_BITMAP_WORD_ALLOWANCE = 1 << 16  # Bitmaps of up to this total size may be larger than their rows.
_MIN_DEEP_TAIL = 5  # A shorter tail does not repay the merging of equal rows.
_MIN_ROOT_DENSITY = 0.125  # From here on, compacting bitmaps is faster than scanning rows.


def is_root_dense(root: Root) -> bool:
    """Whether the root should have bitmaps instead of row lists."""
    n_cells = len(root.rows) * len(root.item_ids)
    return bool(n_cells and len(root.database.rows_by_item) >= _MIN_ROOT_DENSITY * n_cells)


@inline
def are_bitmaps_cheaper(
    n_rows: int, n_nonzeros: int, node: Node, query: Query, entries: Array
) -> bool:
    """The switch of section 3.4, by the estimated time to count the node's children."""
    tail_length, n_entries = node.end - node.tail_start, node.end - node.start
    n_words = count_words(n_rows)
    if query.bitmap_bias and n_entries * n_words > max(n_nonzeros // 2, _BITMAP_WORD_ALLOWANCE):
        return False  # The bitmaps would take more memory than the rows, at 4 bytes per nonzero.
    tail_nonzeros = _sum_tail_counts(node, entries)
    list_time = _LIST_NONZERO_TIME * n_nonzeros * tail_nonzeros / node.count
    n_pairs = tail_length * (n_entries - tail_length / 2)
    unscreened_time = n_pairs * _estimate_bitmap_time(n_words)
    child_time = _estimate_screening_time(tail_nonzeros / tail_length, n_entries, n_words)
    screened_time = _SUBTREE_SCREEN_FACTOR * tail_length * child_time
    bitmap_time = min(unscreened_time, screened_time) + _BUILD_WORD_TIME * n_entries * n_words
    return bool(bitmap_time * query.bitmap_bias <= list_time)


@inline
def is_screening_cheaper(parent: Node, child: Node, workspace: Workspace) -> bool:
    """Whether the child can be screened, and that is faster than counting every entry's bitmap."""
    if not parent.row_masks_offset or child.count + SCREENING_BLOCK > len(workspace.masks):
        return False
    n_entries = parent.end - parent.start
    screened_time = _estimate_screening_time(child.count, n_entries, parent.n_words)
    unscreened_time = n_entries * _estimate_bitmap_time(parent.n_words)
    return bool(_CHILD_SCREEN_FACTOR * screened_time < unscreened_time)


@inline
def is_subtree_deep(node: Node, query: Query, entries: Array) -> bool:
    """Whether two average tail items, if independent, would reach half of `min_count` together."""
    tail_length = node.end - node.tail_start
    mean = _sum_tail_counts(node, entries) / tail_length
    return bool(
        tail_length >= _MIN_DEEP_TAIL and 2 * mean * mean >= query.min_count * float(node.count)
    )


@inline
def _estimate_bitmap_time(n_words: int) -> float:
    return _BITMAP_TIME + _WORD_TIME * n_words


@inline
def _estimate_screening_time(count: float, n_entries: int, n_words: int) -> float:
    """For one child of this count, whose parent has `n_entries` bitmaps of `n_words`."""
    row_time = _SCREEN_ROW_TIME + _SCREEN_MASK_TIME * count_words(n_entries)
    return _SCREEN_TIME + _SCREEN_WORD_TIME * n_words + count * row_time


@inline
def _sum_tail_counts(node: Node, entries: Array) -> float:
    total = 0.0
    for entry in entries[node.tail_start : node.end]:
        total += entry.count
    return total

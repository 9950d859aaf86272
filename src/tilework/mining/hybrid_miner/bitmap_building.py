"""Build a node's bitmaps. Each row becomes a mask of entries, which `transposition` converts."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.bits import ONE, count_trailing_zeros, get_bit_mask, popcount
from tilework.mining.hybrid_miner.long_rows import get_row_items
from tilework.mining.hybrid_miner.row_lists import prefetch_rows
from tilework.mining.hybrid_miner.state import NEED_MASKS, Node, Query, Workspace
from tilework.mining.hybrid_miner.transposition import (
    ROWS_OFFSET,
    clear_masks,
    extract_column,
    prepare_columns,
    transpose_masks,
)
from tilework.mining.preprocessing.database import Database
from tilework.mining.preprocessing.row_records import get_row_weight


@inline
def count_head_rows(node: Node, workspace: Workspace) -> int:
    """The unweighted number of bitmap rows that contain the node's head."""
    n_rows = 0
    for word in range(np.uint64(node.n_words)):
        n_rows += popcount(workspace.words[np.uint64(node.bitmap_offset) + word])
    return n_rows


@subroutine
def build_bitmaps(
    rows: Array, node: Node, database: Database, query: Query, workspace: Workspace
) -> int:
    """Build the node's bitmaps from `rows`, which contain its head. Return a status code."""
    masks, item_bits = workspace.masks, workspace.zeroed_scratch
    stride = clear_masks(len(rows), node, masks)
    if not stride:
        return NEED_MASKS
    entries = workspace.entries[node.start : node.end]
    # Bit indices start at 64. Other items write to scattered scratch words, which avoids a branch
    # and a chain of stores. For one-word masks, `item_bits` has the bit and not its index.
    for index in range(len(entries)):
        item_bits[entries[index].item_id] = 1 << index if stride == 2 else 64 + index
    offset = ROWS_OFFSET
    for index, row in enumerate(rows):
        prefetch_rows(rows, index, database)
        item_ids = get_row_items(row, node, database, workspace)
        if stride == 2:
            mask = 0
            for item_id in item_ids:
                mask |= item_bits[item_id]
            masks[offset + 1] = mask
        else:
            for item_id in item_ids:
                bit_index = item_bits[item_id]
                word = offset + (bit_index >> 6) if bit_index else item_id & 63
                masks[np.uint64(word)] |= get_bit_mask(bit_index)
        masks[offset] = get_row_weight(database.records, row)
        offset += stride
    for entry in entries:
        item_bits[entry.item_id] = 0
    return transpose_masks(len(rows), stride, node, query, workspace)


@subroutine
def compact_bitmaps(n_rows: int, node: Node, query: Query, workspace: Workspace) -> int:
    """Rebuild the bitmaps over only the `n_rows` that contain the head. Return a status code."""
    masks, words = workspace.masks, workspace.words
    stride = clear_masks(n_rows, node, masks)
    if not stride:
        return NEED_MASKS
    entries = workspace.entries[node.start : node.end]
    offset = ROWS_OFFSET
    for word in range(np.uint64(node.n_words)):
        head_bits = words[np.uint64(node.bitmap_offset) + word]
        if not head_bits:
            continue
        weight = ONE << words[np.uint64(node.shifts_offset) + word]
        for mask_word in range(stride - 1):
            n_entries = min(64, len(entries) - 64 * mask_word)
            for index in range(np.uint64(n_entries)):
                masks[index] = words[entries[np.uint64(64 * mask_word) + index].offset + word]
            is_transposed = prepare_columns(masks, popcount(head_bits) * n_entries // 64)
            row_bits, row_offset = head_bits, offset
            while row_bits:
                row = np.uint64(count_trailing_zeros(row_bits))
                mask = extract_column(masks, n_entries, row, is_transposed)
                masks[np.uint64(row_offset)] = weight
                masks[np.uint64(row_offset + 1 + mask_word)] = mask
                row_bits, row_offset = row_bits & (row_bits - ONE), row_offset + stride
        offset += stride * popcount(head_bits)
    return transpose_masks(n_rows, stride, node, query, workspace)

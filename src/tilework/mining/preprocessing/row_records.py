"""The distinct rows as *records* in one uint32 array: weight, length, item IDs, zero padding.

The search reads rows in scattered order, and separate arrays would double its cache misses.
A *row ID* is a record's offset in blocks. It fits uint32: no record has more blocks than items.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, inline_view, prefetch
from tilework.core.structures.bits import ONE, Word
from tilework.core.structures.ragged_array import ENTRIES_PER_CACHE_LINE

BLOCK_LENGTH = 4
HEADER_LENGTH = 3  # The low and the high half of the weight, then the number of items.
_LENGTH_FIELD = np.uint64(2)
_HALF_BITS = np.uint64(32)


@inline
def count_blocks(n_items: int) -> int:
    """The size of a record with `n_items`."""
    return (HEADER_LENGTH + n_items + BLOCK_LENGTH - 1) // BLOCK_LENGTH


@inline
def complete_record(records: Array, start: int, end: int) -> int:
    """Add a header of weight 0 and padding to the items that end at `end`. Return the next start.

    Records of equal rows are then equal. Up to a block past the record may be overwritten.
    """
    offset, n_items = np.uint64(start), end - start - HEADER_LENGTH
    records[offset], records[offset + ONE], records[offset + _LENGTH_FIELD] = 0, 0, n_items
    for padding in range(BLOCK_LENGTH - 1):
        records[np.uint64(end + padding)] = 0
    return start + BLOCK_LENGTH * count_blocks(n_items)


@inline
def set_row_weight(records: Array, row: int, weight: int) -> None:
    offset = _get_offset(row)
    records[offset], records[offset + ONE] = weight & 0xFFFFFFFF, weight >> 32


@inline
def get_row_weight(records: Array, row: int) -> int:
    """The total weight of the data's rows that were merged into `row`."""
    offset = _get_offset(row)
    low, high = np.uint64(records[offset]), np.uint64(records[offset + ONE])
    return int(np.int64(high << _HALF_BITS | low))


@inline
def get_row_length(records: Array, row: int) -> int:
    return int(np.int64(records[_get_offset(row) + _LENGTH_FIELD]))


@inline_view
def get_row(records: Array, row: int) -> Array:
    """A view of the row's item IDs, ascending."""
    start = _get_offset(row) + np.uint64(HEADER_LENGTH)
    return records[start : start + np.uint64(get_row_length(records, row))]


@inline
def prefetch_row(records: Array, row: int) -> None:
    prefetch(records, BLOCK_LENGTH * row)
    prefetch(records, BLOCK_LENGTH * row + ENTRIES_PER_CACHE_LINE)


@inline
def _get_offset(row: int) -> Word:
    return np.uint64(row) * np.uint64(BLOCK_LENGTH)

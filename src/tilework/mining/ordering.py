"""The canonical order of itemsets."""

from functools import partial
from itertools import pairwise

import numpy as np

from tilework.core.arrays import Array, Matrix, argsort_stable, as_read_only
from tilework.core.jit import kernel, prefetch
from tilework.core.parallel import map_on_threads, resolve_threads

_KEY_BITS = 63
_GROUP_BITS = 32
_CHUNK_SIZE = 1 << 15  # The itemsets of a chunk stay in the cache.
_PREFETCH_DISTANCE = 8  # In itemsets.


def argsort_itemsets(itemsets: Matrix, values: Array) -> Array:
    """Sort by `values`, then by length and items. Equal itemsets may come in any order."""
    lengths = np.diff(itemsets.indptr)
    groups = _rank_values(_rank_values(values) * (int(lengths.max(initial=0)) + 1) + lengths)
    order = argsort_stable(groups)
    groups = groups[order]
    bounds = sorted({*groups.searchsorted(groups[::_CHUNK_SIZE]).tolist(), len(groups)})
    chunks = [(order[start:end], groups[start:end]) for start, end in pairwise(bounds)]
    offsets = as_read_only(itemsets.indptr, np.int64)
    items = as_read_only(itemsets.indices, np.int32)
    sort_chunk = partial(_sort_groups, offsets, items, itemsets.shape[1].bit_length())
    map_on_threads(sort_chunk, chunks, resolve_threads(None))
    return order


def _rank_values(values: Array) -> Array:
    """Nonnegative integers of `_GROUP_BITS`, in the order of `values`."""
    if values.dtype.kind == "i" and len(values) and np.ptp(values) < 1 << _GROUP_BITS:
        return np.asarray(values - values.min(), np.int64)
    return np.unique(values, return_inverse=True)[1]


def _sort_groups(offsets: Array, items: Array, item_bits: int, chunk: tuple[Array, Array]) -> None:
    """Reorder the chunk's indices in place, by an MSD radix sort within each of its groups.

    A key is an itemset's group, followed by as many of its next items as fit. The itemsets with
    equal keys form the groups of the next round.
    """
    order, keys = chunk
    tied, position = np.arange(len(order)), 0
    while True:
        is_boundary = np.r_[True, keys[1:] != keys[:-1], True]
        is_tied = ~(is_boundary[:-1] & is_boundary[1:])
        tied, keys = tied[is_tied], np.cumsum(is_boundary[:-1][is_tied])
        if not len(tied):
            return
        indices, n_digits = order[tied], (_KEY_BITS - int(keys[-1]).bit_length()) // item_bits
        if not _append_digits(offsets, items, item_bits, indices, position, n_digits, keys):
            return
        position += n_digits
        by_key = np.argsort(keys)
        order[tied], keys = indices[by_key], keys[by_key]


@kernel
def _append_digits(
    offsets: Array,
    items: Array,
    item_bits: int,
    indices: Array,
    position: int,
    n_digits: int,
    keys: Array,
) -> bool:
    """Append `n_digits` items from `position` on to each key. Return False if there were none."""
    has_items, last = False, len(indices) - 1
    for rank, index in enumerate(indices):
        prefetch(offsets, indices[min(rank + 2 * _PREFETCH_DISTANCE, last)])
        prefetch(items, offsets[indices[min(rank + _PREFETCH_DISTANCE, last)]] + position)
        start, digits = offsets[index] + position, 0
        for offset in range(start, min(start + n_digits, offsets[index + 1])):
            digits, has_items = digits << item_bits | items[np.uint64(offset)], True
        keys[rank] = keys[rank] << n_digits * item_bits | digits
    return has_items

"""A hash table of itemsets' counts, with open addressing.

Keys are additive Zobrist hashes: the sum of 128 random bits for each item, so moving an item to the
other side of a rule takes two additions. Two of a billion sets collide with probability 1e-21.
"""

from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel
from tilework.core.structures.bits import NO_BITS, ONE, Word, splitmix64
from tilework.core.structures.ragged_array import RaggedArray, get_list

Key: TypeAlias = tuple[Word, Word]
EMPTY_SET_KEY = NO_BITS, NO_BITS
_SLOT = np.dtype([("high", "u8"), ("low", "u8"), ("count", "i8")])  # A count of 0 marks it free.


class CountCache(NamedTuple):
    slots: Array  # _SLOT. The length is a power of two.
    free_count: Array  # One int64: the insertions left before the load factor reaches 3/4.

    @classmethod
    def from_counts(cls, sets: RaggedArray, counts: Array, min_capacity: int) -> Self:
        n_slots = 1 << (max(min_capacity, len(counts)) * 3 // 2 + 4).bit_length()
        cache = cls(np.zeros(n_slots, _SLOT), np.array([n_slots * 3 // 4]))
        _insert_counts(sets, counts, cache)
        return cache


@inline
def update_key(key: Key, item: int, sign: int) -> Key:
    """The key with `item` added if `sign` is 1, or removed if it is -1."""
    seed, factor = np.uint64(item) << ONE, np.uint64(sign)
    return key[0] + factor * splitmix64(seed), key[1] + factor * splitmix64(seed | ONE)


@inline
def find_cache_slot(key: Key, cache: CountCache) -> Any:
    """The slot with this key, or else a free one."""
    mask = np.uint64(len(cache.slots) - 1)
    index = key[0] & mask
    slot = cache.slots[index]
    while slot.count and (slot.high != key[0] or slot.low != key[1]):
        index = (index + ONE) & mask
        slot = cache.slots[index]
    return slot


@inline
def insert_count(key: Key, count: int, cache: CountCache) -> None:
    """A full table evicts the entry in the key's first slot, but fills no further free slot."""
    slot = find_cache_slot(key, cache)
    if cache.free_count[0]:
        cache.free_count[0] -= 1
    else:
        slot = cache.slots[key[0] & np.uint64(len(cache.slots) - 1)]
        if not slot.count:
            return
    slot.high, slot.low, slot.count = key[0], key[1], count


@kernel
def _insert_counts(sets: RaggedArray, counts: Array, cache: CountCache) -> None:
    for index in range(len(counts)):
        key = EMPTY_SET_KEY
        for item in get_list(sets, index):
            key = update_key(key, item, 1)
        insert_count(key, counts[index], cache)

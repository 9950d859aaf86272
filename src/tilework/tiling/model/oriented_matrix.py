"""The matrix and the tiles in one orientation, as the moves of the local search take them.

The *majors* are the rows and the *minors* the items, or the reverse in the transposed orientation.
"""

from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, inline_view, kernel
from tilework.core.structures.bits import NO_BITS, Word, get_bit_mask, popcount
from tilework.core.structures.ragged_array import RaggedArray, get_list

# One nonempty 64-bit word of a bitset: its bits, its index, and the weight of each of its minors.
BIT_BLOCK = np.dtype([("bits", "u8"), ("word_index", "u4"), ("weight", "u4")])
# A policy's limits on one row or item. `capacity` is the number of tiles that it may be in.
INDEX_LIMITS = np.dtype(
    [("capacity", "i4"), ("is_protected", "?"), ("is_conflicting", "?")], align=True
)
MAX_CAPACITY = 2**31 - 1
_MAX_CACHED_BLOCKS = 40_000_000
_SIGNATURE_ROTATION = 23  # Bits per word index. It is odd, so 64 consecutive words all differ.
_ALL_SETS = slice(None)


class SparseBitsets(NamedTuple):
    """Sets of minors as bitsets, of which only the nonempty words are stored."""

    offsets: Array  # Set `k` is `blocks[offsets[k]:offsets[k + 1]]`.
    blocks: Array  # BIT_BLOCK
    # For each set, its blocks folded into one word: a Bloom filter for fast subset tests.
    signatures: Array


class OrientedMatrix(NamedTuple):
    """The reduced matrix or its transpose.

    Duplicate majors are merged into one, and duplicate minors too. The minors of one 64-bit word
    have equal weights, so the weight of a block is a popcount and one multiplication.

    A *free* cell may be covered, and need not be. It is stored like a nonzero, so it is never a
    false positive, and only the moves that count coverage distinguish the two.
    """

    by_major: RaggedArray  # For each major, the minors of its nonzeros.
    by_minor: RaggedArray  # For each minor, the majors of its nonzeros.
    bitsets: SparseBitsets  # `by_major` as bitsets, or empty if they would take too much memory.
    major_weights: Array  # For each major, its multiplicity. Padding has weight 0.
    minor_weights: Array
    rarest_first: Array  # uint32: the minors, by ascending nonzero count.
    free: RaggedArray  # For each major, those of its minors in `by_major` that are free.
    major_limits: Array  # INDEX_LIMITS
    protected_minors: Array  # uint64: a dense bitset, or empty if no minor is protected.

    def get_required(self) -> RaggedArray:
        """`by_major` without the free cells."""
        if not len(self.free.indices):
            return self.by_major
        return self.by_major.select_entries(self.find_required())

    def find_required(self) -> Array:
        """For each entry of `by_major`, whether it is a nonzero."""
        return ~self.by_major.find_entries(self.free, len(self.minor_weights))

    def count_required(self) -> Array:
        """For each major, the total weight of its nonzeros."""
        weights = self.minor_weights
        return np.subtract(self.by_major.sum_weights(weights), self.free.sum_weights(weights))

    def with_bitsets(self, selection: slice = _ALL_SETS) -> "OrientedMatrix":
        """Return the matrix with valid `bitsets` for at least the majors in `selection`."""
        if len(self.bitsets.signatures):
            return self
        return self._replace(bitsets=build_bitsets(self.by_major, self.minor_weights, selection))


class OrientedTiles(NamedTuple):
    """For each tile, its majors and its minors, both sorted."""

    majors: RaggedArray
    minors: RaggedArray

    def count(self) -> int:  # type: ignore[override]
        return len(self.majors.offsets) - 1


def create_index_limits(length: int, capacities: Array | int = MAX_CAPACITY) -> Array:
    limits = np.zeros(length, INDEX_LIMITS)
    limits["capacity"] = np.minimum(capacities, MAX_CAPACITY)
    return limits


def pack_protected(limits: Array) -> Array:
    """`protected_minors`, from the minors' limits."""
    protected = np.flatnonzero(limits["is_protected"])
    words: Array = RaggedArray.from_list(protected).to_bitmaps(len(limits))[0]
    return words if len(protected) else words[:0]


@inline
def is_protected_minor(matrix: OrientedMatrix, minor: int) -> bool:
    words = matrix.protected_minors
    return len(words) > 0 and bool(words[minor >> 6] & get_bit_mask(minor))


def build_bitsets(sets: RaggedArray, weights: Array, selection: slice = _ALL_SETS) -> SparseBitsets:
    """Convert sorted lists to bitsets. Those outside `selection` are not built: never read them."""
    n_sets = len(sets.offsets) - 1
    start, stop, _ = selection.indices(n_sets)
    sets = RaggedArray(sets.offsets[start : stop + 1], sets.indices)
    offsets, signatures = np.zeros(n_sets + 1, np.int64), np.empty(n_sets, np.uint64)
    blocks = np.empty(_count_max_blocks(sets, weights), BIT_BLOCK)
    _fill_bitsets(sets, weights, SparseBitsets(offsets[start:], blocks, signatures[selection]))
    return SparseBitsets(offsets, blocks, signatures)


def build_bitsets_if_small(sets: RaggedArray, weights: Array) -> SparseBitsets:
    """Return the bitsets, or none if they are too large to keep, so that each move builds its own.

    A sparse set takes four times as much memory in blocks as in indices.
    """
    is_small = _count_max_blocks(sets, weights) <= _MAX_CACHED_BLOCKS
    return build_bitsets(sets if is_small else RaggedArray.empty(0), weights)


def _count_max_blocks(sets: RaggedArray, weights: Array) -> int:
    return int(np.minimum(sets.get_lengths(), len(weights) // 64 + 1).sum())


@kernel
def _fill_bitsets(sets: RaggedArray, weights: Array, bitsets: SparseBitsets) -> None:
    """Write each set's blocks, end offset and signature."""
    end = 0
    for index in range(len(bitsets.signatures)):
        word_index, signature = -1, NO_BITS
        for minor in get_list(sets, index):
            if int(np.int64(minor)) >> 6 != word_index:
                word_index = int(np.int64(minor)) >> 6
                block = bitsets.blocks[end]
                block.bits, block.word_index, block.weight = NO_BITS, word_index, weights[minor]
                end += 1
            bitsets.blocks[end - 1].bits |= get_bit_mask(minor)
            signature |= fold_into_signature(get_bit_mask(minor), word_index)
        bitsets.offsets[index + 1], bitsets.signatures[index] = end, signature


@inline
def fold_into_signature(bits: Word, word_index: int) -> Word:
    """Return the signature bits of one block: `bits`, rotated by an amount set by `word_index`."""
    shift = np.uint64(word_index * _SIGNATURE_ROTATION & 63)
    return (bits << shift) | (bits >> (np.uint64(64) - shift & np.uint64(63)))


@inline
def sum_bit_weights(bits: Word, block: Any) -> int:
    """Return the total weight of the minors in `bits`, which lie in the same word as `block`."""
    return popcount(bits) * int(block.weight)


@inline_view
def get_blocks(bitsets: SparseBitsets, index: int) -> Array:
    position = np.uint64(index)
    return bitsets.blocks[
        np.uint64(bitsets.offsets[position]) : np.uint64(bitsets.offsets[1:][position])
    ]

"""Bitsets in 64-bit words. Numba types `uint64 - 1` as signed, hence the unsigned constants."""

from typing import Any, TypeAlias

import numpy as np

from tilework.core.jit import inline

Word: TypeAlias = Any

NO_BITS: Word = np.uint64(0)
ONE: Word = np.uint64(1)
ALL_BITS: Word = np.uint64(2**64 - 1)


@inline
def popcount(word: Word) -> int:
    """Count the set bits. LLVM recognizes this SWAR pattern and emits the CPU's instruction."""
    word -= (word >> ONE) & np.uint64(0x5555555555555555)
    pair_mask = np.uint64(0x3333333333333333)
    word = (word & pair_mask) + ((word >> np.uint64(2)) & pair_mask)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))


@inline
def get_bit_mask(position: int) -> Word:
    """Return the word in which only bit `position % 64` is set."""
    return ONE << np.uint64(position & 63)


@inline
def count_trailing_zeros(word: Word) -> int:
    """Return the position of the lowest set bit."""
    return popcount(~word & (word - ONE))


@inline
def count_words(n_bits: int) -> int:
    """Return the number of words that `n_bits` bits require."""
    return (n_bits + 63) >> 6


@inline
def splitmix64(word: Word) -> Word:
    """Hash `word` with SplitMix64, in which each output bit depends on every input bit."""
    word = np.uint64(word) + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))

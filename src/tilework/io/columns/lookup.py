"""Translate codes through a table."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.parallel import map_on_threads, resolve_threads

_CHUNK_LENGTH = 1 << 17


def take_in_chunks(table: Array, codes: Array) -> Array:
    """`table[codes]` on all threads. NumPy widens the codes, and a chunk stays in the cache."""
    if len(codes) <= _CHUNK_LENGTH:
        return table.take(codes)
    result = np.empty(len(codes), table.dtype)

    def take_chunk(start: int) -> None:
        chunk = slice(start, start + _CHUNK_LENGTH)
        result[chunk] = table.take(codes[chunk])

    map_on_threads(take_chunk, range(0, len(codes), _CHUNK_LENGTH), resolve_threads(None))
    return result

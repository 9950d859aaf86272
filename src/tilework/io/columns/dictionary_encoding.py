"""Dictionary encoding of Arrow strings, which is most of the work of reading a large file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tilework.core.arrays import Array, argsort_stable, compute_offsets, invert_permutation
from tilework.core.parallel import map_on_threads, resolve_threads
from tilework.io.columns.lazy_strings import get_string_buffers
from tilework.io.columns.lookup import take_in_chunks

_MIN_LONG_LENGTH = 1 << 19  # Shorter columns need no fast path.
_MAX_RUN_SHARE = 0.4
# Arrow's hash table is several times slower once it outgrows the cache, so a column with many
# distinct strings in random order is hash-partitioned first.
_PARTITION_COUNT = 32
_MIN_PARTITIONED_DISTINCT_SHARE = 0.7
_SAMPLE_LENGTH = 1 << 15
_CHUNK_LENGTH = 1 << 17  # Fits the cache.


class EncodedStrings(NamedTuple):
    codes: Array
    dictionary: Any  # An Arrow array of the distinct strings, in order of appearance.


def to_numpy(integers: Any) -> Array:
    """A view of an Arrow integer array without nulls. Arrow's `to_numpy` would import pandas."""
    dtype = np.dtype(str(integers.type))
    if not len(integers):
        return np.zeros(0, dtype)
    offset = integers.offset * dtype.itemsize
    return np.frombuffer(integers.buffers()[1], dtype, len(integers), offset)


def to_arrow(integers: Array) -> Any:
    """A view of a contiguous NumPy integer array. `pa.array` would import pandas."""
    arrow_type = pa.from_numpy_dtype(integers.dtype)
    return pa.Array.from_buffers(arrow_type, len(integers), [None, pa.py_buffer(integers)])


def encode_strings(strings: Any) -> EncodedStrings:
    """Encode a chunked array of strings without nulls."""
    if len(strings) >= _MIN_LONG_LENGTH:
        chunks = [
            chunk.slice(start, _CHUNK_LENGTH)
            for chunk in strings.chunks
            for start in range(0, len(chunk), _CHUNK_LENGTH)
        ]
        sample = strings[:_SAMPLE_LENGTH].combine_chunks()
        if len(_find_run_starts(sample)) < _MAX_RUN_SHARE * len(sample):
            return _encode_runs(chunks)
        if len(sample.unique()) > _MIN_PARTITIONED_DISTINCT_SHARE * len(sample):
            return _encode_partitioned(chunks)
    return _encode_directly(strings)


def _encode_directly(strings: Any) -> EncodedStrings:
    if not len(strings):
        return EncodedStrings(np.zeros(0, np.int32), pa.nulls(0, strings.type))
    chunks = strings.dictionary_encode().chunks
    codes = np.concatenate([to_numpy(chunk.indices) for chunk in chunks])
    return EncodedStrings(codes, chunks[-1].dictionary)


def concatenate_encoded(blocks: Sequence[EncodedStrings]) -> EncodedStrings:
    """Join blocks that have separate dictionaries. There must be at least one."""
    if len(blocks) == 1:
        return blocks[0]
    merged = encode_strings(pa.chunked_array([block.dictionary for block in blocks]))
    offsets = compute_offsets(np.array([len(block.dictionary) for block in blocks]))
    codes = [merged.codes[start:].take(b.codes) for b, start in zip(blocks, offsets, strict=False)]
    return EncodedStrings(np.concatenate(codes), merged.dictionary)


def encode_integers_as_strings(integers: Any) -> EncodedStrings:
    """Encode a chunked array of integers without nulls. A narrow range needs no hashing."""
    values = np.concatenate(list(map(to_numpy, integers.chunks)))
    minimum, maximum = int(values.min()), int(values.max())
    if maximum - minimum > len(values):
        return encode_strings(integers.cast(pa.string()))
    values -= minimum
    first_indices = np.full(maximum - minimum + 1, len(values), np.int32)
    np.minimum.at(first_indices, values, np.arange(len(values), dtype=np.int32))
    used = np.flatnonzero(first_indices < len(values))
    used = used[argsort_stable(first_indices[used])]
    code_table = np.empty_like(first_indices)
    code_table[used] = np.arange(len(used))
    return EncodedStrings(
        take_in_chunks(code_table, values), to_arrow(used + minimum).cast(pa.string())
    )


def _encode_runs(chunks: list[Any]) -> EncodedStrings:
    """Exports list a row's records together, so only the first string of each run is hashed."""
    starts = list(map(_find_run_starts, chunks))
    pairs = list(zip(chunks, starts, strict=True))
    runs = _encode_directly(pa.chunked_array([chunk.take(to_arrow(own)) for chunk, own in pairs]))
    lengths = np.concatenate([np.diff(own, append=len(chunk)) for chunk, own in pairs])
    return runs._replace(codes=np.repeat(runs.codes, lengths))


def _find_run_starts(strings: Any) -> Array:
    changes = to_numpy(pc.indices_nonzero(pc.not_equal(strings[1:], strings[:-1])))
    return np.concatenate([[0], changes.view(np.int64) + 1])


class _PartitionedChunk(NamedTuple):
    strings: Any  # Sorted by partition.
    indices: Array  # Of each string in the whole column.
    bounds: list[int]  # Where each partition starts, and then the length.


def _encode_partitioned(chunks: list[Any]) -> EncodedStrings:
    threads, offsets = resolve_threads(None), compute_offsets(np.array(list(map(len, chunks))))
    partitioned = map_on_threads(
        lambda index: _partition_chunk(chunks[index], offsets[index]), range(len(chunks)), threads
    )

    def encode_partition(partition: int) -> tuple[EncodedStrings, Array, Array]:
        slices = [(c, slice(*c.bounds[partition : partition + 2])) for c in partitioned]
        encoded = pa.concat_arrays([c.strings[part] for c, part in slices]).dictionary_encode()
        codes = to_numpy(encoded.indices)
        indices = np.concatenate([chunk.indices[part] for chunk, part in slices])
        # Codes are assigned in ascending order, so each first occurrence is a new maximum.
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=np.int32(-1)))
        return EncodedStrings(codes, encoded.dictionary), indices, indices[firsts]

    results = map_on_threads(encode_partition, range(_PARTITION_COUNT), threads)
    encodings, indices, first_indices = zip(*results, strict=True)
    order = argsort_stable(np.concatenate(first_indices))
    final_codes = invert_permutation(order).astype(np.int32)
    code_offsets = compute_offsets(np.array(list(map(len, first_indices))))
    codes = np.empty(offsets[-1], np.int32)

    def scatter_codes(partition: int) -> None:
        own_codes = final_codes[code_offsets[partition] :]
        codes[indices[partition]] = own_codes.take(encodings[partition].codes)

    map_on_threads(scatter_codes, range(_PARTITION_COUNT), threads)
    dictionary = pa.concat_arrays([encoding.dictionary for encoding in encodings])
    return EncodedStrings(codes, dictionary.take(to_arrow(order)))


def _partition_chunk(strings: Any, first_index: int) -> _PartitionedChunk:
    """Three bytes of a string serve as its hash. A poor one costs only time."""
    offsets, text = get_string_buffers(strings)
    starts, lengths = offsets[:-1], np.diff(offsets)
    partitions = np.zeros(len(strings), np.uint8)
    for positions in (lengths - 1, lengths - 2, lengths >> 2) if len(text) else ():
        partitions *= 5
        partitions += text.take(starts + positions, mode="clip")
    partitions[lengths < 2] = 0  # Their positions lie in other strings.
    partitions &= _PARTITION_COUNT - 1
    order = np.argsort(partitions, kind="stable")
    bounds = (
        partitions.take(order)
        .searchsorted(np.arange(_PARTITION_COUNT + 1, dtype=np.uint8))
        .tolist()
    )
    return _PartitionedChunk(
        strings.take(to_arrow(order)), (order + first_index).astype(np.uint32), bounds
    )

"""Hash partitioning of the rows, by the number and a hash of their frequent items.

Rows with the same frequent items share a bucket, so threads can merge different buckets without
shared state. Grouping by length also makes loop exits predictable, in the merge and in the search.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.jit import kernel
from tilework.core.structures.bits import NO_BITS, ONE, splitmix64
from tilework.core.structures.ragged_array import RaggedArray
from tilework.mining.preprocessing.row_records import count_blocks
from tilework.mining.preprocessing.weighted_rows import WeightedRows

_MAX_BUCKET_LENGTH = 255  # Longer rows share the buckets of this length.
_CHUNK_SIZE = 2048  # Nonzeros for each chunk of prefix sums.


class Buckets(NamedTuple):
    rows: RaggedArray  # For each bucket. Rows of weight 0 or with no frequent item are omitted.
    block_offsets: Array  # Prefix sums of the sizes of the buckets' records.
    row_hashes: Array  # uint32


def partition_rows(source: WeightedRows, frequent_columns: Array) -> Buckets:
    """Assign each row to one of the `source.n_parts` buckets for its length."""
    codes = np.zeros(source.n_columns, np.uint64)
    _assign_codes(frequent_columns, codes)
    row_hashes, row_buckets = np.empty((2, len(source.weights)), np.uint32)

    def hash_part(start: int, end: int, block_counts: Array) -> None:
        prefix_sums = np.zeros(_CHUNK_SIZE + 1, np.uint64)
        _hash_rows(source, start, end, codes, prefix_sums, row_hashes, row_buckets, block_counts)

    n_buckets = (_MAX_BUCKET_LENGTH + 1) * source.n_parts
    block_counts = source.sum_over_parts(n_buckets, hash_part)
    offsets, rows = RaggedArray.from_singletons(row_buckets).transpose(n_buckets)
    # Drop the buckets of length 0.
    offsets, block_counts = offsets[source.n_parts :], block_counts[source.n_parts :]
    bucket_rows = RaggedArray(offsets - offsets[0], rows[offsets[0] :])
    return Buckets(bucket_rows, compute_offsets(block_counts), row_hashes)


@kernel
def _assign_codes(columns: Array, codes: Array) -> None:
    """Encode `columns` so that a sum of codes has a hash in its high half, a length in its low."""
    for column in columns:
        codes[column] = splitmix64(column) << np.uint64(32) | ONE


@kernel
def _hash_rows(
    source: WeightedRows,
    start: int,
    end: int,
    codes: Array,
    prefix_sums: Array,
    row_hashes: Array,
    row_buckets: Array,
    block_counts: Array,
) -> None:
    """Compute the hash and the bucket of rows `start` to `end`, and sum each bucket's size.

    `prefix_sums` accumulates the codes of a chunk of nonzeros, regardless of row boundaries.
    """
    chunk_offset, chunk_length, start_sum = np.int64(source.offsets[start]), 0, NO_BITS
    for row in range(start, end):
        while source.offsets[row + 1] > chunk_offset + chunk_length:
            chunk_offset, running_sum = chunk_offset + chunk_length, prefix_sums[chunk_length]
            chunk = source.indices[chunk_offset : chunk_offset + _CHUNK_SIZE]
            chunk_length = len(chunk)
            for index, column in enumerate(chunk):
                running_sum += codes[column]
                prefix_sums[index + 1] = running_sum
        end_sum = prefix_sums[source.offsets[row + 1] - chunk_offset]
        row_sum, start_sum = end_sum - start_sum, end_sum
        length = int(np.int64(np.uint32(row_sum))) if source.weights[row] else 0
        row_hashes[row] = row_sum >> np.uint64(32)
        part = np.int64(row_hashes[row]) * source.n_parts >> 32
        row_buckets[row] = np.minimum(length, _MAX_BUCKET_LENGTH) * source.n_parts + part
        block_counts[row_buckets[row]] += count_blocks(length)

"""Restrict the rows to the frequent items, and merge equal rows into weighted ones."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, allocate_cache_isolated, compute_offsets
from tilework.core.jit import inline, kernel, prefetch
from tilework.core.parallel import map_on_threads
from tilework.core.structures.ragged_array import (
    ENTRIES_PER_CACHE_LINE,
    RaggedArray,
    allocate_hash_table,
    append_to_lists,
    find_or_insert_list,
)
from tilework.mining.preprocessing.buckets import partition_rows
from tilework.mining.preprocessing.row_records import (
    BLOCK_LENGTH,
    HEADER_LENGTH,
    complete_record,
    get_row,
    set_row_weight,
)
from tilework.mining.preprocessing.weighted_rows import ROW_OVERHEAD, WeightedRows, split_evenly

_PREFETCH_DISTANCE = 8  # In rows.


class _PartOutput(NamedTuple):
    """The output arrays for one range of buckets."""

    records: RaggedArray  # A list for each record. All parts share its `indices`.
    weights: Array  # Copied into the records last, so that equal rows have equal records.
    rows: Array  # Row IDs.
    row_counts: Array  # For each item ID, the number of the part's rows that contain it.


def merge_rows(source: WeightedRows, columns: Array) -> tuple[Array, Array, RaggedArray]:
    """The records of the distinct rows over `columns`, their row IDs, and each item's row list.

    Each part writes at the offset that it would have if no rows merged, which leaves gaps.
    """
    item_ids = np.full(source.n_columns, -1, np.int32)
    item_ids[columns] = np.arange(len(columns))
    (row_offsets, bucketed_rows), block_offsets, row_hashes = partition_rows(source, columns)
    work_offsets = BLOCK_LENGTH * block_offsets + ROW_OVERHEAD * row_offsets
    bucket_ranges = split_evenly(work_offsets, source.n_parts)
    # Each part may write to one block after its records.
    records = np.empty(BLOCK_LENGTH * (block_offsets[-1] + source.n_parts), np.uint32)

    def merge_part(part: int) -> tuple[Array, Array]:
        start, end = bucket_ranges[part]
        input_rows = bucketed_rows[row_offsets[start] : row_offsets[end]]
        output = _PartOutput(
            RaggedArray(np.empty(len(input_rows) + 1, np.int64), records),
            np.empty(len(input_rows), np.int64),
            np.empty_like(input_rows),
            allocate_cache_isolated(len(columns), np.int64),
        )
        output.records.offsets[0] = BLOCK_LENGTH * (block_offsets[start] + part)
        hash_table = allocate_hash_table(len(input_rows))
        n_rows = _merge_part(source, input_rows, row_hashes, item_ids, hash_table, output)
        return output.rows[:n_rows], output.row_counts

    parts = map_on_threads(merge_part, range(source.n_parts), source.threads)
    rows = np.concatenate([part_rows for part_rows, _ in parts])
    return records, rows, _transpose_parts(records, parts, source.threads)


def _transpose_parts(records: Array, parts: list[tuple[Array, Array]], threads: int) -> RaggedArray:
    """Each item's row list. `parts` has the `rows` and `row_counts` of each output."""
    list_lengths = np.zeros_like(parts[0][1])
    for _, row_counts in parts:  # An exclusive prefix sum turns the counts into write cursors.
        list_lengths += row_counts
        np.subtract(list_lengths, row_counts, out=row_counts)
    offsets = compute_offsets(list_lengths)
    rows_by_item = RaggedArray(offsets, np.empty(offsets[-1], np.uint32))

    def scatter_part(part: tuple[Array, Array]) -> None:
        rows, cursors = part
        cursors += offsets[:-1]
        _scatter_rows(records, rows, cursors, rows_by_item.indices)

    map_on_threads(scatter_part, parts, threads)
    return rows_by_item


@kernel
def _scatter_rows(records: Array, rows: Array, cursors: Array, row_lists: Array) -> None:
    """Append each of `rows` to the row lists of its items."""
    for row in rows:
        append_to_lists(row, get_row(records, row), cursors, row_lists)


@kernel
def _merge_part(
    source: WeightedRows,
    input_rows: Array,
    row_hashes: Array,
    item_ids: Array,
    hash_table: Array,
    output: _PartOutput,
) -> int:
    """Append each row to `output`, and keep it unless it is a duplicate. Return the rows kept."""
    offsets, records = output.records
    n_rows = 0
    for index, row in enumerate(input_rows):
        _prefetch_rows(source, input_rows, index, row_hashes, hash_table)
        start = offsets[n_rows]
        end = start + HEADER_LENGTH
        for column in source.indices[source.offsets[row] : source.offsets[1:][row]]:
            item_id = item_ids[column]
            records[np.uint64(end)] = item_id
            end += item_id >= 0
        offsets[n_rows + 1], output.weights[n_rows] = complete_record(records, start, end), 0
        row_hash = int(np.int64(row_hashes[row]))
        merged_row = find_or_insert_list(output.records, n_rows, row_hash, hash_table)
        output.weights[merged_row] += source.weights[row]
        n_rows += merged_row == n_rows
    for index in range(n_rows):
        row_id = output.rows[index] = offsets[index] // BLOCK_LENGTH
        set_row_weight(records, row_id, output.weights[index])
        for row_item_id in get_row(records, row_id):
            output.row_counts[row_item_id] += 1
    return n_rows


@inline
def _prefetch_rows(
    source: WeightedRows, input_rows: Array, index: int, row_hashes: Array, hash_table: Array
) -> None:
    """A bucket's rows are scattered. Prefetch a far row's offset and hash, a near row's data."""
    last = len(input_rows) - 1
    far_row = input_rows[min(index + 2 * _PREFETCH_DISTANCE, last)]
    near_row = input_rows[min(index + _PREFETCH_DISTANCE, last)]
    prefetch(source.offsets, far_row)
    prefetch(row_hashes, far_row)
    prefetch(source.weights, near_row)
    prefetch(hash_table, row_hashes[near_row] & len(hash_table) - 1)
    prefetch(source.indices, source.offsets[near_row])
    prefetch(source.indices, source.offsets[near_row] + ENTRIES_PER_CACHE_LINE)
    prefetch(source.indices, source.offsets[near_row + 1] - 1)

"""Bring the records of each row together, by a multi-stage shuffle on ranges of row hashes.

The inputs of every stage stay on the workers, so a lost worker's partitions are rebuilt from slices
of them. Dask's own shuffle would start again on all workers, and would move two labels for each
pair instead of one integer.
"""

import pickle
from collections.abc import Callable
from itertools import chain, pairwise
from numbers import Number
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from distributed import Client
from scipy import sparse

from tilework.cluster.connection import Task, map_tasks, submit_constant
from tilework.core.arrays import Array, Matrix, invert_permutation
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import validate_size
from tilework.io.columns import Cells
from tilework.io.labels import argsort_naturally

_FAN_OUT = 32  # The most slices of a block. A stage has this many tasks for each block.
_HASH_BITS = 32
_FIBONACCI_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class RowBlock(NamedTuple):
    """Parts of rows. The rest of a row may be in other blocks, or this one."""

    matrix: Matrix
    labels: list[Any]
    hashes: Array


def build_block(rows: Array, columns: Array, labels: list[Any], n_columns: int) -> RowBlock:
    """The block with these nonzeros. `rows` are indices into `labels`."""
    validate_size(len(labels), n_columns, len(rows))
    is_numeric = set(map(type, labels)) <= {int, float}  # Then no Python call is needed for each.
    hash_label = hash if is_numeric else _hash_label
    keys = np.fromiter(map(hash_label, labels), np.int64, len(labels)).view(np.uint64)
    hashes = (keys * _FIBONACCI_MULTIPLIER >> np.uint64(64 - _HASH_BITS)).astype(np.uint32)
    matrix = build_from_coordinates(rows, columns, (len(labels), n_columns))
    return RowBlock(matrix, labels, hashes)


def _hash_label(label: Any) -> int:
    """Equal for equal labels, such as 1 and 1.0, and the same in every process."""
    if not isinstance(label, str):
        if isinstance(label, (int, Number)):
            return hash(label)
        if isinstance(label, tuple):
            return hash(tuple(map(_hash_label, label)))
    return crc32(str(label).encode(errors="surrogatepass"))


def shuffle_rows(
    client: Client,
    inputs: list[Task],
    convert: Callable[[Any], RowBlock],
    n_partitions: int,
    sorts_rows: bool,
) -> tuple[list[Task], list[Task]]:
    """Return the partitions, each a matrix and its row labels, and the tasks to keep.

    `convert` makes a block from one of `inputs`.
    """
    partitions: list[Task] = []
    kept_tasks: list[Task] = []

    def run_stage(inputs: list[Any], convert: Any, start: int, stop: int) -> None:
        """Submit partitions `start` to `stop`, all of whose rows are in `inputs`."""
        n_ranges = min(stop - start, _FAN_OUT)
        cuts = [start + index * (stop - start) // n_ranges for index in range(n_ranges + 1)]
        bounds = np.array([(cut << _HASH_BITS) // n_partitions for cut in cuts])
        split_blocks = map_tasks(client, _split_block, inputs, convert, bounds)
        kept_tasks.extend(split_blocks)
        for index, (first, last) in enumerate(pairwise(cuts)):
            slices = map_tasks(client, itemgetter(index), split_blocks)
            if last - first == 1:
                partitions.extend(map_tasks(client, _merge_slices, [slices], sorts_rows))
            else:
                groups = [slices[i : i + n_ranges] for i in range(0, len(slices), n_ranges)]
                run_stage(groups, _concatenate_slices, first, last)

    run_stage(inputs, submit_constant(client, convert), 0, n_partitions)
    return partitions, kept_tasks


def _split_block(source: Any, convert: Callable[[Any], RowBlock], bounds: Array) -> list[bytes]:
    """A pickled block for each range of hashes between `bounds`.

    As bytes, labels take a third of the memory, and Dask can spill and move them without parsing.
    """
    matrix, labels, hashes = convert(source)
    order = np.argsort(hashes)
    return [
        pickle.dumps(RowBlock(matrix[rows], [labels[row] for row in rows.tolist()], hashes[rows]))
        for rows in np.split(order, hashes[order].searchsorted(bounds[1:-1]))
    ]


def _concatenate_slices(slices: list[bytes]) -> RowBlock:
    matrices, labels, hashes = zip(*map(pickle.loads, slices), strict=True)
    return RowBlock(sparse.vstack(matrices, "csr"), list(chain(*labels)), np.concatenate(hashes))


def _merge_slices(slices: list[bytes], sorts_rows: bool) -> tuple[Matrix, list[Any]]:
    """Join the parts of each row.

    The order of the records may vary. Sorting the rows makes a recomputed partition consistent with
    results that were derived from the lost one.
    """
    matrix, part_labels, _ = _concatenate_slices(slices)
    rows = Cells.from_values(part_labels)
    groups, labels = rows.codes, list(rows.labels)
    validate_size(len(labels), matrix.shape[1], matrix.nnz)
    if sorts_rows:
        order = argsort_naturally(labels)
        groups = invert_permutation(np.array(order, np.int64))[groups]
        labels = list(map(labels.__getitem__, order))
    elif len(labels) == len(groups):
        return matrix, labels
    return _unite_parts(matrix, groups, len(labels)), labels


def _unite_parts(matrix: Matrix, groups: Array, n_groups: int) -> Matrix:
    """The union of each group's rows. Often few groups have several, and only those need a sort."""
    parts, n_columns = RaggedArray.from_matrix(matrix), matrix.shape[1]
    is_whole = (np.bincount(groups) == 1)[groups]
    split_parts = np.flatnonzero(~is_whole)
    united = parts.take(split_parts).merge_lists(groups[split_parts], n_groups, n_columns)
    sources = len(groups) + np.arange(n_groups)
    sources[groups[is_whole]] = np.flatnonzero(is_whole)
    return parts.concatenate(united).take(sources).to_matrix(n_columns)

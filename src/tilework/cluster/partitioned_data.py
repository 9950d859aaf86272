"""Data on the workers, partitioned by row. All partitions share one item numbering."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, Self

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import delayed
from distributed import Client

from tilework.cluster.connection import (
    Task,
    fetch_result,
    get_cluster_capacity,
    map_tasks,
    reduce_tasks,
    release_memory,
    submit_task,
)
from tilework.cluster.shuffle import RowBlock, build_block, shuffle_rows
from tilework.core.arrays import Array, Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import InputError, Message, Parameter
from tilework.core.transactions import Labels, validate_size
from tilework.io.columns import Cells
from tilework.io.labels import argsort_naturally
from tilework.io.layouts import find_pair_columns, parse_pairs
from tilework.io.options import ColumnKeys, ReadOptions, to_tuple
from tilework.io.readers.frames import build_column_table
from tilework.stats.null_model import Margins

# A sentinel that keeps a row without adding an item. Labels from files are stripped of such spaces.
_EXCLUDED_LABEL = " (excluded) "

_BYTES_PER_PAIR = 250  # The peak memory of the tasks on a partition, with a margin for Dask.
_MAX_PARTITION_PAIRS = 4_000_000
# With enough input partitions. It does not depend on a small cluster's size, so neither do tiles.
_MIN_PARTITION_COUNT = 32


class _EncodedPairs(NamedTuple):
    """A partition's (row, item) pairs, as indices into its own label lists."""

    row_codes: Array
    item_codes: Array
    row_labels: list[Any]
    item_labels: list[Any]

    @property
    def totals(self) -> tuple[list[Any], int]:
        """The item labels, and the number of pairs."""
        return self.item_labels, len(self.item_codes)

    def compute_columns(self, item_index: dict[Any, int]) -> Array:
        """Each pair's column in the whole data."""
        columns = np.fromiter(map(item_index.__getitem__, self.item_labels), np.int32)
        return columns.take(self.item_codes)


@dataclass(frozen=True)
class PartitionedData:
    """The client stores only the item labels and the margins. The rows stay on the workers.

    Attributes:
        partitions: For each partition, its `Matrix`.
        row_labels: For each partition, the list of its row labels.
        n_threads: The total over all workers.
        bytes_per_thread: The usable memory.
        shuffle_inputs: Kept so that only a lost worker's own files are read again.
    """

    client: Client
    partitions: list[Task]
    row_labels: list[Task]
    item_labels: Labels
    margins: Margins
    n_threads: int
    bytes_per_thread: int
    shuffle_inputs: list[Task]

    @classmethod
    def from_frame(
        cls, frame: Any, row: Any, item: Any, client: Client, is_reproducible: bool = True
    ) -> Self:
        """Encode the pairs, and shuffle them so that each row is in one partition.

        A job whose result does not depend on the rows' order or partitions is faster without
        `is_reproducible`: rows stay unsorted, and small data stays in one partition.
        """
        if not isinstance(frame, dd.DataFrame):
            raise InputError(
                Parameter("frame", frame),
                f" must be a Dask DataFrame, not a {type(frame).__name__}",
            )
        options = ReadOptions("pairs", *validate_pair_columns(row, item))
        names = list(frame.columns)
        header = build_column_table(names, [[]] * len(names))
        row_columns, item_columns = find_pair_columns(header, options)
        selected = [names[index] for index in (*row_columns, *item_columns)]
        inputs = frame[selected].to_delayed()
        encoded = client.compute([delayed(_encode_pairs)(x, len(row_columns)) for x in inputs])
        totals = reduce_tasks(
            client, _merge_totals, map_tasks(client, attrgetter("totals"), encoded)
        )
        n_threads, bytes_per_thread = get_cluster_capacity(client)  # While the workers encode.
        labels, n_pairs = fetch_result(client, totals)
        item_labels = tuple(labels[index] for index in argsort_naturally(labels))
        max_pairs = min(bytes_per_thread // _BYTES_PER_PAIR, _MAX_PARTITION_PAIRS)
        if is_reproducible:
            parallel_count = max(n_threads, _MIN_PARTITION_COUNT)
        else:
            parallel_count = n_threads if n_pairs > _MAX_PARTITION_PAIRS else 1
        n_partitions = max(min(len(inputs), parallel_count), math.ceil(n_pairs / max_pairs))
        if n_partitions == 1 and not is_reproducible:
            join = partial(_join_pairs, all_items=item_labels)
            partitions, blocks = [submit_task(client, join, encoded)], encoded
        else:
            convert = partial(_build_block, all_items=item_labels)
            partitions, blocks = shuffle_rows(
                client, encoded, convert, n_partitions, is_reproducible
            )
        matrices, row_labels = (map_tasks(client, itemgetter(i), partitions) for i in (0, 1))
        del encoded, partitions  # The workers free each once it has been used.
        local_margins = map_tasks(client, Margins.from_matrix, matrices)
        margins = fetch_result(client, reduce_tasks(client, _sum_margins, local_margins))
        return cls(
            client, matrices, row_labels, item_labels, margins, n_threads, bytes_per_thread, blocks
        )

    @property
    def n_rows(self) -> int:
        return int(self.margins.length_histogram.sum())

    @property
    def n_ones(self) -> int:
        return int(self.margins.counts.sum())

    def choose_sample_fraction(
        self, sample_ones: int | None, bytes_per_nonzero: int, max_nonzeros: int
    ) -> float:
        """The fraction of rows that has `sample_ones`, or by default that fits one thread."""
        size = sample_ones or min(self.bytes_per_thread // bytes_per_nonzero, max_nonzeros)
        return min(1, size / max(self.n_ones, 1))


def validate_pair_columns(row: Any, item: Any) -> tuple[ColumnKeys, ColumnKeys]:
    """Return the distinct row columns and item columns. Both must be given, and be disjoint."""
    row_keys = tuple(dict.fromkeys(to_tuple("row", None if row is False else row)))
    item_keys = tuple(dict.fromkeys(to_tuple("item", item)))
    both = Message(Parameter("row", row), " and ", Parameter("item", item))
    if not row_keys or not item_keys:
        raise InputError("a cluster reads pairs, so name their columns with ", both)
    for key in set(row_keys).intersection(item_keys):
        raise InputError(both, f" both name {key!r}; choose different columns")
    return row_keys, item_keys


def get_excluded_label(item_column_count: int) -> str | tuple[str, ...]:
    """The sentinel for an excluded item. With several item columns, labels are tuples."""
    return _EXCLUDED_LABEL if item_column_count == 1 else (_EXCLUDED_LABEL,) * item_column_count


def _encode_pairs(partition: pd.DataFrame, row_column_count: int) -> _EncodedPairs:
    """Dictionary-encode a partition whose row columns precede its item columns."""
    names = tuple(map(str, range(partition.shape[1])))
    table = build_column_table(names, [column for _, column in partition.items()])
    # No list inference: one partition is too small a sample, and all must be parsed alike.
    options = ReadOptions("pairs", names[:row_column_count], names[row_column_count:], split=False)
    parsed = parse_pairs(table, options)
    sentinels = {_EXCLUDED_LABEL, get_excluded_label(len(options.item))}
    excluded = sentinels.intersection(parsed.nonzeros.labels)
    nonzeros = parsed.nonzeros.clear_values(excluded).drop_empty_cells()
    release_memory()
    return _EncodedPairs(
        nonzeros.get_record_indices(),
        nonzeros.codes,
        list(parsed.row_labels or ()),
        list(nonzeros.labels),
    )


def _merge_totals(totals: list[tuple[list[Any], int]]) -> tuple[list[Any], int]:
    label_lists, pair_counts = zip(*totals, strict=True)
    return list(dict.fromkeys(chain.from_iterable(label_lists))), sum(pair_counts)


def _build_block(pairs: _EncodedPairs, all_items: Labels) -> RowBlock:
    """The pairs as a block, with a column for each of `all_items`."""
    columns = pairs.compute_columns(dict(zip(all_items, count())))
    return build_block(pairs.row_codes, columns, pairs.row_labels, len(all_items))


def _join_pairs(parts: list[_EncodedPairs], all_items: Labels) -> tuple[Matrix, list[Any]]:
    """All pairs as one partition, which needs no shuffle: its matrix and its row labels."""
    item_index = dict(zip(all_items, count()))
    merged = Cells.from_values(chain.from_iterable(part.row_labels for part in parts))
    row_maps = np.split(merged.codes, np.cumsum([len(part.row_labels) for part in parts]))
    rows = np.concatenate(
        [row_maps[index].take(part.row_codes) for index, part in enumerate(parts)]
    )
    columns = np.concatenate([part.compute_columns(item_index) for part in parts])
    shape = len(merged.labels), len(all_items)
    validate_size(*shape, len(rows))
    return build_from_coordinates(rows, columns, shape), list(merged.labels)


def _sum_margins(all_margins: list[Margins]) -> Margins:
    histogram = np.zeros(max(len(margins.length_histogram) for margins in all_margins))
    for margins in all_margins:
        histogram[: len(margins.length_histogram)] += margins.length_histogram
    return Margins(np.sum([margins.counts for margins in all_margins], axis=0), histogram)

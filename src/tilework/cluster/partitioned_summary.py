"""A summary whose rows stay on the workers."""

import os
import shutil
import tempfile
from collections.abc import Callable
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client
from scipy import sparse

from tilework.api.summary import Summary
from tilework.cluster.connection import (
    Task,
    explain_worker_loss,
    submit_constant,
    submit_task,
    wait_for_tasks,
)
from tilework.cluster.partitioned_data import PartitionedData
from tilework.core.arrays import (
    Array,
    Matrix,
    as_read_only,
    compute_offsets,
    freeze_matrix,
    to_canonical_matrix,
)
from tilework.core.errors import InputError
from tilework.core.printing import Printable, Printout, TextTable, format_printout
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_item_list, format_percent
from tilework.core.transactions import (
    Labels,
    ReadMetadata,
    Transactions,
    get_label_tuple,
    validate_size,
)
from tilework.core.types import FilePath
from tilework.core.validation import validate_integer
from tilework.io.disk import as_path
from tilework.io.writers.named_tables import save_tables
from tilework.io.writers.tables import LabelColumn, Table
from tilework.presentation.text.discovery import format_evidence, format_search_notes
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.model.tile_model import TileModel
from tilework.tiling.model.tiles import Tiles

_CELLS_PER_CHUNK = 1 << 22  # Bounds the tile cells that `_write_errors` expands at once.


class PartitionedSummary(Printable):
    """A summary on a cluster, valid while its client is connected.

    Tiles go by area, or from `discover_tiles` by evidence.

    Attributes:
        shape: The numbers of rows and of items.
        n_ones, item_labels: Those of the data.
        item_matrix: SciPy CSR, bool, tiles × items.
        tile_rows: For each tile, the number of its rows.
        cost, covered, false_positives, evidence: As in `Summary`.
    """

    def __init__(
        self,
        data: PartitionedData,
        row_matrices: list[Any],
        order: Array,
        item_matrix: Matrix,
        row_counts: Array,
        metrics: Metrics,
        options: dict[str, Any],
        model: TileModel | None = None,
    ) -> None:
        """`row_matrices` has a task for each partition: rows × tiles.

        `order` selects the tiles to keep. `model` is already in that order.
        """
        self._data, self._options, self._model = data, options, model
        self.evidence = None if model is None else model.evidence[: len(order)]
        order_task = submit_constant(data.client, order)
        self._row_matrices = [
            submit_task(data.client, _take_columns, matrix, order_task) for matrix in row_matrices
        ]
        wait_for_tasks(data.client, [*self._row_matrices, *data.row_labels])
        self.shape, self.n_ones = (data.n_rows, len(data.item_labels)), data.n_ones
        self.item_labels = data.item_labels
        self.tile_rows = as_read_only(row_counts[order], np.int64)
        self.item_matrix = freeze_matrix(to_canonical_matrix(item_matrix[order]))
        _, self.cost, self.covered, self.false_positives = metrics

    def __len__(self) -> int:
        return len(self.tile_rows)

    @explain_worker_loss()
    def compute(self) -> Summary:
        """Fetch all the data and its tiles, as an ordinary `Summary` with the same tile numbers."""
        validate_size(*self.shape, self.n_ones)
        gather: Callable[[list[Any]], list[Any]] = self._get_client().gather
        fetched: list[list[Matrix]] = [gather(self._data.partitions), gather(self._row_matrices)]
        matrix, row_matrix = (to_canonical_matrix(sparse.vstack(blocks)) for blocks in fetched)
        row_labels = list(chain.from_iterable(gather(self._data.row_labels)))
        tiles = Tiles(
            RaggedArray.from_matrix(row_matrix).transpose(len(self)),
            RaggedArray.from_matrix(self.item_matrix),
        )
        data = Transactions.from_validated(matrix, row_labels, self.item_labels, ReadMetadata())
        return Summary(MeasuredTiling(data, tiles, self._options, model=self._model))

    @explain_worker_loss()
    def to_parquet(self, folder: FilePath) -> None:
        """Create a directory with `tile_item.parquet`, and with the rows' tiles in `row_tile/`.

        False negatives and false positives, if there are any, go in `missed/` and `extra/`. The
        workers write all rows themselves, so the directory must be accessible to all of them.
        """
        target = validate_output_directory(folder)
        client = self._get_client()
        try:
            temporary_directory = Path(tempfile.mkdtemp(".tmp", ".tilework-", target.parent))
        except OSError as error:
            raise InputError(f"cannot write {target}: {error.strerror}") from None
        try:
            # A subdirectory has the default permissions, unlike the private one from `mkdtemp`.
            staging_directory = temporary_directory / "summary"
            (staging_directory / "row_tile").mkdir(parents=True)
            writes = self._submit_writes(client, staging_directory)
            wait_for_tasks(client, writes)
            client.gather(writes)  # Raises a worker's error.
            tiles, items = self.item_matrix.nonzero()
            columns: Table = {
                "tile": tiles.astype(np.int64),
                "item": LabelColumn(self.item_labels, items),
            }
            _write_table(columns, staging_directory / "tile_item.parquet")
            staging_directory.rename(target)
        finally:
            shutil.rmtree(temporary_directory, ignore_errors=True)

    def _submit_writes(self, client: Client, directory: Path) -> list[Task]:
        """Submit the tasks that write each partition's `row_tile`, `missed` and `extra` files."""
        partitions = list(
            zip(self._data.partitions, self._row_matrices, self._data.row_labels, strict=True)
        )
        writes = [
            submit_task(client, _write_row_tiles, row_matrix, row_labels, directory, index)
            for index, (_, row_matrix, row_labels) in enumerate(partitions)
        ]
        if self.covered < self.n_ones or self.false_positives:
            tile_items = submit_constant(client, (self.item_matrix, self.item_labels))
            writes += [
                submit_task(client, _write_errors, *partition, tile_items, directory, index)
                for index, partition in enumerate(partitions)
            ]
        return writes

    def _get_client(self) -> Client:
        if self._data.client.status != "running":
            raise InputError(
                "the summary's rows were lost when its client closed; call compute() or "
                "to_parquet() while it is connected"
            )
        return self._data.client

    def describe(self, limit: int = 10) -> str:
        """The metrics as text, and a table of the first `limit` tiles."""
        return format_printout(self._build_printout(limit))

    def _build_printout(self, limit: int = 10) -> Printout:
        limit = validate_integer("limit", limit, minimum=0)
        shape = f"{format_count(self.shape[0], 'row')} × {format_count(self.shape[1], 'item')}"
        coverage = format_percent(self.covered, self.n_ones)
        lines: Printout = [
            f"{format_count(len(self), 'tile')} for {shape}, {format_count(self.n_ones, 'one')}"
        ]
        ranked = self.item_matrix
        if self._model is not None:
            lines += format_search_notes(self._options, len(self), self._model)
            if not len(self):
                return lines
            ranked = self._model.rank_items(len(self), self.item_labels)
        header = "tile", "rows × items", *(() if self.evidence is None else ["evidence"]), "items"
        records = []
        for tile, row_count in enumerate(self.tile_rows[:limit]):
            items = get_label_tuple(ranked, tile, self.item_labels)
            evidence = [] if self.evidence is None else [format_evidence(self.evidence[tile])]
            size = f"{row_count:,} × {len(items):,}"
            records.append((str(tile), size, *evidence, format_item_list(items)))
        lines.append(
            f"Covers {format_count(self.covered, 'one')} ({coverage}), "
            f"with {format_count(self.false_positives, 'false positive')}."
        )
        lines += [f"Cost {self.cost:,}.", "", TextTable(header, records)]
        if len(self) > limit:
            lines += ["", format_count(len(self) - limit, "more tile")]
        return lines


def validate_output_directory(output_directory: FilePath) -> Path:
    """Return the absolute path. It must not exist yet, and its parent must."""
    target = as_path(output_directory).absolute()
    if os.path.lexists(target):
        raise InputError(f"cannot write {target}: it exists already; name a new directory")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no directory {target.parent}")
    return target


def _take_columns(matrix: Matrix, columns: Array) -> Matrix:
    return to_canonical_matrix(matrix[:, columns])


def _write_row_tiles(
    row_matrix: Matrix, row_labels: list[Any], output_directory: Path, partition_index: int
) -> None:
    rows, tiles = row_matrix.nonzero()
    if row_labels:  # An empty partition would give `row_name` a different type.
        columns: Table = {"row_name": LabelColumn(row_labels, rows), "tile": tiles.astype(np.int64)}
        _write_table(columns, output_directory / "row_tile" / f"{partition_index}.parquet")


def _write_errors(
    matrix: Matrix,
    row_matrix: Matrix,
    row_labels: list[Any],
    tile_items: tuple[Matrix, Labels],
    output_directory: Path,
    partition_index: int,
) -> None:
    """Write a partition's false negatives and false positives.

    It works in chunks of rows, since the tiles' cells can far outnumber the nonzeros of `matrix`.
    """
    item_matrix, item_labels = tile_items
    cell_offsets = compute_offsets(row_matrix @ np.diff(item_matrix.indptr).astype(np.int64))[:-1]
    starts = np.unique(cell_offsets // _CELLS_PER_CHUNK, return_index=True)[1].tolist()
    for start, stop in pairwise([*starts, len(row_labels)]):
        nonzeros, cells = matrix[start:stop], row_matrix[start:stop] @ item_matrix
        for name, errors in ("missed", nonzeros > cells), ("extra", cells > nonzeros):
            rows, items = to_canonical_matrix(errors).nonzero()
            if len(rows):
                (table_directory := output_directory / name).mkdir(exist_ok=True)
                columns: Table = {
                    "row_name": LabelColumn(row_labels[start:stop], rows),
                    "item": LabelColumn(item_labels, items),
                }
                _write_table(columns, table_directory / f"{partition_index}-{start}.parquet")


def _write_table(columns: Table, path: Path) -> None:
    save_tables(path, {path.stem: columns})

"""Discovery on a cluster: fit on a sample, then refine the model and assign rows on the workers."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from distributed import Client
from scipy import sparse

from tilework.api.discovery import discover_tiles as discover_locally
from tilework.cluster.connection import (
    Task,
    explain_worker_loss,
    fetch_result,
    reduce_tasks,
    reject_constraints,
    submit_constant,
    submit_task,
    validate_client,
)
from tilework.cluster.covering import take_sample
from tilework.cluster.partitioned_data import PartitionedData
from tilework.cluster.partitioned_summary import PartitionedSummary
from tilework.core.arrays import Array, Matrix
from tilework.core.parallel import limit_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Labels, Transactions
from tilework.core.validation import UNLIMITED, validate_integer
from tilework.tiling.discovery import refinement
from tilework.tiling.discovery.fitting import ModelFit, select_shown_tiles
from tilework.tiling.discovery.inference import infer_memberships
from tilework.tiling.discovery.tile_fit import MIN_TILE_ROWS
from tilework.tiling.model.coverage import count_cells, measure_coverage
from tilework.tiling.model.metrics import Metrics, compute_tile_cost
from tilework.tiling.model.policy import NO_POLICY
from tilework.tiling.model.tile_model import TileModel
from tilework.tiling.model.tiles import Tiles

_BYTES_PER_NONZERO = 150  # Of a fit, with a margin for Dask.
_MAX_SAMPLE_NONZEROS = 20_000_000
_REFINEMENT_PASS_COUNT = 3


@explain_worker_loss()
def discover_tiles(
    frame: Any,
    *,
    row: Hashable | Iterable[Hashable],
    item: Hashable | Iterable[Hashable],
    max_tiles: int | None = None,
    effort: float = 1,
    seed: int = 0,
    sample_ones: int | None = None,
    client: Client | None = None,
    **constraints: object,
) -> PartitionedSummary:
    """The tiles that a sample gives evidence for, with their rows left on the workers.

    Args:
        frame: A Dask DataFrame of pairs. A row's records may lie in any partitions.
        row: The column that names the rows, or several.
        item: The column of items, or several.
        sample_ones: The size of the sample that one worker finds the tiles in. By default, as its
            memory allows, and at most 20 million. The `evidence` is that of the sample.
        client: By default, Dask's current one.
        constraints: Those of the local call, such as `max_items`, are refused.

    The other options are those of `tilework.discover_tiles`.
    """
    reject_constraints(constraints)
    # This validates the options before the long work.
    options = dict(discover_locally([], max_tiles=max_tiles, effort=effort, seed=seed).options)
    sample_ones = None if sample_ones is None else validate_integer("sample_ones", sample_ones)
    client = validate_client(client)
    data = PartitionedData.from_frame(frame, row, item, client)
    fraction = data.choose_sample_fraction(sample_ones, _BYTES_PER_NONZERO, _MAX_SAMPLE_NONZEROS)
    samples = [
        submit_task(client, take_sample, partition, fraction, (options["seed"], index))
        for index, partition in enumerate(data.partitions)
    ]
    labels = submit_constant(client, data.item_labels)
    fit = submit_task(client, _fit_samples, samples, labels, options["effort"], options["seed"])
    model, options["converged"] = fetch_result(client, fit)
    options |= {"sample_fraction": fraction} if fraction < 1 else {}
    for _ in range(_REFINEMENT_PASS_COUNT if fraction < 1 and len(model) else 0):
        parts = _submit_to_partitions(data, refinement.compute_row_sums, model)
        sums = fetch_result(client, reduce_tasks(client, refinement.add_row_sums, parts))
        model = refinement.refine_model(model, sums)
    return _assign_partitions(data, model, options)


def _assign_partitions(
    data: PartitionedData, model: TileModel, options: dict[str, Any]
) -> PartitionedSummary:
    client = data.client

    def fetch_sum(tasks: list[Task]) -> Any:
        return fetch_result(client, reduce_tasks(client, _add_arrays, tasks))

    memberships = _submit_to_partitions(data, _infer_partition, model)
    row_counts = fetch_sum([submit_task(client, _count_tile_rows, part) for part in memberships])
    order, count = select_shown_tiles(
        row_counts >= MIN_TILE_ROWS,
        np.zeros(len(model), np.bool_),
        options["max_tiles"] or UNLIMITED,
    )
    shown, items = order[:count], model.item_matrix[order[:count]]
    tiles = submit_constant(client, (shown, items))
    pairs = zip(data.partitions, memberships, strict=True)
    coverage = fetch_sum([submit_task(client, _measure_partition, *pair, tiles) for pair in pairs])
    cost = int(compute_tile_cost(row_counts[shown], np.diff(items.indptr)).sum())
    metrics = Metrics(count, cost, *coverage.tolist())
    return PartitionedSummary(
        data,
        memberships,
        shown,
        model.item_matrix,
        row_counts,
        metrics,
        options,
        model.take_tiles(order),
    )


def _submit_to_partitions(data: PartitionedData, function: Any, model: TileModel) -> list[Task]:
    model_task = submit_constant(data.client, model)
    return [submit_task(data.client, function, part, model_task) for part in data.partitions]


def _fit_samples(
    samples: list[Matrix], item_labels: Labels, effort: float, seed: int
) -> tuple[TileModel, bool]:
    """Return the model, and whether its search converged."""
    with limit_threads(None) as threads:
        data = Transactions(sparse.vstack(samples, "csr"), item_labels=item_labels)
        fit = ModelFit(data, NO_POLICY, effort, seed, threads)
        fit.run()
        return fit.build_model(), fit.is_converged


def _infer_partition(partition: Matrix, model: TileModel) -> Matrix:
    return infer_memberships(model, Transactions(partition), 1).row_matrix


def _count_tile_rows(memberships: Matrix) -> Array:
    return np.bincount(memberships.indices, minlength=memberships.shape[1])


def _measure_partition(
    partition: Matrix, memberships: Matrix, shown: tuple[Array, Matrix]
) -> Array:
    """The covered nonzeros and the false positives."""
    indices, items = shown
    rows = RaggedArray.from_matrix(memberships).transpose(memberships.shape[1]).take(indices)
    tiles = Tiles(rows, RaggedArray.from_matrix(items))
    covered = measure_coverage(RaggedArray.from_matrix(partition), tiles).added_counts.sum()
    return np.array([covered, count_cells(tiles, partition.shape) - covered], np.int64)


def _add_arrays(arrays: list[Array]) -> Array:
    return np.asarray(np.sum(arrays, axis=0))

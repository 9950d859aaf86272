"""The `top` option on a cluster: each branch finds its own top itemsets, and the client merges."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilework.core.arrays import Array
from tilework.core.validation import UNLIMITED
from tilework.mining.hybrid_miner.batches import ResultBatch, expand_batches
from tilework.mining.hybrid_miner.runner import TooManyItemsetsError, collect_batches
from tilework.mining.hybrid_miner.top_k import find_top_batches
from tilework.mining.job import MiningJob

_MAX_SURPLUS_ITEMSETS = 50_000  # A branch returns this many beyond `top`, to avoid a bisection.


def raise_threshold(job: MiningJob, counts: Array, top: int) -> MiningJob:
    """The job without the itemsets that are below the `top` highest of `counts`."""
    if len(counts) < top:
        return job
    threshold = int(np.partition(counts, -top)[-top])
    # Maximality depends on `min_count`.
    min_count = job.min_count if job.kind == "maximal" else threshold
    return replace(job, min_count=min_count, min_output_count=threshold)


def find_branch_top(job: MiningJob, leading_columns: Array, top: int) -> list[ResultBatch]:
    """Batches with at least the first `top` itemsets that contain one of `leading_columns`."""
    max_results = min(top + _MAX_SURPLUS_ITEMSETS, UNLIMITED)
    job = replace(job, max_results=max_results, leading_columns=leading_columns)
    with suppress(TooManyItemsetsError):
        return collect_batches(job)
    _, counts = expand_batches(find_top_batches(job, top), job.data.shape[1], job.threads)
    job = raise_threshold(job, counts, top)
    with suppress(TooManyItemsetsError):
        return collect_batches(job)
    # Too many itemsets tie. Leading columns change the order in which `find_top_batches` lists
    # ties, and included items do not, so each leading column gets a search that includes it.
    batches, (_, _, include, exclude) = [], job.constraints
    for index, column in enumerate(leading_columns):
        constraints = job.constraints._replace(
            include=np.union1d(include, [column]),
            exclude=np.union1d(exclude, leading_columns[:index]),
        )
        column_job = replace(job, constraints=constraints, leading_columns=None)
        batches += find_top_batches(column_job, top)
    return batches

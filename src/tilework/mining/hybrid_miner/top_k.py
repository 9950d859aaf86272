"""The itemsets with the highest counts: the usual search, at a threshold found by bisection.

A probe aborts once it finds far more itemsets than requested, so a low threshold costs little.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilework.core.validation import UNLIMITED
from tilework.mining.hybrid_miner.batches import ResultBatch
from tilework.mining.hybrid_miner.runner import TooManyItemsetsError, collect_batches, run_search
from tilework.mining.job import MiningJob
from tilework.mining.preprocessing.root import build_weighted_rows

_PROBE_MARGIN = 50_000  # A probe aborts after `2 * top` itemsets and this many more.


class _LimitReachedError(Exception):
    """Stops the search once it has found the requested number of ties."""


def find_top_batches(job: MiningJob, top: int) -> list[ResultBatch]:
    """Batches that contain the first `top` itemsets by count, length and items, and maybe more."""
    job = replace(job, max_results=min(2 * top + _PROBE_MARGIN, UNLIMITED))
    item_counts = np.sort(build_weighted_rows(job).count_items())
    if not len(item_counts):
        return []
    # Threshold `low` has too many results or is below `min_count`. Threshold `high` has too few.
    low, high = job.min_count - 1, int(item_counts[-1]) + 1
    threshold = job.min_count
    if job.kind != "maximal":
        threshold = max(threshold, int(item_counts[-min(top, len(item_counts))]))
    high_batches: list[ResultBatch] = []
    while low + 1 < high:
        try:
            batches = collect_batches(_replace_threshold(job, threshold))
        except TooManyItemsetsError:
            low = threshold
        else:
            if _count_itemsets(batches) >= top:
                return batches
            high, high_batches = threshold, batches
        threshold = (low + high) // 2
    if low < job.min_count:
        return high_batches
    return high_batches + _find_first_ties(job, low, top - _count_itemsets(high_batches))


def _count_itemsets(batches: list[ResultBatch]) -> int:
    return sum(batch.n_itemsets for batch in batches)


def _replace_threshold(job: MiningJob, threshold: int) -> MiningJob:
    """Maximality depends on `min_count`, so for maximal itemsets only the output is filtered."""
    if job.kind == "maximal":
        return replace(job, min_output_count=threshold)
    return replace(job, min_count=threshold)


def _find_first_ties(job: MiningJob, count: int, n_requested: int) -> list[ResultBatch]:
    """At least the first `n_requested` itemsets with exactly `count`, by length and then items."""
    ties: list[ResultBatch] = []

    def store_ties(batch: ResultBatch) -> Iterable[None]:
        ties.append(batch.select_heads(batch.heads.counts == count))
        if _count_itemsets(ties) >= n_requested:
            raise _LimitReachedError
        return ()

    job = _replace_threshold(job, count)
    job = replace(job, is_lexicographic=True, threads=1, max_results=UNLIMITED)
    with suppress(_LimitReachedError):
        for length in range(job.constraints.min_length, job.data.shape[1] + 1):
            constraints = job.constraints._replace(min_length=length, max_length=length)
            run_search(replace(job, constraints=constraints), store_ties)
    return ties

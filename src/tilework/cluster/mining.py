"""Frequent itemsets on a cluster. Subtrees of the search share no state, so each can be a task."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any

import dask.dataframe as dd
import numpy as np
from distributed import Client

from tilework.api.itemsets import Itemsets, build_itemsets
from tilework.api.mining import mine as mine_locally
from tilework.cluster.branches import (
    Branch,
    BranchOptions,
    condense_part,
    measure_items,
    mine_branch,
    project_rows,
)
from tilework.cluster.connection import (
    Task,
    explain_worker_loss,
    fetch_result,
    map_tasks,
    reduce_tasks,
    submit_constant,
    submit_task,
    validate_client,
    wait_for_tasks,
)
from tilework.cluster.counting import ClusterCounter
from tilework.cluster.packed_itemsets import PackedItemsets, unpack_itemsets
from tilework.cluster.partitioned_data import PartitionedData
from tilework.cluster.top_itemsets import raise_threshold
from tilework.core.arrays import Array, Matrix, compute_offsets
from tilework.core.transactions import Transactions
from tilework.core.validation import MAX_RESULTS, resolve_min_count, validate_integer
from tilework.io.conversion import as_transactions
from tilework.mining.constraints import Items, ItemsetConstraints
from tilework.mining.hybrid_miner.runner import (
    build_too_many_itemsets_error,
    compute_task_boundaries,
)
from tilework.mining.job import ItemsetKind, MiningJob, is_of_kind
from tilework.stats.null_model import NullModel

_BYTES_PER_NONZERO = 80  # The peak memory of a task, with a margin for Dask.
_MAX_TASK_NONZEROS = 200_000_000
# Up to this size, every task reads all rows. Measuring and projecting them would take longer.
_MAX_BROADCAST_NONZEROS = 1 << 22
_TASKS_PER_THREAD = 2  # Limits the running tasks, and so the copies of the rows.


@explain_worker_loss()
def mine(
    frame: dd.DataFrame,
    kind: ItemsetKind = "all",
    *,
    row: Hashable | Iterable[Hashable],
    item: Hashable | Iterable[Hashable],
    min_support: float | None = None,
    min_count: int | None = None,
    top: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    include: Items = (),
    exclude: Items = (),
    max_results: float | None = MAX_RESULTS,
    task_ones: int | None = None,
    client: Client | None = None,
) -> Itemsets:
    """The itemsets and counts that `tilework.mine` finds, by descending count.

    Args:
        frame: A Dask DataFrame of pairs. The records of a row may be in any partitions.
        row: The column that names the rows, or several.
        item: The column of items, or several.
        task_ones: The maximum number of ones for a task. By default, as worker memory allows.
        client: By default, Dask's current one.

    The other options are those of `tilework.mine`. The result's `data` has the items and no rows.
    `tilework.rules` takes the counts that the result lacks from the workers, while `client` is
    connected.
    """
    if top is not None:  # Validates `top` against the other options.
        thresholds: dict[str, Any] = {"min_support": min_support, "min_count": min_count}
        mine_locally([], kind, top=top, max_results=max_results, **thresholds)
        top = validate_integer("top", top)
    is_threshold_implicit = top is not None and min_support is None and min_count is None
    min_count = 1 if is_threshold_implicit else min_count
    job = MiningJob.from_options(  # On empty data, to validate the options before the shuffle.
        as_transactions([]),
        kind,
        min_support=min_support,
        min_count=min_count,
        min_length=min_length,
        max_length=max_length,
        max_results=max_results,
    )
    task_ones = None if task_ones is None else validate_integer("task_ones", task_ones)
    data = PartitionedData.from_frame(
        frame, row, item, validate_client(client), is_reproducible=False
    )
    n_items = len(data.item_labels)
    header = Transactions(Matrix((0, n_items), dtype=np.bool_), None, data.item_labels)
    job = replace(
        job,
        data=header,
        n_rows=data.n_rows,
        min_count=resolve_min_count(min_support, min_count, data.n_rows),
        constraints=ItemsetConstraints.from_options(
            header, min_length, max_length, include, exclude
        ),
    )
    max_task_nonzeros = task_ones or min(
        data.bytes_per_thread // _BYTES_PER_NONZERO, _MAX_TASK_NONZEROS
    )
    search = _DistributedSearch(data, job, top, max_task_nonzeros)
    itemsets = build_itemsets(job, NullModel(data.margins), *search.mine_itemsets())
    itemsets = replace(itemsets, _remote_counter=search.counter)
    if top is None:
        return itemsets.sort()
    itemsets = itemsets.top(top)
    if is_threshold_implicit and itemsets:
        return replace(itemsets, min_count=int(itemsets.counts[-1]))
    return itemsets


def _order_columns(item_counts: Array, job: MiningJob) -> tuple[Array, Branch]:
    """The columns to search, in the order of `branches`, and the root of the search.

    The included items are its prefix. The excluded ones precede it, so they count as visited.
    """
    _, _, include, exclude = job.constraints
    by_count = np.argsort(item_counts, kind="stable")
    frequent = by_count[item_counts[by_count] >= job.min_count]
    visited = exclude[:0] if job.kind == "all" else np.intersect1d(exclude, frequent)
    columns = np.r_[visited, include, frequent[~np.isin(frequent, np.r_[include, exclude])]]
    prefix = range(len(visited), len(visited) + len(include))
    return columns, Branch(tuple(prefix), prefix.stop, len(columns), np.arange(len(columns)))


class _DistributedSearch:
    """The top levels of the search, on the client. An item is an index into `_columns`.

    With `top`, the thresholds of `_job` rise as results arrive.
    """

    def __init__(
        self, data: PartitionedData, job: MiningJob, top: int | None, max_task_nonzeros: int
    ) -> None:
        self._client, self._job, self._max_task_nonzeros = data.client, job, max_task_nonzeros
        self._top, self._max_running = top, _TASKS_PER_THREAD * data.n_threads
        self._columns, self._root = _order_columns(data.margins.counts, job)
        self._n_items, self._n_columns = len(self._columns), len(data.item_labels)
        self._item_counts = data.margins.counts[self._columns]
        max_broadcast_nonzeros = min(max_task_nonzeros, _MAX_BROADCAST_NONZEROS)
        self._is_broadcast = self._item_counts.sum() <= max_broadcast_nonzeros
        self._remote_columns = submit_constant(data.client, self._columns)
        self._parts = map_tasks(data.client, condense_part, data.partitions, self._remote_columns)
        self.counter = ClusterCounter(data.client, self._parts)
        self._results = [PackedItemsets(*np.zeros((3, 0), np.uint8))]
        self._n_itemsets = 0

    def mine_itemsets(self) -> tuple[Matrix, Array]:
        """Mine all branches, `_max_running` at a time. Return the itemsets and their counts."""
        tasks = map(self._submit_branch, self._split_root() if self._n_items else ())
        running = list(islice(tasks, self._max_running))
        while running:
            wait_for_tasks(self._client, running, return_when="FIRST_COMPLETED")
            for task in [task for task in running if task.done()]:
                running.remove(task)
                self._store_itemsets(task.result())
                running += islice(tasks, 1)
        return unpack_itemsets(self._results, self._n_columns)

    def _submit_branch(self, branch: Branch) -> Task:
        parts = self._parts if self._is_broadcast else self._map_parts(project_rows, branch)
        job, (min_length, max_length, _, _) = self._job, self._job.constraints
        options = BranchOptions(
            job.kind,
            job.min_count,
            job.min_output_count,
            min_length,
            max_length,
            job.max_results,
            self._top,
        )
        function = partial(mine_branch, branch=branch, options=options)
        return submit_task(self._client, function, parts, self._remote_columns)

    def _map_parts(self, function: Callable[..., Any], branch: Branch) -> list[Task]:
        remote_branch = submit_constant(self._client, branch)
        return map_tasks(self._client, function, self._parts, self._remote_columns, remote_branch)

    def _store_itemsets(self, itemsets: PackedItemsets) -> None:
        self._results.append(itemsets)
        self._n_itemsets += len(itemsets.counts)
        if self._top is not None:
            matrix, counts = unpack_itemsets(self._results, self._n_columns)
            self._job = raise_threshold(self._job, counts, self._top)
            is_kept = counts >= self._job.min_output_count
            self._results = [PackedItemsets.from_matrix(matrix[is_kept], counts[is_kept])]
        elif self._n_itemsets > self._job.max_results:
            raise build_too_many_itemsets_error(self._job)

    def _split_root(self) -> Iterator[Branch]:
        """Yield branches that fit in a task. An item with a larger projection joins the prefix.

        The most frequent items come first, so that `top` raises the threshold early.
        """
        pending, max_nonzeros = [(self._root, self._job.n_rows)], self._max_task_nonzeros
        while pending:
            parent, max_count = pending.pop()
            if max_count < self._job.min_output_count:
                continue
            prefix, kind = parent.prefix, self._job.kind
            counts, sizes = self._measure_items(parent)
            frequent = np.setdiff1d(np.flatnonzero(counts >= self._job.min_count), prefix)
            if prefix and not self._visit_prefix(parent, frequent, counts):
                continue
            tail, n_pending = frequent[frequent >= parent.start], len(pending)
            n_ranges = self._max_running if parent is self._root else 1
            for span in reversed(list(_split_by_size(sizes[tail], max_nonzeros, n_ranges))):
                start, stop = int(tail[span.start]), int(tail[span.stop - 1]) + 1
                max_count = int(counts[start:stop].max())
                items = frequent[counts[frequent] >= self._job.min_count]
                items = items[items >= start] if kind == "all" else items
                branch = Branch(prefix, start, stop, np.r_[np.array(prefix, int), items])
                if sizes[start] > max_nonzeros:
                    child = Branch((*prefix, start), stop, self._n_items, branch.items)
                    pending.insert(n_pending, (child, max_count))
                elif max_count >= self._job.min_output_count:
                    yield branch

    def _measure_items(self, branch: Branch) -> Array:
        """The sum of `measure_items` over all parts. With a broadcast, sizes only balance tasks."""
        if self._is_broadcast and not branch.prefix:
            return np.array([self._item_counts, self._item_counts])
        if branch.prefix:  # Lead with its last item, so that rows with no later item count too.
            branch = replace(branch, start=branch.prefix[-1], stop=branch.start)
        tasks = self._map_parts(partial(measure_items, kind=self._job.kind), branch)
        return np.asarray(fetch_result(self._client, reduce_tasks(self._client, sum, tasks)))

    def _visit_prefix(self, branch: Branch, frequent: Array, counts: Array) -> bool:
        """Store the prefix if it is a result itself. Return whether its extensions may be."""
        prefix, job = branch.prefix, self._job
        count, (min_length, max_length, _, _) = counts[prefix[-1]], job.constraints
        if count < job.min_count or len(prefix) > max_length:
            return False
        if len(prefix) >= min_length and is_of_kind(job.kind, count, counts[frequent]):
            columns = np.sort(self._columns[list(prefix)])
            self._store_itemsets(
                PackedItemsets(np.array([len(prefix)]), columns, np.array([count], np.int64))
            )
        # If a visited item is in all of the prefix's rows, no itemset in this branch is closed.
        visited = frequent[frequent < branch.start]
        is_pruned = job.kind != "all" and count in counts[visited]
        return len(prefix) < max_length and not is_pruned


def _split_by_size(sizes: Array, max_size: int, n_ranges: int) -> Iterator[range]:
    """Refine `compute_task_boundaries` until each range is within `max_size`, or is one item."""
    offsets = compute_offsets(sizes.astype(np.int64))
    for start, end in pairwise(compute_task_boundaries(offsets, n_ranges)):
        while start < end:
            max_stop = int(offsets.searchsorted(offsets[start] + max_size, "right")) - 1
            stop = min(end, max(start + 1, max_stop))
            yield range(start, stop)
            start = stop

"""Run the search on several threads. A *task* is a range of the root's children."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.errors import InputError, Message, Parameter
from tilework.core.parallel import distribute_tasks, reuse_thread_pool
from tilework.core.validation import UNLIMITED
from tilework.mining.hybrid_miner.batches import ResultBatch
from tilework.mining.hybrid_miner.duplicate_expansion import expand_duplicates
from tilework.mining.hybrid_miner.state import Heads
from tilework.mining.hybrid_miner.worker import SearchWorker
from tilework.mining.job import MiningJob, is_of_kind
from tilework.mining.preprocessing.database import Root
from tilework.mining.preprocessing.root import prepare_root

_WORK_PER_CALL = 50_000_000  # About 50 ms, which bounds the latency of Ctrl-C.
# The search of a small database may end before a thread could start, so it begins serially.
_SMALL_DATABASE_NONZEROS = 1 << 13
_SERIAL_WORK = 1_500_000
# Each thread gets one task for this many nonzeros, within these limits.
_NONZEROS_PER_TASK = 3000
_MIN_TASKS_PER_THREAD, _MAX_TASKS_PER_THREAD = 2, 8
# A larger output may well exceed `max_results`, so it is counted first, and stored in a second run.
_MAX_SINGLE_PASS_ITEMS = 1 << 28

# Called on any thread. It may be a generator: the search can be canceled wherever it yields.
BatchConsumer = Callable[[ResultBatch], Iterable[None]]


class TooManyItemsetsError(InputError):
    """There are more itemsets than `max_results`."""


def collect_batches(job: MiningJob) -> list[ResultBatch]:
    """All results of the search, in an order that is independent of the number of threads."""
    batches: list[ResultBatch] = []
    batch_sizes: list[int] = []

    def store_batch(batch: ResultBatch) -> Iterable[None]:
        batches.append(batch)
        return ()

    def store_batch_within_limit(batch: ResultBatch) -> Iterable[None]:
        batch_sizes.append(len(batch.heads.items))
        store_batch(batch)
        if sum(batch_sizes) > _MAX_SINGLE_PASS_ITEMS:
            batches.clear()
        return ()

    run_search(job, store_batch_within_limit)
    if sum(batch_sizes) > _MAX_SINGLE_PASS_ITEMS:
        run_search(job, store_batch)
    batches.sort(key=lambda batch: batch.task_index)
    return batches


def run_search(job: MiningJob, consume: BatchConsumer = lambda batch: ()) -> int:
    """Pass each batch of results to `consume`. Return the number of itemsets."""
    with reuse_thread_pool(job.threads):
        return _search_root(prepare_root(job), job, consume)


def _search_root(root: Root, job: MiningJob, consume: BatchConsumer) -> int:
    first_worker = SearchWorker(root, job)
    tasks = _plan_tasks(root, job, first_worker)
    pruning_tasks: list[int] = []  # No task after one of these has a result.
    # For each task, so that threads share no counter. The root's own head counts at index -1.
    itemset_counts, child_counts = [0] * (len(tasks) + 1), [0] * len(tasks)

    def emit_heads(task_index: int, heads: Heads) -> Iterator[None]:
        batch = ResultBatch.from_heads(task_index, heads)
        itemset_counts[task_index] += batch.n_itemsets
        if sum(itemset_counts) > job.max_results and job.max_results < UNLIMITED:
            raise build_too_many_itemsets_error(job)
        if batch.n_itemsets:
            yield from consume(batch)
        if job.progress:
            job.progress(sum(child_counts) / max(len(root.item_ids), 1), sum(itemset_counts))

    def run_tasks(task_indices: Iterator[int]) -> Iterator[None]:
        worker = None
        for task_index in task_indices:
            if any(earlier < task_index for earlier in pruning_tasks):
                return
            if task_index == 0:
                worker = first_worker
            else:
                worker = worker or SearchWorker(root, job)
                worker.assign_children(*tasks[task_index])
            is_done = False
            while not is_done:
                is_done = worker.resume_search(_WORK_PER_CALL)
                output = worker.take_output()
                child_counts[task_index] = worker.next_child - tasks[task_index][0]
                chunks = expand_duplicates(output, root.duplicates) if root.duplicates else [output]
                for heads in chunks:
                    yield from emit_heads(task_index, heads)
                    yield
            if worker.is_root_pruned:
                pruning_tasks.append(task_index)

    if job.leading_columns is None and _is_root_a_result(root, job):
        root_head = Heads(
            items=(2 * root.head).astype(np.uint32),
            lengths=np.array([len(root.head)], np.int32),
            n_optional=np.zeros(1, np.int32),
            counts=np.array([root.head_count]),
        )
        list(emit_heads(-1, root_head))
    distribute_tasks(range(len(tasks)), run_tasks, job.threads)
    return sum(itemset_counts)


def _plan_tasks(root: Root, job: MiningJob, first_worker: SearchWorker) -> list[tuple[int, int]]:
    """Split the root's children into tasks. `first_worker` gets task 0, and may begin it here."""
    stop = root.child_stop if len(root.head) < job.constraints.max_length else 0
    first_worker.assign_children(root.first_child, stop)
    if job.threads > 1 and len(root.database.rows_by_item) < _SMALL_DATABASE_NONZEROS:
        first_worker.resume_search(_SERIAL_WORK)
    if job.threads == 1 or first_worker.is_root_pruned:
        return [(root.first_child, stop)]
    start = first_worker.next_child
    first_worker.assign_children(start, start)  # It only completes its current subtree.
    return [(root.first_child, start), *_split_children(start, stop, root, job.threads)]


def _split_children(start: int, stop: int, root: Root, threads: int) -> list[tuple[int, int]]:
    """Ranges of the root's children, enough of them to balance the threads' loads."""
    if start >= stop:
        return []
    nonzero_offsets = compute_offsets(root.list_lengths[start:stop])
    tasks_per_thread = int(nonzero_offsets[-1]) // _NONZEROS_PER_TASK
    tasks_per_thread = min(max(tasks_per_thread, _MIN_TASKS_PER_THREAD), _MAX_TASKS_PER_THREAD)
    boundaries = compute_task_boundaries(nonzero_offsets, tasks_per_thread * threads)
    return list(pairwise(start + boundary for boundary in boundaries))


def compute_task_boundaries(nonzero_offsets: Array, n_ranges: int) -> list[int]:
    """The union of two splits into `n_ranges`: by equal item counts, and by equal nonzero counts.

    On dense data the rare items have the large subtrees, and on sparse data the frequent items.
    """
    fractions = np.arange(n_ranges + 1) / n_ranges
    by_items = (fractions * (len(nonzero_offsets) - 1)).astype(np.int64)
    by_nonzeros = np.searchsorted(nonzero_offsets, fractions * nonzero_offsets[-1])
    return sorted({*by_items.tolist(), *by_nonzeros.tolist()})


def _is_root_a_result(root: Root, job: MiningJob) -> bool:
    """Whether the included items are a result by themselves. The kernel outputs only children."""
    min_length, max_length, _, _ = job.constraints
    return (
        root.head_count >= max(job.min_count, job.min_output_count)
        and min_length <= len(root.head) <= max_length
        and is_of_kind(job.kind, root.head_count, root.item_counts)
    )


def build_too_many_itemsets_error(job: MiningJob) -> TooManyItemsetsError:
    kind_advice = Message("request closed or maximal sets with ", Parameter("kind"), ", ")
    return TooManyItemsetsError(
        f"there are more than {job.max_results:,} itemsets; raise ",
        Parameter("max_results", job.max_results),
        " or the threshold, ",
        kind_advice if job.kind == "all" else "",
        "or set ",
        Parameter("top"),
        " or ",
        Parameter("max_length"),
    )

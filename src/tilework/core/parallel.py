"""Run kernels in parallel on a thread pool, within the caller's thread limit."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from threading import Event
from typing import TypeVar

from tilework.core.validation import validate_integer

Task = TypeVar("Task")
Result = TypeVar("Result")

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def resolve_threads(threads: object) -> int:
    """Return the thread count to use, at most the larger of 2 and this process's core count.

    `None` means the count of the enclosing `limit_threads` block, or else all cores.
    """
    if threads is None and (current_limit := _thread_limit.get()):
        return current_limit
    n_cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    ) or 1
    if threads is None:
        return n_cores
    return min(validate_integer("threads", threads), max(n_cores, 2))


@contextmanager
def limit_threads(threads: object) -> Iterator[int]:
    """Yield the resolved thread count, and make it the default of all code within the block.

    That includes the tasks that `distribute_tasks` runs on worker threads.
    """
    thread_count = resolve_threads(threads)
    token = _thread_limit.set(thread_count)
    try:
        yield thread_count
    finally:
        _thread_limit.reset(token)


@contextmanager
def reuse_thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Share one pool among all calls of `distribute_tasks` within the block.

    Workers start on demand, in about 0.5 ms each. None outlives the block, so a later fork is safe.
    """
    if outer_pool := _pool.get():
        yield outer_pool
        return
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:
        token = _pool.set(pool)
        try:
            yield pool
        finally:
            _pool.reset(token)


def distribute_tasks(
    tasks: Sequence[Task], process_tasks: Callable[[Iterator[Task]], Iterator[None]], threads: int
) -> None:
    """Run `process_tasks` on up to `threads` threads, including this one, over one task queue.

    `process_tasks` is a generator that yields between kernel calls. A running kernel cannot be
    interrupted, so those are the cancellation points for Ctrl-C or a failure in another thread.
    """
    if min(threads, len(tasks)) <= 1:  # The search makes thousands of such calls a second.
        for _ in process_tasks(iter(tasks)):
            pass
        return
    pending: SimpleQueue[Task] = SimpleQueue()
    for task in tasks:
        pending.put(task)
    failure_event = Event()

    def run_worker() -> None:
        try:
            for _ in process_tasks(_drain_queue(pending)):
                if failure_event.is_set():
                    return
        except BaseException:
            failure_event.set()
            raise

    with reuse_thread_pool(threads) as pool:
        futures = []
        try:
            for _ in range(min(threads, len(tasks)) - 1):
                # The context carries the thread limit and the pool to nested calls.
                futures.append(pool.submit(copy_context().run, run_worker))
            run_worker()
            for future in futures:
                # A future that has not started may be queued behind an outer call.
                if not future.cancel():
                    future.result()
        except BaseException:
            failure_event.set()
            wait([future for future in futures if not future.cancel()])
            raise


def map_on_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> list[Result]:
    """Return `function(task)` for each task, in the order of `tasks`."""
    results = {}

    def process_tasks(indices: Iterator[int]) -> Iterator[None]:
        for index in indices:
            results[index] = function(tasks[index])
            yield

    distribute_tasks(range(len(tasks)), process_tasks, threads)
    return [results[index] for index in range(len(tasks))]


def _drain_queue(pending: SimpleQueue[Task]) -> Iterator[Task]:
    while True:
        try:
            yield pending.get_nowait()
        except Empty:
            return

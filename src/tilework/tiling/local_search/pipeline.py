"""Evaluate several neighbors concurrently, where one move is too short to split among threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from threading import Event

from tilework.core.parallel import limit_threads
from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.model.solution import Solution

NeighborTask = Callable[[SearchContext], Solution]


def run_pipelined(context: SearchContext, tasks: Iterator[NeighborTask]) -> Iterator[Solution]:
    """Run each task on a fork of `context`, and yield the results in order.

    A task is created before the previous ones' results are known. That holds on one thread too, so
    the results do not depend on the thread count.
    """
    # On large data each move uses all threads, and each task would add to the memory.
    depth = 1 if context.problem.is_large else context.concurrency
    worker_count = min(depth, context.threads)
    pending: deque[tuple[SearchContext, Callable[[], Solution]]] = deque()
    cancelled = Event()

    def finish_oldest() -> Solution:
        fork, get_result = pending.popleft()
        solution = get_result()
        context.join_context(fork)
        return solution

    def raise_if_cancelled(_: SearchContext) -> None:
        if cancelled.is_set():
            raise CancelledError

    with ThreadPoolExecutor(worker_count) as pool, ExitStack() as cleanup:
        cleanup.callback(cancelled.set)  # After Ctrl-C, a task ends with its current move.
        for task in tasks:
            fork = context.fork_context(context.threads // worker_count, raise_if_cancelled)
            get_result: Callable[[], Solution] = partial(_run_task, task, fork)
            if worker_count > 1:
                get_result = pool.submit(get_result).result
            pending.append((fork, get_result))
            if len(pending) == depth:
                yield finish_oldest()
        while pending:
            yield finish_oldest()


def _run_task(task: NeighborTask, fork: SearchContext) -> Solution:
    with limit_threads(fork.threads):
        return task(fork)

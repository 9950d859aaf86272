"""Connect to a Dask cluster, submit tasks, and wait for them without hanging on lost workers."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Literal, TypeAlias

import dask
import pyarrow as pa
from distributed import Client, Future, KilledWorker, LocalCluster, default_client, wait
from distributed.client import ClosedClientError

from tilework.core.errors import InputError, Parameter
from tilework.tiling.model.policy import POLICY_OPTIONS

Task: TypeAlias = "Future[Any]"  # Its result is stored on a worker.

_TIMEOUT = 4  # Seconds to wait for a connection, and between polls of the workers' status.
_MAX_STALLED_POLLS = 10  # Consecutive polls without progress before a job fails.
_DEFAULT_WORKER_BYTES = 4 << 30  # For a worker without a memory limit.
_IDLE_WORKER_BYTES = 500 << 20  # The imported libraries, before any data.
_MIN_USABLE_DIVISOR = 8  # At least 1/8 of a worker's memory limit counts as usable.
_FAN_IN = 8  # Inputs of each task in a tree reduction.
# Dask's default makes glibc return every array above 128 kB to the system, and the page faults of
# the next one take a third of a task's time. From 4 MB on, NumPy asks for huge pages instead.
_ALLOCATOR_CONFIG = {
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 4 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 32 << 20,
}


@contextmanager
def connect(address: str, **local_options: Any) -> Iterator[Client]:
    """Yield a client of the scheduler at `address`. "local" starts workers on this machine.

    Those listen on the loopback interface only, and take the options of Dask's `LocalCluster`.
    """
    with ExitStack() as stack:
        target: Any = address
        if address.lower() == "local":
            defaults = {
                "host": "127.0.0.1",
                "dashboard_address": "127.0.0.1:0",
                "scheduler_kwargs": {"dashboard": False},
                # A task's error is raised in the caller, so the worker need not log it too.
                "silence_logs": logging.CRITICAL,
            }
            with dask.config.set(_ALLOCATOR_CONFIG):
                target = stack.enter_context(LocalCluster(**defaults | local_options))
        try:
            client = stack.enter_context(Client(target, timeout=_TIMEOUT, set_as_default=False))
        except (OSError, ValueError):
            raise InputError(
                f"no Dask scheduler answers at {address}; check ",
                Parameter("address", address),
                ", which must be like tcp://host:8786, or local",
            ) from None
        yield client


def reject_constraints(constraints: Mapping[str, object]) -> None:
    for name, value in constraints.items():
        if name not in (*POLICY_OPTIONS, "tile_cost"):
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None:
            raise InputError(
                Parameter(name, value), " does not work on a cluster; run on one machine"
            )


def validate_client(client: Client | None) -> Client:
    """Return `client`, or Dask's default client for `None`. It must be connected."""
    with suppress(ValueError):  # There is no default client.
        client = default_client() if client is None else client
    if not isinstance(client, Client) or client.status != "running":
        raise InputError(
            Parameter("client", client), " must be a distributed.Client that is connected"
        )
    return client


@contextmanager
def explain_worker_loss() -> Iterator[None]:
    """Convert Dask's errors for killed workers and a lost scheduler into `InputError`."""
    try:
        yield
    except KilledWorker as error:
        raise InputError(
            "workers died repeatedly, most likely for lack of memory; give them more, or split "
            "the data into smaller files or partitions"
        ) from error
    except (CancelledError, ClosedClientError) as error:
        raise InputError(
            "the Dask scheduler disconnected or cancelled the tasks; check it, and try again"
        ) from error


def get_cluster_capacity(client: Client) -> tuple[int, int]:
    """The total thread count, and the usable bytes per thread on the worker that has fewest."""
    try:
        client.wait_for_workers(1, timeout=2 * _TIMEOUT)
    except TimeoutError:
        raise InputError("the cluster has no workers; start some, and try again") from None
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    bytes_per_thread = min(map(_estimate_bytes_per_thread, workers), default=_DEFAULT_WORKER_BYTES)
    return sum(worker["nthreads"] for worker in workers), bytes_per_thread


def _estimate_bytes_per_thread(worker: dict[str, int]) -> int:
    limit = worker["memory_limit"] or _DEFAULT_WORKER_BYTES
    return max(limit - _IDLE_WORKER_BYTES, limit // _MIN_USABLE_DIVISOR) // worker["nthreads"]


def submit_task(client: Client, function: Callable[..., Any], *arguments: Any) -> Task:
    """All data comes from tasks, never from `scatter`, so Dask can recompute a lost result."""
    return client.submit(function, *arguments, pure=False)


def map_tasks(
    client: Client, function: Callable[..., Any], inputs: Sequence[Any], *shared: Any
) -> list[Task]:
    """A task `function(input, *shared)` for each of `inputs`, in one message to the scheduler."""
    constants = ([argument] * len(inputs) for argument in shared)
    return client.map(function, inputs, *constants, pure=False)


def submit_constant(client: Client, value: Any) -> Task:
    """A task that returns `value`. As a plain argument it would be serialized for every task."""
    return submit_task(client, partial(_return_value, value))


def _return_value(value: Any) -> Any:
    return value


def release_memory() -> None:
    """Free Arrow's unused buffers: Dask counts them, and pauses a worker that is over its limit."""
    pa.default_memory_pool().release_unused()


def wait_for_tasks(
    client: Client,
    tasks: Collection[Task],
    return_when: Literal["ALL_COMPLETED", "FIRST_COMPLETED"] = "ALL_COMPLETED",
) -> None:
    """Like `distributed.wait`, but raise if all workers have left or a paused one blocks progress.

    Dask would wait forever. One paused worker can block a job, since tasks stay assigned to it.
    """
    stalled_polls, previous_task_counts = 0, None
    while stalled_polls < _MAX_STALLED_POLLS:
        with suppress(TimeoutError):
            with client.as_current():
                wait(list(tasks), _TIMEOUT, return_when)
            return
        workers = client.scheduler_info(n_workers=-1)["workers"]
        paused = [address for address, worker in workers.items() if worker["status"] == "paused"]
        if paused:  # They start no tasks, so none would call `release_memory`.
            client.run(release_memory, workers=paused, on_error="ignore")
        task_counts = [worker["metrics"].get("task_counts", {}) for worker in workers.values()]
        is_executing = any(counts.get("executing") for counts in task_counts)
        has_progress = is_executing or task_counts != previous_task_counts
        is_stalled = (paused or not workers) and not has_progress
        stalled_polls = stalled_polls + 1 if is_stalled else 0
        previous_task_counts = task_counts
    if not workers:
        raise InputError("all workers have left the cluster; start some, and try again")
    raise InputError(
        "workers are paused for lack of memory; give each of them more (they need 1 GB at least), "
        "or split the data into smaller partitions"
    )


def fetch_result(client: Client, task: Task) -> Any:
    """Wait for the task, and transfer its result to the client."""
    wait_for_tasks(client, [task])
    return task.result()


def reduce_tasks(
    client: Client, combine: Callable[[list[Any]], Any], tasks: Sequence[Task]
) -> Task:
    """Tree reduction on the workers. `combine` runs at least once, even for a single task."""
    while True:
        starts = range(0, len(tasks), _FAN_IN)
        tasks = map_tasks(client, combine, [list(tasks[i : i + _FAN_IN]) for i in starts])
        if len(tasks) == 1:
            return tasks[0]

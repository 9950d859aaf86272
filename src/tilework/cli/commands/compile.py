"""`tilework compile`."""

from collections.abc import Iterator
from contextlib import suppress
from subprocess import TimeoutExpired

from tilework.cli.compilation.workers import start_worker
from tilework.cli.console import print_message
from tilework.cli.options.common import Threads
from tilework.core.errors import InputError
from tilework.core.parallel import distribute_tasks, resolve_threads

_POLL_SECONDS = 0.2


def run_compile(threads: Threads = None) -> None:
    """Compile everything ahead, as for a container image. The code is for this processor."""
    from tilework.cli.compilation.jobs import JOBS
    from tilework.core.jit.numba_internals import has_writable_cache

    if not has_writable_cache():
        raise InputError("no cache directory is writable; set NUMBA_CACHE_DIR to one that is")
    finished_jobs = []

    def run_jobs(jobs: Iterator[str]) -> Iterator[None]:
        for job in jobs:
            with start_worker([job]) as worker:
                while worker.returncode is None:
                    with suppress(TimeoutExpired):
                        worker.wait(_POLL_SECONDS)
                    yield
            if worker.returncode:
                raise InputError(f"compiling for {job!r} failed with status {worker.returncode}")
            finished_jobs.append(job)
            print_message(f"Compiled {len(finished_jobs)} of {len(JOBS)} parts.")

    distribute_tasks(list(JOBS), run_jobs, resolve_threads(threads))

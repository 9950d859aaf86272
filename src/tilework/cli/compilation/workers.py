"""Processes that compile kernels into the disk cache. Numba compiles on one thread in each."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from tilework.cli.console import show_status
from tilework.core.compile_monitor import LISTENERS

# By command, what it needs after the kernels that it compiles first by itself.
_LATER_JOBS = {
    "summarize": ["assign", "print"],
    "tradeoff": ["assign"],
    "discover": ["infer", "print"],
    "mine": ["print"],
    "rules": ["print"],
}


@contextmanager
def start_worker(jobs: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
    """It ends with the block. Cache files are replaced atomically, so a kill leaves none broken."""
    # With -P, a file in the working directory cannot replace a module.
    command = [sys.executable, "-P", "-m", "tilework.cli.compilation.jobs", *jobs]
    devnull = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=devnull, stdout=devnull, stderr=devnull) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def assist_compilation(command: str, is_drawn: bool, threads: int) -> Iterator[None]:
    """Once a kernel must be compiled, show the progress, and start workers for the later ones."""
    jobs = _LATER_JOBS.get(command, [])
    jobs = [*jobs, "draw"] if is_drawn and command in ("summarize", "discover") else jobs
    kernel_count, worker_count = 0, min(threads - 1, len(jobs))

    @contextmanager
    def observe_kernel() -> Iterator[None]:
        nonlocal kernel_count
        for rank in range(0 if kernel_count else worker_count):
            with suppress(OSError):  # The command then compiles them itself.
                workers.enter_context(start_worker(jobs[rank::worker_count]))
        kernel_count += 1
        with show_status(f"Compiling function {kernel_count}"):
            yield

    with ExitStack() as workers:
        LISTENERS.append(observe_kernel)
        workers.callback(LISTENERS.remove, observe_kernel)
        yield

"""Detect a fork that lost Polars' thread pools, after which a call to Polars would deadlock."""

import io
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread

import polars as pl

_IMPORTING_PID = os.getpid()
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC among the flags in Linux's /proc/self/stat.
_FLAGS_FIELD_INDEX = 6  # Among the fields after the command name.
_TIMEOUT = 3  # Seconds. The probe normally takes milliseconds.


def require_polars_threads() -> None:
    """Raise `RuntimeError` if this process was forked after Polars had started its threads."""
    if probe := _start_probe(os.getpid()):
        thread, deadline = probe
        thread.join(deadline - time.monotonic())
        if thread.is_alive():
            raise RuntimeError(
                "this call needs Polars, which cannot run in a process that was forked after "
                'using it; start workers with multiprocessing.get_context("spawn"), or make '
                "this call in the parent"
            )


@cache
def _start_probe(pid: int) -> tuple[Thread, float] | None:
    """Start a daemon thread that uses Polars, and return it with its deadline.

    Polars does not expose whether its pools had started. `None` if the process was not forked.
    """
    if pid == _IMPORTING_PID and not _is_marked_as_forked():
        return None
    thread = Thread(target=_use_all_thread_pools, daemon=True)
    thread.start()
    return thread, time.monotonic() + _TIMEOUT


def _is_marked_as_forked() -> bool:
    """Ask the kernel, since `_IMPORTING_PID` misses a fork that preceded this module's import."""
    with suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[_FLAGS_FIELD_INDEX]
        return bool(int(flags) & _FORKED_WITHOUT_EXEC)
    return False


def _use_all_thread_pools() -> None:
    """A series, a query and a writer each use a separate thread pool."""
    frame = pl.Series("a", [2, 3, 1]).sort().to_frame()
    frame.with_columns(b=pl.col("a") + 1).write_csv(io.BytesIO())

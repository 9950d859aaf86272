"""`tilework compile`, and the workers of a first command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tilework.cli.compilation import workers
from tilework.core.compile_monitor import monitor_compilation

LIST_UNCALLED_KERNELS = """
import gc, importlib, pkgutil, numba, tilework
from tilework.cli.compilation.jobs import JOBS

for job in JOBS.values():
    job()
for module in pkgutil.walk_packages(tilework.__path__, "tilework."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
for kernel in gc.get_objects():
    if type(kernel) is numba.core.registry.CPUDispatcher and kernel.targetoptions.get("nogil"):
        print(kernel.__name__ if not kernel.signatures else "called")
"""


@pytest.mark.slow
def test_the_jobs_call_every_kernel():
    output = subprocess.check_output([sys.executable, "-c", LIST_UNCALLED_KERNELS], text=True)
    assert set(output.split()) == {"called"}


@pytest.mark.slow
def test_no_command_compiles_after_compile(run_command):
    assert "Compiled 9 of 9 parts" in run_command("compile").err
    example = Path(__file__).parents[2] / "examples/staff_permissions.csv"
    for command in "summarize --effort 0.1 --report", "discover --report", "rules --top 9", "pairs":
        name, *options = command.split()
        arguments = [sys.executable, "-m", "tilework", name, example, *options]
        assert b"compiling" not in subprocess.run(arguments, check=True, capture_output=True).stderr


@pytest.mark.parametrize(("threads", "expected_count"), [(1, 0), (2, 1), (8, 3)])
def test_workers_start_at_the_first_compilation_and_end_with_the_command(
    monkeypatch, tmp_path, threads, expected_count
):
    processes, start_process = [], subprocess.Popen

    def start_idle_process(command, **options):
        processes.append(start_process([sys.executable, "-c", "import time; time.sleep(600)"]))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", start_idle_process)
    with workers.assist_compilation("summarize", True, threads):
        assert not processes
        for _ in range(2):
            with monitor_compilation(tmp_path / "lock"):
                assert len(processes) == expected_count
    assert all(process.returncode for process in processes)


@pytest.mark.skipif(os.name != "posix", reason="needs flock")
def test_a_kernel_is_locked_until_its_compilation_ends_or_fails(tmp_path):
    import fcntl

    with (tmp_path / "lock").open("a") as other:
        with pytest.raises(BlockingIOError), monitor_compilation(tmp_path / "lock"):
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)

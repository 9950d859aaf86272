import os
import subprocess
import sys

import pytest

import tilework as tw
from tilework.cli.options.reading import ReadingOptions
from tilework.core.parallel import resolve_threads


@pytest.mark.parametrize(
    "flags",
    [
        "--layout baskets --layout matrix",
        "--min-count=1 --min-count 1",
        "--header --no-header",
        "-o a.csv --output b.csv",
    ],
)
def test_a_single_valued_option_cannot_be_repeated(run_command, flags):
    assert "given 2 times" in run_command("mine", "data.csv", *flags.split(), status=2).err


def test_thread_limit_applies_to_reading_and_leaves_the_environment(run_command, monkeypatch):
    thread_counts, environment = [], dict(os.environ)

    def record_thread_count(self, file):
        thread_counts.append(resolve_threads(None))
        return tw.as_transactions([["a"]])

    monkeypatch.setattr(ReadingOptions, "read_data", record_thread_count)
    for threads in 1, 2:
        run_command("mine", "data.csv", "--top", 1, "--threads", threads)
    assert thread_counts == [1, 2]
    assert dict(os.environ) == environment


@pytest.mark.parametrize(
    ("threads", "polars_limit", "expected"), [(1, "8", "1 1 1"), (2, "1", "1 2 2")]
)
def test_installed_command_caps_native_thread_pools(run_command, threads, polars_limit, expected):
    code = f"""
import sys
from tilework.cli import run
sys.argv[1:] = "mine data.csv --top 1 --threads {threads} -o o.parquet".split()
try:
    run()
finally:
    import polars, pyarrow, threadpoolctl
    print(polars.thread_pool_size(), pyarrow.cpu_count(), pyarrow.io_thread_count())
    assert all(pool["num_threads"] <= {threads} for pool in threadpoolctl.threadpool_info())
"""
    environment = {name: value for name, value in os.environ.items() if "THREAD" not in name}
    environment["POLARS_MAX_THREADS"] = polars_limit
    process = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    )
    assert process.stdout.strip() == expected

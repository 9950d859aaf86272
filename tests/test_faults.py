"""Full disks, kills, damaged caches, threads and forks end in right results or clear errors."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import pytest

import tilework as tw
from tilework.cli import main
from tilework.presentation.plots.saving import save_plot

resource = pytest.importorskip("resource", reason="needs POSIX limits and forks")

BASKETS = [[f"item{i}" for i in range(9) if (row + 3) * (i + 5) % 7 < 5] for row in range(40)]
MINE = "mine in.dat --min-count 1"

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(tw.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    Path("in.dat").write_text("".join(" ".join(row) + "\n" for row in BASKETS))


@contextmanager
def limit_file_size(n_bytes):
    """No file can grow beyond this size, as on a disk that fills up."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def run_python(*parts, max_bytes=None, stdout=subprocess.PIPE, **environment):
    limit = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({max_bytes}, {max_bytes}))"
    )
    code = "\n".join([limit if max_bytes else "", *map(dedent, parts)])
    return subprocess.run(
        [sys.executable, "-B", "-c", code],
        env=os.environ | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=300,
        check=False,
    )


def read_files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"summarize in.dat -o out.{suffix}" for suffix in ("json", "csv", "parquet", "xlsx")),
        *(f"{MINE} -o out.{suffix}" for suffix in ("json", "csv", "parquet", "xlsx", "txt")),
        *(f"summarize in.dat --plot out.{suffix}" for suffix in ("png", "svg", "pdf")),
        "summarize in.dat --report out.html",
    ],
)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_gets_one_line_and_leaves_earlier_files(command, capsys):
    assert main(command.split()) == 0
    before = read_files()
    size = max(len(content) for name, content in before.items() if name.startswith("out"))
    for max_bytes in 0, size // 2:
        with limit_file_size(max_bytes):
            status = main(command.split())
        assert status == 2
        assert capsys.readouterr().err.splitlines()[-1].startswith("tilework: cannot write out.")
        assert read_files() == before


@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [("--version", ""), ("expand s.json", ""), (f"{MINE} -o -", "1")],
)
def test_a_full_disk_under_standard_output_gets_one_line(command, unbuffered, capsys):
    tw.summarize(BASKETS).save("s.json")
    assert main(command.split()) == 0
    max_bytes = len(capsys.readouterr().out) - 2  # A short last write is the easiest to miss.
    code = f"import sys, tilework.cli; sys.argv[1:] = {command.split()}; tilework.cli.run()"
    with Path("out").open("wb") as file:
        process = run_python(code, max_bytes=max_bytes, stdout=file, PYTHONUNBUFFERED=unbuffered)
    assert process.returncode == 2
    assert process.stderr.endswith("tilework: cannot write standard output: File too large\n")


@pytest.mark.parametrize("n_moves", [0, 1])
def test_a_kill_leaves_every_file_whole(n_moves):
    for name in "ab":
        Path(name).write_text("old")
    process = run_python(f"""
        import os, pathlib, signal
        from tilework.io.disk import replace_all_atomically
        replace = os.replace
        def move(source, target):
            if pathlib.Path(target).name == "ab"[{n_moves}]:
                os.kill(os.getpid(), signal.SIGKILL)
            replace(source, target)
        os.replace = move
        with replace_all_atomically([pathlib.Path("a"), pathlib.Path("b")]) as files:
            for file in files:
                file.write(b"new")
    """)
    assert process.returncode == -signal.SIGKILL
    assert [Path(name).read_text() for name in "ab"] == ["new" if n_moves else "old", "old"]


def write_kernel(factor):
    source = "from tilework.core.jit import kernel\n@kernel\n"
    Path("entry.py").write_text(f"{source}def multiply(x): return {factor} * x\n")


def run_kernel(calls="multiply(2)", **options):
    code = f"from entry import multiply; print({calls})"
    process = run_python(code, **{"NUMBA_CACHE_DIR": "cache"} | options)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip(), process.stderr


def test_a_full_disk_during_an_upgrade_never_loads_stale_code():
    write_kernel(1)
    run_kernel()
    write_kernel(3)
    result, notices = run_kernel(max_bytes=3000)
    assert result == "6"
    assert "cannot keep its compiled code (File too large)" in notices
    assert run_kernel()[0] == "6"


def test_no_writable_directory_for_the_cache():
    write_kernel(3)
    Path("__pycache__").touch()
    result, notices = run_kernel(NUMBA_CACHE_DIR="", XDG_CACHE_HOME="in.dat", HOME="in.dat")
    assert result == "6"
    assert "Set NUMBA_CACHE_DIR" in notices


def test_two_first_runs_at_once_and_damaged_cache_files():
    write_kernel(3)
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(run_kernel, ["multiply(2), multiply(True)", "multiply(0.5), multiply(1j)"])
    assert [result for result, _ in runs] == ["6 3", "1.5 3j"]
    truncated, zeroed, swapped, intact = Path("cache").rglob("*.nbc")
    truncated.write_bytes(truncated.read_bytes()[:500])
    content = zeroed.read_bytes()
    zeroed.write_bytes(content[:500] + bytes(500) + content[1000:])
    shutil.copy(intact, swapped)
    calls = "multiply(True), multiply(2), multiply(0.5), multiply(1j)"
    assert run_kernel(calls)[0] == "3 6 1.5 3j"
    assert run_kernel(calls) == ("3 6 1.5 3j", "")


def test_calls_from_several_threads():
    data = tw.read("in.dat")

    def run_job(name):
        summary = tw.summarize(data)
        summary.save("shared.json")
        tw.mine(tw.read("in.dat"), min_count=2).save(f"{name}.csv")
        save_plot(summary.plot, Path(f"{name}.svg"))
        files = [Path(f"{name}.{suffix}").read_bytes() for suffix in ("csv", "svg")]
        return summary.to_html(), tw.load("shared.json").cost, files

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run_job, range(4)))
    assert results == [run_job("alone")] * 4


FORKING = """
    import os, signal, traceback
    import tilework as tw

    def run_in_child(function):
        if not (child := os.fork()):
            signal.alarm(120)
            try:
                function()
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0

    def assert_refused(call):
        try:
            call()
        except RuntimeError as error:
            assert "spawn" in str(error)
        else:
            raise AssertionError(call)
"""


def test_a_forked_worker_gives_right_results_or_refuses():
    lines = (f'"u {row}","{item},"\n' for row, items in enumerate(BASKETS) for item in items)
    Path("pairs.csv").write_text("user,item\n" + "".join(lines))
    code = """
        from functools import partial
        read = partial(tw.read, row="user", item="item")
        data = read("pairs.csv")
        summary, sets = tw.summarize(data), tw.mine(data, min_count=2)
        run_in_child(lambda: (summary.save("early.csv"), sets.save("early.json")))

        import polars as pl
        pl.read_csv("pairs.csv").write_parquet("pairs.parquet")
        summary.to_polars(), sets.save("sets.csv")

        def compute_results():
            for data in map(read, ["pairs.csv", "pairs.parquet"]):
                tw.summarize(data, threads=2).save("s.json")
                yield tw.load("s.json").to_html()
                yield tw.mine(data, min_count=2, threads=2).to_pandas().to_csv()

        def check_child():
            assert list(compute_results()) == expected
            for result in summary, sets:
                assert_refused(result.to_polars)
                for suffix in "csv", "parquet", "xlsx":
                    assert_refused(partial(result.save, f"late.{suffix}"))
            assert_refused(partial(sets.save, "late.json"))
            assert_refused(partial(sets.save, "late.txt"))
            assert_refused(partial(read, "pairs.csv", where="user <> 'u 1'"))
            assert_refused(partial(tw.as_transactions, pl.scan_csv("pairs.csv")))

        expected = list(compute_results())
        run_in_child(check_child)
    """
    process = run_python(FORKING, code)
    assert process.returncode == 0, process.stderr
    assert not [name for name in read_files() if name.startswith(("late", ".tilework"))]


def test_a_worker_that_first_imports_tables_after_the_fork():
    code = """
        os.environ["POLARS_MAX_THREADS"] = "2"  # On one core, sorting would start none.
        import polars as pl
        pl.Series([2, 1]).sort()  # This starts only some of Polars' threads.

        def check_child():
            from tilework.core import forks
            forks._TIMEOUT = 1
            assert_refused(forks.require_polars_threads)

        run_in_child(check_child)
    """
    process = run_python(FORKING, code)
    assert process.returncode == 0, process.stderr


def test_a_fork_while_another_thread_compiles():
    write_kernel(3)
    code = """
        from threading import Event, Thread
        from numba.core.compiler_lock import global_compiler_lock
        from entry import multiply
        compiling, forking = Event(), Event()
        os.register_at_fork(before=forking.set)

        def hold_lock():
            with global_compiler_lock:
                compiling.set()
                forking.wait()

        Thread(target=hold_lock).start()
        compiling.wait()
        run_in_child(lambda: print(multiply(2), flush=True))
    """
    assert run_python(FORKING, code).stdout == "6\n"

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import tilework as tw


def test_version_flag(run_command):
    assert run_command("--version").out == f"tilework {tw.__version__}\n"
    assert tw.__version__ == version("tilework")


def test_closed_pipe_ends_a_stream_silently(tmp_path):
    (tmp_path / "long.dat").write_text(" ".join(map(str, range(50))))
    arguments = [tmp_path / "long.dat", "--min-count", "1", "--max-results", "inf", "-o", "-"]
    command = [sys.executable, "-m", "tilework", "mine", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(10_000).startswith(
            b"support,itemsets,count,expected,surprise\n1.0,"
        )
        process.stdout.close()
        notices = process.stderr.read().decode().splitlines()
    assert all(line.startswith(("Read ", "Tilework is compiling")) for line in notices)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mine missing.csv --min-count 1", "No such file"),
        ("mine empty.csv --min-count 1", "is empty"),
        ("mine binary.csv --min-count 1", "not text"),
        ("mine . --min-count 1", "cannot read"),
        ("mine data.csv --min-support 2", "use --min-count"),
        ("mine data.csv --min-count x", "--min-count"),
        ("mine data.csv --min-count 1 -o data.csv", "overwrite the input"),
        ("mine data.csv --min-count 1 -o o.doc", "end its name in"),
        ("mine data.csv", "--top"),
        ("mine data.csv --top 1 --max-results 0", "--max-results must be"),
        ("mine data.csv --top 1 --include z", "--include has items that the data lacks"),
        ("mine data.csv --top 1 --weights data.csv", "one number on each line"),
        ("rules data.csv --top 5 --min-confidence 80", "--min-confidence"),
        ("rules data.csv --top 5 -o r.txt", "end its name in"),
        ("summarize data.csv -o nowhere/s.json", "no directory"),
        ("summarize .", "it is a directory"),
        ("summarize data.csv --max-tiles 0", "--max-tiles"),
        ("summarize data.csv --max-false-positives some", "--max-false-positives"),
        ("summarize data.csv --min-count 2", "--method hyper"),
        ("summarize data.csv --method hyper --min-count 2 --max-cost 9", "--max-cost"),
        ("summarize data.csv --method hyper", "--min-support"),
        ("mine ~nobody-at-all/x.csv --min-count 1", "No such file"),
        (f"mine data.csv --min-count 1 -o {'x' * 300}.csv", "too long"),
        ("show data.csv", "not a Tilework summary"),
        ("frobnicate", "No such command"),
    ],
)
def test_invalid_input_prints_one_error_line(run_command, arguments, message):
    Path("empty.csv").touch()
    Path("binary.csv").write_bytes(bytes(range(256)))
    out, err = run_command(*arguments.split(), status=2)
    (line,) = (line for line in err.splitlines() if not line.startswith("Read "))
    assert message in line
    assert not out


def test_help_imports_no_numerical_library():
    code = (
        "import sys, tilework, tilework.cli\n"
        "tilework.cli.main(['--help']), tilework.cli.main(['summarize', '--help'])\n"
        "sys.exit(' '.join({'numba', 'polars', 'matplotlib', 'scipy'} & set(sys.modules)) or 0)"
    )
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert (process.returncode, process.stderr) == (0, "")
    assert "--max-tiles" in process.stdout


def test_memory_error_prints_one_line(run_command, monkeypatch):
    monkeypatch.setattr("tilework.io.reading.read_content", lambda _: np.empty(2**62, np.uint8))
    (line,) = run_command("describe", "data.csv", status=2).err.splitlines()
    assert "out of memory" in line

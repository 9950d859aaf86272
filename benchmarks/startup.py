"""A first command with an empty cache, and warm ones, as multiples of importing the dependencies.

python -m benchmarks startup
"""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import get_data_path, time_call

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/staff_permissions.csv"
COMMANDS = {
    "summarize --report": ["summarize", EXAMPLE, "--report"],
    "discover --report": ["discover", EXAMPLE, "--report"],
    "mine": ["mine", get_data_path("real/groceries.csv"), "--min-support", "0.01"],
}
REPEAT_COUNT = 5


def time_python(directory, *arguments):
    options = {"cwd": directory, "env": os.environ | {"NUMBA_CACHE_DIR": directory}}
    command = [sys.executable, *arguments]
    return time_call(subprocess.run, command, check=True, capture_output=True, **options)[0]


def main():
    compileall.compile_dir(ROOT / "src", quiet=1)  # As pip does.
    print("| Command | Imports, s | First, s | Multiple | Warm, s | Multiple |")
    for name, arguments in COMMANDS.items():
        runs = ["-c", "import numba, scipy.sparse"], ["-m", "tilework", *arguments]
        with tempfile.TemporaryDirectory() as directory:
            first = time_python(directory, *runs[1])
            times = [[time_python(directory, *run) for run in runs] for _ in range(REPEAT_COUNT)]
        base, warm = map(median, zip(*times, strict=True))
        print(
            f"| {name} | {base:.2f} | {first:.1f} | {first / base:.0f} "
            f"| {warm:.2f} | {warm / base:.1f} |"
        )


if __name__ == "__main__":
    main()

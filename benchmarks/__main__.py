"""Run a benchmark, and keep its output in `results/`.

python -m benchmarks MODULE [ARGUMENT]...    such as: mining targets
"""

import subprocess
import sys
from pathlib import Path

module, *arguments = sys.argv[1:]
command, lines = [sys.executable, "-u", "-m", f"benchmarks.{module}", *arguments], []
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
    for line in process.stdout:
        print(line, end="")
        lines.append(line)
if not process.returncode:
    name = "-".join(sys.argv[1:]).replace(",", "-")
    (Path(__file__).parent / "results" / f"{name}.txt").write_text("".join(lines), "utf-8")
sys.exit(process.returncode)

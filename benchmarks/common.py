"""What the benchmarks share: the public data, its targets, and timing side by side."""

import csv
import gc
import re
import subprocess
import time
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"


def load_targets(name):
    with (SHARED / "targets" / f"{name}.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def get_data_path(name):
    return SHARED / "data" / name


def load_baskets(name):
    with get_data_path(name).open() as file:
        return [list(map(int, line.split())) for line in file]


def time_call(function, *args, **options):
    """The seconds that a call takes, and its result."""
    gc.collect()
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def measure_best_time(repeats, function, *args, **options):
    return min(time_call(function, *args, **options)[0] for _ in range(repeats))


def run_reference_hyper(directory, name, candidates):
    """The seconds and the cost of the C++ HYPER, built in `directory`. Reading is not counted."""
    program, candidate_file = Path(directory) / "hyper", Path(directory) / "candidates.txt"
    if not program.exists():
        source = SHARED / "baselines" / "hyper.cpp"
        build = ["g++", "-O3", "-march=native", "-std=c++20", source, "-o", program]
        subprocess.run(build, check=True)
    candidate_file.write_text("".join(" ".join(map(str, items)) + "\n" for items, _ in candidates))
    output = subprocess.check_output([program, get_data_path(name), candidate_file], text=True)
    metrics = dict(re.findall(r"(\w+)=([\d.]+)", output))
    return float(metrics["seconds"]), int(metrics["cost"])


def reset_peak_memory():
    Path("/proc/self/clear_refs").write_text("5")


def get_peak_megabytes():
    """Of this whole process. Linux only."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6

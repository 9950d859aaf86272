"""The time to mine maximal itemsets against support: Figure 7 of the HybridMiner paper."""

import multiprocessing
import sys
from importlib.util import find_spec

import numpy as np

import tilework as tw
from benchmarks.papers.measure import choose_counts, get_threshold_columns, measure_cpu_time

REPEATS = 2
TIMEOUT = 10  # Seconds on the wall clock for each call of PyFIM, which can take minutes.


def measure_best_time(call, n_rows):
    """The minimum CPU time, and the sorted lengths and counts of the itemsets.

    PyFIM omits a set that every row contains, so this does too.
    """
    times, answers = zip(*(measure_cpu_time(call) for _ in range(REPEATS)), strict=True)
    return min(times), sorted((len(items), count) for items, count in answers[0] if count < n_rows)


def time_tilework(data, rows, count):
    options = {"kind": "maximal", "min_count": count, "threads": 1}
    return {
        "Tilework": measure_best_time(lambda: tw.mine(data, **options), len(rows)),
        "Tilework, lists to tuples": measure_best_time(
            lambda: list(tw.mine(rows, **options)), len(rows)
        ),
    }


def time_pyfim(miner, rows, count):
    import fim

    return measure_best_time(lambda: getattr(fim, miner)(rows, target="m", supp=-count), len(rows))


def measure_pyfim_curve(miner, rows, counts):
    """Results by count, up to the first that takes too long. A child process can be stopped."""
    curve = {}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        for count in counts:
            job = pool.apply_async(time_pyfim, (miner, rows, count))
            try:
                curve[count] = job.get(REPEATS * TIMEOUT)
            except multiprocessing.TimeoutError:
                print(f"PyFIM {miner} was stopped at a count of {count}.", file=sys.stderr)
                break
    return curve


def run(data, size):
    rows = [row.tolist() for row in np.split(data.matrix.indices, data.matrix.indptr[1:-1])]
    counts = choose_counts(data, "maximal", size)
    miners = ("fpgrowth", "eclat") if find_spec("fim") else ()
    curves = {f"PyFIM {miner}": measure_pyfim_curve(miner, rows, counts) for miner in miners}
    for count in counts:
        columns = get_threshold_columns(data, tw.mine(data, "maximal", min_count=count, threads=1))
        results = time_tilework(data, rows, count)
        results |= {method: curve[count] for method, curve in curves.items() if count in curve}
        for method, (seconds, answer) in results.items():
            agrees = answer == results["Tilework"][1]
            if not agrees:
                print(f"{method} gives other itemsets at a count of {count}.", file=sys.stderr)
            yield {"method": method, **columns, "agrees": agrees, "seconds": seconds}

"""Time and peak memory of `summarize` on awkward shapes and on the public files.

Each case runs in a process of its own, so that the peak is its own. Linux only.
"""

import math
import multiprocessing
import resource

import numpy as np

import tilework as tw
from benchmarks.common import get_data_path, load_targets, time_call

LIMITS = {
    "exact": {},
    "10% false": {"max_false_positives": 0.1},
    "10 tiles": {"max_tiles": 10},
    "10 tiles, inf": {"max_tiles": 10, "max_false_positives": math.inf},
    "cost 5,000": {"max_cost": 5000},
}


def generate_sparse_rows():
    matrix = tw.datasets.skewed_baskets(20_000, 50_000, items_per_row=5, skew=0.5).matrix
    return [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])]


SHAPES = {
    "20,000 sparse rows": generate_sparse_rows,
    "those, and one row of 50,000 items": lambda: [*generate_sparse_rows(), range(50_000)],
    "those, with one item in every row": lambda: [[*row, -1] for row in generate_sparse_rows()],
    "one row of 50,000 items": lambda: [range(50_000)],
}


def measure_case(name, options):
    data = tw.as_transactions(SHAPES[name]()) if name in SHAPES else tw.read(get_data_path(name))
    tw.summarize([[1, 2], [1, 2, 3], [3]], **options)
    seconds, _ = time_call(tw.summarize, data, **options)
    return f"{seconds:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"


def main():
    print("| Data |", " | ".join(LIMITS), "|")
    largest = sorted(load_targets("exact"), key=lambda target: -int(target["ones"]))[:3]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in [*SHAPES, *(target["file"] for target in largest)]:
            cells = (pool.apply(measure_case, (name, options)) for options in LIMITS.values())
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

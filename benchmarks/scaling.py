"""How time and memory grow with the nonzeros. Each step runs in a process of its own. Linux only.

python -m benchmarks.scaling SHAPES MILLIONS [STEPS]

Each is a list with commas, such as: sparse,dense 1,10,100 read,mine
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import tilework as tw
from benchmarks.common import get_peak_megabytes, reset_peak_memory, time_call

NONZEROS_PER_PART = 1_000_000


def generate_dense_part(seed):
    """The same 30 tiles in every part, with new rows and new noise."""
    items = tw.datasets.planted_tiles(10, 200, 30, items_per_tile=20).item_matrix
    rng = np.random.default_rng(seed)
    cells = (rng.random((NONZEROS_PER_PART // 50, 30)) < 0.1) @ items.toarray()
    return sparse.csr_array(cells & (rng.random(cells.shape) > 0.03))


def generate_sparse_part(seed, n_items=50_000, **options):
    return tw.datasets.skewed_baskets(NONZEROS_PER_PART // 9, n_items, seed=seed, **options).matrix


def generate_long_rows_part(seed):
    part = generate_sparse_part(seed, 200_000)
    rows = np.random.default_rng(seed).random((3 * (seed == 0), 200_000)) < 0.5
    return sparse.vstack([part, sparse.csr_array(rows)], "csr")


def generate_duplicates_part(seed):
    part = generate_sparse_part(seed)
    return part[np.arange(part.shape[0]) % (part.shape[0] // 100)]


SHAPES = {  # A million nonzeros or so, and the support to mine at.
    "sparse": (generate_sparse_part, 0.001),
    "dense": (generate_dense_part, 0.2),
    "wide": (lambda seed: generate_sparse_part(seed, 1_000_000, skew=0.7), 0.001),
    "long-rows": (generate_long_rows_part, 0.001),
    "duplicates": (generate_duplicates_part, 0.02),
}
LIMITS = {"exact": {}, "budget": {"max_false_positives": 0.1}, "20-tiles": {"max_tiles": 20}}
STEPS = "tocsc", "read", "mine", "discover", *LIMITS, "save", "load", "report"


def write_data(directory, shape, millions):
    matrix = sparse.vstack([SHAPES[shape][0](seed) for seed in range(millions)], "csr")
    sparse.save_npz(directory / "data.npz", matrix, compressed=False)
    pl.DataFrame(dict(zip(("row", "item"), matrix.nonzero(), strict=True))).write_csv(
        directory / "data.csv"
    )


def prepare_call(step, directory, support):
    """The call to time. The last three work on the exact summary, or else on a tile per item."""
    if step == "read":
        return lambda: tw.read(directory / "data.csv", row="row", item="item")
    if step == "load":
        return lambda: tw.load(directory / "saved.json")
    if step in ("save", "report"):
        has_exact = (directory / "exact.json").exists()
        summary = tw.load(directory / "exact.json") if has_exact else tw.hyper(load_data(directory))
        if step == "save":
            return lambda: summary.save(directory / "saved.json")
        return lambda: summary.to_html(directory / "report.html")
    data = load_data(directory)
    if step == "discover":
        return lambda: tw.discover_tiles(data)
    if step in LIMITS:
        return lambda: tw.summarize(data, **LIMITS[step])
    return (
        data.matrix.tocsc
        if step == "tocsc"
        else lambda: tw.mine(data, "closed", min_support=support)
    )


def load_data(directory):
    return tw.as_transactions(sparse.load_npz(directory / "data.npz"))


def measure_step(step, directory, warm_up_directory, support):
    prepare_call(step, warm_up_directory, 0.5)()
    call = prepare_call(step, directory, support)
    reset_peak_memory()
    seconds, result = time_call(call)
    megabytes = get_peak_megabytes()
    if step == "exact":
        result.save(directory / "exact.json")
    return seconds, megabytes


def run_in_new_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def write_warm_up(directory):
    matrix = generate_dense_part(0)[:30]
    sparse.save_npz(directory / "data.npz", matrix)
    (directory / "data.csv").write_text("row,item\n1,2\n")
    tw.hyper(matrix).save(directory / "saved.json")


def main(shapes, sizes, steps=STEPS):
    print(f"| Data | Million ones | {' | '.join(steps)} |")
    for shape in shapes:
        for millions in map(int, sizes):
            with tempfile.TemporaryDirectory() as name:
                directory, warm_up_directory = Path(name), Path(tempfile.mkdtemp(dir=name))
                write_warm_up(warm_up_directory)
                run_in_new_process(write_data, directory, shape, millions)
                print(f"| {shape} | {millions} |", end="", flush=True)
                for step in steps:
                    arguments = step, directory, warm_up_directory, SHAPES[shape][1]
                    seconds, megabytes = run_in_new_process(measure_step, *arguments)
                    print(f" {seconds:.3g} s, {megabytes:,.0f} MB |", end="", flush=True)
                print()


if __name__ == "__main__":
    main(*(argument.split(",") for argument in sys.argv[1:]))

"""`tw.read` beside `polars.read_csv` for pairs, beside a plain loop for baskets, and on 0/1 tables.

python -m benchmarks.reading
"""

import multiprocessing
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import tilework as tw
from benchmarks.common import get_data_path, get_peak_megabytes, measure_best_time

REPEATS = 5
N_PAIRS = 10_000_000


def generate_pair_tables():
    rng = np.random.default_rng(0)
    numbers = pl.DataFrame(
        {
            "invoice": np.sort(rng.integers(500_000, 1_500_000, N_PAIRS)),
            "product": rng.zipf(1.2, N_PAIRS) % 50_000,
        }
    )
    named = numbers.with_columns(product=pl.format("product {}", "product"), quantity=2, price=1.25)
    users = named.select("product", invoice=pl.format("user{}", "invoice"))
    yield "numbers, by row", numbers
    yield "numbers, shuffled", numbers.sample(fraction=1, shuffle=True, seed=0)
    yield "item names, four columns, by row", named
    yield "the same, quoted", named
    yield "row and item names, shuffled", users.sample(fraction=1, shuffle=True, seed=0)


def split_lines(path, separator):
    with path.open() as file:
        return [line.rstrip("\n").split(separator) for line in file]


def write_matrix(path, shape, density):
    cells = np.random.default_rng(0).random(shape) < density
    with path.open("w") as file:
        print("sample", *(f"gene{index}" for index in range(shape[1])), sep=",", file=file)
        for index, row in enumerate(cells):
            print(f"s{index}", ",".join(np.where(row, "1", "0")), sep=",", file=file)


def measure_matrix(path):
    """Run in a new process, whose peak memory is then that of one call."""
    tw.read(path)
    peak = get_peak_megabytes()
    return measure_best_time(REPEATS, tw.read, path), peak


def print_row(name, seconds, reference_seconds):
    times = f"{reference_seconds * 1000:,.0f} | {seconds * 1000:,.0f}"
    print(f"| {name} | {times} | {seconds / reference_seconds:.2f} |")


def main():
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "data.csv"
        print("| 10 million pairs | polars.read_csv ms | tw.read ms | Ratio |")
        for name, table in generate_pair_tables():
            table.write_csv(path, quote_style="non_numeric" if "quoted" in name else "necessary")
            reference_seconds = measure_best_time(
                REPEATS, pl.read_csv, path, columns=["invoice", "product"]
            )
            print_row(
                name,
                measure_best_time(REPEATS, tw.read, path, row="invoice", item="product"),
                reference_seconds,
            )
        print("\n| Baskets | Split loop ms | tw.read ms | Ratio |")
        path.write_bytes(get_data_path("real/groceries.csv").read_bytes() * 100)
        files = {
            name: get_data_path(f"fimi/{name}.dat")
            for name in ("retail", "T10I4D100K", "connect", "chess")
        }
        files |= {"groceries": get_data_path("real/groceries.csv"), "groceries, 100 times": path}
        for name, file in files.items():
            reference_seconds = measure_best_time(
                REPEATS, split_lines, file, "," if file.suffix == ".csv" else None
            )
            print_row(name, measure_best_time(REPEATS, tw.read, file), reference_seconds)
        print("\n| 0/1 table | Density | tw.read ms | Peak MB |")
        for shape, density in product([(200, 5_000), (200, 50_000), (50_000, 200)], [0.05, 0.5]):
            write_matrix(path, shape, density)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, peak = pool.apply(measure_matrix, [path])
            size = f"{shape[0]:,} × {shape[1]:,}"
            print(f"| {size} | {density:.0%} | {seconds * 1000:,.0f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()

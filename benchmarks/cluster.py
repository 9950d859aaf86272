"""`tw.cluster` on two local workers of one thread each, beside the same job on one machine.

python -m benchmarks.cluster overhead   the time of both ways, with the answers compared
python -m benchmarks.cluster quality    the cost of summaries, by the sampled fraction
python -m benchmarks.cluster memory     data that is several times a worker's memory limit
python -m benchmarks.cluster exact      an exact summary of that data, or of so many of its files
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl

import tilework as tw
from benchmarks.common import get_data_path, get_peak_megabytes, time_call

COLUMNS = {"row": "row", "item": "item"}
WORKER_MEGABYTES = 1000
N_FILES, ROWS_PER_FILE = 130, 50_000
DATA = {
    "connect": lambda: tw.read(get_data_path("fimi/connect.dat")),
    "T10I4D100K": lambda: tw.read(get_data_path("fimi/T10I4D100K.dat")),
    "planted": lambda: tw.datasets.planted_tiles(40_000, 2000, 200, strays=0.05, seed=5).data,
    "skewed": lambda: tw.datasets.skewed_baskets(100_000, 5000, seed=5),
}


def start_workers(**options):
    return tw.cluster.connect("local", n_workers=2, threads_per_worker=1, **options)


def build_pair_table(data):
    return pd.DataFrame(dict(zip(COLUMNS, data.matrix.nonzero(), strict=True)))


def mine_locally(table, options):
    return tw.mine(tw.as_transactions(table, **COLUMNS), **options)


def measure_overhead():
    print("| Data | Job | One machine s | Cluster s |")
    jobs = [("T10I4D100K", "closed", 10), ("connect", "closed", 20_268), ("skewed", "all", 20)]
    jobs.append(("large", "closed", 100))
    loaders = DATA | {"large": lambda: tw.datasets.skewed_baskets(1_000_000, 20_000, seed=6)}
    with start_workers() as client:
        for index, (name, kind, count) in enumerate([jobs[0], *jobs]):  # The first warms up.
            table, options = build_pair_table(loaders[name]()), {"kind": kind, "min_count": count}
            local_seconds, local = time_call(mine_locally, table, options)
            frame = dd.from_pandas(table, npartitions=8).pipe(client.persist)
            cluster_seconds, sets = time_call(
                tw.cluster.mine, frame, **COLUMNS, **options, client=client
            )
            local = local.sort()
            assert (sets.matrix != local.matrix).nnz == 0
            assert (sets.counts == local.counts).all()
            if index:
                times = f"{local_seconds:.2f} | {cluster_seconds:.2f}"
                print(f"| {name} | {kind} at {count:,} | {times} |")


def measure_quality():
    print("| Data | Local cost | Seconds | Default | Seconds | On a quarter | Seconds |")
    with start_workers() as client:
        for name, load_data in DATA.items():
            data = load_data()
            frame = dd.from_pandas(build_pair_table(data), npartitions=8).pipe(client.persist)
            seconds, local = time_call(tw.summarize, data)
            cells = [f"{local.cost:,}", f"{seconds:.0f}"]
            for sample in None, data.n_ones // 4:
                options = COLUMNS | {"sample_ones": sample, "client": client}
                seconds, summary = time_call(tw.cluster.summarize, frame, **options)
                assert (summary.covered, summary.false_positives) == (data.n_ones, 0)
                cells += [f"{summary.cost / local.cost:.3f}", f"{seconds:.0f}"]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def write_orders(directory, file_count=N_FILES):
    """Each order's records lie in two files. Return the item counts, and the size as a table."""
    counts, n_bytes = np.zeros(5000, np.int64), 0
    for index in range(0, file_count, 2):
        data = tw.datasets.skewed_baskets(2 * ROWS_PER_FILE, 5000, seed=index)
        counts += np.bincount(data.matrix.indices, minlength=5000)
        table = pl.from_pandas(build_pair_table(data)).select(
            row=pl.format(f"order-2027-{index:03}-{{}}", "row"),
            item=pl.format("catalogue-product-{}", "item"),
        )
        n_bytes += table.to_arrow().nbytes
        for half in 0, 1:
            table[half::2].write_parquet(Path(directory) / f"{index + half}.parquet")
    return counts, n_bytes


def measure_memory():
    with tempfile.TemporaryDirectory() as directory:
        counts, n_bytes = write_orders(directory)
        print(f"{counts.sum():,} pairs, {n_bytes / 1e6:,.0f} MB; {WORKER_MEGABYTES} MB a worker")
        with start_workers(memory_limit=WORKER_MEGABYTES * 10**6) as client:
            source = {"frame": tw.cluster.read_folder(directory, **COLUMNS), "client": client}
            seconds, sets = time_call(tw.cluster.mine, **source, **COLUMNS, min_support=0.005)
            item_counts = sorted(sets.filter(max_length=1).counts)
            assert item_counts == sorted(counts[counts >= sets.min_count])
            print(f"mine: {len(sets):,} itemsets in {seconds:.0f} s", flush=True)
            seconds, summary = time_call(tw.cluster.summarize, **source, **COLUMNS, max_tiles=20)
            assert (summary.n_ones, len(summary), summary.false_positives) == (counts.sum(), 20, 0)
            print(f"summarize: 20 tiles cover {summary.covered:,} ones, in {seconds:.0f} s")
            peaks = [f"{peak:,.0f}" for peak in client.run(get_peak_megabytes).values()]
            print(f"peak MB: workers {', '.join(peaks)}; client {get_peak_megabytes():,.0f}")


def measure_exact(file_count=N_FILES):
    with (
        tempfile.TemporaryDirectory() as directory,
        start_workers(memory_limit=WORKER_MEGABYTES * 10**6) as client,
    ):
        counts, _ = write_orders(directory, file_count)
        frame = tw.cluster.read_folder(directory, **COLUMNS)
        seconds, summary = time_call(tw.cluster.summarize, frame, **COLUMNS, client=client)
        assert (summary.covered, summary.false_positives) == (counts.sum(), 0)
        cpu_seconds = sum(client.run(time.process_time).values())
        print(f"{counts.sum():,} pairs: {len(summary):,} tiles, cost {summary.cost:,}")
        print(f"{seconds:.0f} s; {cpu_seconds:.0f} s of the workers' CPU time")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sending large graph")  # The tables start out on the client.
    benchmarks = {
        "overhead": measure_overhead,
        "quality": measure_quality,
        "memory": measure_memory,
        "exact": measure_exact,
    }
    benchmarks[sys.argv[1]](*map(int, sys.argv[2:]))

"""`tw.mine` and `tw.rules` compared with other libraries, with the results verified.

python -m benchmarks.mining targets    the public files, against the faster of PyFIM's two miners
python -m benchmarks.mining others     the same on generated data, role files and other thresholds
python -m benchmarks.mining unseen     the same on cases that are held out from tuning
python -m benchmarks.mining threads    two threads against one, and the upper bound on the speedup
python -m benchmarks.mining ablation   lists only, bitmaps only, and switch points between them
python -m benchmarks.mining memory     peak memory, each case in its own process. Linux only
python -m benchmarks.mining rules      against mlxtend
"""

import math
import multiprocessing
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from unittest import mock

import numpy as np

import tilework as tw
from benchmarks.common import (
    get_data_path,
    get_peak_megabytes,
    load_baskets,
    load_targets,
    measure_best_time,
    reset_peak_memory,
    time_call,
)
from tilework.mining.hybrid_miner import worker

REPEATS = 3
GENERATORS = {
    "skewed": lambda: tw.datasets.skewed_baskets(200_000, 20_000, items_per_row=10, seed=3),
    "500,000 items": lambda: tw.datasets.skewed_baskets(400_000, 500_000, skew=0.6, seed=3),
    "planted": lambda: tw.datasets.planted_tiles(20_000, 300, 40, removed=0.1, seed=3).data,
    "flatter": lambda: tw.datasets.skewed_baskets(
        100_000, 3000, items_per_row=15, skew=0.8, seed=8
    ),
    "more tiles": lambda: tw.datasets.planted_tiles(8000, 500, 60, removed=0.05, seed=8).data,
}
OTHER_CASES = [
    ("skewed", "all", 20),
    ("skewed", "closed", 10),
    ("skewed", "maximal", 10),
    ("planted", "closed", 600),
    ("planted", "maximal", 900),
    ("roles/americas_small.dat", "closed", 1),
    ("roles/americas_large.dat", "closed", 10),
    ("roles/emea.dat", "closed", 1),
    ("roles/firewall1.dat", "closed", 1),
    ("fimi/mushroom.dat", "closed", 80),
    ("fimi/chess.dat", "closed", 2000),
    ("fimi/connect.dat", "closed", 40_000),
    ("fimi/T10I4D100K.dat", "closed", 100),
    ("fimi/T10I4D100K.dat", "all", 4),
    ("fimi/retail.dat", "all", 50),
    ("fimi/bms2.dat", "maximal", 40),
    ("fimi/kosarak25k.dat", "all", 40),
]
UNSEEN_CASES = [
    ("flatter", "all", 15),
    ("flatter", "closed", 25),
    ("flatter", "maximal", 12),
    ("more tiles", "closed", 300),
    ("roles/americas_small.dat", "maximal", 20),
    ("roles/americas_large.dat", "closed", 1),
    ("fimi/mushroom.dat", "all", 500),
    ("fimi/chess.dat", "maximal", 1000),
    ("fimi/connect.dat", "closed", 30_000),
    ("fimi/T10I4D100K.dat", "maximal", 30),
    ("fimi/retail.dat", "closed", 12),
    ("fimi/bms1.dat", "closed", 40),
    ("fimi/bms2.dat", "all", 25),
    ("fimi/kosarak25k.dat", "closed", 25),
]


def load_rows(name):
    if name not in GENERATORS:
        return load_baskets(name)
    matrix = GENERATORS[name]().matrix
    return [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])]


def load_target_cases():
    return [(row["file"], row["kind"], int(row["min_count"])) for row in load_targets("itemsets")]


def print_table(header, rows):
    """Each row is a pair (cells, ratios). The geometric mean and minimum of the ratios follow."""
    print(f"| {' | '.join(header)} |")
    ratio_rows = []
    for cells, ratios in rows:
        ratio_rows.append(ratios)
        print("|", " | ".join([*map(str, cells), *(f"{r:.1f}×" for r in ratios)]), "|", flush=True)
    for name, aggregate in ("Geometric mean", geometric_mean), ("Lowest", min):
        ratios = " | ".join(f"{aggregate(column):.2f}×" for column in zip(*ratio_rows, strict=True))
        print(f"| {name} |{' |' * (len(cells) - 1)} {ratios} |")


def time_pyfim(rows, kind, min_count):
    """The best time of the faster miner, and the number and total count of fpgrowth's itemsets."""
    import fim

    options = {"target": "s" if kind == "all" else kind[0], "supp": -min_count}
    fpgrowth_time, itemsets = time_call(fim.fpgrowth, rows, **options)
    totals = len(itemsets), sum(count for _, count in itemsets)
    del itemsets
    first_times = {
        fim.fpgrowth: fpgrowth_time,
        fim.eclat: measure_best_time(1, fim.eclat, rows, **options),
    }
    faster = min(first_times, key=first_times.get)
    return min(first_times[faster], measure_best_time(REPEATS - 1, faster, rows, **options)), totals


def compare_with_pyfim(name, kind, min_count):
    rows = load_rows(name)
    data = tw.as_transactions(rows)
    reference_time, reference_totals = time_pyfim(rows, kind, min_count)
    itemsets = tw.mine(data, kind, min_count=min_count)
    if (name, kind, min_count) in load_target_cases():
        target = load_targets("itemsets")[load_target_cases().index((name, kind, min_count))]
        assert len(itemsets) == int(target["itemsets"])
        assert itemsets.counts.sum() == int(target["sum_of_counts"])
    else:  # PyFIM omits the itemset that every row contains.
        counts = itemsets.counts[itemsets.counts < len(rows)]
        assert (len(counts), counts.sum()) == reference_totals
    times = [
        measure_best_time(REPEATS, tw.mine, data, kind, min_count=min_count, threads=n)
        for n in (1, 2)
    ]
    times.append(measure_best_time(REPEATS, lambda: list(tw.mine(rows, kind, min_count=min_count))))
    cells = Path(name).stem, kind, f"{min_count:,}", f"{reference_time * 1000:,.0f}"
    return cells, [reference_time / seconds for seconds in times]


def benchmark_speed(cases):
    header = "Data", "Kind", "Count", "PyFIM ms", "1 thread", "2 threads", "Lists to tuples"
    print_table(header, (compare_with_pyfim(*case) for case in cases))
    small_rows = load_baskets("fimi/retail.dat")[:100]
    print(f"100 rows: {1000 * measure_best_time(20, tw.mine, small_rows, min_count=2):.1f} ms")


def benchmark_threads():
    """The runs alternate, since the machine's load drifts.

    The ceiling is the speedup from two one-thread searches at once, which share no work.
    """

    def measure_case(name, kind, min_count):
        mine = partial(tw.mine, tw.read(get_data_path(name)), kind, min_count=min_count)

        def run_two_searches():
            other = pool.submit(mine, threads=1)
            return mine(threads=1), other.result()

        calls = partial(mine, threads=1), partial(mine, threads=2), run_two_searches
        rounds = [[time_call(call)[0] for call in calls] for _ in range(9)]
        serial_time, parallel_time, concurrent_time = map(median, zip(*rounds, strict=True))
        speedups = serial_time / parallel_time, 2 * serial_time / concurrent_time
        return (Path(name).stem, kind, f"{serial_time * 1000:,.0f}"), speedups

    with ThreadPoolExecutor(1) as pool:
        header = "Data", "Kind", "1 thread ms", "2 threads", "Ceiling"
        print_table(header, (measure_case(*case) for case in load_target_cases()))


def benchmark_ablation():
    """Each ratio is the time over that of the default switch point, on one thread."""
    biases = {"Bitmaps only": 0.0, "1/4": 0.25, "1/2": 0.5, "2": 2.0, "4": 4.0}
    biases["Lists only"] = math.inf

    def measure_case(name, kind, min_count):
        data, times = tw.read(get_data_path(name)), []
        for bias in worker.BITMAP_BIAS, *biases.values():
            with mock.patch.object(worker, "BITMAP_BIAS", bias):
                repeats = REPEATS if 0 < bias < math.inf else 1
                times.append(
                    measure_best_time(repeats, tw.mine, data, kind, min_count=min_count, threads=1)
                )
        return (Path(name).stem, kind), [seconds / times[0] for seconds in times[1:]]

    # Lists alone take minutes on the densest files, so one short case represents those.
    cases = [case for case in load_target_cases() if not re.search("chess|connect", case[0])]
    cases.append(("fimi/chess.dat", "maximal", 1279))
    print_table(("Data", "Kind", *biases), (measure_case(*case) for case in cases))


def measure_peak_memory(name, kind, min_count):
    data = GENERATORS[name]() if name in GENERATORS else tw.read(get_data_path(name))
    tw.mine([[1]], min_count=1)
    reset_peak_memory()  # Exclude the peak of loading the data.
    itemsets = tw.mine(data, kind, min_count=min_count)
    peak_bytes = get_peak_megabytes() * 1e6
    result_bytes, data_bytes = (
        m.data.nbytes + m.indices.nbytes + m.indptr.nbytes for m in (itemsets.matrix, data.matrix)
    )
    result_bytes += itemsets.counts.nbytes
    allowed_bytes = result_bytes + 10 * data_bytes + 300e6
    sizes = (f"{size / 1e6:,.0f}" for size in (result_bytes, peak_bytes, allowed_bytes))
    return f"| {Path(name).stem} | {kind} | {min_count:,} | {' | '.join(sizes)} |"


def benchmark_memory():
    print("| Data | Kind | Count | Result MB | Process peak MB | Allowed MB |")
    cases = [
        ("fimi/chess.dat", "closed", 800),
        ("fimi/chess.dat", "all", 1100),
        ("fimi/connect.dat", "closed", 20268),
        ("fimi/retail.dat", "all", 5),
        ("500,000 items", "closed", 1),
    ]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for case in cases:
            print(pool.apply(measure_peak_memory, case), flush=True)


def benchmark_rules():
    from mlxtend.frequent_patterns import association_rules

    def measure_case(name, min_count, confidence):
        itemsets = tw.mine(tw.read(get_data_path(name)), min_count=min_count)
        reference_time, frame = time_call(
            association_rules, itemsets.to_pandas(), min_threshold=confidence
        )
        rules = tw.rules(itemsets, min_confidence=confidence)
        assert len(rules) == len(frame)
        rules_time = measure_best_time(
            REPEATS, lambda: tw.rules(itemsets, min_confidence=confidence).lift
        )
        pandas_time = measure_best_time(
            REPEATS, lambda: tw.rules(itemsets, min_confidence=confidence).to_pandas()
        )
        cells = Path(name).stem, f"{len(rules):,}", f"{reference_time:.1f}"
        return cells, (reference_time / rules_time, reference_time / pandas_time)

    # No rule's confidence equals these, since mlxtend rounds such ties either way.
    cases = [
        ("real/groceries.csv", 10, 0.0),
        ("fimi/chess.dat", 2600, 0.900001),
        ("fimi/mushroom.dat", 2200, 0.500001),
        ("fimi/T10I4D100K.dat", 100, 0.500001),
        ("fimi/retail.dat", 15, 0.100001),
    ]
    header = "Data", "Rules", "mlxtend s", "tw.rules", "With to_pandas"
    print_table(header, (measure_case(*case) for case in cases))


if __name__ == "__main__":
    tw.rules(tw.mine([[1, 2]], min_count=1))  # Compile first.
    benchmarks = {
        "targets": lambda: benchmark_speed(load_target_cases()),
        "others": lambda: benchmark_speed(OTHER_CASES),
        "unseen": lambda: benchmark_speed(UNSEEN_CASES),
        "threads": benchmark_threads,
        "ablation": benchmark_ablation,
        "memory": benchmark_memory,
        "rules": benchmark_rules,
    }
    benchmarks[sys.argv[1]]()

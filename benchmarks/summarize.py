"""The size and the time of `summarize`, against the targets for the public files.

python -m benchmarks.summarize exact     also times the C++ HYPER, so it needs g++
python -m benchmarks.summarize limited
python -m benchmarks.summarize fewest    the fewest tiles, and 95% coverage
python -m benchmarks.summarize threads   two threads against one
python -m benchmarks.summarize effort    the cost at three efforts
python -m benchmarks.summarize records   effort 20, on every target that has a record
"""

import math
import sys
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import tilework as tw
from benchmarks.common import get_data_path, load_targets, run_reference_hyper, time_call

RESULT_HEADER = "| Data | Limits | Measure | Tilework | Target | Ratio | Time |"


def run_target(target, effort=1):
    """The target's measure, recounted from the summary's matrices, and the seconds."""
    data, budget = tw.read(get_data_path(target["file"])), target.get("max_false_positives", "0")
    limits = {name: int(target[name]) for name in ("max_tiles", "max_cost") if target.get(name)}
    limits["max_false_positives"] = budget if budget == "auto" else float(budget)
    seconds, summary = time_call(
        tw.summarize, data, **limits, min_rows=1, min_items=1, effort=effort
    )
    cells = summary.row_matrix @ summary.item_matrix
    covered = cells.multiply(data.matrix).nnz
    measure = target.get("measure", "cost")
    assert covered == data.n_ones or measure in ("covered", "errors")
    metrics = {
        "cost": summary.row_matrix.nnz + summary.item_matrix.nnz,
        "covered": covered,
        "false_ratio": round((cells.nnz - covered) / data.n_ones, 4),
        "errors": data.n_ones + cells.nnz - 2 * covered,
    }
    return metrics[measure], seconds


def print_result(target, column, value, seconds):
    """Print a table row, and return the value over its target."""
    ratio, measure = value / float(target[column]), target.get("measure", "cost")
    limits = [
        f"{name}={target[name]}" for name in target if name.startswith("max_") and target[name]
    ]
    misses_target = ratio < 1 if measure == "covered" else ratio > 1
    print(
        f"| {get_data_path(target['file']).stem} | {' '.join(limits)} | {measure} | {value:,} "
        f"| {target[column]} | {ratio:.3f}{' MISSED' * misses_target} | {seconds:.1f} s |",
        flush=True,
    )
    return ratio


def measure_exact():
    print(RESULT_HEADER)
    total_seconds = reference_seconds = 0
    with TemporaryDirectory() as directory:
        for target in load_targets("exact"):
            cost, seconds = run_target(target)
            print_result(target, "default_target", cost, seconds)
            if target["file"].startswith("fimi/"):
                data = tw.read(get_data_path(target["file"]))
                sets = tw.mine(data, "closed", min_count=int(target["hyper_min_count"]))
                total_seconds += seconds
                reference_seconds += run_reference_hyper(directory, target["file"], sets)[0]
    print(
        f"The FIMI files in all: {total_seconds:.1f} s, and {reference_seconds:.1f} s for C++ HYPER"
    )


def measure_limited():
    print(RESULT_HEADER)
    ratios = [
        (target, print_result(target, "baseline", *run_target(target)))
        for target in load_targets("limited")
    ]
    is_dense = ("fimi/mushroom.dat", "fimi/chess.dat", "fimi/connect.dat").__contains__
    costs = [r for target, r in ratios if target["measure"] == "cost" and is_dense(target["file"])]
    false_positive_ratios = [r for target, r in ratios if target["measure"] == "false_ratio"]
    print(f"Geometric mean of cost on the dense files: {geometric_mean(costs):.3f}")
    print(f"Geometric mean of false positives: {geometric_mean(false_positive_ratios):.3f}")


def measure_fewest():
    print("| Data | Published minimum | Tiles | Lower bound | Cost | Seconds |")
    hard = [{"file": f"fimi/{name}.dat"} for name in ("chess", "mushroom", "T10I4D100K", "retail")]
    for target in load_targets("fewest") + hard:
        data = tw.read(get_data_path(target["file"]))
        seconds, summary = time_call(tw.summarize, data, minimize="tiles")
        assert ((summary.row_matrix @ summary.item_matrix) != data.matrix).nnz == 0
        misses_target = len(summary) > int(target.get("tiles", len(summary)))
        print(
            f"| {get_data_path(target['file']).stem} | {target.get('tiles', '')} "
            f"| {len(summary):,}{' MISSED' * misses_target} | {summary.lower_bound:,} "
            f"| {summary.cost:,} | {seconds:.1f} |",
            flush=True,
        )
    print("| At 95% | minimize | First tiles of an exact one | Size | A limit covers | Seconds |")
    for name in "roles/firewall1.dat", "roles/americas_small.dat":
        measure_partial_cover(name, 0.95)


def measure_partial_cover(name, coverage):
    """Against the exact summary's first tiles, and the coverage of a limit at the size found."""
    data = tw.read(get_data_path(name))
    metrics = tw.summarize(data).figures()
    n_first = 1 + int((metrics["added"].cumsum() / data.n_ones < coverage).sum())
    for minimize, prefix in ("cost", metrics["cost"][:n_first].sum()), ("tiles", n_first):
        seconds, summary = time_call(tw.summarize, data, min_coverage=coverage, minimize=minimize)
        size = summary.cost if minimize == "cost" else len(summary)
        dual = tw.summarize(data, **{f"max_{minimize}": size}, min_rows=1, min_items=1)
        print(
            f"| {get_data_path(name).stem} | {minimize} | {prefix:,} | {size:,} "
            f"| {dual.covered / data.n_ones:.2%} | {seconds:.1f} |",
            flush=True,
        )


def measure_threads():
    print("| Speedup of two threads | Exact | 10% false | 20 tiles |")
    ratios = []
    for name in "chess", "bms2", "retail", "T10I4D100K", "connect":
        data = tw.read(get_data_path(f"fimi/{name}.dat"))
        kinds = {}, {"max_false_positives": 0.1}, {"max_tiles": 20}
        times = [[time_call(tw.summarize, data, **k, threads=n)[0] for n in (1, 2)] for k in kinds]
        ratios.append([serial / parallel for serial, parallel in times])
        print(f"| {name} | {' | '.join(f'{ratio:.2f}' for ratio in ratios[-1])} |", flush=True)
    means = map(geometric_mean, zip(*ratios, strict=True))
    print(f"| Geometric mean | {' | '.join(f'{mean:.2f}' for mean in means)} |")


def measure_effort():
    print("| Cost, and seconds | effort=0.3 | effort=1 | effort=3 |")
    for name in "chess", "mushroom", "bms2", "retail", "T10I4D100K":
        data = tw.read(get_data_path(f"fimi/{name}.dat"))
        runs = (time_call(tw.summarize, data, effort=effort) for effort in (0.3, 1, 3))
        print(f"| {name} | {' | '.join(f'{run.cost:,}, {time:.1f}' for time, run in runs)} |")


def measure_records():
    print(RESULT_HEADER)
    for target in load_targets("limited") + load_targets("exact"):
        if target["record"]:
            print_result(target, "record", *run_target(target, effort=20))


if __name__ == "__main__":
    for limits in {"max_false_positives": 0.5}, {"max_tiles": 1, "max_false_positives": math.inf}:
        tw.summarize([[1, 2], [1, 2, 3], [3]], **limits)  # Compile first.
    tw.summarize([[1, 2], [2, 3], [1, 3]], minimize="tiles", min_coverage=0.8)
    globals()[f"measure_{sys.argv[1]}"]()

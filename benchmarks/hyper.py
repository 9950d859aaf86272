"""`tw.hyper` beside the plain C++ HYPER, on the same candidates. Needs g++."""

from statistics import geometric_mean
from tempfile import TemporaryDirectory

import tilework as tw
from benchmarks.common import get_data_path, load_targets, run_reference_hyper, time_call


def main():
    tw.hyper([[1]])
    print("| Data | Candidates | C++ s | Tilework s | Speed | C++ cost | Tilework cost |")
    speedups = []
    with TemporaryDirectory() as directory:
        for target in load_targets("exact"):
            if not target["file"].startswith("fimi/"):
                continue
            data = tw.read(get_data_path(target["file"]))
            sets = tw.mine(data, "closed", min_count=int(target["hyper_min_count"]))
            reference_seconds, reference_cost = run_reference_hyper(directory, target["file"], sets)
            seconds, summary = time_call(tw.hyper, data, sets)
            speedups.append(reference_seconds / seconds)
            print(
                f"| {get_data_path(target['file']).stem} | {len(sets):,} | {reference_seconds:.2f} "
                f"| {seconds:.2f} | {speedups[-1]:.1f}× | {reference_cost:,} | {summary.cost:,} |",
                flush=True,
            )
    print(f"Geometric mean: {geometric_mean(speedups):.1f}×")


if __name__ == "__main__":
    main()

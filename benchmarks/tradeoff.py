"""One `tradeoff` against a `summarize` for each of several numbers of tiles.

python -m benchmarks.tradeoff [FILE ...], such as fimi/chess.dat
"""

import math
import sys

import tilework as tw
from benchmarks.common import get_data_path, time_call

FILES = "fimi/chess.dat", "roles/americas_small.dat", "real/groceries.csv"
LIMITS = 5, 15, 30


def compute_loss(summary, budget):
    false_negatives = summary.data.n_ones - summary.covered
    return false_negatives + (summary.false_positives if budget in ("auto", math.inf) else 0)


def main(names):
    for budget in "auto", math.inf, 0.05:  # Compile.
        tw.tradeoff(tw.datasets.planted_tiles().data, max_tiles=3, max_false_positives=budget)
    gaps = " | ".join(f"Gap at {limit}" for limit in LIMITS)
    print(f"| File | Budget | Seconds | Times one `summarize` | {gaps} | Knee |")
    print("| --- | --- |" + " ---: |" * (3 + len(LIMITS)))
    for name in names:
        data = tw.read(get_data_path(name))
        for budget in "auto", math.inf, 0.05:
            options = {"max_false_positives": budget, "threads": 1}
            seconds, curve = time_call(tw.tradeoff, data, max_tiles=LIMITS[-1], **options)
            gaps = []
            for limit in LIMITS:
                single_seconds, summary = time_call(tw.summarize, data, max_tiles=limit, **options)
                gap = compute_loss(curve.summary(limit), budget) - compute_loss(summary, budget)
                gaps.append(f"{100 * gap / data.n_ones:+.1f}")
            times = f"{seconds:.1f}", f"{seconds / single_seconds:.1f}"
            cells = get_data_path(name).stem, str(budget), *times, *gaps, str(curve.knee or "none")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or FILES)

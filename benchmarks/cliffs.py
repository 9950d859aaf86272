"""Each call on awkward shapes, at two sizes ten times apart. A ratio far above 10 is a cliff.

python -m benchmarks cliffs
"""

import logging

import numpy as np
from scipy import sparse

import tilework as tw
from benchmarks.common import measure_best_time, time_call

ONE_COUNTS = 50_000, 500_000
SEARCH = {"effort": 0.1}


def generate_half_full(one_count):
    return np.random.default_rng(0).random((int((2 * one_count) ** 0.5),) * 2) < 0.5


def generate_heavy_tailed(one_count):
    """Row lengths and item counts both follow Zipf's law."""
    rng, size = np.random.default_rng(0), one_count // 3
    cells = (size ** rng.random((2, one_count))).astype(int) - 1
    return sparse.csr_array((np.ones(one_count), tuple(cells))) > 0


def generate_one_long_row(size):
    rows = np.random.default_rng(0).integers(size, size=(size, 4)).tolist()
    return tw.as_transactions([*rows, list(range(size))])


SHAPES = {
    "identity": sparse.eye_array,
    "all ones": lambda count: np.ones((int(count**0.5),) * 2, bool),
    "staircase": lambda count: np.tri(int((2 * count) ** 0.5), dtype=bool),
    "half full": generate_half_full,
    "heavy tails": generate_heavy_tailed,
}


def list_calls(data):
    summary = tw.summarize(data, max_tiles=10, **SEARCH)
    pairs = tw.mine(data, top=500, min_length=2, max_length=2)
    return {
        "describe": lambda: tw.describe(data),
        "shuffle": data.shuffled,
        "top closed": lambda: tw.mine(data, "closed", top=100),
        "rules": lambda: tw.rules(pairs, significance_level=0.05).recommend_items(data),
        "pairs": lambda: tw.score_pairs(data, top=100),
        "compare": lambda: tw.compare_groups(data, np.arange(len(data)) % 2),
        "discover": lambda: tw.discover_tiles(data, **SEARCH),
        "exact": lambda: repr(tw.summarize(data, **SEARCH)),
        "10% false": lambda: tw.summarize(data, max_false_positives=0.1, **SEARCH),
        "10 tiles": lambda: tw.summarize(data, max_tiles=10, **SEARCH),
        "fewest": lambda: tw.summarize(data, minimize="tiles", **SEARCH),
        "assign": lambda: summary.assign(data),
        "report": summary.to_html,
    }


def main():
    warm_up = list_calls(tw.as_transactions(generate_half_full(500)))
    for call in warm_up.values():
        call()
    print(f"| Seconds at {ONE_COUNTS[1]:,} ones (ratio) | {' | '.join(warm_up)} |")
    for name, generate in SHAPES.items():
        small, large = (list_calls(tw.as_transactions(generate(count))) for count in ONE_COUNTS)
        print(f"| {name} |", end="")
        for key in small:
            before, after = (time_call(calls[key])[0] for calls in (small, large))
            print(f" {after:.2f} ({after / before:.0f}) |", end="", flush=True)
        print()
    seconds = [
        time_call(tw.summarize, np.tri(n, dtype=bool), minimize="tiles")[0] for n in (700, 1400)
    ]
    print(f"Fewest tiles, staircases of 700 and 1,400 rows: {seconds[0]:.1f} s, {seconds[1]:.1f} s")
    short, long = (
        1000 * measure_best_time(5, tw.mine, generate_one_long_row(size), "closed", min_count=1)
        for size in (3000, 30_000)
    )
    print(f"Closed sets with one row of 3,000 and 30,000 items: {short:.1f} ms, {long:.1f} ms")


if __name__ == "__main__":
    logging.getLogger("tilework").setLevel(logging.ERROR)
    main()

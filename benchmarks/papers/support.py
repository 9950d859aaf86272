"""Cost, tiles and time against support: Figures 4 and 5 of the HYPER paper."""

import tilework as tw
from benchmarks.papers.measure import (
    KINDS,
    choose_counts,
    get_metric_columns,
    get_threshold_columns,
    measure_cpu_time,
)

BUDGETS = 0.1, 0.2, 0.4


def run(data, size):
    """As in the paper, HYPER+ starts from all itemsets, and its time has HYPER's but no mining."""
    for count in choose_counts(data, "all", size):
        for kind in KINDS:
            sets = tw.mine(data, kind, min_count=count, threads=1)
            seconds, exact = measure_cpu_time(tw.hyper, data, sets, threads=1)
            record = {"method": "HYPER", **get_threshold_columns(data, sets), "budget": 0.0}
            yield record | get_metric_columns(exact) | {"seconds": seconds}
            if kind != "all" or len(exact) > size.max_merged:
                continue
            for budget in BUDGETS:
                merge_seconds, merged = measure_cpu_time(tw.hyper_plus, exact, budget)
                record = record | {"method": "HYPER+", "budget": budget}
                yield record | get_metric_columns(merged) | {"seconds": seconds + merge_seconds}
    for budget in 0.0, *BUDGETS:
        seconds, summary = measure_cpu_time(
            tw.summarize, data, max_false_positives=budget, effort=size.effort, threads=1
        )
        yield {
            "method": "summarize",
            "budget": budget,
            **get_metric_columns(summary),
            "seconds": seconds,
        }

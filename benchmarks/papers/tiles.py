"""Cost and false positives against the number of tiles: Figure 6 of the HYPER paper."""

import math

import tilework as tw
from benchmarks.papers.measure import (
    KINDS,
    choose_counts,
    get_metric_columns,
    get_threshold_columns,
    mine_within_limit,
)

LIMITS = 200, 100, 50, 20, 10
SEARCH_LIMITS = 200, 50, 10  # Each is a search of its own.
PAPER_SUPPORT = 0.005  # Section 7.2 quotes a figure at this support.


def choose_two_counts(data, size):
    """The lowest count within `size`, and the paper's if it is within too, or a middle one."""

    def can_merge(count):
        sets = mine_within_limit(data, "all", count, size.max_itemsets)
        return sets is not None and len(tw.hyper(data, sets, threads=1)) <= size.max_merged

    quoted = math.ceil(PAPER_SUPPORT * len(data))
    counts = sorted(filter(can_merge, {quoted, *choose_counts(data, "all", size)}))
    if len(counts) <= 2:
        return counts
    return [counts[0], quoted if quoted in counts[1:] else counts[len(counts) // 2]]


def run(data, size):
    for count in choose_two_counts(data, size):
        for kind in KINDS:
            sets = tw.mine(data, kind, min_count=count, threads=1)
            summary = tw.hyper(data, sets, threads=1)
            for k in LIMITS:  # Merging goes on from the limit before.
                summary = tw.hyper_plus(summary, max_tiles=k)
                yield {
                    "method": "HYPER+",
                    **get_threshold_columns(data, sets),
                    "k": k,
                    **get_metric_columns(summary),
                }
    for k in SEARCH_LIMITS:
        summary = tw.summarize(
            data, max_tiles=k, max_false_positives=math.inf, effort=size.effort, threads=1
        )
        yield {"method": "summarize", "k": k, **get_metric_columns(summary)}

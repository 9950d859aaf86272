"""What the experiments share: their sizes, the clock, and the choice of supports."""

import gc
import math
import time
from dataclasses import dataclass

import numpy as np

import tilework as tw

KINDS = "all", "closed", "maximal"


@dataclass(frozen=True)
class ExperimentSize:
    """How much work the experiments do."""

    max_itemsets: int = 100_000  # Supports go no lower than yields this many.
    max_merged: int = 3000  # HYPER+ starts from no more tiles, since it slows sharply.
    points: int = 5  # Supports on a curve.
    effort: float = 1  # Of `summarize`.


def measure_cpu_time(function, *args, **options):
    """The CPU seconds that a call takes, and its result."""
    gc.collect()
    start = time.process_time()
    result = function(*args, **options)
    return time.process_time() - start, result


def mine_within_limit(data, kind, min_count, max_results):
    """The itemsets, or None if there are more than `max_results`."""
    try:
        return tw.mine(data, kind, min_count=min_count, max_results=max_results, threads=1)
    except tw.InputError:
        return None


def mine_at_falling_counts(data, kind, max_results):
    """Falling counts, each with its itemsets, until there are more than `max_results` of those."""
    count = int(data.matrix.sum(axis=0).max())
    while count and (sets := mine_within_limit(data, kind, count, max_results)) is not None:
        yield count, sets
        # Itemsets multiply fastest in dense data, so the steps are short at high supports.
        count -= math.ceil(min(0.15 * count, 0.03 * len(data)))


def choose_counts(data, kind, size):
    """Falling counts that span a thousandfold growth in the itemsets, up to `size.max_itemsets`.

    There are none if even the highest count has too many itemsets.
    """
    sizes = {
        count: len(sets) for count, sets in mine_at_falling_counts(data, kind, size.max_itemsets)
    }
    largest = max(sizes.values(), default=0)
    counts = [count for count, total in sizes.items() if 1000 * total >= largest]
    indices = np.linspace(len(counts) - 1, 0, min(size.points, len(counts))).round().astype(int)
    return [counts[index] for index in reversed(indices)]


def get_threshold_columns(data, sets):
    """The columns that describe mined candidates."""
    return {
        "kind": sets.kind,
        "min_count": sets.min_count,
        "support": sets.min_count / len(data),
        "itemsets": len(sets),
    }


def get_metric_columns(summary):
    """The columns that describe a full cover."""
    return {
        "ones": summary.data.n_ones,
        "tiles": len(summary),
        "cost": summary.cost,
        "false_positives": summary.false_positives,
    }

"""Probing long rows gives the same itemsets as scanning them, with less than quadratic work."""

import numpy as np
import pytest

import tilework as tw
from tests import naive
from tests.mining.hybrid_miner.test_search import REPRESENTATIONS, use_representation
from tests.mining.test_mine import KINDS, to_count_dict
from tilework.mining.hybrid_miner.worker import SearchWorker
from tilework.mining.job import MiningJob
from tilework.mining.preprocessing.root import prepare_root


def generate_rows(n_items, long_ranges):
    """`n_items` random rows of 4 items, and a long row for each of `long_ranges`."""
    short_rows = np.random.default_rng(0).integers(0, n_items, (n_items, 4)).tolist()
    return [frozenset(row) for row in [*short_rows, *long_ranges]]


def intersect_rows(rows):
    """Return {itemset: count} of the closed itemsets, which are the intersections of rows."""
    itemsets = set()
    for row in rows:
        itemsets |= {row, *(row & itemset for itemset in itemsets if not row.isdisjoint(itemset))}
    return {itemset: naive.count_rows(rows, itemset, None) for itemset in itemsets}


@pytest.mark.property
@pytest.mark.parametrize("min_count", [1, 2, 3])
@pytest.mark.parametrize(
    "long_ranges", [[range(600)], [range(500), range(100, 600), range(0, 600, 2), range(500)]]
)
def test_closed_and_maximal_itemsets_agree_with_row_intersections(long_ranges, min_count):
    rows = generate_rows(600, long_ranges)
    closed = {items: count for items, count in intersect_rows(rows).items() if count >= min_count}
    maximal = {
        items: count for items, count in closed.items() if not any(map(items.__lt__, closed))
    }
    for representation in REPRESENTATIONS:
        with use_representation(representation):
            assert to_count_dict(tw.mine(rows, "closed", min_count=min_count)) == closed
            assert to_count_dict(tw.mine(rows, "maximal", min_count=min_count)) == maximal


@pytest.mark.property
@pytest.mark.parametrize("representation", REPRESENTATIONS)
@pytest.mark.parametrize("kind", KINDS)
def test_infrequent_long_row_counts_as_its_intersections(kind, representation):
    rows = generate_rows(600, [range(600)])
    counts = {}
    for row in rows[:-1]:
        for items in naive.mine([row], "all", 1):
            counts[items] = counts.get(items, 1) + 1
    expected = dict(counts)
    for items, count in counts.items():
        for subset in (items - {item} for item in items):
            if kind == "maximal" or (kind == "closed" and counts.get(subset) == count):
                expected.pop(subset, None)
    with use_representation(representation):
        assert to_count_dict(tw.mine(rows, kind, min_count=2)) == expected


def test_work_is_linear_in_the_length_of_a_row_with_all_items():
    n_items = 10_000
    data = tw.as_transactions(generate_rows(n_items, [range(n_items)]))
    job = MiningJob.from_options(data, "closed", min_count=1, threads=1)
    worker = SearchWorker(prepare_root(job), job)
    worker.assign_children(0, n_items)
    # A scan of the long row for each item would be charged 4 * n_items**2.
    worker.resume_search(max_work=n_items**2 // 4)
    assert worker.next_child > n_items // 4


def test_work_is_linear_for_the_single_items_of_a_dense_root():
    n_items = 5000
    data = tw.as_transactions([range(n_items)])
    job = MiningJob.from_options(data, "all", min_count=1, max_length=1, threads=1)
    worker = SearchWorker(prepare_root(job), job)
    worker.assign_children(0, n_items)
    assert worker.resume_search(max_work=100 * n_items)

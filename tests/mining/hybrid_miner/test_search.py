"""The search agrees with independent results, in each representation and on several threads."""

import math
from contextlib import contextmanager
from itertools import product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests import naive, shared
from tests.examples import generate_baskets, small_baskets, tall_baskets
from tests.mining.test_mine import KINDS, to_count_dict
from tilework.mining.hybrid_miner import (
    batches,
    cost_model,
    duplicate_expansion,
    runner,
    state,
    worker,
)

# The bitmap bias, and the density from which the root has bitmaps too.
REPRESENTATIONS = {
    "root bitmaps": (1.0, 0.0),
    "bitmaps": (0.0, math.inf),
    "hybrid": (1.0, math.inf),
    "lists": (math.inf, math.inf),
}


@contextmanager
def use_representation(representation):
    bitmap_bias, min_root_density = REPRESENTATIONS[representation]
    with (
        mock.patch.object(worker, "BITMAP_BIAS", bitmap_bias),
        mock.patch.object(cost_model, "_MIN_ROOT_DENSITY", min_root_density),
    ):
        yield


@pytest.mark.property
@pytest.mark.parametrize("representation", REPRESENTATIONS)
@pytest.mark.parametrize("kind", KINDS)
@given(rows=small_baskets(12, 7) | tall_baskets(), fraction=st.floats(0, 0.6))
def test_agrees_with_naive(kind, representation, rows, fraction):
    min_count = 1 + int(fraction**2 * len(rows))
    with use_representation(representation):
        itemsets = tw.mine(rows, kind, min_count=min_count)
    assert to_count_dict(itemsets) == naive.mine(rows, kind, min_count)


@pytest.mark.property
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("shape", "min_count"),
    [
        ((6000, 16, 0.35, 3), 30),
        ((900, 130, 0.2, 2), 45),  # Compacted, with several words to a row mask.
        ((300, 200, 0.1, 2), 3),
        ((12, 90, 0.5), 7),
        *(((3000, 300, 0.04, 3), min_count) for min_count in (5, 10, 17)),  # Screened.
    ],
)
def test_long_and_wide_bitmaps_agree_with_lists(kind, shape, min_count):
    data = tw.as_transactions(generate_baskets(1, *shape))
    results = []
    for representation in REPRESENTATIONS:
        with use_representation(representation):
            results.append(to_count_dict(tw.mine(data, kind, min_count=min_count)))
    assert len(results[0]) > 100
    assert all(result == results[0] for result in results)


@pytest.mark.property
@pytest.mark.parametrize("representation", REPRESENTATIONS)
@pytest.mark.parametrize("kind", KINDS)
def test_search_resumes_after_full_arrays_and_pauses(kind, representation, monkeypatch):
    rows = generate_baskets(2, 200, 11, 0.5, repeats=3)
    monkeypatch.setattr(state, "_INITIAL_CAPACITY", 16)
    monkeypatch.setattr(worker, "_OUTPUT_ITEMS", 8)
    monkeypatch.setattr(runner, "_SERIAL_WORK", 300)
    monkeypatch.setattr(runner, "_WORK_PER_CALL", 100)
    with use_representation(representation):
        assert to_count_dict(tw.mine(rows, kind, min_count=9)) == naive.mine(rows, kind, 9)


@pytest.mark.property
@pytest.mark.parametrize("itemsets_per_call", [1, 7, 48])
def test_expansion_resumes_within_a_head(itemsets_per_call, monkeypatch):
    """The last itemsets are shorter than their head, and end the arrays."""
    monkeypatch.setattr(batches, "_ITEMSETS_PER_CALL", itemsets_per_call)
    items = np.array([2 * column + (column != 2) for column in range(7)], np.uint32)
    heads = state.Heads(items, np.int32([7]), np.int32([6]), np.int64([9]))
    matrix, counts = batches.expand_batches([batches.ResultBatch.from_heads(0, heads)], 7, 1)
    assert counts.tolist() == [9] * 64
    expected = [cells for cells in product([False, True], repeat=7) if cells[2]]
    assert sorted(map(tuple, matrix.toarray().tolist())) == expected


@shared.requires_data
@pytest.mark.parametrize("target", shared.load_targets("itemsets"))
def test_reference_results_on_one_and_two_threads(target):
    data = shared.read_dataset(target["file"])
    serial, parallel = (
        tw.mine(data, target["kind"], min_count=int(target["min_count"]), threads=threads)
        for threads in (1, 2)
    )
    label_sums = serial.matrix @ np.array([int(label) for label in data.item_labels])
    prime = 1_000_000_007
    checksum = (label_sums**2 % prime * serial.counts % prime).sum() % prime
    names = "itemsets", "sum_of_lengths", "sum_of_counts", "checksum"
    actual = [len(serial), serial.matrix.nnz, serial.counts.sum(), checksum]
    assert actual == [int(target[name]) for name in names]
    assert np.array_equal(serial.counts, parallel.counts)
    assert np.array_equal(serial.matrix.indices, parallel.matrix.indices)


@pytest.mark.property
@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("gap", [8, 4093])
def test_duplicate_items_are_restored(kind, gap, monkeypatch):
    monkeypatch.setattr(duplicate_expansion, "_ITEMS_PER_CHUNK", 40)
    rows = generate_baskets(4, 60, 8, 0.5)

    def triplicate_items(items):
        return frozenset(item + gap * copy for item in items for copy in range(3))

    expected = {triplicate_items(s): count for s, count in naive.mine(rows, kind, 3).items()}
    filler_items = set(range(2 * gap)) - triplicate_items(range(8))
    itemsets = tw.mine([filler_items, *map(triplicate_items, rows)], kind, min_count=3)
    assert to_count_dict(itemsets) == expected
    assert all(list(items) == sorted(items) for items, _ in itemsets)


@pytest.mark.property
@pytest.mark.parametrize("serial_work", [0, 300, 10**6])
def test_threads_skip_tasks_that_fhut_prunes(serial_work, monkeypatch):
    rows = [[*row, *range(100, 130)] for row in generate_baskets(3, 40, 9, 0.4)]
    rows += [[item for item in range(100, 130) if item != omitted] for omitted in range(100, 130)]
    monkeypatch.setattr(runner, "_SERIAL_WORK", serial_work)
    base_itemsets = naive.mine([[item for item in row if item < 100] for row in rows], "maximal", 4)
    expected = {items | set(range(100, 130)): count for items, count in base_itemsets.items()}
    assert to_count_dict(tw.mine(rows, "maximal", min_count=4, threads=2)) == expected

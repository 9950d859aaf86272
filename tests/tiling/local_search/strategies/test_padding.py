"""Tiles that reach `min_rows` or `min_items` only through false positives."""

import math
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import tilework as tw
from tests import naive
from tests.tiling.local_search.limit_checks import check_limits

MATRICES = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=5), fill=st.nothing())
OPTIONS = st.fixed_dictionaries(
    {
        "minimize": st.sampled_from(["cost", "tiles"]),
        "max_tiles": st.sampled_from([1, 2, 3, None]),
        "max_cost": st.sampled_from([None, None, 8, 12]),
        "max_false_positives": st.sampled_from([math.inf, "auto", 0, 0.3, 1, 3]),
        "min_rows": st.integers(1, 4),
        "min_items": st.integers(1, 4),
    }
)


def enumerate_tiles(dense, options):
    """The nonzeros and zeros of every single tile that is within the limits on size."""
    sides = (
        [
            side
            for size in range(options[name], count + 1)
            for side in combinations(range(count), size)
        ]
        for name, count in zip(["min_rows", "min_items"], dense.shape, strict=True)
    )
    for rows, items in product(*sides):
        if len(rows) + len(items) <= (options["max_cost"] or math.inf):
            nonzero_count = dense[np.ix_(rows, items)].sum()
            yield nonzero_count, len(rows) * len(items) - nonzero_count


@pytest.mark.property
@settings(max_examples=150)
@given(dense=MATRICES, options=OPTIONS, min_coverage=st.sampled_from([None, None, 0.6]))
@pytest.mark.slow
def test_a_summary_is_empty_only_if_no_tile_improves_it(dense, options, min_coverage):
    budget = options["max_false_positives"]
    assume(dense.any())
    assume(options["max_tiles"] or options["max_cost"] or budget not in ("auto", math.inf))
    min_coverage = None if budget == "auto" else min_coverage
    summary = tw.summarize(dense, **options, min_coverage=min_coverage, effort=0.1)
    check_limits(summary, [np.flatnonzero(row).tolist() for row in dense], options)
    gains = [
        nonzero_count
        for nonzero_count, zero_count in enumerate_tiles(dense, options)
        if (zero_count < nonzero_count if budget == "auto" else zero_count / dense.sum() <= budget)
    ]
    assert bool(len(summary)) == any(gains)
    if budget == math.inf and dense.sum() in gains:
        assert summary.covered / dense.sum() >= (min_coverage or 1)


@pytest.mark.parametrize("minimize", ["cost", "tiles"])
def test_an_empty_row_completes_a_tile(minimize):
    limits = {"max_tiles": 1, "max_false_positives": math.inf, "min_rows": 3}
    summary = tw.summarize([[1, 1, 0], [1, 0, 1], [0, 0, 0]], minimize=minimize, **limits)
    assert naive.get_tiles(summary) == [({0, 1, 2}, {0, 1, 2})]


@pytest.mark.parametrize("transpose", [False, True])
def test_only_as_many_duplicate_empty_rows_as_needed_are_added(transpose):
    dense = np.zeros((5000, 200), bool)
    dense[:100] = np.random.default_rng(0).random((100, 200)) < 0.2
    limits = {"min_items" if transpose else "min_rows": 103, "max_false_positives": math.inf}
    summary = tw.summarize(dense.T if transpose else dense, max_tiles=4, **limits, effort=0.1)
    assert (summary.covered, summary.false_positives) == (dense.sum(), 103 * 200 - dense.sum())


def test_a_tradeoff_has_padded_tiles():
    dense = np.kron(np.eye(3), np.ones((3, 4))).astype(bool)
    curve = tw.tradeoff(dense, max_tiles=4, min_rows=4, effort=0.1)
    # Each block of 12 nonzeros needs one more row, which adds 4 false positives.
    assert curve.errors.tolist() == [28, 20, 12, 12]
    curve = tw.tradeoff(np.eye(3, 2), max_tiles=2, max_false_positives=math.inf, min_rows=3)
    assert curve.covered.tolist() == [2, 2]

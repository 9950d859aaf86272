import math
from fractions import Fraction
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tests import naive, shared
from tests.examples import FIGURE_1, generate_baskets, parse_baskets, small_baskets, tall_baskets
from tilework.tiling.hyper import hyper_plus


def build_exact_summary(rows):
    return tw.hyper(rows, tw.mine(rows, "closed", min_count=2))


def merge_without_pruning(summary, **options):
    """Return the tiles after merging, before the redundant ones are dropped."""
    with mock.patch.object(hyper_plus, "drop_redundant_tiles", lambda data, tiles: tiles):
        return naive.get_tiles(tw.hyper_plus(summary, **options))


@pytest.mark.property
@given(rows=small_baskets(9, 8))
def test_each_step_adds_the_fewest_false_positives(rows):
    summary = build_exact_summary(rows)
    before = naive.get_tiles(summary)
    for n_tiles in range(len(summary) - 1, 0, -1):
        merges = [((added, -saving), after) for after, saving, added in naive.list_merges(before)]
        best_score = min(score for score, _ in merges)
        before = merge_without_pruning(summary, max_tiles=n_tiles)
        assert (best_score, before) in merges


def enumerate_greedy_results(tiles, budget):
    """Yield the result of Algorithm 4 for every way of breaking ties."""
    merges = [
        ((not added, Fraction(saving, added or 1)), tuple(after), added)
        for after, saving, added in naive.list_merges(tiles)
        if added <= budget and (saving or not added)
    ]
    if not merges:
        yield list(tiles)
    best_score = max((score for score, _, _ in merges), default=None)
    for score, after, added in merges:
        if score == best_score:
            yield from enumerate_greedy_results(after, budget - added)


@pytest.mark.property
@given(rows=small_baskets(7, 6), budget=st.sampled_from([0, 0.125, 0.25, 0.5]))
def test_each_step_saves_most_per_false_positive(rows, budget):
    summary = build_exact_summary(rows)
    results = enumerate_greedy_results(naive.get_tiles(summary), budget * summary.covered)
    assert merge_without_pruning(summary, max_false_positives=budget) in results


@pytest.mark.property
@given(
    rows=tall_baskets(60, 14),
    budget=st.sampled_from([0, 0.1, 0.28, 1, math.inf]),
    max_tiles=st.none() | st.integers(1, 6),
    pairs=st.sampled_from([1, 10, math.inf]),
)
def test_all_nonzeros_are_covered_within_the_budget(rows, budget, max_tiles, pairs):
    initial = build_exact_summary(rows)
    summary = tw.hyper_plus(initial, budget, max_tiles=max_tiles, pairs=pairs)
    tiles = naive.check_metrics(summary, rows)
    assert summary.covered == len(naive.get_nonzeros(rows))
    assert summary.false_positives / max(summary.covered, 1) <= budget
    assert summary.cost <= initial.cost
    assert not naive.has_redundant_tile(tiles, rows)
    if budget == math.inf and max_tiles:
        assert len(summary) <= max_tiles


def test_the_budget_is_inclusive():
    rows = parse_baskets("ab " * 7 + "a " * 7 + "c d e f")  # 25 nonzeros; a merge adds 7 cells.
    assert tw.hyper_plus(tw.hyper(rows), 0.28).false_positives == 7
    assert tw.hyper_plus(tw.hyper(rows), 0.279).false_positives == 0


def test_exact_merges_need_no_budget():
    assert tw.hyper_plus(tw.hyper(parse_baskets("abc abc abc")), 0).cost == 6


def test_the_seed_determines_the_sample():
    initial = build_exact_summary(generate_baskets(1, 80, 20, 0.3))
    first, repeated, other = (
        naive.get_tiles(tw.hyper_plus(initial, max_tiles=8, pairs=6, seed=seed))
        for seed in (1, 1, 2)
    )
    assert first == repeated != other


@shared.requires_data
def test_false_positives_are_within_the_result_of_section_7_2():
    data = shared.read_dataset("fimi/T10I4D100K.dat")
    initial = tw.hyper(data, tw.mine(data, "maximal", min_support=0.005))
    summary = tw.hyper_plus(initial, max_tiles=200)
    assert (len(summary), summary.covered) == (200, data.n_ones)
    assert summary.false_positives / data.n_ones <= 2.97


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({}, "max_false_positives"),
        ({"max_false_positives": -0.1}, "max_false_positives"),
        ({"max_false_positives": math.nan}, "max_false_positives"),
        ({"max_tiles": 0}, "max_tiles"),
        ({"max_tiles": 1, "pairs": 0}, "pairs"),
        ({"max_tiles": 1, "seed": -1}, "seed"),
    ],
)
def test_invalid_options_are_named_in_the_error(options, parameter):
    with pytest.raises(tw.InputError, match=parameter):
        tw.hyper_plus(build_exact_summary(FIGURE_1), **options)


def test_an_initial_summary_over_the_budget_is_rejected():
    with pytest.raises(tw.InputError, match="already has 8 false positives") as caught:
        tw.hyper_plus(tw.hyper_plus(build_exact_summary(FIGURE_1), max_tiles=1), 0.1)
    assert (caught.value.parameter, caught.value.value) == ("max_false_positives", 0.1)


def test_a_budget_that_prevents_max_tiles_is_reported(caplog):
    assert len(tw.hyper_plus(build_exact_summary(FIGURE_1), 0, max_tiles=1)) == 2
    assert "`max_tiles` was not reached: merging stopped at 2 tiles" in caplog.text

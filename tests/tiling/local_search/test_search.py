import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilework as tw
from tests import naive
from tests.examples import FIGURE_1, generate_baskets, parse_baskets, small_baskets, tall_baskets
from tests.tiling.local_search.limit_checks import check_limits, limits


@pytest.mark.property
@settings(max_examples=150)
@given(rows=small_baskets(9, 7) | tall_baskets(90, 12), options=limits(), seed=st.integers(0, 9))
@pytest.mark.slow
def test_no_limit_is_exceeded_and_no_tile_is_redundant(rows, options, seed):
    summary = tw.summarize(rows, **options, seed=seed, effort=0.2)
    tiles = check_limits(summary, rows, options)
    assert not naive.has_redundant_tile(tiles, rows)
    nonzeros, seen = naive.get_nonzeros(rows), set()
    for index, tile in enumerate(summary):
        assert tile.added == max(len(naive.get_cells([t]) & nonzeros - seen) for t in tiles[index:])
        seen |= naive.get_cells([tiles[index]])
    if options["max_false_positives"] == "auto":
        errors = len(naive.get_cells(tiles) ^ nonzeros)
        for n in range(len(tiles)):
            assert len(naive.get_cells(tiles[:n] + tiles[n + 1 :]) ^ nonzeros) > errors


@pytest.mark.property
@given(rows=small_baskets(9, 7) | tall_baskets(90, 70), budget=st.sampled_from([0, 0, 0.2]))
def test_full_cover_beats_a_tile_for_each_row_or_item(rows, budget):
    summary = tw.summarize(rows, max_false_positives=budget, effort=0.02)
    nonzeros = naive.get_nonzeros(rows)
    cells = naive.get_cells(check_limits(summary, rows, {"max_false_positives": budget}))
    assert nonzeros <= cells
    assert summary.cost <= len(nonzeros) + min(
        len({cell[axis] for cell in nonzeros}) for axis in (0, 1)
    )


@pytest.mark.property
@given(rows=small_baskets(9, 7) | tall_baskets(90, 12), max_tiles=st.integers(1, 5))
def test_an_infinite_budget_covers_everything(rows, max_tiles):
    summary = tw.summarize(rows, max_tiles=max_tiles, max_false_positives=math.inf, effort=0.1)
    assert summary.covered == len(naive.get_nonzeros(rows))


def test_figure_1_of_the_hyper_paper():
    assert tw.summarize(FIGURE_1).cost == naive.find_min_exact_cost(FIGURE_1) == 16


@pytest.mark.parametrize("side", [2, 3, 10, 37])
def test_a_cost_limit_cuts_a_square_from_equal_rows(side):
    summary = tw.summarize([range(100)] * 100, max_cost=2 * side)
    assert (len(summary), summary.covered) == (1, side * side)


def test_limits_that_do_not_bind_keep_the_minimum_cost():
    rows = generate_baskets(4, 14, 8, 0.5)
    exact = tw.summarize(rows)
    for options in {"max_tiles": 100}, {"max_cost": 10**6}:
        for budget in 0, "auto", math.inf:
            relaxed = tw.summarize(
                rows, **options, max_false_positives=budget, min_rows=1, min_items=1
            )
            assert (relaxed.covered, relaxed.false_positives) == (exact.covered, 0)
            assert relaxed.cost <= exact.cost + 1


def test_a_tile_limit_excludes_singletons_by_default():
    rows = parse_baskets("a a a a a a bc bc")
    assert tw.summarize(rows, max_tiles=1)[0].items == ("b", "c")
    assert tw.summarize(rows, max_tiles=1, min_items=1)[0].items == ("a",)


@pytest.mark.parametrize(
    "options", [{}, {"max_false_positives": 0.1}, {"max_tiles": 5}, {"max_cost": 900}]
)
def test_threads_do_not_change_the_result(options):
    data = tw.as_transactions(generate_baskets(1, 3000, 30, 0.4))
    serial, parallel = (tw.summarize(data, **options, effort=0.1, threads=n) for n in (1, 2))
    assert list(serial) == list(parallel)


def test_the_seed_changes_the_search():
    rows = generate_baskets(1, 300, 30, 0.4)
    assert list(tw.summarize(rows, effort=0.02)) != list(tw.summarize(rows, effort=0.02, seed=1))


@pytest.mark.parametrize("options", [{}, {"max_tiles": 3, "max_false_positives": math.inf}])
def test_an_interrupt_returns_the_incumbent(options):
    rows, reported_metrics = generate_baskets(1, 60, 12, 0.4), []

    def interrupt_search(fraction, best):
        reported_metrics.append(best)
        if len(reported_metrics) == 8:
            raise KeyboardInterrupt

    with pytest.raises(tw.Interrupted) as caught:
        tw.summarize(rows, **options, progress=interrupt_search)
    summary = caught.value.summary
    check_limits(summary, rows, options)
    assert summary.covered == len(naive.get_nonzeros(rows))
    assert summary.cost <= reported_metrics[-1].cost
    assert "Cut short" in repr(summary)


@pytest.mark.parametrize("rows", [[], [[], []]])
@pytest.mark.parametrize("options", [{}, {"max_tiles": 2, "max_false_positives": "auto"}])
def test_no_nonzeros_give_an_empty_summary(rows, options):
    assert len(tw.summarize(rows, **options)) == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("max_tiles", value) for value in (0, -1, math.nan, 2.5)),
        *(("max_cost", value) for value in (0, -1, math.nan, 3)),
        *(("max_false_positives", value) for value in (-1, math.nan, "some", "auto", math.inf)),
        *(("effort", value) for value in (0, -1, math.nan, math.inf)),
        ("min_rows", 0),
        ("min_items", -1),
        ("seed", -1),
        ("threads", 0),
    ],
)
def test_an_invalid_option_is_named(name, value):
    with pytest.raises(tw.InputError, match=f"`{name}`") as caught:
        tw.summarize(FIGURE_1, **{name: value})
    assert caught.value.parameter == name
    assert caught.value.value is value


@pytest.mark.parametrize("options", [{"max_tiles": 20}, {"max_cost": 2000}])
def test_a_search_with_limits_has_an_incumbent_early(options):
    def stop_early(fraction, best):
        if fraction > 0.02:
            raise KeyboardInterrupt

    data = tw.datasets.skewed_baskets(10_000, 300)
    with pytest.raises(tw.Interrupted) as interruption:
        tw.summarize(data, **options, effort=5, progress=stop_early)
    assert interruption.value.summary.covered > 1000

"""The fewest tiles and `min_coverage`, against integer programs and the published minima."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp

import tilework as tw
from tests import naive, shared
from tests.examples import generate_baskets, parse_baskets, small_baskets, tall_baskets
from tests.tiling.local_search.limit_checks import check_limits, limits
from tilework.sklearn import Tiling
from tilework.tiling.biclique_cover import integer_program


def count_required_nonzeros(rows, coverage):
    n_ones = len(naive.get_nonzeros(rows))
    return next(n for n in range(n_ones + 1) if not n_ones or n / n_ones >= coverage)


def solve_optimum(rows, coverage=1, minimize="tiles"):
    """An integer program over the tiles, their rows, and the covered nonzeros."""
    nonzeros = sorted(naive.get_nonzeros(rows))
    if not nonzeros:
        return 0
    itemsets = list(naive.mine(rows, "closed" if minimize == "tiles" else "all", 1))
    assignments = [
        (row, s) for row, items in enumerate(rows) for s in itemsets if set(s) <= set(items)
    ]
    is_cost = minimize == "cost"
    if not is_cost:
        covers = np.array(
            [[i in s and set(s) <= set(rows[r]) for s in itemsets] for r, i in nonzeros]
        )
        costs, constraints = [1] * len(itemsets), []
    else:
        covers = [
            [0] * len(itemsets) + [r == row and i in s for row, s in assignments]
            for r, i in nonzeros
        ]
        uses_itemset = [[t == s for t in itemsets] for _, s in assignments]
        minus_identity = -np.eye(len(assignments), len(assignments) + len(nonzeros))
        costs = [len(s) for s in itemsets] + [1] * len(assignments)
        constraints = [LinearConstraint(np.hstack([uses_itemset, minus_identity]), lb=0)]
    constraints += [
        LinearConstraint(np.hstack([covers, -np.eye(len(nonzeros))]), lb=0),
        LinearConstraint(
            [0] * len(costs) + [1] * len(nonzeros), lb=count_required_nonzeros(rows, coverage)
        ),
    ]
    result = milp(
        costs + [0] * len(nonzeros), constraints=constraints, integrality=1, bounds=(0, 1)
    )
    return round(result.fun)


def build_crown_graph(n):
    return [[item for item in range(n) if item != row] for row in range(n)]


@pytest.mark.property
@settings(max_examples=80)
@given(rows=small_baskets(9, 7) | tall_baskets(90, 6))
def test_the_fewest_tiles_are_found_and_proved(rows):
    summary = tw.summarize(rows, minimize="tiles", effort=0.05)
    assert naive.get_cells(naive.check_metrics(summary, rows)) == naive.get_nonzeros(rows)
    assert len(summary) == summary.lower_bound == solve_optimum(rows)


@pytest.mark.property
@pytest.mark.parametrize("max_tiles", [3, 20_000])
@pytest.mark.parametrize("seed", range(6))
def test_the_bound_holds_however_many_tiles_can_be_listed(seed, max_tiles, monkeypatch):
    monkeypatch.setattr(integer_program, "_MAX_TILES", max_tiles)
    rows = generate_baskets(seed, 11, 10, 0.7)
    summary = tw.summarize(rows, minimize="tiles", effort=0.1)
    assert summary.lower_bound <= solve_optimum(rows) <= len(summary) <= 10
    assert ("optimal" in repr(summary)) == (summary.lower_bound == len(summary))


@pytest.mark.parametrize(("n", "min_tiles"), [(3, 3), (6, 4), (10, 5)])
def test_crowns_match_sperners_theorem(n, min_tiles):
    summary = tw.summarize(build_crown_graph(n), minimize="tiles", effort=0.3)
    assert summary.lower_bound <= len(summary) == min_tiles


@pytest.mark.parametrize("effort", [1e-6, 0.05])
def test_hard_data_gets_an_exact_cover_and_a_bound(effort):
    summary = tw.summarize(generate_baskets(0, 300, 60, 0.5), minimize="tiles", effort=effort)
    assert (summary.covered, summary.false_positives) == (summary.data.n_ones, 0)
    assert summary.lower_bound <= len(summary) <= 60


@pytest.mark.property
@settings(max_examples=100)
@given(
    rows=small_baskets(9, 7) | tall_baskets(40, 6),
    options=limits() | st.fixed_dictionaries({"max_false_positives": st.sampled_from([0, 0.2])}),
    minimize=st.sampled_from(["cost", "tiles"]),
    coverage=st.sampled_from([None, 0.01, 0.5, 0.9]),
)
@pytest.mark.slow
def test_every_combination_keeps_its_limits(rows, options, minimize, coverage):
    coverage = None if options["max_false_positives"] == "auto" else coverage
    summary = tw.summarize(rows, **options, minimize=minimize, min_coverage=coverage, effort=0.02)
    assert not naive.has_redundant_tile(check_limits(summary, rows, options), rows)
    if len(options) == 1:
        assert summary.covered >= count_required_nonzeros(rows, coverage or 1)
    if minimize == "tiles":
        reached = min(coverage or 1, summary.covered / max(summary.data.n_ones, 1))
        assert summary.lower_bound <= len(summary)
        assert summary.false_positives or summary.lower_bound <= solve_optimum(rows, reached)


@pytest.mark.parametrize("minimize", ["cost", "tiles"])
@pytest.mark.slow
def test_a_partial_cover_is_close_to_the_optimum(minimize):
    gaps = []
    for seed in range(12):
        rows, coverage = generate_baskets(seed, 7, 6, 0.55), [0.5, 0.7, 0.9][seed % 3]
        summary = tw.summarize(rows, minimize=minimize, min_coverage=coverage, effort=0.5)
        assert summary.covered >= count_required_nonzeros(rows, coverage)
        size = summary.cost if minimize == "cost" else len(summary)
        gaps.append(size - solve_optimum(rows, coverage, minimize))
    assert 0 == min(gaps) <= sum(gaps) <= 1


@pytest.mark.parametrize("minimize", ["cost", "tiles"])
def test_relaxing_a_limit_is_never_worse(minimize):
    data = tw.as_transactions(generate_baskets(2, 60, 14, 0.4))

    def find_size(**options):
        summary = tw.summarize(data, minimize=minimize, effort=0.03, **options)
        return summary.cost if minimize == "cost" else len(summary)

    both = find_size(min_coverage=0.8, max_false_positives=0.2)
    assert both <= find_size(min_coverage=0.8) < find_size()
    assert both <= find_size(max_false_positives=0.2) < find_size()
    exact = tw.summarize(data, effort=0.03).figures()
    n_first = 1 + (exact["added"].cumsum() / data.n_ones < 0.8).sum()
    prefix = exact["cost"][:n_first].sum() if minimize == "cost" else n_first
    assert find_size(min_coverage=0.8) <= prefix


def test_a_coverage_that_is_exactly_met_suffices():
    rows = [[item] for item in range(25)]  # 0.28 × 25 is just over 7.
    summary = tw.summarize(rows, minimize="tiles", min_coverage=0.28, effort=0.05)
    assert len(summary) == summary.lower_bound == 7


def test_duplicate_rows_are_separated_where_that_is_cheaper():
    assert tw.summarize([range(40)] * 40, min_coverage=0.25, effort=0.1).cost == 40


def test_limits_that_prevent_the_coverage_are_reported(caplog):
    summary = tw.summarize(parse_baskets("ab ab cd cd"), min_coverage=0.9, max_tiles=1, effort=0.1)
    assert summary.covered == 4
    assert "`min_coverage` was not reached" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"minimize": "rows"},
        *({"min_coverage": coverage} for coverage in (0, -1, 95, math.nan, "most")),
        {"min_coverage": 0.9, "max_tiles": 3, "max_false_positives": "auto"},
    ],
)
def test_an_invalid_option_is_named(options):
    with pytest.raises(tw.InputError, match=f"`{next(iter(options))}`"):
        tw.summarize([[1]], **options)


def test_threads_do_not_change_the_result():
    data = tw.as_transactions(generate_baskets(1, 2000, 30, 0.4))
    options = {"minimize": "tiles", "min_coverage": 0.9, "effort": 0.02}
    assert list(tw.summarize(data, **options, threads=1)) == list(tw.summarize(data, **options))


@pytest.mark.parametrize("n_reports", [1, 5, 40])
def test_an_interrupt_returns_a_cover_and_a_bound(n_reports):
    rows, fractions = generate_baskets(1, 11, 10, 0.7), []

    def interrupt_search(fraction, best):
        fractions.append(fraction)
        if len(fractions) == n_reports:
            raise KeyboardInterrupt

    with pytest.raises(tw.Interrupted) as caught:
        tw.summarize(rows, minimize="tiles", progress=interrupt_search)
    summary = caught.value.summary
    assert naive.get_cells(naive.get_tiles(summary)) == naive.get_nonzeros(rows)
    assert summary.lower_bound <= solve_optimum(rows)
    assert fractions == sorted(fractions)


def test_the_bound_is_saved_and_not_inherited(tmp_path):
    summary = tw.summarize(build_crown_graph(6), minimize="tiles", effort=0.1)
    summary.save(tmp_path / "s.json")
    assert tw.load(tmp_path / "s.json").lower_bound == 4
    assert tw.hyper_plus(summary, max_tiles=2).lower_bound is None
    assert tw.summarize(build_crown_graph(6), effort=0.1).lower_bound is None


def test_the_estimator_takes_both_options():
    assert Tiling(minimize="tiles", effort=0.1).fit(1 - np.eye(6)).n_components_ == 4
    assert Tiling(min_coverage=0.5, effort=0.1).fit(np.eye(6)).n_components_ == 3


@shared.requires_data
@pytest.mark.parametrize("target", shared.load_targets("fewest"))
def test_published_minima(target):
    data = shared.read_dataset(target["file"])
    summary = tw.summarize(data, minimize="tiles", effort=0.2)
    assert ((summary.row_matrix @ summary.item_matrix) != data.matrix).nnz == 0
    assert len(summary) == summary.lower_bound == int(target["tiles"])

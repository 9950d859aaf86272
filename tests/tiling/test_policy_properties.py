"""Every constraint holds in every combination, and tiny problems are solved optimally."""

import math
from itertools import chain, combinations

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import tilework as tw
from tests.tiling.naive_policy import check_policy, check_rows, draw_data, draw_policy

pytestmark = pytest.mark.property


def draw_limits(rng):
    options = {
        "max_tiles": int(rng.integers(2, 7)),
        "max_cost": int(rng.integers(10, 60)),
        "min_rows": int(rng.integers(1, 3)),
        "min_items": int(rng.integers(1, 3)),
        "minimize": "tiles",
        "min_coverage": 0.8,
        "tile_cost": 1.5,
    }
    limits = {name: value for name, value in options.items() if rng.random() < 0.25}
    special = [math.inf, "auto"] if limits.keys() & {"max_tiles", "max_cost"} else []
    budgets = [0, 0.1, 0.5, *special[: 2 - ("min_coverage" in limits)]]
    return limits | {"max_false_positives": budgets[rng.integers(len(budgets))]}


def run_or_refuse(function, data, options):
    """A refusal must name two of the options."""
    try:
        return function(data, **options)
    except tw.InputError as error:
        message = str(error)
    assert sum(f"`{name}`" in message for name in options) >= 2, message
    return None


def check_other_uses(summary, policy, rng, path):
    summary.save(path)
    loaded = tw.load(path)
    assert repr(loaded) == repr(summary)
    assert (loaded.data.unknown_matrix != summary.data.unknown_matrix).nnz == 0
    shape = 12, summary.data.shape[1]
    new_data = tw.as_transactions(
        np.ma.array(rng.random(shape) < 0.7, mask=rng.random(shape) < 0.1)
    )
    for budget in None, "auto", math.inf:
        assigned = loaded.assign(new_data, max_false_positives=budget)
        totals = check_rows(new_data, assigned.row_matrix, assigned.item_matrix, policy)
        assert (assigned.covered, assigned.false_positives) == totals
        assert len(assigned.extra()) == totals[1]


@pytest.mark.parametrize("seed", range(70))
def test_summarize_meets_random_constraints(seed, tmp_path):
    rng = np.random.default_rng(seed)
    data = draw_data(rng)
    policy, limits = draw_policy(rng, data), draw_limits(rng)
    if (summary := run_or_refuse(tw.summarize, data, policy | limits | {"effort": 0.1})) is None:
        return
    check_policy(summary, policy)
    assert len(summary) <= limits.get("max_tiles", math.inf)
    assert summary.cost <= limits.get("max_cost", math.inf)
    assert all(len(tile.rows) >= limits.get("min_rows", 0) for tile in summary)
    assert all(len(tile.items) >= limits.get("min_items", 0) for tile in summary)
    if limits["max_false_positives"] != "auto":
        assert summary.false_positives / max(data.n_ones, 1) <= limits["max_false_positives"]
    if not limits.keys() & {"max_tiles", "max_cost", "min_rows", "min_items", "min_coverage"}:
        assert summary.covered == data.n_ones
    assert (summary.lower_bound or 0) <= len(summary)
    assert len(summary.extra()) == summary.errors_by_row()[1].sum() == summary.false_positives
    check_other_uses(summary, policy, rng, tmp_path / "summary.json")


@pytest.mark.parametrize("seed", range(25))
def test_discovery_meets_random_constraints(seed, tmp_path):
    rng = np.random.default_rng(seed)
    data = draw_data(rng, 400, 24)
    policy, max_tiles = draw_policy(rng, data), int(rng.integers(2, 9))
    summary = run_or_refuse(tw.discover_tiles, data, policy | {"max_tiles": max_tiles})
    if summary is not None:
        check_policy(summary, policy)
        assert len(summary) <= max_tiles
        assert (summary.assign(data).row_matrix != summary.row_matrix).nnz == 0
        check_other_uses(summary, policy, rng, tmp_path / "summary.json")


def solve_exact_cover(data, policy, row_cost, tile_cost):
    """The optimum over all itemsets, or `None`. Variables: each tile, then each assignment."""
    ones, n_items = data.matrix.toarray(), data.shape[1]
    allowed = ones | data.unknown_matrix.toarray()
    forbidden = [*policy.get("protected_items", []), *chain(*policy.get("conflicts", []))]
    allowed[:, forbidden] = ones[:, forbidden]
    itemsets = [
        list(items)
        for size in range(1, policy.get("max_items", n_items) + 1)
        for items in combinations(range(n_items), size)
        if not any(set(items) >= set(each) for each in policy.get("conflicts", []))
    ]
    pairs = [
        (row, tile)
        for tile, items in enumerate(itemsets)
        for row in np.flatnonzero(allowed[:, items].all(axis=1))
    ]
    padding, unit = [0] * len(itemsets), np.eye(len(itemsets) + len(pairs))
    covers = [
        padding + [r == row and item in itemsets[t] for r, t in pairs]
        for row, item in np.argwhere(ones)
    ]
    loads = [padding + [r == row for r, _ in pairs] for row in range(len(ones))]
    links = [unit[tile] - unit[len(itemsets) + index] for index, (_, tile) in enumerate(pairs)]
    result = milp(
        [tile_cost + row_cost * len(items) for items in itemsets] + [row_cost] * len(pairs),
        constraints=[
            LinearConstraint(covers, lb=1),
            LinearConstraint(loads, ub=policy.get("max_tiles_per_row", np.inf)),
            LinearConstraint(links, lb=0),
        ],
        integrality=np.ones(len(unit)),
        bounds=Bounds(0, 1),
    )
    return round(result.fun) if result.success else None


def draw_tiny_problem(seed):
    rng = np.random.default_rng(seed)
    cells = np.ma.array(rng.random((6, 5)) < 0.6, mask=rng.random((6, 5)) < rng.choice([0, 0.15]))
    policy = draw_policy(rng, data := tw.as_transactions(cells))
    return data, {k: v for k, v in policy.items() if k not in ("common_support", "fixed_tiles")}


@pytest.mark.parametrize("seed", range(25))
def test_the_fewest_tiles_equal_the_optimum(seed):
    data, policy = draw_tiny_problem(seed)
    summary = run_or_refuse(tw.summarize, data, policy | {"minimize": "tiles", "effort": 0.3})
    optimum = solve_exact_cover(data, policy, 0, 1)
    assert (summary and len(summary)) == optimum
    assert summary is None or summary.lower_bound <= optimum


@pytest.mark.parametrize("tile_cost", [0, 1, 4])
def test_the_cost_is_near_the_optimum(tile_cost):
    ratios = []
    for seed in range(20):
        data, policy = draw_tiny_problem(seed)
        if optimum := solve_exact_cover(data, policy, 1, tile_cost):
            summary = tw.summarize(data, **policy, tile_cost=tile_cost)
            ratios.append((summary.cost + tile_cost * len(summary)) / optimum)
    assert min(ratios) == 1
    assert np.mean(ratios) < 1.02


@pytest.mark.interpreted
@pytest.mark.parametrize(
    "limits", [{"minimize": "tiles"}, {"max_false_positives": 0.3}, {"max_tiles": 3}]
)
def test_all_constraints_hold_at_once(limits):
    data = draw_data(np.random.default_rng(3), 10, 8)
    policy = {"max_tiles_per_row": 3, "max_items": 3, "protected_items": [0], "conflicts": [[1, 2]]}
    check_policy(tw.summarize(data, **policy, **limits, effort=0.02), policy)

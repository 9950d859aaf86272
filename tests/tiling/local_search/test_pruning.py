"""Marginal values and pruning on the reduced matrix, against recounts with sets."""

import numpy as np
import pytest

import tilework as tw
from tests import naive
from tests.examples import generate_baskets
from tilework.tiling.local_search.context import RunOptions, create_context
from tilework.tiling.local_search.operators import apply_merge, measure_solution
from tilework.tiling.local_search.pruning import compute_marginal_values, prune_to_cost_limit
from tilework.tiling.local_search.search import build_greedy_cover
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.objective import ObjectiveWeights

pytestmark = [pytest.mark.property, pytest.mark.parametrize("seed", range(4))]
WEIGHTS = ObjectiveWeights(cost=0.5, false_positive=2.0, false_negative=3.0)


def build_inexact_cover(seed, limits):
    data = tw.as_transactions(generate_baskets(seed, 12, 8, 0.5, repeats=2))
    context = create_context(data, limits, 10**9, RunOptions(1, seed, 1), lambda _: None)
    tiles = apply_merge(context, build_greedy_cover(context), 0.1, max_added=12)
    return set(zip(*data.matrix.nonzero(), strict=True)), context, tiles


def convert_to_sets(tiles):
    sides = (map(set, np.split(side.indices, side.offsets[1:-1])) for side in tiles)
    return list(zip(*sides, strict=True))


def compute_value(tiles, nonzeros):
    cells = naive.get_cells(tiles)
    return np.dot(
        WEIGHTS, [naive.compute_cost(tiles), len(cells - nonzeros), len(nonzeros - cells)]
    )


def test_a_marginal_value_is_the_loss_from_removing_that_tile(seed):
    nonzeros, context, tiles = build_inexact_cover(seed, Limits.from_options())
    sets = convert_to_sets(context.problem.matrix.expand(tiles))
    assert naive.get_cells(sets) > nonzeros
    values = [compute_value(sets[:k] + sets[k + 1 :], nonzeros) for k in range(len(sets))]
    expected = np.array(values) - compute_value(sets, nonzeros)
    assert compute_marginal_values(context, tiles, WEIGHTS) == pytest.approx(expected)


def test_pruning_gives_the_incumbent_a_part_within_max_cost(seed):
    limits = Limits.from_options(max_cost=20, max_false_positives=np.inf)
    nonzeros, context, tiles = build_inexact_cover(seed, limits)
    prune_to_cost_limit(context, measure_solution(context, tiles), WEIGHTS)
    pruned = convert_to_sets(context.expand_best_tiles())
    cells = naive.get_cells(pruned)
    assert cells < naive.get_cells(convert_to_sets(context.problem.matrix.expand(tiles)))
    metrics = len(pruned), naive.compute_cost(pruned), len(cells & nonzeros), len(cells - nonzeros)
    assert context.best.metrics == metrics
    assert 0 < context.best.metrics.cost <= 20

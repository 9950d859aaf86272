import numpy as np
import pytest

from tests.tiling.local_search.moves import naive_moves as naive
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves.merge import merge_tiles

pytestmark = [pytest.mark.interpreted, pytest.mark.property]


def run_merge(instance, tiles, false_positive_weight, budget):
    encoded = naive.encode_tiles(tiles)
    result, _ = merge_tiles(
        instance.matrix, instance.constraints, encoded, false_positive_weight, budget, instance.seed
    )
    return naive.decode_tiles(result)


def compare_covers(instance, before, after):
    """Return the cost saved and the cells newly covered. No covered cell may be lost."""
    cells_before, cells_after = naive.get_covered_cells(before), naive.get_covered_cells(after)
    assert cells_before <= cells_after
    return instance.compute_cost(before) - instance.compute_cost(after), cells_after - cells_before


@pytest.mark.parametrize("budget", [0, 6, UNLIMITED])
@pytest.mark.parametrize("false_positive_weight", [0.125, 1.0])
def test_merges_are_profitable_and_within_budget(axis, false_positive_weight, budget):
    for instance in naive.generate_instances(axis):
        before = instance.draw_tiles(8)
        after = run_merge(instance, before, false_positive_weight, budget)
        saving, new_cells = compare_covers(instance, before, after)
        assert instance.count_cells(new_cells) <= min(budget, saving / false_positive_weight)


@pytest.mark.parametrize("false_positive_weight", [0.125, 1.0])
def test_pair_merges_if_and_only_if_profitable_and_within_budget(axis, false_positive_weight):
    outcomes = set()
    for instance in naive.generate_instances(axis, n_instances=18):
        pair = instance.draw_tiles(2)
        merged = [naive.merge_pair(*pair)]
        saving, new_cells = compare_covers(instance, pair, merged)
        n_new_cells = instance.count_cells(new_cells)
        is_profitable = saving > 0 and saving >= false_positive_weight * n_new_cells
        after = run_merge(instance, pair, false_positive_weight, n_new_cells)
        assert after == (merged if is_profitable else pair)
        if n_new_cells:
            assert run_merge(instance, pair, false_positive_weight, n_new_cells - 1) == pair
        outcomes.add(is_profitable)
    assert outcomes == {False, True}


def test_cells_covered_by_a_third_tile_are_not_charged(axis):
    instance = naive.Instance(np.eye(6, dtype=bool), axis)
    first, second, third = (
        naive.Tile(frozenset(majors), frozenset(minors))
        for majors, minors in [({0, 1}, {0, 1}), ({0, 1, 2}, {0}), ({2, 3}, {1, 4})]
    )
    after = run_merge(instance, [first, second, third], 1.0, 0)
    assert set(after) == {naive.merge_pair(first, second), third}


@pytest.mark.parametrize("budget", [0, 1])
def test_zero_of_a_major_in_very_many_tiles_is_charged(axis, budget):
    # Major 0 is in 121 tiles, and the pair's only new cell is its zero at minor 1.
    instance = naive.Instance(np.eye(122, dtype=bool), axis)
    pair = [
        naive.Tile(frozenset([0, 1]), frozenset([0])),
        naive.Tile(frozenset([1]), frozenset([0, 1])),
    ]
    others = [naive.Tile(frozenset([0, index]), frozenset([index])) for index in range(2, 122)]
    after = run_merge(instance, pair + others, 2.0, budget)
    assert set(after) == {*others, *([naive.merge_pair(*pair)] if budget else pair)}

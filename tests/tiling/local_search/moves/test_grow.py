import math

import numpy as np
import pytest

from tests.tiling.local_search.moves import naive_moves as naive
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves.grow import GrowParameters, grow_tiles
from tilework.tiling.model.objective import PROHIBITIVE, ObjectiveWeights

pytestmark = [pytest.mark.interpreted, pytest.mark.property]

NO_LIMITS = GrowParameters(UNLIMITED, UNLIMITED, max_seeds=3, noise=1.0, max_work=math.inf)
EXACT_TILES = ObjectiveWeights(0.125, PROHIBITIVE, 1.0)
OBJECTIVES = [EXACT_TILES, ObjectiveWeights(0.25, 0.5, 1.0), ObjectiveWeights(1.25, 0.5, 1.0)]


def run_grow(instance, tiles, objective_weights, parameters):
    encoded = naive.encode_tiles(tiles)
    result, _ = grow_tiles(
        instance.matrix, instance.constraints, encoded, objective_weights, parameters, instance.seed
    )
    return naive.decode_tiles(result)


def list_profitable_majors(instance, minors, uncovered, objective_weights):
    """Return the majors that raise the value of a tile with `minors`."""

    def compute_value(majors):
        tile = naive.Tile(majors, minors)
        return naive.compute_tile_value(instance, tile, uncovered, objective_weights)

    return {major for major in instance.majors if compute_value({major}) > compute_value(set())}


@pytest.mark.parametrize("min_sizes", [(1, 1), (4, 3)])
@pytest.mark.parametrize("objective_weights", OBJECTIVES)
def test_grown_tiles_have_positive_value_and_min_sizes(axis, objective_weights, min_sizes):
    n_grown = 0
    for instance in naive.generate_instances(axis, min_sizes=min_sizes):
        existing = instance.draw_tiles(1)
        uncovered = instance.nonzeros - naive.get_covered_cells(existing)
        for tile in run_grow(instance, existing, objective_weights, NO_LIMITS):
            assert naive.compute_tile_value(instance, tile, uncovered, objective_weights) > 0
            assert instance.has_min_sizes(tile)
            uncovered -= naive.get_covered_cells([tile])
            n_grown += 1
    assert n_grown


@pytest.mark.parametrize("objective_weights", OBJECTIVES)
def test_grown_tile_has_exactly_the_profitable_majors_of_its_seed(axis, objective_weights):
    for instance in naive.generate_instances(axis):
        uncovered = set(instance.nonzeros)
        for tile in run_grow(instance, [], objective_weights, NO_LIMITS):
            profitable = list_profitable_majors(instance, tile.minors, uncovered, objective_weights)
            assert tile.majors in [
                {major for major in profitable if (major, seed_minor) in instance.nonzeros}
                for seed_minor in tile.minors
            ]
            uncovered -= naive.get_covered_cells([tile])


def test_exact_tiles_cover_all_nonzeros_if_one_cell_outweighs_its_cost(axis):
    for instance in naive.generate_instances(axis):
        grown = run_grow(instance, [], EXACT_TILES, NO_LIMITS)
        assert naive.get_covered_cells(grown) == instance.nonzeros


def test_limits_truncate_the_sequence_of_tiles(axis):
    for instance in naive.generate_instances(axis, n_instances=3):
        expected = run_grow(instance, [], EXACT_TILES, NO_LIMITS)[:2]
        first_cost, total_cost = (
            instance.compute_cost(expected[:1]),
            instance.compute_cost(expected),
        )
        for limit in {"max_tiles": 2}, {"max_cost": first_cost + 1}, {"max_cost": total_cost}:
            assert run_grow(instance, [], EXACT_TILES, NO_LIMITS._replace(**limit)) == expected
        assert run_grow(instance, [], EXACT_TILES, NO_LIMITS._replace(max_work=0.0)) == expected[:1]


def test_first_tile_is_the_most_valuable_block(axis):
    # Each block has a private diagonal, so that its rows and items are not merged as duplicates.
    labels = np.repeat(range(3), [3, 6, 4])
    blocks, identity = labels[:, None] == labels, np.eye(len(labels), dtype=bool)
    instance = naive.Instance(np.block([[blocks, identity], [identity, 0 * identity]]), axis)
    parameters = NO_LIMITS._replace(max_tiles=1, noise=0.0)
    (tile,) = run_grow(instance, [], EXACT_TILES, parameters)
    assert (len(tile.majors), len(tile.minors)) == (6, 6)
    assert naive.get_covered_cells([tile]) <= instance.nonzeros

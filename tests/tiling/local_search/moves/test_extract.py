import itertools
from collections import Counter

import numpy as np
import pytest

from tests.tiling.local_search.moves import naive_moves as naive
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves.extract import ExtractParameters, extract_tiles, parallel

pytestmark = [pytest.mark.interpreted, pytest.mark.property]

GREEDY = ExtractParameters(temperature=0.0, lookahead_bonus=0.0, max_new_tiles=UNLIMITED)


@pytest.fixture(params=[None, 2], ids=["serial", "parallel"])
def threads(request, monkeypatch):
    # So that a step has many tiles, whose batches conflict, and each is a chunk of its own.
    monkeypatch.setattr(parallel, "_STEP_FRACTION", 1)
    monkeypatch.setattr(parallel, "_MIN_CHUNK_MAJORS", 1)
    return request.param


def run_extract(instance, tiles, parameters, threads=None):
    problem, tiles = (instance.matrix, instance.constraints), naive.encode_tiles(tiles)
    result, _ = extract_tiles(*problem, tiles, parameters, instance.seed, threads=threads)
    return naive.decode_tiles(result)


@pytest.mark.parametrize("min_sizes", [(1, 1), (3, 2)])
@pytest.mark.parametrize("parameters", [GREEDY, ExtractParameters(5.0, 1.0, UNLIMITED)])
def test_extract_preserves_covered_cells_and_min_sizes(axis, parameters, min_sizes, threads):
    for instance in naive.generate_instances(axis, min_sizes=min_sizes):
        before = instance.draw_tiles(8)
        after = run_extract(instance, before, parameters, threads)
        assert naive.get_covered_cells(after) == naive.get_covered_cells(before)
        assert all(map(instance.has_min_sizes, after))


@pytest.mark.parametrize("min_sizes", [(1, 1), (3, 2)])
def test_greedy_extract_never_raises_cost_and_converges_to_a_local_optimum(
    axis, min_sizes, threads
):
    # One call is not enough: an extraction can make a pair profitable after it has left the queue.
    for instance in naive.generate_instances(axis, min_sizes=min_sizes):
        tiles = instance.draw_tiles(8)
        while (after := run_extract(instance, tiles, GREEDY, threads)) != tiles:
            assert instance.compute_cost(after) <= instance.compute_cost(tiles)
            tiles = after
        assert all(saving < 0 for saving in naive.list_extraction_savings(instance, tiles))


def test_first_extraction_has_the_highest_saving(axis):
    # The savings are small integers, so the noise that breaks ties cannot reorder them.
    for instance in naive.generate_instances(axis):
        before = instance.draw_tiles(8)
        after = run_extract(instance, before, GREEDY._replace(max_new_tiles=1))
        expected = max([0, *naive.list_extraction_savings(instance, before)])
        assert instance.compute_cost(before) - instance.compute_cost(after) == expected


@pytest.mark.parametrize(("temperature", "lookahead_bonus"), [(1e6, 0.0), (0.0, 1e6)])
def test_temperature_and_lookahead_admit_an_unprofitable_pair(axis, temperature, lookahead_bonus):
    instance = naive.Instance(np.eye(8, dtype=bool), axis)
    pair = [
        naive.Tile(frozenset(range(5)), frozenset(range(4))),
        naive.Tile(frozenset(range(1, 6)), frozenset(range(4, 8))),
    ]
    assert run_extract(instance, pair, GREEDY) == pair
    after = run_extract(instance, pair, ExtractParameters(temperature, lookahead_bonus, 1))
    assert after == naive.extract_pair(*pair)


def test_batches_from_large_tiles_cover_each_nonzero_once(axis, threads):
    # Every pair of 20 minors shares one major, so a tile loses one major of 19 at a time.
    pairs = list(itertools.combinations(range(20), 2))
    dense = np.array([[minor in pair for minor in range(20)] for pair in pairs]).repeat(3, axis=0)
    instance = naive.Instance(dense.T if axis else dense, axis)
    after = run_extract(instance, instance.build_singleton_tiles(), GREEDY, threads)
    cover_counts = Counter(cell for tile in after for cell in itertools.product(*tile))
    assert cover_counts == Counter(instance.nonzeros)
    assert all(saving < 0 for saving in naive.list_extraction_savings(instance, after))

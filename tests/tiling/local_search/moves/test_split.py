import numpy as np
import pytest

from tests.tiling.local_search.moves import naive_moves as naive
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves.split import split_tiles
from tilework.tiling.model.objective import ObjectiveWeights

pytestmark = [pytest.mark.interpreted, pytest.mark.property]

COSTLY_FALSE_POSITIVES = ObjectiveWeights(1.0, 1e6, 1.0)


def run_split(instance, tiles, objective_weights, max_splits):
    encoded = naive.encode_tiles(tiles)
    result, _ = split_tiles(
        instance.matrix, instance.constraints, encoded, objective_weights, max_splits, instance.seed
    )
    return naive.decode_tiles(result)


def list_splits(instance, tile):
    """Return (remaining tile, new tile) for each pivot that keeps the minimum sizes."""
    splits = []
    for pivot in tile.minors:
        kept = frozenset(major for major in tile.majors if (major, pivot) in instance.nonzeros)
        new_tile = naive.Tile(tile.majors - kept, tile.minors - {pivot})
        splits.append((naive.Tile(kept, tile.minors), new_tile))
    return [split for split in splits if all(map(instance.has_min_sizes, split))]


@pytest.mark.parametrize("min_sizes", [(1, 1), (3, 2)])
@pytest.mark.parametrize("max_splits", [1, UNLIMITED])
def test_each_changed_tile_is_split_on_a_valid_pivot(axis, max_splits, min_sizes):
    n_splits = 0
    for instance in naive.generate_instances(axis, min_sizes=min_sizes):
        before = instance.draw_tiles(6)
        after = run_split(instance, before, COSTLY_FALSE_POSITIVES, max_splits)
        new_tiles = after[len(before) :]
        assert len(new_tiles) <= max_splits
        n_splits += len(new_tiles)
        for original, remaining in zip(before, after, strict=False):
            if remaining != original:
                splits = list_splits(instance, original)
                matches = [tile for tile in new_tiles if (remaining, tile) in splits]
                assert matches
                new_tiles.remove(matches[0])
        assert not new_tiles
        removed_cells = naive.get_covered_cells(before) - naive.get_covered_cells(after)
        assert not removed_cells & instance.nonzeros
    assert n_splits


def test_split_requires_false_positives_to_outweigh_cost(axis):
    # Every minor is a valid pivot of this tile, and three quarters of its cells are zeros.
    instance = naive.Instance(np.eye(4, dtype=bool), axis)
    tile = naive.Tile(frozenset(range(4)), frozenset(range(4)))
    after = run_split(instance, [tile], COSTLY_FALSE_POSITIVES, 1)
    assert tuple(after) in list_splits(instance, tile)
    assert run_split(instance, [tile], ObjectiveWeights(1e6, 1.0, 1.0), 1) == [tile]

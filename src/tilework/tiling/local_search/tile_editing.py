"""Build and tidy lists of tiles. Nothing here counts as work."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.oriented_matrix import OrientedMatrix, OrientedTiles
from tilework.tiling.model.problem import Problem
from tilework.tiling.model.reduced_matrix import (
    ITEMS,
    ROWS,
    orient_tiles,
    restore_orientation,
)
from tilework.tiling.model.solution import NO_TILES
from tilework.tiling.model.tiles import Tiles


def build_singleton_cover(problem: Problem, axis: int) -> Tiles:
    """An exact cover, with a tile for each nonempty minor of `axis`, or for each part of one."""
    by_minor = problem.matrix.orientations[1 - axis].get_required()
    minors = np.flatnonzero(by_minor.get_lengths())
    majors = RaggedArray(np.r_[0, by_minor.offsets[minors + 1]], by_minor.indices)  # Not a copy.
    tiles = restore_orientation(axis, OrientedTiles(majors, RaggedArray.from_singletons(minors)))
    return problem.restrictions.split_inadmissible(tiles)


def build_initial_cover(problem: Problem) -> Tiles:
    """The singleton cover to start from. With `max_tiles_per_row`, each row has its own tiles."""
    return build_singleton_cover(
        problem, ITEMS if problem.policy.has_row_limit else problem.main_axis
    )


def separate_protected_items(problem: Problem, tiles: Tiles) -> tuple[Tiles, Tiles]:
    """Return the tiles without such items, and an exact tile for each of them."""
    if not (protected := problem.restrictions.policy.ungainable_items):
        return tiles, NO_TILES
    singletons = build_singleton_cover(problem, ROWS)
    others = consolidate_tiles(problem, Tiles(tiles.rows, tiles.items.drop_columns(protected)))
    return others, singletons.take(np.flatnonzero(np.isin(singletons.items.indices, protected)))


def clear_majors(axis: int, tiles: Tiles) -> Tiles:
    """The tiles with only their minors, so that tiles from a sample can be assigned anew."""
    minors = orient_tiles(axis, tiles).minors
    return restore_orientation(axis, OrientedTiles(RaggedArray.empty(tiles.count()), minors))


def add_missing_singletons(matrix: OrientedMatrix, tiles: OrientedTiles) -> OrientedTiles:
    """Append a tile with no majors for each nonempty minor that has no tile of its own."""
    is_missing, minors = matrix.by_minor.get_lengths() > 0, tiles.minors
    is_missing[minors.indices[minors.offsets[:-1][minors.get_lengths() == 1]]] = False
    singletons = RaggedArray.from_singletons(np.flatnonzero(is_missing))
    no_majors = RaggedArray.empty(len(singletons.indices))
    return OrientedTiles(tiles.majors.concatenate(no_majors), minors.concatenate(singletons))


def consolidate_tiles(problem: Problem, tiles: Tiles) -> Tiles:
    """Drop empty tiles, and merge those with the same rows or the same items."""
    areas = tiles.rows.get_lengths() * tiles.items.get_lengths()
    if not areas.all():
        tiles = tiles.take(np.flatnonzero(areas))
    for axis in ROWS, ITEMS:
        majors, minors = orient_tiles(axis, tiles)
        representatives, groups = minors.group_equal()
        if len(representatives) < len(groups):
            n_majors = len(problem.matrix.get_weights(axis))
            union = majors.merge_lists(groups, len(representatives), n_majors)
            merged = OrientedTiles(union, minors.take(representatives))
            tiles = _keep_admissible(problem, tiles, restore_orientation(axis, merged), groups)
    return tiles


def _keep_admissible(problem: Problem, tiles: Tiles, merged: Tiles, groups: Array) -> Tiles:
    """`merged`, with each inadmissible tile replaced by its group of `tiles`."""
    if not problem.policy.limits_itemsets:
        return merged
    is_undone = problem.restrictions.find_inadmissible(merged.items)
    kept = merged.take(np.flatnonzero(~is_undone))
    return kept.concatenate(tiles.take(np.flatnonzero(is_undone[groups])))


def free_row_slots(problem: Problem, tiles: Tiles, rng: np.random.Generator) -> Tiles:
    """Remove about one assignment from every second row that can take no further tile."""
    rows, restrictions = tiles.rows.indices, problem.restrictions
    is_full = restrictions.count_free_slots(tiles)[rows] <= 0
    is_removed = is_full & (2 * rng.random(len(rows)) * restrictions.capacities[rows] < 1)
    return Tiles(tiles.rows.select_entries(~is_removed), tiles.items)


def repair_undersized(
    tiles: OrientedTiles, previous_majors: RaggedArray, weights: Array, min_size: int
) -> OrientedTiles:
    """Give each nonempty tile below `min_size` just enough of its previous majors back.

    Return `tiles` itself if none is undersized.
    """
    if min_size == 1:
        return tiles
    sizes, n_majors = tiles.majors.sum_weights(weights), len(weights)
    deficits = np.where(sizes > 0, min_size - sizes, 0)
    if deficits.max(initial=0) <= 0:
        return tiles
    previous_tiles, tile_indices = (
        previous_majors.get_list_indices(),
        tiles.majors.get_list_indices(),
    )
    is_removed = ~np.isin(
        previous_tiles * n_majors + previous_majors.indices,
        tile_indices * n_majors + tiles.majors.indices,
    )
    removed = previous_majors.select_entries(is_removed & (deficits[previous_tiles] > 0))
    is_needed = removed.sum_weights_before(weights) < deficits[removed.get_list_indices()]
    restored = removed.select_entries(is_needed)
    majors = build_from_coordinates(
        np.r_[tile_indices, restored.get_list_indices()],
        np.r_[tiles.majors.indices, restored.indices],
        (len(sizes), n_majors),
    )
    return OrientedTiles(RaggedArray.from_matrix(majors), tiles.minors)

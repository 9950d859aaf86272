"""The neighborhood search for the fewest false positives among covers of all nonzeros."""

from collections.abc import Iterator

import numpy as np

from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.local_search.operators import (
    apply_reassign,
    apply_split,
    measure_assignments,
    measure_solution,
    merge_to_tile_limit,
    reassign_both_axes,
)
from tilework.tiling.local_search.strategies.neighborhood_parameters import FULL_COVER
from tilework.tiling.local_search.strategies.neighborhood_search import LargeNeighborhoodSearch
from tilework.tiling.model.objective import PROHIBITIVE, ObjectiveWeights
from tilework.tiling.model.oriented_matrix import OrientedTiles
from tilework.tiling.model.reduced_matrix import ITEMS, ROWS, orient_tiles, restore_orientation
from tilework.tiling.model.solution import NO_TILES, Solution
from tilework.tiling.model.tiles import Tiles


class FullCoverSearch(LargeNeighborhoodSearch):
    """Tiles are added by splitting or growing, and removed by merging, which keeps the coverage.

    Moves reach further if they may leave nonzeros out, so each neighbor is built at a finite
    false-negative weight and then completed.
    """

    _cost_target_ratio = FULL_COVER.cost_target_ratio

    def _draw_move_weights(self) -> ObjectiveWeights:
        context = self._context
        ratio = context.best.metrics.false_positives / self._problem.nonzero_count
        factor = 2 ** context.rng.uniform(*FULL_COVER.log2_relaxed_weight)
        return self.weights._replace(false_negative=(1 + ratio) * factor)

    def _construct_greedily(self, deadline: float) -> Iterator[Solution]:
        yield self._grow_to_limit(NO_TILES, self._draw_move_weights())

    def _reduce_cover(self, cover: Tiles, is_past_deadline: bool) -> Solution | None:
        is_near = cover.count() <= FULL_COVER.max_merge_ratio * self._constraints.max_tiles
        is_skipped = is_past_deadline and (self._problem.is_large or not is_near)
        if is_skipped or cover.count() > FULL_COVER.max_merged_tiles:
            return None
        tiles = merge_to_tile_limit(self._context, cover)
        return self._repair_tiles(tiles, self._problem.main_axis, self.weights)

    def _adapt_tile_count(self, tiles: Tiles) -> Iterator[Solution]:
        context, max_tiles = self._context, self._constraints.max_tiles
        if tiles.count() > max_tiles:
            tiles = merge_to_tile_limit(context, tiles)
        yield measure_solution(context, tiles)
        if free_slots := max_tiles - tiles.count():
            for axis in ROWS, ITEMS:
                split = apply_split(context, axis, tiles, self.weights, free_slots)
                yield self._repair_tiles(split, axis, self.weights)

    def _add_then_remove(
        self, tiles: Tiles, weights: ObjectiveWeights, added_count: int
    ) -> Solution:
        axis = self._context.draw_axis()
        tiles = apply_split(self._context, axis, tiles, self.weights, added_count)
        return self._repair_tiles(tiles, axis, weights)

    def _repair_tiles(self, tiles: Tiles, last_axis: int, weights: ObjectiveWeights) -> Solution:
        context = self._context
        solution = reassign_both_axes(context, 1 - last_axis, tiles, weights)
        if weights.false_negative < PROHIBITIVE:
            solution = self._complete_cover(solution, 1 - last_axis, weights)
        if solution.metrics.n_tiles <= self._constraints.max_tiles:
            return solution
        tiles = merge_to_tile_limit(context, solution.tiles)
        return reassign_both_axes(context, last_axis, tiles, self.weights)

    def _complete_cover(self, solution: Solution, axis: int, weights: ObjectiveWeights) -> Solution:
        """Reassign at a rising false-negative weight, until every nonzero is covered."""
        context = self._context
        for factor in FULL_COVER.repair_factors:
            if context.budget.spent > context.budget.total:
                break
            raised_weights = weights._replace(false_negative=factor * weights.false_negative)
            solution, axis = apply_reassign(context, axis, solution.tiles, raised_weights), 1 - axis
        weights = weights._replace(false_negative=PROHIBITIVE)
        tiles = solution.tiles if solution.metrics.n_tiles else context.best.tiles
        tiles, metrics = apply_reassign(context, axis, tiles, weights)
        if metrics.covered < self._problem.nonzero_count:
            tiles = self._assign_incomplete_majors(tiles, axis)
        return reassign_both_axes(context, 1 - axis, tiles, weights)

    def _assign_incomplete_majors(self, tiles: Tiles, axis: int) -> Tiles:
        """Add the majors with false negatives to the narrowest tile, for their minors to join."""
        matrix = self._problem.matrix.orientations[axis]
        majors, minors = orient_tiles(axis, tiles)
        covered_counts = measure_assignments(self._context, axis, tiles)[1].totals[:, 0]
        is_incomplete = covered_counts < matrix.count_required()
        order = np.argsort(-minors.sum_weights(matrix.minor_weights), kind="stable")
        narrowest = np.union1d(majors.take(order[-1:]).indices, np.flatnonzero(is_incomplete))
        majors = majors.take(order[:-1]).concatenate(RaggedArray.from_list(narrowest))
        return restore_orientation(axis, OrientedTiles(majors, minors.take(order)))

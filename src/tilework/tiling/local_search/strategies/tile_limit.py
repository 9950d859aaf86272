"""The neighborhood search for the maximum coverage, or the fewest errors, with `max_tiles`."""

from collections.abc import Iterator

from tilework.tiling.local_search.operators import apply_grow, measure_solution, reassign_both_axes
from tilework.tiling.local_search.pruning import prune_to_tile_limit
from tilework.tiling.local_search.strategies.neighborhood_parameters import (
    CONSTRUCTION,
    NEIGHBORHOOD,
)
from tilework.tiling.local_search.strategies.neighborhood_search import LargeNeighborhoodSearch
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.solution import NO_TILES, Solution
from tilework.tiling.model.tiles import Tiles


class TileLimitSearch(LargeNeighborhoodSearch):
    """Tiles are added by growing, and removed by least marginal value."""

    def _construct_greedily(self, deadline: float) -> Iterator[Solution]:
        context, axis = self._context, self._problem.main_axis
        yield self._grow_to_limit(NO_TILES, self.weights)
        counted_tiles = min(self._constraints.max_tiles, CONSTRUCTION.max_counted_tiles)
        tall_count = 1 + counted_tiles * CONSTRUCTION.tall_tiles_per_ten // 10
        for fraction in CONSTRUCTION.major_fractions:
            if context.budget.spent < deadline / CONSTRUCTION.tall_work_divisor:
                parameters = self._get_grow_parameters(tall_count, noise=0.0)
                tiles = apply_grow(context, axis, NO_TILES, self.weights, parameters, fraction)
                yield self._grow_to_limit(tiles, self.weights)

    def _reduce_cover(self, cover: Tiles, is_past_deadline: bool) -> Solution | None:
        if is_past_deadline:
            return None
        tiles = prune_to_tile_limit(self._context, cover, self.weights)
        return self._grow_to_limit(tiles, self.weights)

    def _adapt_tile_count(self, tiles: Tiles) -> Iterator[Solution]:
        tiles = prune_to_tile_limit(self._context, tiles, self.weights)
        yield measure_solution(self._context, tiles)
        if tiles.count() < self._constraints.max_tiles:
            yield self._grow_to_limit(tiles, self.weights)

    def _add_then_remove(
        self, tiles: Tiles, weights: ObjectiveWeights, added_count: int
    ) -> Solution | None:
        if tiles.count() < self._constraints.max_tiles:
            return None
        return self._grow_to_limit(tiles, weights, added_count, NEIGHBORHOOD.noise)

    def _repair_tiles(self, tiles: Tiles, last_axis: int, weights: ObjectiveWeights) -> Solution:
        context = self._context
        solution = reassign_both_axes(context, 1 - last_axis, tiles, weights)
        if solution.metrics.n_tiles <= self._constraints.max_tiles:
            return solution
        tiles = prune_to_tile_limit(context, self._expand_tiles(solution.tiles), weights)
        return reassign_both_axes(context, 1 - last_axis, tiles, weights)

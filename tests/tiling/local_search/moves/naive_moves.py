"""Tiny weighted matrices, and the quantities that the moves optimize, computed with Python sets."""

import itertools
import random
from typing import NamedTuple

import numpy as np
import scipy.sparse

from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.validation import UNLIMITED
from tilework.tiling.model.constraints import OrientedConstraints
from tilework.tiling.model.oriented_matrix import OrientedTiles
from tilework.tiling.model.policy import NO_POLICY
from tilework.tiling.model.reduced_matrix import reduce_matrix


class Tile(NamedTuple):
    majors: frozenset
    minors: frozenset


class Instance:
    """A reduced matrix in one orientation. A cell is a pair (major, minor)."""

    def __init__(self, dense, axis, seed=0, min_sizes=(1, 1)):
        data = Transactions(scipy.sparse.csr_array(dense))
        self.matrix = reduce_matrix(data, NO_POLICY, UNLIMITED).orientations[axis]
        self.constraints = OrientedConstraints(min_sizes[axis], min_sizes[1 - axis])
        self.seed, self.random = seed, random.Random(seed)
        self.major_weights = self.matrix.major_weights.tolist()
        self.minor_weights = self.matrix.minor_weights.tolist()
        self.majors = np.flatnonzero(self.major_weights).tolist()  # Without the padding.
        self.minors = np.flatnonzero(self.minor_weights).tolist()
        self.minors_by_major = decode_sets(self.matrix.by_major)
        self.nonzeros = {
            (major, minor) for major in self.majors for minor in self.minors_by_major[major]
        }

    def __repr__(self):
        return f"Instance(seed={self.seed})"

    def count_majors(self, majors):
        return sum(self.major_weights[major] for major in majors)

    def count_minors(self, minors):
        return sum(self.minor_weights[minor] for minor in minors)

    def count_cells(self, cells):
        return sum(self.major_weights[major] * self.minor_weights[minor] for major, minor in cells)

    def compute_cost(self, tiles):
        return sum(
            self.count_majors(majors) + self.count_minors(minors) for majors, minors in tiles
        )

    def has_min_sizes(self, tile):
        return (
            self.count_majors(tile.majors) >= self.constraints.min_major_size
            and self.count_minors(tile.minors) >= self.constraints.min_minor_size
        )

    def draw_tiles(self, n_tiles, max_majors=6, max_minors=4):
        """Draw tiles with the minimum sizes. They overlap, and contain zeros."""
        tiles = []
        while len(tiles) < n_tiles:
            majors = self._draw_subset(self.majors, max_majors)
            tile = Tile(majors, self._draw_subset(self.minors, max_minors))
            if self.has_min_sizes(tile):
                tiles.append(tile)
        return tiles

    def build_singleton_tiles(self):
        """Return the exact cover that has one tile for each nonempty minor."""
        by_minor = enumerate(decode_sets(self.matrix.by_minor))
        return [Tile(majors, frozenset([minor])) for minor, majors in by_minor if majors]

    def _draw_subset(self, population, max_length):
        length = self.random.randint(1, min(max_length, len(population)))
        return frozenset(self.random.sample(population, length))


def generate_instances(axis, n_instances=6, min_sizes=(1, 1)):
    """Yield random matrices. Most have duplicate rows and items, hence bitsets of several words."""
    for seed in range(n_instances):
        rng = np.random.default_rng(seed)
        dense = rng.random((9, 8)) < rng.uniform(0.3, 0.7)
        for dimension, length in enumerate(dense.shape):
            dense = dense.repeat(rng.integers(1, 2 + seed % 3, length), dimension)
        yield Instance(dense, axis, seed, min_sizes)


def decode_sets(lists):
    bounds = itertools.pairwise(lists.offsets.tolist())
    return [frozenset(lists.indices[start:end].tolist()) for start, end in bounds]


def encode_sets(sets):
    indices = [index for members in sets for index in sorted(members)]
    return RaggedArray(np.cumsum([0, *map(len, sets)]), np.array(indices, np.uint32))


def encode_tiles(tiles):
    majors, minors = [tile.majors for tile in tiles], [tile.minors for tile in tiles]
    return OrientedTiles(encode_sets(majors), encode_sets(minors))


def decode_tiles(oriented):
    """Convert a move's result to `Tile`s, and check that its lists are strictly ascending."""
    tiles = list(itertools.starmap(Tile, zip(*map(decode_sets, oriented), strict=True)))
    for actual, expected in zip(oriented, encode_tiles(tiles), strict=True):
        assert actual.indices.tolist() == expected.indices.tolist()
    return tiles


def get_covered_cells(tiles):
    return {cell for tile in tiles for cell in itertools.product(*tile)}


def unite_minors(tiles):
    return frozenset().union(*(tile.minors for tile in tiles))


def merge_pair(first, second):
    return Tile(first.majors | second.majors, first.minors | second.minors)


def extract_pair(first, second):
    """Return the nonempty tiles that replace the pair after an extraction."""
    shared = first.majors & second.majors
    tiles = [Tile(tile.majors - shared, tile.minors) for tile in (first, second)]
    return [tile for tile in [*tiles, Tile(shared, first.minors | second.minors)] if tile.majors]


def list_extraction_savings(instance, tiles):
    """Return the cost saved by each possible extraction that keeps the minimum sizes."""
    return [
        instance.compute_cost(pair) - instance.compute_cost(extract_pair(*pair))
        for pair in itertools.combinations(tiles, 2)
        if pair[0].majors & pair[1].majors and all(map(instance.has_min_sizes, extract_pair(*pair)))
    ]


def compute_tile_value(instance, tile, uncovered, objective_weights):
    """Return the value of a grown tile, where `uncovered` is the set of false negatives."""
    cells = get_covered_cells([tile])
    return (
        objective_weights.false_negative * instance.count_cells(cells & uncovered)
        - objective_weights.false_positive * instance.count_cells(cells - instance.nonzeros)
        - objective_weights.cost * instance.compute_cost([tile])
    )


class SetCoverProblem:
    """One major's choice among `tiles` in one pass. A choice is a set of tile indices."""

    def __init__(self, instance, major, tiles, objective_weights, parameters):
        self.instance, self.tiles, self.objective_weights = instance, tiles, objective_weights
        self.nonzeros = instance.minors_by_major[major]
        self.assignment_costs = []
        for index, tile in enumerate(tiles):
            share = parameters.cost_shares[index] if tile.majors - {major} else 1.0
            major_size = instance.count_majors(tile.majors | {major})
            shared_cost = share * instance.count_minors(tile.minors) / major_size
            cost = parameters.assignment_costs[index] + shared_cost
            self.assignment_costs.append(objective_weights.cost * cost)

    def compute_objective(self, choice):
        covered = unite_minors(self.tiles[index] for index in choice)
        n_false_positives = self.instance.count_minors(covered - self.nonzeros)
        n_false_negatives = self.instance.count_minors(self.nonzeros - covered)
        return (
            sum(self.assignment_costs[index] for index in choice)
            + self.objective_weights.false_positive * n_false_positives
            + self.objective_weights.false_negative * n_false_negatives
        )

    def compute_optimum(self):
        """Return the minimum objective over all subsets of the tiles."""
        indices = range(len(self.tiles))
        return min(
            self.compute_objective(choice)
            for length in range(len(indices) + 1)
            for choice in itertools.combinations(indices, length)
        )


def get_choice(tiles, major):
    return {index for index, tile in enumerate(tiles) if major in tile.majors}

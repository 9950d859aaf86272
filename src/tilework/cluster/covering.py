"""The workers' tasks in a cluster summary: all partitions choose from one list of candidates."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from tilework.api.summarize import summarize
from tilework.core.arrays import Array, Matrix, to_canonical_matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.assignment.row_cover import build_unweighted_matrix
from tilework.tiling.local_search.moves.candidates import PassParameters, index_candidates
from tilework.tiling.local_search.moves.reassign import COUNT, IMPROVE, choose_tiles
from tilework.tiling.local_search.reassign_parameters import ReassignParameters, choose_key_count
from tilework.tiling.model.coverage import measure_coverage
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.oriented_matrix import OrientedTiles
from tilework.tiling.model.tiles import Tiles

_MAX_PAIRED_TILES = 40  # A row with more tiles is left out of the pair counts.
_MAX_PAIRS = 1_000_000
_PAIR_CHUNK_COUNT = 8  # The product that counts pairs takes several times their memory.

# How the items outside the sample's tiles are covered.
Completion = Literal["singletons", "least_used_tile"]


class Candidates(NamedTuple):
    """The tiles of the next pass."""

    items: Matrix  # Tiles × items.
    usage: Array  # Each tile's rows in all partitions. For a new tile, an estimate.
    new_indices: Array  # For each tile of the previous pass, its index here.
    item_counts: Array


class SampleTiles(NamedTuple):
    items: Matrix  # Tiles × items.
    assignments: list[Matrix]  # For each partition, its sampled rows × tiles.


class PassSettings(NamedTuple):
    weights: ObjectiveWeights
    reassign: ReassignParameters
    seed: tuple[int, int]  # The user's seed and the pass index.
    only_counts: bool  # Whether rows keep their tiles.
    covers_all: bool  # Whether every nonzero must be covered.


class PartitionResult(NamedTuple):
    assignment: Matrix  # Rows × tiles.
    covered: int
    false_positives: int


class PassTotals(NamedTuple):
    """The sums over some partitions."""

    usage: Array
    pair_counts: Any  # Tiles × tiles, sparse: the rows that have both.
    covered: int
    false_positives: int


def take_sample(partition: Matrix, fraction: float, seed: tuple[int, int]) -> Matrix:
    """`seed` is the user's seed and the partition index."""
    return partition[_draw_rows(partition.shape[0], fraction, seed)]


def _draw_rows(n_rows: int, fraction: float, seed: tuple[int, int]) -> Array:
    return np.flatnonzero(np.random.default_rng(seed).random(n_rows) < fraction)


def summarize_samples(samples: list[Matrix], n_copies: int, options: dict[str, Any]) -> SampleTiles:
    summary = summarize(sparse.vstack(samples * n_copies, "csr"), **options)
    offsets = np.cumsum([0, *(sample.shape[0] for sample in samples)])
    assignments = [summary.row_matrix[start:end] for start, end in pairwise(offsets)]
    return SampleTiles(summary.item_matrix, assignments)


def build_initial_assignment(
    partition: Matrix, assignment: Matrix, fraction: float, seed: tuple[int, int]
) -> Matrix:
    """The partition's rows × tiles, from the `assignment` of its sample. Other rows have none."""
    n_rows = partition.shape[0]
    sample_rows, tiles = assignment.nonzero()
    rows = _draw_rows(n_rows, fraction, seed)[sample_rows]
    return build_from_coordinates(rows, tiles, (n_rows, assignment.shape[1]))


def build_initial_candidates(
    sample_tiles: SampleTiles, item_counts: Array, fraction: float, completion: Completion | None
) -> Candidates:
    (items, assignments), n_items = sample_tiles, len(item_counts)
    usage = np.sum([assignment.sum(axis=0) for assignment in assignments], axis=0) / fraction
    if completion == "singletons":
        items = sparse.vstack([items, sparse.eye_array(n_items, dtype=np.bool_)], "csr")
    elif completion and not len(usage):
        items = Matrix(np.ones((1, n_items), np.bool_))
    elif completion:
        tiles, tile_items = items.nonzero()
        absent_items = np.setdiff1d(np.arange(n_items), tile_items)
        tiles = np.r_[tiles, np.full(len(absent_items), np.argmin(usage))]
        items = build_from_coordinates(tiles, np.r_[tile_items, absent_items], items.shape)
    return _consolidate_candidates(items, usage, item_counts)


def extend_candidates(
    previous: Candidates, totals: PassTotals, gain_factor: float, min_shared_rows: int
) -> Candidates:
    """The extract move: add the union of two tiles if their shared rows pay for its items."""
    pairs, sizes = sparse.coo_array(totals.pair_counts), np.diff(previous.items.indptr)
    firsts, seconds, shared_counts = pairs.row, pairs.col, pairs.data
    # Pairs compete for the same rows, so a large union must do better than break even.
    union_sizes = sizes[firsts] + sizes[seconds]
    is_profitable = gain_factor * shared_counts > union_sizes * np.sqrt(union_sizes / 2)
    is_profitable &= shared_counts >= min_shared_rows
    unions = previous.items[firsts[is_profitable]] + previous.items[seconds[is_profitable]]
    items = sparse.vstack([previous.items, unions], "csr")
    usage = np.r_[totals.usage, shared_counts[is_profitable]]
    return _consolidate_candidates(items, usage, previous.item_counts)


def _consolidate_candidates(items: Matrix, usage: Array, item_counts: Array) -> Candidates:
    """Merge equal tiles, and drop unused ones that have more than one item.

    Tiles are sorted by their rarest items, so that a row reads its candidates in memory order.
    """
    tile_items = RaggedArray.from_matrix(to_canonical_matrix(items))
    distinct, groups = tile_items.group_equal()
    usage = np.bincount(groups[: len(usage)], usage, len(distinct))
    is_kept = (usage > 0) | (tile_items.get_lengths()[distinct] == 1) | (len(distinct) == 1)
    kept = np.flatnonzero(is_kept)
    kept_items = tile_items.take(distinct[kept]).to_matrix(items.shape[1])
    by_rarity = to_canonical_matrix(kept_items[:, np.argsort(item_counts, kind="stable")])
    order = RaggedArray.from_matrix(by_rarity).argsort()
    new_indices = np.zeros(len(distinct), np.int32)
    new_indices[kept[order]] = np.arange(len(kept))
    usage = usage[kept[order]].astype(np.int64)
    return Candidates(kept_items[order], usage, new_indices[groups], item_counts)


def reassign_partition(
    partition: Matrix, previous: Matrix, candidates: Candidates, settings: PassSettings
) -> PartitionResult:
    """One pass of the reassign move over the partition's rows, from their `previous` tiles."""
    weights, usage, n_tiles = settings.weights, np.array(candidates.usage), len(candidates.usage)
    matrix = build_unweighted_matrix(RaggedArray.from_matrix(partition), candidates.item_counts)
    parameters = PassParameters(
        COUNT if settings.only_counts else IMPROVE,
        settings.reassign.n_rebuilds,
        choose_key_count(n_tiles, weights),
        *settings.reassign.draw_tile_costs(usage, np.random.default_rng(settings.seed)),
        settings.seed[1],
    )
    tiles = OrientedTiles(RaggedArray.empty(n_tiles), RaggedArray.from_matrix(candidates.items))
    indexed = index_candidates(matrix, tiles, weights, parameters)

    def run_pass(assignment: Matrix, parameters: PassParameters) -> PartitionResult:
        current = indexed._replace(major_sizes=usage, current=RaggedArray.from_matrix(assignment))
        choices, _ = choose_tiles(matrix, current, weights, parameters, 1)
        row_tiles = RaggedArray.gather(choices.tiles, choices.offsets, choices.n_tiles)
        totals = choices.totals.sum(axis=0).tolist()
        return PartitionResult(row_tiles.sort_each(n_tiles).to_matrix(n_tiles), *totals)

    rows, previous_tiles = previous.nonzero()
    shape = partition.shape[0], n_tiles
    result = run_pass(
        build_from_coordinates(rows, candidates.new_indices[previous_tiles], shape), parameters
    )
    # Among many tiles a row considers only some, so it may be left with false negatives.
    if settings.covers_all and result.covered < partition.nnz:
        completed = _complete_assignment(
            matrix.by_major, result.assignment, tiles.minors, candidates.items.shape[1]
        )
        return run_pass(completed, parameters._replace(task=COUNT))
    return result


def _complete_assignment(
    nonzeros: RaggedArray, assignment: Matrix, tile_items: RaggedArray, n_items: int
) -> Matrix:
    """For each false negative, give its row the smallest tile that contains its item."""
    tiles = Tiles(RaggedArray.from_matrix(assignment).transpose(assignment.shape[1]), tile_items)
    uncovered = nonzeros.select_entries(measure_coverage(nonzeros, tiles).cover_counts == 0)
    by_size = np.argsort(tile_items.get_lengths(), kind="stable")
    ranks_by_item = tile_items.take(by_size).transpose(n_items)
    smallest = by_size[ranks_by_item.indices[ranks_by_item.offsets[uncovered.indices]]]
    added = build_from_coordinates(uncovered.get_list_indices(), smallest, assignment.shape)
    return to_canonical_matrix(assignment + added)


def compute_totals(result: PartitionResult, counts_pairs: bool) -> PassTotals:
    assignment, covered, false_positives = result
    max_length = _MAX_PAIRED_TILES if counts_pairs else 0
    pair_counts = _count_pairs(assignment[np.diff(assignment.indptr) <= max_length])
    usage = np.bincount(assignment.indices, minlength=assignment.shape[1])
    return PassTotals(usage, pair_counts, covered, false_positives)


def _count_pairs(assignment: Matrix) -> Any:
    """The upper triangle of tiles × tiles: the rows that have both."""
    by_row = assignment.astype(np.int32)
    by_tile = by_row.T.tocsr()
    cuts = by_tile.indptr.searchsorted(np.linspace(0, by_tile.nnz, _PAIR_CHUNK_COUNT + 1)[1:-1])
    chunks = [
        sparse.triu(by_tile[start:stop] @ by_row, start + 1, "csr")
        for start, stop in pairwise([0, *cuts.tolist(), by_tile.shape[0]])
    ]
    return _keep_frequent_pairs(sparse.vstack(chunks, "csr")).astype(np.int64)


def sum_totals(totals: list[PassTotals]) -> PassTotals:
    usage, pair_counts, covered, false_positives = (
        sum(others, first) for first, *others in zip(*totals, strict=True)
    )
    return PassTotals(usage, _keep_frequent_pairs(pair_counts), covered, false_positives)


def _keep_frequent_pairs(pair_counts: Any) -> Any:
    if pair_counts.nnz > _MAX_PAIRS:
        threshold = np.partition(pair_counts.data, -_MAX_PAIRS)[-_MAX_PAIRS]
        pair_counts.data[pair_counts.data <= threshold] = 0
        pair_counts.eliminate_zeros()
    return pair_counts

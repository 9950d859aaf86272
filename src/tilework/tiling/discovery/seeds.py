"""Seeds: for each item, the partners that share most rows with it beyond what the model expects.

Each nonzero is weighted by the probability that the background set it, so the pairs of known tiles
drop out. Pairs are counted one *anchor* item at a time, and never stored as items × items.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, prefetch, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.ragged_array import bisect_left, get_list
from tilework.tiling.discovery.background import compute_probability
from tilework.tiling.discovery.fast_math import approximate_expm1, compute_binomial_deviance
from tilework.tiling.discovery.observations import prefetch_tile_rate, split_into_chunks
from tilework.tiling.discovery.tile_em import MIN_TILE_RATE
from tilework.tiling.discovery.tile_fit import FitInputs

SEED = np.dtype(
    [
        ("partner", "i8"),
        ("score", "f8"),  # The deviance, minus half the code length of the pair.
        ("excess", "f8"),  # The shared rows, minus their expectation.
        ("anchor_count", "f8"),
    ]
)
_PARTNER_COUNT = 8
_MIN_ANCHOR_WEIGHT = 0.1  # A row in which tiles explain the anchor is skipped.
# Both limits keep the work linear: a long row is scanned only this far on each side of the anchor,
# and an anchor's rows only up to a number of nonzeros.
_WINDOW_RADIUS = 200
_BASE_SCAN_LIMIT, _SCAN_LIMIT_PER_ROW = 20_000, 8
_PREFETCH_DISTANCE = 8  # In rows.
_CONTINUITY_CORRECTION = 0.75  # One shared row of two rare items proves nothing.
_SAMPLING_DEVIANCE = 6.0  # What chance gives the best partner in a sample. It is not extrapolated.
# Nor is the score of a partner this many times rarer, whose own scan measures the pair better.
_MAX_EXTRAPOLATED_COUNT_RATIO = 20


class _PairCounts(NamedTuple):
    weights: Array  # float32, for each nonzero in row-major order.
    sums: Array  # For each item, its weight in the anchor's rows. All zeros between anchors.
    seen_items: Array


def find_seeds(inputs: FitInputs, threads: int) -> tuple[Array, int]:
    """Return items × partners of SEED, by descending score, and the work."""
    data, works = inputs.data, []
    weights = np.empty(len(data.entries), np.float32)
    seeds = np.zeros((data.n_items, _PARTNER_COUNT), SEED)
    seeds["score"] = -np.inf

    def weigh_rows(chunks: Iterator[tuple[int, int]]) -> Iterator[None]:
        for start, end in chunks:
            _weigh_nonzeros(start, end, inputs, weights)
            yield

    def scan_anchors(chunks: Iterator[tuple[int, int]]) -> Iterator[None]:
        counts = _PairCounts(weights, np.zeros(data.n_items), np.empty(data.n_items + 1, np.uint32))
        for start, end in chunks:
            works.append(_find_partners(start, end, inputs, counts, seeds))
            yield

    distribute_tasks(split_into_chunks(data.by_row), weigh_rows, threads)
    distribute_tasks(split_into_chunks(data.by_item), scan_anchors, threads)
    return seeds, sum(works) + 4 * len(weights)


@kernel
def _weigh_nonzeros(first_row: int, end_row: int, inputs: FitInputs, weights: Array) -> None:
    data, background = inputs.data, inputs.background
    for row in range(first_row, end_row):
        for index in range(data.by_row.offsets[row], data.by_row.offsets[row + 1]):
            prefetch_tile_rate(data, index)
            tile_rate, weights[index] = data.tile_rates[data.entries[index]], 1.0
            if tile_rate > MIN_TILE_RATE:
                item = data.by_row.indices[index]
                probability = compute_probability(item, background.row_rates[row], background)
                tile_odds = approximate_expm1(tile_rate)
                weights[index] = probability * (1 + tile_odds) / (probability + tile_odds)


@kernel
def _find_partners(
    first_item: int, end_item: int, inputs: FitInputs, counts: _PairCounts, seeds: Array
) -> int:
    """Fill the seeds of these anchors, and return the work."""
    costs, by_item, work = inputs.item_costs, inputs.data.by_item, 0
    for anchor in range(first_item, end_item):
        anchor_count = len(get_list(by_item, anchor))
        if anchor_count < 2:
            continue
        n_seen, mass, mean_rate, sample_ratio, scan_work = _count_pairs(anchor, inputs, counts)
        work += scan_work + 2 * n_seen
        for item in counts.seen_items[:n_seen]:
            observed, counts.sums[item] = counts.sums[item] - _CONTINUITY_CORRECTION, 0.0
            if item == anchor or observed < _CONTINUITY_CORRECTION:
                continue
            probability = compute_probability(item, mean_rate, inputs.background)
            if observed > mass * probability:
                score = compute_binomial_deviance(
                    observed, mass - _CONTINUITY_CORRECTION, probability
                )
                if _MAX_EXTRAPOLATED_COUNT_RATIO * len(get_list(by_item, item)) > anchor_count:
                    score += (sample_ratio - 1) * max(score - _SAMPLING_DEVIANCE, 0.0)
                seed = _insert_seed(score - 0.5 * (costs[item] + costs[anchor]), seeds[anchor])
                if seed < _PARTNER_COUNT:
                    excess = observed + _CONTINUITY_CORRECTION - mass * probability
                    seeds[anchor, seed].partner = item
                    seeds[anchor, seed].excess = sample_ratio * excess
                    seeds[anchor, seed].anchor_count = sample_ratio * mass
    return work


@subroutine
def _count_pairs(
    anchor: int, inputs: FitInputs, counts: _PairCounts
) -> tuple[int, float, float, float, int]:
    """Sum each item's weight over a prefix of the anchor's rows.

    Return the number of items seen, the anchor's weight, the mean row rate, the ratio of all its
    rows to the scanned ones, and the work.
    """
    by_row, rows = inputs.data.by_row, get_list(inputs.data.by_item, anchor)
    n_seen, n_rows, work, mass, rate_sum = 0, 0, 0, 1e-9, 0.0
    while n_rows < len(rows) and work <= _BASE_SCAN_LIMIT + _SCAN_LIMIT_PER_ROW * len(rows):
        _prefetch_rows(rows, n_rows, inputs, counts)
        row, n_rows, work = rows[n_rows], n_rows + 1, work + 3
        items, weights = get_list(by_row, row), counts.weights[by_row.offsets[row] :]
        position = bisect_left(items, anchor)
        weight = weights[position]
        if weight >= _MIN_ANCHOR_WEIGHT:
            mass += weight
            rate_sum += weight * inputs.background.row_rates[row]
            start = max(position - _WINDOW_RADIUS, 0)
            window, window_weights = items[start : position + _WINDOW_RADIUS], weights[start:]
            for k, item in enumerate(window):
                counts.seen_items[n_seen] = item
                n_seen += counts.sums[item] == 0
                counts.sums[item] += weight * window_weights[k] + 1e-30
            work += len(window)
    return n_seen, mass, rate_sum / mass, len(rows) / n_rows, work


@inline
def _prefetch_rows(rows: Array, index: int, inputs: FitInputs, counts: _PairCounts) -> None:
    """In two stages, since a row's offset must be loaded before its items can be."""
    by_row, last = inputs.data.by_row, len(rows) - 1
    prefetch(by_row.offsets, np.int64(rows[min(index + 2 * _PREFETCH_DISTANCE, last)]))
    row = np.int64(rows[min(index + _PREFETCH_DISTANCE, last)])
    prefetch(inputs.background.row_rates, row)
    for offset in by_row.offsets[row], by_row.offsets[row + 1] - 1:
        prefetch(by_row.indices, offset)
        prefetch(counts.weights, offset)


@inline
def _insert_seed(score: float, seeds: Any) -> int:
    """Insert `score` into the descending list. Return its index, or the length if it is too low."""
    index = len(seeds)
    while index and seeds[index - 1].score < score:
        if index < len(seeds):
            seeds[index] = seeds[index - 1]
        index -= 1
    if index < len(seeds):
        seeds[index].score = score
    return index

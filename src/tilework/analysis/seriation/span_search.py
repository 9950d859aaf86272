"""Simulated annealing over the order of the spans' endpoints, which determines the visual cost.

`endpoints` lists each tile twice: where its span opens and where it closes. *Gap* `g` follows
endpoint `g`, and its *depth* is the number of spans open there. An index lengthens every open span
by one, so each group belongs in a gap of minimum depth among those where all of its tiles are open.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from tilework.core.arrays import Array, Matrix
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.bits import ONE, splitmix64
from tilework.core.structures.ragged_array import RaggedArray, get_list


class _Stage(NamedTuple):
    max_groups: int | None  # The size of the sample, or `None` for all groups unsampled.
    work_fraction: float  # Of _WORK_PER_AXIS.
    temperature: float  # At the first step, as a fraction of the mean span.


_WORK_PER_AXIS = 3e8
_FINAL_TEMPERATURE = 0.001
_SEARCH_STAGE = _Stage(300, 0.7, 0.15)
_REFINEMENT_STAGES = _Stage(3000, 0.2, 0.01), _Stage(None, 0.1, _FINAL_TEMPERATURE)
_MAX_STARTS = 8
_MIN_STEPS_PER_START, _MAX_STEPS = 30, 1000  # Both are multiplied by `n_tiles**2`.
_MAX_STEPS_PER_GROUP = 100  # Multiplied by `n_tiles`. Few groups have few local optima.
# The work of a step, relative to one entry of `_Groups.tiles`.
_TILE_WORK, _GROUP_WORK, _NEIGHBORS_PER_WORK_UNIT = 40, 4, 3
# The cumulative weights of the moves of `_propose_move`.
_SWAP, _ATTACH, _REVERSE, _SHIFT_ENDPOINT, _SHIFT_SEGMENT, _TOTAL_WEIGHT = 1, 3, 5, 8, 9, 10
# Random numbers are hashes of a counter, of which each start and each step has its own range.
_COUNTERS_PER_START, _COUNTERS_PER_STEP = 1 << 40, 8


class GapRanges(NamedTuple):
    """A group is permitted in the gaps from `first` to `last` whose depth is its minimum."""

    depths: Array  # For each gap. The other fields are for each group.
    first: Array
    last: Array
    min_depths: Array


class _Groups(NamedTuple):
    tiles: RaggedArray  # For each group.
    weights: Array  # For each group, its number of indices.
    neighbors: RaggedArray  # For each tile, the tiles that share an index with it, itself included.


class _Spans(NamedTuple):
    """The values that `_compute_cost` derives from the endpoints."""

    start_gaps: Array  # For each tile, the first gap in which it is open,
    stop_gaps: Array  # and the first later gap in which it is closed.
    opening_order: Array
    closing_order: Array
    depth_table: Array  # A sparse table: at [level, g], the minimum depth of 2**level gaps from g.
    floor_log2: Array

    @classmethod
    def allocate(cls, n_tiles: int) -> Self:
        floor_log2 = np.log2(np.arange(2 * n_tiles + 1).clip(1)).astype(np.uint32)
        depth_table = np.zeros((floor_log2[-1] + 1, 2 * n_tiles), np.uint32)
        start_gaps, stop_gaps, opening_order, closing_order = np.zeros((4, n_tiles), np.uint32)
        return cls(start_gaps, stop_gaps, opening_order, closing_order, depth_table, floor_log2)


def minimize_spans(group_tiles: Matrix, weights: Array) -> GapRanges:
    """Anneal from several starts on a sample of the groups, and refine the best result on all."""
    overlaps, n_tiles = (group_tiles.T @ group_tiles).tocsr(), group_tiles.shape[1]
    neighbors = RaggedArray.from_matrix(overlaps)
    groups = _Groups(RaggedArray.from_matrix(group_tiles), weights, neighbors)
    spans = _Spans.allocate(n_tiles)

    def compute_cost(endpoints: Array) -> int:
        return _compute_cost(groups, endpoints, spans)

    initial = np.repeat(reverse_cuthill_mckee(overlaps, True), 2).astype(np.uint32)
    sample = _sample_groups(groups, _SEARCH_STAGE.max_groups)
    max_steps = min(_estimate_step_budget(sample, _SEARCH_STAGE), _MAX_STEPS * n_tiles**2)
    max_steps = min(max_steps, _MAX_STEPS_PER_GROUP * len(weights) * n_tiles)
    n_starts = min(max(max_steps // (_MIN_STEPS_PER_START * n_tiles**2), 1), _MAX_STARTS)
    results = [
        _anneal_endpoints(sample, initial, max_steps // n_starts, _SEARCH_STAGE.temperature, seed)
        for seed in range(n_starts)
    ]
    best = min(results, key=compute_cost)
    for stage in _REFINEMENT_STAGES:
        sample = _sample_groups(groups, stage.max_groups)
        n_steps = min(_estimate_step_budget(sample, stage), max_steps)
        refined = _anneal_endpoints(sample, best, n_steps, stage.temperature, seed=0)
        best = min(best, refined, key=compute_cost)
    compute_cost(best)  # Fills `spans`.
    return _find_gap_ranges(groups.tiles, spans)


def _find_gap_ranges(group_tiles: RaggedArray, spans: _Spans) -> GapRanges:
    """Intersect the spans of each group's tiles."""
    offsets, tiles = group_tiles.offsets[:-1], group_tiles.indices
    start = np.maximum.reduceat(spans.start_gaps[tiles], offsets).astype(np.int64)
    stop = np.minimum.reduceat(spans.stop_gaps[tiles], offsets).astype(np.int64)
    depths = spans.depth_table[0].astype(np.int64)
    min_depths = np.minimum.reduceat(depths, np.column_stack([start, stop]).ravel())[::2]
    return GapRanges(depths, start, stop - 1, min_depths.copy())


def _sample_groups(groups: _Groups, size: int | None) -> _Groups:
    """Priority sampling: keep all heavy groups, and reweight light ones to represent the rest."""
    if size is None:
        return groups
    weights = groups.weights
    selected = np.arange(len(weights))
    if len(weights) > size:
        priorities = weights / (1 - np.random.default_rng(0).random(len(weights)))
        order = np.argsort(-priorities, kind="stable")
        selected, weights = order[:size], np.maximum(weights, round(priorities[order[size]]))
    # Consecutive lists of equal length help branch prediction.
    selected = selected[np.argsort(groups.tiles.get_lengths()[selected], kind="stable")]
    return _Groups(groups.tiles.take(selected), weights[selected], groups.neighbors)


def _estimate_step_budget(groups: _Groups, stage: _Stage) -> int:
    """Return the number of annealing steps on `groups` that the stage's work allows."""
    tiles, weights, neighbors = groups
    tile_work = (
        _TILE_WORK * len(neighbors.offsets) + len(neighbors.indices) / _NEIGHBORS_PER_WORK_UNIT
    )
    step_work = len(tiles.indices) + _GROUP_WORK * len(weights) + tile_work
    return int(stage.work_fraction * _WORK_PER_AXIS / step_work)


def _anneal_endpoints(
    groups: _Groups, initial: Array, n_steps: int, temperature: float, seed: int
) -> Array:
    """Cool geometrically to `_FINAL_TEMPERATURE`. Return the best endpoints visited."""
    solutions = np.tile(initial, (3, 1))
    spans = _Spans.allocate(len(initial) // 2)
    cost = _compute_cost(groups, solutions[0], spans)
    cooling_rate = (_FINAL_TEMPERATURE / temperature) ** (1 / max(n_steps, 1))
    counter = seed * _COUNTERS_PER_START
    _run_annealing(groups, solutions, spans, cost, n_steps, temperature, cooling_rate, counter)
    best: Array = solutions[2]
    return best


@kernel
def _run_annealing(
    groups: _Groups,
    solutions: Array,
    spans: _Spans,
    cost: int,
    n_steps: int,
    temperature: float,
    cooling_rate: float,
    first_counter: int,
) -> None:
    """Metropolis steps. `solutions` is [current, proposal, best]; `cost` is that of the first."""
    current, proposal, best = solutions[0], solutions[1], solutions[2]
    best_cost = cost
    for step in range(n_steps):
        counter = first_counter + _COUNTERS_PER_STEP * step
        _propose_move(current, proposal, counter)
        new_cost = _compute_cost(groups, proposal, spans)
        uniform = (1 + _hash_counter(1 << 30, counter + _COUNTERS_PER_STEP - 1)) / (1 << 30)
        if new_cost <= cost - math.log(uniform) * temperature * best_cost / len(spans.start_gaps):
            cost = new_cost
            _copy_array(proposal, current)
            if cost < best_cost:
                best_cost = cost
                _copy_array(proposal, best)
        temperature *= cooling_rate


@subroutine
def _propose_move(endpoints: Array, proposal: Array, counter: int) -> None:
    """Set `proposal` to `endpoints` after one random move."""
    move = _hash_counter(_TOTAL_WEIGHT, counter)
    source = _hash_counter(len(endpoints), counter + 1)
    target = _hash_counter(len(endpoints), counter + 2)
    tile, other = endpoints[source], endpoints[target]
    start, stop = min(source, target), max(source, target) + 1
    _copy_array(endpoints, proposal)
    if move < _SWAP:  # Exchange the spans of the two tiles.
        for rank in range(len(endpoints)):
            endpoint = endpoints[rank]
            proposal[rank] = tile if endpoint == other else other if endpoint == tile else endpoint
    elif move < _ATTACH and tile != other:  # Put each endpoint of `tile` next to one of `other`.
        rank, sides = 0, _hash_counter(4, counter + 3)  # One bit each, for before or after.
        for endpoint in endpoints:
            if endpoint == other:
                proposal[rank + (sides & 1)], proposal[rank + 1 - (sides & 1)] = tile, other
                rank, sides = rank + 2, sides >> 1
            elif endpoint != tile:
                proposal[rank] = endpoint
                rank += 1
    elif move < _REVERSE:  # 2-opt.
        reverse_segment(proposal, start, stop)
    else:  # Rotate the range by three reversals. The last kind of move leaves one part reversed.
        length = 1 if move < _SHIFT_ENDPOINT else 1 + _hash_counter(stop - start, counter + 3)
        pivot = start + length if source < target else stop - length
        reverse_segment(proposal, start, pivot)
        if move < _SHIFT_SEGMENT:
            reverse_segment(proposal, pivot, stop)
        reverse_segment(proposal, start, stop)


@kernel
def _compute_cost(groups: _Groups, endpoints: Array, spans: _Spans) -> int:
    """Normalize `endpoints` and fill `spans`. Return the weighted sum of the groups' depths."""
    _normalize_endpoints(groups.neighbors, endpoints, spans)
    table, cost = spans.depth_table, 0
    for power in range(1, len(table)):
        half = 1 << (power - 1)
        left, right, combined = table[power - 1], table[power - 1][half:], table[power]
        for gap_index in range(len(right)):
            combined[gap_index] = min(left[gap_index], right[gap_index])
    for group in range(len(groups.weights)):
        start, stop = np.uint32(0), np.uint32(len(endpoints))
        for tile in get_list(groups.tiles, group):
            start, stop = max(start, spans.start_gaps[tile]), min(stop, spans.stop_gaps[tile])
        level = spans.floor_log2[np.uint64(stop - start)]
        depth = min(table[level, start], table[level, np.uint64(stop - (ONE << level))])
        cost += groups.weights[group] * depth
    return cost


@subroutine
def _normalize_endpoints(neighbors: RaggedArray, endpoints: Array, spans: _Spans) -> None:
    """Keep the opening order and the closing order, and open each tile as late as possible.

    A tile closes only after all its neighbors have opened, so every group has a permitted gap.
    """
    start_gaps, stop_gaps, opening_order, closing_order, table, _ = spans
    n_tiles, n_opened, n_closed = len(start_gaps), 0, 0
    opening_ranks = stop_gaps  # Borrowed until the last loop.
    for tile in range(n_tiles):
        opening_ranks[tile] = n_tiles
    for endpoint in endpoints:
        if opening_ranks[endpoint] == n_tiles:
            opening_ranks[endpoint], opening_order[n_opened] = n_opened, endpoint
            n_opened += 1
        else:
            closing_order[n_closed] = endpoint
            n_closed += 1
    n_opened = 0
    for closing_rank in range(n_tiles):
        required_rank = n_opened - 1
        if n_opened < n_tiles:
            for neighbor in get_list(neighbors, closing_order[closing_rank]):
                required_rank = max(required_rank, opening_ranks[neighbor])
        while n_opened <= required_rank:
            gap_index, opened = n_opened + closing_rank, opening_order[n_opened]
            endpoints[gap_index], start_gaps[opened] = opened, gap_index
            n_opened += 1
            table[0, gap_index] = n_opened - closing_rank
        endpoints[n_opened + closing_rank] = closing_order[closing_rank]
        table[0, n_opened + closing_rank] = n_opened - closing_rank - 1
    for gap_index in range(len(endpoints)):
        stop_gaps[endpoints[gap_index]] = gap_index


@inline
def _hash_counter(limit: int, counter: int) -> int:
    """A counter-based random integer in `range(limit)`."""
    return int(np.int64(splitmix64(counter) >> np.uint64(33))) * limit >> 31


@inline
def _copy_array(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@subroutine
def reverse_segment(values: Array, start: int, stop: int) -> None:
    for offset in range((stop - start) >> 1):
        left, right = start + offset, stop - 1 - offset
        values[left], values[right] = values[right], values[left]

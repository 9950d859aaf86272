"""Each row's tiles under a fitted model, by belief propagation. Rows do not affect each other.

A *link* joins a nonzero of the row to a tile that contains its item. Its message is the probability
that the tile sets that cell, given all other cells.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array, Matrix, double_capacity
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.heap import HEAP_ENTRY, pop_heap, push_heap
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.core.transactions import Transactions
from tilework.tiling.discovery.background import (
    RateHistogram,
    compute_link_slope,
    compute_newton_factor,
    compute_odds,
    sum_link_slopes,
)
from tilework.tiling.discovery.fast_math import approximate_log
from tilework.tiling.discovery.observations import (
    UNKNOWN_RATE,
    list_stored_cells,
    split_into_chunks,
)
from tilework.tiling.model.tile_model import TileModel

_MAX_ITERATIONS, _TOLERANCE = 10, 0.05
_UNKNOWN_SURVIVAL = float(np.exp(-UNKNOWN_RATE))
_MIN_CANDIDATE_ODDS = 0.018  # A tile below it, before other tiles explain any cell, is ignored.
_MAX_LOGIT = 200.0  # In magnitude, of the odds that are kept as a product.
_MAX_ODDS = float(np.exp(_MAX_LOGIT))


class _Parameters(NamedTuple):
    """A `TileModel`, indexed for rows. A *slot* is a nonzero of its `item_matrix`."""

    is_logistic: bool
    row_shape: float
    item_rates: Array
    item_offsets: Array
    item_histogram: RateHistogram
    slots_by_item: RaggedArray
    slot_tiles: Array
    densities: Array
    density_odds: Array  # For each slot, density / (1 - density).
    # For each tile, of a row with none of its items, as in `_TILE`.
    base_odds: Array
    base_exponents: Array

    @classmethod
    def from_model(cls, model: TileModel) -> Self:
        tile_items = RaggedArray.from_matrix(model.item_matrix)
        tiles, zero_gains = tile_items.get_list_indices(), np.log1p(-model.densities)
        logits = np.log(model.priors / (1 - model.priors))
        logits += np.bincount(tiles, zero_gains, len(model))
        return cls(
            model.is_logistic,
            model.row_shape,
            model.item_rates.copy(),  # A read-only array would compile the kernel a second time.
            model.item_offsets.copy(),
            RateHistogram.from_rates(model.item_rates, model.is_logistic),
            RaggedArray.from_singletons(tile_items.indices).transpose(len(model.item_rates)),
            tiles,
            model.densities.copy(),
            model.densities / (1 - model.densities),
            np.exp(np.maximum(logits, -_MAX_LOGIT)),
            np.minimum(logits + _MAX_LOGIT, 0),
        )


class Statistics(NamedTuple):
    """Expected counts over some rows, from which `refinement` updates the model."""

    tile_sizes: Array  # For each tile, its rows.
    tile_counts: Array  # For each slot, the cells that the tile sets.
    rate_counts: Array  # For each item, the events due to its rate.
    offset_counts: Array

    @classmethod
    def allocate(cls, model: TileModel | None) -> Self:
        """Zeros. Without a model they are empty, and nothing is counted."""
        sizes = (
            (len(model), len(model.densities), *[len(model.item_rates)] * 2)
            if model is not None
            else [0] * 4
        )
        return cls(*map(np.zeros, sizes))


_LINK = np.dtype(
    [("cell", "u4"), ("slot", "u4"), ("next", "i8"), ("message", "f8"), ("ratio", "f8")]
)
# A tile's odds are odds × exp(exponent). A product is cheaper than a sum of logarithms, and the
# exponent is 0 unless that would overflow.
_TILE = np.dtype([("first_link", "i8"), ("odds", "f8"), ("exponent", "f8"), ("posterior", "f8")])


class _Workspace(NamedTuple):
    links: Array  # _LINK. Each tile's form a linked list, which -1 ends.
    tiles: Array  # _TILE
    touched_tiles: Array
    candidates: Array
    queue: Array  # HEAP_ENTRY
    # For each nonzero of the row.
    background_odds: Array
    survivals: Array  # The probability that no tile sets it.

    @classmethod
    def allocate(cls, model: TileModel, max_length: int) -> Self:
        tiles = np.zeros(len(model), _TILE)
        tiles["first_link"] = -1
        touched, candidates = np.empty((2, len(model) + 1), np.int64)
        links, queue = np.empty(len(model.densities), _LINK), np.empty(len(model), HEAP_ENTRY)
        return cls(links, tiles, touched, candidates, queue, *np.empty((2, max_length)))


class Memberships(NamedTuple):
    row_matrix: Matrix  # Rows × tiles: where the posterior is above one half.
    row_rates: Array


def infer_memberships(
    model: TileModel, data: Transactions, threads: int, statistics: Statistics | None = None
) -> Memberships:
    """Items beyond the model's are ignored. `statistics`, if given, is added to on one thread."""
    n_rows = len(data)
    if not len(model) and statistics is None:
        return Memberships(Matrix((n_rows, 0), dtype=np.bool_), np.ones(n_rows))
    rows, is_unknown = list_stored_cells(data)
    parameters, chunks = _Parameters.from_model(model), split_into_chunks(rows)
    lengths, row_rates = np.zeros(n_rows + 1, np.int64), np.empty(n_rows)
    sums, outputs = statistics or Statistics.allocate(None), {}
    max_length = rows.get_lengths().max(initial=0)

    def process_chunks(bounds: Iterator[tuple[int, int]]) -> Iterator[None]:
        space = _Workspace.allocate(model, max_length)
        for start, end in bounds:
            output, length, row = np.empty(end - start + len(model), np.uint32), 0, start
            while row < end:
                output = double_capacity(output)
                row, length = _infer_rows(
                    row,
                    end,
                    length,
                    rows,
                    is_unknown,
                    parameters,
                    space,
                    output,
                    lengths[1:],
                    row_rates,
                    sums,
                )
                yield
            outputs[start] = output[:length].copy()

    distribute_tasks(chunks, process_chunks, 1 if statistics else threads)
    tiles = np.concatenate([np.empty(0, np.uint32), *(outputs[start] for start, _ in chunks)])
    return Memberships(RaggedArray(np.cumsum(lengths), tiles).to_matrix(len(model)), row_rates)


@kernel
def _infer_rows(
    first_row: int,
    end_row: int,
    length: int,
    rows: RaggedArray,
    is_unknown: Array,
    model: _Parameters,
    space: _Workspace,
    output: Array,
    lengths: Array,
    row_rates: Array,
    statistics: Statistics,
) -> tuple[int, int]:
    """Append the rows' tiles to `output` until it is full. Return the next row, and its length."""
    for row in range(first_row, end_row):
        if length + len(space.tiles) > len(output):
            return row, length
        items = get_list(rows, row)
        n_modeled = len(items)
        while n_modeled and items[n_modeled - 1] >= len(model.item_rates):
            n_modeled -= 1
        items = items[:n_modeled]
        for cell in range(n_modeled):
            space.survivals[cell] = (
                _UNKNOWN_SURVIVAL if is_unknown[rows.offsets[row] + cell] else 1.0
            )
        n_touched, n_candidates = _link_tiles(items, model, space)
        candidates, rate = space.candidates[:n_candidates], 1.0
        for _ in range(_MAX_ITERATIONS):
            change = 0.0
            for tile in candidates:
                change = max(change, _update_tile(tile, model, space))
            factor = _compute_rate_factor(items, rate, model, space)
            rate *= factor
            _update_background_odds(items, rate, model, space)
            if max(change, abs(factor - 1)) < _TOLERANCE:
                break
        for tile in candidates:
            if space.tiles[tile].posterior > 0.5:
                output[length] = tile
                length, lengths[row] = length + 1, lengths[row] + 1
        row_rates[row] = rate
        if len(statistics.rate_counts):
            _add_statistics(items, candidates, rate, model, space, statistics)
        for tile in space.touched_tiles[:n_touched]:
            space.tiles[tile].first_link = -1
    return end_row, length


@inline
def _update_background_odds(
    items: Array, rate: float, model: _Parameters, space: _Workspace
) -> None:
    for cell, item in enumerate(items):
        product, offset = rate * model.item_rates[item], model.item_offsets[item]
        space.background_odds[cell] = compute_odds(product, offset, model.is_logistic)


@inline
def _compute_inverse_probability(cell: int, space: _Workspace) -> float:
    """1 / P(nonzero), given the background and the tiles' messages."""
    odds = space.background_odds[cell]
    return float((odds + 1) / (odds + max(1 - space.survivals[cell], 0.0)))


@inline
def _multiply_odds(tile: Any, ratio: float) -> None:
    tile.odds *= ratio
    if tile.odds > _MAX_ODDS:
        tile.odds, tile.exponent = tile.odds / _MAX_ODDS, tile.exponent + _MAX_LOGIT


@inline
def _compute_tile_odds(tile: Any) -> float:
    if not tile.exponent:
        return float(tile.odds)
    return float(np.exp(min(tile.exponent + approximate_log(tile.odds), _MAX_LOGIT)))


@subroutine
def _link_tiles(items: Array, model: _Parameters, space: _Workspace) -> tuple[int, int]:
    """Build the row's links. Return the numbers of touched tiles and of ascending candidates."""
    _update_background_odds(items, 1.0, model, space)
    n_links = n_touched = n_queued = 0
    for cell, item in enumerate(items):
        inverse_probability = _compute_inverse_probability(cell, space)
        for slot in get_list(model.slots_by_item, item):
            link, index = space.links[n_links], model.slot_tiles[slot]
            tile = space.tiles[index]
            if tile.first_link < 0:
                tile.odds, tile.exponent = model.base_odds[index], model.base_exponents[index]
                tile.posterior = 0.0
                space.touched_tiles[n_touched] = index
                n_touched += 1
            link.cell, link.slot, link.next, link.message = cell, slot, tile.first_link, 0.0
            _multiply_odds(tile, 1 + model.density_odds[slot] * inverse_probability)
            tile.first_link, n_links = n_links, n_links + 1
    for index in space.touched_tiles[:n_touched]:
        if _compute_tile_odds(space.tiles[index]) > _MIN_CANDIDATE_ODDS:
            n_queued = push_heap(space.queue, n_queued, 0.0, index)
    n_candidates = n_queued
    for position in range(n_candidates):
        space.candidates[position] = space.queue[0].id
        n_queued = pop_heap(space.queue, n_queued)
    return n_touched, n_candidates


@subroutine
def _update_tile(index: int, model: _Parameters, space: _Workspace) -> float:
    """Update the tile's posterior and messages. Return the change of the posterior."""
    tile = space.tiles[index]
    tile.odds, tile.exponent = model.base_odds[index], model.base_exponents[index]
    position = tile.first_link
    while position >= 0:
        link = space.links[position]
        space.survivals[link.cell] /= 1 - link.message
        inverse_probability = _compute_inverse_probability(link.cell, space)
        link.ratio = 1 + model.density_odds[link.slot] * inverse_probability
        _multiply_odds(tile, link.ratio)
        position = link.next
    odds, position = _compute_tile_odds(tile), tile.first_link
    while position >= 0:
        link = space.links[position]
        density = model.densities[link.slot]
        link.message = density * odds / (odds + link.ratio * (1 - density))
        space.survivals[link.cell] = max(space.survivals[link.cell] * (1 - link.message), 1e-200)
        position = link.next
    previous, tile.posterior = tile.posterior, odds / (1 + odds)
    return float(abs(tile.posterior - previous))


@subroutine
def _compute_rate_factor(items: Array, rate: float, model: _Parameters, space: _Workspace) -> float:
    """A Newton step on the row's rate, as in `background`."""
    count = information = model.row_shape
    for cell, item in enumerate(items):
        slope = compute_link_slope(rate * model.item_rates[item], model.is_logistic)
        expected_count = slope * _compute_inverse_probability(cell, space)
        count += expected_count
        information += expected_count * (expected_count - slope)
    exposure = sum_link_slopes(rate, model.item_histogram, model.is_logistic)
    return compute_newton_factor(count, exposure + model.row_shape * rate, information)


@subroutine
def _add_statistics(
    items: Array,
    candidates: Array,
    rate: float,
    model: _Parameters,
    space: _Workspace,
    statistics: Statistics,
) -> None:
    """Divide each nonzero among its possible causes, by their probabilities."""
    for cell, item in enumerate(items):
        inverse_probability = _compute_inverse_probability(cell, space)
        slope = compute_link_slope(rate * model.item_rates[item], model.is_logistic)
        statistics.rate_counts[item] += slope * inverse_probability
        statistics.offset_counts[item] += model.item_offsets[item] * inverse_probability
    for tile in candidates:
        statistics.tile_sizes[tile] += space.tiles[tile].posterior
        position = space.tiles[tile].first_link
        while position >= 0:
            link = space.links[position]
            inverse_probability = _compute_inverse_probability(link.cell, space)
            statistics.tile_counts[link.slot] += link.message * inverse_probability
            position = link.next

"""The background: the nonzeros that row lengths and item counts explain without any tile.

A cell is zero with probability exp(-rate), where the rates of the background and of its tiles add
up. The background's is link(row rate × item rate) + item offset. The link is the identity, or
log(1 + x) in the logistic variant: the Rasch model, which data with fixed margins follows. The
offset is for an item that occurs regardless of row length, such as one that is often bought alone.

The zeros enter the likelihood only through the sum of all rates, so every pass reads only nonzeros.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.ragged_array import get_list
from tilework.tiling.discovery.fast_math import add_unordered, approximate_expm1, approximate_log
from tilework.tiling.discovery.observations import (
    Observations,
    prefetch_row_rate,
    prefetch_tile_rate,
    split_into_chunks,
)

ITEM_PSEUDOCOUNT = 0.5
MAX_ITEM_RATES = 30.0, 1e4  # With the identity link, and with the logistic one.
MAX_OFFSET = 12.0
_INITIAL_SHAPE, _MIN_SHAPE, _MAX_SHAPE = 2.0, 0.05, 1e3
_MAX_LOG_STEP = 1.5
_MIN_INFORMATION_RATIO = 0.15  # A Newton step is at most the EM step divided by this.
_RATE_TOLERANCE = 0.02
_MIN_OFFSET_GAIN = 4.0  # In nats, for an item to get an offset.
_MAX_OFFSET_SHIFT = 0.7  # The fraction of an item's rate that one step may move to its offset.
_MIN_COMMON_DENSITY, _INITIAL_OFFSET_FRACTION = 0.8, 0.95
_HISTOGRAM_BINS = 48
_BLOCK_SIZE = 256  # Nonzeros are buffered in blocks, so that their arithmetic is vectorized.


class RateHistogram(NamedTuple):
    """Row or item rates in logarithmic bins, for sums over all cells."""

    counts: Array
    means: Array

    @classmethod
    def from_rates(cls, rates: Array, is_logistic: bool) -> "RateHistogram":
        if not is_logistic:  # The sums are linear, so one bin is exact.
            return cls(np.array([float(len(rates))]), np.array([rates.mean()]))
        logs = np.log(rates)
        bins = ((logs - logs.min()) * (_HISTOGRAM_BINS / (np.ptp(logs) + 1e-9))).astype(np.intp)
        counts, sums = np.bincount(bins), np.bincount(bins, rates)
        return cls(counts[counts > 0].astype(np.float64), sums[counts > 0] / counts[counts > 0])


class Background(NamedTuple):
    is_logistic: bool
    shape: float  # Of the gamma prior on row rates, whose mean is 1.
    row_rates: Array
    item_rates: Array
    item_offsets: Array
    row_histogram: RateHistogram


def create_background(data: Observations, is_logistic: bool) -> Background:
    """Equal rows, and each item at its frequency."""
    row_rates = np.ones(data.n_rows)
    densities = (data.count_nonzeros() + ITEM_PSEUDOCOUNT) / (data.n_rows - data.unknown_counts + 1)
    rates = -np.log1p(-densities)
    # A row's rate falls once it is in a tile. Without an offset, a nearly universal item would then
    # be in excess in that tile, and join it.
    offsets = np.where(densities > _MIN_COMMON_DENSITY, _INITIAL_OFFSET_FRACTION * rates, 0.0)
    item_rates = np.expm1(rates - offsets) if is_logistic else rates - offsets
    histogram = RateHistogram.from_rates(row_rates, is_logistic)
    return Background(is_logistic, _INITIAL_SHAPE, row_rates, item_rates, offsets, histogram)


def refit_background(
    data: Observations, background: Background, n_steps: int, threads: int
) -> Background:
    """Alternate Newton steps on the rows, their prior and the items. The arrays change in place."""
    row_chunks, is_logistic = split_into_chunks(data.by_row), background.is_logistic
    shape_sums = np.empty((len(row_chunks), 2))

    def update_rows(chunks: Iterator[int]) -> Iterator[None]:
        buffers = np.empty((2, _BLOCK_SIZE))
        for chunk in chunks:
            start, end = row_chunks[chunk]
            shape_sums[chunk] = _update_row_rates(start, end, data, background, histogram, buffers)
            yield

    for _ in range(n_steps):
        histogram = RateHistogram.from_rates(background.item_rates, is_logistic)
        distribute_tasks(range(len(row_chunks)), update_rows, threads)
        # MacKay's update of a prior's precision.
        determined_count, squared_deviations = shape_sums.sum(axis=0)
        shape = np.clip(determined_count / (squared_deviations + 1e-9), _MIN_SHAPE, _MAX_SHAPE)
        mean = background.row_rates.mean()  # Only the product of the rates is identified.
        background.row_rates[:] /= mean
        background.item_rates[:] *= mean
        row_histogram = RateHistogram.from_rates(background.row_rates, is_logistic)
        background = background._replace(shape=float(shape), row_histogram=row_histogram)
        refit_all_items(data, background, 1, threads)
    return background


def refit_all_items(data: Observations, background: Background, n_steps: int, threads: int) -> None:
    def update_items(chunks: Iterator[tuple[int, int]]) -> Iterator[None]:
        for start, end in chunks:
            refit_items(np.arange(start, end), data, background, n_steps)
            yield

    distribute_tasks(split_into_chunks(data.by_item), update_items, threads)


def refit_items(items: Array, data: Observations, background: Background, n_steps: int) -> None:
    """Up to `n_steps` Newton steps on these items' rates and offsets, in place."""
    _update_item_rates(items, n_steps, data, background, np.empty((2, _BLOCK_SIZE)))


def estimate_cell_counts(background: Background, rows: Array, items: Array) -> float:
    """The expected nonzeros of the background in `rows` × `items`."""
    if not len(rows):
        return 0.0
    row_rates = RateHistogram.from_rates(background.row_rates[rows], is_logistic=True)
    probabilities = compute_probabilities(background, row_rates.means[:, None], items)
    return float((row_rates.counts * probabilities.sum(axis=1)).sum())


def compute_probabilities(background: Background, row_rates: Array, items: Array) -> Array:
    """`compute_probability` for arrays, which are broadcast."""
    products = row_rates * background.item_rates[items]
    rates = np.log1p(products) if background.is_logistic else products
    return np.asarray(-np.expm1(-rates - background.item_offsets[items]))


@inline
def apply_link(product: float, is_logistic: bool) -> float:
    return approximate_log(1 + product) if is_logistic else product


@inline
def compute_link_slope(product: float, is_logistic: bool) -> float:
    """The derivative of the link by the logarithm of `product`."""
    return product / (1 + product) if is_logistic else product


@inline
def compute_odds(product: float, added_rate: float, is_logistic: bool) -> float:
    """P(nonzero) / P(zero) at the rate link(`product`) + `added_rate`."""
    odds = approximate_expm1(added_rate if is_logistic else product + added_rate)
    return product + (1 + product) * odds if is_logistic else odds


@inline
def compute_probability(item: int, row_rate: float, background: Background) -> float:
    """That the background sets a cell of `item`, in a row of that rate."""
    product = row_rate * background.item_rates[item]
    odds = compute_odds(product, background.item_offsets[item], background.is_logistic)
    return odds / (1 + odds)


@inline
def sum_item_rates(item: int, background: Background) -> float:
    """The background rates of all cells of `item`, zeros included."""
    rows, rate = background.row_histogram, background.item_rates[item]
    total = background.item_offsets[item] * len(background.row_rates)
    for index in range(len(rows.counts)):
        cell_rate = apply_link(rate * rows.means[index], background.is_logistic)
        total = add_unordered(total, rows.counts[index] * cell_rate)
    return float(total)


@inline
def sum_link_slopes(rate: float, others: RateHistogram, is_logistic: bool) -> float:
    """The *exposure* of a row or an item: its expected background count over all its cells."""
    total = 0.0
    for index in range(len(others.counts)):
        slope = compute_link_slope(rate * others.means[index], is_logistic)
        total = add_unordered(total, others.counts[index] * slope)
    return total


@inline
def compute_newton_factor(count: float, exposure: float, information: float) -> float:
    """The factor on a rate. EM would take `count / exposure`, which is slow on dense cells."""
    log_step = approximate_log(count / exposure) / max(information / count, _MIN_INFORMATION_RATIO)
    return float(np.exp(min(max(log_step, -_MAX_LOG_STEP), _MAX_LOG_STEP)))


@subroutine
def _convert_block(products: Array, added_rates: Array, length: int, is_logistic: bool) -> None:
    """Replace each product by its link slope, and each added rate by the inverse of the odds."""
    for k in range(length):
        added_rates[k] = 1 / compute_odds(products[k], added_rates[k], is_logistic)
        products[k] = compute_link_slope(products[k], is_logistic)


@subroutine
def _sum_item_derivatives(
    item: int, mean_slope: float, data: Observations, background: Background, buffers: Array
) -> tuple[float, float, float, float]:
    """The gradient's nonzero term and the information, along two nearly orthogonal directions.

    The first scales the rate and the offset together. The second shifts exposure from the rate to
    the offset, which changes a cell's rate by `mean_slope` minus its slope.
    """
    rate, offset = background.item_rates[item], background.item_offsets[item]
    slopes, inverse_odds, end = buffers[0], buffers[1], data.by_item.offsets[item + 1]
    count = information = shift_gradient = shift_information = 0.0
    for start in range(data.by_item.offsets[item], end, _BLOCK_SIZE):
        length = min(_BLOCK_SIZE, end - start)
        rows, tile_rates = data.by_item.indices[start:], data.tile_rates[start:]
        for k in range(length):
            prefetch_row_rate(data, start + k, background.row_rates)
            slopes[k] = rate * background.row_rates[rows[k]]
            inverse_odds[k] = offset + tile_rates[k]
        _convert_block(slopes, inverse_odds, length, background.is_logistic)
        for k in range(length):
            scaled, shifted = slopes[k] + offset, mean_slope - slopes[k]
            gradient = 1 + inverse_odds[k]
            curvature = gradient * inverse_odds[k]
            count = add_unordered(count, scaled * gradient)
            information = add_unordered(information, scaled * scaled * curvature)
            shift_gradient = add_unordered(shift_gradient, shifted * gradient)
            shift_information = add_unordered(shift_information, shifted * shifted * curvature)
    return count, information, shift_gradient, shift_information


@kernel
def _update_item_rates(
    items: Array, n_steps: int, data: Observations, background: Background, buffers: Array
) -> None:
    rates, offsets, n_rows = (
        background.item_rates,
        background.item_offsets,
        len(background.row_rates),
    )
    max_rate = MAX_ITEM_RATES[int(background.is_logistic)]
    for item in items:
        for _ in range(n_steps):
            exposure = sum_link_slopes(
                rates[item], background.row_histogram, background.is_logistic
            )
            mean_slope = exposure / n_rows
            count, information, gradient, shift_information = _sum_item_derivatives(
                item, mean_slope, data, background, buffers
            )
            factor = compute_newton_factor(
                count + ITEM_PSEUDOCOUNT,
                exposure + n_rows * offsets[item],
                information + ITEM_PSEUDOCOUNT,
            )
            shift = gradient / (shift_information + 1)
            if not offsets[item] and 0.5 * shift * gradient < _MIN_OFFSET_GAIN:
                shift = 0.0
            shift = min(max(shift, -offsets[item] / mean_slope, -1.0), _MAX_OFFSET_SHIFT)
            offset = max(offsets[item] + shift * mean_slope, 0.0) * factor
            offsets[item] = min(offset, MAX_OFFSET) if offset > 1e-6 * mean_slope else 0.0
            rates[item] = min(max(rates[item] * (1 - shift) * factor, 0.01 / n_rows), max_rate)
            if abs(factor - 1) + abs(shift) * mean_slope / (mean_slope + offset) < _RATE_TOLERANCE:
                break


@kernel
def _update_row_rates(
    first_row: int,
    end_row: int,
    data: Observations,
    background: Background,
    item_histogram: RateHistogram,
    buffers: Array,
) -> tuple[float, float]:
    """One Newton step on each row's rate. Return the two sums that update the prior's shape."""
    is_logistic, shape = background.is_logistic, background.shape
    slopes, inverse_odds, determined_count, squared_deviations = buffers[0], buffers[1], 0.0, 0.0
    for row in range(first_row, end_row):
        rate, end = background.row_rates[row], data.by_row.offsets[row + 1]
        count = information = 0.0
        for start in range(data.by_row.offsets[row], end, _BLOCK_SIZE):
            length = min(_BLOCK_SIZE, end - start)
            items, entries = data.by_row.indices[start:], data.entries[start:]
            for k in range(length):
                prefetch_tile_rate(data, start + k)
                slopes[k] = rate * background.item_rates[items[k]]
                inverse_odds[k] = background.item_offsets[items[k]] + data.tile_rates[entries[k]]
            _convert_block(slopes, inverse_odds, length, is_logistic)
            for k in range(length):
                expected_count = slopes[k] * (1 + inverse_odds[k])
                count += expected_count
                information += expected_count * slopes[k] * inverse_odds[k]
        exposure = sum_link_slopes(rate, item_histogram, is_logistic)
        prior_information = exposure / rate * (information + 1) / (count + 1)  # At the rate 1.
        rate *= compute_newton_factor(count + shape, exposure + shape * rate, information + shape)
        background.row_rates[row] = rate
        determined_count += prior_information / (prior_information + shape)
        squared_deviations += (rate - 1) ** 2
    return determined_count, squared_deviations


@kernel
def compute_log_likelihood(data: Observations, background: Background) -> float:
    """Of the data at these row rates, without the tiles' rates at zeros, which are constant."""
    total = 0.0
    for item, rate in enumerate(background.item_rates):
        total -= sum_item_rates(item, background)
        offset, rows = background.item_offsets[item], get_list(data.by_item, item)
        tile_rates = data.tile_rates[data.by_item.offsets[item] :]
        for k in range(len(rows)):
            product = rate * background.row_rates[rows[k]]
            cell_rate = apply_link(product, background.is_logistic) + offset
            odds = approximate_expm1(cell_rate + tile_rates[k])
            total = add_unordered(total, cell_rate - approximate_log(1 + 1 / odds))
    return total

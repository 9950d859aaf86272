"""Expectation maximization for one tile with fixed items, given the background and other tiles.

With d an item's density and m a cell's odds without the tile, membership multiplies the cell's
probability by 1 + d / m at a nonzero, and by 1 - d at a zero.
"""

from typing import Any

import numpy as np

from tilework.core.jit import inline, subroutine
from tilework.core.structures.ragged_array import bisect_left, get_list
from tilework.tiling.discovery.background import (
    ITEM_PSEUDOCOUNT,
    Background,
    apply_link,
    compute_newton_factor,
    sum_item_rates,
)
from tilework.tiling.discovery.fast_math import (
    add_unordered,
    approximate_expm1,
    approximate_log,
    approximate_sigmoid,
    approximate_softplus,
)
from tilework.tiling.discovery.observations import Observations
from tilework.tiling.discovery.tile_workspace import Messages, TileWorkspace, get_cells

MIN_POSTERIOR = 0.02  # A row below it sends no message, and its terms are linearized.
MIN_SHARED_DENSITY, MIN_DENSITY, MAX_DENSITY = 0.1, 0.01, 0.9995
MAX_PRIOR = 0.95
MIN_TILE_RATE = 1e-5  # Less is the rounding error of removed tiles.
_BISECTION_STEPS = 14
_MAX_NULL_STEPS, _NULL_TOLERANCE = 12, 0.3  # The latter is in nats.
_MIN_FLAT_NULL_SCALE = 2.0  # Below it, the background has most of the column with the tile too.
_MAX_NEWTON_RATIO = 4.0  # Further from the optimum, an EM step is the longer one.


@subroutine
def load_column(
    item: int, data: Observations, background: Background, changes: Messages, space: TileWorkspace
) -> int:
    """Load `item` as an inactive column, with `changes` applied. Return the column's index."""
    state, rows, first_entry = (
        space.state[0],
        get_list(data.by_item, item),
        data.by_item.offsets[item],
    )
    column = space.columns[state.n_columns]
    column.item, column.start, column.length = item, state.n_cells, len(rows)
    column.is_active = column.has_own_density = column.n_rejections = 0
    space.is_loaded[item] = True
    state.n_columns, state.n_cells = state.n_columns + 1, state.n_cells + len(rows)

    rates, other_rates = (
        get_cells(space.background_rates, column),
        get_cells(space.other_rates, column),
    )
    item_rate, offset = background.item_rates[item], background.item_offsets[item]
    tile_rates = data.tile_rates[first_entry:]
    for k in range(len(rows)):
        rates[k], other_rates[k] = item_rate * background.row_rates[rows[k]], tile_rates[k]
    for index in range(bisect_left(changes.entries, first_entry), len(changes.entries)):
        if changes.entries[index] >= first_entry + len(rows):
            break
        other_rates[changes.entries[index] - first_entry] += changes.rates[index]
    for k in range(len(rows)):
        rates[k] = apply_link(rates[k], background.is_logistic) + offset
        other_rates[k] = other_rates[k] if other_rates[k] > MIN_TILE_RATE else 0.0
    total, nonzero_rates = sum_item_rates(item, background), 0.0
    for k in range(len(rows)):
        nonzero_rates = add_unordered(nonzero_rates, rates[k])
    # The total comes from a histogram, so the difference may be slightly negative.
    column.nonzero_rates, column.zero_rates = (
        nonzero_rates,
        max(total - nonzero_rates, 1e-4 * total),
    )
    state.work += 2 * len(rows)
    _fit_null_scale(column, space)
    return int(state.n_columns - 1)


@subroutine
def _fit_null_scale(column: Any, space: TileWorkspace) -> None:
    """Maximize the column's likelihood without the tile, which is what the tile has to beat."""
    rates, odds = get_cells(space.background_rates, column), get_cells(space.odds, column)
    column.scale = 1.0
    for step in range(_MAX_NULL_STEPS):
        update_odds(column, space)
        gradient = curvature = 0.0
        for k in range(len(odds)):
            ratio = rates[k] / odds[k]
            gradient = add_unordered(gradient, ratio)
            curvature = add_unordered(curvature, ratio * (rates[k] + ratio))
        space.state[0].work += len(odds)
        count, exposure, information = _convert_scale_derivatives(column, gradient, curvature)
        remaining_gain = 0.5 * (count - exposure) ** 2 / information
        if remaining_gain < _NULL_TOLERANCE or step == _MAX_NULL_STEPS - 1:
            break
        if count > _MAX_NEWTON_RATIO * exposure:
            column.scale *= count / exposure
        else:
            column.scale *= compute_newton_factor(count, exposure, information)
    column.null_scale = column.scale
    column.null_likelihood = compute_column_likelihood(column, space) + remaining_gain
    if column.scale > _MIN_FLAT_NULL_SCALE:
        column.null_likelihood = max(
            column.null_likelihood, _compute_flat_likelihood(column, space)
        )


@subroutine
def _compute_flat_likelihood(column: Any, space: TileWorkspace) -> float:
    """The column's log-likelihood without the tile, if all rows have the same rate.

    The row rates were fitted with the tile, so they may suit its items worse than that.
    """
    other_rates, background_count = get_cells(space.other_rates, column), 0.5
    for k in range(len(other_rates)):
        survival = 1 / (1 + approximate_expm1(other_rates[k]))
        background_count = add_unordered(background_count, survival)
    zero_count = len(space.row_positions) - len(other_rates)
    rate = approximate_log(1 + background_count / (zero_count + 0.5))
    total = ITEM_PSEUDOCOUNT * approximate_log(column.scale) - rate * zero_count
    for k in range(len(other_rates)):
        odds = approximate_expm1(rate + other_rates[k])
        total = add_unordered(total, -approximate_log(1 + 1 / odds))
    space.state[0].work += 2 * len(other_rates)
    return float(total)


@inline
def _convert_scale_derivatives(
    column: Any, gradient: float, curvature: float
) -> tuple[float, float, float]:
    """From sums over the nonzeros to the arguments of `compute_newton_factor`."""
    return (
        column.scale * (gradient + column.nonzero_rates) + ITEM_PSEUDOCOUNT,
        column.scale * (column.zero_rates + column.nonzero_rates),
        column.scale * column.scale * curvature + ITEM_PSEUDOCOUNT,
    )


@subroutine
def update_odds(column: Any, space: TileWorkspace) -> None:
    rates, other_rates = (
        get_cells(space.background_rates, column),
        get_cells(space.other_rates, column),
    )
    odds, scale = get_cells(space.odds, column), column.scale
    for k in range(len(odds)):
        odds[k] = approximate_expm1(scale * rates[k] + other_rates[k])
    space.state[0].work += len(odds) + 10


@subroutine
def compute_column_likelihood(column: Any, space: TileWorkspace) -> float:
    """The log-likelihood of the column at its `scale`, with no row in the tile."""
    total = ITEM_PSEUDOCOUNT * approximate_log(column.scale) - column.scale * column.zero_rates
    odds = get_cells(space.odds, column)
    for k in range(len(odds)):
        total = add_unordered(total, -approximate_log(1 + 1 / odds[k]))
    space.state[0].work += len(odds)
    return float(total)


@subroutine
def activate_column(column: Any, data: Observations, space: TileWorkspace) -> None:
    """Give its rows positions. Until `update_posteriors`, the new ones are like position 0."""
    state, positions = space.state[0], get_cells(space.cell_positions, column)
    column.is_active, n_positions = 1, state.n_positions
    for k, row in enumerate(get_list(data.by_item, column.item)):
        is_new = space.row_positions[row] == 0
        positions[k] = space.row_positions[row] = space.row_positions[row] + is_new * n_positions
        space.touched_rows[n_positions] = row
        n_positions += is_new
    for position in range(state.n_positions, n_positions):
        space.posteriors[position] = space.posteriors[0]
    state.n_active, state.n_positions = state.n_active + 1, n_positions


@subroutine
def locate_cells(column: Any, data: Observations, space: TileWorkspace) -> None:
    """Update the positions of an inactive column, whose rows may have been touched since."""
    positions = get_cells(space.cell_positions, column)
    for k, row in enumerate(get_list(data.by_item, column.item)):
        positions[k] = space.row_positions[row]


@subroutine
def gather_posteriors(column: Any, space: TileWorkspace) -> None:
    """Fill `cell_posteriors`, so that the loops over the column's cells are vectorized."""
    positions = get_cells(space.cell_positions, column)
    for k in range(len(positions)):
        space.cell_posteriors[k] = space.posteriors[positions[k]]


@subroutine
def update_posteriors(space: TileWorkspace) -> None:
    """The E step: each row's probability of being in the tile."""
    state = space.state[0]
    columns, logits = space.columns[: state.n_columns], space.logits[: state.n_positions]
    base_logit = approximate_log(state.prior / (1 - state.prior))
    for column in columns:
        base_logit += approximate_log(1 - column.density) if column.is_active else 0.0
    for position in range(len(logits)):
        logits[position] = base_logit
    for column in columns:
        if column.is_active:
            update_odds(column, space)
            odds, gains = get_cells(space.odds, column), get_cells(space.gains, column)
            density, zero_gain = column.density, approximate_log(1 - column.density)
            for k in range(len(odds)):
                gains[k] = approximate_log(1 + density / odds[k]) - zero_gain
            positions = get_cells(space.cell_positions, column)
            for k in range(len(odds)):
                logits[positions[k]] += gains[k]
            state.work += 2 * len(odds)
    for position in range(len(logits)):
        space.posteriors[position] = approximate_sigmoid(logits[position])
    size = space.posteriors[0] * (len(space.row_positions) - len(logits))
    for position in range(len(logits)):
        size = add_unordered(size, space.posteriors[position])
    state.size = size
    state.work += 3 * len(logits)


@subroutine
def list_likely_rows(space: TileWorkspace) -> None:
    state, n_likely = space.state[0], 0
    rows = space.touched_rows[1:]
    for k, posterior in enumerate(space.posteriors[1 : state.n_positions]):
        space.likely_rows[np.uint64(n_likely)] = rows[k]
        space.likely_posteriors[np.uint64(n_likely)] = posterior
        n_likely += posterior > MIN_POSTERIOR
    likely_size = 0.0
    for k in range(n_likely):
        likely_size = add_unordered(likely_size, space.likely_posteriors[k])
    state.n_likely, state.unlikely_size = n_likely, max(state.size - likely_size, 0.0)


@subroutine
def compute_row_likelihood(space: TileWorkspace) -> float:
    """The log-likelihood ratio of the tile at the columns' scales, with memberships summed out."""
    state, n_rows = space.state[0], len(space.row_positions)
    total = n_rows * np.log(1 - state.prior)
    total += (n_rows - state.n_positions) * approximate_softplus(space.logits[0])
    for position in range(state.n_positions):
        total = add_unordered(total, approximate_softplus(space.logits[position]))
    state.work += 2 * state.n_positions
    return float(total)


@subroutine
def collect_statistics(column: Any, space: TileWorkspace) -> float:
    """Match `hits` and `odds` to two derivatives by the density. Return the factor on `scale`.

    Like `compute_toggle_gain`, it follows `gather_posteriors`.
    """
    state, density = space.state[0], column.density
    rates, odds = get_cells(space.background_rates, column), get_cells(space.odds, column)
    nonzero_mass = first_derivative = gradient = curvature = 0.0
    second_derivative = 1e-300
    for k in range(len(odds)):
        posterior = space.cell_posteriors[k]
        inverse = 1 / (odds[k] * (odds[k] + density))  # One division gives both reciprocals.
        inside, outside = odds[k] * inverse, (odds[k] + density) * inverse
        ratio = rates[k] * (posterior * (1 - density) * inside + (1 - posterior) * outside)
        nonzero_mass = add_unordered(nonzero_mass, posterior)
        first_derivative = add_unordered(first_derivative, posterior * inside)
        second_derivative = add_unordered(second_derivative, posterior * inside * inside)
        gradient = add_unordered(gradient, ratio)
        curvature = add_unordered(curvature, ratio * (rates[k] + ratio))
    state.work += 3 * len(odds)
    column.hits = first_derivative * first_derivative / second_derivative
    column.odds = max(first_derivative / second_derivative - density, 1e-9)
    column.misses = max(state.size - nonzero_mass, 0.0)
    count, exposure, information = _convert_scale_derivatives(column, gradient, curvature)
    # The posteriors change with the scale, so the step is at most twice that of EM.
    return compute_newton_factor(count, exposure, max(information, 0.5 * count))


@inline
def estimate_density(column: Any) -> float:
    """The item's own density, with half a hit and half a miss added."""
    excess = column.hits - column.odds * column.misses + 0.5
    return float(min(max(excess / (column.hits + column.misses + 1), MIN_DENSITY), MAX_DENSITY))


@inline
def compute_density_cost(state: Any) -> float:
    """The code length of an own density, as in the Bayesian information criterion."""
    return 0.5 * approximate_log(1 + state.size) + 1


@subroutine
def update_scales(space: TileWorkspace) -> None:
    """The first half of the M step."""
    for column in space.columns[: space.state[0].n_columns]:
        if column.is_active:
            gather_posteriors(column, space)
            column.scale *= collect_statistics(column, space)


@subroutine
def update_tile_parameters(space: TileWorkspace) -> None:
    """The second half: the prior, the shared density, and own densities where they pay."""
    state = space.state[0]
    columns, n_shared = space.columns[: state.n_columns], 0
    for column in columns:
        n_shared += column.is_active and not column.has_own_density
    low, high, uses_all_columns = MIN_SHARED_DENSITY, MAX_DENSITY, 2 * n_shared < state.n_active
    for _ in range(_BISECTION_STEPS):
        shared = 0.5 * (low + high)
        slope = 0.5 / shared - 0.5 / (1 - shared)
        for column in columns:
            if column.is_active and (uses_all_columns or not column.has_own_density):
                slope += column.hits / (shared + column.odds) - column.misses / (1 - shared)
        low, high = (shared, high) if slope > 0 else (low, shared)
    for column in columns:
        if column.is_active:
            own = estimate_density(column)
            gain = column.hits * approximate_log((own + column.odds) / (shared + column.odds))
            gain += column.misses * approximate_log((1 - own) / (1 - shared))
            column.has_own_density = gain > compute_density_cost(state)
            column.density = own if column.has_own_density else shared
    state.density = shared
    state.prior = min(max(state.size, 0.5) / len(space.row_positions), MAX_PRIOR)
    state.work += 30 * state.n_active


@subroutine
def compute_toggle_gain(column: Any, space: TileWorkspace) -> float:
    """The change of `compute_row_likelihood` if the column is activated, or else deactivated."""
    state, odds = space.state[0], get_cells(space.odds, column)
    density, is_active = column.density, column.is_active
    # A row's likelihood changes by the factor 1 + posterior × change. First assume a zero in all.
    zero_change = density / (1 - density) if is_active else -density
    total = state.unlikely_size * zero_change
    for k in range(state.n_likely):
        total = add_unordered(total, approximate_log(1 + space.likely_posteriors[k] * zero_change))
    # At a nonzero, the change is nonzero_change / (odds + added_odds).
    nonzero_change, added_odds = (-density, density) if is_active else (density, 0.0)
    for k in range(len(odds)):
        posterior, cell_odds = space.cell_posteriors[k], odds[k] + added_odds
        assumed, is_likely = posterior * zero_change, posterior > MIN_POSTERIOR
        ratio = max(cell_odds + posterior * nonzero_change, 1e-200) / (
            cell_odds * (1 + assumed if is_likely else 1.0)
        )
        total = add_unordered(total, approximate_log(ratio) - (0.0 if is_likely else assumed))
    state.work += 3 * len(odds) + 2 * state.n_likely
    return float(total)


@subroutine
def write_messages(data: Observations, space: TileWorkspace) -> None:
    """Each nonzero's rate from this tile, given the row's other cells, as in belief propagation."""
    state, (entries, rates), n_messages = space.state[0], space.messages, 0
    for column in space.columns[: state.n_columns]:
        if column.is_active:
            gains, first_entry = get_cells(space.gains, column), data.by_item.offsets[column.item]
            start, density = n_messages, column.density
            for k, position in enumerate(get_cells(space.cell_positions, column)):
                entries[n_messages] = first_entry + k
                rates[n_messages] = space.logits[position] - gains[k]
                n_messages += space.posteriors[position] > MIN_POSTERIOR
            logits, zero_gain = rates[start:n_messages], approximate_log(1 - density)
            for k in range(len(logits)):
                cavity = approximate_sigmoid(logits[k] - zero_gain)
                logits[k] = -approximate_log(1 - cavity * density)
            state.work += len(gains)
    state.n_messages = n_messages
    state.work += 8 * n_messages

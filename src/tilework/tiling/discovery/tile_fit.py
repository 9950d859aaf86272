"""Fit one tile: alternate EM with adding and removing items by their leave-one-out evidence."""

import math
from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, prefetch, subroutine
from tilework.core.structures.heap import pop_heap, push_heap
from tilework.core.structures.ragged_array import get_list
from tilework.tiling.discovery.background import Background, compute_probability
from tilework.tiling.discovery.fast_math import (
    add_unordered,
    approximate_log,
    compute_binomial_deviance,
)
from tilework.tiling.discovery.observations import Observations
from tilework.tiling.discovery.tile_em import (
    MAX_PRIOR,
    activate_column,
    collect_statistics,
    compute_column_likelihood,
    compute_density_cost,
    compute_row_likelihood,
    compute_toggle_gain,
    estimate_density,
    gather_posteriors,
    list_likely_rows,
    load_column,
    locate_cells,
    update_odds,
    update_posteriors,
    update_scales,
    update_tile_parameters,
    write_messages,
)
from tilework.tiling.discovery.tile_workspace import Messages, TileWorkspace, get_cells

MIN_TILE_ITEMS = MIN_TILE_ROWS = 2
NO_MESSAGES = Messages(np.empty(0, np.uint32), np.empty(0, np.float32))
_TILE_COST = 2.0  # In nats. With it, hardly any run on data without tiles returns one.
# A nearly universal item is cheap to code, and often has no zero in a tile by chance. So an item
# must gain this much, and this much for each row.
_MIN_ITEM_COST, _MIN_ITEM_COST_PER_ROW = 3.0, 0.03
# An item that other tiles already give to nearly all rows costs more, so that one odd row, which
# those tiles explain poorly, does not keep it.
_MAX_COVERED_FRACTION, _MIN_COVERING_RATE, _REDUNDANT_ITEM_COST = 0.85, 1.5, 12.0
_MIN_RELATIVE_DENSITY = 0.3  # Of an item, to the shared one. A weaker item only correlates.
_EM_STEPS_PER_ROUND = 2
_MIN_INITIAL_SCALE = 0.3
_MAX_REJECTIONS = 2  # After that, an item is not tried again in this fit.
_MAX_SCANNED_SIZE = 400  # Candidate items are estimated on about this many rows of the tile.
# The fractions of an item's cost and minimum density at which it is loaded, and then activated.
# They are below 1 because its gain is underestimated until its scale and the posteriors adapt.
_LOAD_COST_RATIO, _ACTIVATION_COST_RATIO, _CANDIDATE_DENSITY_RATIO = 0.4, 0.7, 0.7
# EM has converged if a round gains less than this many nats plus this fraction of the evidence.
_ABSOLUTE_TOLERANCE, _RELATIVE_TOLERANCE = 0.3, 0.01
_MAX_EXTRAPOLATED_ROUNDS = 3  # A fit is abandoned if that many more such gains leave no evidence.


class TileStart(NamedTuple):
    """The parameters from which a fit starts."""

    items: Array  # int64
    densities: Array
    shared_density: float
    prior: float


class FittedTile(NamedTuple):
    parameters: TileStart  # With ascending items.
    evidence: float  # In nats.
    item_gains: Array
    rows: Array  # Those that are more likely in it than not, ascending.
    messages: Messages

    @property
    def items(self) -> Array:
        return self.parameters.items

    @property
    def is_supported(self) -> bool:
        return self.evidence > 0 and len(self.rows) >= MIN_TILE_ROWS


class FitInputs(NamedTuple):
    """What a fit reads."""

    data: Observations
    background: Background
    item_costs: Array  # Each item's code length, in nats.
    changes: Messages  # To `data.tile_rates`: tiles that the fit should not see, or should.


def compute_item_costs(data: Observations) -> Array:
    """An even mixture of two codes: uniform over the repeated items, and by frequency."""
    counts = data.count_nonzeros()
    uniform = (counts > 1) / max(int(np.count_nonzero(counts > 1)), 1)
    return np.asarray(-np.log(0.5 * uniform + 0.5 * np.maximum(counts, 1) / max(counts.sum(), 1)))


def fit_tile(
    start: TileStart, max_rounds: int, is_frozen: bool, inputs: FitInputs, space: TileWorkspace
) -> FittedTile:
    """Change the items in up to `max_rounds` rounds. If `is_frozen`, only measure the evidence."""
    prior = min(max(start.prior, 1 / inputs.data.n_rows), MAX_PRIOR)
    start = start._replace(shared_density=float(start.shared_density), prior=float(prior))
    _run_rounds(start, max_rounds, is_frozen, inputs, space)
    state = space.state[0]
    columns = space.columns[: state["n_columns"]]
    active = np.flatnonzero(columns["is_active"])
    active = active[np.argsort(columns["item"][active])]
    items, densities, gains = (columns[field][active] for field in ("item", "density", "gain"))
    is_member = space.likely_posteriors[: state["n_likely"]] > 0.5
    return FittedTile(
        TileStart(items, densities, state["density"], state["prior"]),
        float(state["evidence"]),
        gains,
        np.sort(space.likely_rows[: len(is_member)][is_member]),
        Messages(*(values[: state["n_messages"]].copy() for values in space.messages)),
    )


@kernel
def _run_rounds(
    start: TileStart, max_rounds: int, is_frozen: bool, inputs: FitInputs, space: TileWorkspace
) -> None:
    data, state, previous_evidence = inputs.data, space.state[0], -np.inf
    _initialize_tile(start, inputs, space)
    for round_index in range(max_rounds + 1):
        for _ in range(_EM_STEPS_PER_ROUND):
            update_scales(space)
            if not is_frozen:
                update_tile_parameters(space)
            update_posteriors(space)
        list_likely_rows(space)
        _update_evidence(inputs, space)
        if round_index == max_rounds:
            break
        n_removed = _remove_items(space)
        if n_removed:
            update_posteriors(space)
            list_likely_rows(space)
        if _add_items(inputs, space):
            update_posteriors(space)
        elif not n_removed:
            gain = state.evidence - previous_evidence
            tolerance = _ABSOLUTE_TOLERANCE + _RELATIVE_TOLERANCE * abs(state.evidence)
            is_unpromising = state.evidence + _MAX_EXTRAPOLATED_ROUNDS * gain < 0
            # A first round that changes no item started from a fitted tile, or from a weak pair.
            is_already_fitted = round_index == 0 and state.evidence > 0
            if gain < tolerance or is_unpromising or is_already_fitted:
                break
        previous_evidence = state.evidence
    write_messages(data, space)


@subroutine
def _initialize_tile(start: TileStart, inputs: FitInputs, space: TileWorkspace) -> None:
    """Clear the previous fit, and load the items of `start`."""
    state = space.state[0]
    for column in space.columns[: state.n_columns]:
        space.is_loaded[column.item] = False
    for row in space.touched_rows[1 : state.n_positions]:
        space.row_positions[row] = 0
    state.n_columns, state.n_active, state.n_cells, state.n_positions = 0, 0, 0, 1
    state.prior, state.density = start.prior, start.shared_density
    for index, item in enumerate(start.items):
        column = space.columns[
            load_column(item, inputs.data, inputs.background, inputs.changes, space)
        ]
        column.density = start.densities[index]
        column.has_own_density = column.density != start.shared_density
        # Leave the tile its expected fraction of the nonzeros, unless the background already does.
        fraction = start.prior * len(space.row_positions) * column.density / max(column.length, 1)
        column.scale = min(1.0, column.null_scale * max(1 - fraction, _MIN_INITIAL_SCALE))
        activate_column(column, inputs.data, space)
    update_posteriors(space)


@inline
def _compute_item_cost(item: int, n_items: int, n_rows: float, inputs: FitInputs) -> float:
    """What the item adds to the code length of an unordered set of `n_items` items."""
    min_cost = max(_MIN_ITEM_COST, _MIN_ITEM_COST_PER_ROW * n_rows)
    return float(max(inputs.item_costs[item] - approximate_log(float(n_items)), min_cost))


@subroutine
def _update_evidence(inputs: FitInputs, space: TileWorkspace) -> None:
    """Set the tile's evidence, and each active column's gain."""
    state = space.state[0]
    # The prior and the shared density take half a logarithm each, and the item count two.
    code_length = _TILE_COST + approximate_log(1 + state.size)
    code_length += 2 * approximate_log(state.n_active - 1.0) - math.lgamma(state.n_active + 1.0)
    likelihood = compute_row_likelihood(space)
    for column in space.columns[: state.n_columns]:
        if column.is_active:
            scale_gain = compute_column_likelihood(column, space) - column.null_likelihood
            density_cost = compute_density_cost(state) if column.has_own_density else 0.0
            likelihood += scale_gain
            code_length += inputs.item_costs[column.item] + density_cost
            gather_posteriors(column, space)
            column.gain = scale_gain - compute_toggle_gain(column, space)
            item_cost = _compute_item_cost(column.item, state.n_active, state.size, inputs)
            is_redundant = (
                _sum_covered_posteriors(column, space) > _MAX_COVERED_FRACTION * state.size
            )
            column.gain -= item_cost + density_cost + is_redundant * _REDUNDANT_ITEM_COST
    state.evidence = likelihood - code_length


@inline
def _sum_covered_posteriors(column: Any, space: TileWorkspace) -> float:
    """The expected number of the tile's rows in which other tiles set the column's cell."""
    other_rates, total = get_cells(space.other_rates, column), 0.0
    for k in range(len(other_rates)):
        is_covered = other_rates[k] > _MIN_COVERING_RATE
        total = add_unordered(total, is_covered * space.cell_posteriors[k])
    return total


@subroutine
def _remove_items(space: TileWorkspace) -> int:
    """Deactivate the columns that do not pay, worst first. Return their number."""
    state, n_removed = space.state[0], 0
    columns, min_density = space.columns[: state.n_columns], _MIN_RELATIVE_DENSITY * state.density
    # Items support each other, so at most half of them go at once.
    max_removed = min(state.n_active - MIN_TILE_ITEMS, (state.n_active + 1) // 2)
    while n_removed < max_removed:
        worst_index, worst_gain = -1, np.inf
        for index, column in enumerate(columns):
            is_weak = column.gain < 0 or column.density < min_density
            if column.is_active and is_weak and column.gain < worst_gain:
                worst_index, worst_gain = index, column.gain
        if worst_index < 0:
            break
        column = columns[worst_index]
        column.is_active, column.scale = 0, column.null_scale
        column.n_rejections += 1
        update_odds(column, space)
        state.n_active, n_removed = state.n_active - 1, n_removed + 1
    return n_removed


@subroutine
def _add_items(inputs: FitInputs, space: TileWorkspace) -> int:
    """Load the best candidates, and activate the columns that pay. Return their number."""
    data, state = inputs.data, space.state[0]
    n_queued, tile_size, n_added = _queue_candidates(inputs, space), state.n_active + 1, 0
    for _ in range(min(n_queued, 2 * tile_size)):
        load_column(space.queue[0].id, data, inputs.background, inputs.changes, space)
        n_queued = pop_heap(space.queue, n_queued)
    for column in space.columns[: state.n_columns]:
        if not column.is_active and column.n_rejections < _MAX_REJECTIONS:
            cost = _compute_item_cost(column.item, tile_size, state.size, inputs)
            if _choose_initial_density(column, cost, data, space) > _ACTIVATION_COST_RATIO * cost:
                activate_column(column, data, space)
                n_added += 1
            else:
                column.n_rejections += 1
    return n_added


@subroutine
def _choose_initial_density(
    column: Any, cost: float, data: Observations, space: TileWorkspace
) -> float:
    """Try the shared density, and if that gains less than `cost`, an own one. Return the gain."""
    state = space.state[0]
    column.density, column.has_own_density = state.density, 0
    locate_cells(column, data, space)
    gather_posteriors(column, space)
    gain = compute_toggle_gain(column, space)
    if gain < cost:
        collect_statistics(column, space)
        density = estimate_density(column)
        if density > _CANDIDATE_DENSITY_RATIO * _MIN_RELATIVE_DENSITY * state.density:
            column.density, column.has_own_density = density, 1
            gain = compute_toggle_gain(column, space) - compute_density_cost(state)
    return gain


@subroutine
def _queue_candidates(inputs: FitInputs, space: TileWorkspace) -> int:
    """Queue the unloaded items that are in excess in the likely rows. Return their number."""
    data, state, sums = inputs.data, space.state[0], space.item_sums
    n_seen, mass, rate_sum = 0, 1e-9, 0.0
    rows, step = space.likely_rows[: state.n_likely], 1 + int(state.size) // _MAX_SCANNED_SIZE
    for index in range(0, len(rows), step):
        _prefetch_rows(rows, index, step, inputs)
        row, posterior = rows[index], space.likely_posteriors[index]
        mass += posterior
        rate_sum += posterior * inputs.background.row_rates[row]
        items, entries = get_list(data.by_row, row), data.entries[data.by_row.offsets[row] :]
        for k, item in enumerate(items):
            space.seen_items[n_seen] = item
            n_seen += sums[item, 0] == 0
            rate = data.tile_rates[entries[k]]
            sums[item, 0] += posterior
            sums[item, 1] += posterior / (
                1 + rate * (1 + 0.5 * rate * (1 + rate))
            )  # About e^-rate.
        state.work += 3 * len(items) + 5
    n_queued, min_density = 0, _CANDIDATE_DENSITY_RATIO * _MIN_RELATIVE_DENSITY * state.density
    for item in space.seen_items[:n_seen]:
        # Cells that other tiles set count as neither successes nor trials.
        successes, trials = sums[item, 1], mass - sums[item, 0] + sums[item, 1]
        sums[item, 0] = sums[item, 1] = 0.0
        if space.is_loaded[item] or successes < _MIN_RELATIVE_DENSITY * min_density * mass:
            continue
        probability = compute_probability(item, rate_sum / mass, inputs.background)
        if successes / trials - probability > min_density * (1 - probability):
            gain = compute_binomial_deviance(successes, trials, probability)
            cost = _compute_item_cost(item, state.n_active + 1, mass, inputs)
            if gain > _LOAD_COST_RATIO * cost:
                n_queued = push_heap(space.queue, n_queued, -gain, int(np.int64(item)))
    state.work += 2 * n_seen
    return n_queued


@inline
def _prefetch_rows(rows: Array, index: int, step: int, inputs: FitInputs) -> None:
    """In three stages, since each load gives the address of the next: offset, entries, rates."""
    data, last = inputs.data, len(rows) - 1
    offsets, row = data.by_row.offsets, np.int64(rows[min(index + 12 * step, last)])
    prefetch(offsets, row)
    prefetch(inputs.background.row_rates, row)
    row = rows[min(index + 6 * step, last)]
    for offset in offsets[row], offsets[row + 1] - 1:
        prefetch(data.by_row.indices, offset)
        prefetch(data.entries, offset)
    row = rows[min(index + 2 * step, last)]
    for entry in data.entries[offsets[row] : offsets[row + 1]]:
        prefetch(data.tile_rates, np.int64(entry))

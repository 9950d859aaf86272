"""Choose the minors of a new tile, on a dense sample of the majors that contain its seed minor.

A *column* is a candidate minor in the sample. Greedy forward selection chooses a set of columns,
and hill climbing refines it. Values are fixed-point integers, because integer sums vectorize and
floating-point sums do not.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, subroutine
from tilework.core.structures.bits import ONE, count_trailing_zeros
from tilework.core.structures.heap import HEAP_ENTRY, heapify, pop_heap
from tilework.core.structures.ragged_array import contains_index, get_list
from tilework.core.structures.random_state import draw_fraction, draw_integer
from tilework.tiling.model.constraints import OrientedConstraints
from tilework.tiling.model.objective import ObjectiveWeights
from tilework.tiling.model.oriented_matrix import OrientedMatrix, is_protected_minor

MAX_COLUMNS = 160
_MAX_SAMPLED_MAJORS = 256
_FIXED_POINT_SCALE = 1 << 16  # The value of covering one false negative.
_MAX_UNIT_COST = 2.0**30  # Caps the fixed-point weight of cost, to prevent overflow.
# Caps the penalty of a zero. It exceeds any major's gain, and its sums still fit in int64.
_MAX_PENALTY = 2.0**50
_INFEASIBLE_SCORE = -_MAX_PENALTY / 2  # No further column makes a score this low positive.
_MAX_FEASIBLE_FRACTION = 2 / 3  # Partition the sample once at most this fraction is feasible.
_COVERED_NONZERO_SCORE = 1e-6  # In the ranking of columns, where a false negative scores 1.
_RESTRICTION_PROBABILITY = 0.5  # Times `noise`: of using only the minors of one random major.
_SELECTION_NOISE = 0.2  # Times `noise`: the maximum relative noise on a column's gain.
_EARLY_STOP_RATIO = 0.5  # Forward selection stops at a gain below this fraction of the best value.


class DenseSample(NamedTuple):
    majors: Array
    weights: Array  # For each sampled major, the total weight of its stratum.
    cell_values: Array  # Columns × sampled majors: what the cell adds to the tile's value.
    scores: Array  # For each sampled major, the sum of its `cell_values` in the chosen columns.
    minors: Array  # For each column, its minor. Column 0 is the seed.
    is_chosen: Array  # For each column.
    chosen: Array  # The result, as minors. During forward selection, the columns in their order.
    minor_scratch: Array  # float64, for each minor. All zeros between subroutines.
    ranking: Array  # HEAP_ENTRY: (-score, minor).

    @classmethod
    def allocate(cls, n_minors: int) -> Self:
        return cls(
            majors=np.empty(_MAX_SAMPLED_MAJORS, np.uint32),
            weights=np.empty(_MAX_SAMPLED_MAJORS, np.int64),
            cell_values=np.empty((MAX_COLUMNS, _MAX_SAMPLED_MAJORS), np.int64),
            scores=np.empty(_MAX_SAMPLED_MAJORS, np.int64),
            minors=np.empty(MAX_COLUMNS, np.uint32),
            is_chosen=np.empty(MAX_COLUMNS, np.bool_),
            chosen=np.empty(MAX_COLUMNS, np.uint32),
            minor_scratch=np.zeros(n_minors),
            ranking=np.empty(n_minors + 1, HEAP_ENTRY),
        )


@subroutine
def choose_minors(
    seed_minor: int,
    uncovered: Array,
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    objective_weights: ObjectiveWeights,
    noise: float,
    sample: DenseSample,
    state: Any,
) -> int:
    """Write the tile's minors to `sample.chosen`, and return their count, which may be 0."""
    n_majors = _sample_majors(seed_minor, matrix, sample, state)
    n_columns = _select_columns(seed_minor, n_majors, uncovered, matrix, constraints, sample, state)
    if draw_fraction(state) < _RESTRICTION_PROBABILITY * noise:
        major = sample.majors[draw_integer(n_majors, state)]
        n_columns = _restrict_columns(major, n_columns, matrix, sample)
    _fill_cell_values(n_majors, n_columns, uncovered, matrix, objective_weights, sample)
    state.work += n_majors * n_columns // 2
    scaled_cost = _FIXED_POINT_SCALE * objective_weights.cost / objective_weights.false_negative
    unit_cost = 1 + int(min(scaled_cost, _MAX_UNIT_COST))
    value, minor_size = _run_forward_selection(
        n_majors, n_columns, unit_cost, noise, matrix, constraints, sample, state
    )
    if minor_size:
        _run_hill_climbing(
            value, minor_size, n_majors, n_columns, unit_cost, matrix, constraints, sample, state
        )
    n_chosen = 0
    for column in range(n_columns):
        sample.chosen[n_chosen] = sample.minors[column]
        n_chosen += sample.is_chosen[column]
    return n_chosen


@inline
def _sample_majors(seed_minor: int, matrix: OrientedMatrix, sample: DenseSample, state: Any) -> int:
    """Draw a stratified sample of the majors that contain `seed_minor`, and return its size.

    The strata are ranges of equal length, and each yields one major, drawn by weight.
    """
    population = get_list(matrix.by_minor, seed_minor)
    n_majors = min(len(population), _MAX_SAMPLED_MAJORS)
    for index in range(n_majors):
        start, end = index * len(population) // n_majors, (index + 1) * len(population) // n_majors
        stratum_weight = 0
        for major in population[start:end]:
            stratum_weight += matrix.major_weights[major]
        remaining_weight = draw_integer(stratum_weight, state)
        for major in population[start:end]:
            remaining_weight -= matrix.major_weights[major]
            if remaining_weight < 0:
                sample.majors[index] = major
                break
        sample.weights[index], sample.scores[index] = stratum_weight, 0
    state.work += len(population) // 2
    return n_majors


@inline
def _select_columns(
    seed_minor: int,
    n_majors: int,
    uncovered: Array,
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    sample: DenseSample,
    state: Any,
) -> int:
    """Fill `sample.minors` with the minors that have the most false negatives. Return their count.

    Covered nonzeros score a little if the tile may need their minors to reach `min_minor_size`.
    """
    minor_scores, ranking, bitsets = sample.minor_scratch, sample.ranking, matrix.bitsets
    n_ranked = 0
    for index, major in enumerate(sample.majors[:n_majors]):
        for offset in range(bitsets.offsets[major], bitsets.offsets[major + 1]):
            block = bitsets.blocks[offset]
            bits = block.bits if constraints.min_minor_size > 1 else uncovered[offset]
            while bits:
                position = count_trailing_zeros(bits)
                minor = np.uint64(64 * block.word_index + position)
                ranking[np.uint64(n_ranked)].id = minor
                n_ranked += minor_scores[minor] == 0
                score = _COVERED_NONZERO_SCORE + ((uncovered[offset] >> np.uint64(position)) & ONE)
                minor_scores[minor] += score * block.weight * sample.weights[index]
                bits &= bits - ONE
        state.work += 8 * len(get_list(matrix.by_major, major))
    for entry in ranking[:n_ranked]:
        entry.key, minor_scores[entry.id] = -minor_scores[entry.id], 0
    heapify(ranking, n_ranked)
    sample.minors[0], n_columns = seed_minor, 1
    while n_ranked and n_columns < MAX_COLUMNS:
        sample.minors[n_columns] = ranking[0].id
        n_columns += ranking[0].id != seed_minor
        n_ranked = pop_heap(ranking, n_ranked)
    return n_columns


@inline
def _restrict_columns(
    major: int, n_columns: int, matrix: OrientedMatrix, sample: DenseSample
) -> int:
    """Keep only the columns that `major` contains, and return their count.

    This finds tiles that greedy selection misses because it prefers the most frequent minors.
    """
    n_kept = 0
    for minor in sample.minors[:n_columns]:
        sample.minors[n_kept] = minor
        n_kept += contains_index(matrix.by_major, major, minor)
    return n_kept


@inline
def _fill_cell_values(
    n_majors: int,
    n_columns: int,
    uncovered: Array,
    matrix: OrientedMatrix,
    objective_weights: ObjectiveWeights,
    sample: DenseSample,
) -> None:
    """Give a false negative a positive value, a zero a negative one, and a covered nonzero 0."""
    bitsets, column_by_minor = matrix.bitsets, sample.minor_scratch  # Column + 1, or 0 for none.
    unit_penalty = (
        _FIXED_POINT_SCALE * objective_weights.false_positive / objective_weights.false_negative
    )
    for column, minor in enumerate(sample.minors[:n_columns]):
        column_by_minor[minor], sample.is_chosen[column] = column + 1, False
        penalty = min(unit_penalty * matrix.minor_weights[minor], _MAX_PENALTY)
        zero_value = -int(_MAX_PENALTY if is_protected_minor(matrix, minor) else penalty)
        for index in range(n_majors):
            sample.cell_values[column, index] = zero_value
    for index, major in enumerate(sample.majors[:n_majors]):
        for offset in range(bitsets.offsets[major], bitsets.offsets[major + 1]):
            block = bitsets.blocks[offset]
            bits, uncovered_value = block.bits, _FIXED_POINT_SCALE * int(block.weight)
            while bits:
                position = count_trailing_zeros(bits)
                column = int(column_by_minor[np.uint64(64 * block.word_index + position)]) - 1
                if column >= 0:
                    is_uncovered = (uncovered[offset] >> np.uint64(position)) & ONE
                    sample.cell_values[column, index] = uncovered_value if is_uncovered else 0
                bits &= bits - ONE
    for minor in sample.minors[:n_columns]:
        column_by_minor[minor] = 0


@inline
def _run_forward_selection(
    n_majors: int,
    n_columns: int,
    unit_cost: int,
    noise: float,
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    sample: DenseSample,
    state: Any,
) -> tuple[float, int]:
    """Add columns greedily, starting with the seed, then keep the best prefix of that sequence.

    Return its value and its minor size. A negative value may still be positive on all majors.
    """
    best_value, best_size, best_length = -np.inf, 0, 0
    minor_size, column, n_feasible = 0, 0, n_majors
    for n_chosen in range(1, n_columns + 1):
        minor_size += matrix.minor_weights[sample.minors[column]]
        gain = _evaluate_flip(column, unit_cost, n_feasible, constraints.min_major_size, sample)
        _flip_column(column, n_majors, sample)
        n_feasible = _partition_feasible_majors(n_feasible, n_columns, sample)
        sample.chosen[n_chosen - 1] = column
        value = gain - unit_cost * minor_size
        if gain and minor_size >= constraints.min_minor_size and value > best_value:
            best_value, best_size, best_length = value, minor_size, n_chosen
        if minor_size >= constraints.max_minor_size:
            break
        # The choice of the next column ignores cost, or no major would gain from a short prefix.
        column, max_gain = -1, 0.0
        for candidate in range(n_columns):
            if not sample.is_chosen[candidate]:
                gain = _evaluate_flip(candidate, 0, n_feasible, constraints.min_major_size, sample)
                gain *= 1 + _SELECTION_NOISE * noise * draw_fraction(state)
                if gain > max_gain:
                    column, max_gain = candidate, gain
        state.work += (n_columns - n_chosen) * (8 + n_feasible // 2)
        if column < 0 or max_gain < _EARLY_STOP_RATIO * best_value:
            break
    for column in sample.chosen[best_length:n_chosen]:
        _flip_column(column, n_majors, sample)
    return best_value, best_size


@inline
def _partition_feasible_majors(n_majors: int, n_columns: int, sample: DenseSample) -> int:
    """If enough of the first `n_majors` are infeasible, move those behind the feasible ones.

    Return the length of the prefix that still has to be evaluated.
    """
    scores, weights, n_feasible = sample.scores, sample.weights, 0
    for score in scores[:n_majors]:
        n_feasible += score > _INFEASIBLE_SCORE
    if n_feasible > _MAX_FEASIBLE_FRACTION * n_majors:
        return n_majors
    swap_index = n_feasible
    for index in range(n_feasible):
        if scores[index] <= _INFEASIBLE_SCORE:
            while scores[swap_index] <= _INFEASIBLE_SCORE:
                swap_index += 1
            scores[index], scores[swap_index] = scores[swap_index], scores[index]
            weights[index], weights[swap_index] = weights[swap_index], weights[index]
            for column in range(n_columns):
                values = sample.cell_values[column]
                values[index], values[swap_index] = values[swap_index], values[index]
    return n_feasible


@inline
def _run_hill_climbing(
    value: float,
    minor_size: int,
    n_majors: int,
    n_columns: int,
    unit_cost: int,
    matrix: OrientedMatrix,
    constraints: OrientedConstraints,
    sample: DenseSample,
    state: Any,
) -> None:
    """Add or remove single columns, other than the seed, until none raises `value`."""
    has_improved = True
    while has_improved:
        has_improved = False
        for column in range(1, n_columns):
            weight = matrix.minor_weights[sample.minors[column]]
            new_size = minor_size - weight if sample.is_chosen[column] else minor_size + weight
            gain = _evaluate_flip(column, unit_cost, n_majors, constraints.min_major_size, sample)
            new_value = gain - unit_cost * new_size
            is_allowed = constraints.min_minor_size <= new_size <= constraints.max_minor_size
            if gain and is_allowed and new_value > value:
                _flip_column(column, n_majors, sample)
                value, minor_size, has_improved = new_value, new_size, True
        state.work += n_columns * (8 + n_majors // 2)


@inline
def _flip_column(column: int, n_majors: int, sample: DenseSample) -> None:
    """Add or remove `column`, and update `sample.scores`."""
    values, sign = sample.cell_values[column], -1 if sample.is_chosen[column] else 1
    sample.is_chosen[column] = not sample.is_chosen[column]
    for index in range(n_majors):
        sample.scores[index] += sign * values[index]


@inline
def _evaluate_flip(
    column: int, unit_cost: int, n_majors: int, min_major_size: int, sample: DenseSample
) -> float:
    """Return the total gain of the majors whose score exceeds `unit_cost` once `column` is flipped.

    Return 0 if the majors with a nonnegative score weigh less than `min_major_size`.
    """
    values, sign = sample.cell_values[column], -1 if sample.is_chosen[column] else 1
    gain = major_size = 0
    for index in range(n_majors):
        score = sample.scores[index] + (-values[index] if sign < 0 else values[index])
        gain += sample.weights[index] * max(score - unit_cost, 0)
        major_size += sample.weights[index] if score >= 0 else 0
    return float(gain) if major_size >= min_major_size else 0.0

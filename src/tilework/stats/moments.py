"""The moments of counts under the Rasch model, if rows keep their lengths and items their counts.

Lengths are fixed, so once a row is known to contain an item, its odds for the next item are those
of a correspondingly shorter row: the chain rule is applied in each group of rows. Fixed item counts
then remove the part of the variance that a linear regression on those counts explains.
"""

from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.stats.rasch_model import STEPS_PER_ITEM, RaschModel

_MIN_REMAINING_LENGTH = 0.25
_TINY = 1e-300
_MIN_LOG_SHARE = -100.0  # A rarer set's count is taken to be Poisson.
_MIN_RELATIVE_VARIANCE = 1e-6  # A regressor below it is constant, as an item of every row is.
# Measured against shuffles. Without this allowance, enough rows would make any error significant.
_MODEL_ERROR_FACTOR = 0.2
# A pattern's *span* is its items' fraction of the data's variance. As it grows, so does the error
# in a log odds ratio, by up to this times its square.
_SPAN_ERROR_FACTOR = 0.6
# A group of rows, given that they contain some items.
CHAIN_STATE = np.dtype(
    [
        ("mass", "f8"),  # Their fraction of such rows. With the empty rows, they add up to 1.
        ("length", "f8"),
        ("odds", "f8"),
        ("fixed_variance", "f8"),  # Of those items.
        ("mask", "i8"),  # Those items, if the model has `subset_shares`.
    ]
)
CHAIN_COUNT = 4


class KnownGroups(NamedTuple):
    """`sizes[pattern_indices[k]]` has set `k`'s known rows in each group, then the empty ones."""

    sizes: Array
    pattern_indices: Array


class Associations(NamedTuple):
    """Each is between the items `left` and `right`, within the rows that have those of `given`."""

    given: RaggedArray
    left: RaggedArray
    right: RaggedArray

    def join_parts(self) -> RaggedArray:
        return self.given.join_disjoint(self.left).join_disjoint(self.right)


@kernel
def compute_set_moments(
    sets: RaggedArray, model: RaschModel, known: KnownGroups, chains: Array, moments: Array
) -> None:
    """Start each row of `moments` with a set's log mean count, and its variance over the mean.

    Items are added in turn. By the law of total variance, a count's variance is that given the
    counts of the earlier items' set and of the new item, plus what those two pass on.
    """
    root, earlier, single, both = chains[0], chains[1], chains[2], chains[3]
    for index in range(len(moments)):
        items, sizes = get_list(sets, index), known.sizes[known.pattern_indices[index]]
        n_rows = _start_chain(sizes, items[:0], model, root)
        _copy_chain(root, both)
        log_share = variance = 0.0  # Both are per row.
        for position, item in enumerate(items):
            earlier_share, added = np.exp(log_share), items[position : position + 1]
            _copy_chain(both, earlier)
            log_share += _extend_chain(added, position, model, both)
            if log_share > _MIN_LOG_SHARE:
                item_share = _branch_chain(root, added, 0, model, single)
                shares = earlier_share, item_share, np.exp(log_share)
                residual, earlier_slope, item_slope, item_variance = _regress_on_margins(
                    shares, chains
                )
                # An item's count is fixed in all rows, but not in those where the set is known.
                item_variance *= max(
                    1 - n_rows * item_variance / max(model.item_variances[item], _TINY), 0.0
                )
                variance = residual + earlier_slope**2 * variance + item_slope**2 * item_variance
                variance += n_rows * (residual * _estimate_model_error(shares, model, both)) ** 2
                variance = variance if position else item_variance
        moments[index, 0] = log_share + np.log(n_rows)
        moments[index, 1] = variance / np.exp(log_share) if log_share > _MIN_LOG_SHARE else 1.0


@kernel
def compute_association_moments(
    associations: Associations, model: RaschModel, known: KnownGroups, chains: Array, moments: Array
) -> None:
    """Fill `moments`, associations × 3: the 2 × 2 table's odds ratio, dispersion and model error.

    The dispersion is the count's variance given the margins, over that for rows that are all alike.
    """
    given, left, right, both = chains[0], chains[1], chains[2], chains[3]
    for index in range(len(moments)):
        given_items, left_items = (
            get_list(associations.given, index),
            get_list(associations.left, index),
        )
        right_items, n_given = get_list(associations.right, index), len(given_items)
        _start_chain(known.sizes[known.pattern_indices[index]], given_items, model, given)
        left_share = _branch_chain(given, left_items, n_given, model, left)
        right_share = _branch_chain(given, right_items, n_given, model, right)
        share = left_share * _branch_chain(
            left, right_items, n_given + len(left_items), model, both
        )
        shares = left_share, right_share, share
        only_left, only_right = max(left_share - share, _TINY), max(right_share - share, _TINY)
        neither = max(1 - left_share - right_share + share, _TINY)
        information = 1 / share + 1 / only_left + 1 / only_right + 1 / neither
        moments[index, 0] = share / only_left * neither / only_right
        dispersion, span = _regress_on_margins(shares, chains)[0] * information, 0.0
        for items in given_items, left_items, right_items:
            for item in items:
                span += model.item_variances[item] / max(model.total_variance, _TINY)
        # At a span of 1 the count is fixed, but the odds ratio still varies with the margins.
        moments[index, 1] = dispersion + (span**2) ** 2
        moments[index, 2] = dispersion * _estimate_model_error(shares, model, both)
        moments[index, 2] += 0.0 if len(model.subset_shares) else _SPAN_ERROR_FACTOR * span**2


@subroutine
def _regress_on_margins(
    shares: tuple[float, float, float], chains: Array
) -> tuple[float, float, float, float]:
    """Regress "has both sides" on "has the left" and "has the right", within the groups of rows.

    `chains` has the rows in question, and those with each of these three, whose fractions are
    `shares`. Return the residual variance, the two slopes, and the variance of the right side.
    """
    left_share, right_share, share = shares
    variance = both_left = both_right = covariance = share
    left_variance, right_variance = left_share, right_share
    for group in range(chains.shape[1]):
        inverse = 1 / max(chains[0, group].mass, _TINY)
        left, right = left_share * chains[1, group].mass, right_share * chains[2, group].mass
        both = share * chains[3, group].mass
        variance -= both * both * inverse
        both_left -= both * left * inverse
        both_right -= both * right * inverse
        covariance -= left * right * inverse
        left_variance -= left * left * inverse
        right_variance -= right * right * inverse
    left_floor, right_floor = (
        _MIN_RELATIVE_VARIANCE * left_share,
        _MIN_RELATIVE_VARIANCE * right_share,
    )
    ratio = covariance / max(left_variance, left_floor)
    right_slope = (both_right - ratio * both_left) / max(
        right_variance - ratio * covariance, right_floor
    )
    left_slope = both_left / max(left_variance, left_floor) - ratio * right_slope
    residual = max(variance - left_slope * both_left - right_slope * both_right, 0.0)
    return residual, left_slope, right_slope, right_variance


@inline
def _estimate_model_error(
    shares: tuple[float, float, float], model: RaschModel, both: Any
) -> float:
    """The error of the model's log odds ratio. It is largest for frequent items in short rows."""
    if len(model.subset_shares):
        return 0.0
    inverse_length = 0.0
    for group, state in enumerate(both):
        inverse_length += state.mass / model.rows.lengths[group]
    return _MODEL_ERROR_FACTOR * (shares[0] + shares[1]) * inverse_length


@subroutine
def _start_chain(sizes: Array, items: Array, model: RaschModel, chain: Any) -> float:
    """Start with those of the groups' `sizes` rows that have `items`. Return the total size."""
    n_rows = _TINY
    for size in sizes:
        n_rows += size
    for group, state in enumerate(chain):
        state.mass, state.fixed_variance, state.mask = sizes[group] / n_rows, 0.0, 0
        state.length, state.odds = model.rows.lengths[group], model.row_odds[group]
    if len(items):
        _extend_chain(items, 0, model, chain)
    return n_rows


@inline
def _copy_chain(source: Any, target: Any) -> None:
    for group in range(len(target)):
        target[group] = source[group]


@inline
def _branch_chain(
    source: Any, items: Array, n_earlier: int, model: RaschModel, chain: Any
) -> float:
    """Extend a copy of `source`. Return the probability of `items`, given its own."""
    _copy_chain(source, chain)
    return float(max(np.exp(_extend_chain(items, n_earlier, model, chain)), _TINY))


@subroutine
def _extend_chain(items: Array, n_earlier: int, model: RaschModel, chain: Any) -> float:
    """Condition on `items`, after `n_earlier` others. Return the logarithm of their probability."""
    if len(model.subset_shares):
        return _extend_chain_exactly(items, model.subset_shares, chain)
    first_group, log_total, scale = 0, 0.0, 1.0
    while first_group < len(chain) and model.rows.max_lengths[first_group] < n_earlier + len(items):
        chain[first_group].mass, first_group = 0.0, first_group + 1
    for item in items:
        total = _TINY
        for group in range(first_group, len(chain)):
            state = chain[group]
            odds = state.odds * model.item_odds[item]
            probability = odds / (1 + odds)
            state.mass *= probability * scale
            total += state.mass
            state.fixed_variance += probability * (1 - probability)
            table = model.length_table[_get_table_offset(model.table_offsets, group) :]
            state.length, state.odds = _shorten_row(
                state.length, 1 - probability, state.fixed_variance, table
            )
        # Masses are normalized at each step, since a long set's probability underflows.
        scale, log_total = 1 / total, log_total + np.log(total)
    for state in chain:
        state.mass *= scale
    return log_total


@subroutine
def _extend_chain_exactly(items: Array, subset_shares: Array, chain: Any) -> float:
    added, total = 0, _TINY
    for item in items:
        added |= 1 << int(np.int64(item))
    for group, state in enumerate(chain):
        if added >= len(subset_shares):  # An item that the data lacks.
            state.mass = 0.0
        elif state.mass:
            state.mass *= (
                subset_shares[state.mask | added, group] / subset_shares[state.mask, group]
            )
            state.mask |= added
        total += state.mass
    for state in chain:
        state.mass /= total
    return float(np.log(total))


@inline
def _get_table_offset(table_offsets: Array | None, group: int) -> int:
    """Numba resolves the `None` when it compiles, so a shared table costs no lookup."""
    if table_offsets is None:
        return 0
    return int(table_offsets[group])


@inline
def _shorten_row(
    length: float, removed: float, fixed_variance: float, length_table: Array
) -> tuple[float, float]:
    """The length and odds of a row whose other items lose `removed` in expectation.

    The items that it is known to contain, with `fixed_variance`, cannot absorb any of that.
    """
    variance = length_table[np.uint64(length * STEPS_PER_ITEM + 0.5), 1]
    length = max(
        length - removed * variance / max(variance - fixed_variance, 0.5 * variance + 1e-300),
        _MIN_REMAINING_LENGTH,
    )
    position = np.uint64(length * STEPS_PER_ITEM)
    below, above = length_table[position, 0], length_table[position + np.uint64(1), 0]
    return length, below + (above - below) * (length * STEPS_PER_ITEM - position)

"""Fisher's exact test of many 2 × 2 tables."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.stats.contingency import Tables, run_in_chunks

_SUM_TOLERANCE, _TAIL_TOLERANCE = 1e-16, 1e-6
# For a likelier table, the centre has fewer terms than the tails.
_MIN_COMPLEMENT_PROBABILITY = 1e-4


def compute_log_upper_tails(
    tables: Tables, min_log_tails: Array, max_log_tails: Array, threads: int
) -> Array:
    """Fisher's one-sided test. Outside its bounds, a result is only known to be on that side."""
    log_tails, log_factorials = np.empty(len(tables.both)), _tabulate_log_factorials(tables)

    def sum_chunk(chunk: slice) -> None:
        bounds = min_log_tails[chunk], max_log_tails[chunk]
        _sum_upper_tails(tables.select(chunk), log_factorials, *bounds, log_tails[chunk])

    run_in_chunks(sum_chunk, len(log_tails), threads)
    return log_tails


def compute_fisher_p_values(tables: Tables, threads: int) -> Array:
    """Two-sided: the total probability of the tables that are at most as likely."""
    p_values, log_factorials = np.empty(len(tables.both)), _tabulate_log_factorials(tables)

    def sum_chunk(chunk: slice) -> None:
        _sum_unlikely_tables(tables.select(chunk), log_factorials, p_values[chunk])

    run_in_chunks(sum_chunk, len(p_values), threads)
    return p_values


def _tabulate_log_factorials(tables: Tables) -> Array:
    return _list_log_factorials(int(tables.total.max(initial=0)))


@lru_cache(1)  # A significance search asks for the same table in each round.
def _list_log_factorials(maximum: int) -> Array:
    return np.asarray(special.gammaln(np.arange(1.0, maximum + 2)))


@kernel
def _sum_upper_tails(
    tables: Tables,
    log_factorials: Array,
    min_log_tails: Array,
    max_log_tails: Array,
    log_tails: Array,
) -> None:
    max_log_ratio = math.log(len(log_factorials))  # Of a tail to its first and largest term.
    for index in range(len(log_tails)):
        count, margins = (
            tables.both[index],
            (tables.left[index], tables.right[index], tables.total[index]),
        )
        left, right, total = margins
        if count * total <= left * right:  # The tail is at least a half.
            log_tails[index] = 0.0
            continue
        log_tails[index] = _compute_log_probability(count, margins, log_factorials)
        if min_log_tails[index] - max_log_ratio < log_tails[index] <= max_log_tails[index]:
            end = min(left, right) + 1
            log_tails[index] += math.log(_sum_relative_terms(count, end, margins, _TAIL_TOLERANCE))


@kernel
def _sum_unlikely_tables(tables: Tables, log_factorials: Array, p_values: Array) -> None:
    tolerance = 1e-12 + 4e-15 * log_factorials[-1]  # For the ties of symmetric tables.
    for index in range(len(p_values)):
        count, total = tables.both[index], tables.total[index]
        left, right = tables.left[index], tables.right[index]
        if count > (left + 1) * (right + 1) // (total + 2):  # Mirror it to below the mode.
            count, right = left - count, total - right
        margins, mode = (left, right, total), (left + 1) * (right + 1) // (total + 2)
        log_probability = _compute_log_probability(count, margins, log_factorials)
        start, end = max(mode, count + 1), min(left, right) + 1
        while start < end:  # Bisect for the upper tail's start.
            middle = (start + end) >> 1
            if (
                _compute_log_probability(middle, margins, log_factorials)
                > log_probability + tolerance
            ):
                start = middle + 1
            else:
                end = middle
        if math.exp(log_probability) > _MIN_COMPLEMENT_PROBABILITY:
            p_value = 1 - _sum_terms(count + 1, start, margins, log_factorials)
        else:
            p_value = _sum_terms(start, min(left, right) + 1, margins, log_factorials)
            p_value += _sum_terms(
                left - count,
                min(left, total - right) + 1,
                (left, total - right, total),
                log_factorials,
            )
        p_values[index] = min(p_value, 1.0)


@inline
def _compute_log_probability(
    count: int, margins: tuple[int, int, int], log_factorials: Array
) -> float:
    (left, right, total), table = margins, log_factorials
    numerator = (
        table[left] + table[total - left] + table[right] + table[total - right] - table[total]
    )
    cells = (
        table[count]
        + table[left - count]
        + table[right - count]
        + table[total - left - right + count]
    )
    return float(numerator - cells)


@inline
def _sum_terms(start: int, end: int, margins: tuple[int, int, int], log_factorials: Array) -> float:
    """The hypergeometric probabilities from `start`, until `end` or until they are negligible."""
    if start >= end:
        return 0.0
    first_term = math.exp(_compute_log_probability(start, margins, log_factorials))
    return first_term * _sum_relative_terms(start, end, margins, _SUM_TOLERANCE)


@subroutine
def _sum_relative_terms(
    start: int, end: int, margins: tuple[int, int, int], tolerance: float
) -> float:
    """As `_sum_terms`, in units of the first."""
    left, right, total = margins
    term, result = 1.0, 0.0
    for count in range(start, end):
        result += term
        numerator = float(left - count) * (right - count)
        term *= numerator / ((count + 1.0) * (total - left - right + count + 1))
        if term < tolerance * result:
            break
    return result

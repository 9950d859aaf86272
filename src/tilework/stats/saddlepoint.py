"""Approximate tests of 2 × 2 tables with fixed margins, at any odds ratio and dispersion."""

import math
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.stats.contingency import Tables, run_in_chunks

_MIN_CELL = 1e-9


class NullComparison(NamedTuple):
    expected: Array
    # The signed root of the deviance, or else the probability of a count at least as far out, on
    # the same side of `expected`.
    scores: Array


def compare_tables(tables: Tables, moments: Array, as_tails: bool, threads: int) -> NullComparison:
    """`moments` is as `compute_association_moments` fills it."""
    results = np.empty((len(moments), 2))

    def compare_chunk(chunk: slice) -> None:
        _compare_tables(tables.select(chunk), moments[chunk], as_tails, results[chunk])

    run_in_chunks(compare_chunk, len(moments), threads)
    return NullComparison(*results.T)


@kernel
def _compare_tables(tables: Tables, moments: Array, as_tails: bool, results: Array) -> None:
    for index in range(len(results)):
        count = float(tables.both[index])
        margins = float(tables.left[index]), float(tables.right[index]), float(tables.total[index])
        low, high = max(margins[0] + margins[1] - margins[2], 0.0), min(margins[0], margins[1])
        result, dispersion = results[index], moments[index, 1]
        result[0], result[1] = count, 1.0 if as_tails else 0.0
        if low < high:
            mean = min(
                max(_solve_cell(margins, moments[index, 0]), low + _MIN_CELL), high - _MIN_CELL
            )
            a, b, c, d = _list_cells(mean, margins)
            dispersion += moments[index, 2] ** 2 / (1 / a + 1 / b + 1 / c + 1 / d)
            result[0], side = mean, 1.0 if count > mean else -1.0
            if as_tails:
                result[1] = _estimate_tail(count - 0.5 * side, mean, margins, dispersion, side)
            else:
                result[1] = _compute_deviance_root(count, mean, margins, dispersion)


@inline
def _solve_cell(margins: tuple[float, float, float], odds_ratio: float) -> float:
    """The first cell of the table with these margins and this odds ratio."""
    left, right, total = margins
    linear = total + (odds_ratio - 1) * (left + right)
    root = math.sqrt(max(linear * linear - 4 * (odds_ratio - 1) * odds_ratio * left * right, 0.0))
    if linear > 0:  # Each form avoids cancellation.
        return 2 * odds_ratio * left * right / (linear + root)
    return (linear - root) / (2 * (odds_ratio - 1))


@inline
def _list_cells(
    count: float, margins: tuple[float, float, float]
) -> tuple[float, float, float, float]:
    left, right, total = margins
    return count, left - count, right - count, total - left - right + count


@subroutine
def _compute_deviance_root(
    count: float, mean: float, margins: tuple[float, float, float], dispersion: float
) -> float:
    observed, expected, deviance = _list_cells(count, margins), _list_cells(mean, margins), 0.0
    for cell in range(4):
        if observed[cell] > 0:
            deviance += (
                2
                * observed[cell]
                * math.log1p((observed[cell] - expected[cell]) / max(expected[cell], _MIN_CELL))
            )
    return math.copysign(math.sqrt(max(deviance, 0.0) / dispersion), count - mean)


@subroutine
def _estimate_tail(
    bound: float, mean: float, margins: tuple[float, float, float], dispersion: float, side: float
) -> float:
    """The probability above the half-integer `bound` if `side` is 1, and below it if that is -1.

    This is Barndorff-Nielsen's r*, with Skovgaard's double saddlepoint and continuity correction.
    """
    root = _compute_deviance_root(bound, mean, margins, dispersion)
    if abs(root) > 0.01:  # The correction is 0 / 0 at the mean.
        a, b, c, d = _list_cells(bound, margins)
        mean_a, mean_b, mean_c, mean_d = _list_cells(mean, margins)
        log_ratio = math.log(
            a * d / (b * c) * (mean_b * mean_c) / (mean_a * max(mean_d, _MIN_CELL))
        )
        variance_ratio = a * b * c * d / (mean_a * mean_b * mean_c * max(mean_d, _MIN_CELL))
        variance = variance_ratio / (
            1 / mean_a + 1 / mean_b + 1 / mean_c + 1 / max(mean_d, _MIN_CELL)
        )
        score = 2 * math.sinh(0.5 * log_ratio / dispersion) * math.sqrt(variance * dispersion)
        root += math.log(score / root) / root
    return 0.5 * math.erfc(side * root / math.sqrt(2))

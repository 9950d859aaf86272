"""Knee detection on a loss curve. The loss is what more tiles reduce, such as the error count."""

import numpy as np

from tilework.core.arrays import Array

_MIN_GAIN_RATIO = 3  # The gain per tile up to a knee, over the gain per tile after it.
_MIN_GAIN_FRACTION = 2 / 3  # Of the curve's total gain, the fraction reached at a knee.
_SATURATED_GAIN_FRACTION = 0.9  # From this fraction on, the remaining loss is not tested.
_MIN_LOSS_REDUCTION = 0.05  # Of the initial loss. A smaller gain indicates no structure.
# The floor of the gain per tile after a knee, as a fraction of the mean gain up to it.
# Without it, a drop from a small gain to 0 would have an infinite ratio.
_GAIN_FLOOR_FRACTION = 0.02
_MIN_POINTS_AFTER_KNEE = 2
_MIN_BEND_DEPTH = 0.2  # The distance below the chord, as a fraction of the total gain.


def find_knee(losses: Array) -> int | None:
    """The index after which the gain per tile drops sharply and stays low, or `None`.

    Each index is scored by the lowest mean gain of the intervals that end there, over the highest
    of those that start there, so that one outlier among the searches creates no knee.

    >>> find_knee(np.array([100, 70, 45, 25, 24, 23, 22]))
    3
    """
    if not losses[-1]:  # A loss of 0 stays 0, so the curve can be extended.
        losses = np.r_[losses, [0] * _MIN_POINTS_AFTER_KNEE]
    gains, gain_ratios = losses[0] - losses, np.zeros(len(losses))
    min_gain = max(_MIN_GAIN_FRACTION * gains[-1], _MIN_LOSS_REDUCTION * losses[0], 1)
    # On dense data the first tile's gain dominates, yet later tiles remove most of the remainder.
    has_converged = (losses <= 2 * losses[-1]) | (gains >= _SATURATED_GAIN_FRACTION * gains[-1])
    for index in np.flatnonzero(((gains >= min_gain) & has_converged)[:-_MIN_POINTS_AFTER_KNEE]):
        slopes_before = (gains[index] - gains[:index]) / np.arange(index, 0, -1)
        slopes_after = (gains[index + 1 :] - gains[index]) / np.arange(1, len(losses) - index)
        slope_floor = _GAIN_FLOOR_FRACTION * gains[index] / index
        gain_ratios[index] = slopes_before.min() / max(slopes_after.max(), slope_floor)
    return int(gain_ratios.argmax()) if gain_ratios.max() >= _MIN_GAIN_RATIO else None


def find_bend(losses: Array) -> int | None:
    """The index furthest below the chord, or `None` if the curve is nearly straight."""
    depths = np.linspace(losses[0], losses[-1], len(losses)) - losses
    total_gain = losses[0] - losses[-1]
    has_bend = total_gain > 0 and depths.max() > _MIN_BEND_DEPTH * total_gain
    return int(depths.argmax()) if has_bend else None

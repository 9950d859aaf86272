"""Adapt an objective weight until a penalized amount meets its target."""

import math
from typing import NamedTuple


class ControllerParameters(NamedTuple):
    """A step is a change of the weight's natural logarithm."""

    initial_step: float = 0.35
    step_growth: float = 1.4  # While the amount stays on one side of the target.
    step_decay: float = 0.5  # When it crosses the target.
    min_step: float = 0.02
    max_step: float = 0.7
    # Near the target, a step is at most `base_step + gain * |log(amount / target)|`.
    base_step: float = 0.01
    gain: float = 2.0
    min_weight: float = 1e-5
    max_weight: float = 1e5
    is_initially_over: bool | None = False  # With None, the first update is never a crossing.


DEFAULT_CONTROL = ControllerParameters()
# Only `initial_step`, `step_growth` and `step_decay` determine the weight.
UNBOUNDED_CONTROL = ControllerParameters(
    min_step=0.0,
    max_step=math.inf,
    base_step=math.inf,
    min_weight=0.0,
    max_weight=math.inf,
    is_initially_over=None,
)


class PenaltyController:
    """Raises the weight while the amount exceeds the target, and lowers it otherwise.

    The step size adapts to the sign of the error, as in Rprop.
    """

    def __init__(self, weight: float, parameters: ControllerParameters = DEFAULT_CONTROL) -> None:
        self.weight, self.parameters = weight, parameters
        self._step, self._was_over = parameters.initial_step, parameters.is_initially_over

    def update(self, amount: float, target: float) -> float:
        """Return the new weight."""
        parameters, is_over = self.parameters, amount > target
        has_crossed = self._was_over is not None and is_over != self._was_over
        self._step *= parameters.step_decay if has_crossed else parameters.step_growth
        self._step = min(max(self._step, parameters.min_step), parameters.max_step)
        self._was_over = is_over
        error = abs(math.log((amount + 1) / (target + 1)))
        step = min(self._step, parameters.base_step + parameters.gain * error)
        weight = self.weight * math.exp(step if is_over else -step)
        self.weight = min(max(weight, parameters.min_weight), parameters.max_weight)
        return self.weight

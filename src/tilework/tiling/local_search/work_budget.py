"""The search's clock. Work is counted and never timed, so that results are reproducible.

A unit of work is roughly a nanosecond. A *deadline* is a value of `WorkBudget.spent`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tilework.tiling.model.problem import LARGE_NONZERO_COUNT, Problem


class _BudgetParameters(NamedTuple):
    """The work at `effort=1`."""

    base_work: float = 1.0e9
    work_per_nonzero: int = 2400
    false_positive_factor: float = 1.35
    bounded_factor: float = 1.65
    sparse_factor: float = 0.5
    plain_linear_count: int = 200_000  # For a plain problem, the square root starts here.
    # Tiny data converges far sooner, so this line caps the work.
    tiny_base_work: float = 6e7
    tiny_work_per_nonzero: float = 2e6


BUDGET_PARAMETERS = _BudgetParameters()


@dataclass
class WorkBudget:
    total: float
    spent: float = 0.0

    @property
    def fraction_spent(self) -> float:
        return min(1.0, self.spent / self.total)

    def split_deadline(self, deadline: float, fraction: float) -> float:
        """The deadline after `fraction` of the work between now and `deadline`."""
        return self.spent + fraction * (deadline - self.spent)


def compute_default_work(problem: Problem) -> float:
    """The work for `problem` at `effort=1`."""
    parameters, count = BUDGET_PARAMETERS, problem.stored_count
    # On large data the first rounds make nearly all the gain, so work grows as a square root.
    threshold = parameters.plain_linear_count if problem.is_plain else LARGE_NONZERO_COUNT
    effective_count = min(count, math.sqrt(count * threshold))
    work = parameters.base_work + parameters.work_per_nonzero * effective_count
    if problem.limits.max_false_positives:
        work *= parameters.false_positive_factor
    elif problem.limits.is_bounded:
        work *= parameters.bounded_factor
    elif problem.is_plain and problem.is_tall_and_sparse:
        work *= parameters.sparse_factor
    return min(work, parameters.tiny_base_work + parameters.tiny_work_per_nonzero * count)

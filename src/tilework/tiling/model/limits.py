"""The options that define a summary. The objective and the constraints are derived from them."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Final, Literal, Self, TypeAlias, get_args

from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.text import format_count
from tilework.core.types import FalsePositiveBudget
from tilework.core.validation import (
    UNLIMITED,
    compute_max_count,
    compute_min_count,
    validate_choice,
    validate_integer,
    validate_non_negative,
    validate_range,
)
from tilework.tiling.model.constraints import Constraints
from tilework.tiling.model.metrics import compute_tile_cost
from tilework.tiling.model.objective import Goal, Objective
from tilework.tiling.model.policy import NO_POLICY, Policy

AUTO: Final = "auto"
_MAX_TILE_COST = 1_000_000  # Far below the weight that makes an error prohibitive.
SizeMeasure: TypeAlias = Literal["cost", "tiles"]
_RECORDED_OPTIONS = (
    *("max_tiles", "max_cost", "max_false_positives", "min_rows", "min_items"),
    *("minimize", "min_coverage"),
)


def validate_effort(effort: float) -> float:
    if isinstance(effort, bool) or not (isinstance(effort, Real) and 0 < effort < math.inf):
        raise InputError(
            Parameter("effort", effort), f" must be a finite number above 0, not {effort!r}"
        )
    return float(effort)


def get_goal(max_false_positives: object) -> Goal:
    """The goal that the option selects. With a finite value, it is also a constraint."""
    if isinstance(max_false_positives, str) and max_false_positives.lower() == AUTO:
        return Goal.MIN_ERRORS
    return Goal.MIN_FALSE_POSITIVES if max_false_positives == math.inf else Goal.MAX_COVERAGE


@dataclass(frozen=True)
class Limits:
    """The options of `summarize`, validated. A maximum that is not set is UNLIMITED."""

    max_tiles: int
    max_cost: int
    max_false_positives: FalsePositiveBudget  # A fraction of the nonzeros, infinity or AUTO.
    min_rows: int
    min_items: int
    minimize: str  # A SizeMeasure.
    min_coverage: float  # A fraction of the nonzeros.
    tile_cost: float = 0.0
    policy: Policy = NO_POLICY
    policy_allows_exact_cover: bool = True
    min_given_sizes: tuple[int, int] = 0, 0  # Of a given tile, which the defaults do not limit.

    @classmethod
    def from_options(
        cls,
        max_tiles: int | None = None,
        max_cost: int | None = None,
        max_false_positives: FalsePositiveBudget = 0,
        min_rows: int | None = None,
        min_items: int | None = None,
        minimize: SizeMeasure = "cost",
        min_coverage: float | None = None,
        tile_cost: float = 0,
        policy: Policy = NO_POLICY,
    ) -> Self:
        """Validate the options, and fill in the defaults."""
        budget: FalsePositiveBudget = AUTO
        if get_goal(max_false_positives) is not Goal.MIN_ERRORS:
            budget = validate_non_negative("max_false_positives", max_false_positives, keyword=AUTO)
        goal, is_bounded = get_goal(budget), max_tiles is not None or max_cost is not None
        budget_parameter = Parameter("max_false_positives", max_false_positives)
        if goal is not Goal.MAX_COVERAGE and not is_bounded:
            raise InputError(
                budget_parameter,
                f" of {budget} needs ",
                Parameter("max_tiles"),
                " or ",
                Parameter("max_cost"),
            )
        min_size = 2 if is_bounded and goal is not Goal.MIN_FALSE_POSITIVES else 1
        limits = cls(
            UNLIMITED if max_tiles is None else validate_integer("max_tiles", max_tiles),
            UNLIMITED if max_cost is None else validate_integer("max_cost", max_cost),
            budget,
            min_size if min_rows is None else validate_integer("min_rows", min_rows),
            min(min_size, policy.max_items)
            if min_items is None
            else validate_integer("min_items", min_items),
            validate_choice("minimize", minimize, get_args(SizeMeasure)),
            1.0 if min_coverage is None else validate_range("min_coverage", min_coverage, 0, 1),
            validate_range("tile_cost", tile_cost, 0, _MAX_TILE_COST),
            policy,
            min_given_sizes=(min_rows or 0, min_items or 0),
        )
        if not limits.min_coverage:
            raise InputError(
                Parameter("min_coverage", min_coverage),
                " of 0 needs no tiles; give a fraction, such as ",
                Suggestion("min_coverage", 0.95),
            )
        if goal is Goal.MIN_ERRORS and min_coverage is not None:
            raise InputError(
                budget_parameter,
                " of auto chooses its own coverage; give it a number, or omit ",
                Parameter("min_coverage"),
            )
        if max_cost is not None and limits.max_cost < limits.min_tile_cost:
            raise InputError(
                Parameter("max_cost", max_cost),
                f" of {max_cost} is too small for any tile: with ",
                Parameter("min_rows"),
                f" {limits.min_rows} and ",
                Parameter("min_items"),
                f" {limits.min_items}, give at least their sum",
            )
        limits._validate_policy()
        return limits

    def _validate_policy(self) -> None:
        policy, given = self.policy, self.policy.given_tiles
        if self.min_items > policy.max_items:
            raise InputError(
                Parameter("min_items", self.min_items),
                f" of {self.min_items:,} is more than ",
                Parameter("max_items"),
                f" of {policy.max_items:,}",
            )
        policy.validate_given_count(self.max_tiles)
        if (cost := sum(map(len, given))) > self.max_cost:
            raise policy.build_given_error(f"{cost:,} items in all", "max_cost", self.max_cost)
        if (size := min(map(len, given), default=UNLIMITED)) < self.min_given_sizes[1]:
            text = f"a tile with {format_count(size, 'item')}"
            raise policy.build_given_error(text, "min_items", self.min_items)

    def to_options(self) -> dict[str, Any]:
        """The options as a summary records them."""
        limits = {name: getattr(self, name) for name in _RECORDED_OPTIONS}
        options = {name: None if limit == UNLIMITED else limit for name, limit in limits.items()}
        return options | ({"tile_cost": self.tile_cost} if self.tile_cost else {})

    @property
    def goal(self) -> Goal:
        return get_goal(self.max_false_positives)

    @property
    def min_tile_cost(self) -> int:
        return compute_tile_cost(self.min_rows, self.min_items)

    @property
    def is_bounded(self) -> bool:
        """Whether the tile count or the cost is limited."""
        return min(self.max_tiles, self.max_cost) < UNLIMITED

    @property
    def allows_singletons(self) -> bool:
        return self.min_rows == self.min_items == 1

    @property
    def guarantees_exact_cover(self) -> bool:
        """Whether the limits allow a tile for each item, or else for each part of each row."""
        return self.allows_singletons and not self.is_bounded and self.policy_allows_exact_cover

    @property
    def is_single_stage(self) -> bool:
        return self == self.to_single_stage()

    def to_single_stage(self) -> Self:
        """The same limits, for the maximum coverage and then the minimum cost."""
        return replace(self, minimize="cost", min_coverage=1.0)

    def to_exact_cover(self, minimize: str = "cost") -> Self:
        """Only the policy and `tile_cost`, which are never relaxed."""
        return replace(
            self,
            max_tiles=UNLIMITED,
            max_cost=UNLIMITED,
            max_false_positives=0.0,
            min_rows=1,
            min_items=1,
            minimize=minimize,
            min_coverage=1.0,
        )

    def build_objective(self, nonzero_count: int) -> Objective:
        min_covered_count = compute_min_count(self.min_coverage, nonzero_count)
        return Objective(
            self.goal, self.minimize == "tiles", nonzero_count, min_covered_count, self.tile_cost
        )

    def build_constraints(self, nonzero_count: int) -> Constraints:
        budget = self.max_false_positives
        return Constraints(
            self.max_tiles,
            self.max_cost,
            UNLIMITED if isinstance(budget, str) else compute_max_count(budget, nonzero_count),
            (self.min_rows, self.min_items),
            self.allows_singletons,
            self.policy.max_items,
        )

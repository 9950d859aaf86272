"""Simulated annealing of the cost of a full cover, within a false-positive budget."""

import math
from typing import NamedTuple

import numpy as np

from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.moves.extract import ExtractParameters
from tilework.tiling.local_search.operators import (
    apply_extract,
    apply_merge,
    apply_reassign,
    apply_split,
    measure_solution,
)
from tilework.tiling.local_search.penalty import UNBOUNDED_CONTROL, PenaltyController
from tilework.tiling.local_search.reassign_parameters import ReassignParameters, choose_key_count
from tilework.tiling.local_search.strategies.annealing_parameters import (
    COOLING,
    PENALTY,
    RESTARTS,
    ROUND,
    SAMPLING,
    AnnealingParameters,
)
from tilework.tiling.local_search.tile_editing import build_initial_cover, clear_majors
from tilework.tiling.local_search.work_budget import compute_default_work
from tilework.tiling.model.objective import EXACT_WEIGHTS, PROHIBITIVE, ObjectiveWeights
from tilework.tiling.model.reduced_matrix import ITEMS
from tilework.tiling.model.solution import Solution
from tilework.tiling.model.tiles import Tiles


class RoundSettings(NamedTuple):
    """The point of the cooling schedule at which one round runs."""

    round_index: int
    temperature: float  # Scales the noise and the cost shares of the reassign move.
    extract_temperature: float  # Scales the losses that the extract move accepts.
    false_positive_target: float


class SimulatedAnnealing:
    """Each round extracts new tiles and reassigns both axes. With a budget it merges and splits.

    Every round is accepted, since the randomness is inside the moves: at a high temperature they
    accept losing extractions and choose at noisy costs, and at zero they only improve. A controller
    adapts the weight of a false positive so that the budget is just spent.
    """

    def __init__(self, context: SearchContext) -> None:
        self._context, self._problem = context, context.problem
        constraints = context.problem.constraints
        has_budget = constraints.has_false_positive_budget
        self._max_false_positives = constraints.max_false_positives if has_budget else 0
        self._penalty = PenaltyController(PENALTY.initial_weight if has_budget else PROHIBITIVE)
        self._parameters = RESTARTS.with_budget if has_budget else RESTARTS.exact
        self._round_work = 0.0
        self._effort = max(1, context.budget.total / compute_default_work(self._problem))
        if self._problem.is_plain and self._problem.is_tall_and_sparse:
            temperature = min(1.0, RESTARTS.sparse_temperature * self._effort)
            self._parameters = self._parameters._replace(temperature=temperature)

    def run(self, solution: Solution, deadline: float) -> None:
        """Improve `solution` until `deadline`: in one run, or with restarts if rounds are cheap."""
        budget, ramps_target = self._context.budget, True
        if self._benefits_from_sample():
            work = SAMPLING.work_fraction * (deadline - budget.spent)
            solution, ramps_target = self._solve_sample(work), False
        exploration_deadline = budget.split_deadline(deadline, RESTARTS.exploration_fraction)
        calibrated = self._calibrate_round_work(solution, deadline, ramps_target)
        short_run = RESTARTS.short_run_rounds * self._round_work
        if budget.spent + RESTARTS.min_explorations * short_run > exploration_deadline:
            is_long = budget.spent + RESTARTS.hot_length * short_run < deadline
            if (
                is_long
                and self._parameters == RESTARTS.exact
                and self._problem.limits.is_single_stage
            ):
                self._parameters = RESTARTS.hot
            self._anneal(calibrated, deadline, ramps_target)
            return
        if self._explore_parameters(solution, exploration_deadline, short_run, ramps_target):
            best, duration = self._context.best, RESTARTS.confirmation_length * short_run
            self._anneal(best, min(budget.spent + duration, deadline), ramps_target=False)
            if self._context.best is best:
                return
        self._refine_incumbent(deadline, short_run)

    def _anneal(self, solution: Solution, deadline: float, ramps_target: bool) -> Solution:
        """The main loop: rounds at a temperature that falls linearly to zero before `deadline`."""
        budget, start = self._context.budget, self._context.budget.spent
        duration, round_index = max(deadline - start, 1), 0
        extract_scale = min(1.0, duration / self._round_work / COOLING.full_extract_rounds)
        self._penalty = PenaltyController(self._penalty.weight)
        while budget.spent < deadline:
            progress = (budget.spent + COOLING.lead_rounds * self._round_work - start) / duration
            temperature = self._parameters.temperature * max(0.0, 1 - COOLING.rate * progress)
            target = self._get_false_positive_target(progress, ramps_target)
            settings = RoundSettings(round_index, temperature, temperature * extract_scale, target)
            solution = self._run_round(solution, settings)
            round_index += 1
        if self._max_false_positives:
            self._restore_feasibility(solution)
            self._spend_remaining_budget()
        return solution

    def _run_round(self, solution: Solution, settings: RoundSettings) -> Solution:
        tiles = solution.tiles
        if self._max_false_positives:
            tiles = self._merge_and_split(solution, settings)
        for axis in self._choose_extract_axes(settings.round_index):
            parameters = ExtractParameters(
                ROUND.extract_loss * settings.extract_temperature,
                self._parameters.lookahead_bonus * settings.extract_temperature,
                self._count_free_slots(tiles),
            )
            tiles = apply_extract(self._context, axis, tiles, parameters)
        if self._skips_reassignment(tiles):
            return self._context.record_solution(tiles, solution.metrics.covered, 0)
        tiles = self._reassign_axis(axis, tiles, settings.temperature).tiles
        result = self._reassign_axis(1 - axis, tiles, settings.temperature)
        if self._max_false_positives:
            target = PENALTY.target_ratio * settings.false_positive_target
            self._penalty.update(result.metrics.false_positives, target)
        return solution if self._breaks_policy(result) else result

    def _skips_reassignment(self, tiles: Tiles) -> bool:
        """Past the budget, if large data has short majors and compresses poorly.

        Reassignment would then take as long as the extraction, and save at most 0.2%.
        """
        problem, budget = self._problem, self._context.budget
        if not (problem.is_large and problem.is_plain and budget.spent > budget.total):
            return False
        lengths = problem.matrix.orientations[problem.main_axis].by_major.get_lengths()
        cost = problem.matrix.get_costs(tiles).sum()
        return bool(
            np.average(lengths, weights=lengths) < ROUND.max_short_length
            and cost > ROUND.min_incompressible_ratio * problem.nonzero_count
        )

    def _breaks_policy(self, solution: Solution) -> bool:
        """Splitting a conflict may break another constraint, from which no move would recover."""
        if not self._problem.policy.limits_moves:
            return False
        must_cover_all = self._get_weights().false_negative >= PROHIBITIVE
        return (
            (must_cover_all and solution.metrics.covered < self._problem.nonzero_count)
            or solution.metrics.n_tiles > self._problem.constraints.max_tiles
            or not self._context.incumbent.allows_tiles(solution.tiles)
        )

    # The restart schedule.

    def _calibrate_round_work(
        self, solution: Solution, deadline: float, ramps_target: bool
    ) -> Solution:
        """Run two rounds. The first is atypical, so the second gives the work of a round."""
        budget, target = self._context.budget, self._get_false_positive_target(0.0, ramps_target)
        for round_index in range(2):
            spent_before = budget.spent
            settings = RoundSettings(round_index, self._parameters.temperature, 0.0, target)
            solution = self._run_round(solution, settings)
            self._round_work = budget.spent - spent_before
            # On large data, the first round gives most of the cost reduction.
            if self._problem.is_large and budget.spent > deadline:
                break
        return solution

    def _explore_parameters(
        self, initial: Solution, deadline: float, short_run: float, ramps_target: bool
    ) -> bool:
        """Restart from `initial` with random parameters, and adopt the best run's cost share.

        Return whether the search has converged: enough restarts have ended at the best cost.
        """
        context, budget = self._context, self._context.budget
        best_parameters, duration = self._parameters, short_run
        allows_hot_runs = (
            not self._max_false_positives
            and deadline - budget.spent > RESTARTS.min_runs_for_hot * short_run
        )
        min_tie_count, tie_count = RESTARTS.min_tie_count * self._effort, 0
        while budget.spent + duration < deadline and tie_count < min_tie_count:
            previous_best = context.best
            result = self._anneal(initial, budget.spent + duration, ramps_target)
            is_tied = result.metrics.cost == context.best.metrics.cost
            tie_count = tie_count * (context.best is previous_best) + is_tied
            if context.best is not previous_best:
                best_parameters = best_parameters._replace(cost_share=self._parameters.cost_share)
            self._parameters, duration = self._draw_parameters(), short_run
            # While restarts tie, short ones suffice.
            if allows_hot_runs and not is_tied and context.rng.random() < RESTARTS.hot_probability:
                self._parameters, duration = RESTARTS.hot, RESTARTS.hot_length * short_run
        self._parameters = best_parameters
        return tie_count >= min_tie_count

    def _refine_incumbent(self, deadline: float, short_run: float) -> None:
        """Anneal the incumbent in one long run, and then reheat it mildly until `deadline`."""
        context, budget = self._context, self._context.budget
        min_length, max_length = RESTARTS.long_length_range
        duration = RESTARTS.long_run_fraction * (deadline - budget.spent)
        duration = min(max(duration, min_length * short_run), max_length * short_run)
        self._anneal(context.best, min(budget.spent + duration, deadline), ramps_target=False)
        duration = RESTARTS.reheat_length * short_run
        while budget.spent < deadline:
            self._parameters = self._draw_parameters()._replace(
                temperature=2 ** context.rng.uniform(*RESTARTS.log2_reheat_temperature)
            )
            self._anneal(context.best, min(budget.spent + duration, deadline), ramps_target=False)

    def _draw_parameters(self) -> AnnealingParameters:
        lows, highs = zip(RESTARTS.log2_cost_share, RESTARTS.log2_lookahead_bonus, strict=True)
        cost_share, lookahead_bonus = 2 ** self._context.rng.uniform(lows, highs)
        return RESTARTS.exact._replace(cost_share=cost_share, lookahead_bonus=lookahead_bonus)

    # Initialization from a sample.

    def _benefits_from_sample(self) -> bool:
        """Whether there is time for few rounds only, and a small sample represents every minor."""
        problem = self._problem
        has_few_rounds = problem.is_large or problem.is_plain or self._max_false_positives
        if not has_few_rounds or not problem.limits.is_single_stage or problem.limits.is_bounded:
            return False
        if problem.policy.limits_moves:  # The sample's tiles might not cover every major within it.
            return False
        is_tall = problem.main_size > SAMPLING.min_size_ratio * SAMPLING.size
        return is_tall and problem.density * SAMPLING.size > SAMPLING.min_minor_count

    def _solve_sample(self, work: float) -> Solution:
        """Find the main tiles and the false-positive weight on a sample, and assign all majors."""
        axis = self._problem.main_axis
        sample = self._context.create_sample_context(SAMPLING.size, work)
        annealing = SimulatedAnnealing(sample)
        singletons = build_initial_cover(sample.problem)
        annealing.run(measure_solution(sample, singletons), work)
        self._penalty = PenaltyController(annealing._penalty.weight)
        self._parameters = self._parameters._replace(temperature=SAMPLING.temperature_after)
        return self._reassign_axis(axis, clear_majors(axis, sample.best.tiles), 0.0)

    # The steps of a round.

    def _get_weights(self) -> ObjectiveWeights:
        return EXACT_WEIGHTS._replace(false_positive=self._penalty.weight)

    def _get_false_positive_target(self, progress: float, ramps_target: bool) -> float:
        """With `ramps_target`, the allowed false positives rise, so their best uses come first."""
        fraction = min(1.0, PENALTY.initial_fraction + PENALTY.ramp_rate * progress)
        return self._max_false_positives * (fraction if ramps_target else 1)

    def _count_free_slots(self, tiles: Tiles) -> int:
        return max(0, self._problem.constraints.max_tiles - tiles.count())

    def _has_short_majors(self, axis: int) -> bool:
        """Whether the majors of `axis` have few nonzeros. On others, thorough moves do not pay."""
        max_count = ROUND.max_short_length * len(self._problem.matrix.get_weights(axis))
        return axis == self._problem.main_axis or self._problem.stored_count < max_count

    def _choose_extract_axes(self, round_index: int) -> list[int]:
        """The last one is reassigned first. The axes alternate, unless one has long lists."""
        main_axis = self._problem.main_axis
        if self._has_short_majors(1 - main_axis) or self._problem.policy.has_row_limit:
            return [1 - main_axis if round_index % 2 else main_axis]
        return [1 - main_axis, main_axis] if round_index else [main_axis]

    def _merge_and_split(self, solution: Solution, settings: RoundSettings) -> Tiles:
        context = self._context
        max_added = settings.false_positive_target - solution.metrics.false_positives
        max_added += PENALTY.overshoot * settings.temperature * self._max_false_positives
        tiles = apply_merge(context, solution.tiles, self._penalty.weight, max(0, int(max_added)))
        max_splits = self._count_free_slots(tiles)
        return apply_split(context, context.draw_axis(), tiles, self._get_weights(), max_splits)

    def _reassign_axis(self, axis: int, tiles: Tiles, temperature: float) -> Solution:
        problem, weights = self._problem, self._get_weights()
        is_thorough = self._has_short_majors(axis)
        fits_singletons = self._count_free_slots(tiles) >= len(problem.matrix.get_weights(1 - axis))
        parameters = ReassignParameters(
            n_rebuilds=ROUND.n_rebuilds if is_thorough and not problem.is_large else 0,
            n_keys=choose_key_count(tiles.count(), weights),
            cost_share=self._parameters.cost_share * temperature,
            noise=temperature,
            adds_singletons=is_thorough
            and fits_singletons
            and not (axis == ITEMS and problem.policy.has_row_limit)
            and problem.constraints.allows_singletons,
        )
        return apply_reassign(self._context, axis, tiles, weights, parameters)

    # The end of a run with a false-positive budget.

    def _restore_feasibility(self, solution: Solution) -> None:
        """Reassign at a rising false-positive weight until `solution` is within the budget."""
        calibrated_penalty, limit = self._penalty, self._max_false_positives
        # The controller doubles its step before each use.
        control = UNBOUNDED_CONTROL._replace(
            initial_step=math.log(PENALTY.first_repair_factor) / 2, step_growth=2.0
        )
        self._penalty = PenaltyController(calibrated_penalty.weight, control)
        while (
            solution.metrics.false_positives > limit
            and self._penalty.weight < PENALTY.max_repair_weight
        ):
            self._penalty.update(solution.metrics.false_positives, limit)
            solution = self._reassign_axis(self._problem.main_axis, solution.tiles, 0.0)
        self._penalty = calibrated_penalty

    def _spend_remaining_budget(self) -> None:
        """Merge the incumbent's tiles at falling weights, while some of the budget is unused."""
        context = self._context
        for discount in PENALTY.final_discounts:
            remaining = self._max_false_positives - context.best.metrics.false_positives
            if remaining > PENALTY.negligible_fraction * self._max_false_positives:
                weight = discount * self._penalty.weight
                measure_solution(
                    context, apply_merge(context, context.best.tiles, weight, remaining)
                )

"""Summaries on a cluster: find tiles on a sample, then improve them in passes over all rows."""

import math
from collections.abc import Hashable, Iterable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from distributed import Client

from tilework.api.summarize import summarize as summarize_locally
from tilework.cluster import covering
from tilework.cluster.connection import (
    Task,
    explain_worker_loss,
    fetch_result,
    map_tasks,
    reduce_tasks,
    reject_constraints,
    submit_constant,
    submit_task,
    validate_client,
)
from tilework.cluster.partitioned_data import PartitionedData
from tilework.cluster.partitioned_summary import PartitionedSummary
from tilework.cluster.schedule import BUDGET_SCHEDULE, EXACT_SCHEDULE, SINGLE_PASS, Schedule
from tilework.core.arrays import Array
from tilework.core.types import FalsePositiveBudget
from tilework.core.validation import validate_integer
from tilework.tiling.assignment.row_cover import get_assignment_weights
from tilework.tiling.local_search.penalty import (
    UNBOUNDED_CONTROL,
    ControllerParameters,
    PenaltyController,
)
from tilework.tiling.model.limits import AUTO, Limits
from tilework.tiling.model.metrics import Metrics, compute_tile_cost
from tilework.tiling.model.objective import EXACT_WEIGHTS, PROHIBITIVE, Goal, ObjectiveWeights


class _ClusterParameters(NamedTuple):
    bytes_per_nonzero: int = 400  # Of a local search, with a margin for Dask.
    max_sample_nonzeros: int = 5_000_000
    # A smaller sample is summarized twice over, which gives the larger tiles that suit all rows.
    max_doubled_fraction: float = 0.7
    # The initial weight of a false positive, with and without `max_tiles`.
    bounded_weight: float = 1.0
    free_weight: float = 0.5
    # There are few passes, so the weight is bisected. After the last, its step doubles each time.
    control: ControllerParameters = UNBOUNDED_CONTROL._replace(
        initial_step=math.log(2), step_growth=1.0, max_weight=PROHIBITIVE
    )


_PARAMETERS = _ClusterParameters()


@explain_worker_loss()
def summarize(
    frame: Any,
    *,
    row: Hashable | Iterable[Hashable],
    item: Hashable | Iterable[Hashable],
    max_tiles: int | None = None,
    max_false_positives: FalsePositiveBudget = 0,
    effort: float = 1,
    seed: int = 0,
    sample_ones: int | None = None,
    client: Client | None = None,
    **constraints: object,
) -> PartitionedSummary:
    """A summary whose rows stay on the workers.

    Args:
        frame: A Dask DataFrame of pairs. A row's records may lie in any partitions.
        row: The column that names the rows, or several.
        item: The column of items, or several.
        sample_ones: The size of the sample that one worker learns the first tiles on. By default,
            as its memory allows, and at most 5 million.
        client: By default, Dask's current one.
        constraints: Those of the local call, such as `max_items`, are refused.

    The other options are those of `tilework.summarize`.
    """
    reject_constraints(constraints)
    limit_options: dict[str, Any] = {
        "max_tiles": max_tiles,
        "max_false_positives": max_false_positives,
    }
    options: dict[str, Any] = limit_options | {"effort": effort, "seed": seed}
    validated_options = summarize_locally([], **options).options  # Fails before the long work.
    sample_ones = None if sample_ones is None else validate_integer("sample_ones", sample_ones)
    data = PartitionedData.from_frame(frame, row, item, validate_client(client))
    sample_fraction = data.choose_sample_fraction(
        sample_ones, _PARAMETERS.bytes_per_nonzero, _PARAMETERS.max_sample_nonzeros
    )
    limits = Limits.from_options(**limit_options)
    best = _ClusterSearch(data, limits, sample_fraction, options).run()
    items = best.candidates.items
    areas = best.usage * np.diff(items.indptr)
    order = np.argsort(-areas, kind="stable")[: best.metrics.n_tiles]  # Drops the unused tiles.
    options = {**validated_options, "method": "cluster"}
    return PartitionedSummary(
        data, best.assignments, order, items, best.usage, best.metrics, options
    )


class _PassResult(NamedTuple):
    candidates: covering.Candidates
    assignments: list[Task]  # For each partition, its rows × the candidates.
    usage: Array
    metrics: Metrics


class _ClusterSearch:
    """The client holds all that depends on several partitions, so each can be recomputed alone."""

    def __init__(
        self, data: PartitionedData, limits: Limits, sample_fraction: float, options: dict[str, Any]
    ) -> None:
        self._data, self._limits, self._options = data, limits, options
        self._sample_fraction = sample_fraction
        self._client, self._seed = data.client, int(options["seed"])
        self._has_budget = limits.goal is Goal.MAX_COVERAGE and bool(limits.max_false_positives)
        self._covers_all = not limits.is_bounded or limits.goal is Goal.MIN_FALSE_POSITIVES
        self._adds_tiles = not limits.is_bounded and sample_fraction < 1
        self._schedule = self._choose_schedule()

    def _choose_schedule(self) -> Schedule:
        if self._adds_tiles:
            return BUDGET_SCHEDULE if self._has_budget else EXACT_SCHEDULE
        if self._has_budget and self._sample_fraction < 1:
            return BUDGET_SCHEDULE._replace(warm_pass_count=0)
        return SINGLE_PASS

    def run(self) -> _PassResult:
        """Run passes at a falling temperature, and further ones until one is within the budget."""
        objective = self._limits.build_objective(self._data.n_ones)
        max_false_positives = self._limits.build_constraints(self._data.n_ones).max_false_positives
        candidates, assignments = self._summarize_sample()
        schedule, pass_count = self._schedule, self._schedule.pass_count
        weight = _PARAMETERS.bounded_weight if self._limits.is_bounded else _PARAMETERS.free_weight
        penalty = PenaltyController(weight, _PARAMETERS.control)
        best: _PassResult | None = None
        pass_index = 0
        while pass_index < pass_count or best is None:
            temperature = schedule.compute_temperature(pass_index)
            result, totals = self._run_pass(
                candidates, assignments, penalty.weight, temperature, pass_index
            )
            if result.metrics.false_positives <= max_false_positives:
                best = min(best or result, result, key=lambda r: objective.compute_rank(r.metrics))
            pass_index += 1
            if pass_index >= pass_count:
                penalty.parameters = _PARAMETERS.control._replace(step_growth=2.0, step_decay=2.0)
            penalty.update(result.metrics.false_positives, max_false_positives)
            candidates = covering.extend_candidates(
                candidates,
                totals,
                schedule.compute_gain_factor(temperature),
                schedule.min_shared_rows,
            )
            assignments = result.assignments
        return best

    def _summarize_sample(self) -> tuple[covering.Candidates, list[Task]]:
        """Return the first candidates, and each partition's first assignment."""
        client, fraction = self._client, self._sample_fraction
        seeded = [(part, (self._seed, index)) for index, part in enumerate(self._data.partitions)]
        samples = [
            submit_task(client, covering.take_sample, part, fraction, s) for part, s in seeded
        ]
        n_copies = 2 if self._adds_tiles and fraction < _PARAMETERS.max_doubled_fraction else 1
        summarize_samples = partial(covering.summarize_samples, options=self._options)
        tiles = fetch_result(client, submit_task(client, summarize_samples, samples, n_copies))
        completion: covering.Completion | None = None
        if self._covers_all:
            completion = "least_used_tile" if self._limits.is_bounded else "singletons"
        item_counts = self._data.margins.counts
        candidates = covering.build_initial_candidates(tiles, item_counts, fraction, completion)
        return candidates, [
            submit_task(client, covering.build_initial_assignment, part, sampled, fraction, seed)
            for (part, seed), sampled in zip(seeded, tiles.assignments, strict=True)
        ]

    def _get_weights(self, penalty_weight: float) -> ObjectiveWeights:
        """`penalty_weight` is relative to a false negative with `max_tiles`, and else to cost."""
        n_items = len(self._data.item_labels)
        if not self._has_budget:
            return get_assignment_weights(self._limits.max_false_positives, n_items)
        if not self._limits.is_bounded:
            return EXACT_WEIGHTS._replace(false_positive=penalty_weight)
        weights = get_assignment_weights(AUTO, n_items)
        weight = min(penalty_weight * weights.false_negative, PROHIBITIVE)
        return weights._replace(false_positive=weight)

    def _run_pass(
        self,
        candidates: covering.Candidates,
        previous_assignments: list[Task],
        penalty_weight: float,
        temperature: float,
        pass_index: int,
    ) -> tuple[_PassResult, covering.PassTotals]:
        client = self._client
        settings = covering.PassSettings(
            self._get_weights(penalty_weight),
            self._schedule.scale_reassign(temperature),
            (self._seed, pass_index),
            only_counts=self._sample_fraction == 1,  # The sample's assignment is already final.
            covers_all=self._covers_all,
        )
        reassign = partial(covering.reassign_partition, settings=settings)
        remote_candidates = submit_constant(client, candidates)
        results = [
            submit_task(client, reassign, part, previous, remote_candidates)
            for part, previous in zip(self._data.partitions, previous_assignments, strict=True)
        ]
        assignments = map_tasks(client, attrgetter("assignment"), results)
        subtotals = map_tasks(client, covering.compute_totals, results, temperature > 0)
        totals = fetch_result(client, reduce_tasks(client, covering.sum_totals, subtotals))
        metrics = _compute_metrics(candidates, totals)
        return _PassResult(candidates, assignments, totals.usage, metrics), totals


def _compute_metrics(candidates: covering.Candidates, totals: covering.PassTotals) -> Metrics:
    is_used = totals.usage > 0
    cost = compute_tile_cost(totals.usage, np.diff(candidates.items.indptr))[is_used].sum()
    return Metrics(int(is_used.sum()), int(cost), totals.covered, totals.false_positives)

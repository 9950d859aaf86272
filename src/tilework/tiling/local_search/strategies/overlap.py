"""Lower the cost of an exact cover that has no free slots for extracted tiles."""

from typing import NamedTuple

import numpy as np

from tilework.tiling.local_search.context import SearchContext
from tilework.tiling.local_search.operators import apply_closure, reassign_both_axes
from tilework.tiling.local_search.reassign_parameters import ReassignParameters
from tilework.tiling.model.objective import EXACT_WEIGHTS


class _OverlapParameters(NamedTuple):
    log2_extended_fraction: tuple[float, float] = -4, 0.5  # Of the tiles; sampled uniformly.
    n_rebuilds: int = 2
    max_noise: int = 2
    tolerance: float = 0.003  # The mean relative cost increase that is accepted at the start.


_PARAMETERS = _OverlapParameters()


def shift_overlaps(context: SearchContext, deadline: float) -> None:
    """Iterated local search: make some tiles maximal, so that others can drop what they share."""
    current, rng, budget, start = context.best, context.rng, context.budget, context.budget.spent
    while budget.spent < deadline:
        keys = rng.random(current.tiles.count())
        is_extended = keys < 2 ** rng.uniform(*_PARAMETERS.log2_extended_fraction)
        extended = current.tiles.take(np.flatnonzero(is_extended))
        tiles = current.tiles.take(np.flatnonzero(~is_extended))
        tiles = tiles.concatenate(apply_closure(context, context.draw_axis(), extended))
        noise = _PARAMETERS.max_noise * rng.random()
        parameters = ReassignParameters(_PARAMETERS.n_rebuilds, noise=noise)
        neighbor = reassign_both_axes(
            context, context.draw_axis(), tiles, EXACT_WEIGHTS, parameters
        )
        remaining_work = max(0.0, deadline - budget.spent)
        tolerance = _PARAMETERS.tolerance * rng.exponential() * remaining_work / (deadline - start)
        is_cheap = neighbor.metrics.cost <= current.metrics.cost * (1 + tolerance)
        if (
            is_cheap and neighbor.metrics.covered >= current.metrics.covered
        ):  # A row limit may bind.
            current = neighbor

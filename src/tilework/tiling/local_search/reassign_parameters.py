"""How a pass of the reassign move is randomized. The cluster's passes use the same formulas."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.validation import UNLIMITED
from tilework.tiling.local_search.moves.reassign import IMPROVE
from tilework.tiling.model.objective import ObjectiveWeights


class _PassTuning(NamedTuple):
    # Standard deviations of the log-normal factors, for each unit of `noise`.
    assignment_sigma: float = 0.25
    share_sigma: float = 0.8
    # An equal share of a heavily used tile is too small to affect a choice, so it is multiplied by
    # (usage / reference_usage) ** usage_exponent, up to max_usage_factor.
    reference_usage: int = 2
    usage_exponent: float = 0.65
    max_usage_factor: int = 16
    max_unindexed_tiles: int = 399  # Up to this many, a major considers every tile it intersects.
    keys_per_false_positive: float = 0.3  # For each false positive that a unit of cost pays for.


_TUNING = _PassTuning()


class ReassignParameters(NamedTuple):
    n_rebuilds: int = 1  # Attempts at a new set cover for each major.
    n_keys: int = UNLIMITED  # A major considers a tile if it contains one of its rarest minors.
    cost_share: float = 0.0  # The fraction of the cost of a tile's minors that its majors share.
    noise: float = 0.0
    adds_singletons: bool = False  # Whether a tile for each single minor is a candidate too.
    task: int = IMPROVE

    def draw_tile_costs(self, usage: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each tile's assignment cost and cost share. `usage` is the weight of its majors."""
        noise = rng.standard_normal((2, len(usage))) * self.noise
        cost_shares = self.cost_share * np.exp(_TUNING.share_sigma * noise[1])
        usage_factors = (usage / _TUNING.reference_usage) ** _TUNING.usage_exponent
        cost_shares *= np.minimum(usage_factors, _TUNING.max_usage_factor)
        return np.exp(_TUNING.assignment_sigma * noise[0]), cost_shares


def choose_key_count(n_tiles: int, weights: ObjectiveWeights) -> int:
    """`n_keys` for a pass. With cheaper false positives, a major may lack more of a tile."""
    if n_tiles <= _TUNING.max_unindexed_tiles:
        return UNLIMITED
    return 1 + int(_TUNING.keys_per_false_positive * weights.cost / weights.false_positive)

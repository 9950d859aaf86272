"""The annealing schedules of a cluster summary's passes."""

from typing import NamedTuple

from tilework.tiling.local_search.reassign_parameters import ReassignParameters

_COLD_REASSIGN = ReassignParameters(n_rebuilds=2)


class Schedule(NamedTuple):
    pass_count: int
    warm_pass_count: int  # The remaining passes run at temperature zero.
    reassign: ReassignParameters  # At temperature 1.
    # The factor on a union's gain at temperatures 0 and 1. Rows with neither tile may take it too.
    gain_factors: tuple[float, float]
    min_shared_rows: int  # Of two tiles, for their union to become a candidate.

    def compute_temperature(self, pass_index: int) -> float:
        return max(0.0, 1 - pass_index / self.warm_pass_count) if self.warm_pass_count else 0.0

    def compute_gain_factor(self, temperature: float) -> float:
        cold, hot = self.gain_factors
        return cold + (hot - cold) * temperature

    def scale_reassign(self, temperature: float) -> ReassignParameters:
        reassign = self.reassign if temperature else _COLD_REASSIGN
        return reassign._replace(
            cost_share=reassign.cost_share * temperature, noise=reassign.noise * temperature
        )


SINGLE_PASS = Schedule(1, 0, _COLD_REASSIGN, (0, 0), 1)
# The most shared pairs are joined first, as in greedy extraction. All at once, unions would compete
# for the same rows, and double the time of a pass.
EXACT_SCHEDULE = Schedule(6, 5, ReassignParameters(1, cost_share=0.5, noise=1.0), (1.6, 0.2), 3)
# The weight of a false positive needs more passes and less noise to converge.
BUDGET_SCHEDULE = Schedule(12, 10, ReassignParameters(2, cost_share=0.2, noise=0.25), (1, 2), 1)

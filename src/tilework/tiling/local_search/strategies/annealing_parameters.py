"""The tuning of simulated annealing. One set of values serves all data."""

from typing import NamedTuple


class AnnealingParameters(NamedTuple):
    """How one run starts. The temperature scales the other two."""

    temperature: float
    cost_share: float  # See `ReassignParameters`. A higher one eliminates rarely used tiles.
    lookahead_bonus: float  # See `ExtractParameters`.


class _Cooling(NamedTuple):
    rate: float = 1.1  # Above 1, so that a run ends with rounds at temperature zero.
    lead_rounds: float = 1.5  # The schedule is read this far ahead, so a short run also ends cold.
    # A run with fewer rounds accepts smaller losses, since it has no time to undo them.
    full_extract_rounds: int = 100


class _Round(NamedTuple):
    extract_loss: float = 0.3  # The typical loss of an extraction at temperature 1.
    n_rebuilds: int = 2
    max_short_length: int = 200  # The mean list length up to which an axis is searched thoroughly.
    min_incompressible_ratio: float = 0.45  # Of the cost to the nonzeros.


class _Restarts(NamedTuple):
    """Lengths are in short runs, and `log2_` ranges are sampled uniformly."""

    exact: AnnealingParameters = AnnealingParameters(1.0, 0.6, 1.0)
    # Replacing an eliminated tile adds false positives, so fewer tiles should be eliminated.
    with_budget: AnnealingParameters = AnnealingParameters(0.7, 0.4, 2.0)
    sparse_temperature: float = 0.25  # At the default effort, there are too few rounds to cool.
    short_run_rounds: int = 16

    exploration_fraction: float = 0.35  # Of all work.
    min_explorations: int = 2  # With time for fewer short runs, there are no restarts.
    log2_cost_share: tuple[float, float] = -3.5, 0
    log2_lookahead_bonus: tuple[float, float] = 0, 3

    # Only a much hotter run leaves some local optima, and it needs longer to cool.
    hot: AnnealingParameters = AnnealingParameters(2.5, 0.3, 3.0)
    hot_probability: float = 0.5
    hot_length: int = 3
    min_runs_for_hot: int = 15

    # The search ends if this many restarts tie, and then one run of this length gains nothing.
    min_tie_count: int = 3
    confirmation_length: int = 8

    long_run_fraction: float = 0.6  # Of the work that remains after exploration.
    long_length_range: tuple[int, int] = 3, 40
    reheat_length: int = 2
    log2_reheat_temperature: tuple[float, float] = -2, 0


class _Penalty(NamedTuple):
    """The weight of a false positive. Fractions are of the false-positive budget."""

    initial_weight: float = 0.5
    initial_fraction: float = 0.1  # The target at the start of a run that ramps it up.
    ramp_rate: int = 3  # The target's increase over a whole run, before it is capped at 1.
    target_ratio: float = 0.995  # The controller aims just below the target.
    overshoot: float = 0.1  # How far merges may exceed the target at temperature 1.
    first_repair_factor: float = 1.05
    max_repair_weight: float = 1e6
    final_discounts: tuple[float, ...] = 0.7, 0.4, 0.1, 0.001
    negligible_fraction: float = 0.002


class _Sampling(NamedTuple):
    size: int = 5000
    min_size_ratio: int = 3  # The main axis must be this many times longer than the sample.
    min_minor_count: int = 100  # The mean occurrences of a minor in the sample.
    work_fraction: float = 0.3
    temperature_after: float = 0.3  # Low, so that the sample's tiles survive.


COOLING, ROUND, RESTARTS = _Cooling(), _Round(), _Restarts()
PENALTY, SAMPLING = _Penalty(), _Sampling()

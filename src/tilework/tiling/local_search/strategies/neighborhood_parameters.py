"""The tuning of large neighborhood search. One set of values serves all data."""

from typing import NamedTuple

from tilework.tiling.local_search.penalty import ControllerParameters


class _Weights(NamedTuple):
    """Initial objective weights, relative to the error that the goal minimizes."""

    tie_break: float = 1e-4  # For a criterion that only decides between equal solutions.
    budgeted_false_positive: float = 2.0
    min_controlled_cost: float = 0.01  # The cost controller starts at least here.
    false_positive_target: float = 0.99  # Of the budget.


class _Acceptance(NamedTuple):
    # The mean relative increase of the objective value that is accepted at the start. It is divided
    # by the square root of the tile count, since more tiles make each neighbor more similar.
    tolerance: float = 0.03


class _Construction(NamedTuple):
    """The initial solutions."""

    work_fraction: float = 0.4
    # Greedy growth prefers wide tiles, which leave fragments. So some starts begin with tiles that
    # have at least these fractions of the majors.
    major_fractions: tuple[float, ...] = 0.5, 0.25, 0.75
    tall_work_divisor: int = 3  # Such starts are tried in the first third of construction.
    tall_tiles_per_ten: int = 3  # Of the first `max_counted_tiles`.
    max_counted_tiles: int = 200


class _Sampling(NamedTuple):
    min_size: int = 3000
    size_per_tile: int = 20
    min_size_ratio: int = 2  # The main axis must be this many times longer than the sample.
    work_fraction: float = 0.5
    dense_fraction: float = 0.5  # Of that work, if the sample suits the dense search.
    # The sample's tiles may not suit every major, so their first assignment may leave nonzeros out.
    max_false_negative_weight: float = 1e3


class _Neighborhood(NamedTuple):
    tiles_per_change: int = 10  # A neighbor changes 1 or 2 tiles, and up to 1 more for this many.
    add_first_probability: float = 0.5
    removal_randomness: int = 2  # The exponent of the random factor on a tile's rank by value.
    noise: float = 1.0
    other_axis_probability: float = 0.2  # Of growing along the other axis, at noise 1.


class _Growth(NamedTuple):
    """Seeds are for each new tile. Work fractions are of the whole budget."""

    construction_seeds: int = 32
    repair_seeds: int = 12
    bulk_seeds: int = 2  # For more than `bulk_tile_count` tiles at once.
    bulk_tile_count: int = 200
    min_work: float = 1e7
    construction_work_fraction: float = 0.5
    repair_work_fraction: float = 0.01
    cost_factor_skew: int = 3  # Under a cost limit, passes differ by 1 + uniform(0, 1) ** this.


class _CostLimit(NamedTuple):
    # Construction has already calibrated `weights.cost`. A small step keeps the controller near it.
    control: ControllerParameters = ControllerParameters(initial_step=0.02)
    target_ratio: float = 1.005  # Of `max_cost`. A small excess can be pruned.
    max_pruned_ratio: float = 1.4  # Of `max_cost`. A costlier neighbor is not pruned.
    pruning_loss_ratio: float = 0.95  # An optimistic loss for each pruned unit, in `weights.cost`.


class _CostDescent(NamedTuple):
    """Greedy growth at a falling cost weight. A step is the weight's relative decrease."""

    initial_step: float = 0.1
    min_weight: float = 0.2
    work_fraction: float = 0.03  # Of the remaining budget, for each step.
    # A step that spends more of `max_cost` than this is retried shorter: it may skip better tiles.
    max_cost_fraction: float = 0.15
    step_divisor: int = 3
    min_step: float = 0.005
    # A step that spends less than this makes the next one longer.
    min_cost_fraction: float = 0.1
    step_growth: float = 1.5
    max_step: float = 0.2


class _FullCover(NamedTuple):
    cost_target_ratio: float = 0.995  # Of `max_cost`. Pruning an excess would uncover nonzeros.
    # Moves may leave nonzeros out, at a weight of (1 + false positives / nonzeros) * 2 ** this.
    log2_relaxed_weight: tuple[float, float] = -1, 1.5
    repair_factors: tuple[int, ...] = 2, 4, 8  # On that weight, before it becomes prohibitive.
    # Merging an exact cover beats growing by far on sparse data, if it has up to this many times
    # `max_tiles`. Such a cover is merged even after construction's deadline.
    max_merge_ratio: int = 20
    max_merged_tiles: int = 1000


WEIGHTS, ACCEPTANCE, CONSTRUCTION = _Weights(), _Acceptance(), _Construction()
SAMPLING, NEIGHBORHOOD, GROWTH = _Sampling(), _Neighborhood(), _Growth()
COST_LIMIT, COST_DESCENT, FULL_COVER = _CostLimit(), _CostDescent(), _FullCover()

"""`hyper_plus`: a smaller summary, by merging tiles and accepting false positives."""

import math
from typing import Any

from tilework.api.summary import Summary
from tilework.api.tile_sequence import get_tiling
from tilework.core.errors import InputError, Message, Parameter, logger
from tilework.core.validation import compute_max_count, validate_integer, validate_non_negative
from tilework.tiling.hyper.hyper_plus import run_hyper_plus
from tilework.tiling.hyper.merging import MergeLimits
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import POLICY_OPTIONS

DEFAULT_PAIRS = 5_000_000  # All pairs of up to 3,162 tiles, in 120 MB.
MAX_PAIRS = 200_000_000


def hyper_plus(
    summary: Summary,
    max_false_positives: float | None = None,
    *,
    max_tiles: int | None = None,
    pairs: float = DEFAULT_PAIRS,
    seed: int = 0,
) -> Summary:
    """Merge tiles two at a time, then drop those that have become redundant.

    This is Algorithm 4 of Xiang et al. With only a budget, each round takes the merge that saves
    the most cost per new false positive, and merges that add none come first. With `max_tiles`, it
    takes the merge with the fewest new false positives.

    Args:
        summary: The initial tiles, usually from `hyper`.
        max_false_positives: The budget, as a fraction of the ones. It is never exceeded, even if
            that leaves more than `max_tiles`. Infinite if only `max_tiles` is given.
        max_tiles: Stop at this many tiles.
        pairs: The maximum number of pairs to compare in a round. If there are more, a random
            sample is compared.
        seed: The seed of that sample.
    """
    if not isinstance(summary, Summary):
        raise InputError(
            Parameter("summary", summary),
            f" must be a Summary, not {type(summary).__name__}; create one with tilework.hyper",
        )
    for name in filter(summary.options.__contains__, POLICY_OPTIONS):
        raise InputError("merging would break the summary's ", Parameter(name), "; use summarize")
    budget_parameter = Parameter("max_false_positives", max_false_positives)
    if max_false_positives is None and max_tiles is None:
        raise InputError("give ", budget_parameter, ", ", Parameter("max_tiles"), " or both")
    if max_tiles is not None:
        max_tiles = validate_integer("max_tiles", max_tiles)
    budget = math.inf
    if max_false_positives is not None:
        budget = validate_non_negative("max_false_positives", max_false_positives)
    seed = validate_integer("seed", seed, minimum=0)
    max_pairs = _validate_pairs(pairs, len(summary))
    max_count = compute_max_count(budget, summary.data.n_ones)
    if summary.false_positives > max_count:
        raise InputError(
            f"the summary already has {summary.false_positives:,} false positives, but ",
            budget_parameter,
            f" allows {max_count:,}; increase it, or start from an exact summary",
        )

    limits = MergeLimits(max_count - summary.false_positives, max_tiles or 0)
    tiles = run_hyper_plus(get_tiling(summary), limits, max_pairs, seed)
    if max_tiles is not None and tiles.count() > max_tiles:
        logger.warning(
            Message(
                Parameter("max_tiles", max_tiles),
                f" was not reached: merging stopped at {tiles.count():,} tiles, to stay within ",
                budget_parameter,
                ".",
            )
        )
    options: dict[str, Any] = {**summary.options, "method": "hyper_plus"}
    options.update(max_false_positives=budget, max_tiles=max_tiles, seed=seed)
    options.pop("lower_bound", None)  # It is not valid with more false positives.
    options["pairs"] = math.inf if pairs == math.inf else int(pairs)
    return Summary(MeasuredTiling(summary.data, tiles, options))


def _validate_pairs(pairs: float, n_tiles: int) -> int:
    """Return `pairs`, or the number of pairs of `n_tiles` tiles if that is lower."""
    n_pairs = math.comb(n_tiles, 2)
    if pairs != math.inf:
        n_pairs = min(n_pairs, validate_integer("pairs", pairs))
    if n_pairs > MAX_PAIRS:
        raise InputError(
            f"{n_pairs:,} pairs are too many; set ",
            Parameter("pairs", pairs),
            f" to {MAX_PAIRS:,} or less",
        )
    return n_pairs

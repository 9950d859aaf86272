"""`discover_tiles`: the tiles that noisy data gives evidence for."""

from collections.abc import Iterable

from tilework.api.policy_options import FixedTiles, resolve_shared_options
from tilework.api.summarize import Interrupted
from tilework.api.summary import Summary
from tilework.core.parallel import limit_threads
from tilework.core.types import DataLike, FilePath, ProgressCallback
from tilework.core.validation import UNLIMITED, validate_integer
from tilework.io.conversion import as_transactions
from tilework.mining.constraints import Items
from tilework.tiling.discovery.fitting import ModelFit, build_tiling
from tilework.tiling.discovery.warm_start import fix_common_tiles
from tilework.tiling.model.limits import validate_effort


def discover_tiles(
    data: DataLike,
    *,
    max_tiles: int | None = None,
    max_tiles_per_row: int | None = None,
    max_items: int | None = None,
    protected_items: Items = None,
    conflicts: Iterable[Items] | None = None,
    common_support: float | None = None,
    fixed_tiles: FixedTiles | None = None,
    previous: Summary | FilePath | None = None,
    effort: float = 1,
    seed: int = 0,
    threads: int | None = None,
    progress: ProgressCallback[int] | None = None,
) -> Summary:
    """Find the tiles that row lengths and item counts do not explain, and choose their number.

    Tiles are listed by their `evidence`. Data without structure gives none. The result does not
    depend on the order of the rows or the items.

    Args:
        data: `Transactions`, or anything that `as_transactions` takes.
        max_tiles: Keep only this many, with the most evidence. It does not change the search.
        max_tiles_per_row, max_items, protected_items, conflicts: As in `summarize`.
        common_support, fixed_tiles: Likewise.
        previous: A summary of earlier data, or its file. Its tiles keep their names, and their
            items change only on clear evidence. Those with no evidence left are retired.
        effort: A limit on the work. If the search reaches it, `options["converged"]` is false.
        seed: The same data, options and seed give the same summary.
        threads: By default, one for each core. The result does not depend on it.
        progress: Called periodically with the fraction of the work limit that is spent, and the
            number of tiles so far.

    Example:
        >>> noise = [[f"item {row % 13}", f"item {row % 7 + 13}"] for row in range(200)]
        >>> summary = discover_tiles([["tea", "jam", "scone"]] * 20 + noise)
        >>> len(summary), sorted(summary[0].items)
        (1, ['jam', 'scone', 'tea'])
    """
    if max_tiles is not None:
        max_tiles = validate_integer("max_tiles", max_tiles)
    effort, seed = validate_effort(effort), validate_integer("seed", seed, minimum=0)
    options = {"method": "discover", "effort": effort, "seed": seed, "max_tiles": max_tiles}
    with limit_threads(threads) as threads:
        data = as_transactions(data)
        shared = resolve_shared_options(
            data,
            max_tiles_per_row,
            max_items,
            protected_items,
            conflicts,
            common_support,
            fixed_tiles,
            previous,
        )
        policy = fix_common_tiles(shared.previous, data, shared.policy, max_tiles or UNLIMITED)
        policy.validate_given_count(max_tiles or UNLIMITED)
        options |= policy.to_options(data)
        fit, is_interrupted = ModelFit(data, policy, effort, seed, threads, shared.previous), False
        try:
            fit.run(progress)
        except KeyboardInterrupt:
            is_interrupted = True
        model = fit.build_model()
        options |= {"cut_short": True} if is_interrupted else {"converged": fit.is_converged}
        del fit  # Its arrays are several times the size of the data.
        tiling = build_tiling(data, model, policy, options, threads)
        summary = Summary(shared.apply_names(tiling), previous=shared.previous)
    if is_interrupted:
        raise Interrupted(summary)
    return summary

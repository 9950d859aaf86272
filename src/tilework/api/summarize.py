"""`summarize`: the best summary that the local search can find."""

from collections.abc import Iterable

from tilework.api.policy_options import FixedTiles, resolve_shared_options
from tilework.api.summary import Summary
from tilework.core.errors import Message, Parameter, logger
from tilework.core.parallel import limit_threads
from tilework.core.text import format_percent
from tilework.core.types import DataLike, FalsePositiveBudget, FilePath, ProgressCallback
from tilework.core.validation import validate_integer
from tilework.io.conversion import as_transactions
from tilework.mining.constraints import Items
from tilework.tiling.local_search.context import RunOptions
from tilework.tiling.model.coverage import measure_metrics
from tilework.tiling.model.limits import Limits, SizeMeasure, validate_effort
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.metrics import Metrics
from tilework.tiling.portfolio.search import PortfolioSearch
from tilework.tiling.update.search import UpdateSearch


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search for tiles. `summary` is the best so far, within all limits."""

    def __init__(self, summary: Summary) -> None:
        super().__init__()
        self.summary = summary


def summarize(
    data: DataLike,
    *,
    minimize: SizeMeasure = "cost",
    min_coverage: float | None = None,
    max_tiles: int | None = None,
    max_cost: int | None = None,
    max_false_positives: FalsePositiveBudget = 0,
    min_rows: int | None = None,
    min_items: int | None = None,
    tile_cost: float = 0,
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
    progress: ProgressCallback[Metrics] | None = None,
) -> Summary:
    """Rewrite the data as overlapping tiles. With no limit, exactly and as cheaply as it can.

    Within the limits, it seeks the most coverage, then the least cost, then the fewest false
    positives. Tiles are listed by the ones that each adds to those before it.

    Args:
        data: `Transactions`, or anything that `as_transactions` takes.
        minimize: "tiles" seeks the fewest tiles before the least cost, and gives the summary a
            `lower_bound` on their number.
        min_coverage: A fraction of the ones. Covering that many is as good as covering them all.
        max_tiles: The most tiles.
        max_cost: The most rows plus items, over all tiles.
        max_false_positives: A fraction of the ones. Two values are special, and need one of the
            limits above: `math.inf` puts false positives before cost, and "auto" seeks the fewest
            errors (missed ones plus false positives), then the least cost.
        min_rows: The fewest rows in a tile. By default 2 with `max_tiles` or `max_cost` and a
            finite budget, and otherwise 1.
        min_items: The same for items.
        tile_cost: What each tile adds to the cost that is minimized. It is not part of `cost`.
        max_tiles_per_row: The most tiles that a row is in.
        max_items: The most items in a tile.
        protected_items: Items that no row gains: they are never false positives.
        conflicts: Sets of items. No tile contains a whole set, and no row gains one.
        common_support: Items in at least this fraction of the rows form one tile, and are in no
            other tile with several rows and several items.
        fixed_tiles: Itemsets that are tiles as they are: a list of them, a mapping from names to
            them, a `Summary`, or the path of a file.
        previous: A summary of earlier data, or its file. Its tiles keep their names and items,
            as far as the result stays nearly as good as that of a search from scratch.
        effort: A budget of work. Above 1, the search at 1 runs too, so 2 takes thrice as long.
        seed: The same data, options and seed give the same summary.
        threads: By default, one for each core. The result does not depend on it.
        progress: Called periodically with the completed fraction, and with the best summary's
            `n_tiles`, `cost`, `covered` and `false_positives` as a named tuple.

    Example:
        >>> summary = summarize([list("abc"), list("abc"), list("abcd")])
        >>> summary.cost, summary[0].items
        (8, ('a', 'b', 'c'))
    """
    effort, seed = validate_effort(effort), validate_integer("seed", seed, minimum=0)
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
        policy = shared.policy
        limits = Limits.from_options(
            *(max_tiles, max_cost, max_false_positives, min_rows, min_items),
            *(minimize, min_coverage, tile_cost, policy),
        )
        options = {"method": "search", "effort": effort, "seed": seed}
        options |= limits.to_options() | policy.to_options(data)
        arguments = data, limits, RunOptions(effort, seed, threads)
        search = (
            PortfolioSearch(*arguments)
            if shared.previous is None
            else UpdateSearch(*arguments, shared.previous)
        )

        def build_summary(**extra_options: object) -> Summary:
            tiles = search.get_best_tiles()
            if limits.minimize == "tiles":
                extra_options["lower_bound"] = search.compute_lower_bound(
                    measure_metrics(data, tiles)
                )
            tiling = MeasuredTiling(data, tiles, options | extra_options, threads=threads)
            return Summary(shared.apply_names(tiling), previous=shared.previous)

        try:
            search.run(progress)
            summary = build_summary()
        except KeyboardInterrupt:
            raise Interrupted(build_summary(cut_short=True)) from None
    if min_coverage is not None:
        _warn_of_low_coverage(summary, limits)
    return summary


def _warn_of_low_coverage(summary: Summary, limits: Limits) -> None:
    nonzero_count = summary.data.n_ones
    if summary.covered < limits.build_objective(nonzero_count).min_covered_count:
        names = [
            name
            for name in ("max_tiles", "max_cost", "max_tiles_per_row", "max_items")
            if summary.options.get(name)
        ]
        names += [name for name in ("min_rows", "min_items") if summary.options[name] > 1]
        message = Message(
            Parameter("min_coverage", limits.min_coverage),
            " was not reached: the most found within the limits is "
            f"{format_percent(summary.covered, nonzero_count)}. Relax ",
            *[part for name in names for part in (" or ", Parameter(name))][1:],
            ".",
        )
        logger.warning(message)

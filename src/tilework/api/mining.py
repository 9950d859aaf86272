"""Mine frequent itemsets."""

from dataclasses import replace

from tilework.api.itemsets import Itemsets, build_itemsets
from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.parallel import limit_threads, reuse_thread_pool
from tilework.core.types import DataLike, ProgressCallback
from tilework.core.validation import MAX_RESULTS, validate_integer
from tilework.io.conversion import as_transactions
from tilework.mining.constraints import Items
from tilework.mining.hybrid_miner.batches import expand_batches
from tilework.mining.hybrid_miner.runner import collect_batches, run_search
from tilework.mining.hybrid_miner.top_k import find_top_batches
from tilework.mining.job import ItemsetKind, MiningJob
from tilework.mining.weights import WeightsLike
from tilework.stats.null_model import NullModel


def mine(
    data: DataLike,
    kind: ItemsetKind = "all",
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    top: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    include: Items = (),
    exclude: Items = (),
    weights: WeightsLike | None = None,
    max_results: float | None = MAX_RESULTS,
    threads: int | None = None,
    progress: ProgressCallback[int] | None = None,
) -> Itemsets:
    """Find the itemsets that enough rows contain. The empty set is never listed.

    Lengths, `include` and `exclude` select among the sets that are closed or maximal in the whole
    data. They never make a set closed or maximal.

    With unknown cells, a count is of the rows known to contain the set. Support is over all rows.

    Args:
        data: `Transactions`, or anything that `as_transactions` takes.
        kind: "all"; "closed", those with no superset of the same count; or "maximal", those with
            no frequent superset.
        min_support: The minimum fraction of the rows that must contain an itemset.
        min_count: The minimum number of rows that must contain it. Give this or `min_support`.
        top: Only this many sets, by highest count, then shortest, then by their items. It needs
            no threshold, except for maximal sets.
        min_length: The minimum number of items in a set.
        max_length: The maximum. By default, there is none.
        include: Items that every set must have.
        exclude: Items that no set may have.
        weights: An integer for each row; a count is then a sum of weights. A pandas Series or a
            dict is matched by row label, and a list or an array by position.
        max_results: Raise `InputError` if there are more itemsets than this. `None` is no limit.
        threads: By default, one for each core. The result does not depend on it.
        progress: Called periodically, on any thread, as `progress(fraction, n_itemsets)`: the
            fraction of the items that are done, and the number of sets so far.

    Example:
        >>> list(mine([["a", "c"], ["a", "c"], ["b"], ["b", "c"]], "maximal", min_count=2))
        [(('a', 'c'), 2), (('b',), 2)]
    """
    is_threshold_implicit = top is not None and min_support is None and min_count is None
    with limit_threads(threads) as threads:
        job = MiningJob.from_options(
            as_transactions(data),
            kind,
            min_support=min_support,
            min_count=1 if is_threshold_implicit else min_count,
            min_length=min_length,
            max_length=max_length,
            include=include,
            exclude=exclude,
            weights=weights,
            max_results=max_results,
            threads=threads,
            progress=progress,
        )
        top = None if top is None else _validate_top(top, job, is_threshold_implicit)
        with reuse_thread_pool(threads):
            batches = collect_batches(job) if top is None else find_top_batches(job, top)
            matrix, counts = expand_batches(batches, job.data.shape[1], threads)
        itemsets = build_itemsets(
            job, NullModel(job.data, job.weights, job.threads), matrix, counts
        )
        if top is not None:
            itemsets = itemsets.top(top)
    if is_threshold_implicit and itemsets:
        return replace(itemsets, min_count=int(itemsets.counts[-1]))
    return itemsets


def _validate_top(top: int, job: MiningJob, is_threshold_implicit: bool) -> int:
    top = validate_integer("top", top)
    if is_threshold_implicit and job.kind == "maximal":
        raise InputError(
            "maximality depends on a threshold, so with ",
            Parameter("top", top),
            " also give ",
            Parameter("min_support"),
            " or ",
            Parameter("min_count"),
            ", or use ",
            Suggestion("kind", "closed"),
        )
    if top > job.max_results:
        raise InputError(
            Parameter("top", top),
            f" of {top:,} is more than ",
            Parameter("max_results", job.max_results),
            f" of {job.max_results:,}",
        )
    return top


def count_itemsets(
    data: DataLike,
    kind: ItemsetKind = "all",
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    include: Items = (),
    exclude: Items = (),
    weights: WeightsLike | None = None,
    threads: int | None = None,
    progress: ProgressCallback[int] | None = None,
) -> int:
    """The number of itemsets that `mine` would find with these options, without storing them.

    Example:
        >>> count_itemsets([range(100)], min_count=1) == 2**100 - 1
        True
    """
    with limit_threads(threads) as threads:
        job = MiningJob.from_options(
            as_transactions(data),
            kind,
            min_support=min_support,
            min_count=min_count,
            min_length=min_length,
            max_length=max_length,
            include=include,
            exclude=exclude,
            weights=weights,
            threads=threads,
            progress=progress,
        )
        return run_search(job)

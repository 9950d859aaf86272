"""`hyper`: an exact summary, chosen greedily from candidate itemsets."""

from collections.abc import Hashable, Iterable
from typing import Any

from tilework.api.counting import encode_itemsets
from tilework.api.itemsets import Itemsets
from tilework.api.summary import Summary
from tilework.core.parallel import limit_threads
from tilework.core.types import DataLike
from tilework.io.conversion import as_transactions
from tilework.mining.constraints import build_unknown_items_error
from tilework.tiling.hyper.hyper import run_hyper
from tilework.tiling.model.measured_tiling import MeasuredTiling


def hyper(
    data: DataLike,
    candidates: Itemsets | Iterable[Iterable[Hashable]] = (),
    *,
    threads: int | None = None,
) -> Summary:
    """Cover the data exactly, always adding the tile with the lowest cost per newly covered one.

    This is Algorithm 3 of Xiang et al. The tiles are in the order in which they were chosen.

    Args:
        data: `Transactions`, or anything that `as_transactions` accepts.
        candidates: The itemsets that a tile may have: mined `Itemsets` of any kind, or lists of
            item labels. Single items are always added.
        threads: By default, one for each core. The result does not depend on it.
    """
    options: dict[str, Any] = {"method": "hyper", "candidates": "given"}
    if isinstance(candidates, Itemsets):
        options.update(candidates=candidates.kind, min_count=candidates.min_count)
    with limit_threads(threads) as threads:
        data = as_transactions(data)
        itemsets, unknown_items = encode_itemsets(data, candidates, "candidates")
        if unknown_items:
            raise build_unknown_items_error("candidates", unknown_items, data.item_labels)
        tiles = run_hyper(data.matrix, itemsets, threads)
        return Summary(MeasuredTiling(data, tiles, options, threads=threads))

"""Read itemsets from a file, and build the table of their counts."""

from collections.abc import Collection, Hashable
from pathlib import Path
from typing import Any

from tilework.api.counting import count, encode_itemsets
from tilework.api.result_table import build_null_model_columns
from tilework.core.parallel import limit_threads
from tilework.core.transactions import Transactions
from tilework.io.conversion import as_transactions
from tilework.io.disk import get_source_name, read_content
from tilework.io.options import ReadOptions
from tilework.io.readers.itemsets import parse_itemsets
from tilework.io.reading import parse_content
from tilework.io.writers.tables import UnlabeledTable
from tilework.mining.weights import validate_weights
from tilework.stats.null_model import NullModel


def read_itemsets(path: Path, known_items: Collection[Hashable] = ()) -> Transactions:
    """A row for each itemset of a file of baskets, or of any format that the miner writes.

    `known_items` are the data's labels, which resolve ambiguous text as in `parse_itemsets`.
    """
    content, source = read_content(path), get_source_name(path)
    itemsets = parse_itemsets(content, source, known_items)
    if itemsets is not None:
        return as_transactions(itemsets, layout="baskets")
    return parse_content(content, source, ReadOptions.from_arguments(layout="baskets", row=False))


def build_count_table(
    data: Transactions, itemsets: Transactions, weights: Any, threads: int | None
) -> UnlabeledTable:
    """The columns of a mining result, for the given `itemsets`."""
    with limit_threads(threads) as threads:
        weights = validate_weights(weights, data)
        counts = count(data, itemsets, weights=weights, threads=threads)
        total_weight = len(data) if weights is None else int(weights.sum())
        encoded = encode_itemsets(data, itemsets, "itemsets")[0]
        null_model = NullModel(data, weights)
        row_counts = null_model.count_rows(encoded) if null_model.is_weighted else counts
        expected, surprise = null_model.compare_counts(encoded, row_counts)
    return {
        "support": counts / max(1, total_weight),
        "itemsets": itemsets.matrix,
        "count": counts,
        **build_null_model_columns(null_model, row_counts, expected, surprise),
    }

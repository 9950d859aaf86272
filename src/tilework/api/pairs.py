"""`score_pairs`: which items occur together, and which exclude each other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, get_args

import numpy as np

from tilework.api.table_result import TableResult
from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.parallel import limit_threads
from tilework.core.text import format_count
from tilework.core.transactions import Labels, Transactions, rank_used_labels
from tilework.core.types import DataLike
from tilework.core.validation import validate_choice, validate_limit
from tilework.io.conversion import as_transactions
from tilework.io.writers.tables import LabelColumn, Table
from tilework.mining.constraints import Items, resolve_columns
from tilework.stats.pairs import SIGNIFICANCE_LEVEL, PairMethod, PairScores, compute_pair_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_PAIR_COUNT = 12_500_000  # Those of 5,000 items.


@dataclass(frozen=True, eq=False, repr=False)
class Pairs(TableResult[Literal["pairs"]]):
    """A record for each pair, by ascending `p_value`.

    It has `item_a`, `item_b`, `count`, `expected`, `odds_ratio`, `p_value`, `q_value`, and a
    `direction`: "together" or "exclusive" for a count above or below the expected, or "none".
    """

    _labels: Labels  # Of the tested items, by descending count.
    _scores: PairScores
    _PRINTED_COLUMNS: ClassVar = {
        "pairs": (
            "item_a",
            "item_b",
            "count",
            "expected",
            "odds_ratio",
            "p_value",
            "q_value",
            "direction",
        )
    }

    def plot(self, ax: "Axes | None" = None, *, max_items: int = 30) -> "Axes":
        """Draw a triangular heat map of the commonest items, with the significant pairs marked.

        Args:
            ax: The Matplotlib axes to draw on, which are returned. By default, a new figure's.
            max_items: How many items to draw.
        """
        from tilework.presentation.plots.pairs import plot_pairs

        return plot_pairs(self._scores, self._labels, ax, max_items)


def score_pairs(
    data: DataLike,
    *,
    top: int | None = None,
    items: Items = None,
    method: PairMethod = "margins",
    threads: int | None = None,
) -> Pairs:
    """Test each pair of items, also those that never occur together.

    P-values are two-sided, and q-values are Benjamini and Hochberg's, over the tested pairs. A
    pair's rows are those in which both items are known.

    Args:
        data: `Transactions`, or anything that `as_transactions` takes.
        top: Test only this many of the commonest items.
        items: Test only these items. Unlike after `select_items`, rows keep their lengths.
        method: "margins" compares with random data that has the same row lengths and item counts.
            "fisher" is Fisher's exact test, to which long rows make all items seem to go together.
        threads: By default, one for each core. The result does not depend on it.

    Example:
        >>> pairs = score_pairs([["a"]] * 9 + [["b"]] * 9, method="fisher")
        >>> pairs[0].count, pairs[0].expected, pairs[0].direction
        (0, 4.5, 'exclusive')
    """
    is_fisher = validate_choice("method", method, get_args(PairMethod)) == "fisher"
    with limit_threads(threads) as threads:
        data = as_transactions(data)
        columns = _select_items(data, validate_limit("top", top), items)
        scores = compute_pair_scores(data, columns, "fisher" if is_fisher else "margins", threads)
    labels = [data.item_labels[column] for column in columns.tolist()]
    directions = np.sign(scores.counts - scores.expected).astype(np.int8) + 1
    table: Table = {
        "item_a": LabelColumn(labels, scores.first),
        "item_b": LabelColumn(labels, scores.second),
        "count": scores.counts,
        "expected": scores.expected,
        "odds_ratio": scores.odds_ratios,
        "p_value": scores.p_values,
        "q_value": scores.q_values,
        "direction": LabelColumn(["exclusive", "none", "together"], directions),
    }
    exclusive, _, together = np.bincount(
        directions[scores.q_values <= SIGNIFICANCE_LEVEL], minlength=3
    )
    null = (
        "by Fisher's exact test"
        if is_fisher
        else "against data with the same row lengths and item counts"
    )
    lines = [
        f"{format_count(len(directions), 'pair')} of {format_count(len(labels), 'item')}, {null}.",
        f"At a q-value of {SIGNIFICANCE_LEVEL}: {together:,} together and {exclusive:,} exclusive.",
    ]
    return Pairs(lines, {"pairs": table}, labels, scores)


def _select_items(data: Transactions, top: int, items: Items) -> Array:
    """By descending count, and then by label."""
    columns = np.arange(data.shape[1])
    if items is not None:
        columns = np.array(sorted(resolve_columns("items", items, data)), np.int64)
    count = min(top, len(columns))
    if (pair_count := count * (count - 1) // 2) > _MAX_PAIR_COUNT:
        raise InputError(
            f"{count:,} items have {pair_count:,} pairs, more than the limit of "
            f"{_MAX_PAIR_COUNT:,}; pass ",
            Suggestion("top", 100),
            " to test the commonest",
        )
    if count < 2:
        name = "top" if top < 2 else "data" if items is None else "items"
        raise InputError(
            Parameter(name), f" gives {format_count(count, 'item')}, but a pair needs 2"
        )
    counts = np.bincount(data.matrix.indices, minlength=data.shape[1])
    columns = columns[counts[columns] >= np.partition(counts[columns], -count)[-count]]
    return np.asarray(
        columns[np.lexsort((rank_used_labels(data.item_labels, columns), -counts[columns]))][:count]
    )

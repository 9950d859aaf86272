"""Summary statistics of the data, and a suggested `min_support`."""

from collections.abc import Hashable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

import numpy as np

from tilework.api.mining import mine
from tilework.core.printing import Printable, Printout, TextTable
from tilework.core.text import format_count, format_label_list, format_percent
from tilework.core.transactions import Transactions
from tilework.core.types import DataLike
from tilework.core.validation import resolve_min_count
from tilework.io.conversion import as_transactions

_MAX_LISTED_ITEMS = 10
_MAX_CLOSED_ITEMSETS = 1000  # At the suggested support.
# The support is rounded up to the fewest significant digits that keep this fraction of them.
_MIN_KEPT_FRACTION = 0.7
_SIGNIFICANT_DIGITS = range(2, 12)


@dataclass(frozen=True, repr=False)
class Description(Printable):
    """The statistics that `describe` computes.

    Attributes:
        data: The data that they describe.
        density: The fraction of the known cells that are ones.
        row_lengths: The minimum, median, mean and maximum number of items in a row.
        commonest: The ten most frequent items, with their counts.
        min_support: A threshold to start from. `None` if no two rows share an item.
        n_closed: The number of closed itemsets at that threshold.
    """

    data: Transactions
    density: float
    row_lengths: tuple[int, float, float, int]
    commonest: tuple[tuple[Hashable, int], ...]
    min_support: float | None
    n_closed: int

    def _build_printout(self) -> Printout:
        minimum, median, mean, maximum = self.row_lengths
        scope = " of the known cells" if self.data.n_unknown else ""
        lines: Printout = [
            self.data.describe_size(),
            f"Density: {100 * self.density:.3g}%{scope}",
            *_describe_unknown(self.data),
            f"Items in a row: {minimum:,} to {maximum:,}, median {median:,g}, mean {mean:,.1f}",
        ]
        item_rows = [
            (f"{count:,}", format_percent(count, len(self.data)), format_label_list([label]))
            for label, count in self.commonest
        ]
        lines += ["", TextTable(("count", "support", "item"), item_rows), ""]
        if self.min_support is None:
            return [*lines, "No two rows share an item, so there is nothing to mine."]
        support = np.format_float_positional(self.min_support, trim="-")
        size = format_count(self.n_closed, "closed itemset")
        return [*lines, f"A support to start from: {support}, which gives {size}."]


def _describe_unknown(data: Transactions) -> list[str]:
    """A line on the extent of the unknown cells, if there are any."""
    if not data.n_unknown:
        return []
    unknown = data.unknown_matrix
    percent = format_percent(data.n_unknown, data.shape[0] * data.shape[1])
    rows = format_count(int(np.count_nonzero(np.diff(unknown.indptr))), "row")
    items = format_count(int(np.count_nonzero(np.bincount(unknown.indices))), "item")
    return [f"Unknown: {percent} of the cells, in {rows} and {items}"]


def describe(data: DataLike) -> Description:
    """The data's size, density, row lengths and most frequent items, and a starting support."""
    data = as_transactions(data)
    lengths = np.diff(data.matrix.indptr) if len(data) else np.zeros(1, np.int64)
    counts = np.bincount(data.matrix.indices)
    n_listed = min(_MAX_LISTED_ITEMS, np.count_nonzero(counts))
    listed_items = np.argsort(-counts, kind="stable")[:n_listed]
    return Description(
        data,
        data.n_ones / max(1, data.shape[0] * data.shape[1] - data.n_unknown),
        (int(lengths.min()), float(np.median(lengths)), float(lengths.mean()), int(lengths.max())),
        tuple((data.item_labels[item], int(counts[item])) for item in listed_items),
        *_suggest_min_support(data),
    )


def _suggest_min_support(data: Transactions) -> tuple[float | None, int]:
    """A rounded support with at most `_MAX_CLOSED_ITEMSETS`, and their number."""
    if not data.n_ones:
        return None, 0
    counts = mine(data, "closed", top=_MAX_CLOSED_ITEMSETS + 1, min_count=2).counts
    if not len(counts):
        return None, 0
    min_count = int(counts.min()) + (len(counts) > _MAX_CLOSED_ITEMSETS)
    # A count of `min_count - 0.9` selects the same itemsets, and leaves the most slack to round up.
    for digits in _SIGNIFICANT_DIGITS:
        support = float(Context(digits, ROUND_CEILING).divide(10 * min_count - 9, 10 * len(data)))
        n_closed = int(np.count_nonzero(counts >= resolve_min_count(support, None, len(data))))
        if n_closed >= _MIN_KEPT_FRACTION * np.count_nonzero(counts >= min_count):
            break
    return support, n_closed

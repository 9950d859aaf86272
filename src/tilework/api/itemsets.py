"""The result of mining."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, get_args

import numpy as np

from tilework.api.result_table import (
    MAX_PRINTED_WIDTH,
    ResultTable,
    find_largest,
    resolve_optional_min_count,
    take_rows,
)
from tilework.core.arrays import Array, Matrix
from tilework.core.extras import require_package
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_item_list, format_percent
from tilework.core.transactions import Labels, Transactions, iter_label_tuples
from tilework.core.validation import validate_choice, validate_integer
from tilework.mining.constraints import Items, ItemsetConstraints
from tilework.mining.job import ItemsetKind, MiningJob
from tilework.mining.ordering import argsort_itemsets
from tilework.stats.null_model import NullModel
from tilework.stats.significance import compute_itemset_p_values

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from tilework.mining.rules.generation import RemoteCounter

ItemsetSortKey: TypeAlias = Literal["count", "support", "length", "expected", "surprise"]
SORT_KEYS = get_args(ItemsetSortKey)

# The other sort keys are attributes of the same name.
_ATTRIBUTE_BY_SORT_KEY = {"count": "counts", "support": "counts", "length": "lengths"}
_COUNTS_PER_CHUNK = 1 << 14  # Iteration converts this many counts to Python integers at a time.


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets(ResultTable[tuple[tuple[Hashable, ...], int], ItemsetSortKey]):
    """Itemsets and their counts. Iterating gives (tuple of labels, count) pairs.

    Attributes:
        matrix: SciPy CSR, bool, itemsets × items.
        counts: For each itemset, the number of rows that are known to contain it.
        item_labels: The data's item labels, one for each column of `matrix`.
        n_rows: The number of rows, or the sum of their weights: the denominator of support.
        kind: "all", "closed" or "maximal".
        min_count: The threshold that they were mined or filtered at.
        data: The data that they were mined from. `rules` counts subsets in it.
        weights: The weights of its rows, or `None`.
        p_value: After `filter(significance_level=...)`, each one's corrected p-value.
    """

    matrix: Matrix
    counts: Array
    item_labels: Labels
    n_rows: int
    kind: ItemsetKind
    min_count: int
    data: Transactions
    weights: Array | None
    _null_model: NullModel
    _is_sorted: bool = False
    p_value: Array | None = None
    _remote_counter: "RemoteCounter | None" = None  # If the rows are on a cluster.

    @property
    def lengths(self) -> Array:
        """For each itemset, the number of its items."""
        return np.diff(self.matrix.indptr)

    def __iter__(self) -> Iterator[tuple[tuple[Hashable, ...], int]]:
        chunks = np.split(self.counts, range(_COUNTS_PER_CHUNK, len(self), _COUNTS_PER_CHUNK))
        counts = chain.from_iterable(map(np.ndarray.tolist, chunks))
        return zip(iter_label_tuples(self.matrix, self.item_labels), counts, strict=True)

    def filter(
        self,
        *,
        min_support: float | None = None,
        min_count: int | None = None,
        min_length: int = 1,
        max_length: int | None = None,
        include: Items = (),
        exclude: Items = (),
        min_surprise: float | None = None,
        significance_level: float | None = None,
    ) -> Self:
        """The itemsets that satisfy these options. All but the last two are as in `mine`.

        Args:
            min_surprise: The minimum `surprise`.
            significance_level: Keep the sets in which any two parts occur together significantly
                more than chance and row lengths explain, corrected for all possible sets.
        """
        constraints = ItemsetConstraints.from_options(
            self.data, min_length, max_length, include, exclude
        )
        min_count = max(
            self.min_count, resolve_optional_min_count(min_support, min_count, self.n_rows)
        )
        selected = self[constraints.are_satisfied_by(self.matrix) & (self.counts >= min_count)]
        selected = replace(selected._filter_by_surprise(min_surprise), min_count=min_count)
        return selected._filter_by_significance(significance_level)

    def sort(self, by: ItemsetSortKey = "count", *, descending: bool = True) -> Self:
        """By count, support, length, expected or surprise. Ties go by length, then item order."""
        values = self._get_sort_values(by)
        return self._take(argsort_itemsets(self.matrix, -values if descending else values), True)

    def top(self, number: int, by: ItemsetSortKey = "count") -> Self:
        """The first `number` itemsets that `sort(by)` would give."""
        number = validate_integer("number", number)
        return self[find_largest(self._get_sort_values(by), number)].sort(by)[:number]

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        top: int = 20,
        by: ItemsetSortKey | None = None,
        nouns: Sequence[str] | None = None,
    ) -> "Axes":
        """Draw an UpSet plot of the top sets. Single items are left out, unless all are single.

        Args:
            ax: The Matplotlib axes to draw on, which are returned. By default, a new figure's.
            top: How many sets to draw.
            by: What ranks them. By default their order if they were sorted, and else "count".
            nouns: As in `to_html`.
        """
        from tilework.presentation.plots.upset import plot_upset

        sets = self[self.lengths > 1] if (self.lengths > 1).any() else self
        table = sets._build_top_table(top, by, "count", nouns)
        return plot_upset(table, self._null_model.compute_supports(), ax)

    def _get_sort_values(self, by: ItemsetSortKey) -> Array:
        key = validate_choice("by", by, SORT_KEYS)
        values: Array = getattr(self, _ATTRIBUTE_BY_SORT_KEY.get(key, key))
        return values

    def _build_columns(self) -> dict[str, Array | Matrix]:
        return {
            "support": self.supports,
            "itemsets": self.matrix,
            "count": self.counts,
            **self._get_null_model_columns(),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """mlxtend's columns `support` and `itemsets` (frozensets of labels), and the others."""
        with require_package("pandas", "to_pandas()"):
            import pandas as pd

        label_sets = map(frozenset, iter_label_tuples(self.matrix, self.item_labels))
        itemsets = np.fromiter(label_sets, object, len(self))
        return pd.DataFrame(self._build_columns() | {"itemsets": itemsets})

    def _get_itemset_matrix(self) -> Matrix:
        return self.matrix

    def _take(self, indices: Array, is_sorted: bool) -> Self:
        matrix = take_rows(self.matrix, indices)
        p_value = None if self.p_value is None else self.p_value[indices]
        return replace(
            self, matrix=matrix, counts=self.counts[indices], _is_sorted=is_sorted, p_value=p_value
        )

    def _compute_p_values(self, level: float) -> Array:
        n_items = self._null_model.count_frequent_items(self.min_count)
        return compute_itemset_p_values(
            self._null_model, RaggedArray.from_matrix(self.matrix), self.row_counts, n_items, level
        )

    def _format_headline(self) -> str:
        kind = "frequent" if self.kind == "all" else self.kind
        size = format_count(
            len(self), f"{'significant ' * (self.p_value is not None)}{kind} itemset"
        )
        return f"{size} in at least {self.min_count:,} of {self._format_total()}"

    def _format_rows(self) -> list[tuple[str, ...]]:
        null_model_header, *null_model_rows = self._format_null_model_columns()
        rows = (
            (
                f"{count:,}",
                format_percent(count, self.n_rows),
                *cells,
                format_item_list(items, MAX_PRINTED_WIDTH),
            )
            for (items, count), cells in zip(self, null_model_rows, strict=True)
        )
        return [("count", "support", *null_model_header, "items"), *rows]


def build_itemsets(
    job: MiningJob, null_model: NullModel, matrix: Matrix, counts: Array
) -> Itemsets:
    """Wrap the itemsets that were mined for `job`."""
    return Itemsets(
        matrix,
        counts,
        job.data.item_labels,
        job.n_rows,
        job.kind,
        job.min_count,
        job.data,
        job.weights,
        null_model,
    )

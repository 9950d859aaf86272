"""The result of `rules`."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np

from tilework.api.result_table import (
    MAX_PRINTED_WIDTH,
    ResultTable,
    find_frequent,
    find_largest,
    take_rows,
)
from tilework.core.arrays import Array, Matrix, as_read_only
from tilework.core.extras import require_package
from tilework.core.parallel import limit_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_item_list, format_percent
from tilework.core.transactions import Labels, Transactions, iter_label_tuples
from tilework.core.types import DataLike
from tilework.core.validation import validate_choice, validate_integer
from tilework.mining.constraints import (
    Items,
    find_rows_with_all,
    find_rows_with_any,
    resolve_disjoint_items,
)
from tilework.mining.rules.measures import (
    SORT_KEYS,
    Measures,
    RuleSortKey,
    compute_measures,
    validate_thresholds,
)
from tilework.stats.contingency import Tables
from tilework.stats.moments import Associations
from tilework.stats.null_model import NullModel
from tilework.stats.saddlepoint import compare_tables
from tilework.stats.significance import compute_rule_p_values

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from tilework.api.recommendations import Recommendations

_RULES_PER_CHUNK = 1 << 14


class Rule(NamedTuple):
    antecedent: tuple[Hashable, ...]
    consequent: tuple[Hashable, ...]
    count: int  # type: ignore[assignment]  # It hides tuple.count.
    support: float
    confidence: float
    lift: float
    leverage: float
    conviction: float
    expected: float
    surprise: float
    p_value: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Rules(ResultTable[Rule, RuleSortKey]):
    """Association rules. Iterating gives `Rule` tuples.

    A rule's counts and measures are over the rows in which all of its items are known.

    Attributes:
        antecedents: SciPy CSR, bool, rules × items: the left sides.
        consequents: The right sides.
        counts: For each rule, the rows that contain both sides.
        antecedent_counts: The rows that contain its left side.
        consequent_counts: The rows that contain its right side.
        item_labels: The data's item labels.
        n_rows: The data's rows, or the sum of their weights.
        data: What they were mined from.
        p_value: With a `significance_level`, each one's corrected p-value.
    """

    antecedents: Matrix
    consequents: Matrix
    counts: Array
    antecedent_counts: Array
    consequent_counts: Array
    item_labels: Labels
    n_rows: int
    data: Transactions
    _null_model: NullModel
    _known_counts: Array | None  # `None` if the data has no unknown cells.
    _min_count: int  # Of their itemsets.
    _is_sorted: bool = False
    p_value: Array | None = None

    @property
    def known_counts(self) -> Array:
        """For each rule, the rows in which all of its items are known, or their total weight."""
        return np.broadcast_to(self._totals, len(self))

    @property
    def _totals(self) -> Array | int:
        return self.n_rows if self._known_counts is None else self._known_counts

    @property
    def supports(self) -> Array:
        """The counts as fractions of `known_counts`."""
        return self.counts / self._totals

    @cached_property
    def _measures(self) -> Measures:
        counts = self.counts, self.antecedent_counts, self.consequent_counts
        with np.errstate(divide="ignore"):
            measures = compute_measures(*counts, 1.0 * self._totals)
        for values in measures:
            values.flags.writeable = False
        return measures

    @property
    def confidence(self) -> Array:
        """The fraction of the antecedent's rows that have the consequent."""
        return np.asarray(self._measures.confidence)

    @property
    def lift(self) -> Array:
        """The support, over what independent sides would have."""
        return np.asarray(self._measures.lift)

    @property
    def leverage(self) -> Array:
        """The support, less what independent sides would have."""
        return np.asarray(self._measures.leverage)

    @property
    def conviction(self) -> Array:
        """The exceptions that independent sides would have, over the actual ones. May be inf."""
        return np.asarray(self._measures.conviction)

    def __iter__(self) -> Iterator[Rule]:
        for start in range(0, len(self), _RULES_PER_CHUNK):
            chunk = self[start : start + _RULES_PER_CHUNK]
            sides = chunk.antecedents, chunk.consequents
            items = (iter_label_tuples(side, self.item_labels) for side in sides)
            columns = chunk._build_numeric_columns()
            values = (columns[name].tolist() for name in Rule._fields if name in columns)
            yield from map(Rule, *items, *values)

    def filter(
        self,
        *,
        min_confidence: float = 0,
        min_lift: float = 0,
        min_leverage: float = -1,
        min_conviction: float = 0,
        min_surprise: float | None = None,
        min_support: float | None = None,
        min_count: int | None = None,
        antecedent: Items = (),
        consequent: Items = (),
        any_antecedent: Items = (),
        any_consequent: Items = (),
        significance_level: float | None = None,
    ) -> Self:
        """The rules that meet these options, which mean what they do in `rules`."""
        thresholds = validate_thresholds(min_confidence, min_lift, min_leverage, min_conviction)
        left, right = resolve_disjoint_items(
            self.data, antecedent=antecedent, consequent=consequent
        )
        is_kept = find_rows_with_all(self.antecedents, left)
        is_kept &= find_rows_with_all(self.consequents, right)
        is_kept &= find_rows_with_any(self.antecedents, "any_antecedent", any_antecedent, self.data)
        is_kept &= find_rows_with_any(self.consequents, "any_consequent", any_consequent, self.data)
        for values, threshold in zip(self._measures, thresholds, strict=True):
            is_kept &= values >= threshold
        is_kept &= find_frequent(self.counts, self._totals, min_support, min_count)
        return (
            self[is_kept]
            ._filter_by_surprise(min_surprise)
            ._filter_by_significance(significance_level)
        )

    def recommend_items(
        self, baskets: DataLike, n_items: int = 5, *, threads: int | None = None
    ) -> "Recommendations":
        """For each basket, the items that it is likeliest to add, each with the rule behind it.

        An item's score is the best confidence of a matching rule, shrunk toward the item's support
        if the rule rests on few rows. Its support alone counts too, so popular items fill the list.
        To that is added the mean effect of the basket's single items, from the rules for pairs.

        Args:
            baskets: `Transactions`, or anything that `as_transactions` takes. Items match by label.
            n_items: How many to list for each basket.
            threads: By default, one for each core. The result does not depend on it.
        """
        from tilework.api.recommendations import Recommendations, RuleCounts
        from tilework.io.conversion import as_transactions_like

        supports = self._null_model.compute_supports()
        rules = RuleCounts(
            self.data,
            self.antecedents,
            self.consequents,
            self.confidence,
            self.row_counts,
            supports,
        )
        with limit_threads(threads) as threads:
            return Recommendations._from_rules(
                rules,
                as_transactions_like(baskets, self.data),
                validate_integer("n_items", n_items),
                threads,
            )

    def sort(self, by: RuleSortKey = "confidence", *, descending: bool = True) -> Self:
        """By "count", "support" or a measure. Ties go to the higher count, then to fewer items."""
        keys = self._get_sort_values(by)
        return self[self._rank_indices(np.arange(len(self)), keys if descending else -keys)]

    def top(self, number: int, by: RuleSortKey = "confidence") -> Self:
        """The first `number` that `sort(by)` would give."""
        number, keys = validate_integer("number", number), self._get_sort_values(by)
        indices = find_largest(keys, number)
        if len(indices) > number:  # Millions may tie, as at confidence 1.
            is_tied = keys[indices] == keys[indices].min()
            tied = indices[is_tied]
            indices = np.r_[indices[~is_tied], tied[find_largest(self.counts[tied], number)]]
        return self[self._rank_indices(indices, keys)[:number]]

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        kind: Literal["scatter", "graph"] | None = None,
        top: int = 20,
        by: RuleSortKey | None = None,
        nouns: Sequence[str] | None = None,
    ) -> "Axes":
        """Draw a scatter plot of support, confidence and lift, and a graph of the top rules.

        Args:
            ax: The Matplotlib axes to draw on, which are returned. By default, a new figure's.
            kind: Only one of the two. On given axes, the default is the scatter plot.
            top: How many rules the graph has.
            by: What ranks them. By default their order if they were sorted, and else "surprise".
            nouns: As in `to_html`.
        """
        from tilework.presentation.plots.rules import plot_rules

        if kind is not None:
            validate_choice("kind", kind, ["scatter", "graph"])
        columns = {"support": self.supports, "confidence": self.confidence, "lift": self.lift}
        points = self._build_pattern_table(nouns, {**columns})
        return plot_rules(points, self._build_top_table(top, by, "surprise", nouns), ax, kind)

    def _get_sort_values(self, by: RuleSortKey) -> Array:
        key = validate_choice("by", by, SORT_KEYS)
        values: Array = getattr(self, f"{key}s" if key in ("count", "support") else key)
        return values

    def _rank_indices(self, indices: Array, keys: Array) -> Array:
        lengths = np.diff(self.antecedents.indptr) + np.diff(self.consequents.indptr)
        return indices.take(np.lexsort((lengths[indices], -self.counts[indices], -keys[indices])))

    def _build_columns(self) -> dict[str, Array | Matrix]:
        return {
            "antecedents": self.antecedents,
            "consequents": self.consequents,
            **self._build_numeric_columns(),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """`antecedents` and `consequents` as frozensets, `count`, `support` and the measures."""
        with require_package("pandas", "to_pandas()"):
            import pandas as pd

        sides = {
            name: self._build_frozensets(getattr(self, name))
            for name in list(self._build_columns())[:2]
        }
        return pd.DataFrame(sides | self._build_numeric_columns())

    def _build_frozensets(self, sides: Matrix) -> Array:
        # Many rules share a side, so each distinct one is converted once.
        representatives, groups = RaggedArray.from_matrix(sides).group_equal()
        distinct = map(
            frozenset, iter_label_tuples(take_rows(sides, representatives), self.item_labels)
        )
        return np.fromiter(distinct, object, len(representatives)).take(groups)

    def _build_numeric_columns(self) -> dict[str, Array]:
        return {
            "count": self.counts,
            "support": self.supports,
            **self._measures._asdict(),
            **self._get_null_model_columns(),
        }

    @cached_property
    def _null_comparison(self) -> tuple[Array, Array]:
        model, (associations, tables) = self._null_model, self._build_tables()
        moments = model.compute_table_moments(associations)
        expected, surprise = compare_tables(tables, moments, False, model.threads)
        return as_read_only(expected, np.float64), as_read_only(surprise, np.float64)

    def _compute_p_values(self, level: float) -> Array:
        n_items = self._null_model.count_frequent_items(self._min_count)
        return compute_rule_p_values(self._null_model, *self._build_tables(), n_items, level)

    def _build_tables(self) -> tuple[Associations, Tables]:
        """Tests count rows, never weights."""
        sides = map(RaggedArray.from_matrix, (self.antecedents, self.consequents))
        associations = Associations(RaggedArray.empty(len(self)), *sides)
        if self._null_model.is_weighted:
            sets = (
                associations.join_parts(),
                associations.left,
                associations.right,
                associations.given,
            )
            return associations, Tables(
                *(self._null_model.count_rows(each, associations) for each in sets)
            )
        counts = self.counts, self.antecedent_counts, self.consequent_counts
        return associations, Tables.from_counts(*counts, self._totals)

    def _get_itemset_matrix(self) -> Matrix:
        return self.antecedents + self.consequents

    def _take(self, indices: Array, is_sorted: bool) -> Self:
        return replace(
            self,
            antecedents=take_rows(self.antecedents, indices),
            consequents=take_rows(self.consequents, indices),
            counts=self.counts[indices],
            antecedent_counts=self.antecedent_counts[indices],
            consequent_counts=self.consequent_counts[indices],
            _known_counts=None if self._known_counts is None else self._known_counts[indices],
            _is_sorted=is_sorted,
            p_value=None if self.p_value is None else self.p_value[indices],
        )

    def _format_headline(self) -> str:
        noun = "rule" if self.p_value is None else "significant rule"
        headline = f"{format_count(len(self), noun)} from {self._format_total()}"
        if self._known_counts is None:
            return headline
        return f"{headline}, each measured in the rows where its items are known"

    def _format_rows(self) -> list[tuple[str, ...]]:
        null_header, *null_rows = self._format_null_model_columns()
        rows = (
            (
                f"{rule.count:,}",
                format_percent(rule.count, known_count),
                format_percent(rule.count, antecedent_count),
                f"{rule.lift:,.2f}",
                *null_cells,
                " -> ".join(format_item_list(side, MAX_PRINTED_WIDTH) for side in rule[:2]),
            )
            for rule, known_count, antecedent_count, null_cells in zip(
                self,
                self.known_counts.tolist(),
                self.antecedent_counts.tolist(),
                null_rows,
                strict=True,
            )
        )
        return [("count", "support", "confidence", "lift", *null_header, "rule"), *rows]

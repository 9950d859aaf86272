"""The input of one itemset search: the data and the validated options."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, cast, get_args

from tilework.core.arrays import Array
from tilework.core.parallel import resolve_threads
from tilework.core.transactions import Transactions
from tilework.core.types import ProgressCallback
from tilework.core.validation import resolve_min_count, validate_choice, validate_limit
from tilework.mining.constraints import Items, ItemsetConstraints
from tilework.mining.weights import WeightsLike, validate_weights

ItemsetKind: TypeAlias = Literal["all", "closed", "maximal"]


@dataclass(frozen=True)
class MiningJob:
    data: Transactions
    weights: Array | None
    n_rows: int  # The sum of the weights, if there are any.
    kind: ItemsetKind
    min_count: int
    constraints: ItemsetConstraints
    max_results: int
    threads: int
    progress: ProgressCallback[int] | None  # The status is the number of itemsets so far.
    # Maximal itemsets below this count are skipped. Raising `min_count` would change maximality.
    min_output_count: int = 0
    # Output the itemsets of each length in lexicographic order. Slower: no dynamic reordering.
    is_lexicographic: bool = False
    # If set, every itemset must contain at least one of these columns.
    leading_columns: Array | None = None

    @classmethod
    def from_options(
        cls,
        data: Transactions,
        kind: ItemsetKind,
        *,
        min_support: float | None = None,
        min_count: int | None = None,
        min_length: int = 1,
        max_length: int | None = None,
        include: Items = (),
        exclude: Items = (),
        weights: WeightsLike | None = None,
        max_results: float | None = None,
        threads: int | None = None,
        progress: ProgressCallback[int] | None = None,
    ) -> Self:
        """Validate the options of `tilework.mine` against `data`."""
        row_weights = validate_weights(weights, data)
        n_rows = len(data) if row_weights is None else int(row_weights.sum())
        return cls(
            data,
            row_weights,
            n_rows,
            cast(ItemsetKind, validate_choice("kind", kind, get_args(ItemsetKind))),
            resolve_min_count(min_support, min_count, n_rows),
            ItemsetConstraints.from_options(data, min_length, max_length, include, exclude),
            validate_limit("max_results", max_results),
            resolve_threads(threads),
            progress,
        )


def is_of_kind(kind: ItemsetKind, count: int, extension_counts: Array) -> bool:
    """Whether a frequent itemset is of `kind`, given the counts of its frequent extensions."""
    if kind == "closed":
        return count not in extension_counts
    return kind == "all" or not len(extension_counts)

"""Compare counts with those of random data with the same row lengths and item counts."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter
from tilework.core.parallel import distribute_tasks, resolve_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.mining.counting.itemset_counts import BatchCounter
from tilework.mining.counting.known_rows import KnownRowCounter, count_in_known_rows_of
from tilework.stats.conditional_model import MAX_ITEM_COUNT, tabulate_subset_shares
from tilework.stats.grouping import group_by_known_cells, group_by_margins
from tilework.stats.moments import (
    CHAIN_COUNT,
    CHAIN_STATE,
    Associations,
    KnownGroups,
    compute_association_moments,
    compute_set_moments,
)
from tilework.stats.rasch_model import RaschModel

_MAX_SETS_PER_CALL, _MAX_SET_GROUP_PAIRS_PER_CALL = 1 << 13, 1 << 21
# The moments are approximations, which fail where a count is almost determined by the margins.
_MIN_DISPERSION, _MAX_ODDS_RATIO = 0.05, 1e12


class Margins(NamedTuple):
    """The sufficient statistics of the model, for data without unknown cells."""

    counts: Array  # For each item.
    length_histogram: Array  # For each length, the number of rows.

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> Self:
        lengths = np.diff(matrix.indptr)
        return cls(
            np.bincount(matrix.indices, None, matrix.shape[1]), np.bincount(lengths, None, 1)
        )


class _Fit(NamedTuple):
    model: RaschModel
    margins: Margins
    known_row_counter: KnownRowCounter | None  # `None` if the data has no unknown cells.

    @classmethod
    def from_margins(cls, margins: Margins) -> Self:
        model = RaschModel.from_grouping(group_by_margins(*margins))
        if len(margins.counts) <= MAX_ITEM_COUNT:
            shares = tabulate_subset_shares(*margins, model.rows.max_lengths)
            model = model._replace(subset_shares=shares)
        return cls(model, margins, None)

    @classmethod
    def from_cells(cls, matrix: Matrix, unknown: Matrix) -> Self:
        margins = Margins.from_matrix(matrix)
        if not unknown.nnz:
            return cls.from_margins(margins)
        grouping, row_groups = group_by_known_cells(matrix, unknown)
        counter = KnownRowCounter(unknown, None, row_groups)
        return cls(RaschModel.from_grouping(grouping), margins, counter)

    def count_known_rows(self, sets: RaggedArray, chunk: slice) -> KnownGroups:
        """For the sets in `chunk`. The last group has the empty rows."""
        indices = np.arange(*chunk.indices(len(sets.offsets) - 1))
        if self.known_row_counter is None:
            sizes = np.append(self.model.rows.n_rows, self.margins.length_histogram[0])
            return KnownGroups(sizes[None], np.zeros_like(indices))
        patterns, pattern_indices = self.known_row_counter.find_patterns(sets.take(indices))
        counts = self.known_row_counter.count_rows(patterns, 1)
        sizes = np.zeros((len(counts), len(self.model.row_odds) + 1))
        sizes[:, : counts.shape[1]] = counts
        return KnownGroups(sizes, pattern_indices)


class NullModel:
    """The model of some data, fitted at first use. Results share it with their slices.

    Weights have an arbitrary unit, so the model counts each row of nonzero weight once.
    """

    def __init__(
        self, data: Transactions | Margins, weights: Array | None = None, threads: int | None = None
    ) -> None:
        self._data, self._weights, self._threads = data, weights, threads
        self.is_weighted = weights is not None

    def _drop_zero_weight_rows(self, cells: Matrix) -> Matrix:
        if self._weights is None or self._weights.all():
            return cells
        return cells[np.flatnonzero(self._weights)]

    @property
    def threads(self) -> int:
        return resolve_threads(self._threads)

    @cached_property
    def _observed(self) -> Matrix:
        assert not isinstance(self._data, Margins)  # Callers refuse what needs a cluster's rows.
        return self._drop_zero_weight_rows(self._data.matrix)

    @cached_property
    def _unknown(self) -> Matrix | None:
        if isinstance(self._data, Margins) or not self._data.n_unknown:
            return None
        return self._drop_zero_weight_rows(self._data.unknown_matrix)

    @cached_property
    def _fit(self) -> _Fit:
        if isinstance(self._data, Margins):
            return _Fit.from_margins(self._data)
        return _Fit.from_cells(
            self._observed, self._drop_zero_weight_rows(self._data.unknown_matrix)
        )

    def count_frequent_items(self, min_count: int) -> int:
        """For significance tests, which also need the rows."""
        if isinstance(self._data, Margins):
            raise InputError(
                Parameter("significance_level"), " needs the data's rows, which are on a cluster"
            )
        return int(np.count_nonzero(self._sum_weights(self._data.matrix) >= min_count))

    def compute_supports(self) -> Array:
        """Each item's, by weight, among the rows in which it is known."""
        if isinstance(self._data, Margins):
            return self._data.counts / max(int(self._data.length_histogram.sum()), 1)
        total = len(self._data) if self._weights is None else self._weights.sum()
        known_weights = total - self._sum_weights(self._data.unknown_matrix)
        return np.asarray(self._sum_weights(self._data.matrix) / np.maximum(known_weights, 1))

    def _sum_weights(self, cells: Matrix) -> Array:
        weights = None if self._weights is None else np.repeat(self._weights, np.diff(cells.indptr))
        return np.bincount(cells.indices, weights, cells.shape[1])

    @cached_property
    def has_equal_row_lengths(self) -> bool:
        """Whether all rows are alike, as in a table of categories. Lengths then explain nothing."""
        return self._unknown is None and len(np.unique(np.diff(self._observed.indptr))) <= 1

    @cached_property
    def _counter(self) -> BatchCounter:
        return BatchCounter(self._observed, self.threads)

    def count_rows(self, sets: RaggedArray, associations: Associations | None = None) -> Array:
        """For each set, its rows of nonzero weight, among those where its association is known."""
        if associations is None or self._unknown is None:
            return self._counter.count_sets(sets)
        scopes = associations.join_parts()
        return count_in_known_rows_of(self._observed, self._unknown, sets, scopes, self.threads)

    def compute_table_moments(self, associations: Associations) -> Array:
        """For `compare_tables`: the association that row lengths alone would cause."""
        model = self._fit.model

        def fill_moments(chunk: slice, known: KnownGroups, chains: Array, moments: Array) -> None:
            sides = Associations(*(_slice_lists(side, chunk) for side in associations))
            compute_association_moments(sides, model, known, chains, moments)

        scopes = associations.left if self._unknown is None else associations.join_parts()
        moments = np.nan_to_num(self._compute_moments(scopes, fill_moments)[0], nan=1.0)
        return moments.clip([1 / _MAX_ODDS_RATIO, _MIN_DISPERSION, 0], [_MAX_ODDS_RATIO, 1, 1])

    def compare_counts(self, sets: RaggedArray, counts: Array) -> tuple[Array, Array]:
        """Each set's expected count, and its surprise. `counts` are of rows, never of weights.

        The surprise is the signed root of a binomial deviance over the range that the item counts
        allow, rescaled to the model's variance.
        """
        model, margins = self._fit.model, self._fit.margins

        def fill_moments(chunk: slice, known: KnownGroups, chains: Array, moments: Array) -> None:
            compute_set_moments(_slice_lists(sets, chunk), model, known, chains, moments)

        (log_means, dispersions, _), n_rows = (
            each.T for each in self._compute_moments(sets, fill_moments)
        )
        lengths, item_counts = sets.get_lengths(), np.append(margins.counts, 0)
        low = np.maximum(
            sets.sum_weights(item_counts) - (lengths - 1) * margins.length_histogram.sum(), 0
        )
        low = low * (self._unknown is None)
        high = np.minimum(
            np.minimum.reduceat(
                np.append(item_counts[sets.indices], n_rows.max(initial=0)), sets.offsets[:-1]
            ),
            n_rows,
        )
        is_free = (lengths > 1) & (low < high)
        expected = np.where(is_free, np.exp(log_means).clip(low, high), counts)
        above, below = np.maximum(expected - low, 1e-9), np.maximum(high - expected, 1e-9)
        log_above = np.where(low > 0, np.log(above), np.minimum(log_means, np.log(above)))
        deviance = special.xlogy(counts - low, counts - low) - (counts - low) * log_above
        deviance += special.xlog1py(high - counts, (expected - counts) / below)
        scales = dispersions * np.where(low > 0, expected / above, 1) * (above + below) / below
        surprise = np.sign(counts - expected) * np.sqrt(
            2 * np.maximum(deviance, 0) / np.maximum(scales, _MIN_DISPERSION)
        )
        for values in expected, surprise:
            values.flags.writeable = False
        return expected, surprise

    def _compute_moments(
        self, scopes: RaggedArray, fill_moments: Callable[[slice, KnownGroups, Array, Array], None]
    ) -> tuple[Array, Array]:
        """Call `fill_moments` on chunks. Return the moments, and each scope's known rows."""
        fit, count = self._fit, len(scopes.offsets) - 1
        moments, n_rows, n_groups = np.zeros((count, 3)), np.empty(count), len(fit.model.row_odds)
        chunk_size = min(_MAX_SETS_PER_CALL, 1 + _MAX_SET_GROUP_PAIRS_PER_CALL // (n_groups + 1))

        def compute_chunks(starts: Iterator[int]) -> Iterator[None]:
            chains = np.empty((CHAIN_COUNT, n_groups), CHAIN_STATE)
            for start in starts:
                chunk = slice(start, start + chunk_size)
                known = fit.count_known_rows(scopes, chunk)
                n_rows[chunk] = known.sizes.sum(axis=1)[known.pattern_indices]
                fill_moments(chunk, known, chains, moments[chunk])
                yield

        distribute_tasks(range(0, count, chunk_size), compute_chunks, self.threads)
        return moments, n_rows


def _slice_lists(lists: RaggedArray, chunk: slice) -> RaggedArray:
    """A view, whose offsets do not start at 0."""
    return RaggedArray(lists.offsets[chunk.start : chunk.stop + 1], lists.indices)

"""Significant rules and productive itemsets, after G. I. Webb, Machine Learning 68, 1-33 (2007).

A pattern must pass a one-sided test against each of its generalizations, both under independence
and under the null model of row lengths. Its p-value is the largest of those, with a Bonferroni
correction for all patterns that its data's frequent items could form. Each further item halves a
length's share of the significance level.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
from scipy import special

from tilework.core.arrays import Array
from tilework.core.parallel import map_on_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import MIN_P_VALUE
from tilework.stats.contingency import Tables
from tilework.stats.fisher import compute_log_upper_tails
from tilework.stats.moments import Associations
from tilework.stats.null_model import NullModel
from tilework.stats.saddlepoint import compare_tables

# A long pattern is not tested against the subsets of a size that has more than this.
_MAX_SUBSETS_PER_SIZE = 1000
_MAX_TESTS_PER_BATCH = 1 << 20
_MIN_PARALLEL_ITEMS = 5000
# Builds the tests of the patterns at some indices, from a chosen part of each and the rest.
_TestBuilder = Callable[[Array, RaggedArray, RaggedArray], tuple[Associations, Tables]]


def compute_rule_p_values(
    null_model: NullModel, rules: Associations, tables: Tables, n_items: int, level: float
) -> Array:
    """Corrected p-values, which are exact up to `level`. `tables` are those of `rules`.

    A rule is compared with each that has its consequent and only a part of its antecedent.
    """
    left_lengths, right_lengths = rules.left.get_lengths(), rules.right.get_lengths()
    left, right = np.ogrid[: left_lengths.max(initial=0) + 1, : right_lengths.max(initial=0) + 1]
    log_weights = _compute_log_weights(n_items, left) + _compute_log_weights(n_items - left, right)

    def build_tests(
        indices: Array, removed: RaggedArray, kept: RaggedArray
    ) -> tuple[Associations, Tables]:
        tests = Associations(kept, removed, rules.right.take(indices))
        margins = _count_rows(null_model, [kept.join_disjoint(tests.right), kept], tests)
        return tests, Tables(tables.both[indices], tables.left[indices], *margins)

    search = _SignificanceSearch(null_model, log_weights[left_lengths, right_lengths], level)
    search.test_independence(np.arange(len(left_lengths)), tables)
    return search.run(rules.left, build_tests, lambda length: length)


def compute_itemset_p_values(
    null_model: NullModel, sets: RaggedArray, counts: Array, n_items: int, level: float
) -> Array:
    """Likewise. The two parts of each partition of a set must be associated."""
    lengths = sets.get_lengths()
    log_weights = _compute_log_weights(n_items, np.arange(lengths.max(initial=0) + 1)) - math.log(2)

    def build_tests(
        indices: Array, part: RaggedArray, rest: RaggedArray
    ) -> tuple[Associations, Tables]:
        tests = Associations(RaggedArray.empty(len(indices)), part, rest)
        margins = _count_rows(null_model, [part, rest, tests.given], tests)
        return tests, Tables(counts[indices], *margins)

    search = _SignificanceSearch(null_model, log_weights[lengths], level)
    search.log_p_values[lengths < 2] = np.inf
    return search.run(sets, build_tests, lambda length: length // 2)


def _count_rows(null_model: NullModel, sets: list[RaggedArray], tests: Associations) -> list[Array]:
    """Concurrently, since most of each count is a serial search for equal sets."""
    threads = null_model.threads if len(tests.left.indices) > _MIN_PARALLEL_ITEMS else 1
    return map_on_threads(lambda each: null_model.count_rows(each, tests), sets, threads)


def _compute_log_weights(n_items: Array | int, lengths: Array) -> Array:
    """The logarithm of the number of sets of each length, times 2 to the power of that length."""
    rest = np.maximum(n_items - lengths, 0)
    log_counts = special.gammaln(rest + lengths + 1) - special.gammaln(rest + 1)
    return np.asarray(log_counts - special.gammaln(lengths + 1) + math.log(2) * lengths)


class _SignificanceSearch:
    """Cheap tests come first, and a pattern that has failed one takes no further test."""

    def __init__(self, null_model: NullModel, log_weights: Array, level: float) -> None:
        self._null_model, self._log_weights = null_model, log_weights
        self._log_level = math.log(level)
        self.log_p_values = np.full(len(log_weights), math.log(MIN_P_VALUE))

    def run(
        self, sets: RaggedArray, build_tests: _TestBuilder, get_max_size: Callable[[int], int]
    ) -> Array:
        """Test each subset of each of `sets`, up to the size that its length allows."""
        lengths = sets.get_lengths()

        def test_parts(
            indices: Array, selected: RaggedArray, is_chosen: Array
        ) -> tuple[Associations, Tables]:
            tests, tables = build_tests(indices, *selected.partition_entries(is_chosen))
            self.test_independence(indices, tables)
            return tests, tables

        # Most patterns have an item that adds nothing, so single items are tried one at a time.
        for position in range(lengths.max(initial=0)):
            indices = np.flatnonzero(self._find_candidates() & (lengths > max(position, 1)))
            selected = sets.take(indices)
            is_chosen = np.zeros(len(selected.indices), np.bool_)
            is_chosen[selected.offsets[:-1] + position] = True
            test_parts(indices, selected, is_chosen)
        for indices, is_chosen in self._list_subset_batches(lengths, get_max_size):
            tests, tables = test_parts(indices, sets.take(indices), is_chosen)
            if not self._null_model.has_equal_row_lengths:
                self._test_row_lengths(indices, tests, tables)
        return np.asarray(np.exp(np.minimum(self.log_p_values, 1)))

    def test_independence(self, indices: Array, tables: Tables) -> None:
        log_weights = self._log_weights[indices]
        bounds = self.log_p_values[indices] - log_weights, self._log_level - log_weights
        self._record_tails(
            indices, compute_log_upper_tails(tables, *bounds, self._null_model.threads)
        )

    def _test_row_lengths(self, indices: Array, tests: Associations, tables: Tables) -> None:
        model, candidates = self._null_model, np.flatnonzero(self._find_candidates()[indices])
        moments = model.compute_table_moments(
            Associations(*(side.take(candidates) for side in tests))
        )
        tables = tables.select(candidates)
        expected, tails = compare_tables(tables, moments, True, model.threads)
        with np.errstate(divide="ignore"):
            self._record_tails(
                indices[candidates], np.log(np.where(tables.both > expected, tails, 1))
            )

    def _record_tails(self, indices: Array, log_tails: Array) -> None:
        np.maximum.at(self.log_p_values, indices, log_tails + self._log_weights[indices])

    def _find_candidates(self) -> Array:
        return self.log_p_values <= self._log_level

    def _list_subset_batches(
        self, lengths: Array, get_max_size: Callable[[int], int]
    ) -> Iterator[tuple[Array, Array]]:
        """Each pattern's index, repeated for each of its subsets, and the subsets as one mask."""
        candidates = np.flatnonzero(self._find_candidates())
        for length in np.unique(lengths[candidates]).tolist():
            # These sizes have had the test of independence, and may need no other.
            done_sizes = (1, length) if self._null_model.has_equal_row_lengths else ()
            subsets = [
                subset
                for size in range(1, get_max_size(length) + 1)
                if size not in done_sizes
                if size == 1 or math.comb(length, size) <= _MAX_SUBSETS_PER_SIZE
                for subset in combinations(range(length), size)
            ]
            masks = np.zeros((len(subsets), length), np.bool_)
            for mask, subset in zip(masks, subsets, strict=True):
                mask[list(subset)] = True
            indices = candidates[lengths[candidates] == length]
            batch_count = 1 + len(indices) * len(masks) // _MAX_TESTS_PER_BATCH
            for batch in np.array_split(indices, batch_count):
                yield np.repeat(batch, len(masks)), np.tile(masks.ravel(), len(batch))

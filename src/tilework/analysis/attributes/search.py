"""Subgroup discovery: the condition that describes a set of rows best, by hill climbing.

A condition's score is its log-likelihood ratio minus its code length, in nats. The code lengths
meet Kraft's inequality, so they are also the weights of a Bonferroni correction for the search.
"""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from tilework.analysis.attributes.conditions import Attribute, Condition, Term
from tilework.analysis.attributes.table import RowAttributes
from tilework.core.arrays import Array, compute_offsets

_MAX_TERMS = 3
_MAX_ALTERNATIVES = 3  # The values in one term.
_MAX_THRESHOLDS = 1024  # A column with more distinct numbers is cut at quantiles.
_MIN_FIRST_SCORE = -3.0  # A weaker first term is not extended.
_CACHED_CONDITION_COUNT = 512
_OPERATORS: tuple[Literal["=", ">=", "<="], ...] = "=", ">=", "<="

# An *atom* is a range of bins of one column: a single value, or one side of a threshold.
_ATOM = np.dtype(
    [("column", "i8"), ("operator", "i8"), ("start", "i8"), ("end", "i8"), ("code_length", "f8")]
)
_Clauses = frozenset[tuple[int, ...]]  # A conjunction of disjunctions of atoms.


class _Scored(NamedTuple):
    score: float
    code_length: float
    clauses: _Clauses


class _Bins(NamedTuple):
    """Ranges of the values of one attribute."""

    by_value: Array  # Each value's bin, or -1. The last entry is for a missing value.
    first_values: Array  # For each bin.
    last_values: Array


class ConditionSearch:
    """The rows without attributes take no part."""

    def __init__(self, attributes: RowAttributes) -> None:
        self._columns, rows = list(attributes.attributes.values()), attributes.described_rows
        self._bins = [_build_bins(column, rows) for column in self._columns]
        self._offsets = compute_offsets(np.array([len(bins.first_values) for bins in self._bins]))
        self._row_bins = np.empty((len(rows), len(self._columns)), np.int32)
        for index, (column, bins) in enumerate(zip(self._columns, self._bins, strict=True)):
            local = bins.by_value[column.codes[rows]]
            self._row_bins[:, index] = np.where(
                local < 0, self._offsets[-1], local + self._offsets[index]
            )
        self._atoms = np.concatenate(list(map(self._list_atoms, range(len(self._columns)))))
        is_value = self._atoms["operator"] == 0
        self._value_atoms = [
            np.flatnonzero(is_value & (self._atoms["column"] == index))
            for index, column in enumerate(self._columns)
            if not column.is_numeric
        ]
        self._entropies = special.entr(np.arange(len(rows) + 1))
        self._count_all_rows = lru_cache(_CACHED_CONDITION_COUNT)(
            lambda clauses: self._count_atoms(self._row_bins, clauses)
        )

    def find_condition(self, members: Array) -> tuple[Condition, float] | None:
        """The best condition and its code length. `members` are indices into the described rows."""
        if not len(self._atoms) or not 1 < len(members) < len(self._row_bins):
            return None
        member_bins, tried_bases = self._row_bins[members], {frozenset[tuple[int, ...]]()}
        best = self._add_best_clause(member_bins, frozenset())
        while best.score > _MIN_FIRST_SCORE:
            bases = [best.clauses - {clause} for clause in sorted(best.clauses)]
            bases += [best.clauses] * (len(best.clauses) < _MAX_TERMS)
            results = [self._add_best_clause(member_bins, b) for b in bases if b not in tried_bases]
            tried_bases.update(bases)
            improved = max([best, *results], key=lambda result: result.score)
            if improved is best:
                return tuple(map(self._build_term, sorted(best.clauses))), best.code_length
            best = improved
        return None

    def _add_best_clause(self, member_bins: Array, base: _Clauses) -> _Scored:
        """Try each atom, and the best values of each categorical column as alternatives."""
        hits, sizes = self._count_atoms(member_bins, base), self._count_all_rows(base)
        base_length = sum(self._atoms["code_length"][list(clause)].sum() for clause in base)
        lengths = base_length + self._atoms["code_length"]
        scores = self._compute_gains(hits, sizes, len(member_bins)) - lengths
        atom = int(scores.argmax())
        best = _Scored(scores[atom], lengths[atom], base | {(atom,)})
        for atoms in self._value_atoms:
            atoms = atoms[scores[atoms] > _MIN_FIRST_SCORE]
            atoms = atoms[np.argsort(-scores[atoms], kind="stable")[:_MAX_ALTERNATIVES]]
            if len(atoms) > 1:
                totals = base_length + self._atoms["code_length"][atoms].cumsum()
                gains = self._compute_gains(
                    hits[atoms].cumsum(), sizes[atoms].cumsum(), len(member_bins)
                )
                last = int((gains - totals).argmax())
                if gains[last] - totals[last] > best.score:
                    clause = tuple(sorted(atoms[: last + 1].tolist()))
                    best = _Scored(gains[last] - totals[last], totals[last], base | {clause})
        return best

    def _count_atoms(self, row_bins: Array, clauses: _Clauses) -> Array:
        """For each atom, the rows that satisfy it and all `clauses`."""
        for clause in clauses:
            atoms, is_selected = (
                self._atoms[list(clause)],
                np.zeros(self._offsets[-1] + 1, np.bool_),
            )
            for atom in atoms:
                is_selected[atom["start"] : atom["end"]] = True
            row_bins = row_bins[is_selected[row_bins[:, atoms["column"][0]]]]
        prefix_sums = compute_offsets(np.bincount(row_bins.ravel(), minlength=self._offsets[-1]))
        return np.asarray(prefix_sums[self._atoms["end"]] - prefix_sums[self._atoms["start"]])

    def _compute_gains(self, hits: Array, sizes: Array, member_count: int) -> Array:
        """The log-likelihood ratio of each 2 × 2 table, or 0 if the members are not enriched."""
        table, total = self._entropies, len(self._row_bins)
        misses, rest = member_count - hits, total - sizes
        entropy = table[hits] + table[sizes - hits] - table[sizes]
        entropy += table[misses] + table[rest - misses] - table[rest]
        null_entropy = table[member_count] + table[total - member_count] - table[total]
        return np.where(hits * total > sizes * member_count, null_entropy - entropy, 0.0)

    def _list_atoms(self, index: int) -> Array:
        column, bins = self._columns[index], self._bins[index]
        start, end = self._offsets[index : index + 2].tolist()
        is_single = bins.first_values == bins.last_values
        ranges = [(0, bin_, bin_ + 1) for bin_ in (start + np.flatnonzero(is_single)).tolist()]
        if column.is_numeric and end - start > 2:
            ranges += [(1, cut, end) for cut in range(start + 1, end)]
            ranges += [(2, start, cut) for cut in range(start + 1, end)]
        # Each column has an equal share of one half. The other half is for combinations of atoms.
        code_length = np.log(2 * len(self._columns) * max(len(ranges), 1))
        return np.array([(index, *each, code_length) for each in ranges], _ATOM)

    def _build_term(self, clause: tuple[int, ...]) -> Term:
        atoms = self._atoms[list(clause)]
        index, operator = atoms["column"][0], _OPERATORS[atoms["operator"][0]]
        column, bins, offset = self._columns[index], self._bins[index], self._offsets[index]
        values = bins.first_values[atoms["start"] - offset]
        if operator == "<=":
            values = bins.last_values[atoms["end"] - 1 - offset]
        texts = tuple(column.texts[value] for value in values)
        return Term(
            column.name, operator, texts, 0.0 if operator == "=" else column.numbers[values[0]]
        )


def _build_bins(column: Attribute, rows: Array) -> _Bins:
    """A categorical value of only one row describes nothing, and gets no bin."""
    counts = np.bincount(column.codes[rows] + 1, minlength=len(column.texts) + 1)[1:]
    values = np.flatnonzero(counts > (not column.is_numeric))
    keys = column.numbers[values] if column.is_numeric else values
    if column.is_numeric and len(values) > _MAX_THRESHOLDS:
        keys = np.cumsum(counts[values]) * (_MAX_THRESHOLDS - 1) // len(rows)
    _, starts, bins = np.unique(keys, return_index=True, return_inverse=True)
    by_value = np.full(len(counts) + 1, -1)
    by_value[values] = bins
    return _Bins(by_value, values[starts], values[np.append(starts, len(values))[1:] - 1])

"""Whether the first cell of each basket is something other than an item."""

import math
import re
from enum import Enum
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.io.columns import Records
from tilework.io.inference.header import get_pattern
from tilework.io.inference.sample import MIN_EVIDENCE_RECORD_COUNT, Sample

_MIN_RECORD_COUNT, _MIN_CONCLUSIVE_SIZE_COUNT = 3, 8
_CONCLUSIVE_P_VALUE, _SUSPICIOUS_P_VALUE = 1e-6, 0.03
_MIN_UNORDERED_RECORD_COUNT = 10
_MAX_COMPARED_LABEL_COUNT, _MAX_COMPARED_RECORD_COUNT, _MAX_COMPARED_CELL_COUNT = 1000, 200, 12
_PREFIXED_ITEM = re.compile(r"([^\s:]+:(?= )|[^\s:\d]*\d+[:\s])\s*\S.*")
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[A-Za-z]{3,9})\1\d{1,4}([ T].*)?|\d\d?:\d\d.*")


class ColumnKind(Enum):
    SIZE = "the number of its items"
    DATE = "a date"
    IDENTIFIER = "an identifier"


class Strength(Enum):
    WEAK = 1  # Chance explains it occasionally, so an explicit `layout` overrides it.
    AMBIGUOUS = 2  # The column differs from the items, but the user may want it as items.
    CONCLUSIVE = 3


class LeadingColumn(NamedTuple):
    kind: ColumnKind
    strength: Strength


def inspect_leading_column(records: Records, is_basket_file: bool) -> LeadingColumn | None:
    """The evidence that the first column is not items, or `None` if there is none.

    `is_basket_file` is for FIMI's `.dat`, whose ascending numbers are items by definition.
    """
    record_count, labels = records.record_count, records.cells.labels
    if record_count < _MIN_RECORD_COUNT or not records.lengths.all() or records.lengths.max() < 2:
        return None
    first_codes = records.cells.codes[records.offsets[:-1]]
    first_cells = [labels[code] for code in first_codes[:_MAX_COMPARED_LABEL_COUNT].tolist()]
    head = list(filter(None, first_cells))
    if len(head) < 0.9 * len(first_cells):
        return None
    first_counts = np.bincount(first_codes, minlength=len(labels))
    other_counts = records.label_counts - first_counts
    if None in labels:
        first_counts[labels.index(None)] = other_counts[labels.index(None)] = 0
    is_exclusive = not other_counts[first_counts > 0].any()
    if is_size_column(records):
        is_conclusive = is_exclusive or record_count >= _MIN_CONCLUSIVE_SIZE_COUNT
        strength = Strength.AMBIGUOUS if record_count > _MIN_RECORD_COUNT else Strength.WEAK
        return LeadingColumn(ColumnKind.SIZE, Strength.CONCLUSIVE if is_conclusive else strength)
    if is_basket_file and _may_be_sorted(first_cells, records):
        return None
    if _counts_up(head) and (is_exclusive or not _may_be_sorted(first_cells, records)):
        strength = Strength.AMBIGUOUS if len(head[0]) > 2 else Strength.WEAK
        is_long = record_count >= MIN_EVIDENCE_RECORD_COUNT
        return LeadingColumn(ColumnKind.IDENTIFIER, Strength.CONCLUSIVE if is_long else strength)
    if not is_exclusive:
        return None
    return _inspect_exclusive_column(records, head, first_counts, other_counts)


def has_prefixed_first_cells(sample: Sample) -> bool:
    """Whether each first cell joins a distinct name to an item, as in "u1: tea, jam"."""
    matches = [_PREFIXED_ITEM.fullmatch(record[0]) for record in sample]
    prefixes = {match[1] for match in matches if match}
    others = [cell for record in sample for cell in record[1:] if cell]
    is_distinct = len(prefixes) == len(sample) >= _MIN_RECORD_COUNT
    return is_distinct and 2 * sum(map(bool, map(_PREFIXED_ITEM.fullmatch, others))) < len(others)


def is_size_column(records: Records) -> bool:
    """Whether each record begins with the number of its other cells, and those numbers vary."""
    if not (records.record_count and records.lengths.all()):
        return False
    sizes = records.count_filled_cells() - 1
    first_codes = records.cells.codes[records.offsets[:-1]]
    labels = records.cells.labels
    pairs = zip(first_codes, sizes, strict=True)
    return all(labels[code] == str(size) for code, size in pairs) and sizes.min() < sizes.max()


def _counts_up(head: list[str]) -> bool:
    return all(map(_is_small_integer, head)) and bool((np.diff(list(map(int, head))) == 1).all())


def _may_be_sorted(first_cells: list[str | None], records: Records) -> bool:
    """Whether the first cells may be the minima of sorted baskets, as in a triangular matrix."""
    codes, labels = records.cells.codes, records.cells.labels
    pairs = (
        (first or "", labels[codes[offset + 1]])
        for first, offset, length in zip(
            first_cells, records.offsets, records.lengths, strict=False
        )
        if length > 1
    )
    return all(_is_small_integer(a) and _is_small_integer(b) and int(a) < int(b) for a, b in pairs)


def _inspect_exclusive_column(
    records: Records, head: list[str], first_counts: Array, other_counts: Array
) -> LeadingColumn | None:
    """For a first column whose values occur in no other position."""
    labels, record_count = records.cells.labels, records.record_count
    other_codes = np.flatnonzero(other_counts)[:_MAX_COMPARED_LABEL_COUNT].tolist()
    others = list(filter(None, map(labels.__getitem__, other_codes)))
    if not others:
        return None
    if all(map(_DATE.fullmatch, head)) and not all(map(_DATE.fullmatch, others)):
        return LeadingColumn(ColumnKind.DATE, Strength.AMBIGUOUS)
    if len(set(head)) == 1:  # An item that every row contains.
        return None
    p_value = 1.0
    if first_counts.max() == 1:
        unique_count = record_count + int(np.count_nonzero(other_counts == 1))
        cell_count = int(records.count_filled_cells().sum())
        p_value = _compute_all_unique_probability(record_count, unique_count, cell_count)
    if p_value < _CONCLUSIVE_P_VALUE and record_count >= MIN_EVIDENCE_RECORD_COUNT:
        return LeadingColumn(ColumnKind.IDENTIFIER, Strength.CONCLUSIVE)
    if _differs_in_form(head, others):
        return LeadingColumn(ColumnKind.IDENTIFIER, Strength.AMBIGUOUS)
    are_integers = all(map(_is_small_integer, head))
    is_improbable = p_value < (_SUSPICIOUS_P_VALUE**2 if are_integers else _SUSPICIOUS_P_VALUE)
    # An identifier may repeat, as a customer's does.
    distinct_count = np.count_nonzero(first_counts)
    do_others_recur = other_counts.sum() > 4 * np.count_nonzero(other_counts)
    has_many_values = distinct_count >= max(10, record_count / 10) and do_others_recur
    may_repeat = has_many_values or (
        2 * distinct_count < record_count and _has_unordered_items(records)
    )
    if is_improbable or may_repeat:
        return LeadingColumn(ColumnKind.IDENTIFIER, Strength.WEAK)
    return None


def _differs_in_form(head: list[str], others: list[str]) -> bool:
    """Whether the first cells have a pattern, a type or a range of their own."""
    patterns = set(map(get_pattern, set(head)))
    if None not in patterns and 2 * sum(get_pattern(x) in patterns for x in others) < len(others):
        return True
    if all(map(_is_small_integer, [*head, *others])):
        return min(map(int, head)) > max([99, *map(int, others)])
    return patterns == {None} and all(map(get_pattern, others))


def _has_unordered_items(records: Records) -> bool:
    """Whether items change position, unlike those of sorted baskets or of repeated blocks.

    If they do, it is no coincidence that the first cells never move.
    """
    if records.record_count < _MIN_UNORDERED_RECORD_COUNT:
        return False
    codes, labels = records.cells.codes, records.cells.labels
    orders: set[tuple[int, int]] = set()
    for start, end in pairwise(records.offsets[:_MAX_COMPARED_RECORD_COUNT].tolist()):
        orders.update(combinations(codes[start + 1 : end][:_MAX_COMPARED_CELL_COUNT].tolist(), 2))
    swapped = ((a, b) for a, b in orders if a != b and (b, a) in orders)
    return any(labels[a] and labels[b] for a, b in swapped)


def _compute_all_unique_probability(draw_count: int, unique_count: int, cell_count: int) -> float:
    """The hypergeometric probability that `draw_count` random cells all have unique values."""
    log_ways = math.lgamma(unique_count + 1) - math.lgamma(unique_count - draw_count + 1)
    log_total = math.lgamma(cell_count + 1) - math.lgamma(cell_count - draw_count + 1)
    return math.exp(log_ways - log_total)


def _is_small_integer(cell: str | None) -> bool:
    return cell is not None and cell.isdecimal() and len(cell) < 19

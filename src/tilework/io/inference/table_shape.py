"""Whether records are a table or baskets. A table read as baskets looks like a result."""

from collections import Counter
from itertools import chain, islice

from tilework.io.inference.column_names import is_column_name
from tilework.io.inference.header import MAX_TITLE_COUNT, HeaderEvidence
from tilework.io.inference.sample import (
    MIN_EVIDENCE_RECORD_COUNT,
    Record,
    Sample,
    get_filled_width,
)
from tilework.io.values import parse_boolean, parse_number


def may_be_table(sample: Sample) -> bool:
    """Whether the records may be a table, or have a header.

    A table's records, below any titles, have the same width or nearly. A spreadsheet pads baskets
    to one width too, but then most end in empty cells and the first record's items recur.
    """
    if _has_gaps(sample) or has_fixed_columns(sample):
        return True
    widths = list(map(get_filled_width, sample))
    # Joined files repeat their header, so equal records count once.
    record_counts = Counter(chain.from_iterable(map(set, set(map(tuple, sample)))))
    are_items_common = len(record_counts) < sum(widths) / 4
    for start, record in enumerate(islice(sample[:-1], MAX_TITLE_COUNT + 1)):
        body, width = sample[start + 1 :], widths[start]
        is_wider_than_titles = width > max(widths[:start], default=1)
        if is_wider_than_titles and widths[start + 1 :].count(width) >= 0.9 * len(body):
            # A few baskets may well begin with a short one.
            has_title = any(" " in cell or ":" in cell for cell in sample[0])
            if not start or len(body) > 3 or has_title or is_column_name(record[0]):
                return True
        is_rare = sample.count(record) <= 1 + len(sample) // MIN_EVIDENCE_RECORD_COUNT
        if not (is_rare and all(record_counts[cell] == 1 for cell in record if cell)):
            break
        if width > 1 and _may_be_header(record, body, width >= max(widths), are_items_common):
            return True
    return False


def has_fixed_columns(sample: Sample) -> bool:
    """Whether recurring values nearly all stay in one column, which items in baskets do not."""
    is_rectangular = len(sample) > 2 and len(set(map(len, sample))) == 1 and len(sample[0]) > 1
    is_long = len(sample) > MIN_EVIDENCE_RECORD_COUNT and min(map(get_filled_width, sample)) > 1
    if not (is_rectangular or is_long):
        return False
    counts = Counter(pair for pair in chain.from_iterable(map(enumerate, sample)) if pair[1])
    column_counts = Counter(cell for _, cell in counts)
    fixed_count = sum(n for (_, cell), n in counts.items() if n > 1 and column_counts[cell] == 1)
    moving_count = sum(n for (_, cell), n in counts.items() if column_counts[cell] > 1)
    return fixed_count > 9 * moving_count


def has_names_above_numbers(sample: Sample) -> bool:
    is_number = [[parse_number(cell) is not None for cell in record] for record in sample[:10]]
    return len(is_number) > 2 and not any(is_number[0]) and all(map(all, is_number[1:]))


def has_many_booleans(sample: Sample) -> bool:
    """Whether enough cells are 0 or 1 to make a test for a matrix worthwhile."""
    counts = Counter(filter(None, chain.from_iterable(sample[len(sample) // 2 :][-20:])))
    boolean_count = sum(n for cell, n in counts.items() if parse_boolean(cell) is not None)
    return boolean_count >= 0.3 * counts.total()


def _has_gaps(sample: Sample) -> bool:
    """Whether records of one length often have an empty cell before a filled one."""
    gap_count = sum("" in record[: get_filled_width(record)] for record in sample)
    same_length_count = sum(len(record) == len(sample[-1]) for record in sample)
    return gap_count > 0.2 * len(sample) and same_length_count >= max(2, 0.9 * len(sample))


def _may_be_header(record: Record, body: Sample, is_widest: bool, are_items_common: bool) -> bool:
    """For a record of several cells, none of which occurs in another record."""
    width = get_filled_width(record)
    if all(map(is_column_name, record[:width])):
        return True
    same_length_count = sum(len(other) == len(record) for other in body)
    if width >= len(record) - 1 and same_length_count >= max(2, 0.8 * len(body)):
        return True
    if is_widest and len(body) >= MIN_EVIDENCE_RECORD_COUNT and are_items_common:
        return True
    # Unquoted separators make a table's records longer than its header, and never shorter.
    is_ragged_table = len(body) > 2 and sum(len(r) >= len(record) for r in body) >= 0.9 * len(body)
    if len(body) < 2 or not (is_widest or is_ragged_table):
        return False
    evidence = HeaderEvidence.collect(record, body)
    cells = list(filter(None, chain.from_iterable(body)))
    may_be_names = evidence.decide(None) is not False and len(set(cells)) < len(cells)
    has_key_column = {r[0] for r in body}.isdisjoint(chain.from_iterable(r[1:] for r in body))
    is_ragged_table = is_ragged_table and has_key_column and same_length_count > 0
    return evidence.is_conclusive or (is_ragged_table and may_be_names)

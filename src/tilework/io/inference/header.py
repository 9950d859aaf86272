"""The titles and the header of a table."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from statistics import median_low
from typing import NamedTuple, Self

from tilework.io.inference.column_names import is_column_name, is_range
from tilework.io.inference.list_literals import is_list_literal
from tilework.io.inference.sample import Record, Sample, get_filled_width
from tilework.io.labels import fold_name
from tilework.io.options import Layout, ReadOptions
from tilework.io.values import is_missing_mark, parse_boolean, parse_number, parse_truth_word

MAX_TITLE_COUNT = 20
_MAX_COMPARED_COLUMN_COUNT = 200
_MAX_DATA_PROBABILITY = 0.001
_NO_OPTIONS = ReadOptions()
_DIGIT_RUN = re.compile(r"\d+")


class Header(NamedTuple):
    """What precedes a table's data.

    Attributes:
        title_count: The records above the header.
        names: The header's cells, or `None` if there is no header.
        is_ambiguous: Whether the evidence leaves open if `names` is a header or data.
    """

    title_count: int
    names: Record | None
    is_ambiguous: bool = False

    @property
    def record_count(self) -> int:
        return self.title_count + (self.names is not None)


def find_header(sample: Sample, options: ReadOptions) -> Header:
    """The titles and the header of a sample that is known to be a table."""
    if options.header is False:
        return Header(0, None)
    if requested_names := set(map(fold_name, options.get_header_names())):
        min_width = _get_usual_width(sample) - 1  # A title may contain a column's name too.
        scores = [
            (len(requested_names & set(map(fold_name, r))), min(get_filled_width(r), min_width))
            for r in sample
        ]
        if max(scores)[0]:
            return _build_header(sample, scores.index(max(scores)))
    start = _count_titles(sample, options)
    evidence = HeaderEvidence.collect(sample[start], sample[start + 1 :], options)
    is_header = options.header or evidence.decide(options.layout)
    if is_header is False:
        return Header(start, None)
    # If requested names are missing, the error about them lists the likeliest header.
    is_ambiguous = is_header is None and not requested_names
    return _build_header(sample, start)._replace(is_ambiguous=is_ambiguous)


def pad_short_header(names: Record, body: Sample) -> Record:
    """R's `write.table` writes no name above the column of row names."""
    is_one_short = bool(body) and all(len(record) == len(names) + 1 for record in body)
    has_row_names = is_one_short and len({record[0] for record in body}) == len(body)
    return ["", *names] if has_row_names and any(record[-1] for record in body) else names


def get_pattern(value: str) -> str | None:
    """What the identifiers, dates, addresses or lists of one column have in common."""
    if is_list_literal(value):
        return "list"
    if "@" in value[1:]:
        return "address"
    pattern, digit_run_count = _DIGIT_RUN.subn("0", value)
    return pattern if digit_run_count else None


def _build_header(sample: Sample, start: int) -> Header:
    return Header(start, pad_short_header(sample[start], sample[start + 1 :]))


def _get_usual_width(sample: Sample) -> int:
    return median_low(map(get_filled_width, sample[len(sample) // 2 :]))


def _count_titles(sample: Sample, options: ReadOptions) -> int:
    """Titles are narrower than the table or above its header, and have none of its values."""
    usual_width, title_count = _get_usual_width(sample), 0
    options = ReadOptions(unknown=options.unknown)  # In a matrix, any title would be a mismatch.
    for start, record in enumerate(sample[: min(MAX_TITLE_COUNT, len(sample) - 1)]):
        evidence = HeaderEvidence.collect(record, sample[start + 1 :], options)
        if evidence.recurring_count > evidence.novel_count and not evidence.is_default_header:
            break
        if evidence.similar_count and options.is_unknown(""):  # A named row of unknown cells.
            break
        width = get_filled_width(record)
        is_full_width = width >= usual_width and record[:width].count("") <= 1
        if is_full_width and evidence.is_conclusive:
            return start
        is_short_header = width == usual_width - 1 > 1 and evidence.decide(None)
        if start == title_count and width < usual_width and not is_short_header:
            title_count += 1
    return title_count


@dataclass
class HeaderEvidence:
    """How the cells of one record compare with the columns below them."""

    recurring_count: int = 0  # For data: the value occurs again in its column.
    similar_count: int = 0  # For data: it has the pattern of its column, as "u1" above "u2".
    mismatch_count: int = 0  # For a header: text above numbers, or anything else above 0 and 1.
    keyword_count: int = 0  # For a header: a usual name of a column.
    novel_count: int = 0  # The value is new in a column that has few distinct values.
    data_probability: float = 1  # That no value of a data record would recur.
    differs_in_style: bool = True  # Every cell differs from its column in letter case or digits.
    counts_up: bool = False  # The cells are consecutive integers.
    is_default_header: bool = False  # They are, and there is evidence that a program wrote them.

    @classmethod
    def collect(cls, record: Record, body: Sample, options: ReadOptions = _NO_OPTIONS) -> Self:
        evidence, record = cls(), record[: _MAX_COMPARED_COLUMN_COUNT + 1]
        body = [other[: _MAX_COMPARED_COLUMN_COUNT + 1] for other in body]
        if all(parse_number(cell) is None for cell in record):
            body = [other for other in body if other != record]  # Joined files repeat the header.
        # All item columns of a matrix draw on the same values.
        is_matrix = options.layout == "matrix"
        matrix_values = set(chain(*(other[1:] for other in body))) if is_matrix else None
        marks = (
            set(filter(options.is_unknown, set(chain(record, *body)))) if options.unknown else ()
        )
        for index, cell in enumerate(record):
            if cell and cell in marks:
                evidence.recurring_count += 1
            elif cell and not is_missing_mark(cell):
                column = Counter(r[index] for r in body if len(r) > index and r[index])
                for mark in marks:
                    del column[mark]
                if marks and not column and parse_boolean(cell) is not None:
                    column[cell] = 1  # It is the only known cell of its column.
                evidence._compare_cell(cell, column, record, matrix_values if index else None)
        # pandas and R leave the cell above their index blank.
        index_values = {other[0] for other in body} - {""}
        evidence.mismatch_count += (
            not record[0] and all(record[1:]) and len(index_values) == len(body) > 1
        )
        evidence._compare_numbering(record, body, marks)
        return evidence

    @property
    def is_conclusive(self) -> bool:
        """Whether the record is certainly a header."""
        header_count = self.mismatch_count + self.keyword_count
        return self.is_default_header or header_count > self.recurring_count + self.similar_count

    def decide(self, layout: Layout | None) -> bool | None:
        """Whether the record is a header, or `None` if the evidence leaves that open."""
        header_count = self.mismatch_count + self.keyword_count
        data_count = self.recurring_count + self.similar_count
        if self.is_conclusive or self.novel_count > max(data_count, 2):
            return True
        if self.counts_up or 2 * header_count >= data_count > 0:
            return None
        if data_count:
            return False
        # Pairs have many rare values, so a first record with new ones is no surprise there.
        is_improbable = layout != "pairs" and self.data_probability < _MAX_DATA_PROBABILITY
        return True if is_improbable or self.differs_in_style else None

    def _compare_cell(
        self, cell: str, column: Counter[str], record: Record, matrix_values: set[str] | None
    ) -> None:
        values = [value for value in column if not is_missing_mark(value)]
        self.differs_in_style &= bool(values) and get_style(cell) not in map(get_style, values)
        is_binary = bool(values) and all(parse_boolean(value) is not None for value in values)
        is_number = parse_number(cell) is not None
        is_matrix_word = matrix_values is not None and not is_number
        if (
            cell in column
            or (is_binary and parse_boolean(cell) is not None)
            or (is_matrix_word and (cell in (matrix_values or ()) or _is_truth_word(cell)))
        ):
            self.recurring_count += 1
            return
        is_numeric = bool(values) and all(parse_number(value) is not None for value in values)
        patterns = set(map(get_pattern, values))
        if is_number:
            is_mismatch = is_binary and column.total() > 1 and len(record) > 2
            may_be_code = is_numeric and _may_be_code(cell, values, record)
            if may_be_code and matrix_values:
                is_mismatch = is_mismatch or len(cell) > max(map(len, matrix_values))
            is_similar = is_numeric and not is_mismatch and not may_be_code
        else:
            is_similar = get_pattern(cell) in patterns - {None}
            is_list_column = patterns == {"list"} and not is_similar
            is_mismatch = is_numeric or is_binary or is_matrix_word or is_list_column
        # The Good-Turing estimate of the probability of a new value.
        novelty = (list(column.values()).count(1) + 1) / (column.total() + 1)
        self.data_probability *= novelty
        self.novel_count += is_mismatch or novelty < 0.05
        self.similar_count += is_similar
        self.mismatch_count += is_mismatch
        self.keyword_count += is_column_name(cell)

    def _compare_numbering(self, record: Record, body: Sample, marks: Collection[str]) -> None:
        has_corner = parse_number(record[0]) is None
        names = record[has_corner : get_filled_width(record)]
        if len(names) < 2 or not (is_range(names, 0) or is_range(names, 1)):
            return
        body_cells = filter(None, chain(*(other[has_corner:] for other in body)))
        is_above_text = not marks and all(parse_number(cell) is None for cell in body_cells)
        has_blank_corner = not record[0] and record[0] not in marks
        has_named_corner = has_corner and (has_blank_corner or is_column_name(record[0]))
        self.is_default_header = (
            self.mismatch_count > 0 or has_named_corner or is_above_text or len(names) > 5
        )
        self.counts_up = len(names) > 2 or not self.recurring_count


def _is_truth_word(cell: str) -> bool:
    return len(cell) > 1 and parse_truth_word(cell) is not None  # "T" may well name an item.


def _may_be_code(number: str, values: list[str], record: Record) -> bool:
    """Whether a number may be an item's code above quantities, such as "443" above 0 to 9."""
    is_longer = len(number) > max(map(len, values))
    return is_longer and (parse_number(record[0]) is None or "0" in values)


def get_style(value: str) -> tuple[bool, bool, bool]:
    """Whether the value is in lower case, is in upper case, and has a digit."""
    return value.islower(), value.isupper(), _DIGIT_RUN.search(value) is not None

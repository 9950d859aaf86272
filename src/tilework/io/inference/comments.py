"""Comment and preamble records of a text file: lines that start with #, % or @.

Items can start with these characters too, as hashtags and order numbers do. A line is a comment
if its syntax and its cells say so, and an error if they leave it open.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tilework.core.errors import InputError, Suggestion, logger
from tilework.core.text import format_count, format_label_list
from tilework.io.disk import Content
from tilework.io.inference.column_names import is_column_name
from tilework.io.inference.separator import SAMPLE_BYTE_COUNT
from tilework.io.options import ReadOptions

MARKERS = "#%@"
# A marker alone, doubled or before a space, or SPMF's @KEY=value. Spreadsheets pad and quote it.
_COMMENT_SYNTAX = r'"?(?:[#%](?:[ #%]|[,;\t|]*(?![^\r\n]))|@(?:\w+=|CONVERTED_FROM_| ))'
COMMENT_SYNTAX = re.compile(_COMMENT_SYNTAX)
_PROSE = re.compile(r"[#%@]\D[^,;\t|]*[ =:]")
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?[,;]*(?:\r\n?|\n)')
_LINE = re.compile(rb"[^\r\n]+")
_UNMARKED_LINE = re.compile(rb'^[ \t]*(?!"?[#%@])[^\s]', re.MULTILINE)
_NUMERIC_CELL = re.compile(r"[-+\d.:<>\[\]]+")  # Also as in SPMF's sequences and utilities.
_SEPARATORS = re.compile(r"[,;\t|]")


class StrippedText(NamedTuple):
    """A file without its comments.

    Attributes:
        content: The other lines.
        separator: The one that Excel's `sep=` line declares.
        header_candidates: The last comments above the first record, nearest first.
    """

    content: Content
    separator: str | None
    header_candidates: list[str]


def strip_comments(content: Content, source: str, options: ReadOptions) -> StrippedText:
    separator, start = None, 0
    if declaration := _SEPARATOR_LINE.match(content):
        separator, start = declaration[1].decode(), declaration.end()
    spans, preamble = [], []
    prefixes = [options.comment] if options.comment else MARKERS * (options.comment is None)
    if any(prefix.encode() in content for prefix in prefixes):
        classifier = _Classifier(content, start, source, options)
        for line in _LINE.finditer(content, start):
            text = line[0].decode().strip()
            if text and not classifier.is_preamble(text):
                break
            if text:
                spans.append(line.span())
                preamble.append(text)
        data_start = spans[-1][1] if spans else start
        spans += classifier.find_later_comments(data_start)
    if spans:
        first_comment = format_label_list([content[slice(*spans[0])].decode()])
        logger.warning(
            f"Skipped {format_count(len(spans), 'comment')} in {source}: {first_comment}"
        )
    if spans or start:
        starts, ends = [start, *(end for _, end in spans)], [*(s for s, _ in spans), len(content)]
        content = b"".join(content[begin:end] for begin, end in zip(starts, ends, strict=True))
    return StrippedText(content, separator, preamble[:-3:-1])


class _Classifier:
    """Compares marked lines with a sample of the records."""

    def __init__(self, content: Content, start: int, source: str, options: ReadOptions) -> None:
        self._content, self._source, self._options = content, source, options
        first_unmarked = _UNMARKED_LINE.search(content, start)
        self._has_unmarked_line = first_unmarked is not None
        start = first_unmarked.start() if first_unmarked else start
        lines = content[start : start + SAMPLE_BYTE_COUNT].decode(errors="ignore").splitlines()
        lines = [line for line in lines if line.strip() and not COMMENT_SYNTAX.match(line)]
        self._is_space_separated = not any(map(_SEPARATORS.search, lines))
        records = list(map(self._split_cells, lines))
        unmarked = [r for r in records if not r[0].startswith(tuple(MARKERS))]
        self._values = {cell for record in unmarked for cell in record} - {""}
        self._widths = set(map(len, records[:-1] or records))
        self._is_numeric = bool(self._values) and all(map(_NUMERIC_CELL.fullmatch, self._values))
        # A marker starts items if it also starts later cells, or most records.
        self._item_markers = {
            cell[0] for record in unmarked for cell in record[1:] if len(cell) > 1
        } | {m for m in MARKERS if 2 * sum(r[0][:1] == m for r in records) > len(records)}
        self._has_comment_syntax = False
        self._attached_markers: set[str] = set()  # Those of preamble lines such as "#version 2".

    def is_preamble(self, line: str) -> bool:
        """Whether a line above all records is a comment. Call it on the lines in order."""
        if self._options.comment:
            return line.lstrip('"').startswith(self._options.comment)
        marker, cells = line.lstrip('"')[:1], self._split_cells(line)
        if not marker or marker not in MARKERS or self._is_cell_value(cells[0]):
            return False
        if COMMENT_SYNTAX.match(line):
            self._has_comment_syntax = True
            return True
        if not self._has_unmarked_line or marker in self._item_markers:
            return False
        if self._is_word_among_numbers(line):
            return True
        is_prose = bool(_PROSE.match(line)) and not self._is_space_separated
        is_header = len(cells) > 1 and any(is_column_name(c.lstrip(marker)) for c in cells)
        if self._has_recurring_cell(cells):
            if is_prose or self._is_space_separated:
                raise self._build_error(line)
            return False
        has_context = self._has_comment_syntax or marker in self._attached_markers
        if not (is_prose or is_header or has_context or self._options.get_header_names()):
            if cells[0] == marker or (len(cells) > 2 and {len(cells)} == self._widths):
                return True  # A header that starts with a marker.
            raise self._build_error(line)
        self._attached_markers.add(marker)
        return True

    def find_later_comments(self, start: int) -> Iterator[tuple[int, int]]:
        """The spans of the comments among the records."""
        content, quote_count, counted_end = self._content, 0, start
        for line in self._find_candidates(start):
            quote_count += content[counted_end : line.start(1)].count(b'"')
            counted_end = line.start(1)
            is_inside_quotes = quote_count % 2 == 1
            if not is_inside_quotes and self._is_later_comment(line[1].decode().strip()):
                counted_end = line.end()
                yield line.span(1)

    def _find_candidates(self, start: int) -> Iterator[re.Match[bytes]]:
        """A search for single bytes is far faster than a regular expression, so it comes first."""
        content = self._content
        if comment := self._options.comment:
            pattern = re.escape(comment)
        elif any(m in content and content.find(b"\n" + m, start) >= 0 for m in (b"#", b"%", b"@")):
            markers = "".join(set(MARKERS) - self._item_markers)
            pattern = f"{_COMMENT_SYNTAX}|[{markers}]" if markers else _COMMENT_SYNTAX
        else:
            return iter(())
        return re.compile(rf"\n((?={pattern})[^\r\n]+)".encode()).finditer(content, start)

    def _is_later_comment(self, line: str) -> bool:
        if self._options.comment:
            return True
        cells = self._split_cells(line)
        if self._is_cell_value(cells[0]):
            return False
        fits_table = len(cells) > 1 and {len(cells)} == self._widths and all(cells)
        if COMMENT_SYNTAX.match(line):
            if not self._is_space_separated and (fits_table or self._has_recurring_cell(cells)):
                raise self._build_error(line)  # A record may have been commented out.
            return True
        if self._is_word_among_numbers(line):
            return True
        if self._has_recurring_cell(cells):
            return False
        if line[0] in self._attached_markers and not (fits_table or line[1:2].isdigit()):
            return True
        if _PROSE.match(line):
            raise self._build_error(line)
        return False

    def _is_cell_value(self, cell: str) -> bool:
        """Whether the cell occurs in other records, or is an unknown mark such as #N/A."""
        return (len(cell) > 1 and cell in self._values) or self._options.is_unknown(cell)

    def _is_word_among_numbers(self, line: str) -> bool:
        has_one_cell = self._is_space_separated or not any(_SEPARATORS.split(line)[1:])
        return self._is_numeric and has_one_cell and line[1:2].isalpha()

    def _split_cells(self, line: str) -> list[str]:
        cells = line.split() if self._is_space_separated else _SEPARATORS.split(line)
        return [cell.strip(' "') for cell in cells]

    def _has_recurring_cell(self, cells: list[str]) -> bool:
        return not self._values.isdisjoint(cells[1:])

    def _build_error(self, line: str) -> InputError:
        marker = line.lstrip('"')[0]
        return InputError(
            f"the line {line[:60]!r} in {self._source} may be a comment or a record; pass ",
            Suggestion("comment", marker),
            " to skip the lines that start with it, or ",
            Suggestion("comment", False),
            " to keep them",
        )

"""Text with a separator between its cells."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tilework.core.errors import InputError, Suggestion
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Cells, Records
from tilework.io.disk import Content
from tilework.io.inference.comments import MARKERS, strip_comments
from tilework.io.inference.header import HeaderEvidence
from tilework.io.inference.sample import Sample, is_sample_complete
from tilework.io.inference.separator import (
    NO_SEPARATOR,
    SAMPLE_BYTE_COUNT,
    SEPARATOR_NAMES,
    infer_separator,
    parse_separator,
)
from tilework.io.labels import fold_name, normalize_text_labels
from tilework.io.options import ReadOptions
from tilework.io.readers.grid import parse_grid
from tilework.io.readers.regular_csv import convert_backslash_escapes, read_regular_columns
from tilework.io.readers.splitting import parse_lines, split_quoted_text, split_unquoted_text
from tilework.io.readers.spmf import reject_non_itemsets

_DIRECTIVE = re.compile(r".\w+[:=]")  # Such as QIIME's #q2:types, below the header.
_LINE = re.compile(rb"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


def parse_delimited_text(
    content: Content, source: str, suffix: str, options: ReadOptions
) -> tuple[ParsedInput, str]:
    """The rows and items, and a phrase that names the separator."""
    text, options = open_delimited_text(content, source, suffix, options)
    if text.separator == " " and _may_be_baskets(options):
        reject_non_itemsets(text.sample, source)
    parsed = parse_grid(text, options, is_basket_file=suffix == ".dat" and text.separator == " ")
    if text.separator == NO_SEPARATOR:
        return parsed, "with a list on each line"
    name = SEPARATOR_NAMES.get(text.separator)
    return parsed, f"separated by {f'{name}s' if name else repr(text.separator)}"


def open_delimited_text(
    content: Content, source: str, suffix: str, options: ReadOptions
) -> tuple["DelimitedText", ReadOptions]:
    """The text without its comments, and `options` with what those have settled."""
    content, separator, comments = strip_comments(content, source, options)
    requested = (_find_requested_header(comment, content, options) for comment in comments)
    if header := next(filter(None, requested), None):
        content, comments = f"{header}\n".encode() + content[:], []
    if options.separator is not None:
        separator = parse_separator(options.separator)
    options = replace(options, separator=separator)  # A `sep=` line counts as the option.
    separator = separator or infer_separator(content, suffix, options)
    if separator is None and _may_be_baskets(options) and content[:SAMPLE_BYTE_COUNT].strip():
        raise InputError(
            f"only spaces could separate the items in {source}; pass ",
            Suggestion("separator", "space"),
            " if they do, or ",
            Suggestion("separator", "comma"),
            " if each line is one item",
        )
    content = convert_backslash_escapes(content, separator or " ")
    text = DelimitedText(content, separator or " ", source)
    inferred = (_infer_header(comment, text, options) for comment in comments)
    if options.header is not False and (header := next(filter(None, inferred), None)):
        text = DelimitedText(f"{header}\n".encode() + content[:], text.separator, source)
        options = replace(options, header=True)
    return text, options


def _may_be_baskets(options: ReadOptions) -> bool:
    return options.layout in (None, "baskets") and not options.unknown


class DelimitedText:
    """A `Grid` over UTF-8 text. A space as the separator stands for any run of spaces and tabs."""

    def __init__(self, content: Content, separator: str, source: str) -> None:
        self.source, self.separator = source, separator
        self._has_quotes = b'"' in content
        is_tabbed = separator == " " and self._has_quotes and b"\t" in content
        self._content = bytes(content).replace(b"\t", b" ") if is_tabbed else content
        self.sample: Sample = []
        self.isolated_title: str | None = None
        self._offsets = [0]  # Where the text continues after each number of sample records.
        self._read_sample()

    def load_records(self, skip_count: int, keep_blank: bool = False) -> Records:
        content, start = self._content, self._offsets[skip_count]
        if self._has_quotes and content.find(b'"', start) >= 0:
            return split_quoted_text(content, start, self.separator, self.source, keep_blank)
        return split_unquoted_text(content, start, self.separator, keep_blank)

    def load_regular_columns(self, skip_count: int, indices: list[int]) -> list[Cells] | None:
        start, sample = self._offsets[skip_count], self.sample[skip_count:]
        return read_regular_columns(self._content, start, self.separator, sample, indices)

    def _read_sample(self) -> None:
        offset = cell_count = 0

        def read_lines() -> Iterator[str]:
            nonlocal offset
            for line in _LINE.finditer(self._content):
                offset = line.end()
                yield line[0].decode()

        if self.separator == " " and not self._has_quotes:
            records = (re.findall(r"[^ \t\r\n\v\f]+", line) for line in read_lines())
        else:
            records = parse_lines(read_lines(), self.separator, self.source)  # type: ignore[assignment]
        for cells in records:
            record = [label or "" for label in normalize_text_labels(cells)]
            if any(record):
                self.sample.append(record)
                self._offsets.append(offset)
                cell_count += len(record)
            elif len(self.sample) == 1 and (self.separator == " " or not any(self.sample[0][1:])):
                self.isolated_title = " ".join(self.sample[0]).strip()
            if is_sample_complete(len(self.sample), cell_count):
                return


def _strip_marker(comment: str, options: ReadOptions) -> str:
    """A comment as a header. A name keeps its marker if the options spell it so."""
    if any(name[:1] in MARKERS and comment.startswith(name) for name in options.get_header_names()):
        return comment
    quote = comment[: comment.startswith('"')]
    return quote + comment[len(quote) :].lstrip(MARKERS + (options.comment or "")).lstrip(" ")


def _find_requested_header(comment: str, content: Content, options: ReadOptions) -> str | None:
    """A comment is the header if it has the requested columns and the records do not."""
    names = list(map(fold_name, options.get_header_names()))
    is_in_comment = names and all(name in fold_name(comment) for name in names)
    is_in_records = any(
        set(names) <= {fold_name(cell.strip(' "')) for cell in re.split(separator, line)}
        for line in content[:SAMPLE_BYTE_COUNT].decode(errors="ignore").splitlines()
        for separator in (r"[,;\t|]", r"\s")
    )
    return _strip_marker(comment, options) if is_in_comment and not is_in_records else None


def _infer_header(comment: str, text: DelimitedText, options: ReadOptions) -> str | None:
    """A comment is the header if it fits a table that has none, as "#gene,s1,s2" does."""
    header, sample = _strip_marker(comment, options), text.sample
    is_prose = (text.separator == " " and comment[1:2] == " ") or _DIRECTIVE.match(comment)
    if is_prose or len(sample) < 2 or len(sample[0]) < 2 or header.count('"') % 2:
        return None
    names = next(iter(DelimitedText(header.encode(), text.separator, text.source).sample), [])
    if {len(names), len(set(names))} != set(map(len, sample)):
        return None
    if HeaderEvidence.collect(sample[0], sample[1:], options).is_conclusive:
        return None
    return header if HeaderEvidence.collect(names, sample, options).is_conclusive else None

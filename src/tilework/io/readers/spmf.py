"""SPMF's transaction files: numbers separated by spaces, with names in @ITEM lines."""

import re
from collections.abc import Iterable

from tilework.core.errors import InputError
from tilework.io.assembly import ParsedInput
from tilework.io.disk import Content
from tilework.io.inference.sample import Sample
from tilework.io.labels import normalize_text_label
from tilework.io.layouts import parse_baskets
from tilework.io.options import ReadOptions
from tilework.io.readers.splitting import split_unquoted_text

_COMMENT = re.compile(rb"^[ \t]*[@#%].*", re.MULTILINE)
_FIRST_RECORD = re.compile(rb"^[ \t]*[^@#%\s]", re.MULTILINE)
_DECLARATION = re.compile(rb"^[ \t]*@(CONVERTED_FROM_|ITEM=)", re.MULTILINE | re.IGNORECASE)
_ITEM_NAME = re.compile(rb"^[ \t]*@ITEM=([^=\r\n]+)=(.*)", re.MULTILINE | re.IGNORECASE)
_UTILITY_RECORD = re.compile(r"\d[\d ]*:[-\d. ]+:[-\d. :]+")


def matches_content(content: Content, options: ReadOptions) -> bool:
    """Without these declarations, the file is plain text with comments."""
    first_record = _FIRST_RECORD.search(content)
    return bool(_DECLARATION.search(content, 0, first_record.start() if first_record else 0))


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    options.require_layout("baskets", "an SPMF file")
    names = {
        code.decode().strip(): normalize_text_label(name.decode())
        for code, name in _ITEM_NAME.findall(content)
    }
    records = split_unquoted_text(_COMMENT.sub(b"", content), 0, " ")
    codes = records.cells.get_distinct_values()
    _raise_for_kind(source, not codes.isdisjoint(["-1", "-2"]), any(":" in x for x in codes), codes)
    return parse_baskets(records, options, is_text=True)._replace(item_names=names)


def reject_non_itemsets(sample: Sample, source: str) -> None:
    """Recognize SPMF's other kinds of file by their records, since the header is optional."""
    cells = {cell for record in sample for cell in record}
    sequence_count = sum("-2" in record or record[-1] == "-1" for record in sample)
    utility_count = sum(bool(_UTILITY_RECORD.fullmatch(" ".join(record))) for record in sample)
    is_sequences = 2 * sequence_count > len(sample) and cells - {"-1", "0", "1"}
    _raise_for_kind(source, bool(is_sequences), 2 * utility_count > len(sample), cells)


def _raise_for_kind(
    source: str, is_sequences: bool, is_utilities: bool, cells: Iterable[str]
) -> None:
    is_output = any(cell.startswith("#SUP:") for cell in cells)
    kinds = {"mined patterns": is_output, "sequences": is_sequences, "utilities": is_utilities}
    for kind in filter(kinds.get, kinds):
        raise InputError(
            f"{source} contains {kind} in SPMF's format; only its transaction files can be read, "
            "so convert it to one"
        )

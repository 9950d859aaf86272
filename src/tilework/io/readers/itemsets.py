"""Itemsets in any format that the miner writes, and lists with one item on each line."""

import json
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePath
from typing import Any, TypeAlias

from tilework.core.errors import InputError
from tilework.io.csv_parser import get_csv_error_type
from tilework.io.decoding import decode_text
from tilework.io.decompression import get_decompressed_limit
from tilework.io.disk import Content
from tilework.io.formulas import unescape_formula
from tilework.io.labels import normalize_text_label
from tilework.io.readers.files import get_format_suffix
from tilework.io.readers.json_data import parse_documents
from tilework.io.readers.splitting import parse_lines, parse_records

ItemLists: TypeAlias = list[list[Any]]

# A line with a separator (group 1), in which one whole cell names a column of itemsets or rules.
_HEADER = re.compile(
    r'^(?=.*?([,;\t|]))(?:.*[,;\t|])?[ "]*(itemsets|antecedents)[ "]*(?:[,;\t|]|\s*$)', re.I | re.M
)
_HEADER_SEARCH_LENGTH = 5000  # Characters at the start of the file.
_FIMI_RECORD = re.compile(r".+ \(\d+\)")
_CSV_SYNTAX = re.compile(r'[,;\t|"]')
_FORMAT_ADVICE = "give a file that mine -o wrote"


def parse_itemsets(
    content: Content, source: str, known_items: Collection[Hashable]
) -> ItemLists | None:
    """The text labels of each itemset, or `None` if the file must be read as ordinary baskets.

    `known_items` are the data's labels. They distinguish spaces and parentheses inside a label
    from the syntax of FIMI text.
    """
    suffix = PurePath(source).suffix.lower()
    itemsets: ItemLists | None
    if suffix == ".parquet":
        itemsets = _parse_parquet(content, source)
    elif suffix == ".json":
        itemsets = _parse_json(decode_text(content, source), source)
    elif suffix == ".xlsx":
        itemsets = _parse_workbook(bytes(content), source)
    else:
        itemsets = _parse_text(decode_text(content, source), source, known_items)
    return itemsets and _map_items(normalize_text_label, itemsets)


def _map_items(function: Callable[[str], Any], itemsets: ItemLists) -> ItemLists:
    """Call `function` once for each distinct item."""
    cached_function = cache(function)
    return [list(map(cached_function, items)) for items in itemsets]


def _parse_parquet(content: Content, source: str) -> ItemLists:
    import polars as pl

    from tilework.core.forks import require_polars_threads
    from tilework.io.readers.parquet import ColumnReader

    require_polars_threads()
    try:
        reader = ColumnReader(content, source)
    except InputError as error:
        raise InputError(f"{_FORMAT_ADVICE}: ", error.message) from None
    _reject_rules(reader.stored_names, source)
    if not reader.record_count:
        return []
    if "itemsets" not in reader.stored_names:
        raise _build_column_error(source)
    column = reader.read_stored_columns(["itemsets"])["itemsets"]
    try:
        return pl.Series(column).cast(pl.List(pl.String)).drop_nulls().to_list()
    except pl.exceptions.PolarsError:
        raise _build_column_error(source) from None


def _parse_json(text: str, source: str) -> ItemLists:
    """An array of objects with the field `itemsets`. Those in which it is null are skipped."""
    documents = parse_documents(text, source)
    records = documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents
    if not documents or not all(isinstance(record, dict) for record in records):
        raise _build_column_error(source)
    field_names = set().union(*records)
    _reject_rules(field_names, source)
    if records and "itemsets" not in field_names:
        raise _build_column_error(source)
    itemsets = [items for record in records if (items := record.get("itemsets")) is not None]
    if not all(isinstance(items, list) for items in itemsets):
        raise _build_column_error(source)
    try:
        return _map_items(_format_json_item, itemsets)
    except TypeError:  # A nested list or object is not hashable.
        raise _build_column_error(source) from None


def _format_json_item(item: Any) -> str | None:
    """JSON's own spelling, since `normalize_text_label` would turn 4.0 into 4."""
    return item if item is None or isinstance(item, str) else json.dumps(item)


def _parse_workbook(content: bytes, source: str) -> ItemLists | None:
    from tilework.io.readers.workbook import load_sheet

    table = load_sheet(content, 0, source, get_decompressed_limit(len(content))).table
    columns = ([cell or "" for cell in column.to_pylist()] for column in table.columns)
    return _parse_itemset_column(zip(*columns, strict=True), source)


def _parse_text(text: str, source: str, known_items: Collection[Hashable]) -> ItemLists | None:
    """A table with the column `itemsets`, FIMI text, or one item on each line."""
    text = text.strip() + "\n"
    if header := _HEADER.search(text, endpos=_HEADER_SEARCH_LENGTH):
        records = parse_records(text[header.start() :], header[1], source)
        itemsets = _parse_itemset_column(records, source)
        return itemsets and _map_items(unescape_formula, itemsets)
    lines = [line for line in map(normalize_text_label, text.splitlines()) if line]
    has_csv_suffix = get_format_suffix(source) in (".csv", ".tsv")
    if not lines or (not has_csv_suffix and _is_fimi_text(lines, source, known_items)):
        return [line.split()[:-1] for line in lines]
    unknown_lines = [line for line in lines if line not in known_items]
    has_label_with_space = any(" " in line and line in known_items for line in lines)
    if not (has_csv_suffix or has_label_with_space) or any(map(_CSV_SYNTAX.search, unknown_lines)):
        return None
    # Each line is one item, which the basket reader would split at its spaces.
    for line in unknown_lines:
        if all(word in known_items for word in line.split()):
            raise InputError(f"{line!r} in {source} is not an item; separate its items with commas")
    return [[line] for line in lines]


def _is_fimi_text(lines: list[str], source: str, known_items: Collection[Hashable]) -> bool:
    """Whether each line ends in a count such as "(11)" that is not part of a known label."""
    if not all(map(_FIMI_RECORD.fullmatch, lines)):
        return False
    last_cells = (cell.strip() for line in lines for cell in (line, _CSV_SYNTAX.split(line)[-1]))
    label = next((cell for cell in last_cells if " " in cell and cell in known_items), None)
    if label is None:
        return True
    if all(word in known_items for line in lines for word in line.split()[:-1]):
        raise InputError(
            f"{label!r} in {source} is an item, but also an itemset with a FIMI count; list the "
            "itemsets in a .csv file, without counts"
        )
    return False


def _parse_itemset_column(records: Iterator[Sequence[str]], source: str) -> ItemLists | None:
    """The comma-separated cells below the header `itemsets`, or `None` if no record has it."""
    for header in records:
        column_names = [name.strip().lower() for name in header]
        _reject_rules(column_names, source)
        if "itemsets" in column_names:
            index = column_names.index("itemsets")
            # Concatenated files repeat the header.
            cells = (record[index] for record in records if record[index:] and record != header)
            try:
                return list(parse_lines(filter(str.strip, cells), ",", source))
            except get_csv_error_type():
                raise InputError(
                    f"an item in {source} has a line break; put quotes around it"
                ) from None
    return None


def _reject_rules(column_names: Iterable[str], source: str) -> None:
    if "antecedents" in column_names:
        raise InputError(f"{source} contains rules; give itemsets, such as mine -o writes")


def _build_column_error(source: str) -> InputError:
    return InputError(f"{source} has no column itemsets with lists of items; {_FORMAT_ADVICE}")

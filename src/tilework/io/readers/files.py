"""Detect a file's format, and call its reader."""

from collections.abc import Callable
from pathlib import PurePath
from typing import NamedTuple

from tilework.io.assembly import ParsedInput
from tilework.io.columns import Table
from tilework.io.decoding import convert_to_utf8
from tilework.io.disk import Content
from tilework.io.layouts import parse_table
from tilework.io.options import ReadOptions
from tilework.io.readers import (
    annotated_baskets,
    arff,
    burmeister,
    gmt,
    json_data,
    matrix_market,
    spmf,
)
from tilework.io.readers.delimited import open_delimited_text, parse_delimited_text
from tilework.io.readers.grid_table import open_named_columns

_PARQUET_MAGIC = b"PAR1"
_WORKBOOK_MAGICS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class TextFormat(NamedTuple):
    """A text format with a syntax of its own."""

    name: str
    suffixes: tuple[str, ...]
    matches_content: Callable[[Content, ReadOptions], bool]
    parse: Callable[[bytes, str, ReadOptions], ParsedInput]


TEXT_FORMATS = (
    TextFormat(
        "Tilework's", (), annotated_baskets.matches_content, annotated_baskets.parse_content
    ),
    TextFormat(
        "Matrix Market", (".mtx",), matrix_market.matches_content, matrix_market.parse_content
    ),
    TextFormat("ARFF", (".arff",), arff.matches_content, arff.parse_content),
    TextFormat("SPMF", (".spmf",), spmf.matches_content, spmf.parse_content),
    TextFormat("Burmeister", (".cxt",), burmeister.matches_content, burmeister.parse_content),
    TextFormat("JSON", json_data.SUFFIXES, json_data.matches_content, json_data.parse_content),
    TextFormat("GMT", (".gmt",), gmt.matches_content, gmt.parse_content),
)


def parse_file(content: Content, source: str, options: ReadOptions) -> tuple[ParsedInput, str]:
    """The file's rows and items, and a phrase that describes its format."""
    suffix = get_format_suffix(source)
    if is_workbook_content(content):
        from tilework.io.readers.sheet import parse_workbook

        options.reject_options(["separator", "encoding"], "a workbook")
        return parse_workbook(bytes(content), source, options)
    options.reject_options(["sheet"], "a file that is not a workbook")
    if _is_parquet(content, suffix):
        from tilework.io.readers.parquet import build_parquet_table

        options.reject_options(["header", "separator", "comment"], "a Parquet file")
        return parse_table(build_parquet_table(content, source, options), options), "in Parquet"
    content = convert_to_utf8(content, source, options.encoding)
    # Browsers add .txt to a download.
    suffixes = {suffix, get_format_suffix(source.lower().removesuffix(".txt"))}
    by_content = (entry for entry in TEXT_FORMATS if entry.matches_content(content, options))
    by_suffix = (entry for entry in TEXT_FORMATS if suffixes & set(entry.suffixes))
    if text_format := next(by_content, None) or next(by_suffix, None):
        description = f"in {text_format.name} format"
        options.reject_options(["header", "separator", "comment"], f"a file {description}")
        return text_format.parse(bytes(content), source, options), description
    return parse_delimited_text(content, source, suffix, options)


def open_file_table(
    content: Content, source: str, options: ReadOptions, reports_titles: bool
) -> Table:
    """The named columns of a sheet, a Parquet file or delimited text, with no layout applied."""
    suffix = get_format_suffix(source)
    if is_workbook_content(content):
        from tilework.io.readers.sheet import open_sheet

        return open_named_columns(
            open_sheet(bytes(content), source, options), options, reports_titles
        )
    if _is_parquet(content, suffix):
        from tilework.io.readers.parquet import build_parquet_table

        return build_parquet_table(content, source, options)
    content = convert_to_utf8(content, source, options.encoding)
    return open_named_columns(
        *open_delimited_text(content, source, suffix, options), reports_titles
    )


def is_workbook_content(content: Content) -> bool:
    return content[:4] in _WORKBOOK_MAGICS


def _is_parquet(content: Content, suffix: str) -> bool:
    return content[:4] == _PARQUET_MAGIC and (
        suffix == ".parquet" or content[-4:] == _PARQUET_MAGIC
    )


def get_format_suffix(file_name: str) -> str:
    """The suffix in lower case, before any ".gz"."""
    return PurePath(file_name.lower().removesuffix(".gz")).suffix

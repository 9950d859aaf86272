"""The options that control how a data file is read and filtered."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.options.common import RepeatedText, parse_number_option
from tilework.core.errors import InputError, Parameter
from tilework.io.disk import get_source_name

_MAX_POSITION_DIGITS = 9  # A longer number is a column's name.

# What a file's columns and values mean. Its format is inferred anew, and counts filter nothing.
_INHERITED_OPTIONS = {
    *("layout", "row", "item", "item_name", "split", "missing", "unknown", "present"),
    *("min_value", "bins", "ignore_case", "where", "exclude"),
}


def _build_read_option(help_text: str, metavar: str | None = None, *flags: str) -> Any:
    return Option(*flags, help=help_text, metavar=metavar, rich_help_panel="Reading the file")


def _build_filter_option(help_text: str, metavar: str | None, *flags: str) -> Any:
    return Option(*flags, help=help_text, metavar=metavar, rich_help_panel="Filtering the data")


@dataclass(frozen=True)
class ReadingOptions:
    """The options of `tw.read`. Each `no_<name>` stands for `<name>=False`."""

    layout: Annotated[str | None, _build_read_option("baskets, pairs, matrix or categories.")] = (
        None
    )
    row: Annotated[
        RepeatedText, _build_read_option("The column that names rows. Repeatable.", "COLUMN")
    ] = None
    no_row: Annotated[bool, _build_read_option("No column names the rows.", None, "--no-row")] = (
        False
    )
    item: Annotated[
        RepeatedText, _build_read_option("The column of items, in pairs. Repeatable.", "COLUMN")
    ] = None
    split: Annotated[
        RepeatedText, _build_read_option("Split lists: ';', or 'COLUMN=;'. Repeatable.", "MARK")
    ] = None
    no_split: Annotated[
        bool, _build_read_option("Keep cells that look like lists as text.", None, "--no-split")
    ] = False
    missing: Annotated[
        RepeatedText, _build_read_option("A value to skip. Repeatable.", "VALUE")
    ] = None
    unknown: Annotated[
        RepeatedText,
        _build_read_option("A value that means not observed; '' for empty. Repeatable.", "VALUE"),
    ] = None
    present: Annotated[
        RepeatedText, _build_read_option("A matrix value that is a one. Repeatable.", "VALUE")
    ] = None
    min_value: Annotated[
        float | None, _build_read_option("The smallest number that is a one.", "N")
    ] = None
    bins: Annotated[
        RepeatedText,
        _build_read_option(
            "Cut numeric categories: 4 quantile bins, age=3, or edges: age=30,50. Repeatable.",
            "BINS",
        ),
    ] = None
    no_bins: Annotated[
        bool, _build_read_option("Keep each number as an item.", None, "--no-bins")
    ] = False
    ignore_case: Annotated[
        bool, _build_read_option("Join items that differ only in case.", None, "--ignore-case")
    ] = False
    item_name: Annotated[
        str | None, _build_read_option("The column that names item codes.", "COLUMN")
    ] = None
    where: Annotated[
        RepeatedText,
        _build_filter_option("Keep the records that satisfy it: 'Quantity > 0'.", "SQL"),
    ] = None
    keep_empty_rows: Annotated[
        bool,
        _build_filter_option(
            "Keep the rows that are left with no record.", None, "--keep-empty-rows"
        ),
    ] = False
    exclude: Annotated[
        RepeatedText, _build_filter_option("Drop this item. Repeatable, like --where.", "ITEM")
    ] = None
    min_item_count: Annotated[
        int | None, _build_filter_option("Drop items in fewer rows.", "N")
    ] = None
    max_row_length: Annotated[
        int | None, _build_filter_option("Drop rows with more items.", "N")
    ] = None
    header: Annotated[
        bool | None,
        _build_read_option("Whether a record names the columns.", None, "--header/--no-header"),
    ] = None
    separator: Annotated[
        str | None, _build_read_option("A character, tab or space. Usually inferred.")
    ] = None
    comment: Annotated[str | None, _build_read_option("Skip lines with this prefix.", "PREFIX")] = (
        None
    )
    no_comment: Annotated[
        bool, _build_read_option("No line is a comment.", None, "--no-comment")
    ] = False
    encoding: Annotated[str | None, _build_read_option("Unless UTF-8, UTF-16 or Windows-1252.")] = (
        None
    )
    sheet: Annotated[str | None, _build_read_option("If the workbook has several.", "NAME")] = None

    def to_arguments(self) -> dict[str, Any]:
        """The options that differ from their defaults, as keyword arguments of `tw.read`."""
        arguments = {
            field.name: value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }
        for name in arguments.keys() & {"row", "item", "item_name", "sheet"}:
            value = arguments[name]
            arguments[name] = (
                _parse_key(value) if isinstance(value, str) else list(map(_parse_key, value))
            )
        if self.split:
            arguments["split"] = _parse_split(self.split)
        if self.bins:
            arguments["bins"] = _parse_bins(self.bins)
        for name in "row", "split", "bins", "comment":
            if arguments.pop(f"no_{name}", False):
                if name in arguments:
                    raise InputError(
                        Parameter(name, arguments[name]),
                        " and ",
                        Parameter(f"no_{name}"),
                        " contradict each other; give one",
                    )
                arguments[name] = False
        return arguments

    def read_data(self, file: Path) -> "tw.Transactions":
        """Read the file, and report how it was interpreted."""
        data = tw.read(file, **self.to_arguments())
        report_reading(data, get_source_name(file))
        return data

    def read_like(self, file: Path, known: "tw.Transactions") -> "tw.Transactions":
        """As `known` was read, unless these options describe another layout."""
        arguments, saved = self.to_arguments(), known.reading.options
        if not arguments.keys() & {"layout", "item"}:
            inherited = {name: saved[name] for name in _INHERITED_OPTIONS & saved.keys()}
            if known.reading.description.startswith("baskets"):  # A few may look like a table.
                inherited["layout"] = "baskets"
            arguments = inherited | arguments
        data = tw.read(file, **arguments)
        report_reading(data, get_source_name(file))
        return data


def report_reading(data: "tw.Transactions", source_name: str) -> None:
    print_message(f"Read {source_name} as {data.reading.description}: {data.describe_size()}.")


def _parse_key(text: str) -> str | int:
    """A column's or sheet's position if `text` is a canonical integer, and otherwise its name."""
    is_position = text.isdecimal() and len(text) <= _MAX_POSITION_DIGITS and str(int(text)) == text
    return int(text) if is_position else text


def _parse_bins(values: list[str]) -> object:
    """A count for all columns, or COLUMN=COUNT and COLUMN=EDGE,EDGE. One edge ends in a comma."""
    requests: dict[str, object] = {}
    for column, _, text in (value.rpartition("=") for value in values):
        numbers = [parse_number_option(part) for part in text.split(",") if part]
        requests[column] = numbers if "," in text else parse_number_option(text)
    if "" in requests and len(values) > 1:
        raise InputError(
            "with several ",
            Parameter("bins", values),
            " options, each needs its column, as in age=3",
        )
    return requests.get("", requests)


def _parse_split(values: list[str]) -> str | dict[str | int, str]:
    """One separator for all columns, or a separator for each column from COLUMN=SEPARATOR."""
    matches = [re.fullmatch(r"(.+?)=(.+)", value) for value in values]
    if all(matches):
        return {_parse_key(match[1]): match[2] for match in matches if match}
    if len(values) > 1:
        raise InputError(
            "with several ",
            Parameter("split", values),
            " options, each needs its column, as in 'Authors=;'",
        )
    return values[0]

"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from typing import Any

from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.io.assembly import ParsedInput
from tilework.io.disk import Content
from tilework.io.inference.column_names import is_column_name
from tilework.io.inference.sample import describe_records
from tilework.io.inference.table_shape import has_fixed_columns
from tilework.io.labels import fold_name
from tilework.io.options import ReadOptions
from tilework.io.readers.containers import parse_container

SUFFIXES = ".json", ".jsonl", ".ndjson"
_JSON_START = re.compile(rb'\s*(\[\s*[\[{]|\[\s*\]\s*\Z|\{\s*"[^"]*"\s*:)')
_WHITESPACE = re.compile(r"\s*")
_SAMPLE_RECORD_COUNT = 300


def matches_content(content: Content, options: ReadOptions) -> bool:
    """Flat arrays on lines of their own need no match: they are list literals in plain text."""
    is_text_requested = options.get_layout_option_names() & {"separator", "header"}
    return not is_text_requested and _JSON_START.match(content) is not None


def parse_content(content: bytes, source: str, options: ReadOptions) -> ParsedInput:
    documents = parse_documents(content.decode(), source)
    is_json_lines = len(documents) != 1 or source.lower().removesuffix(".gz").endswith(SUFFIXES[1:])
    data = documents if is_json_lines else _unwrap_document(documents[0], source, options)
    if isinstance(data, list) and options.layout is None:
        _reject_table(data[:_SAMPLE_RECORD_COUNT], source, options)
    return parse_container(data, options, source, is_text=True)


def parse_documents(text: str, source: str) -> list[Any]:
    """The consecutive JSON values in `text`: one in a JSON file, and one per JSON Lines record."""

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            repeated = next(
                key for key, first in zip(keys, [*fields, None], strict=False) if key != first
            )
            raise InputError(f"an object in {source} has the key {repeated!r} twice; merge them")
        return fields

    # Integers stay text, as all labels of a file do.
    decoder = json.JSONDecoder(parse_int=str, object_pairs_hook=build_object)

    def decode_documents() -> Iterator[Any]:
        offset = len(text) - len(text.lstrip())
        while offset < len(text):
            document, end = decoder.raw_decode(text, offset)
            yield document
            offset = next(_WHITESPACE.finditer(text, end)).end()

    try:
        return list(decode_documents())
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}") from None


def _unwrap_document(document: Any, source: str, options: ReadOptions) -> Any:
    """The rows, or the columns of a table, in a file that is one JSON value."""
    if isinstance(document, dict):
        return _unwrap_object(document, source, options)
    if not isinstance(document, list):
        raise InputError(f"{source} must contain an array of baskets or records, or an object")
    if options.split or not document or _is_nested(document):
        return document
    if options.split is not False and any("," in str(value) for value in document):
        raise InputError(
            f"{source} is one array of text with commas; pass ",
            Suggestion("split", ","),
            " if each element is a basket, or ",
            Suggestion("split", False),
            " if each is an item",
        )
    return [document]


def _unwrap_object(document: dict[str, Any], source: str, options: ReadOptions) -> Any:
    """The orientations of pandas' `to_json`, a wrapper around the rows, or the rows by name."""
    values = list(document.values())
    is_split = document.keys() - {"index"} == {"columns", "data"} and _are_all(list, values)
    if is_split and _are_all(list, document["data"]):
        return [dict(zip(map(str, document["columns"]), r, strict=False)) for r in document["data"]]
    requested_names = set(map(fold_name, options.get_header_names()))
    has_columns = bool(requested_names) and requested_names <= set(map(fold_name, document))
    nested = [value for value in values if isinstance(value, list) and _is_nested(value)]
    if len(nested) == 1 and not has_columns:  # As in {"version": 1, "baskets": [[...], ...]}.
        return nested[0]
    if has_columns and not (_are_all(list, values) or _are_all(dict, values)):
        return [document]  # JSON Lines with one record.
    if requested_names and values and _are_all(dict, values):
        if not has_columns:  # An object for each record.
            return values
        keys = list(dict.fromkeys(chain.from_iterable(values)))
        return {name: list(map(column.get, keys)) for name, column in document.items()}
    has_objects = any(isinstance(value, dict) for value in values)
    is_rectangular = len(values) > 1 and _are_all(list, values) and len(set(map(len, values))) == 1
    has_repeats = is_rectangular and any(len(set(map(str, x))) < len(x) for x in values)
    has_names = len(values) > 1 and all(map(is_column_name, document))
    may_be_columns = has_objects or has_repeats or has_names
    if may_be_columns and options.layout is None and not options.row:
        raise InputError(
            f"the keys of {source}, such as {next(iter(document))!r}, may name rows or columns; "
            "pass ",
            Suggestion("layout", "baskets"),
            " if each value lists a row's items, or name the fields with ",
            Parameter("row"),
            " and ",
            Parameter("item"),
        )
    return document


def _is_nested(array: list[Any]) -> bool:
    return any(isinstance(element, list | dict) for element in array)


def _are_all(kind: type, values: Iterable[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def _reject_table(records: list[Any], source: str, options: ReadOptions) -> None:
    """Arrays of one length whose values keep their positions are probably pairs."""
    if not all(isinstance(record, list) and record for record in records):
        return
    sample = [list(map(str, record)) for record in records]
    known_cells = filterfalse(options.is_unknown, chain.from_iterable(records))
    is_binary = set(map(str, known_cells)) <= {"0", "1", "True", "False"}
    has_lists = any(len(record) > 1 and _is_nested(record) for record in records)
    has_columns = has_lists or (not is_binary and has_fixed_columns(sample))
    if len(set(map(len, sample))) == 1 and has_columns:
        raise InputError(
            f"{source} looks like a table: {describe_records(sample)}; give positions in ",
            Parameter("row"),
            " and ",
            Parameter("item"),
            ", or set ",
            Parameter("layout"),
            " to categories, matrix or baskets",
        )

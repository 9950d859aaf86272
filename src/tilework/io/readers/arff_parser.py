"""Parse ARFF, Weka's attribute-relation file format, with the lexical rules of its ArffLoader."""

import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilework.core.errors import InputError
from tilework.core.text import format_count, format_label_list

# Commas, spaces and control characters all separate tokens. A lone quote is an unclosed one.
_TOKEN = re.compile(
    r"""[^\x00-\x20,%'"{}]+|'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|%.*|['"{}]"""
)
_NOT_SPLITTABLE = re.compile(r"[^\t !#$&(-z|~]")  # Anything that `str.split` handles differently.
_ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|u((?![dD][89a-fA-F])[0-9a-fA-F]{4})|(.))")
_CONTROL_CHARACTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_NUMERIC_TYPES = ("numeric", "integer", "real")


class Attribute(NamedTuple):
    """`default` is the value of a cell that a sparse instance omits."""

    name: str
    is_numeric: bool
    default: str | None


class ArffData(NamedTuple):
    """The stored cells as parallel sequences in file order. A missing value is None."""

    attributes: list[Attribute]
    is_sparse: bool
    record_count: int
    record_indices: NDArray[np.int32]
    column_indices: NDArray[np.int32]
    values: list[str | None]


class _LineError(Exception):
    """The cause of an error in the current line."""


class _TextDecoder(dict[str, str | None]):
    """Maps a token to its value. Each distinct token is validated once, and its string shared."""

    def __init__(self, name: str, labels: Iterable[str] | None = None) -> None:
        self["?"] = None  # A quoted '?' is a different token, and an ordinary value.
        self.name = name
        self.labels = None if labels is None else dict.fromkeys(labels)

    def __missing__(self, token: str) -> str | None:
        value = self[token] = _unquote_token(token)
        if self.labels is not None and value not in self.labels:
            raise _LineError(
                f"the attribute {self.name!r} does not declare the value "
                f"{format_label_list([value])!r}; add it, or use one of "
                f"{format_label_list(list(self.labels))}"
            )
        return value


class _NumberDecoder(_TextDecoder):
    def __missing__(self, token: str) -> str | None:
        try:
            number = float(token)
        except ValueError:
            if (text := _unquote_token(token)) not in (token, "?", ""):
                return self[text]
            raise _LineError(
                f"the attribute {self.name!r} is numeric, but has the value "
                f"{format_label_list([token])}; write ? for a missing value"
            ) from None
        if number != number:  # NaN is Weka's missing value.
            return None
        if len(token) < 4:  # Longer numbers seldom repeat.
            self[token] = token
        return token


def parse_arff(text: str, source: str) -> ArffData:
    """Parse `text`, keeping values as written. `source` names the file in errors."""
    # `str.splitlines` would also split at form feeds and Unicode separators inside values.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.removesuffix("\n").split("\n")
    line_number = 0

    def iterate_tokens() -> Iterator[list[str]]:
        nonlocal line_number
        for line in lines:
            line_number += 1
            if tokens := _tokenize_line(line):
                yield tokens

    try:
        token_lines = iterate_tokens()
        return _parse_instances(token_lines, *_parse_header(token_lines))
    except _LineError as error:
        raise InputError(f"{source} is not valid ARFF: line {line_number}: {error}") from None


def _tokenize_line(line: str) -> list[str]:
    """The tokens before any comment. Quoted ones keep their quotes."""
    if not _NOT_SPLITTABLE.search(line):
        return line.replace(",", " ").split()
    tokens: list[str] = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise _LineError("a quote is not closed; close it, or escape it inside a quoted value")
    return tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens


def _unquote_token(token: str) -> str:
    if token in ("{", "}"):
        raise _LineError(f"expected a name or value, found {token}; quote it if it is one")
    return _ESCAPE.sub(_decode_escape, token[1:-1]) if token[0] in "'\"" else token


def _decode_escape(match: re.Match[str]) -> str:
    octal, hexadecimal, character = match.groups()
    if character:
        return _CONTROL_CHARACTERS.get(character, character)
    return chr(int(octal, 8) if octal else int(hexadecimal, 16))


def _parse_header(token_lines: Iterator[list[str]]) -> tuple[list[Attribute], list[_TextDecoder]]:
    """Consume the lines up to and including @data."""
    if next(token_lines, [""])[0].lower() != "@relation":
        raise _LineError("expected @relation")
    attributes: dict[str, Attribute] = {}
    decoders: list[_TextDecoder] = []
    for keyword, *tokens in token_lines:
        if keyword.lower() == "@data" and attributes and not tokens:
            return list(attributes.values()), decoders
        if keyword.lower() != "@attribute" or len(tokens) < 2:
            alternative = ", or @data alone on its line" if attributes else ""
            raise _LineError(f"expected @attribute with a name and a type{alternative}")
        attribute, decoder = _parse_attribute(_unquote_token(tokens[0]), tokens[1:])
        if attribute.name in attributes:
            raise _LineError(f"the attribute {attribute.name!r} is declared twice; rename one")
        attributes[attribute.name] = attribute
        decoders.append(decoder)
    raise _LineError("the file ends before @data")


def _parse_attribute(name: str, tokens: list[str]) -> tuple[Attribute, _TextDecoder]:
    type_name, *arguments = _remove_weight(tokens, "attribute")
    if type_name == "{":
        if arguments[-1:] != ["}"]:
            raise _LineError(f"the values of the attribute {name!r} must end the line with }}")
        labels = list(map(_unquote_token, arguments[:-1]))
        return Attribute(name, False, next(iter(labels), None)), _TextDecoder(name, labels)
    type_name = type_name.lower()
    # Weka ignores a range after the type, as in "integer [1, 10]".
    if type_name in _NUMERIC_TYPES and (not arguments or arguments[0][0] in "[("):
        return Attribute(name, True, "0"), _NumberDecoder(name)
    if type_name == "date" or (type_name == "string" and not arguments):
        return Attribute(name, False, None), _TextDecoder(name)
    if type_name == "relational":
        raise _LineError(
            f"the attribute {name!r} is relational, which is not supported; "
            "flatten it to one instance for each row"
        )
    raise _LineError(
        f"the attribute {name!r} has the unknown type {format_label_list([' '.join(tokens)])!r}; "
        "use numeric, string, date or {values}, and quote a name that contains spaces"
    )


def _remove_weight(tokens: list[str], owner: str) -> list[str]:
    """Remove a trailing {1}. Any other weight would change the counts, so it is an error."""
    if len(tokens) < 4 or tokens[-1] != "}" or tokens[-3] != "{":
        return tokens
    with suppress(ValueError):
        if float(tokens[-2]) == 1:
            return tokens[:-3]
    raise _LineError(
        f"the {owner} weight {{{format_label_list([tokens[-2]])}}} is not supported; "
        "remove it, since only a weight of 1 can be read"
    )


def _parse_instances(
    token_lines: Iterator[list[str]], attributes: list[Attribute], decoders: list[_TextDecoder]
) -> ArffData:
    values: list[str | None] = []
    columns, all_columns = array("i"), array("i", range(len(attributes)))
    cell_counts = []
    is_sparse = False
    for tokens in token_lines:
        if tokens[-1] == "}":
            tokens = _remove_weight(tokens, "instance")
        if tokens[0] == "{":
            is_sparse = True
            indices = _parse_sparse_indices(tokens, len(attributes))
            values.extend(map(getitem, map(decoders.__getitem__, indices), tokens[2:-1:2]))
            columns.extend(indices)
            cell_counts.append(len(indices))
        elif len(tokens) == len(attributes):
            values.extend(map(getitem, decoders, tokens))
            columns.extend(all_columns)
            cell_counts.append(len(tokens))
        else:
            raise _LineError(
                f"expected {format_count(len(attributes), 'value')}, found {len(tokens):,}; "
                "quote a value that contains spaces, commas or %, and write ? for a missing value"
            )
    record_indices = np.repeat(np.arange(len(cell_counts), dtype=np.int32), cell_counts)
    column_indices = np.asarray(columns, np.int32)
    return ArffData(attributes, is_sparse, len(cell_counts), record_indices, column_indices, values)


def _parse_sparse_indices(tokens: list[str], attribute_count: int) -> list[int]:
    try:
        indices = list(map(int, tokens[1:-1:2]))
    except ValueError:
        indices = None
    if indices is None or tokens[-1] != "}" or len(tokens) % 2:
        raise _LineError("a sparse instance must have the form {index value, index value}")
    if indices and not 0 <= min(indices) <= max(indices) < attribute_count:
        raise _LineError(f"an attribute index is not in the range 0 to {attribute_count - 1}")
    if len(set(indices)) < len(indices):
        raise _LineError("an attribute index occurs twice; remove one")
    return indices

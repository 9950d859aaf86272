"""Parse a list that is written as text: JSON, Python's and NumPy's repr, R's c(), or braces."""

import ast
import io
import json
import re
import tokenize
from contextlib import suppress
from typing import Any

from tilework.core.errors import InputError, Suggestion
from tilework.io.csv_parser import parse_csv_record

_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_WRAPPER = re.compile(
    r"(?:frozenset|set|array|list|WrappedArray|ArraySeq)\((.*?)(?:,\s*dtype=[^()]*)?\)|c(\(.*\))",
    re.S,
)
_QUOTED_START = re.compile(r"""[\[{(]\s*(?:np\.\w+\(|[ub])?['"]""")
_ADJACENT_LISTS = re.compile(r"[\]}]\s*[,;|\t ]\s*[\[{]|\)\s*[,;|\t ]\s*\(")
_NULL_NAMES = {"None", "nan", "null", "NULL", "NA"}
_JSON_DECODER = json.JSONDecoder(parse_int=str, strict=False)


def is_list_literal(text: str) -> bool:
    """Whether the text is enclosed as a list is. Only parsing shows whether it is well-formed."""
    inner = _unwrap(text)
    return len(inner) > 1 and _CLOSERS.get(inner[0]) == inner[-1]


def has_list_per_line(lines: list[str]) -> bool:
    """Whether each line, perhaps below a header, is one list; "[a],[b]" is two cells."""
    lines = list(filter(None, map(str.strip, lines)))
    lists = lines[bool(lines) and re.fullmatch(r"[\w ]+", lines[0]) is not None :]
    return (
        all(map(is_list_literal, lists))
        and not any(map(_ADJACENT_LISTS.search, lists))
        and any(re.search("[,\"' ]", line) for line in lists)
    )


def starts_quoted_list(text: str) -> bool:
    """Whether the text begins as a list of quoted strings, which an item's name does not."""
    return _QUOTED_START.match(_unwrap(text)) is not None


def parse_list_literal(text: str, separator: str = ",") -> list[Any]:
    """The elements of a text that `is_list_literal` accepts. `separator` is for unquoted ones."""
    literal = _unwrap(text)
    inner = literal[1:-1]
    if starts_quoted_list(literal) or (literal[0] != "{" and inner[:1] in "[{(" and inner):
        elements = _parse_json(inner) or _parse_python(literal)
    else:
        elements = None
    is_sql_array = literal[0] == "{" and '":' not in inner and "'" not in inner[:1]
    if elements is None and (is_sql_array or not starts_quoted_list(literal)):
        elements = _parse_unquoted(literal, separator)
    if elements is None or any(isinstance(element, list | dict) for element in elements):
        raise build_literal_error(text)
    return elements


def build_literal_error(text: str) -> InputError:
    return InputError(
        f"the cell {text[:60]!r} is not a complete, flat list of items; correct it, or pass ",
        Suggestion("split", False),
        " to read such cells as text",
    )


def _unwrap(text: str) -> str:
    """Strip a constructor, as in frozenset({...})."""
    if text == "character(0)":
        return "()"
    match = _WRAPPER.fullmatch(text) if text.endswith(")") else None
    if not match:
        return text
    inner = match[2] or match[1]
    return inner if inner[:1] in _CLOSERS else f"({inner})"


def _parse_json(inner: str) -> list[Any] | None:
    """Without escapes or double quotes, Python's repr differs from JSON only in its quotes."""
    if '"' not in inner and "\\" not in inner:
        inner = inner.replace("'", '"')
    with suppress(ValueError, RecursionError):
        return _JSON_DECODER.decode(f"[{inner}]")  # type: ignore[no-any-return]
    return None


def _parse_python(literal: str) -> list[Any] | None:
    """By tokens, since Python's grammar would join the strings of NumPy's ['a' 'b'] into one."""
    source = re.sub(r"\bnp\.\w+(?=\()", "", literal)  # NumPy 2 prints np.str_('a').
    elements: list[Any] = []
    sign = ""
    try:
        for token in tokenize.generate_tokens(io.StringIO(f"[{source[1:-1]}]").readline):
            if token.type == tokenize.STRING:
                value = ast.literal_eval(token.string)
                elements.append(value.decode() if isinstance(value, bytes) else value)
            elif token.type == tokenize.NUMBER:
                elements.append(sign + token.string)
            elif not (token.string.strip() in ("", ",", "-") or token.string in _NULL_NAMES):
                is_outer_bracket = token.start == (1, 0) or token.string == "]"
                is_scalar_call = token.string in "()" and source != literal
                if not (is_outer_bracket or is_scalar_call):
                    return None
            sign = "-" if token.string == "-" else ""
    except (tokenize.TokenError, SyntaxError, ValueError):
        return None
    return elements


def _parse_unquoted(literal: str, separator: str) -> list[Any] | None:
    """arules' {a,b}, SQL's {a,"b,c"}, Spark's [a, b], and lists of numbers."""
    inner = literal[1:-1]
    if literal[0] != "{":
        elements = _parse_json(inner) or _parse_python(literal)
        if elements is not None:
            return elements
        if inner[:1] in _CLOSERS or "..." in inner.replace(",", " ").split():  # Nested or elided.
            return None
    if '"' in inner and len(separator) == 1:
        return list(parse_csv_record(inner, separator))
    return list(inner.split(separator))

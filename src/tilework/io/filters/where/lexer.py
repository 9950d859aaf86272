"""Splits SQL into tokens, quotes the table's column names, and refuses subqueries."""

import re
from collections.abc import Sequence

from tilework.core.errors import InputError
from tilework.io.labels import fold_name

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    rf"""(?P<comment>--[^\n]*|/\*.*?\*/)
    | [xb]?'(?:[^']|'')*' | \$\$(?P<dollar_string>.*?)\$\$
    | "(?:[^"]|"")*" | `(?P<backtick_name>[^`]*)`
    | (?P<phrase>not\s+(?:in|between)|is\s+(?:not\s+)?(?:distinct\s+from|true|false|null))\b
    | {NUMBER} | (?P<word>[#@]?[^\s\x00-@\[-^`{{-~](?:[\w$#@]|[^\s\x00-~])*)
    | ->>? | !?~~?\*? | [<>=!^@|&:]+ | // | (?P<unmatched>['"`$]) | \S""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_INFIX = {"AND", "OR", "XOR", "NOT", "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP", "FROM"}
_INFIX |= {"FOR", "WHEN", "THEN", "ELSE"}
_BEFORE_OPERAND = _INFIX | {"CASE", "BY", "WHERE", "DISTINCT"}
_AFTER_OPERAND = _INFIX | {"END", "IS", "AS", "ASC", "DESC", "ORDER", "SIMILAR"}


def tokenize(text: str, table_columns: Sequence[str]) -> list[str]:
    """Tokens that, joined by spaces, are SQL in which no column can be taken for a keyword."""
    matches = [match for match in _TOKEN.finditer(text) if not match["comment"]]
    column_names = set(map(fold_name, table_columns)) - {"true", "false", "null"}
    tokens: list[str] = []
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        token, keyword = match[0], match[0].upper()
        if match["unmatched"]:
            raise InputError(f"{token} is unmatched; put text in 'quotes' and names in \"quotes\"")
        if match["phrase"]:
            token = " ".join(keyword.split())
        elif match["dollar_string"] is not None:
            token = quote(match["dollar_string"])
        elif match["backtick_name"] is not None:
            token = quote(match["backtick_name"], '"')
        elif (
            match["word"]
            and fold_name(token) in column_names
            and _is_operand(tokens, keyword, following)
        ):
            token = quote(token, '"')
        elif keyword == "SELECT" or (
            keyword in {"FROM", "TABLE", "WITH", "VALUES"} and tokens[-1:] == ["("]
        ):
            raise InputError("it can only read the record's own columns, so leave out the query")
        tokens.append(token)
    return tokens


def quote(text: str, delimiter: str = "'") -> str:
    return delimiter + text.replace(delimiter, 2 * delimiter) + delimiter


def _is_operand(tokens: list[str], keyword: str, following: re.Match[str] | None) -> bool:
    """Whether the word after `tokens` is a whole operand, and not a function, type or keyword."""
    second_last, last = (token.upper() for token in ["", "(", *tokens][-2:])
    if second_last == "EXTRACT" or last in {")", "]", "::", "."}:
        return False
    if re.search(r"""[\w'"]""", last) and last.split()[-1] not in _BEFORE_OPERAND:
        return False
    if following is None or following["phrase"]:
        return True
    if following["word"]:
        starts_case = last != keyword == "CASE" and following[0].upper() == "WHEN"
        return following[0].upper() in _AFTER_OPERAND and not starts_case
    return not re.match(r"""[\w'"`($]|\.\d""", following[0])

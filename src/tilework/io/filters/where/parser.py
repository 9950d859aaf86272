"""Finds the comparisons and logical terms of a condition. All other syntax is left to Polars."""

import re
from dataclasses import dataclass, field
from typing import TypeAlias

import polars as pl

from tilework.core.errors import InputError
from tilework.io.filters.where.comparison import OPERATORS
from tilework.io.filters.where.lexer import NUMBER
from tilework.io.filters.where.operand import Kind, Operand

Tokens: TypeAlias = list["str | Tokens"]  # An inner list is a group, with its two delimiters.
Node: TypeAlias = "Operand | Comparison | Expression"

_CLOSERS = {"(": ")", "[": "]", "CASE": "END"}
_SEPARATORS = {",", "AND", "OR", "WHEN", "THEN", "ELSE", "AS", "WHERE"}
_TEMPORAL_TYPES = {"DATE", "TIME", "TIMESTAMP", "DATETIME"}


@dataclass
class Comparison:
    """`left` against each pair of operator and operand: any for IN, and all for BETWEEN."""

    left: Node
    pairs: list[tuple[str, Node]]
    requires_all: bool = False
    is_negated: bool = False


@dataclass
class Expression:
    """SQL for Polars, in which placeholder columns stand for the results of `terms`."""

    is_predicate: bool
    tokens: list[str] = field(default_factory=list)
    terms: dict[str, Node] = field(default_factory=dict)

    def add_term(self, node: Node) -> None:
        name = f"\x1f{len(self.terms)}"
        self.terms[name] = node
        self.tokens.append(f'"{name}"')


def parse_condition(tokens: list[str]) -> tuple[Node, list[str]]:
    """The syntax tree, and the names of the columns that it reads."""
    # Polars checks the syntax, but would refuse TIME '9:30' and integers of 39 digits.
    sql = " ".join(
        "0" if token.isdigit() and len(token) > 38 else token
        for token, following in zip(tokens, [*tokens[1:], ""], strict=False)
        if not (token.upper() in _TEMPORAL_TYPES and following.startswith("'"))
    )
    pl.sql_expr(sql)
    try:
        column_names = pl.sql_expr(f"({sql})").meta.root_names()
    except pl.exceptions.PolarsError:  # The last word was parsed as an alias.
        raise InputError(f"it ends in {tokens[-1]!r}; put text in 'quotes'") from None
    if not column_names:
        raise InputError("it names no column; put a column's name in double quotes or none")
    return _parse(_nest_groups(tokens), is_predicate=True), list(dict.fromkeys(column_names))


def _nest_groups(tokens: list[str]) -> Tokens:
    stack: list[Tokens] = [[""]]
    for token in tokens:
        if token.upper() in _CLOSERS:
            group: Tokens = []
            stack[-1].append(group)
            stack.append(group)
        stack[-1].append(token)
        if token.upper() == _CLOSERS.get(_get_keyword(stack[-1][0])):
            stack.pop()
    if len(stack) > 1:
        opener = stack[-1][0]
        raise InputError(
            f"{opener} has no {_CLOSERS[_get_keyword(opener)]}; put a text value in single quotes"
        )
    return stack[0][1:]


def _get_keyword(token: str | Tokens) -> str:
    return token.upper() if isinstance(token, str) else ""


def _split_segments(tokens: Tokens) -> list[tuple[str, Tokens]]:
    """Each run of tokens that binds tighter than NOT, with the separator before it."""
    segments: list[tuple[str, Tokens]] = [("", [])]
    is_in_between = False
    for token in tokens:
        keyword = _get_keyword(token)
        if is_in_between or keyword in {"BETWEEN", "NOT BETWEEN"}:
            is_in_between = keyword != "AND"
        elif keyword in _SEPARATORS or (keyword == "NOT" and not segments[-1][1]):
            segments.append((keyword, []))
            continue
        segments[-1][1].append(token)
    return segments


def _parse(tokens: Tokens, is_predicate: bool = False) -> Node:
    expression = Expression(is_predicate)
    match tokens:
        case [["(", *inner, ")"]]:
            return _parse(inner, is_predicate)
        case _ if len(_split_segments(tokens)) > 1:
            _add_segments(expression, tokens)
        case [*left, str(test)] if re.fullmatch("IS (NOT )?(TRUE|FALSE|NULL)", test):
            if test.endswith("NULL") and not _parse_comparison(left):
                _add_tokens(expression, left)
            else:
                expression.add_term(_parse(left, is_predicate=True))
            expression.tokens.append(test)
        case _ if node := _parse_comparison(tokens) or (
            not is_predicate and _parse_literal(tokens)
        ):
            return node
        case _:
            _add_tokens(expression, tokens)
    return expression


def _parse_literal(tokens: Tokens) -> Operand | None:
    """Literals are kept as text, because Polars would round long numbers and drop time zones."""
    sql = "".join(map(str, tokens))
    kind: Kind
    match tokens:
        case [str(text)] if text.startswith("'"):
            kind = "inferred"
        case [str(type_name), str(text)] if type_name.upper() in _TEMPORAL_TYPES and text[0] == "'":
            kind = "temporal"
        case _ if re.fullmatch(f"[-+]?{NUMBER}|true|false", sql, re.IGNORECASE):
            return Operand(sql, pl.Series([sql]), kind="number", is_constant=True)
        case _:
            return None
    return Operand(text, pl.Series([text[1:-1].replace("''", "'")]), kind=kind, is_constant=True)


def _parse_comparison(tokens: Tokens) -> Comparison | None:
    keywords = list(map(_get_keyword, tokens))
    for index in reversed(range(1, len(tokens) - 1)):  # Comparisons associate to the left.
        keyword, left, right = keywords[index], tokens[:index], tokens[index + 1 :]
        is_negated = keyword.startswith("NOT ")
        match keyword.removeprefix("NOT "), right:
            case "BETWEEN", _:
                middle = keywords.index("AND", index)
                low, high = _parse(tokens[index + 1 : middle]), _parse(tokens[middle + 1 :])
                return Comparison(_parse(left), [(">=", low), ("<=", high)], True, is_negated)
            case "IN", [["(", *inner, ")"]] if inner:
                members = [_parse(segment) for _, segment in _split_segments(inner)]
                literals = [member for member in members if isinstance(member, Operand)]
                if any(literal.kind == "inferred" for literal in literals):
                    for literal in literals:  # As in Polars, (10, 'POST') is a list of text.
                        literal.kind = "inferred"
                return Comparison(_parse(left), [("=", x) for x in members], False, is_negated)
            case _ if keyword in OPERATORS and keywords[index + 1] not in {"ANY", "ALL", "SOME"}:
                return Comparison(_parse(left), [(keyword, _parse(right))])
    return None


def _add_segments(expression: Expression, tokens: Tokens, is_case: bool = False) -> None:
    segments = _split_segments(tokens)
    subject = segments.pop(0)[1] if is_case else []
    next_separators = [separator for separator, _ in segments[1:]]
    for (separator, segment), following in zip(segments, [*next_separators, ""], strict=True):
        expression.tokens += [separator] if separator else []
        if subject and separator == "WHEN":
            segment = [*subject, "=", *segment]
        is_term = separator in {"AND", "OR", "NOT", "WHEN", "WHERE"} or following in {"AND", "OR"}
        if segment and is_term:
            expression.add_term(_parse(segment, is_predicate=True))
        elif comparison := _parse_comparison(segment):
            expression.add_term(comparison)
        else:
            _add_tokens(expression, segment)


def _add_tokens(expression: Expression, tokens: Tokens, is_window: bool = False) -> None:
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if isinstance(token, str):
            expression.tokens.append(token)
        elif is_window or _get_keyword(previous) == "OVER":  # Its BETWEEN is no comparison.
            _add_tokens(expression, token, is_window=True)
        else:
            _add_tokens(expression, token[:1])
            _add_segments(expression, token[1:-1], _get_keyword(token[0]) == "CASE")
            _add_tokens(expression, token[-1:])

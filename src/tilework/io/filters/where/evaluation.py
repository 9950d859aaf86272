"""Evaluates a syntax tree. Polars computes the expressions, on columns typed to suit each one."""

import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate, islice, product

import polars as pl

from tilework.core.errors import InputError
from tilework.io.filters.where.comparison import (
    build_number_error,
    combine,
    compare,
    find_plain_text,
    match_literals,
)
from tilework.io.filters.where.operand import Kind, Operand
from tilework.io.filters.where.parser import Comparison, Expression, Node
from tilework.io.filters.where.timestamps import DATE_LIKE, TIMESTAMP

_MAX_TYPINGS = 256
_TEXT_TYPE = r"(VARCHAR|TEXT|CHAR|STRING|CHARACTER VARYING)( \( \d+ \))?"
_TEXT_CAST = re.compile(rf"(TRY_)?CAST \(.* AS {_TEXT_TYPE} \)|.* :: {_TEXT_TYPE}")
# These accept both text and numbers, with different results.
_TEXT_OPERATIONS = {"||", "CONCAT", "CONCAT_WS", "VARCHAR", "TEXT", "CHAR", "STRING"}
_EXTREMA = {"MIN", "MAX", "GREATEST", "LEAST"}
_NUMBER_OPERATIONS = {"+", "ORDER", *_EXTREMA}
_SELECTIONS = {"COALESCE", "IFNULL", "NULLIF", "IF", "CASE", "PARTITION"}
# These need zoned times as instants, as does a difference. All others get the wall clock.
_INSTANT_OPERATIONS = {"EPOCH", "'EPOCH'", "ZONE", "ORDER", *_EXTREMA}


def evaluate_node(node: Node, columns: Mapping[str, Operand], record_count: int) -> Operand:
    evaluate = partial(evaluate_node, columns=columns, record_count=record_count)
    if isinstance(node, Operand):
        return node
    if isinstance(node, Comparison):
        left = evaluate(node.left)
        pairs = [(symbol, evaluate(right)) for symbol, right in node.pairs]
        is_list = len(pairs) > 1 and not node.requires_all
        members = match_literals(left, [right for _, right in pairs]) if is_list else None
        results = (compare(symbol, left, right) for symbol, right in pairs)
        result = members or reduce(
            partial(combine, operator.and_ if node.requires_all else operator.or_), results
        )
        return replace(
            result, values=~result.values if node.is_negated else result.values, kind="number"
        )
    terms = {name: evaluate(term) for name, term in node.terms.items()}
    return _evaluate_expression(node, {**columns, **terms}, record_count)


def _evaluate_expression(
    node: Expression, columns: Mapping[str, Operand], record_count: int
) -> Operand:
    """With the first combination of column types that Polars accepts."""
    sql = " ".join(node.tokens)
    expression = pl.sql_expr(sql)
    inputs = {name: columns[name] for name in expression.meta.root_names()}
    if expression.meta.is_column() and not node.is_predicate:
        return next(iter(inputs.values()))
    keywords = [token.upper() for token in node.tokens]
    typings = [_list_typings(column, keywords) for column in inputs.values()]
    table_inputs = [column for name, column in inputs.items() if name not in node.terms]
    errors = []
    for typing in islice(product(*typings), _MAX_TYPINGS):
        frame = pl.DataFrame(height=record_count).with_columns(
            (pl.lit(values).first() if column.is_constant else column.decode(values)).alias(name)
            for (name, column), values in zip(inputs.items(), typing, strict=True)
        )
        try:
            result = frame.select(expression).to_series()
        except pl.exceptions.PolarsError as error:
            errors.append(describe_error(error))
            continue
        if node.is_predicate and result.dtype not in (pl.Boolean, pl.Null):
            errors.append(f"it is not true or false; compare it, as in {sql} > 0")
        elif result.dtype == pl.String and _is_arithmetic_on_text(keywords, table_inputs):
            errors.append(f"{sql} would be computed on text; convert it with CAST(... AS DOUBLE)")
        else:
            result = result.cast(pl.Boolean) if node.is_predicate else result
            return _build_operand(sql, result, bool(_TEXT_CAST.fullmatch(" ".join(keywords))))
    raise InputError("; ".join([*errors[:1], *filter(None, map(_explain_text, table_inputs))]))


def _is_arithmetic_on_text(keywords: list[str], columns: list[Operand]) -> bool:
    """On text, Polars takes + for concatenation, and finds extrema in text order."""
    depths = accumulate((keyword == "(") - (keyword == ")") for keyword in keywords)
    is_arithmetic = keywords[0] in _EXTREMA or ("+", 0) in zip(keywords, depths, strict=True)
    return is_arithmetic and not all(find_plain_text(column).all() for column in columns)


def _list_typings(column: Operand, keywords: list[str]) -> list[pl.Series]:
    """The column's values in each type that they can have, in order of preference."""
    if column.values.dtype != pl.String:
        return [column.values]
    typed = []
    if (numbers := column.numbers) is not None:
        typed = [numbers]
        if numbers.cast(pl.Float64).drop_nulls().is_in([0.0, 1.0]).all():
            typed.append(numbers.cast(pl.Boolean))
    if numbers is None or not numbers.count():
        is_difference = "-" in keywords and "INTERVAL" not in keywords
        as_instants = is_difference or not _INSTANT_OPERATIONS.isdisjoint(keywords)
        with suppress(InputError):
            typed.append(_build_temporal_values(column, as_instants))
    if numbers is None and _has_bare_date_call(keywords, column):
        return [values.cast(pl.Date).cast(pl.String) for values in typed]
    texts = [column.texts]
    if column.known_texts.count() < column.texts.count():
        texts.append(column.known_texts)
    prefers_text = not _NUMBER_OPERATIONS.intersection(keywords) and (
        any(keyword in _TEXT_OPERATIONS or keyword.startswith("'") for keyword in keywords)
        or (_SELECTIONS.intersection(keywords) and column.has_identifiers)
    )
    return texts + typed if prefers_text else typed + texts


def _has_bare_date_call(keywords: list[str], column: Operand) -> bool:
    """DATE(column) with no format would let Polars guess the field order."""
    return f"DATE ( {column.name} )".upper().replace('"', "") in " ".join(keywords).replace('"', "")


def _build_temporal_values(column: Operand, as_instants: bool) -> pl.Series:
    if not column.known_texts.count():
        return column.known_texts.cast(pl.Datetime)
    if not column.known_texts.str.contains(TIMESTAMP).all():  # Spares parsing a column of names.
        raise InputError(f"{column.name} contains text")
    timestamps = column.timestamps
    if (is_invalid := column.known_texts.is_not_null() & ~timestamps.is_valid).any():
        raise timestamps.build_format_error(is_invalid)
    return timestamps.build_values(as_instants)


def _explain_text(column: Operand) -> str | None:
    """Why the column is neither numbers nor dates."""
    if column.kind != "inferred" or column.numbers is not None:
        return None
    if not (is_date := column.texts.str.contains(DATE_LIKE)).any():
        return str(build_number_error(column))
    with suppress(InputError):
        _build_temporal_values(column, as_instants=False)
        return None
    is_invalid = column.known_texts.is_not_null() & ~column.timestamps.is_valid
    return str(column.timestamps.build_format_error(is_invalid if is_invalid.any() else is_date))


def _build_operand(sql: str, values: pl.Series, is_text_cast: bool) -> Operand:
    dtype, is_constant = values.dtype, len(values) == 1
    kind: Kind = "native"
    if dtype == pl.String and not is_text_cast and not is_constant:
        encoded = values.to_arrow().dictionary_encode("encode")  # Each text is then parsed once.
        return Operand(sql, pl.Series(encoded.dictionary), encoded.indices.to_numpy())
    if dtype == pl.String:
        kind = "text" if is_text_cast else "inferred"
    elif dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        kind = "number"
    elif dtype in (pl.Date, pl.Datetime, pl.Time):
        kind = "temporal"
    return Operand(sql, values, None, kind, is_constant)


def describe_error(error: Exception) -> str:
    """Polars' message in one line."""
    first, *rest = str(error).splitlines()
    position = next((line.rstrip(":") for line in rest if line.startswith("SQL at")), "")
    return f"{first} ({position.removeprefix('SQL ')})" if position else first

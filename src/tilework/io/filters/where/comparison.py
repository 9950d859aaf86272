"""Chooses the type in which two operands are compared, or refuses."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import MAX_PREC, Context
from typing import TypeAlias

import polars as pl

from tilework.core.errors import InputError
from tilework.io.filters.where.lexer import quote
from tilework.io.filters.where.operand import DECIMAL_COMMA, IDENTIFIER, Operand
from tilework.io.filters.where.timestamps import (
    DATE_LIKE,
    MONTH_NAME,
    TIMESTAMP,
    build_keys,
    suggest_nullif,
)

Function: TypeAlias = Callable[[pl.Series, pl.Series], pl.Series]

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS: dict[str, Function] = {
    **_ORDERINGS,
    **dict.fromkeys(["=", "=="], operator.eq),
    **dict.fromkeys(["!=", "<>"], operator.ne),
    **dict.fromkeys(["<=>", "IS NOT DISTINCT FROM"], pl.Series.eq_missing),
    "IS DISTINCT FROM": pl.Series.ne_missing,
}
# Text order is wrong for amounts, dates and the names of months and weekdays.
_NOT_PLAIN_TEXT = (
    rf"{DATE_LIKE}|^\W*((usd|eur|gbp|chf|jpy|[a-z]{{1,2}}\p{{Sc}})\W*)?\d"
    rf"|^({MONTH_NAME}|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)$"
)
# Such as 2024-Q1 and the fiscal year 2023-24, which do sort as text.
_YEAR_AND_PERIOD = r"^\d{4}([- ]?([QH]\d|W\d\d)|[-/](1[3-9]|[2-9]\d|\d{4}))$"
_PLAIN_INTEGER = r"^(0|-?[1-9]\d*)$"
_TIME_LIKE = rf"{DATE_LIKE}|^\d+:\d\d|^\d\d? ?[ap]m$|^(19|20)\d\d([-/]\d\d?|\d{{4}})$"


def compare(symbol: str, left: Operand, right: Operand) -> Operand:
    """A Boolean operand, which is null where a side has no value."""
    function, is_equality = OPERATORS[symbol], symbol not in _ORDERINGS
    kinds = {left.kind, right.kind}
    if "native" in kinds:
        return combine(function, left, right)
    if is_equality and kinds == {"inferred"}:
        return _compare_equality(function, left, right)
    if "text" in kinds:
        keys = [left.texts, right.texts]
    elif "number" in kinds or ("temporal" not in kinds and _are_numbers(right, left)):
        keys = _build_number_keys(left, right)
    elif "temporal" not in kinds and _is_text_order(left, right):
        keys = [left.texts, right.texts]
    elif "temporal" in kinds or any(x.texts.str.contains(_TIME_LIKE).any() for x in (left, right)):
        keys = _build_temporal_keys(left, right, is_equality)
    else:
        keys = _build_number_keys(left, right)
    return combine(function, left, right, keys)


def combine(
    function: Function, left: Operand, right: Operand, keys: Sequence[pl.Series] = ()
) -> Operand:
    """`function` of `keys`, or else of the values; once for each label if the codes allow it."""
    left_keys, right_keys = keys or (left.values, right.values)
    shares_codes = left.codes is right.codes and len(left_keys) == len(right_keys)
    if left.is_constant or right.is_constant or shares_codes:
        return replace(right if left.is_constant else left, values=function(left_keys, right_keys))
    return Operand("", function(left.decode(left_keys), right.decode(right_keys)))


def _compare_equality(function: Function, left: Operand, right: Operand) -> Operand:
    """Text on both sides: typed where both spell numbers or times, and otherwise exact."""
    exact = combine(function, left, right)
    sides = sorted([left, right], key=lambda side: not side.is_constant)  # The cheap one first.
    if _are_numbers(*sides) and not any(side.has_identifiers for side in sides):
        keys = _build_number_keys(left, right)
        if not sides[0].is_constant:
            return combine(function, left, right, keys)
        _check_number_spellings(*sides)
    elif _are_temporal(*sides):
        keys = _build_temporal_keys(left, right, is_equality=True, allows_text=True)
    else:
        if sides[0].is_constant:
            _check_spelling(*sides)
        return exact
    is_typed = combine(operator.eq, left, right, keys).values.is_not_null()
    values = combine(function, left, right, keys).values
    return replace(exact, values=values.zip_with(is_typed, exact.values))


def _check_number_spellings(literal: Operand, column: Operand) -> None:
    """'3.10' may be a version, which differs from 3.1, unless all values are formatted alike."""
    text, numbers = (
        literal.texts[0],
        [x.number_texts.cast(pl.Float64, strict=False) for x in (literal, column)],
    )
    spellings = column.texts.filter(numbers[0] == numbers[1]).to_list()
    others = [spelling for spelling in spellings if spelling != text]
    if not others or not any(map(str.isdigit, text)):
        return
    decimal_counts = column.number_texts.drop_nulls().str.replace(r"^[^.]*", "").str.len_bytes()
    is_ambiguous = len(others) < len(spellings) or ("." in text and decimal_counts.n_unique() > 1)
    if is_ambiguous and not all(len(x) > 15 for x in others):  # Those may differ beyond Float64.
        raise InputError(
            f"{column.name} has {others[0]!r}, which equals {literal.name} only as a number; drop "
            f"the quotes to compare numbers, or use CAST({column.name} AS VARCHAR) to compare text"
        )


def match_literals(column: Operand, literals: list[Operand]) -> Operand | None:
    """IN by one hash lookup, or `None` if a value has several spellings and needs `compare`."""
    if column.kind != "inferred" or not all(x.is_constant for x in literals):
        return None
    texts = pl.concat([literal.texts for literal in literals])
    are_integers = all(x.str.contains(_PLAIN_INTEGER).all() for x in (texts, column.known_texts))
    are_words = all(literal.kind == "inferred" for literal in literals) and (
        texts.str.contains(r"^\p{L}").all()
        and not texts.str.contains(_TIME_LIKE).any()
        and column.numbers is None
    )
    if not (are_words or (are_integers and column.known_texts.count() == column.texts.count())):
        return None
    return replace(column, values=column.texts.is_in(texts.implode()))


def _check_spelling(literal: Operand, column: Operand) -> None:
    """Refuse a literal that matches no text, but may match a value in another spelling."""
    if literal.numbers is None:
        if column.numbers is not None and literal.timestamps.date_count:
            _build_temporal_keys(literal, column, is_equality=True)
    elif not literal.has_identifiers and not (column.texts == literal.texts).any():
        digits = column.texts.str.replace_all(r"[\p{Sc}%,'\s]", "")
        is_equal = digits.cast(pl.Float64, strict=False) == literal.numbers.cast(pl.Float64)
        if column.numbers is None and (is_equal & ~digits.str.contains(IDENTIFIER)).any():
            raise build_number_error(column)


def _are_numbers(*operands: Operand) -> bool:
    return all(operand.numbers is not None for operand in operands)


def _are_temporal(first: Operand, second: Operand) -> bool:
    """Whether an equality is one of dates or times. Only `first` may be a literal."""
    if not all(side.texts.str.contains(_TIME_LIKE).any() for side in (first, second)):
        return False
    if first.timestamps.is_valid.any():
        return True
    is_label = first.is_constant and (first.texts == second.texts).any()  # Such as the gene SEPT9.
    return not is_label and second.timestamps.is_valid.any()


def _is_text_order(left: Operand, right: Operand) -> bool:
    """Whether one side is all plain text, and the other has some."""
    masks = [find_plain_text(left), find_plain_text(right)]
    return all(mask.any() for mask in masks) and any(mask.all() for mask in masks)


def find_plain_text(operand: Operand) -> pl.Series:
    texts = operand.known_texts.drop_nulls()
    return ~texts.str.contains(_NOT_PLAIN_TEXT) | texts.str.contains(_YEAR_AND_PERIOD)


def _build_temporal_keys(
    left: Operand, right: Operand, is_equality: bool, allows_text: bool = False
) -> list[pl.Series]:
    for side in sorted([left, right], key=lambda side: side.is_constant):
        timestamps = side.timestamps
        is_invalid = timestamps.values.is_not_null() & ~timestamps.is_valid
        if allows_text:
            is_invalid &= side.texts.str.contains(_TIME_LIKE) & ~side.texts.str.contains(TIMESTAMP)
        if is_invalid.any():
            raise timestamps.build_format_error(is_invalid)
    if not (left.timestamps.is_valid.any() and right.timestamps.is_valid.any()):
        return [side.timestamps.parts["precision"] for side in (left, right)]  # One is all null.
    return build_keys(left.timestamps, right.timestamps, is_equality)


def _build_number_keys(left: Operand, right: Operand) -> list[pl.Series]:
    keys = []
    for side, other in (left, right), (right, left):
        if side.numbers is not None:
            keys.append(side.numbers)
        elif other.numbers is not None and not other.numbers.count():
            keys.append(side.texts.str.len_bytes())  # Against NULL, any key gives the same result.
        else:
            raise build_number_error(side)
    if all(key.dtype.is_integer() for key in keys):
        return keys
    keys = [key.cast(pl.Float64).fill_nan(None) for key in keys]
    if not all((key.abs() >= 2**53).any() for key in keys):
        return keys
    # Float64 cannot tell such integers apart, so they are compared by their exact ranks.
    texts = [
        x.number_texts.set(key.is_null(), None) for x, key in zip((left, right), keys, strict=True)
    ]
    context = Context(prec=MAX_PREC, traps=[])
    decimals = {
        text: context.create_decimal(text) for text in pl.concat(texts).drop_nulls().unique()
    }
    rank_of = {number: rank for rank, number in enumerate(sorted(set(decimals.values())))}
    ranks = {text: rank_of[number] for text, number in decimals.items()}
    return [side.replace_strict(ranks, return_dtype=pl.Int64) for side in texts]


def build_number_error(operand: Operand) -> InputError:
    name, texts = operand.name, operand.number_texts
    is_text = texts.is_not_null() & texts.cast(pl.Float64, strict=False).is_null()
    sample = operand.texts.filter(is_text)[0]
    text_remedy = "to compare as text, use CAST(... AS VARCHAR) and 'quotes'"
    if operand.is_constant:
        return InputError(f"{name} is not a number; write one as in 1200.5, or, {text_remedy}")
    if re.search(DATE_LIKE + r"|\d:\d", sample):
        remedy = "compare dates and times with a quoted one, such as '2024-01-31' or '09:30'"
    elif re.fullmatch(r"[^\d#]*\d[\d.,'\s]*\D*", sample) and (
        signs := re.findall(r"[^-+\d.,]+|,", sample)
    ):
        sign = next((sign for sign in signs if sign != ","), ",")
        if sign == "," and (re.search(r"\..*,", sample) or texts.str.contains(DECIMAL_COMMA).any()):
            sign = "."
        remedy = (
            f"if {sign!r} is a unit or thousands separator, use REPLACE({name}, {quote(sign)}, '')"
        )
    else:
        remedy = suggest_nullif(name, sample)
    return InputError(f"{name} contains text, such as {sample!r}; {remedy}; {text_remedy}")

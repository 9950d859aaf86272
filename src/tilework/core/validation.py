"""Validation of parameters, and the exact conversion of fractional thresholds to counts."""

import math
from collections.abc import Collection
from fractions import Fraction
from numbers import Real

from tilework.core.errors import InputError, Message, Parameter

# Greater than any count, and small enough that adding to it cannot overflow int64.
UNLIMITED = 2**62
MAX_RESULTS = 50_000_000
MAX_RULES = 20_000_000  # A rule takes a few times the memory of an itemset.


def validate_integer(name: str, value: object, minimum: int = 1) -> int:
    """Return `value` as an int of at least `minimum`, capped at UNLIMITED."""
    number = _convert_to_float(value)
    if not (number >= minimum and number.is_integer()):
        shown = int(number) if number.is_integer() else value
        raise InputError(
            Parameter(name, value), f" must be an integer, {minimum} or more, not {shown!r}"
        )
    return min(int(value), UNLIMITED)  # type: ignore[call-overload]


def validate_limit(name: str, value: object) -> int:
    """Return a positive integer, or UNLIMITED for `None` or infinity."""
    if value is None or _convert_to_float(value) == math.inf:
        return UNLIMITED
    return validate_integer(name, value)


def validate_range(name: str, value: object, minimum: float, maximum: float) -> float:
    """Return `value` as a float from `minimum` to `maximum`, inclusive."""
    number = _convert_to_float(value)
    if not minimum <= number <= maximum:
        raise InputError(
            Parameter(name, value), f" must be a number from {minimum} to {maximum}, not {value!r}"
        )
    return number


def validate_significance_level(value: object) -> float:
    if not 0 < (level := _convert_to_float(value)) <= 1:
        raise InputError(
            Parameter("significance_level", value),
            f" must be above 0 and at most 1, such as 0.05, not {value!r}",
        )
    return level


def validate_non_negative(name: str, value: object, keyword: str = "") -> float:
    """Return `value` as a float from 0 to infinity. `keyword` is also valid, for the message."""
    number = _convert_to_float(value)
    if not number >= 0:
        alternative = f" or {keyword}," if keyword else ""
        raise InputError(
            Parameter(name, value), f" must be a number, 0 or more,{alternative} not {value!r}"
        )
    return number


def validate_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that matches `value`, ignoring case."""
    if not isinstance(value, str) or value.lower() not in choices:
        raise InputError(
            Parameter(name, value), f" must be one of {', '.join(choices)}, not {value!r}"
        )
    return value.lower()


def resolve_min_count(min_support: object, min_count: object, total: int) -> int:
    """Return the minimum count of a frequent itemset. Exactly one threshold must be given."""
    if (min_support is None) == (min_count is None):
        raise InputError(
            "give one threshold: ",
            Parameter("min_support", min_support),
            " (a fraction of the rows, such as 0.01) or ",
            Parameter("min_count", min_count),
            " (a number of rows)",
        )
    if min_count is not None:
        return validate_integer("min_count", min_count)
    support = _convert_to_float(min_support)
    if not 0 < support <= 1:
        remedy = Message("; for a number of rows, use ", Parameter("min_count"))
        raise InputError(
            Parameter("min_support", min_support),
            f" must be a fraction above 0 and at most 1, not {min_support!r}",
            remedy if support > 1 else "",
        )
    return max(1, compute_min_count(support, total))


def compute_min_count(fraction: float, total: int) -> int:
    """Return the smallest count with count / total >= fraction."""
    count = compute_max_count(fraction, total)
    return count + 1 if total and count / total < fraction else count


def compute_max_count(fraction: float, total: int) -> int:
    """Return the largest count with count / total <= fraction.

    Division rounds as the caller's literal was rounded, so 7 / 25 == 0.28. Multiplication does
    not: 0.28 * 25 > 7.
    """
    if not total or fraction * total >= UNLIMITED:
        return UNLIMITED if total else 0
    count = math.floor(Fraction(fraction) * total)
    return count + 1 if (count + 1) / total <= fraction else count


def _convert_to_float(value: object) -> float:
    """Convert through decimal text, so that a float32 0.28 is 0.28. A non-number becomes NaN."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return math.nan
    return float(value) if isinstance(value, Fraction) else float(str(value))

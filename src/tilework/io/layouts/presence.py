"""Which values of a matrix are ones."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from tilework.core.errors import InputError, Message, Parameter
from tilework.core.text import format_label_list
from tilework.io.options import ReadOptions
from tilework.io.values import get_comparison_key, is_missing_mark, parse_number, parse_truth_word

Locator: TypeAlias = Callable[[Any], str]  # Says where a value occurs, as in "the column 'a'".

_UNITS = "%$€£ "
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# Words that say that something is absent or unknown are never marks.
_NEGATION = re.compile(
    r"wt|wild[\W_]?type|ref|normal|neg(ative)?|absent|denied|deny|revoked|removed|inactive|disabled"
    r"|blocked|off|nil|nd|unk|unknown|missing|no[nt]?[\W_].*|#.*|[o✗✘✖❌\u2212☐○\u2013\u2014]|-+",
    re.IGNORECASE,
)


class PresenceRule:
    """Applies `present` or `min_value`, or else the defaults that need no guess."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._present_keys = set(map(get_comparison_key, options.present))

    def is_present(self, value: Any) -> bool:
        """The result is only meaningful for values that `validate_values` accepts."""
        if self._present_keys:
            return get_comparison_key(value) in self._present_keys
        quantity = parse_quantity(value)
        if self._options.min_value is not None:
            return quantity is not None and quantity >= self._options.min_value
        return quantity is None or quantity > 0

    def validate_values(self, values: set[Any], locate_value: Locator) -> list[Any]:
        """Raise unless the meaning of the matrix's distinct `values` is settled. Return its marks.

        `None` among the values stands for empty cells. A mark is a word that counts as a one only
        because the absent cells are empty.
        """
        filled = values - {None}
        if self._present_keys:
            if filled and not any(map(self.is_present, filled)):
                raise InputError(
                    self._options.get_parameter("present"),
                    f" names {_list_values(self._options.present)}, but the matrix has "
                    f"only the values {_list_values(filled)}",
                )
            return []
        quantities = {value: parse_quantity(value) for value in filled}
        words = sorted((x for x, quantity in quantities.items() if quantity is None), key=str)
        for mark in filter(is_missing_mark, words):
            raise InputError(
                f"{locate_value(mark)} has {mark!r}, which is neither a one nor a zero; ",
                self._options.suggest_missing_or_unknown(),
            )
        if self._options.min_value is not None:
            self._validate_comparable(filled, words, locate_value)
            return []
        negatives = [x for x, quantity in quantities.items() if quantity and quantity < 0]
        has_empty_absent_cells = None in values and 0 not in quantities.values()
        negations = [word for word in words if _NEGATION.fullmatch(str(word))]
        if unsettled := negatives or negations or ([] if has_empty_absent_cells else words):
            raise self.build_value_error(min(unsettled, key=str), values, locate_value)
        return words

    @staticmethod
    def build_value_error(value: Any, values: set[Any], locate_value: Locator) -> InputError:
        row_advice = Message("; if that column describes the rows, list it in ", Parameter("row"))
        return InputError(
            f"{locate_value(value)} has {value!r}, which may or may not be a one; the matrix has "
            f"the values {_list_values(values - {None})}. List those that are ones in ",
            Parameter("present"),
            ", or give the smallest number that is a one in ",
            Parameter("min_value"),
            "; list any that mean not observed in ",
            Parameter("unknown"),
            row_advice if isinstance(value, str) else "",
        )

    def _validate_comparable(
        self, values: set[Any], words: list[Any], locate_value: Locator
    ) -> None:
        min_value = self._options.get_parameter("min_value")
        for word in words:
            raise InputError(
                f"{locate_value(word)} has {word!r}, which ",
                min_value,
                " cannot compare; ",
                self._options.suggest_missing_or_unknown(),
                "; if that column names the rows, give it in ",
                Parameter("row"),
            )
        texts = [value.strip(_UNITS) for value in values if isinstance(value, str)]
        ambiguous = sorted(filter(_AMBIGUOUS_NUMBER.fullmatch, texts))
        has_decimal_comma = any(
            "," in text and parse_number(text) is not None for text in set(texts) - set(ambiguous)
        )
        threshold = self._options.min_value or 0
        for text in () if has_decimal_comma else ambiguous:
            if (float(text.replace(",", ".")) >= threshold) != (
                int(text.replace(",", "")) >= threshold
            ):
                raise InputError(
                    f"the comma in {text!r} may separate thousands or decimals, which ",
                    min_value,
                    " needs to know; save the numbers without thousands separators, and with "
                    "decimal points",
                )


def parse_quantity(value: Any) -> float | None:
    """A number, perhaps with a unit or grouped digits. Truth words are 0 and 1."""
    if not isinstance(value, str):
        return parse_number(value)
    number = parse_number(value.strip(_UNITS))
    if number is not None:
        return number
    truth = parse_truth_word(value)
    return parse_grouped_number(value) if truth is None else float(truth)


def parse_grouped_number(value: Any) -> float | None:
    """A number with thousands separators, such as 1,200 or 1.200,50."""
    match = _GROUPED_NUMBER.fullmatch(value.strip(_UNITS)) if isinstance(value, str) else None
    return parse_number(match[0].replace(match[1], "")) if match else None


def _list_values(values: Iterable[Any]) -> str:
    return format_label_list(sorted(map(repr, values)), 100)

"""The measures of a rule, from its counts. They work on scalars and on arrays."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from tilework.core.validation import validate_non_negative, validate_range


class Measures(NamedTuple):
    confidence: Any
    lift: Any
    leverage: Any
    conviction: Any


RuleSortKey: TypeAlias = Literal[
    "count", "support", "confidence", "lift", "leverage", "conviction", "expected", "surprise"
]
SORT_KEYS = get_args(RuleSortKey)


def compute_measures(
    count: Any, antecedent_count: Any, consequent_count: Any, n_rows: Any
) -> Measures:
    """Each measure ends in its only division, so it rounds exactly as an equal threshold does.

    `n_rows` must be floating-point, since the products of weights overflow int64.
    """
    observed, expected, violations = (
        n_rows * count,
        1.0 * antecedent_count * consequent_count,
        antecedent_count - count,
    )
    return Measures(
        count / antecedent_count,
        observed / expected,
        (observed - expected) / (n_rows * n_rows),
        ((n_rows - consequent_count) * antecedent_count + (violations == 0))
        / (n_rows * violations),
    )


def validate_thresholds(
    confidence: float = 0, lift: float = 0, leverage: float = -1, conviction: float = 0
) -> Measures:
    """The minimum of each measure. Every rule meets the defaults."""
    return Measures(
        validate_range("min_confidence", confidence, 0, 1),
        validate_non_negative("min_lift", lift),
        validate_range("min_leverage", leverage, -1, 1),
        validate_non_negative("min_conviction", conviction),
    )


def is_selective(thresholds: Measures) -> bool:
    """Whether a threshold other than confidence can reject a rule."""
    return thresholds[1:] != validate_thresholds()[1:]

import numpy as np
import pytest

from tilework.core import validation
from tilework.core.errors import InputError
from tilework.core.validation import compute_max_count, resolve_min_count


def test_count_over_total_converts_back_to_the_count():
    for total in range(1, 120):
        for count in range(1, total + 1):
            assert resolve_min_count(count / total, None, total) == count
            assert compute_max_count(count / total, total) == count


def test_fractions_between_counts():
    assert resolve_min_count(0.281, None, 25) == 8
    assert resolve_min_count(1e-12, None, 25) == 1
    assert resolve_min_count(np.float32(0.28), None, 25) == 7
    assert compute_max_count(0.279, 25) == 6


@pytest.mark.parametrize(
    ("validate", "arguments"),
    [
        (validation.validate_integer, ()),
        (validation.validate_limit, ()),
        (validation.validate_non_negative, ()),
        (validation.validate_range, (0, 1)),
        (validation.validate_choice, (["all"],)),
    ],
)
@pytest.mark.parametrize("value", [-1.5, True, "many"])
def test_error_carries_the_parameter_and_its_value(validate, arguments, value):
    with pytest.raises(InputError, match=f"^`size` must be .* not {value!r}$") as raised:
        validate("size", value, *arguments)
    assert (raised.value.parameter, raised.value.value) == ("size", value)


def test_support_above_one_suggests_min_count():
    with pytest.raises(InputError) as raised:
        resolve_min_count(5, None, 25)
    assert (raised.value.parameter, raised.value.value) == ("min_support", 5)
    assert raised.value.message.format(lambda parameter: parameter.name).endswith("use min_count")

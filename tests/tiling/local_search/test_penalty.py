import math

import pytest

from tilework.tiling.local_search.penalty import UNBOUNDED_CONTROL, PenaltyController


@pytest.mark.parametrize("initial_weight", [1e-3, 0.5, 400])
def test_the_weight_converges_to_where_the_amount_meets_the_target(initial_weight):
    controller = PenaltyController(initial_weight)
    for _ in range(60):
        controller.update(amount=3e6 / controller.weight, target=1e6)
    assert controller.weight == pytest.approx(3, rel=0.05)


def test_the_weight_stays_within_its_bounds():
    controller = PenaltyController(1.0)
    for _ in range(200):
        controller.update(amount=1000, target=0)
    assert controller.weight == controller.parameters.max_weight


def test_a_constant_step_that_halves_at_crossings_bisects():
    control = UNBOUNDED_CONTROL._replace(initial_step=math.log(2), step_growth=1.0)
    controller = PenaltyController(1.0, control)
    exponents = [math.log2(controller.update(amount, 5)) for amount in (9, 9, 0, 9)]
    assert exponents == pytest.approx([1, 2, 1.5, 1.75])

"""The order of solutions that the manual states for each kind of summary."""

import math

import pytest

from tilework.tiling.model.limits import Limits
from tilework.tiling.model.metrics import Metrics


@pytest.mark.parametrize(
    ("options", "better", "worse"),
    [
        ({}, Metrics(9, 90, 100, 0), Metrics(1, 10, 99, 0)),
        ({"max_false_positives": 0.5}, Metrics(9, 40, 100, 50), Metrics(1, 41, 100, 0)),
        ({"max_false_positives": 0.5}, Metrics(9, 40, 100, 5), Metrics(1, 40, 100, 6)),
        ({"max_false_positives": math.inf}, Metrics(9, 90, 100, 5), Metrics(1, 10, 100, 6)),
        ({"max_false_positives": math.inf}, Metrics(9, 90, 100, 500), Metrics(1, 10, 99, 0)),
        ({"max_false_positives": "auto"}, Metrics(9, 90, 90, 0), Metrics(1, 10, 100, 11)),
        ({"minimize": "tiles"}, Metrics(1, 90, 100, 0), Metrics(2, 10, 100, 0)),
        ({"min_coverage": 0.9}, Metrics(9, 40, 90, 0), Metrics(1, 41, 100, 0)),
        ({"min_coverage": 0.9}, Metrics(9, 90, 90, 0), Metrics(1, 10, 89, 0)),
    ],
)
def test_the_rank_orders_solutions_as_documented(options, better, worse):
    objective = Limits.from_options(max_tiles=9, **options).build_objective(nonzero_count=100)
    assert objective.compute_rank(better) < objective.compute_rank(worse)

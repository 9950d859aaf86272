"""The order of the input does not matter, and more freedom never gives a worse summary."""

import numpy as np
import pytest

import tilework as tw
from tests.tiling.naive_policy import draw_data

pytestmark = pytest.mark.property


def reorder_data(data, rng):
    rows, items = (rng.permutation(size) for size in data.shape)
    labels = [f"r{row}" for row in rows], [f"i{item}" for item in items]
    reordered = tw.Transactions(data.matrix[rows][:, items], *labels)
    return reordered.with_unknown(data.unknown_matrix[rows][:, items])


def list_tiles(summary):
    return [(sorted(tile.rows), sorted(tile.items)) for tile in summary]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"minimize": "tiles"},
        {"max_false_positives": 0.2},
        {"max_tiles": 3, "max_false_positives": "auto"},
        {"max_cost": 15},
        {"min_coverage": 0.7},
        {"max_items": 3, "conflicts": [("i0", "i1"), ("i1", "i2")], "minimize": "tiles"},
        {"max_tiles_per_row": 3, "fixed_tiles": [["i1", "i2"], ["i0", "i1"]]},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_another_order_gives_the_same_tiles(options, seed):
    rng = np.random.default_rng(seed)
    data = draw_data(rng, 40, 12)
    first, second = (tw.summarize(reorder_data(data, rng), **options, effort=0.05) for _ in "ab")
    assert list_tiles(first) == list_tiles(second)


def test_another_order_gives_the_same_tradeoff():
    rng = np.random.default_rng(0)
    data = draw_data(rng, 40, 12)
    first, second = (tw.tradeoff(reorder_data(data, rng), max_tiles=4, effort=0.05) for _ in "ab")
    assert list_tiles(first.summary(3)) == list_tiles(second.summary(3))


def draw_noise(seed):
    """At a low effort, searches on it end far from the optimum and differ."""
    return np.random.default_rng(seed).random((40, 20)) < 0.5


@pytest.mark.parametrize("seed", range(6))
def test_more_freedom_is_never_worse(seed):
    def summarize(**options):
        return tw.summarize(draw_noise(seed), **options, effort=0.003)

    default, fewest = summarize(), summarize(minimize="tiles")
    assert (len(fewest), fewest.cost) <= (len(default), default.cost)
    assert summarize(max_false_positives=0.003).cost <= default.cost
    exact, auto = (summarize(max_tiles=18, max_false_positives=each) for each in (0, "auto"))
    assert auto.covered - auto.false_positives >= exact.covered
    assert summarize(max_tiles=18, max_false_positives=0.003).covered >= exact.covered


@pytest.mark.parametrize("seed", range(3))
def test_more_effort_never_costs_more(seed):
    cells = draw_noise(seed)[:16, :12]
    assert tw.summarize(cells, effort=1.01).cost <= tw.summarize(cells).cost

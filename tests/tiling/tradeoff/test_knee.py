import numpy as np
import pytest

from tilework.tiling.tradeoff.knee import find_bend, find_knee


@pytest.mark.parametrize(
    ("losses", "knee", "bend"),
    [
        ([100, 70, 45, 25, 24, 23, 22], 3, 3),
        ([100, 70, 69, 25, 24, 23, 22], 3, 3),  # One search is suboptimal.
        ([100, 60, 30, 0], 3, None),
        ([100, 90, 80, 70, 60], None, None),
        ([100, 60, 36, 22, 13, 8, 5, 3, 2], None, 3),
        ([100, 35, 30, 25, 20, 15, 10], None, 1),  # Dense data.
        ([1000, 990, 990, 990], None, 1),
        ([0, 0], None, None),
    ],
)
def test_knee_and_bend_indices(losses, knee, bend):
    assert (find_knee(np.array(losses)), find_bend(np.array(losses))) == (knee, bend)

import numpy as np
import pytest

from tilework.core.arrays import argsort_stable


@pytest.mark.parametrize("max_key", [0, 2**32 - 1, 2**32, 10**15])
@pytest.mark.parametrize("length", [0, 1000])
def test_argsort_stable_keeps_the_order_of_equal_keys(max_key, length):
    keys = np.random.default_rng(0).choice([0, 1, max_key // 2, max_key], length)
    assert argsort_stable(keys).tolist() == sorted(range(length), key=keys.__getitem__)

"""The sort of itemsets, against Python's."""

import numpy as np
import pytest

from tilework.core.coordinates import build_from_coordinates
from tilework.mining import ordering


@pytest.mark.parametrize("scale", [0, -1, 2**30, 2**60, 0.5])
@pytest.mark.parametrize("n_columns", [14, 2**31 - 1])
@pytest.mark.parametrize("n_draws", [0, 1, 2000])
def test_order_is_by_value_then_length_then_items(monkeypatch, n_columns, n_draws, scale):
    monkeypatch.setattr(ordering, "_CHUNK_SIZE", 100)
    rng = np.random.default_rng(0)
    cells = rng.permutation(np.unique(rng.random((n_draws, 14)) < rng.random((n_draws, 1)), axis=0))
    rows, columns = cells.nonzero()
    matrix = build_from_coordinates(rows, columns * (n_columns // 14), (len(cells), n_columns))
    values = scale * rng.integers(4, size=len(cells))
    keys = [(values[i], row.sum(), np.flatnonzero(row).tolist()) for i, row in enumerate(cells)]
    expected = sorted(range(len(keys)), key=keys.__getitem__)
    assert ordering.argsort_itemsets(matrix, values).tolist() == expected

import numpy as np
import pytest

from tilework.core import coordinates


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_row_blocks_match_a_dense_matrix(monkeypatch, threads, is_sorted):
    monkeypatch.setattr(coordinates, "_MIN_PARALLEL_CELL_COUNT", 1)
    monkeypatch.setattr(coordinates, "resolve_threads", lambda _: threads)
    rng = np.random.default_rng(0)
    for _ in range(50):
        shape, cell_count = tuple(rng.integers(1, 9, 2).tolist()), rng.integers(1, 600)
        rows, columns = (rng.integers(0, size, cell_count) for size in shape)
        rows = np.sort(rows) if is_sorted else rows
        expected = np.zeros(shape, bool)
        expected[rows, columns] = True
        matrix = coordinates.build_from_coordinates(rows, columns, shape)
        assert np.diff(matrix.indptr).tolist() == expected.sum(axis=1).tolist()
        assert matrix.indices.tolist() == expected.nonzero()[1].tolist()


@pytest.mark.parametrize("min_parallel_count", [1, 100])
@pytest.mark.parametrize(("row", "column"), [(3, 0), (0, 3), (-1, 0), (0, -1)])
def test_a_cell_outside_the_matrix_is_an_error(monkeypatch, min_parallel_count, row, column):
    monkeypatch.setattr(coordinates, "_MIN_PARALLEL_CELL_COUNT", min_parallel_count)
    with pytest.raises(ValueError, match=r"index|negative|exceeds"):
        coordinates.build_from_coordinates(np.array([2, row, 1]), np.array([0, column, 1]), (3, 3))

import pytest

from tilework.tiling.model.reduced_matrix import ITEMS, ROWS


@pytest.fixture(params=[ROWS, ITEMS], ids=["rows", "items"])
def axis(request):
    """The major axis. Every move must work in both orientations."""
    return request.param

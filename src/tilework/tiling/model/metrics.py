"""The totals by which lists of tiles are compared."""

from typing import NamedTuple, TypeVar

from tilework.core.arrays import Array

Size = TypeVar("Size", int, Array)


class Metrics(NamedTuple):
    n_tiles: int
    cost: int
    covered: int  # Nonzeros inside at least one tile.
    false_positives: int  # Zeros inside at least one tile.


def compute_tile_cost(row_count: Size, item_count: Size) -> Size:
    """The cost of one tile, or of each of several."""
    return row_count + item_count

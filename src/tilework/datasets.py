"""Synthetic data of any size. The same options and seed give the same data."""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array, Matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import InputError, Parameter
from tilework.core.transactions import Transactions, validate_size
from tilework.core.validation import validate_integer, validate_non_negative

__all__ = ["Planted", "planted_tiles", "skewed_baskets"]

_MAX_SIZE_ESTIMATE = 1e18  # Keeps an infinite estimate of the nonzeros convertible to int.
_SIZE_FACTOR_RANGE = 0.5, 1.5  # Of a tile's row or item count, relative to the mean.


class Planted(NamedTuple):
    """Generated data, and the tiles that were planted in it."""

    data: Transactions
    row_matrix: Matrix  # Rows × tiles.
    item_matrix: Matrix  # Tiles × items.

    @property
    def cost(self) -> int:
        """The planted tiles' rows plus their items."""
        return int(self.row_matrix.nnz + self.item_matrix.nnz)


def planted_tiles(
    n_rows: int = 1000,
    n_items: int = 200,
    n_tiles: int = 20,
    *,
    items_per_tile: float = 15,
    tiles_per_row: float = 2,
    removed: float = 0,
    strays: float = 0,
    seed: int = 0,
) -> Planted:
    """Plant tiles with uniformly random rows and items, which may overlap, and add noise.

    Args:
        n_rows: The number of rows.
        n_items: The number of items.
        n_tiles: The number of tiles. Each dimension is 0.5 to 1.5 times its mean size.
        items_per_tile: The mean number of items in a tile.
        tiles_per_row: The mean number of tiles that a row is in.
        removed: The fraction of the tiles' ones to remove.
        strays: Ones to add outside the tiles, as a fraction of the tiles' ones.
        seed: The seed of the random generator.
    """
    n_rows, n_items = validate_integer("n_rows", n_rows), validate_integer("n_items", n_items)
    n_tiles = validate_integer("n_tiles", n_tiles)
    width = min(validate_non_negative("items_per_tile", items_per_tile), n_items)
    height = min(validate_non_negative("tiles_per_row", tiles_per_row) * n_rows / n_tiles, n_rows)
    if validate_non_negative("removed", removed) > 1:
        raise InputError(
            Parameter("removed", removed), f" must be a fraction from 0 to 1, not {removed!r}"
        )
    strays = min(validate_non_negative("strays", strays), n_rows * n_items)
    validate_size(
        n_rows, n_items, round(min(n_tiles * width * height * (1 + strays), _MAX_SIZE_ESTIMATE))
    )

    generator = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    row_matrix = _draw_subsets(generator, n_tiles, height, n_rows).T.tocsr()
    item_matrix = _draw_subsets(generator, n_tiles, width, n_items)
    rows, items = (row_matrix @ item_matrix).nonzero()
    tile_cells = rows.astype(np.int64) * n_items + items
    kept = generator.choice(tile_cells, round((1 - removed) * len(tile_cells)), replace=False)
    added = _draw_free_cells(
        generator, np.sort(tile_cells), n_rows * n_items, round(strays * len(tile_cells))
    )
    matrix = build_from_coordinates(
        *np.divmod(np.concatenate([kept, added]), n_items), (n_rows, n_items)
    )
    return Planted(Transactions(matrix), row_matrix, item_matrix)


def skewed_baskets(
    n_rows: int = 10_000,
    n_items: int = 1000,
    *,
    items_per_row: float = 10,
    skew: float = 1,
    seed: int = 0,
) -> Transactions:
    """Sparse baskets whose items are drawn independently from a Zipf distribution.

    Args:
        n_rows: The number of baskets. Their lengths follow a geometric distribution.
        n_items: The number of items.
        items_per_row: The mean number of draws for a basket. An item drawn twice counts once.
        skew: Item `k` is drawn in proportion to `1 / (k + 1) ** skew`. 0 is uniform.
        seed: The seed of the random generator.
    """
    n_rows, n_items = validate_integer("n_rows", n_rows), validate_integer("n_items", n_items)
    if validate_non_negative("items_per_row", items_per_row) < 1:
        raise InputError(
            Parameter("items_per_row", items_per_row), f" must be 1 or more, not {items_per_row!r}"
        )
    validate_size(n_rows, n_items, round(min(n_rows * items_per_row, _MAX_SIZE_ESTIMATE)))
    generator = np.random.default_rng(validate_integer("seed", seed, minimum=0))
    item_weights = np.arange(1.0, n_items + 1) ** -validate_non_negative("skew", skew)
    rows = np.repeat(
        np.arange(n_rows, dtype=np.int32), generator.geometric(1 / items_per_row, n_rows)
    )
    items = generator.choice(n_items, len(rows), p=item_weights / item_weights.sum()).astype(
        np.int32
    )
    return Transactions(build_from_coordinates(rows, items, (n_rows, n_items)))


def _draw_subsets(
    generator: np.random.Generator, n_sets: int, mean_size: float, n_values: int
) -> Matrix:
    """A matrix whose rows are random non-empty subsets of `range(n_values)`."""
    size_factors = generator.uniform(*_SIZE_FACTOR_RANGE, n_sets)
    sizes = np.clip(np.round(mean_size * size_factors), 1, n_values).astype(int)
    indices = np.concatenate([generator.choice(n_values, size, replace=False) for size in sizes])
    return build_from_coordinates(np.repeat(np.arange(n_sets), sizes), indices, (n_sets, n_values))


def _draw_free_cells(
    generator: np.random.Generator, occupied: Array, n_cells: int, count: int
) -> Array:
    """Draw cells outside the sorted `occupied` by their rank, which needs no rejection sampling."""
    n_free = n_cells - len(occupied)
    ranks = generator.choice(n_free, min(count, n_free), replace=False)
    return np.add(ranks, np.searchsorted(occupied - np.arange(len(occupied)), ranks, side="right"))

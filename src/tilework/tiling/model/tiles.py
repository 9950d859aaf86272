"""A list of tiles, in the form that kernels accept."""

from typing import NamedTuple

from tilework.core.arrays import Array, Matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.metrics import compute_tile_cost


class Tiles(NamedTuple):
    """For each tile, its row indices and its item indices, both sorted."""

    rows: RaggedArray
    items: RaggedArray

    def take(self, tile_indices: Array) -> "Tiles":
        return Tiles(self.rows.take(tile_indices), self.items.take(tile_indices))

    def concatenate(self, other: "Tiles") -> "Tiles":
        return Tiles(self.rows.concatenate(other.rows), self.items.concatenate(other.items))

    def count(self) -> int:  # type: ignore[override]
        return len(self.rows.offsets) - 1

    def list_cells(self, shape: tuple[int, int]) -> Matrix:
        """The cells inside at least one tile."""
        row_matrix = self.rows.transpose(shape[0]).to_matrix(self.count())
        return (row_matrix @ self.items.to_matrix(shape[1])).sorted_indices()

    def get_costs(self) -> Array:
        return compute_tile_cost(self.rows.get_lengths(), self.items.get_lengths())

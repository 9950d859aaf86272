"""The fitted statistical model behind a discovered summary."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tilework.core.arrays import Array, Matrix, ReadOnlyArrays, build_bool_matrix
from tilework.core.transactions import Labels, rank_used_labels


@dataclass(frozen=True, eq=False)
class TileModel(ReadOnlyArrays):
    """A noisy-OR model; `tiling.discovery` defines it. A summary shows its first tiles."""

    is_logistic: bool
    row_shape: float  # Of the gamma prior on row rates.
    # For each item.
    item_rates: Array
    item_offsets: Array
    item_matrix: Matrix  # Tiles × items.
    # For each tile.
    priors: Array
    evidence: Array  # In bits.
    background_densities: Array  # What a model with no tile gives the tile's cells.
    # For each nonzero of `item_matrix`.
    densities: Array
    item_evidence: Array  # In bits: what the tile would lose without the item.

    def __len__(self) -> int:
        return len(self.priors)

    def take_tiles(self, tiles: Array) -> Self:
        """The model with its tiles in this order."""
        old = self.item_matrix
        positions = Matrix((np.arange(1, old.nnz + 1), old.indices, old.indptr), old.shape)[tiles]
        slots = positions.data.astype(np.intp) - 1
        return replace(
            self,
            item_matrix=build_bool_matrix(positions.indptr, positions.indices, old.shape[1]),
            priors=self.priors[tiles],
            evidence=self.evidence[tiles],
            background_densities=self.background_densities[tiles],
            densities=self.densities[slots],
            item_evidence=self.item_evidence[slots],
        )

    def rank_items(self, n_tiles: int, item_labels: Labels) -> Matrix:
        """The first tiles × items, with each tile's indices by descending evidence, then label."""
        offsets = self.item_matrix.indptr[: n_tiles + 1]
        tiles = np.repeat(np.arange(n_tiles), np.diff(offsets))
        items, evidence = self.item_matrix.indices[: len(tiles)], self.item_evidence[: len(tiles)]
        label_ranks = rank_used_labels(item_labels, items)
        # Rounded, since identical items differ in the last digits by when they joined the fit.
        indices = items[np.lexsort((label_ranks, -evidence.round(3), tiles))]
        values = np.ones(len(indices), np.bool_)
        return Matrix((values, indices, offsets), (n_tiles, self.item_matrix.shape[1]))

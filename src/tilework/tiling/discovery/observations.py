"""The nonzeros, indexed by row and by item.

An unknown cell is stored as a nonzero that some tile is certain to set. So it is no evidence for or
against any other tile, or the background.
"""

from typing import NamedTuple

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, prefetch
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions

UNKNOWN_RATE = 20.0
_PREFETCH_DISTANCE = 32  # In nonzeros.
_LOAD_PER_CHUNK = 1 << 16  # Nonzeros plus lists.


class Observations(NamedTuple):
    """An *entry* identifies a nonzero by its index in `by_item.indices`."""

    by_row: RaggedArray
    by_item: RaggedArray
    entries: Array  # uint32: for each nonzero in row-major order, its entry.
    tile_rates: Array  # float32, for each entry: -log P(no tile sets the cell).
    unknown_counts: Array  # For each item.

    @classmethod
    def from_data(cls, data: Transactions) -> "Observations":
        by_row, is_unknown = list_stored_cells(data)
        by_item, entries = by_row.transpose(data.shape[1]), np.empty_like(by_row.indices)
        _fill_entries(by_row.indices, by_item.offsets.copy(), entries)
        tile_rates = np.zeros(len(entries), np.float32)
        tile_rates[entries[is_unknown]] = UNKNOWN_RATE
        unknown_counts = np.bincount(by_row.indices[is_unknown], minlength=data.shape[1])
        return cls(by_row, by_item, entries, tile_rates, unknown_counts)

    def count_nonzeros(self) -> Array:
        """For each item, without the unknown cells."""
        return np.subtract(self.by_item.get_lengths(), self.unknown_counts)

    @property
    def n_rows(self) -> int:
        return len(self.by_row.offsets) - 1

    @property
    def n_items(self) -> int:
        return len(self.by_item.offsets) - 1


def list_stored_cells(data: Transactions) -> tuple[RaggedArray, Array]:
    """Each row's nonzeros and unknown cells, and for each of those whether it is unknown."""
    stored = RaggedArray.from_matrix(
        data.matrix + data.unknown_matrix if data.n_unknown else data.matrix
    )
    return stored, stored.find_entries(RaggedArray.from_matrix(data.unknown_matrix), data.shape[1])


def split_into_chunks(lists: RaggedArray) -> list[tuple[int, int]]:
    """Ranges of lists of about equal work. They do not depend on the thread count."""
    loads = lists.offsets + np.arange(len(lists.offsets))
    bounds = np.unique(np.searchsorted(loads, [*range(0, loads[-1], _LOAD_PER_CHUNK), loads[-1]]))
    return list(zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True))


@inline
def prefetch_tile_rate(data: Observations, index: int) -> None:
    """For a loop in row-major order that is at nonzero `index`."""
    entry = data.entries[min(index + _PREFETCH_DISTANCE, len(data.entries) - 1)]
    prefetch(data.tile_rates, np.int64(entry))


@inline
def prefetch_row_rate(data: Observations, entry: int, row_rates: Array) -> None:
    """For a loop in item-major order that is at `entry`."""
    row = data.by_item.indices[min(entry + _PREFETCH_DISTANCE, len(data.entries) - 1)]
    prefetch(row_rates, np.int64(row))


@kernel
def _fill_entries(items: Array, cursors: Array, entries: Array) -> None:
    for index, item in enumerate(items):
        entries[index] = cursors[item]
        cursors[item] += 1

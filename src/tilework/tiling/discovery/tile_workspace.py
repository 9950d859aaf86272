"""One thread's memory for fitting a tile.

A *column* is an item that has been loaded, with its nonzeros as *cells*. An *active* column is in
the tile. Each *touched* row, which has a nonzero in such a column, gets the next *position*, so
that passes over them are contiguous. All other rows are alike, and share position 0.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline_view
from tilework.core.structures.heap import HEAP_ENTRY
from tilework.tiling.discovery.observations import Observations

COLUMN = np.dtype(
    [
        ("item", "i8"),
        ("start", "i8"),  # Of its cells.
        ("length", "i8"),
        ("is_active", "i8"),
        ("has_own_density", "i8"),  # Otherwise it has the tile's shared one.
        ("n_rejections", "i8"),
        ("density", "f8"),
        # The item's background rates are refitted with the tile, by one factor.
        ("scale", "f8"),
        ("null_scale", "f8"),  # The best one without the tile.
        ("null_likelihood", "f8"),
        ("zero_rates", "f8"),  # The sums of the unscaled background rates.
        ("nonzero_rates", "f8"),
        # Near `density`, the expected log-likelihood is hits·log(d + odds) + misses·log(1 - d).
        ("hits", "f8"),
        ("misses", "f8"),
        ("odds", "f8"),
        ("gain", "f8"),  # The tile's evidence with the item, minus that without it.
    ]
)
STATE = np.dtype(
    [
        *((name, "i8") for name in ("n_columns", "n_active", "n_cells", "n_positions")),
        *((name, "i8") for name in ("n_likely", "n_messages", "work")),
        *((name, "f8") for name in ("prior", "density")),
        ("size", "f8"),  # The expected number of rows in the tile.
        ("unlikely_size", "f8"),  # The part of it outside `likely_rows`.
        ("evidence", "f8"),
    ]
)


class Messages(NamedTuple):
    """What tiles add to `Observations.tile_rates`, or with negative rates, take from it."""

    entries: Array  # uint32, ascending.
    rates: Array  # float32


class TileWorkspace(NamedTuple):
    state: Array  # One STATE.
    columns: Array  # COLUMN
    is_loaded: Array  # For each item.
    # For each cell. They are most of the memory, so only the odds have double precision.
    background_rates: Array
    other_rates: Array  # Of the other tiles.
    odds: Array  # Of a nonzero, if the row is not in the tile.
    gains: Array  # What a nonzero adds to the row's logit, over a zero.
    cell_positions: Array  # In an inactive column, as of the last `locate_cells`.
    row_positions: Array  # For each row.
    # For each position.
    touched_rows: Array
    logits: Array
    posteriors: Array
    # The touched rows whose posterior is not negligible.
    likely_rows: Array
    likely_posteriors: Array
    cell_posteriors: Array  # Of one column.
    # For the search for candidate items.
    item_sums: Array  # Items × 2. All zeros between subroutines.
    seen_items: Array
    queue: Array  # HEAP_ENTRY
    messages: Messages  # The output, in the order of the columns.

    @classmethod
    def allocate(cls, data: Observations) -> Self:
        """Arrays of cells can hold all nonzeros, but take memory only where they are used."""
        n_rows, n_items, n_cells = data.n_rows, data.n_items, len(data.entries)
        return cls(
            state=np.zeros(1, STATE),
            columns=np.empty(n_items, COLUMN),
            is_loaded=np.zeros(n_items, np.bool_),
            background_rates=np.empty(n_cells, np.float32),
            other_rates=np.empty(n_cells, np.float32),
            odds=np.empty(n_cells),
            gains=np.empty(n_cells, np.float32),
            cell_positions=np.empty(n_cells, np.uint32),
            row_positions=np.zeros(n_rows, np.uint32),
            touched_rows=np.empty(n_rows + 2, np.uint32),
            logits=np.empty(n_rows + 1),
            posteriors=np.empty(n_rows + 1),
            likely_rows=np.empty(n_rows + 1, np.uint32),
            likely_posteriors=np.empty(n_rows + 1),
            cell_posteriors=np.empty(n_rows),
            item_sums=np.zeros((n_items, 2)),
            seen_items=np.empty(n_items + 1, np.uint32),
            queue=np.empty(n_items, HEAP_ENTRY),
            messages=Messages(np.empty(n_cells, np.uint32), np.empty(n_cells, np.float32)),
        )

    def get_touched_logits(self) -> Array:
        """Of the last fit. Fits with the same items touch the same rows, in the same order."""
        return self.logits[1 : self.state[0]["n_positions"]].copy()


@inline_view
def get_cells(values: Array, column: Any) -> Array:
    return values[np.uint64(column.start) : np.uint64(column.start + column.length)]

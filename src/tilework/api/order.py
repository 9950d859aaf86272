"""`arrange` and its result, `Order`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tilework.analysis.seriation.ordering import order_matrix
from tilework.api.summary import Summary
from tilework.api.tile_sequence import get_tiling
from tilework.core.arrays import Array, ReadOnlyArrays
from tilework.core.errors import InputError, Parameter
from tilework.core.printing import Printable, Printout
from tilework.core.text import format_count, format_label, format_label_list
from tilework.core.transactions import Transactions
from tilework.core.validation import validate_integer

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from tilework.io.writers.tables import Table

_DEFAULT_MAX_TILES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Order(ReadOnlyArrays, Printable):
    """An order of the data's rows and of its items.

    Attributes:
        rows: The rows' positions in the data, from the top of the plot to the bottom.
        items: The items' positions in the data, from left to right.
        tiles: The indices of the tiles that the order was computed for.
        visual_cost: The sum of those tiles' row spans and item spans. A span is the last rank in
            the order minus the first.
        fragments: The number of contiguous ranges of rows and of items in those tiles. A tile
            that appears as one block has two.
        data: The `Transactions`, in their original order.
    """

    rows: Array
    items: Array
    tiles: Array
    visual_cost: int
    fragments: int
    data: Transactions

    def to_pandas(self) -> "pd.DataFrame":
        """A table with a record for each row and then for each item, in order.

        The columns are `axis` ("row" or "item"), `place` (the rank in the order), `position` in
        the data, and `label` as text.
        """
        from tilework.io.writers.tables import convert_to_pandas

        return convert_to_pandas(self._build_table())

    def to_polars(self) -> "pl.DataFrame":
        """The table of `to_pandas`, as a Polars frame."""
        from tilework.io.writers.tables import convert_to_polars

        return convert_to_polars(self._build_table())

    def _build_table(self) -> "Table":
        from tilework.io.writers.tables import LabelColumn

        axes = (self.rows, self.data.row_labels), (self.items, self.data.item_labels)
        texts = [format_label(labels[index]) for order, labels in axes for index in order.tolist()]
        records = np.arange(len(texts))
        return {
            "axis": LabelColumn(("row", "item"), (records >= len(self.rows)).astype(np.int64)),
            "place": np.concatenate([np.arange(size) for size in self.data.shape]),
            "position": np.concatenate([self.rows, self.items]),
            "label": LabelColumn(tuple(texts), records),
        }

    def _build_printout(self) -> Printout:
        rows = [self.data.row_labels[row] for row in self.rows.tolist()]
        items = [self.data.item_labels[item] for item in self.items.tolist()]
        shape = f"{format_count(len(rows), 'row')} × {format_count(len(items), 'item')}"
        return [
            f"An order of {shape} for {format_count(len(self.tiles), 'tile')}",
            f"Visual cost {self.visual_cost:,}, in {format_count(self.fragments, 'fragment')}.",
            f"Rows:  {format_label_list(rows)}",
            f"Items: {format_label_list(items)}",
        ]


def arrange(
    summary: Summary, max_tiles: int | None = None, *, tiles: Iterable[int] | None = None
) -> Order:
    """Order the rows and the items so that tiles appear as blocks, on the diagonal if possible.

    It minimizes the visual cost (section 5 of the HYPER paper), then the number of fragments. Rows
    and items in none of the tiles go next to a tile that they resemble, or last, by decreasing
    density. A tile without rows has no effect on the order, its cost or its fragments.

    Args:
        summary: From `summarize`, `hyper`, `hyper_plus` or `load`.
        max_tiles: Order for the first `max_tiles` tiles. By default all, up to 50.
        tiles: Or for the tiles with these indices. The first goes toward the top left.

    Example:
        >>> from tilework import summarize
        >>> order = arrange(summarize([list("ac"), list("bd"), list("ac"), list("bd"), list("ac")]))
        >>> order.rows.tolist(), order.visual_cost
        ([0, 2, 4, 1, 3], 5)
    """
    if not isinstance(summary, Summary):
        raise InputError(
            Parameter("summary", summary),
            f" must be a Summary, not {type(summary).__name__}; create one with tilework.summarize",
        )
    tile_indices = _resolve_tile_indices(max_tiles, tiles, len(summary))
    return Order(*order_matrix(get_tiling(summary), tile_indices), summary.data)


def _resolve_tile_indices(
    max_tiles: int | None, tiles: Iterable[int] | None, n_tiles: int
) -> Array:
    """Validate `max_tiles` and `tiles`, and return the indices that they select."""
    if tiles is None:
        max_tiles = _DEFAULT_MAX_TILES if max_tiles is None else max_tiles
        return np.arange(min(validate_integer("max_tiles", max_tiles), n_tiles))
    parameter = Parameter("tiles", tiles)
    if max_tiles is not None:
        raise InputError(
            "give ", Parameter("max_tiles", max_tiles), " or ", parameter, ", not both"
        )
    if isinstance(tiles, str) or not np.iterable(tiles):
        raise InputError(
            parameter, f" must be a list of tile indices, such as [0, 3], not {tiles!r}"
        )
    indices = np.array([validate_integer("tiles", tile, minimum=0) for tile in tiles], np.int64)
    if indices.max(initial=-1) >= n_tiles:
        raise InputError(
            f"there is no tile {indices.max()} among {n_tiles:,}; ", parameter, " is zero-based"
        )
    if len(np.unique(indices)) < len(indices):
        raise InputError(
            parameter, f" repeats tile {np.bincount(indices).argmax()}; list each tile once"
        )
    return indices

"""`TileSequence`: the part of `Summary` that gives its tiles, its errors and its figures."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, overload

from tilework.api.row_items import RowItems
from tilework.api.tile import Tile
from tilework.core.arrays import Array, Matrix, ReadOnlyArrays
from tilework.core.transactions import Transactions, get_label_tuple
from tilework.tiling.model.measured_tiling import MeasuredTiling

if TYPE_CHECKING:
    from tilework.analysis.attributes.explanation import TileExplanations


@dataclass(frozen=True, eq=False, repr=False, init=False)
class TileSequence(ReadOnlyArrays):
    """`Summary` documents the attributes."""

    data: Transactions
    row_matrix: Matrix
    item_matrix: Matrix
    cost: int
    covered: int
    false_positives: int
    _tiling: MeasuredTiling
    _explanations: "TileExplanations | None"  # From `with_attributes`.
    _previous: MeasuredTiling | None  # What it was updated from. Neither is saved as JSON.

    def __init__(
        self,
        tiling: MeasuredTiling,
        explanations: "TileExplanations | None" = None,
        previous: MeasuredTiling | None = None,
    ) -> None:
        names = "data", "row_matrix", "item_matrix", "cost", "covered", "false_positives"
        vars(self).update({name: getattr(tiling, name) for name in names}, _tiling=tiling)
        vars(self).update(_explanations=explanations, _previous=previous)

    @property
    def tile_names(self) -> tuple[str, ...]:
        """Unique names. A default is the tile's most characteristic items, or its condition."""
        return self._tiling.names.texts

    @property
    def options(self) -> Mapping[str, Any]:
        """The method that made it, and that method's options."""
        return MappingProxyType(self._tiling.options)

    @property
    def lower_bound(self) -> int | None:
        """With `minimize="tiles"`, a proven lower bound on the number of tiles.

        A summary with exactly that many tiles is optimal.
        """
        return self._tiling.lower_bound

    @property
    def evidence(self) -> Array | None:
        """From `discover_tiles`: for each tile, the bits that it saves in describing the data.

        That is the log-likelihood ratio to the model without the tile, minus the tile's own code.
        """
        model = self._tiling.model
        return None if model is None else model.evidence[: len(self)]

    def __len__(self) -> int:
        return len(self._tiling)

    @overload
    def __getitem__(self, index: int) -> Tile: ...
    @overload
    def __getitem__(self, index: slice) -> list[Tile]: ...
    def __getitem__(self, index: int | slice) -> Tile | list[Tile]:
        if isinstance(index, slice):
            return [self[tile] for tile in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"tile index {index} is out of range for {len(self):,} tiles")
        tile = index % len(self)
        return Tile(
            get_label_tuple(self._tiling.rows_by_tile, tile, self.data.row_labels),
            get_label_tuple(self._tiling.ranked_item_matrix, tile, self.data.item_labels),
            int(self._tiling.nonzero_counts[tile]),
            int(self._tiling.added_counts[tile]),
            partial(self._get_null_comparison, tile),
            None if self.evidence is None else float(self.evidence[tile]),
            int(self._tiling.unknown_counts[tile]),
            self.tile_names[tile],
        )

    def __iter__(self) -> Iterator[Tile]:
        return map(self.__getitem__, range(len(self)))

    def missed(self) -> RowItems:
        """The ones outside all tiles, as a table of rows and items."""
        return RowItems("missed", self.data, self._tiling.select_nonzeros(covered=False))

    def extra(self) -> RowItems:
        """The false positives, as a table of rows and items."""
        return RowItems("extra", self.data, self._tiling.list_false_positives())

    def find_violations(self) -> RowItems:
        """The rows that have a whole one of the `conflicts` in the data, with those items."""
        from tilework.tiling.model.audit import find_violations

        return RowItems("violations", self.data, find_violations(self.data, self._tiling.policy))

    def errors_by_row(self) -> tuple[Array, Array]:
        """For each row, how many of its ones are missed, and how many false positives it has."""
        return self._tiling.count_errors_by_row()

    def figures(self) -> dict[str, Array]:
        """For each tile: `n_rows`, `n_items`, `cost`, `density`, and the ones `added`.

        A discovered summary also has `evidence`, and the `background_density` that the tile's
        cells would have without any tile.
        """
        return self._tiling.compute_tile_metrics()

    @property
    def counts(self) -> Array:
        """For each tile, the rows that contain all of its items, whether or not they are in it."""
        return self._tiling.null_comparison.counts

    @property
    def expected(self) -> Array:
        """The `counts` that shuffled data would give, with the same row lengths and item counts."""
        return self._tiling.null_comparison.expected

    @property
    def surprise(self) -> Array:
        """How far each of `counts` is above `expected`, in standard deviations."""
        return self._tiling.null_comparison.surprise

    def _get_null_comparison(self, tile: int) -> tuple[float, float]:
        return float(self.expected[tile]), float(self.surprise[tile])


def get_tiling(summary: TileSequence) -> MeasuredTiling:
    """The plain form of a summary, for the layers below."""
    return summary._tiling

"""Tiles together with their data and their metrics: the plain form of a summary."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import (
    Array,
    Matrix,
    ReadOnlyArrays,
    as_read_only,
    build_bool_matrix,
    freeze_matrix,
)
from tilework.core.errors import InputError, Parameter
from tilework.core.parallel import limit_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.transactions import Transactions
from tilework.core.validation import MAX_RESULTS
from tilework.tiling.model.coverage import (
    count_cells_by_row,
    count_false_positives,
    measure_coverage,
    measure_unknown_coverage,
)
from tilework.tiling.model.metrics import compute_tile_cost
from tilework.tiling.model.policy import Policy
from tilework.tiling.model.tile_model import TileModel
from tilework.tiling.model.tile_names import TileNames, build_default_names, rank_items_by_rarity
from tilework.tiling.model.tiles import Tiles


class NullComparison(NamedTuple):
    """The tiles' itemsets, compared with the null model."""

    counts: Array
    expected: Array
    surprise: Array


@dataclass(frozen=True, eq=False, repr=False, init=False)
class MeasuredTiling(ReadOnlyArrays):
    """What the layers below `api` receive instead of a `Summary`."""

    data: Transactions
    options: dict[str, Any]  # The method that made the tiles, and its options.
    row_matrix: Matrix  # Rows × tiles.
    item_matrix: Matrix  # Tiles × items.
    cost: int
    covered: int
    false_positives: int
    nonzero_counts: Array  # For each tile.
    unknown_counts: Array
    added_counts: Array  # For each tile, its nonzeros outside all earlier tiles.
    model: TileModel | None  # Of a discovered tiling. Its first tiles are these.
    stability: Array | None  # For each tile, if it was estimated.
    _is_covered: Array  # For each nonzero.
    _threads: int | None

    def __init__(
        self,
        data: Transactions,
        tiles: Tiles,
        options: Mapping[str, Any],
        *,
        model: TileModel | None = None,
        threads: int | None = None,
    ) -> None:
        """The indices in `tiles` must be within the shape of `data`.

        `threads` is the thread count of the call that made the tiles. It limits the comparison
        with the null model, which is computed on first use, after that call has returned.
        """
        coverage = measure_coverage(RaggedArray.from_matrix(data.matrix), tiles)
        covered = int(coverage.added_counts.sum())
        vars(self).update(
            data=data,
            options=dict(options),
            row_matrix=tiles.rows.transpose(len(data)).to_matrix(tiles.count()),
            item_matrix=tiles.items.to_matrix(data.shape[1]),
            cost=int(tiles.get_costs().sum()),
            covered=covered,
            false_positives=count_false_positives(data, tiles, covered),
            nonzero_counts=coverage.nonzero_counts,
            unknown_counts=measure_unknown_coverage(data, tiles).nonzero_counts,
            added_counts=coverage.added_counts,
            _is_covered=coverage.cover_counts > 0,
            model=model,
            stability=None,
            _threads=threads,
        )
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.added_counts)

    @property
    def lower_bound(self) -> int | None:
        return self.options.get("lower_bound")

    @cached_property
    def policy(self) -> Policy:
        return Policy.from_saved(self.data, self.options)

    @cached_property
    def rows_by_tile(self) -> Matrix:
        """The transpose of `row_matrix`, as CSR."""
        return freeze_matrix(self.row_matrix.T.tocsr())

    @cached_property
    def ranked_item_matrix(self) -> Matrix:
        """`item_matrix` for display: with a model, indices go by evidence and are not sorted."""
        if self.model is None:
            return self.item_matrix
        return self.model.rank_items(len(self), self.data.item_labels)

    @cached_property
    def names(self) -> TileNames:
        """By default, each tile's most characteristic items."""
        ranked = self.ranked_item_matrix
        if self.model is None:
            ranked = rank_items_by_rarity(ranked, self.data)
        return TileNames.from_given(
            [None] * len(self), build_default_names(ranked, self.data.item_labels)
        )

    def with_names(self, names: TileNames) -> Self:
        tiling = copy(self)
        vars(tiling)["names"] = names
        return tiling

    def with_stability(self, stability: Array) -> Self:
        tiling = copy(self)
        vars(tiling)["stability"] = as_read_only(stability, np.float64)
        return tiling

    def copy_tiles(self) -> Tiles:
        return Tiles(*map(RaggedArray.from_matrix, (self.rows_by_tile, self.item_matrix)))

    def select_nonzeros(self, covered: bool) -> Matrix:
        """The covered nonzeros or the false negatives, as rows × items."""
        matrix, is_selected = self.data.matrix, self._is_covered == covered
        offsets = np.concatenate([[0], is_selected], dtype=matrix.indptr.dtype)
        np.cumsum(offsets, out=offsets)
        indices = matrix.indices[is_selected]
        return build_bool_matrix(offsets[matrix.indptr], indices, matrix.shape[1])

    def list_false_positives(self) -> Matrix:
        return list_false_positives(
            self.data, self.row_matrix, self.item_matrix, self.false_positives
        )

    def count_errors_by_row(self) -> tuple[Array, Array]:
        """Each row's false negatives, and its false positives."""
        covered = np.diff(self.select_nonzeros(covered=True).indptr)
        false_negatives = np.diff(self.data.matrix.indptr) - covered
        if not self.false_positives:
            return false_negatives, np.zeros(len(covered), np.int64)
        tiles, unknown = self.copy_tiles(), RaggedArray.from_matrix(self.data.unknown_matrix)
        is_in_tile = measure_unknown_coverage(self.data, tiles).cover_counts > 0
        covered_unknown = unknown.select_entries(is_in_tile).get_lengths()
        return false_negatives, count_cells_by_row(
            tiles, self.data.shape
        ) - covered - covered_unknown

    @cached_property
    def known_counts(self) -> Array:
        """For each tile, its cells that are not unknown."""
        n_rows, n_items = np.diff(self.rows_by_tile.indptr), np.diff(self.item_matrix.indptr)
        return as_read_only(n_rows.astype(np.int64) * n_items - self.unknown_counts, np.int64)

    def compute_tile_metrics(self) -> dict[str, Array]:
        """For each tile: `n_rows`, `n_items`, `cost`, `density`, `added`, and any of a model."""
        n_rows = np.diff(self.rows_by_tile.indptr).astype(np.int64)
        n_items = np.diff(self.item_matrix.indptr).astype(np.int64)
        metrics = {
            "n_rows": n_rows,
            "n_items": n_items,
            "cost": compute_tile_cost(n_rows, n_items),
            "density": self.nonzero_counts / np.maximum(self.known_counts, 1),
            "added": self.added_counts.copy(),
        }
        if self.model is not None:
            metrics["evidence"] = self.model.evidence[: len(self)].copy()
            metrics["background_density"] = self.model.background_densities[: len(self)].copy()
        if self.stability is not None:
            metrics["stability"] = self.stability.copy()
        return metrics

    def build_tile_table(self) -> dict[str, Array]:
        """The tile metrics, and each tile's `count`, `expected` and `surprise`."""
        names = "count", "expected", "surprise"
        return self.compute_tile_metrics() | dict(zip(names, self.null_comparison, strict=True))

    @cached_property
    def null_comparison(self) -> NullComparison:
        return self.compare_with_null_model(np.arange(len(self)))

    def count_itemsets(self, tile_indices: Array) -> Array:
        """For each of these tiles, the rows that contain all of its items."""
        from tilework.mining.counting.itemset_counts import count_in_matrix

        itemsets = RaggedArray.from_matrix(self.item_matrix[tile_indices])
        with limit_threads(self._threads) as threads:
            return as_read_only(
                count_in_matrix(self.data.matrix, itemsets, None, threads), np.int64
            )

    def compare_with_null_model(self, tile_indices: Array) -> NullComparison:
        """Compare only these tiles. The result is not cached."""
        from tilework.stats.null_model import NullModel

        itemsets, counts = (
            RaggedArray.from_matrix(self.item_matrix[tile_indices]),
            self.count_itemsets(tile_indices),
        )
        with limit_threads(self._threads):
            return NullComparison(counts, *NullModel(self.data).compare_counts(itemsets, counts))


def list_false_positives(
    data: Transactions, row_matrix: Matrix, item_matrix: Matrix, false_positive_count: int
) -> Matrix:
    """The zeros of `data` inside the tiles, as rows × items. At most `MAX_RESULTS` are allowed."""
    if false_positive_count > MAX_RESULTS:
        raise InputError(
            f"{false_positive_count:,} false positives are more than the {MAX_RESULTS:,} that can "
            "be listed; lower ",
            Parameter("max_false_positives"),
            ", save the summary as .json, or use row_matrix and item_matrix",
        )
    if not false_positive_count:
        return Matrix(data.shape, dtype=np.bool_)
    return subtract_from_tiles(row_matrix, item_matrix, data.matrix + data.unknown_matrix)


def subtract_from_tiles(row_matrix: Matrix, item_matrix: Matrix, cells: Matrix) -> Matrix:
    """The cells inside at least one tile that are not in `cells`, as canonical CSR."""
    tile_cells = row_matrix @ item_matrix
    tile_cells.sort_indices()  # The difference of canonical matrices is canonical.
    difference = tile_cells > cells
    return build_bool_matrix(difference.indptr, difference.indices, cells.shape[1])

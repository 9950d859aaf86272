"""`Tiling` and `TileDiscovery`: finding tiles and assigning rows, as scikit-learn estimators."""

import math
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse

from tilework.api.discovery import discover_tiles
from tilework.api.summarize import summarize
from tilework.api.summary import Summary
from tilework.api.tile_sequence import get_tiling
from tilework.core.arrays import Array, Matrix
from tilework.core.errors import InputError, Parameter
from tilework.core.extras import require_package
from tilework.core.parallel import limit_threads
from tilework.core.transactions import Transactions
from tilework.core.types import FalsePositiveBudget
from tilework.tiling.model.limits import AUTO, SizeMeasure

with require_package("scikit-learn", "tilework.sklearn"):
    from sklearn.base import (
        BaseEstimator,
        BiclusterMixin,
        ClassNamePrefixFeaturesOutMixin,
        TransformerMixin,
    )
    from sklearn.utils.validation import (
        check_array,
        check_is_fitted,
        check_random_state,
        validate_data,
    )

_DENSE_ATTRIBUTES = "rows_", "columns_", "biclusters_"
_VALIDATION_OPTIONS = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


class _TileTransformer(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BiclusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """All that does not depend on how the tiles are found."""

    random_state: Any
    threads: int | None
    sparse_output: bool

    def _find_tiles(self, data: Transactions, seed: int, threads: int) -> Summary:
        raise NotImplementedError

    def _get_assignment_budget(self) -> FalsePositiveBudget | None:
        return None

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the tiles. `y` is ignored."""
        with limit_threads(self.threads) as threads:
            matrix, unknown = self._convert_input(X, reset=True)
            seed = self.random_state
            if not isinstance(seed, Integral):
                seed = check_random_state(seed).randint(2**31 - 1)
            data = Transactions(matrix, item_labels=getattr(self, "feature_names_in_", None))
            self.summary_ = self._find_tiles(data.with_unknown(unknown), int(seed), threads)
        self.components_ = self.summary_.item_matrix.astype(np.float64)
        self.n_components_ = self._n_features_out = len(self.summary_)
        for name in _DENSE_ATTRIBUTES:  # Invalidate the cached properties.
            self.__dict__.pop(name, None)
        return self

    def transform(self, X: Any) -> Any:
        """Rows × tiles: 1.0 where `Summary.assign` assigns the tile to the row."""
        check_is_fitted(self)
        with limit_threads(self.threads) as threads:
            matrix, unknown = self._convert_input(X, reset=False)
            assignment = self.summary_.assign(
                Transactions(matrix, item_labels=self.summary_.data.item_labels).with_unknown(
                    unknown
                ),
                max_false_positives=self._get_assignment_budget(),
                threads=threads,
            )
        return self._convert_output(assignment.row_matrix)

    def inverse_transform(self, X: Any) -> Any:
        """From rows × tiles to rows × features: 1.0 for the items of each row's tiles."""
        check_is_fitted(self)
        memberships = _binarize_values(check_array(X, ensure_min_features=0, **_VALIDATION_OPTIONS))
        if memberships.shape[1] != self.n_components_:
            raise InputError(
                Parameter("X", X),
                f" has {memberships.shape[1]:,} columns, but there are {self.n_components_:,} "
                "tiles; give what transform returned",
            )
        return self._convert_output((memberships @ self.summary_.item_matrix).sorted_indices())

    @cached_property
    def rows_(self) -> Array:
        check_is_fitted(self)
        return self.summary_.row_matrix.T.toarray()

    @cached_property
    def columns_(self) -> Array:
        check_is_fitted(self)
        return self.summary_.item_matrix.toarray()

    def get_indices(self, i: int) -> tuple[Array, Array]:
        """The indices of tile `i`'s training rows, and of its features."""
        check_is_fitted(self)
        rows, items = get_tiling(self.summary_).rows_by_tile[[i]], self.summary_.item_matrix[[i]]
        return rows.indices.astype(np.intp), items.indices.astype(np.intp)

    def __dir__(self) -> list[str]:
        """Omit the dense attributes, since a notebook's display evaluates every listed name."""
        return [
            name
            for name in object.__dir__(self)
            if name not in _DENSE_ATTRIBUTES and hasattr(self, name)
        ]

    def _convert_input(self, X: Any, reset: bool) -> tuple[Matrix, Matrix]:
        """The nonzeros, and the masked cells, whose mask `validate_data` would discard."""
        is_masked = np.ma.isMaskedArray(X)
        values = validate_data(
            self, X.filled(0) if is_masked else X, reset=reset, **_VALIDATION_OPTIONS
        )
        unknown = Matrix(np.ma.getmaskarray(X) if is_masked else values.shape, dtype=np.bool_)
        return _binarize_values(values), unknown

    def _convert_output(self, matrix: Matrix) -> Any:
        values = matrix.astype(np.float64)
        return values if self.sparse_output else values.toarray()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class Tiling(_TileTransformer):
    """Describe rows by the tiles that they are in. Each tile is also a bicluster.

    Samples are rows and features are items. Any value except zero and NaN counts as a one. With a
    finite budget of false positives, `transform` minimizes each row's errors.

    Args:
        max_tiles, max_cost, max_false_positives, min_rows, min_items, effort, threads: As in
            `tilework.summarize`.
        minimize, min_coverage: Likewise.
        random_state: Its `seed`, or `None` or a `RandomState` to draw one from.
        sparse_output: Whether both transforms give SciPy CSR. `set_output` needs it off.

    Attributes:
        summary_: The `Summary` of the training data.
        components_: SciPy CSR of 0.0 and 1.0, tiles × features.
        n_components_: The number of tiles.
        rows_: Bool, tiles × training rows. It is dense, so it is computed on first access.
            `get_indices`, `get_shape` and `get_submatrix` do not need it.
        columns_: Bool, tiles × features, likewise.
    """

    def __init__(
        self,
        max_tiles: int | None = None,
        *,
        minimize: SizeMeasure = "cost",
        min_coverage: float | None = None,
        max_cost: int | None = None,
        max_false_positives: FalsePositiveBudget = 0,
        min_rows: int | None = None,
        min_items: int | None = None,
        effort: float = 1,
        random_state: Any = 0,
        threads: int | None = None,
        sparse_output: bool = True,
    ) -> None:
        self.max_tiles = max_tiles
        self.minimize = minimize
        self.min_coverage = min_coverage
        self.max_cost = max_cost
        self.max_false_positives = max_false_positives
        self.min_rows = min_rows
        self.min_items = min_items
        self.effort = effort
        self.random_state = random_state
        self.threads = threads
        self.sparse_output = sparse_output

    def _find_tiles(self, data: Transactions, seed: int, threads: int) -> Summary:
        return summarize(
            data,
            minimize=self.minimize,
            min_coverage=self.min_coverage,
            max_tiles=self.max_tiles,
            max_cost=self.max_cost,
            max_false_positives=self.max_false_positives,
            min_rows=self.min_rows,
            min_items=self.min_items,
            effort=self.effort,
            seed=seed,
            threads=threads,
        )

    def _get_assignment_budget(self) -> FalsePositiveBudget:
        budget: FalsePositiveBudget = self.summary_.options["max_false_positives"]
        return budget if budget in (0, math.inf) else AUTO


class TileDiscovery(_TileTransformer):
    """As `Tiling`, with the tiles of `tilework.discover_tiles`. `transform` uses the fitted model.

    Data without structure gives no tile, and so an output with no column.

    Args:
        max_tiles, effort, threads: As in `tilework.discover_tiles`.
        random_state, sparse_output: As in `Tiling`.
    """

    def __init__(
        self,
        max_tiles: int | None = None,
        *,
        effort: float = 1,
        random_state: Any = 0,
        threads: int | None = None,
        sparse_output: bool = True,
    ) -> None:
        self.max_tiles = max_tiles
        self.effort = effort
        self.random_state = random_state
        self.threads = threads
        self.sparse_output = sparse_output

    def _find_tiles(self, data: Transactions, seed: int, threads: int) -> Summary:
        return discover_tiles(
            data, max_tiles=self.max_tiles, effort=self.effort, seed=seed, threads=threads
        )


def _binarize_values(values: Any) -> Matrix:
    """Boolean CSR, true where a value is neither zero nor NaN."""
    if not sparse.issparse(values):
        values = sparse.csr_array((values != 0) & (values == values))
    return Transactions(values).matrix

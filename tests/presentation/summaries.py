"""Summaries with given tiles."""

from scipy import sparse

import tilework as tw
from tilework.core.arrays import to_canonical_matrix
from tilework.core.structures.ragged_array import RaggedArray
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.tiles import Tiles


def build_summary(matrix, tiles, row_labels=None, item_labels=None, unknown=None):
    """Each tile is a pair of row indices and item indices."""
    memberships = [sparse.lil_array((len(tiles), size), dtype=bool) for size in matrix.shape]
    for tile_index, tile in enumerate(tiles):
        for membership, indices in zip(memberships, tile, strict=True):
            membership[tile_index, list(indices)] = True
    rows, items = (RaggedArray.from_matrix(to_canonical_matrix(each)) for each in memberships)
    data = tw.Transactions(sparse.csr_array(matrix), row_labels, item_labels)
    if unknown is not None:
        data = data.with_unknown(sparse.csr_array(unknown))
    return tw.Summary(MeasuredTiling(data, Tiles(rows, items), {}))

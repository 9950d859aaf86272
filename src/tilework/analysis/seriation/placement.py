"""From groups to indices: the order within each group, and the ranks of indices in no tile."""

import numpy as np

from tilework.analysis.seriation.axis_order import AxisOrder
from tilework.core.arrays import Array, Matrix, argsort_stable, invert_permutation, permute_matrix
from tilework.core.structures.ragged_array import RaggedArray

_MIN_SIMILARITY = 0.5  # An index is placed next to a tile if it contains more than this fraction.


def order_indices(axis: AxisOrder, matrix: Matrix, tile_minors: Matrix, tie_order: Array) -> Array:
    """Order all indices. Those in no tile go between components, where they lengthen no span.

    An index that contains most of a tile goes to an end of that tile's component, the most similar
    nearest. The others come last, by decreasing density.

    Args:
        axis: The order of the groups.
        matrix: The data, as this axis × the other axis.
        tile_minors: Tiles × the other axis.
        tie_order: All indices, in the order that breaks ties.
    """
    is_uncovered, counts = axis.group_ranks < 0, np.diff(matrix.indptr)
    # Each group has three sort keys: for the indices before it, in it, and after it.
    max_key = 3 * (axis.group_ranks.max(initial=0) + 1) + counts.max(initial=0)
    keys = np.where(is_uncovered, max_key - counts, 3 * axis.group_ranks + 1)

    matched, tiles, similarities = _match_tiles(matrix, np.flatnonzero(is_uncovered), tile_minors)
    span_first, span_last = (ranks[tiles] for ranks in axis.spans)
    component_first, component_last = (ranks[span_first] for ranks in axis.components)
    is_before = (span_first == component_first) & (span_last < component_last)
    keys[matched] = np.where(is_before, 3 * component_first, 3 * component_last + 2)
    n_tiles = tile_minors.shape[0]
    tile_keys = np.where(is_before, -tiles, (component_last - span_last) * n_tiles + tiles)
    similarity_keys = np.where(is_before, similarities, -similarities)
    tie_keys = invert_permutation(tie_order)[matched]
    matched = matched[np.lexsort([tie_keys, similarity_keys, tile_keys])]

    unmatched = tie_order[np.isin(tie_order, matched, invert=True, kind="table")]
    order = np.concatenate([matched, unmatched])
    return order[argsort_stable(keys[order])]


def order_by_count(lists: RaggedArray) -> Array:
    """Order by decreasing length, with equal lists adjacent."""
    return np.lexsort((lists.group_equal()[1], -lists.get_lengths()))


def order_by_pattern(matrix: Matrix, column_order: Array) -> Array:
    """Order the rows as bit strings over `column_order`, descending, which forms staircases."""
    representatives, groups = RaggedArray.from_matrix(matrix).group_equal()
    # Lexicographic order puts a list before its extensions, which must come first here. So sort
    # the complemented indices, and reverse the result.
    offsets, indices = RaggedArray.from_matrix(
        permute_matrix(matrix, representatives, column_order)
    )
    lists = RaggedArray(offsets, ~indices)
    # Presorting by a prefix brings the lists that are compared close together in memory.
    presorted = np.argsort(_pack_prefixes(lists))
    order = presorted[lists.take(presorted).argsort()][::-1]
    return argsort_stable(invert_permutation(order)[groups])


def _pack_prefixes(lists: RaggedArray) -> Array:
    """Pack each list's first two entries into a uint64, with 0 for a missing entry."""
    keys, lengths = np.zeros(len(lists.offsets) - 1, np.uint64), lists.get_lengths()
    for entry in 0, 1:
        keys <<= 32
        keys[lengths > entry] |= lists.indices[lists.offsets[:-1][lengths > entry] + entry]
    return keys


def _match_tiles(matrix: Matrix, indices: Array, tile_minors: Matrix) -> tuple[Array, Array, Array]:
    """Return the `indices` similar to some tile, their most similar tiles, and the similarities."""
    overlaps = (matrix[indices] @ tile_minors.T.astype(np.int32)).tocoo()
    similarities = overlaps.data / np.diff(tile_minors.indptr)[overlaps.col]
    best: Array = np.flatnonzero(similarities > _MIN_SIMILARITY)
    best = best[np.lexsort((overlaps.col[best], -similarities[best], overlaps.row[best]))]
    best = best[np.diff(overlaps.row[best], prepend=-1) > 0]
    return indices[overlaps.row[best]], overlaps.col[best], similarities[best]

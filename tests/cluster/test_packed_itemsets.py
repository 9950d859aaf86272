import numpy as np

from tilework.cluster.packed_itemsets import PackedItemsets, unpack_itemsets
from tilework.core.coordinates import build_from_coordinates


def pack_itemset(columns, count):
    matrix = build_from_coordinates(np.zeros(len(columns)), columns, (1, 2**31 - 1))
    return PackedItemsets.from_matrix(matrix, np.array([count]))


def test_parts_of_different_integer_types_keep_their_values():
    itemsets = [[255], list(range(257)), [0, 2**16], [2**31 - 2]]
    counts = [255, 2**16, 1, 2**32]
    parts = list(map(pack_itemset, itemsets, counts))
    assert [part.columns.itemsize for part in parts] == [1, 2, 4, 4]
    matrix, unpacked_counts = unpack_itemsets(parts, 2**31 - 1)
    assert [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])] == itemsets
    assert (unpacked_counts.tolist(), unpacked_counts.dtype) == (counts, np.int64)

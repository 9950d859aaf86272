"""Pass the names of fixed and of previous tiles on to a new tiling."""

from collections.abc import Mapping

import numpy as np

from tilework.core.structures.ragged_array import RaggedArray
from tilework.io.labels import fold_name
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import Itemset, pack_itemsets
from tilework.tiling.model.tile_names import TileNames
from tilework.tiling.update.alignment import find_equal_lists, map_columns, match_itemsets


def inherit_names(
    tiling: MeasuredTiling, fixed_names: Mapping[Itemset, str], previous: MeasuredTiling | None
) -> MeasuredTiling:
    """A fixed tile's name comes first. A name that is retired is never given to a new tile."""
    if not fixed_names and previous is None:
        return tiling
    names: list[str | None] = [None] * len(tiling)
    itemsets, retired = RaggedArray.from_matrix(tiling.item_matrix), []
    fixed_tiles = find_equal_lists(itemsets, pack_itemsets(fixed_names))
    for tile, name in zip(fixed_tiles.tolist(), fixed_names.values(), strict=True):
        names[tile] = name
    if previous is not None:
        old = map_columns(previous.item_matrix, previous.data, tiling.data)
        sizes, taken = np.diff(previous.item_matrix.indptr), set(map(fold_name, names))
        for tile, source in enumerate(match_itemsets(old, itemsets, sizes, tiling.data.shape[1])):
            if source >= 0 and fold_name(name := previous.names.texts[source]) not in taken:
                names[tile] = names[tile] or name
        retired = [*previous.names.retired, *previous.names.texts]
    return tiling.with_names(TileNames.from_given(names, tiling.names.texts, retired))

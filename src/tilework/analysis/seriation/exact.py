"""The optimal order of a few groups, by dynamic programming over subsets (Held-Karp)."""

import numpy as np

from tilework.core.arrays import Array, Matrix

MAX_EXACT_GROUPS = 12


def find_optimal_order(group_tiles: Matrix, weights: Array) -> Array:
    """Return an order of the groups with the lowest visual cost, and then the fewest fragments."""
    is_member, n_groups = group_tiles.toarray(), len(weights)
    groups, subsets = np.arange(n_groups), np.arange(1 << n_groups)
    tile_masks, multiplicities = np.unique((1 << groups) @ is_member, return_counts=True)
    # Subsets × tiles: whether the tile has a group in the subset, and one in its complement.
    has_started = (subsets[:, None] & tile_masks) > 0
    is_unfinished = has_started[::-1]
    new_fragments = (~is_member[:, None] & is_member).sum(axis=2)  # Previous group × next group.
    scale = group_tiles.nnz + 1  # Above any number of fragments, so these only break ties.

    # For each prefix (a subset) and its last group: the lowest score, and the preceding group.
    scores = np.full((len(subsets), n_groups), 2**62)
    predecessors = np.zeros_like(scores)
    scores[1 << groups, groups] = (scale * weights + 1) * is_member.sum(axis=1)
    for size in range(1, n_groups):
        layer = subsets[np.bitwise_count(subsets) == size]
        for group in range(n_groups):
            prefixes = layer[layer >> group & 1 == 0]
            extended = prefixes | 1 << group
            depths = (has_started[extended] & is_unfinished[prefixes]) @ multiplicities
            candidates = scores[prefixes] + new_fragments[:, group]
            predecessors[extended, group] = candidates.argmin(axis=1)
            scores[extended, group] = candidates.min(axis=1) + scale * weights[group] * depths

    order, prefix = [scores[-1].argmin()], subsets[-1]
    while len(order) < n_groups:
        order.append(predecessors[prefix, order[-1]])
        prefix ^= 1 << order[-2]
    return np.array(order)

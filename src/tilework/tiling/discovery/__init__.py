"""The tiles that noisy data gives evidence for: a noisy-OR model over a rank-one background.

A row is in a tile with the tile's *prior*, and then has each of its items with that item's
*density*. Any cell may also be set by the `background`. A tile's *evidence* is its log-likelihood
ratio, with the memberships summed out, minus the code length of its items and parameters.

- `search.DiscoverySearch` adds tiles from `seeds` and `absorption`, and improves them by `moves`.
- `tile_fit` fits one tile, with the steps of `tile_em`.
- `inference` assigns rows to the tiles of a fitted model, and `refinement` updates it from them.
- `policy_tiles` and `memberships` apply a policy to the tiles and to their rows.
- `stability` refits on subsamples.
"""

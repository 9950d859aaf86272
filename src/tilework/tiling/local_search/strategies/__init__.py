"""The main loops of the search. Each one leaves its result in the context's incumbent.

- `annealing`: the minimum cost of a full cover. `partial_cover` extends it to `min_coverage`.
- `selection.create_neighborhood_search`: the best few tiles, by `neighborhood_search`. Its three
  strategies are `tile_limit`, `cost_limit` and `full_cover`.
  On small data, `relaxation` and the package `dense` continue it.
- `fewest_tiles`: a minimum biclique cover with a lower bound. `overlap` then lowers its cost.
  `policy_cover` adapts it to a policy.
- `padding`: tiles that reach the minimum size only with false positives.
"""

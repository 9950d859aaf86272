"""Algorithms that find tiles, on plain data.

- `model`: tiles, their metrics, and the problem with its objective and constraints.
- `local_search`: the search behind `summarize`, which enters it through `portfolio`. `tradeoff`
  runs it for every tile count.
- `discovery`: the model behind `discover_tiles`.
- `hyper`: HYPER and HYPER+. `biclique_cover`: the kernels for the fewest exact tiles.
- `assignment`: covers rows with fixed itemsets. `new_rows` does so for `assign`.
- `update`: carries a previous summary's tiles and names over to new data.
- `serialization`: the saved format and the exported tables.
"""

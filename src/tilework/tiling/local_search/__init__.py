"""The search behind `summarize`. From the top down:

- `staged_search.create_search` is the entry point. `minimize="tiles"` and `min_coverage` need a
  `StagedSearch`. All other problems need one `search.SingleStageSearch`; start reading there.
- `dense` is a separate search for the best few tiles of a small matrix.
- `strategies` has the main loops: simulated annealing and large neighborhood search. They choose
  the moves and the objective weights, which `penalty` adapts to the constraints.
- `operators` and `pruning` apply one move to a solution. They count its work, and pass the result
  to the `incumbent`, through the `context` that holds a search's state.
- `moves` has the kernels.
"""

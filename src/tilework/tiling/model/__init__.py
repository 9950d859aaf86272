"""The types that all tiling algorithms share.

- `tiles`, `metrics` and `solution`: tiles, their totals, and both together. `coverage` counts them.
- `measured_tiling`: tiles with their data and metrics, for the layers above.
- `limits`: the user's options, from which `objective` and `constraints` are derived.
- `problem`: those two with the matrix, which is reduced (`reduced_matrix`) and can be read by rows
  or by items (`oriented_matrix`).
"""

"""The base layer: the data type, errors, threads, and the tools to write kernels.

`transactions` defines `Transactions`; `arrays`, `coordinates` and `curveball` build and shuffle its
matrix. `errors`, `validation`, `extras`, `types` and `text` serve the public API. `parallel` offers
`limit_threads` and `distribute_tasks`. Kernels use the packages `jit` and `structures`.
"""

"""The best few tiles of a small matrix, by a search that runs inside one kernel.

On such data a move of the neighborhood search is mostly Python overhead. `state` has the arrays
and the best response of one tile, `moves` the iterated local search, and `search` runs it.
"""

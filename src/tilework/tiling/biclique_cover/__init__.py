"""Minimum biclique cover: the fewest tiles of an exact cover, and lower bounds on their number.

Two nonzeros are adjacent in the *compatibility graph* if an exact tile can contain both. Every
clique of that graph fits in one tile, so the task is to partition the nonzeros into the fewest
cliques, called *groups*. A nonzero is identified by its offset in the CSR matrix.

`dominance` has `find_dominated_nonzeros`, a reduction, and `find_supersets`, for maximal tiles.
`grouping` has the heuristics: `extend_fooling_set` for lower bounds, `group_first_fit` for covers.
`integer_program.solve_set_cover` is the exact method, for small problems.
`packing.anneal_packing` minimizes the groups under a policy.
"""

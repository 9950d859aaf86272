"""The algorithms of Xiang et al., whose hyperrectangles are tiles.

`hyper.run_hyper` is HYPER (Algorithm 3), which calls FINDHYPER (Algorithm 2) in `findhyper`.
`hyper_plus.run_hyper_plus` is HYPER+ (Algorithm 4). Its merge loop, `merging.merge_greedily`, also
accepts weighted rows and items, for the local search.
"""

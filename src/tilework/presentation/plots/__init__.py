"""Matplotlib figures: `summary`, `rules`, `upset`, `pairs` and `tradeoff` have a function each.

`saving` has `save_plot` and the output suffixes, and can be imported without Matplotlib.
"""

"""Carry a previous summary's tiles over to new data.

`alignment` matches the two by label, `search` is `summarize` around the previous tiles, and
`naming` passes their names on. `tiling.discovery` has its own warm start.
"""

"""Row attributes, and the conditions on them that describe tiles.

`table` matches the attributes with the rows, `conditions` evaluates a condition, `search` finds
the best one for a set of rows, and `explanation` and `suggestion` apply that to a tiling.
"""

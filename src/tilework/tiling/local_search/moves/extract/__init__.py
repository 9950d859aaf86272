"""Extract: the majors that two tiles share move to a new tile with the minors of both.

The covered cells stay the same. Each shared major saves one assignment, and the new tile costs its
minors. The algorithm is lazy greedy: a priority queue contains each tile under the last known gain
of its best pair, and a pair belongs to the tile with the smaller major size.

Scanning a large tile after each small extraction would take quadratic time. Such a tile extracts
with many partners in one *batch*. As a partner it keeps a stale list of majors until it reaches the
top of the queue.

`serial` takes one tile at a time from the queue. On large data, `parallel` takes many. Both find
partners by `scoring`, which changes no tile, and extract by `editing`.
"""

from tilework.tiling.local_search.moves.extract.move import ExtractParameters, extract_tiles

__all__ = ["ExtractParameters", "extract_tiles"]

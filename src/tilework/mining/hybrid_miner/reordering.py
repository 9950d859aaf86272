"""Dynamic reordering (section 4.2): the rarest item of a tail is searched first."""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline
from tilework.mining.hybrid_miner.state import Node

NO_COUNT_FLOOR = -(2**63)  # The minimum of int64, so the compiler drops the comparisons with it.


@inline
def reorder_tail(node: Node, count_floor: int, entries: Array) -> None:
    """Sort the tail by `max(count, count_floor)`, then by item.

    This is a Shell sort with Knuth's gaps, since most tails are very short.
    """
    start, end = node.tail_start, node.end
    gap = 1
    while 9 * gap < end - start:
        gap = 3 * gap + 1
    while gap:
        for index in range(start + gap, end):
            target = entries[np.uint64(index)]
            item_id, id_and_offset, count = target.item_id, target.id_and_offset, target.count
            while index - gap >= start:
                previous = entries[np.uint64(index - gap)]
                difference = max(count, count_floor) - max(previous.count, count_floor)
                if difference + (previous.item_id < item_id) > 0:
                    break
                target.id_and_offset, target.count = previous.id_and_offset, previous.count
                target, index = previous, index - gap
            target.id_and_offset, target.count = id_and_offset, count
        gap //= 3

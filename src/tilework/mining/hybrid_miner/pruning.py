"""The pruning techniques of section 4.1: PEP, and for maximal itemsets FHUT and HUTMFI.

HUT is a node's head ∪ tail. Once a tail fits in a word, the frequent leaves below that node are
kept as bit masks: the local maximal frequent itemsets (LMFI) of section 4.3. Here they serve only
to prune, so it is safe to omit some.
"""

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline
from tilework.core.structures.bits import NO_BITS, Word, get_bit_mask
from tilework.mining.hybrid_miner.state import PRUNED, Cursor, Node, Workspace

_MAX_LMFI_TAIL = 64  # The bits in a mask.


@inline
def apply_pep(node: Node, entries: Array) -> int:
    """Parent equivalence pruning (Lemma 3): remove the tail items that have the head's count.

    The tail must be sorted. Return the number of these items, which remain just past `node.end`.
    """
    end = node.end
    while node.end > node.tail_start and entries[np.uint64(node.end - 1)].count == node.count:
        node.end -= 1
    return int(end - node.end)


@inline
def apply_fhut(depth: int, nodes: Array) -> None:
    """FHUT (Lemma 1): the HUT at `depth` is frequent, so prune every node that has this HUT."""
    while True:
        node = nodes[depth]
        node.stop = PRUNED
        if not node.is_hut:
            return
        depth -= 1


@inline
def check_hutmfi(node: Node, cursor: Cursor, workspace: Workspace) -> bool:
    """HUTMFI (Lemma 2): return whether an itemset in the node's LMFI contains its current HUT."""
    if node.lmfi_start >= 0:
        for index in range(np.uint64(node.lmfi_start), np.uint64(cursor.n_lmfi)):
            if not node.tail_mask & ~workspace.lmfi[index]:
                return True
    return False


@inline
def _partition_lmfi(node: Node, item_mask: Word, cursor: Cursor, lmfi: Array) -> int:
    """Move the node's itemsets with `item_mask` to the end, as a child's LMFI. Return its start."""
    boundary = np.uint64(node.lmfi_start)
    for index in range(boundary, np.uint64(cursor.n_lmfi)):
        mask = lmfi[index]
        lmfi[index], lmfi[boundary] = lmfi[boundary], mask
        boundary += np.uint64(mask & item_mask == NO_BITS)
    return int(np.int64(boundary))


@inline
def update_lmfi(
    parent: Node, child: Node, pep_entries: Array, cursor: Cursor, workspace: Workspace
) -> None:
    """Set the child's masks and LMFI. A leaf joins the LMFI; the first short tail starts one."""
    item_masks, tail = workspace.item_masks, workspace.entries[child.tail_start : child.end]
    child.head_mask = child.tail_mask = NO_BITS
    child.lmfi_start = -1
    if parent.lmfi_start >= 0:
        item_id = workspace.entries[parent.tail_start].item_id
        child.head_mask = parent.head_mask | item_masks[item_id]
        for entry in pep_entries:
            child.head_mask |= item_masks[entry.item_id]
        if len(tail):
            child.lmfi_start = _partition_lmfi(parent, item_masks[item_id], cursor, workspace.lmfi)
        elif cursor.n_lmfi < len(workspace.lmfi):
            workspace.lmfi[cursor.n_lmfi] = child.head_mask
            cursor.n_lmfi += 1
    elif len(tail) <= _MAX_LMFI_TAIL:
        child.lmfi_start = cursor.n_lmfi = 0
        for index in range(len(tail)):
            item_masks[tail[index].item_id] = get_bit_mask(index)
    for entry in tail:
        child.tail_mask |= item_masks[entry.item_id]

"""Find the rules that are no more confident than a more general rule.

Rules are sorted by consequent and then by antecedent. Those that share a prefix then form a range,
so the list is a trie, and a rule traverses only the branches that are subsets of its antecedent.
"""

from collections.abc import Iterator

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.jit import inline, kernel
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.ragged_array import RaggedArray, get_list

_RULES_PER_CALL = 1 << 13
_BRANCH = np.dtype([("low", "i8"), ("high", "i8"), ("next_position", "i8")])


def find_redundant(
    antecedents: RaggedArray, consequents: RaggedArray, confidence: Array, threads: int
) -> Array:
    """For each rule, whether one with its consequent and part of its antecedent is as confident."""
    _, groups = consequents.group_equal()
    order = antecedents.argsort()
    order = order[np.argsort(groups[order], kind="stable")]
    trie, groups, confidence = antecedents.take(order), groups[order], confidence[order]
    group_offsets, is_redundant = (
        compute_offsets(np.bincount(groups)),
        np.zeros(len(order), np.bool_),
    )
    max_length = trie.get_lengths().max(initial=0)

    def mark_chunks(starts: Iterator[int]) -> Iterator[None]:
        path = np.empty(max_length + 1, _BRANCH)
        for start in starts:
            chunk_flags = is_redundant[start : start + _RULES_PER_CALL]
            _mark_redundant(start, trie, groups, group_offsets, confidence, path, chunk_flags)
            yield

    distribute_tasks(range(0, len(order), _RULES_PER_CALL), mark_chunks, threads)
    in_input_order = np.empty_like(is_redundant)
    in_input_order[order] = is_redundant
    return in_input_order


@kernel
def _mark_redundant(
    start: int,
    trie: RaggedArray,
    groups: Array,
    group_offsets: Array,
    confidence: Array,
    path: Array,
    chunk_flags: Array,
) -> None:
    """`path[d]` is a range of rules that share their first d items, all from the antecedent."""
    for rule in range(start, start + len(chunk_flags)):
        items, depth, group = get_list(trie, rule), 0, groups[rule]
        path[0].low, path[0].high, path[0].next_position = (
            group_offsets[group],
            group_offsets[group + 1],
            0,
        )
        while depth >= 0:
            branch = path[depth]
            if (
                branch.next_position == len(items)
                or branch.low == branch.high
                or depth + 1 == len(items)
            ):
                depth -= 1
                continue
            item = int(np.int64(items[branch.next_position]))
            low = _bisect_range(item, depth, branch.low, branch.high, trie)
            high = _bisect_range(item + 1, depth, low, branch.high, trie)
            branch.low, branch.next_position = high, branch.next_position + 1
            if low < high:
                depth += 1
                if len(get_list(trie, low)) == depth and confidence[low] >= confidence[rule]:
                    chunk_flags[rule - start] = True
                    break
                path[depth].low, path[depth].high, path[depth].next_position = (
                    low,
                    high,
                    branch.next_position,
                )


@inline
def _bisect_range(item: int, depth: int, low: int, high: int, trie: RaggedArray) -> int:
    """The first rule in the range whose item at `depth` is at least `item`."""
    while low < high:
        middle = (low + high) >> 1
        items = get_list(trie, middle)
        if depth < len(items) and items[depth] >= item:
            high = middle
        else:
            low = middle + 1
    return low

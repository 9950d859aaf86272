"""For each basket, the items with the best matching rules: a search in a trie of antecedents."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tilework.core.arrays import Array, compute_offsets
from tilework.core.jit import inline, kernel
from tilework.core.parallel import distribute_tasks
from tilework.core.structures.ragged_array import RaggedArray, bisect_left, get_list

_BASKETS_PER_CALL = 512
_SEARCH_COST = 4  # Of a binary search, in scanned children.
# One item of one rule's consequent. An `item` of -1 marks an empty slot of a result.
CANDIDATE = np.dtype([("score", "f8"), ("item", "i4"), ("rule", "i4")])


class _Trie(NamedTuple):
    """Nodes are numbered breadth first, and siblings by ascending item. The root is 0."""

    items: Array  # For each node, the last item of its prefix.
    child_offsets: (
        Array  # The children of node `k` are `child_offsets[k]` to `child_offsets[k + 1]`.
    )
    max_scores: Array  # For each node, of all candidates in its subtree.
    candidate_offsets: Array
    candidates: Array  # CANDIDATE: by node, and then by descending score.


def select_top_candidates(
    antecedents: RaggedArray,
    candidates: Array,
    baskets: RaggedArray,
    n_items: int,
    count: int,
    threads: int,
) -> Array:
    """Baskets × `count` of CANDIDATE, by descending score: the best for each item that it lacks.

    A basket's items are sorted, and at most `n_items`, which stands for any that no rule has.
    """
    trie, results = (
        _build_trie(antecedents, candidates),
        np.empty((len(baskets.offsets) - 1, count), CANDIDATE),
    )
    results[:] = -1.0, -1, -1

    def process_chunks(starts: Iterator[int]) -> Iterator[None]:
        last_rows, stack = np.full(n_items + 1, -1), np.empty(len(trie.items), np.int64)
        for start in starts:
            _search_baskets(
                baskets, start, trie, last_rows, stack, results[start : start + _BASKETS_PER_CALL]
            )
            yield

    distribute_tasks(range(0, len(results), _BASKETS_PER_CALL), process_chunks, threads)
    return results


def add_pair_effects(candidates: Array, baskets: RaggedArray, effects: Any) -> None:
    """Add to each candidate's score the mean effect of its basket's items on its item.

    `effects` is a canonical CSR matrix of floats, with a row for each item of `baskets`.
    """
    pairs = RaggedArray.from_matrix(effects)
    for start in range(0, len(candidates), _BASKETS_PER_CALL):
        _add_mean_effects(
            baskets, start, pairs, effects.data, candidates[start : start + _BASKETS_PER_CALL]
        )


@kernel
def _add_mean_effects(
    baskets: RaggedArray, first: int, pairs: RaggedArray, effects: Array, candidates: Array
) -> None:
    for row in range(len(candidates)):
        basket = get_list(baskets, first + row)
        for item in basket:
            targets = get_list(pairs, item)
            for candidate in candidates[row]:
                index = bisect_left(targets, candidate.item)
                if index < len(targets) and targets[index] == candidate.item:
                    candidate.score += effects[pairs.offsets[item] + index] / len(basket)


def _build_trie(antecedents: RaggedArray, candidates: Array) -> _Trie:
    lengths, nodes = antecedents.get_lengths(), np.zeros(len(antecedents.offsets) - 1, np.int64)
    levels, node_count = [np.zeros(1, np.int64)], 1  # Each node as its parent << 32 | its item.
    for depth in range(lengths.max(initial=0)):
        rules = np.flatnonzero(lengths > depth)
        keys = nodes[rules] << 32 | antecedents.indices[antecedents.offsets[rules] + depth]
        level, inverse = np.unique(keys, return_inverse=True)
        nodes[rules], node_count = node_count + inverse, node_count + len(level)
        levels.append(level)
    parents, items = np.divmod(np.concatenate(levels), 1 << 32)
    rule_nodes, max_scores = nodes[candidates["rule"]], np.full(node_count, -1.0)
    np.maximum.at(max_scores, rule_nodes, candidates["score"])
    end = node_count
    for level in reversed(levels[1:]):
        np.maximum.at(max_scores, level >> 32, max_scores[end - len(level) : end].copy())
        end -= len(level)
    return _Trie(
        items,
        1 + compute_offsets(np.bincount(parents[1:], minlength=node_count)),
        max_scores,
        compute_offsets(np.bincount(rule_nodes, minlength=node_count)),
        candidates[np.lexsort((-candidates["score"], rule_nodes))],
    )


@kernel
def _search_baskets(
    baskets: RaggedArray, first: int, trie: _Trie, last_rows: Array, stack: Array, results: Array
) -> None:
    """Branch and bound: a subtree is skipped if it cannot improve on the basket's last result."""
    for row in range(first, first + len(results)):
        basket, best = get_list(baskets, row), results[row - first]
        for item in basket:
            last_rows[item] = row
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if trie.max_scores[node] <= best[-1].score:
                continue
            for index in range(trie.candidate_offsets[node], trie.candidate_offsets[node + 1]):
                if trie.candidates[index].score <= best[-1].score:
                    break
                if last_rows[trie.candidates[index].item] != row:
                    _insert_candidate(trie.candidates, index, best)
            start = trie.child_offsets[node]
            children = trie.items[start : trie.child_offsets[node + 1]]
            if len(children) <= _SEARCH_COST * len(basket):
                for index in range(len(children)):
                    if last_rows[children[index]] == row:
                        stack[depth], depth = start + index, depth + 1
            else:
                for item in basket:
                    index = bisect_left(children, int(np.int64(item)))
                    if index < len(children) and children[index] == item:
                        stack[depth], depth = start + index, depth + 1


@inline
def _insert_candidate(candidates: Array, index: int, best: Array) -> None:
    """It replaces the result for the same item if that is worse, or else the last one."""
    candidate, rank = candidates[index], 0
    while rank < len(best) - 1 and best[rank].item != candidate.item:
        rank += 1
    if best[rank].score < candidate.score:
        while rank and best[rank - 1].score < candidate.score:
            best[rank], rank = best[rank - 1], rank - 1
        best[rank] = candidate

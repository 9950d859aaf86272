"""Split itemsets into rules: a depth-first search over the items to move into the consequent.

The antecedent is the left side and the consequent the right. Moving an item right never raises
confidence, so a rule below `min_confidence` prunes its branch. With unknown cells that still
holds, because all splits of an itemset are counted in the same rows: its known rows.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from tilework.core.arrays import Array
from tilework.core.jit import inline, kernel, subroutine
from tilework.core.structures.ragged_array import RaggedArray, get_list
from tilework.mining.counting.itemset_counts import CountingWorkspace
from tilework.mining.counting.known_rows import KnownRows, count_in_known_rows, get_pattern
from tilework.mining.rules.count_cache import (
    EMPTY_SET_KEY,
    CountCache,
    Key,
    find_cache_slot,
    insert_count,
    update_key,
)
from tilework.mining.rules.measures import Measures, compute_measures

OK, DONE, PAUSED, NEED_DATA, TOO_DEEP, NOT_CONFIDENT = range(6)
EITHER, LEFT, RIGHT = range(3)

_WORK_PER_STEP, _WORK_PER_COUNTED_ITEM, _WORDS_PER_WORK_UNIT = 20, 8, 4
_compute_measures = inline(compute_measures)
_STATE = np.dtype(
    [
        ("set_index", "i8"),
        ("is_started", "i8"),
        ("n_rows", "f8"),  # The known rows of the current itemset.
        ("n_movable", "i8"),
        ("next_movable", "i8"),  # An index into `movable`.
        ("depth", "i8"),
        ("right_length", "i8"),
        ("left_key", "u8", 2),
        ("right_key", "u8", 2),
        ("n_rules", "i8"),
        ("remaining_work", "i8"),  # Until the next pause, in roughly nanoseconds.
        ("n_left_items", "i8"),  # Over all rules so far.
        ("n_right_items", "i8"),
    ]
)


class RuleConstraints(NamedTuple):
    thresholds: Measures
    required_sides: Array  # int8, for each item: EITHER, LEFT or RIGHT.
    max_right_length: int
    max_depth: int  # A branch of depth d proves that 2^d - 1 rules are confident.
    n_rows: float


class SearchStack(NamedTuple):
    """The resumable state of the search. The arrays have the length of the longest itemset."""

    state: Array  # One _STATE.
    is_right: Array  # For each position in the current itemset.
    movable: Array  # The positions of the items that give a confident rule when moved alone.
    path: Array  # Indices into `movable`, ascending.
    side_items: Array  # uint32: scratch for the items of one side.

    @classmethod
    def allocate(cls, max_length: int) -> Self:
        movable, path = np.empty((2, max_length), np.int64)
        is_right, side_items = np.empty(max_length, np.bool_), np.empty(max_length, np.uint32)
        return cls(np.zeros(1, _STATE), is_right, movable, path, side_items)


class RuleArrays(NamedTuple):
    """The output. With a capacity of zero, the search only counts the rules and their items."""

    antecedents: RaggedArray
    consequents: RaggedArray
    # int64, a row for each rule: the counts of the itemset, of the antecedent and of the
    # consequent, and for data with unknown cells that of the known rows.
    counts: Array

    @classmethod
    def allocate(cls, n_rules: int, n_left_items: int, n_right_items: int, n_counts: int) -> Self:
        left, right = (
            RaggedArray(np.zeros(n_rules + 1, np.int64), np.empty(n_items, np.uint32))
            for n_items in (n_left_items, n_right_items)
        )
        return cls(left, right, np.empty((n_rules, n_counts), np.int64))


class MissingSides(NamedTuple):
    """The sides that were not in the cache, if the data is remote. They are counted in batches."""

    sides: RaggedArray  # Its arrays have extra capacity.
    n_sides: Array  # One int64.

    @classmethod
    def allocate(cls, max_sides: int, max_items: int) -> Self:
        sides = RaggedArray(np.zeros(max_sides + 1, np.int64), np.empty(max_items, np.uint32))
        return cls(sides, np.zeros(1, np.int64))

    def get_sides(self) -> RaggedArray:
        offsets = self.sides.offsets[: self.n_sides[0] + 1]
        return RaggedArray(offsets, self.sides.indices[: offsets[-1]])


class CountSource(NamedTuple):
    """The workspace has no bitmaps until a count is missing from the cache."""

    cache: CountCache
    workspace: CountingWorkspace
    # `None` if no cell is unknown. Numba then compiles a faster kernel without those branches.
    known_rows: KnownRows | None
    missing: MissingSides  # Without capacity, unless the data is remote.


@kernel
def split_itemsets(
    sets: RaggedArray,
    counts: Array,
    constraints: RuleConstraints,
    source: CountSource,
    stack: SearchStack,
    output: RuleArrays,
) -> int:
    """Resume the search, and return a status. Each set must contain every required item."""
    state = stack.state[0]
    while state.set_index < len(counts):
        items, count = get_list(sets, state.set_index), counts[state.set_index]
        state.remaining_work -= _WORK_PER_STEP
        if state.remaining_work < 0:
            return PAUSED
        if not state.is_started:
            if _start_itemset(items, count, constraints, source, stack, output) == NEED_DATA:
                return NEED_DATA
        elif state.next_movable < state.n_movable and _can_move_right(items, constraints, state):
            position = stack.movable[state.next_movable]
            _flip_side(position, items, stack)
            status = _evaluate_rule(items, count, constraints, source, stack, output)
            if status == OK:
                stack.path[state.depth] = state.next_movable
                state.depth += 1
                if state.depth > constraints.max_depth:
                    return TOO_DEEP
            else:
                _flip_side(position, items, stack)
                if status == NEED_DATA:
                    return NEED_DATA
            state.next_movable += 1
        elif state.depth:
            state.depth -= 1
            state.next_movable = stack.path[state.depth] + 1
            _flip_side(stack.movable[state.next_movable - 1], items, stack)
        else:
            state.set_index, state.is_started = state.set_index + 1, False
    return DONE


@subroutine
def _start_itemset(
    items: Array,
    count: int,
    constraints: RuleConstraints,
    source: CountSource,
    stack: SearchStack,
    output: RuleArrays,
) -> int:
    """Move the required items right, list the movable ones, and evaluate that first rule."""
    state = stack.state[0]
    key = _select_known_rows(constraints, source.known_rows, state)
    state.right_key[0], state.right_key[1] = key
    for position, item in enumerate(items):
        key, stack.is_right[position] = update_key(key, item, 1), False
    state.left_key[0], state.left_key[1] = key
    state.n_movable = state.next_movable = state.right_length = 0
    for position, item in enumerate(items):
        if constraints.required_sides[item] == RIGHT:
            _flip_side(position, items, stack)
    for position, item in enumerate(items):
        is_free = constraints.required_sides[item] == EITHER
        if is_free and _can_move_right(items, constraints, state):
            _flip_side(position, items, stack)
            left_count = _count_side(False, items, source, stack)
            _flip_side(position, items, stack)
            if not left_count:
                return NEED_DATA
            stack.movable[state.n_movable] = position
            state.n_movable += count / left_count >= constraints.thresholds.confidence
    is_rule = 0 < state.right_length < len(items)
    if is_rule and _evaluate_rule(items, count, constraints, source, stack, output) == NEED_DATA:
        return NEED_DATA
    state.is_started = True
    return OK


@inline
def _select_known_rows(
    constraints: RuleConstraints, known_rows: KnownRows | None, state: Any
) -> Key:
    """Count in the current itemset's known rows from now on. Return the key of an empty side.

    A side's count depends on the pattern, whose items therefore enter the key, after the data's.
    """
    key, state.n_rows = EMPTY_SET_KEY, constraints.n_rows
    if known_rows is not None:
        state.n_rows = float(known_rows.counts[state.set_index])
        for item in get_pattern(known_rows, state.set_index):
            key = update_key(key, len(constraints.required_sides) + item, 1)
    return key


@inline
def _can_move_right(items: Array, constraints: RuleConstraints, state: Any) -> bool:
    return bool(state.right_length < min(constraints.max_right_length, len(items) - 1))


@inline
def _flip_side(position: int, items: Array, stack: SearchStack) -> None:
    """Move an item to the other side."""
    state, item = stack.state[0], items[position]
    left, right = state.left_key, state.right_key
    sign = -1 if stack.is_right[position] else 1
    stack.is_right[position] = sign > 0
    state.right_length += sign
    left[0], left[1] = update_key((left[0], left[1]), item, -sign)
    right[0], right[1] = update_key((right[0], right[1]), item, sign)


@subroutine
def _evaluate_rule(
    items: Array,
    count: int,
    constraints: RuleConstraints,
    source: CountSource,
    stack: SearchStack,
    output: RuleArrays,
) -> int:
    """Output the current rule if it meets all thresholds. Return OK if it is confident."""
    left_count = _count_side(False, items, source, stack)
    if left_count and count / left_count < constraints.thresholds.confidence:
        return NOT_CONFIDENT
    right_count = _count_side(True, items, source, stack)
    if not left_count or not right_count:
        return NEED_DATA
    thresholds, state = constraints.thresholds, stack.state[0]
    measures = _compute_measures(count, left_count, right_count, state.n_rows)
    if (
        measures.lift >= thresholds.lift
        and measures.leverage >= thresholds.leverage
        and measures.conviction >= thresholds.conviction
    ):
        rule = state.n_rules
        state.n_rules += 1
        state.n_left_items += len(items) - state.right_length
        state.n_right_items += state.right_length
        if rule < len(output.counts):
            output.antecedents.offsets[rule + 1] = state.n_left_items
            output.consequents.offsets[rule + 1] = state.n_right_items
            _copy_side(False, items, stack, get_list(output.antecedents, rule))
            _copy_side(True, items, stack, get_list(output.consequents, rule))
            output.counts[rule, 0] = count
            output.counts[rule, 1], output.counts[rule, 2] = left_count, right_count
            if output.counts.shape[1] > 3:
                output.counts[rule, 3] = int(state.n_rows)
    return OK


@inline
def _count_side(is_right: bool, items: Array, source: CountSource, stack: SearchStack) -> int:
    """The count of one side, or 0 if neither the cache, the bitmaps nor `missing` can serve."""
    state = stack.state[0]
    words = state.right_key if is_right else state.left_key
    key: Key = words[0], words[1]
    count = find_cache_slot(key, source.cache).count
    if count:
        return int(count)
    length = state.right_length if is_right else len(items) - state.right_length
    if len(source.workspace.bitmaps.directory_offsets):
        side_items = stack.side_items[:length]
        _copy_side(is_right, items, stack, side_items)
        count = count_in_known_rows(
            side_items, state.set_index, source.known_rows, source.workspace
        )
        insert_count(key, count, source.cache)
        word_work = source.workspace.bitmaps.n_words // _WORDS_PER_WORK_UNIT
        state.remaining_work -= length * (_WORK_PER_COUNTED_ITEM + word_work)
    elif _append_missing_side(length, source.missing):
        index = source.missing.n_sides[0] - 1
        _copy_side(is_right, items, stack, get_list(source.missing.sides, index))
        count = int(state.n_rows)  # An upper bound, so that no measure is overestimated.
        insert_count(key, count, source.cache)
    return int(count)


@inline
def _append_missing_side(length: int, missing: MissingSides) -> bool:
    """Reserve a list of `length` items. Return whether there was capacity for it."""
    index, (offsets, indices) = missing.n_sides[0], missing.sides
    if index + 1 == len(offsets) or offsets[index] + length > len(indices):
        return False
    offsets[index + 1] = offsets[index] + length
    missing.n_sides[0] += 1
    return True


@inline
def _copy_side(is_right: bool, items: Array, stack: SearchStack, target: Array) -> None:
    """Fill `target`, which has the length of that side, without a branch."""
    position = n_copied = 0
    while n_copied < len(target):
        target[n_copied] = items[position]
        n_copied += stack.is_right[position] == is_right
        position += 1

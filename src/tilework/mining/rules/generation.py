"""Drive the rule search: first count the rules, then allocate and fill the output."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from tilework.core.arrays import Array, Matrix, build_bool_matrix
from tilework.core.errors import InputError, Message, Parameter, Suggestion
from tilework.core.structures.item_bitmaps import build_item_bitmaps
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.types import ProgressCallback
from tilework.mining.counting.itemset_counts import CountingWorkspace
from tilework.mining.counting.known_rows import KnownRows
from tilework.mining.rules.count_cache import CountCache
from tilework.mining.rules.measures import Measures, is_selective
from tilework.mining.rules.search import (
    DONE,
    NEED_DATA,
    TOO_DEEP,
    CountSource,
    MissingSides,
    RuleArrays,
    RuleConstraints,
    SearchStack,
    split_itemsets,
)

_WORK_PER_CALL = 20_000_000
_MAX_CACHED_SUBSETS = 1 << 21
_MAX_FEASIBLE_DEPTH = 34  # A deeper branch has too many splits to finish.
_MIN_REMOTE_BATCH_SIZE = 1 << 16
_ITEMS_PER_MISSING_SIDE = 8  # Sizes a batch's capacity for items.

# Returns the counts of itemsets in data that is not in this process.
RemoteCounter: TypeAlias = Callable[[RaggedArray], Array]


class CountedItemsets(NamedTuple):
    matrix: Matrix  # Itemsets × items.
    counts: Array


class SubsetCounts(NamedTuple):
    """Where the counts of the sides come from: `known` itemsets, and otherwise the data."""

    known: CountedItemsets
    has_all_subsets: bool  # Whether few other counts will be needed.
    data: Matrix
    weights: Array | None
    known_rows: KnownRows | None  # Of the itemsets to split, if the data has unknown cells.
    remote_counter: RemoteCounter | None  # If set, `data` has no rows.


def get_max_depth(thresholds: Measures, max_results: int) -> int:
    """The depth beyond which there are more than `max_results` rules, or too many to try."""
    depth = (max_results + 1).bit_length() - 1
    # Other thresholds may reject confident rules, so then the depth proves nothing.
    return max(depth, _MAX_FEASIBLE_DEPTH) if is_selective(thresholds) else depth


def generate_rules(
    itemsets: CountedItemsets,
    subsets: SubsetCounts,
    constraints: RuleConstraints,
    max_results: int,
    progress: ProgressCallback[int] | None,
) -> RuleArrays:
    """The first pass only counts, so that exceeding `max_results` takes no memory."""
    sets, counts = RaggedArray.from_matrix(itemsets.matrix), itemsets.counts.copy()
    source = _create_source(sets, subsets)

    def run_pass(output: RuleArrays, initial_fraction: float) -> tuple[int, int, int]:
        nonlocal source
        stack = SearchStack.allocate(sets.get_lengths().max(initial=0))
        state, status = stack.state[0], None
        while status != DONE:
            state["remaining_work"] = _WORK_PER_CALL
            status = split_itemsets(sets, counts, constraints, source, stack, output)
            if status == NEED_DATA and subsets.remote_counter:
                break  # `source.missing` is full.
            if status == NEED_DATA:
                source = source._replace(workspace=_create_workspace(subsets))
            elif status == TOO_DEEP or state["n_rules"] > max_results:
                is_infeasible = status == TOO_DEEP and constraints.max_depth == _MAX_FEASIBLE_DEPTH
                raise _build_size_error(None if is_infeasible else max_results)
            if progress:
                fraction = initial_fraction + state["set_index"] / max(2 * len(counts), 1)
                progress(fraction, len(output.counts) or int(state["n_rules"]))
        return state["n_rules"], state["n_left_items"], state["n_right_items"]

    n_counts = 3 if subsets.known_rows is None else 4
    no_output = RuleArrays.allocate(0, 0, 0, n_counts)
    if subsets.remote_counter is None:
        sizes = run_pass(no_output, 0.0)
    else:
        # A pass lists the sides that it lacks. With their counts, the next one searches deeper.
        known = RaggedArray.from_matrix(subsets.known.matrix), subsets.known.counts.copy()
        while True:
            source = _prepare_remote_batch(source, *known, len(subsets.known.counts))
            sizes, sides = run_pass(no_output, 0.0), source.missing.get_sides()
            if not len(sides.indices):
                break
            known = known[0].concatenate(sides), np.r_[known[1], subsets.remote_counter(sides)]
    output = RuleArrays.allocate(*sizes, n_counts)
    run_pass(output, 0.5)
    return output


def _create_source(sets: RaggedArray, subsets: SubsetCounts) -> CountSource:
    known_sets, known_counts = RaggedArray.from_matrix(subsets.known.matrix), subsets.known.counts
    subset_count = np.exp2(np.minimum(sets.get_lengths(), 32)).sum()
    if subsets.known_rows is not None:  # Counts within known rows are separate entries.
        subset_count += len(known_counts)
    elif subsets.has_all_subsets or subsets.remote_counter:
        subset_count = 0
    capacity = min(subset_count, _MAX_CACHED_SUBSETS + len(known_counts))
    cache = CountCache.from_counts(known_sets, known_counts.copy(), int(capacity))
    no_bitmaps = build_item_bitmaps(build_bool_matrix(np.zeros(1, int), np.zeros(0, int), 0))
    workspace = CountingWorkspace.allocate(no_bitmaps, None)
    return CountSource(cache, workspace, subsets.known_rows, MissingSides.allocate(0, 0))


def _prepare_remote_batch(
    source: CountSource, sets: RaggedArray, counts: Array, n_given: int
) -> CountSource:
    """A source with these counts, whose cache evicts none. Batches grow geometrically."""
    max_sides = max(_MIN_REMOTE_BATCH_SIZE, n_given, 2 * (len(counts) - n_given))
    max_items = _ITEMS_PER_MISSING_SIDE * max_sides + sets.get_lengths().max(initial=0)
    return source._replace(
        cache=CountCache.from_counts(sets, counts, len(counts) + max_sides),
        missing=MissingSides.allocate(max_sides, max_items),
    )


def _create_workspace(subsets: SubsetCounts) -> CountingWorkspace:
    return CountingWorkspace.allocate(build_item_bitmaps(subsets.data), subsets.weights)


def _build_size_error(max_results: int | None) -> InputError:
    """`max_results` is the limit that was exceeded, or `None` if the search cannot finish."""
    cause = Message("a long itemset has too many splits to try")
    if max_results is not None:
        limit = Parameter("max_results", max_results)
        cause = Message(f"there are more than {max_results:,} rules (", limit, ")")
    return InputError(
        cause,
        "; raise ",
        Parameter("min_confidence"),
        " or the support, or pass ",
        Suggestion("max_consequent_length", 1),
    )

"""`rules`: association rules from itemsets."""

import numpy as np

from tilework.api.itemsets import Itemsets
from tilework.api.result_table import find_frequent
from tilework.api.rules import Rules
from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter
from tilework.core.parallel import limit_threads
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.types import ProgressCallback
from tilework.core.validation import MAX_RULES, validate_limit
from tilework.mining.constraints import Items, as_labels, find_rows_with_any, resolve_disjoint_items
from tilework.mining.counting.known_rows import KnownRows
from tilework.mining.rules.generation import (
    CountedItemsets,
    SubsetCounts,
    generate_rules,
    get_max_depth,
)
from tilework.mining.rules.measures import (
    Measures,
    compute_measures,
    is_selective,
    validate_thresholds,
)
from tilework.mining.rules.redundancy import find_redundant
from tilework.mining.rules.search import LEFT, RIGHT, RuleConstraints


def rules(
    sets: Itemsets,
    *,
    min_confidence: float = 0,
    min_lift: float = 0,
    min_leverage: float = -1,
    min_conviction: float = 0,
    min_surprise: float | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    antecedent: Items = (),
    consequent: Items = (),
    any_antecedent: Items = (),
    any_consequent: Items = (),
    significance_level: float | None = None,
    max_consequent_length: int | None = None,
    drop_redundant: bool = False,
    max_results: float | None = MAX_RULES,
    threads: int | None = None,
    progress: ProgressCallback[int] | None = None,
) -> Rules:
    """Split each itemset, in every way, into a rule: rows with the antecedent have the consequent.

    The sets may be of any kind, or filtered. Counts that they don't list come from their data.
    If it has unknown cells, a rule's support and measures use only the rows in which all of the
    rule's items are known.

    Args:
        sets: What `mine` returned.
        min_confidence: The minimum fraction of the antecedent's rows that have the consequent.
        min_lift: The minimum ratio of the support to what independent sides would have.
        min_leverage: The minimum difference between those two.
        min_conviction: The minimum ratio of the exceptions that independent sides would have to the
            actual ones.
        min_surprise: The minimum `surprise` of the consequent, given the antecedent.
        min_support: The minimum fraction of the rows that contain both sides.
        min_count: The minimum number of them.
        antecedent: Items that must be on the left.
        consequent: Items that must be on the right.
        any_antecedent: Items of which at least one must be on the left.
        any_consequent: Likewise, on the right.
        significance_level: Keep the rules that are significantly stronger than each with only a
            part of their antecedent, and than row lengths explain. It is corrected for all possible
            rules, so 0.05 gives a false rule in at most one data set of twenty.
        max_consequent_length: The maximum number of items on the right.
        drop_redundant: Leave a rule out if another has its consequent, only a part of its
            antecedent, and at least its confidence.
        max_results: Raise `InputError` if there are more rules than this, redundant ones included.
            `None` lifts it.
        threads: By default, one for each core. The result does not depend on it.
        progress: Called periodically with the completed fraction and the number of rules so far.

    Example:
        >>> from tilework import mine
        >>> sets = mine([["a", "b"], ["a", "b"], ["a"]], "maximal", min_count=2)
        >>> [rule[:2] for rule in rules(sets, min_confidence=0.9)]
        [(('b',), ('a',))]
    """
    if not isinstance(sets, Itemsets):
        raise InputError(f"rules are made from what mine() returns, not a {type(sets).__name__}")
    thresholds = validate_thresholds(min_confidence, min_lift, min_leverage, min_conviction)
    left, right = resolve_disjoint_items(sets.data, antecedent=antecedent, consequent=consequent)
    max_right_length = validate_limit("max_consequent_length", max_consequent_length)
    if len(right) > max_right_length:
        raise InputError(
            Parameter("consequent", consequent),
            f" has {len(right):,} items, more than ",
            Parameter("max_consequent_length"),
            f" of {max_right_length:,} allows",
        )
    max_results, n_items = validate_limit("max_results", max_results), len(sets.item_labels)
    required_sides = np.zeros(n_items, np.int8)
    required_sides[left], required_sides[right] = LEFT, RIGHT
    max_depth = get_max_depth(thresholds, max_results)
    constraints = RuleConstraints(
        thresholds, required_sides, max_right_length, max_depth, float(sets.n_rows)
    )

    with limit_threads(threads) as threads:
        required = [sets.item_labels[item] for item in (*left, *right)]
        candidates = sets.filter(
            # With unknown cells, a rule's support may be higher than its itemset's.
            min_support=None if sets.data.n_unknown else min_support,
            min_count=min_count,
            include=required,
        )
        known_rows = _find_known_rows(candidates, threads)
        totals = sets.n_rows if known_rows is None else known_rows.counts
        is_kept = find_frequent(candidates.counts, totals, min_support, min_count)
        any_of = {"any_antecedent": any_antecedent, "any_consequent": any_consequent}
        for name, items in any_of.items():
            any_of[name] = as_labels(items, sets.data)  # An iterator is read only once.
            is_kept &= find_rows_with_any(candidates.matrix, name, any_of[name], sets.data)
        is_kept &= _check_upper_bounds(candidates.counts, totals, thresholds)
        if not is_kept.all():
            candidates, known_rows = candidates[is_kept], known_rows and known_rows.select(is_kept)
        known = CountedItemsets(sets.matrix, sets.counts)
        antecedents, consequents, counts = generate_rules(
            CountedItemsets(candidates.matrix, candidates.counts),
            SubsetCounts(
                known,
                sets.kind == "all",
                sets.data.matrix,
                sets.weights,
                known_rows,
                sets._remote_counter,
            ),
            constraints,
            max_results,
            progress,
        )
        result = Rules(
            antecedents.to_matrix(n_items),
            consequents.to_matrix(n_items),
            counts[:, 0],
            counts[:, 1],
            counts[:, 2],
            sets.item_labels,
            sets.n_rows,
            sets.data,
            sets._null_model,
            None if known_rows is None else counts[:, 3],
            candidates.min_count,
        )
        if any(any_of.values()):
            result = result.filter(
                any_antecedent=any_of["any_antecedent"], any_consequent=any_of["any_consequent"]
            )
        result = result._filter_by_surprise(min_surprise)._filter_by_significance(
            significance_level
        )
        if drop_redundant:
            left_sides, right_sides = map(
                RaggedArray.from_matrix, (result.antecedents, result.consequents)
            )
            return result[~find_redundant(left_sides, right_sides, result.confidence, threads)]
        return result


def _find_known_rows(sets: Itemsets, threads: int) -> KnownRows | None:
    if not sets.data.n_unknown:
        return None
    return KnownRows.from_itemsets(
        RaggedArray.from_matrix(sets.matrix), sets.data.unknown_matrix, sets.weights, threads
    )


def _check_upper_bounds(counts: Array, totals: Array | int, thresholds: Measures) -> Array | bool:
    """No split of an itemset has more lift or leverage than sides that always occur together."""
    if not is_selective(thresholds):
        return True
    with np.errstate(divide="ignore"):
        bounds = compute_measures(counts, counts, counts, 1.0 * totals)
    is_kept: Array = (bounds.lift >= thresholds.lift) & (bounds.leverage >= thresholds.leverage)
    return is_kept

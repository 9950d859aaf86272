"""Naive reference implementations. Data is a list of sets, and a tile is (rows, items)."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
from scipy.optimize import LinearConstraint, milp


def list_subsets(values):
    values = sorted(values)
    return [frozenset(s) for n in range(1, len(values) + 1) for s in combinations(values, n)]


def count_rows(rows, itemset, weights=None):
    pairs = zip(rows, [1] * len(rows) if weights is None else weights, strict=True)
    return sum(weight for row, weight in pairs if set(itemset) <= set(row))


def mine(rows, kind, min_count, weights=None):
    """Return {itemset: count}, from the definitions."""
    items = set().union(*rows)
    frequent, level = {}, {frozenset([item]) for item in items}
    while level:
        counts = {s: count_rows(rows, s, weights) for s in level}
        kept = {s: count for s, count in counts.items() if count >= min_count}
        frequent |= kept
        level = {s | {item} for s in kept for item in items - s}

    def get_superset_counts(itemset):
        return {frequent.get(itemset | {item}) for item in items - itemset} - {None}

    if kind == "closed":
        return {s: count for s, count in frequent.items() if count not in get_superset_counts(s)}
    if kind == "maximal":
        return {s: count for s, count in frequent.items() if not get_superset_counts(s)}
    return frequent


def apply_constraints(sets, min_length=1, max_length=None, include=(), exclude=()):
    return {
        s: count
        for s, count in sets.items()
        if min_length <= len(s) <= (max_length or len(s))
        and set(include) <= s
        and not s & set(exclude)
    }


def rank_itemsets(sets):
    """Sort (items, count) by descending count, then length, then items."""
    pairs = [(tuple(sorted(s)), count) for s, count in sets.items()]
    return sorted(pairs, key=lambda pair: (-pair[1], len(pair[0]), pair[0]))


def list_rules(rows, sets, weights=None):
    """Return {(antecedent, consequent): exact measures} for every split of every itemset."""
    total, rules = count_rows(rows, (), weights), {}
    for itemset in sets:
        for antecedent in list_subsets(itemset)[:-1]:
            support, antecedent_support, consequent_support = (
                Fraction(count_rows(rows, s, weights), total)
                for s in (itemset, antecedent, itemset - antecedent)
            )
            confidence = support / antecedent_support
            rules[antecedent, itemset - antecedent] = {
                "count": support * total,
                "support": support,
                "confidence": confidence,
                "lift": confidence / consequent_support,
                "leverage": support - antecedent_support * consequent_support,
                "conviction": (1 - consequent_support) / (1 - confidence)
                if confidence < 1
                else float("inf"),
            }
    return rules


def drop_redundant_rules(rules):
    return {
        (antecedent, consequent): measures
        for (antecedent, consequent), measures in rules.items()
        if not any(
            rules[part, consequent]["confidence"] >= measures["confidence"]
            for part in list_subsets(antecedent)[:-1]
            if (part, consequent) in rules
        )
    }


def get_nonzeros(rows):
    return {(row, item) for row, items in enumerate(rows) for item in items}


def get_cells(tiles):
    return {cell for rows, items in tiles for cell in product(rows, items)}


def compute_cost(tiles):
    return sum(len(rows) + len(items) for rows, items in tiles)


def get_tiles(summary):
    return [(frozenset(tile.rows), frozenset(tile.items)) for tile in summary]


def compute_price(tile, covered):
    gain = len(get_cells([tile]) - covered)
    return Fraction(compute_cost([tile]), gain) if gain else float("inf")


def find_lowest_price(rows, itemset, covered):
    """FINDHYPER, by trying every subset of the rows that contain the itemset."""
    supporting_rows = [row for row, items in enumerate(rows) if itemset <= set(items)]
    return min(
        (compute_price((s, itemset), covered) for s in list_subsets(supporting_rows)),
        default=float("inf"),
    )


def list_merges(tiles):
    """Yield, for each pair, the tiles after merging it, the cost saving and the new cell count."""
    for first, second in combinations(range(len(tiles)), 2):
        merged = list(tiles)
        rows, items = merged.pop(second)
        merged[first] = (merged[first][0] | rows, merged[first][1] | items)
        yield (
            merged,
            compute_cost(tiles) - compute_cost(merged),
            len(get_cells(merged) - get_cells(tiles)),
        )


def check_metrics(summary, rows):
    """Recompute every metric that a summary reports, and return its tiles."""
    tiles, data = get_tiles(summary), get_nonzeros(rows)
    assert all(tile_rows and items for tile_rows, items in tiles)
    assert summary.cost == compute_cost(tiles)
    assert summary.covered == len(get_cells(tiles) & data)
    assert summary.false_positives == len(get_cells(tiles) - data)
    covered = set()
    for tile, rows_and_items in zip(summary, tiles, strict=True):
        inside = get_cells([rows_and_items]) & data
        assert (tile.ones, tile.added) == (len(inside), len(inside - covered))
        covered |= inside
    return tiles


def has_redundant_tile(tiles, rows):
    covered = get_cells(tiles) & get_nonzeros(rows)
    return any(covered <= get_cells(tiles[:n] + tiles[n + 1 :]) for n in range(len(tiles)))


def find_min_exact_cost(rows):
    """Return the optimum, from an integer program over every itemset that some row contains."""
    itemsets = sorted({s for row in rows for s in list_subsets(row)}, key=sorted)
    assignments = [(row, s) for row, items in enumerate(rows) for s in itemsets if s <= set(items)]
    if not assignments:
        return 0
    coverage_matrix = [
        [r == row and item in s for r, s in assignments] + [0] * len(itemsets)
        for row, item in get_nonzeros(rows)
    ]
    linking_matrix = [[t == s for t in itemsets] for _, s in assignments]
    constraints = [
        LinearConstraint(np.array(coverage_matrix, float), lb=1),
        LinearConstraint(np.hstack([-np.eye(len(assignments)), linking_matrix]), lb=0),
    ]
    costs = [1] * len(assignments) + [len(s) for s in itemsets]
    return round(milp(costs, constraints=constraints, integrality=np.ones(len(costs))).fun)


def find_max_coverage(rows, n_tiles):
    """Return the optimum without false positives, by trying all sets of closed tiles."""
    tiles = [
        get_cells([([row for row, items in enumerate(rows) if s <= set(items)], s)])
        for s in mine(rows, "closed", 1)
    ]
    choices = combinations(tiles, min(n_tiles, len(tiles)))
    return max(len(set().union(*choice)) for choice in choices)


def get_baskets(data):
    """Return each row's set of labels."""
    return [{data.item_labels[item] for item in row.nonzero()[0]} for row in data.matrix.toarray()]

"""The calibration, power and speed of the significance tests, and the recommender's hit rate.

python -m benchmarks.findings [calibration] [power] [speed] [recommend]
"""

import logging
import sys
from collections import defaultdict

import numpy as np
from scipy import sparse, stats

import tilework as tw
from benchmarks.common import get_data_path, measure_best_time, time_call

LEVEL, RUN_COUNT = 0.05, 40
FILES = {  # The options to read it, and the support to mine at.
    "real/groceries.csv": ({}, 0.002),
    "fimi/bms1.dat": ({}, 0.001),
    "fimi/retail.dat": ({}, 0.002),
    "fimi/mushroom.dat": ({}, 0.15),
    "fimi/chess.dat": ({}, 0.6),
    "real/zoo.csv": ({"layout": "categories", "row": 0}, 0.1),
    "real/tcga_laml.maf.gz": ({"row": "Tumor_Sample_Barcode", "item": "Hugo_Symbol"}, 0.015),
}
RULE_CASES = {
    "real/groceries.csv": 0.001,
    "fimi/retail.dat": 0.0005,
    "fimi/mushroom.dat": 0.3,
    "fimi/chess.dat": 0.8,
}
RECOMMENDED_FILES = {
    "real/groceries.csv": 0.001,
    "fimi/bms1.dat": 0.0008,
    "fimi/retail.dat": 0.0002,
}


def count_significant(pairs):
    return int((pairs.to_polars()["q_value"] <= LEVEL).sum())


def print_calibration():
    """The runs on shuffled data, or with permuted groups, that report anything."""
    print(f"| Data | Pairs | Rules | Itemsets | Groups | Surprise | A rule's | of {RUN_COUNT} runs")
    for name, (options, support) in FILES.items():
        data, totals, deviations = tw.read(get_data_path(name), **options), np.zeros(4, int), []
        real_sets = tw.mine(data, min_support=support, max_length=2)
        for seed in range(RUN_COUNT):
            shuffled = data.shuffled(seed)
            sets = tw.mine(shuffled, min_support=support, max_length=3)
            groups = np.random.default_rng(seed).permutation(len(data)) % 3
            totals += np.array(
                [
                    count_significant(tw.score_pairs(shuffled, top=50)),
                    len(tw.rules(sets, significance_level=LEVEL)),
                    len(sets.filter(significance_level=LEVEL)),
                    len(tw.compare_groups(real_sets, groups)),
                ],
                bool,
            )
            if seed < 5:
                deviations.append(list_surprises(shuffled))
        figures = [
            *totals,
            *(f"{np.std(np.concatenate(each)):.2f}" for each in zip(*deviations, strict=True)),
        ]
        print(f"| {name.split('/')[1].split('.')[0]} | {' | '.join(map(str, figures))} |")


def list_surprises(data):
    """Of all sets of two or three common items that are expected five times or more."""
    common = np.argsort(-data.matrix.sum(axis=0))[25:]
    excluded = [data.item_labels[item] for item in common]
    sets = tw.mine(data, min_count=1, min_length=2, max_length=3, exclude=excluded)
    return [each.surprise[each.expected >= 5] for each in (sets, tw.rules(sets))]


def plant_pair(rng, added_count):
    """Independent baskets, in which some more rows get both of two items of 2% support."""
    cells = tw.datasets.skewed_baskets(5000, 200, seed=int(rng.integers(1 << 30))).matrix.toarray()
    rows = rng.choice(len(cells), added_count, replace=False)
    cells[np.ix_(rows, [70, 80])] = True
    return tw.as_transactions(cells), np.isin(np.arange(len(cells)), rows)


def print_power():
    print(f"| Planted rows | Pairs | Rules | Itemsets | Groups | of {RUN_COUNT} runs")
    for added_count in 10, 20, 30, 40:
        totals, rng = np.zeros(4, int), np.random.default_rng(added_count)
        for _ in range(RUN_COUNT):
            data, is_planted = plant_pair(rng, added_count)
            sets = tw.mine(data, min_count=5, max_length=2)
            pairs = tw.score_pairs(data).to_polars()
            pairs = pairs.filter(pairs["item_a"].is_in([70, 80]), pairs["item_b"].is_in([70, 80]))
            contrasts = tw.compare_groups(data, is_planted | (rng.random(len(data)) < 0.1))
            totals += np.array(
                [
                    pairs["q_value"][0] <= LEVEL,
                    len(
                        tw.rules(sets, significance_level=LEVEL).filter(
                            antecedent=70, consequent=80
                        )
                    ),
                    len(sets.filter(significance_level=LEVEL, include=[70, 80])),
                    any(contrast.items == (70,) for contrast in contrasts),
                ],
                bool,
            )
        print(f"| {added_count} | {' | '.join(map(str, totals))} |")


def print_speed():
    rng = np.random.default_rng(0)
    inputs = {"skewed": tw.datasets.skewed_baskets(100_000, 2000, items_per_row=20).matrix}
    for density in 0.01, 0.1:
        inputs[f"{density:.0%} full"] = sparse.random_array(
            (100_000, 2000), density=density, rng=rng
        )
    for name, matrix in inputs.items():
        data = tw.as_transactions(matrix)
        tw.score_pairs(data, top=3), tw.score_pairs(data, top=3, method="fisher")
        seconds = [time_call(tw.score_pairs, data, method=x)[0] for x in ("margins", "fisher")]
        counts = (data.matrix[:, ::100].T.astype(int) @ data.matrix[:, ::100]).toarray()
        tables = [
            [[n, counts[a, a] - n], [counts[b, b] - n, len(data) - counts[a, a] - counts[b, b] + n]]
            for (a, b), n in np.ndenumerate(counts)
            if a < b
        ]
        loop_seconds = time_call(list, map(stats.fisher_exact, tables))[0] * 1_999_000 / len(tables)
        print(f"| {name} | {seconds[0]:.1f} | {seconds[1]:.1f} | {loop_seconds:,.0f} |")
    for name, support in RULE_CASES.items():
        sets = tw.mine(tw.read(get_data_path(name)), min_support=support)
        made, tested = (
            measure_best_time(9, tw.rules, sets, significance_level=x) for x in (None, LEVEL)
        )
        sizes = (f"{len(tw.rules(sets, significance_level=x)):,}" for x in (None, LEVEL))
        print(
            f"| {name} | {' | '.join(sizes)} | {1000 * made:.0f} | {1000 * (tested - made):.0f} |"
        )


def recommend_by_confidence(rules, baskets):
    """The consequents of the most confident matching rules, and then the most popular items."""
    by_item, ranked = defaultdict(list), rules.sort("confidence")
    for rank, rule in enumerate(ranked):
        by_item[rule.antecedent[0]].append((rank, set(rule.antecedent), rule.consequent[0]))
    counts = rules.data.matrix.sum(axis=0)
    popular = [rules.item_labels[item] for item in np.argsort(-counts)[:200]]
    for basket in map(set, baskets):
        matches = sorted(
            (r, c) for item in basket for r, left, c in by_item[item] if left <= basket
        )
        yield [
            [item for item in dict.fromkeys(items) if item not in basket][:5]
            for items in ([item for _, item in matches] + popular, popular)
        ]


def print_recommend():
    """Hide one item of each held-out row with several, and look for it among five."""
    print("| Data | Rules | Ours | Most confident | Popularity | Seconds for 100,000 baskets |")
    for name, support in RECOMMENDED_FILES.items():
        data, rng = tw.read(get_data_path(name)), np.random.default_rng(0)
        is_held_out = rng.random(len(data)) < 0.2
        sets = tw.mine(data.select_rows(~is_held_out), min_support=support)
        rules, matrix = (
            tw.rules(sets, max_consequent_length=1),
            data.select_rows(is_held_out).matrix,
        )
        rows = [
            rng.permutation(row)
            for row in np.split(matrix.indices, matrix.indptr[1:-1])
            if len(row) > 1
        ]
        hidden, baskets = zip(
            *((data.item_labels[r[0]], [data.item_labels[i] for i in r[1:]]) for r in rows),
            strict=True,
        )
        hit_count = sum(
            record.item == hidden[record.row] for record in rules.recommend_items(baskets)
        )
        lists = zip(hidden, recommend_by_confidence(rules, baskets), strict=True)
        rates = [
            hit_count / len(rows),
            *np.mean([[item in x for x in both] for item, both in lists], axis=0),
        ]
        seconds, _ = time_call(
            rules.recommend_items, data.select_rows(rng.integers(len(data), size=100_000))
        )
        print(
            f"| {name} | {len(rules):,} | {' | '.join(f'{x:.1%}' for x in rates)} | {seconds:.1f} |"
        )


if __name__ == "__main__":
    logging.getLogger("tilework").setLevel(logging.ERROR)
    parts = {
        "calibration": print_calibration,
        "power": print_power,
        "speed": print_speed,
        "recommend": print_recommend,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()

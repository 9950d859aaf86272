"""Small inputs for every feature that has a kernel. As a module, it prints the results as JSON."""

import hashlib
import json
import math
from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import tilework as tw

EFFORT = 0.0002  # The search budget counts work, so the same moves run compiled and interpreted.


def generate_matrix(n_rows, n_items, density, seed=0):
    return np.random.default_rng(seed).random((n_rows, n_items)) < density


def generate_planted():
    return tw.datasets.planted_tiles(
        24, 14, 3, items_per_tile=5, removed=0.1, strays=0.1, seed=1
    ).data


def serialize_table(result):
    return result.to_polars().write_json()


def serialize_summary(summary):
    return repr([(tile.rows, tile.items, tile.added) for tile in summary]) + str(summary)


def run_mining():
    duplicates = np.repeat(generate_matrix(30, 6, 0.6), 2, axis=1)
    for matrix, min_count in [
        (generate_matrix(150, 9, 0.6), 25),
        (generate_matrix(300, 40, 0.04), 2),
        (generate_matrix(100, 40, 0.4), 19),
        (duplicates, 12),
    ]:
        for kind in "all", "closed", "maximal":
            yield serialize_table(tw.mine(matrix, kind, min_count=min_count))
    # So sparse that nodes use row lists instead of bitmaps.
    yield serialize_table(tw.mine(generate_matrix(500, 500, 0.008), "closed", min_count=2))
    # The rarest item has a large subtree, whose bitmaps are compacted or screened by row masks.
    for n_rows, n_items, density, min_count in (700, 18, 0.28, 50), (400, 120, 0.045, 4):
        matrix = np.vstack([generate_matrix(n_rows, n_items, density), np.eye(n_items)[1:]])
        matrix[:n_rows, 0] = 1
        weights = [1] * n_rows + [n_rows] * (n_items - 1)
        yield serialize_table(tw.mine(matrix, "closed", min_count=min_count, weights=weights))
    matrix = generate_matrix(150, 9, 0.6)
    yield serialize_table(tw.mine(matrix, "closed", top=20, weights=np.arange(150) * 10**6))
    yield serialize_table(tw.mine(matrix, min_count=9, max_length=3, include=[0], exclude=[1]))
    yield tw.count_itemsets(duplicates, min_count=3)


def run_rules():
    matrix = generate_matrix(80, 7, 0.6)
    for kind, options in [
        ("all", {"min_confidence": 0.6, "drop_redundant": True}),
        ("maximal", {"min_lift": 1.05, "min_leverage": 0.01, "min_conviction": 1.1}),
        ("closed", {"antecedent": [0], "max_consequent_length": 1, "min_surprise": 0.1}),
    ]:
        yield serialize_table(tw.rules(tw.mine(matrix, kind, min_count=12), **options))
    yield serialize_table(tw.rules(tw.mine(np.tri(4), min_count=1)))  # Conviction divides by zero.


def run_counting():
    for matrix in generate_matrix(200, 8, 0.5), generate_matrix(3000, 12, 0.003):
        sets = tw.mine(matrix, min_count=1, max_length=3)
        yield tw.count(matrix, sets).tolist()
        yield tw.count(matrix, sets, weights=np.arange(len(matrix)) % 5).tolist()
        yield tw.rows_with(matrix, [0, 1]).tolist()
    matrix = generate_matrix(200, 70, 0.03)
    with mock.patch("tilework.mining.counting.itemset_counts._MIN_WORK_FOR_PREFIX_GROUPS", 0):
        yield tw.count(matrix, tw.mine(matrix, min_count=1, max_length=3)).tolist()


def run_null_model():
    data = generate_planted()
    yield data.shuffled(seed=1).matrix.indices.tolist()
    sets = tw.mine(data, "maximal", min_count=5)
    yield sets.expected.tolist(), sets.surprise.tolist()


def run_summarize():
    for options in [
        {},
        {"max_false_positives": 0.1},
        {"max_tiles": 3},
        {"max_tiles": 3, "max_false_positives": 0.05},
        {"max_tiles": 3, "max_false_positives": "auto"},
        {"max_tiles": 3, "max_false_positives": math.inf},
        {"max_tiles": 2, "min_rows": 3, "min_items": 2},
        {"minimize": "tiles"},
    ]:
        yield serialize_summary(tw.summarize(generate_planted(), effort=EFFORT, **options))
    # These repeat the greedy construction a number of times that `effort` does not reduce.
    for options in [
        {"max_cost": 7, "min_rows": 2, "min_items": 2},
        {"min_coverage": 0.7},
        {"minimize": "tiles", "min_coverage": 0.9, "max_false_positives": 0.1},
    ]:
        yield serialize_summary(tw.summarize(np.tri(4), effort=EFFORT, **options))
    dense = generate_matrix(10, 10, 0.7)
    yield serialize_summary(tw.summarize(dense, minimize="tiles", effort=EFFORT))


def run_tradeoff():
    yield serialize_table(tw.tradeoff(generate_planted(), max_tiles=4, effort=EFFORT))


def run_hyper():
    data = generate_planted()
    summary = tw.hyper(data, tw.mine(data, "closed", min_count=3))
    yield serialize_summary(summary)
    yield serialize_summary(tw.hyper_plus(summary, 0.2))
    yield serialize_summary(tw.hyper_plus(summary, max_tiles=3, pairs=20))


def run_assign():
    data = generate_planted()
    summary = tw.hyper(data, tw.mine(data, "closed", min_count=3))
    for budget in 0, "auto":
        yield str(summary.assign(data.shuffled(), max_false_positives=budget))


def run_presentation():
    data = generate_planted()
    summary = tw.hyper(data, tw.mine(data, "closed", min_count=3))
    order = tw.arrange(summary, max_tiles=6)
    yield order.rows.tolist(), order.items.tolist(), order.visual_cost
    matrix = generate_matrix(40, 16, 0.35)
    many_tiles = tw.hyper(matrix, tw.mine(matrix, "closed", min_count=3))
    # Too many tiles for the exact order. Annealing has no `effort`, so its budget is patched.
    with mock.patch("tilework.analysis.seriation.span_search._WORK_PER_AXIS", 2e5):
        yield tw.arrange(many_tiles, max_tiles=24).rows.tolist()
    canvas = FigureCanvasAgg(Figure())
    summary.plot(canvas.figure.subplots(), max_tiles=3)
    canvas.draw()
    yield hashlib.sha256(canvas.buffer_rgba()).hexdigest()


FEATURES = {
    "mining": run_mining,
    "rules": run_rules,
    "counting": run_counting,
    "null_model": run_null_model,
    "summarize": run_summarize,
    "tradeoff": run_tradeoff,
    "hyper": run_hyper,
    "assign": run_assign,
    "presentation": run_presentation,
}


def run_feature(name):
    """Return the feature's results as strings, in which floats are exact."""
    return list(map(repr, FEATURES[name]()))


if __name__ == "__main__":
    print(json.dumps({name: run_feature(name) for name in FEATURES}))

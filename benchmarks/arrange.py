"""The visual cost of `arrange`, against two standard orders of the membership groups.

python -m benchmarks.arrange [--cache DIRECTORY] [NAME ...]
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.spatial.distance import squareform

import tilework as tw
from benchmarks.common import SHARED, time_call

# Optimal leaf order takes cubic time. Beyond this many groups the baselines order the heaviest,
# and each of the others goes beside the one that it is most like.
MAX_GROUPS = 2000


def compute_jaccard(groups_a, groups_b):
    intersections = groups_a.astype(np.float32) @ groups_b.T.astype(np.float32)
    return intersections / (groups_a.sum(axis=1)[:, None] + groups_b.sum(axis=1) - intersections)


def order_by_clustering(similarity):
    distances = squareform(1 - similarity, checks=False)
    return leaves_list(linkage(distances, "average", optimal_ordering=True))


def order_spectrally(similarity):
    """By the Fiedler vector, within each connected component."""
    n_components, parts = connected_components(similarity > 0)
    values = np.zeros(len(parts))
    for part in range(n_components):
        if len(members := np.flatnonzero(parts == part)) > 2:
            matrix = laplacian(similarity[np.ix_(members, members)])
            values[members] = eigh(matrix, subset_by_index=[1, 1])[1][:, 0]
    return np.lexsort([values, parts])


def compute_visual_cost(groups, weights):
    stops = np.cumsum(weights)
    return sum(
        int(stops[is_member][-1] - (stops - weights)[is_member][0] - 1) for is_member in groups.T
    )


def measure_baselines(membership):
    """For rows (or items) × tiles: the number of groups, and the cost of each standard order."""
    members = membership.toarray()
    groups, weights = np.unique(members[members.any(axis=1)], axis=0, return_counts=True)
    heaviest = groups[np.sort(np.argsort(-weights, kind="stable")[:MAX_GROUPS])]
    parts = np.array_split(groups, -(-len(groups) // MAX_GROUPS))
    nearest = np.concatenate([compute_jaccard(part, heaviest).argmax(axis=1) for part in parts])
    costs = []
    for method in order_by_clustering, order_spectrally:
        ranks = (
            np.argsort(method(compute_jaccard(heaviest, heaviest))) if len(groups) > 1 else nearest
        )
        order = np.argsort(ranks[nearest], kind="stable")
        costs.append(compute_visual_cost(groups[order], weights[order]))
    return np.array([len(groups), *costs])


def load_or_summarize(path, n_tiles, cache):
    saved = cache and cache / f"{path.stem}-{n_tiles}.json"
    if saved and saved.exists():
        return tw.load(saved)
    summary = tw.summarize(tw.read(path), max_tiles=n_tiles)
    if saved:
        summary.save(saved)
    return summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as mushroom; by default all")
    parser.add_argument("--cache", type=Path, help="a directory that keeps the summaries")
    options = parser.parse_args()
    paths = sorted(SHARED.glob("data/*/*.dat"))
    paths = [path for path in paths if path.stem in (options.names or [path.stem])]

    tw.arrange(tw.summarize(tw.datasets.planted_tiles().data, max_tiles=10, effort=0.1))  # Compile.
    print("| File | Tiles | Row groups | Clustering | Spectral | `arrange` | Ratio | Seconds |")
    print("| --- |" + " ---: |" * 7)
    ratios = {10: [], 25: []}
    for path in paths:
        for n_tiles, limit_ratios in ratios.items():
            summary = load_or_summarize(path, n_tiles, options.cache)
            seconds, order = time_call(tw.arrange, summary, n_tiles)
            rows, items = (
                measure_baselines(summary.row_matrix),
                measure_baselines(summary.item_matrix.T),
            )
            costs = (rows + items)[1:]
            limit_ratios.append(order.visual_cost / costs.min())
            numbers = (f"{n:,}" for n in (len(summary), rows[0], *costs, order.visual_cost))
            cells = path.stem, *numbers, f"{limit_ratios[-1]:.2f}", f"{seconds:.2f}"
            print(f"| {' | '.join(cells)} |", flush=True)
    for n_tiles, limit_ratios in ratios.items():
        mean = np.exp(np.log(limit_ratios).mean())
        print(f"{n_tiles} tiles: geometric mean {mean:.3f}, worst {max(limit_ratios):.3f}")


if __name__ == "__main__":
    main()

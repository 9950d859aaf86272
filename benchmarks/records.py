"""`summarize` at its default effort, against the best published results.

python -m benchmarks.records [factorization] [caps] [--only TEXT]

For a lost line without false positives, it also proves a lower bound.
"""

import math
import sys
from collections import Counter

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import tilework as tw
from benchmarks.common import get_data_path, load_targets, time_call


def recount_cells(summary):
    """The false negatives and the false positives, from the summary's matrices."""
    data, cells = summary.data, summary.row_matrix @ summary.item_matrix
    return (data.matrix > cells).nnz, (cells > data.matrix + data.unknown_matrix).nnz


def bound_missed_ones(data, max_tiles):
    """The linear relaxation over all maximal tiles, by column generation. `data` must be small."""
    cells, (rows, items) = data.matrix.toarray(), data.matrix.nonzero()
    itemsets = tw.mine(data.matrix + data.unknown_matrix, "closed", min_count=1)
    has_item = np.array([np.isin(np.arange(data.shape[1]), list(each)) for each, _ in itemsets])
    has_row = ~(has_item @ ~(cells | data.unknown_matrix.toarray()).T)
    incidence, columns = sparse.csc_array((has_row[:, rows] & has_item[:, items]).T * 1.0), [0]
    while True:
        blocks = [
            [-incidence[:, columns], -sparse.eye_array(len(rows))],
            [np.ones((1, len(columns))), None],
        ]
        costs, limits = (
            np.r_[np.zeros(len(columns)), np.ones(len(rows))],
            np.r_[-np.ones(len(rows)), max_tiles],
        )
        result = linprog(costs, sparse.block_array(blocks), limits)
        gains = result.ineqlin.marginals[-1] - result.ineqlin.marginals[:-1] @ incidence
        if gains.max() < 1e-6:
            return math.ceil(result.fun - 1e-4)
        columns += np.argsort(-gains)[: min(100, np.count_nonzero(gains > 0))].tolist()


def run_factorization(target):
    data = tw.read(get_data_path(target["file"]), unknown=["?"])
    measure, options = target["measure"], {"minimize": "tiles"}
    if measure != "tiles":
        budget = "auto" if measure == "errors" else 0
        options = {"max_tiles": int(target["max_tiles"]), "max_false_positives": budget}
    seconds, summary = time_call(tw.summarize, data, **options, min_rows=1, min_items=1)
    false_negatives, false_positives = recount_cells(summary)
    assert len(summary) <= options.get("max_tiles", len(summary))
    assert measure == "errors" or not false_positives
    assert measure != "tiles" or not false_negatives
    value = len(summary) if measure == "tiles" else false_negatives + false_positives
    case = f"{measure} {target['max_tiles']}"
    if measure == "missed" and value > int(target["published"]):
        case += f", proven at least {bound_missed_ones(data, options['max_tiles'])}"
    return case, value, int(target["published"]), seconds


def run_cap(target):
    data, name, limit = (
        tw.read(get_data_path(target["file"])),
        target["constraint"],
        int(target["limit"]),
    )
    seconds, summary = time_call(tw.summarize, data, minimize="tiles", **{name: limit})
    matrix = summary.item_matrix if name == "max_items" else summary.row_matrix
    assert recount_cells(summary) == (0, 0)
    assert np.diff(matrix.indptr).max() <= limit
    return f"{name} {limit}", len(summary), int(target["published_tiles"]), seconds


def print_records(name, run_target, file_filter):
    outcomes, max_seconds = Counter(), 0
    print("| Data | Case | Tilework | Published | Outcome | Seconds |")
    for target in load_targets(name):
        if file_filter in " ".join(target.values()):
            case, value, published, seconds = run_target(target)
            outcome = "better" if value < published else "equal" if value == published else "WORSE"
            outcomes[outcome] += 1
            max_seconds = max(max_seconds, seconds)
            cells = f"{case} | {value:,} | {published:,} | {outcome} | {seconds:.1f}"
            print(f"| {get_data_path(target['file']).stem} | {cells} |", flush=True)
    print(f"{name}: {dict(outcomes)}, in at most {max_seconds:.1f} s each")


if __name__ == "__main__":
    for options in (
        {"max_tiles": 1, "max_false_positives": "auto"},
        {"minimize": "tiles", "max_items": 2},
    ):
        tw.summarize([[1, 2, 4], [2, 3], [1, 3]], **options)  # Compile first.
    arguments = sys.argv[1:]
    text = arguments[-1] if "--only" in arguments else ""
    for name, run_target in ("factorization", run_factorization), ("caps", run_cap):
        if name in arguments or not {"factorization", "caps"} & set(arguments):
            print_records(name, run_target, text)

"""Small jobs that call every kernel, and so compile it. A worker runs those that it is given."""

import gc
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import tilework as tw
from tilework.core.structures.ragged_array import RaggedArray
from tilework.mining.counting.prefix_groups import count_prefix_groups
from tilework.tiling.discovery.inference import infer_memberships
from tilework.tiling.discovery.seeds import find_seeds
from tilework.tiling.discovery.state import ModelState
from tilework.tiling.local_search.moves.extract import ExtractParameters, extract_tiles
from tilework.tiling.local_search.tile_editing import build_initial_cover
from tilework.tiling.model.limits import Limits
from tilework.tiling.model.problem import Problem
from tilework.tiling.model.reduced_matrix import ROWS, orient_tiles, reduce_matrix
from tilework.tiling.model.tile_model import TileModel

_EFFORT: dict[str, Any] = {"effort": 0.05}
_TILES = {f"t{tile}": [tile, tile + 1, (5 * tile + 9) % 40] for tile in range(14)}


def _generate_data(
    has_unknown: bool = False, shape: tuple[int, int] = (200, 40)
) -> "tw.Transactions":
    """Noisy blocks."""
    rng = np.random.default_rng(0)
    blocks = (rng.random((shape[0], 5)) < 0.3)[:, np.arange(shape[1]) % 5]
    cells = blocks ^ (rng.random(shape) < 0.05)
    return tw.as_transactions(np.ma.array(cells, mask=has_unknown & (rng.random(shape) < 0.1)))


def _build_summary() -> "tw.Summary":
    """With given rows, which need no search."""
    is_member = np.random.default_rng(0).random((200, len(_TILES))) < 0.3
    rows = {row: np.array(list(_TILES))[mask].tolist() for row, mask in enumerate(is_member)}
    return tw.Summary.from_tables(_generate_data(), _TILES, rows)


def _assign_rows() -> None:
    tw.Summary.from_tables(_generate_data(), _TILES)


def _print_summary() -> None:
    repr(_build_summary())


def _draw_summary() -> None:
    _build_summary().get_hierarchy()
    tw.arrange(_build_summary())


def _mine_itemsets() -> None:
    data = _generate_data()
    for kind in "all", "closed", "maximal":
        repr(tw.mine(data, kind, min_support=0.25))
    tw.mine(data, top=10, weights=np.arange(len(data)))
    tw.count_itemsets(data, min_support=0.25)
    tw.mine(np.tri(4, dtype=bool).repeat(8, axis=1), "closed", min_count=1)  # Duplicate items.
    tw.rows_with(data, [0, 1])
    rows = RaggedArray.from_matrix(data.matrix)
    count_prefix_groups(rows, data.shape[1], rows, None, 1)  # Otherwise only large data needs it.


def _test_patterns() -> None:
    for has_unknown in False, True:
        data = _generate_data(has_unknown)
        sets = tw.mine(data, min_support=0.15, max_length=3)
        rules = tw.rules(sets, significance_level=0.05, drop_redundant=True)
        repr((sets, rules.recommend_items(data), tw.score_pairs(data)))
        tw.compare_groups(sets, np.arange(len(data)) % 2)
        data.shuffled()


def _discover_tiles() -> None:
    for has_unknown in False, True:
        summary = tw.discover_tiles(_generate_data(has_unknown))
        summary.assign(summary.data, max_false_positives=0)
        summary.with_attributes({row: {"x": row % 3} for row in range(len(summary.data))})


def _find_seeds_and_memberships() -> None:
    """The kernels of discovery that need no fit, whose own kernel takes longest to compile."""
    data = _generate_data()
    find_seeds(ModelState(data, 1).inputs, 1)
    rates, items = np.full(data.shape[1], 0.1), data.matrix[:1]
    by_tile, by_slot = np.full(1, 0.5), np.full(items.nnz, 0.5)
    model = TileModel(False, 1.0, rates, rates, items, *[by_tile] * 3, *[by_slot] * 2)
    infer_memberships(model, data, 1)


def _summarize_data() -> None:
    option_sets: list[dict[str, Any]] = [
        {"max_false_positives": 0.1},
        {"max_tiles": 4},
        {"max_tiles": 4, "max_false_positives": math.inf},
        {"max_cost": 100, "min_rows": 20, "max_false_positives": "auto"},
        {"minimize": "tiles", "min_coverage": 0.9},
        {"minimize": "tiles", "max_items": 3},
        {"max_false_positives": 0.1, "protected_items": [0]},
    ]
    for has_unknown in False, True:
        for options in option_sets:
            tw.summarize(_generate_data(has_unknown, (60, 20)), **options, **_EFFORT)
    _extract_in_parallel()


def _extract_in_parallel() -> None:
    """Otherwise only large data needs it."""
    data = _generate_data()
    limits = Limits.from_options()
    problem = Problem.from_limits(reduce_matrix(data, limits.policy, 1), limits)
    tiles = orient_tiles(ROWS, build_initial_cover(problem))
    extract_tiles(*problem.orient(ROWS), tiles, ExtractParameters(0.0, 0.0, 1), seed=0, threads=1)


def _run_papers() -> None:
    tw.hyper_plus(tw.hyper(_generate_data()), max_tiles=5)


# The longest come first.
JOBS: dict[str, Callable[[], None]] = {
    "summarize": _summarize_data,
    "discover": _discover_tiles,
    "mine": _mine_itemsets,
    "test": _test_patterns,
    "assign": _assign_rows,
    "infer": _find_seeds_and_memberships,
    "hyper": _run_papers,
    "print": _print_summary,
    "draw": _draw_summary,
}

if __name__ == "__main__":
    gc.disable()  # The compiler makes many objects, and the process is short.
    for name in sys.argv[1:]:
        JOBS[name]()

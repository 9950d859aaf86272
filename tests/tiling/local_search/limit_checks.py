"""Random limits for `summarize`, and a recount of them."""

import math

from hypothesis import strategies as st

from tests import naive


@st.composite
def limits(draw):
    options = {
        "max_tiles": draw(st.none() | st.integers(1, 8)),
        "max_cost": draw(st.none() | st.integers(8, 80)),
        "min_rows": draw(st.none() | st.integers(1, 4)),
        "min_items": draw(st.none() | st.integers(1, 4)),
    }
    special = [math.inf, "auto"] if options["max_tiles"] or options["max_cost"] else []
    return options | {"max_false_positives": draw(st.sampled_from([0, 0.1, 0.5, 3, *special]))}


def check_limits(summary, rows, options):
    tiles = naive.check_metrics(summary, rows)
    budget = options.get("max_false_positives", 0)
    is_bounded = options.get("max_tiles") or options.get("max_cost")
    min_size = 2 if is_bounded and budget != math.inf else 1
    assert len(tiles) <= (options.get("max_tiles") or math.inf)
    assert naive.compute_cost(tiles) <= (options.get("max_cost") or math.inf)
    assert all(len(tile_rows) >= (options.get("min_rows") or min_size) for tile_rows, _ in tiles)
    assert all(len(items) >= (options.get("min_items") or min_size) for _, items in tiles)
    if budget != "auto":
        assert summary.false_positives / max(len(naive.get_nonzeros(rows)), 1) <= budget
    return tiles

"""Data for tests: the papers' examples, and random baskets."""

import numpy as np
from hypothesis import strategies as st

FIGURE_1 = [[1, 2, 3, 4]] * 2 + [[1, 2, 3, 4, 5, 6]] + [[3, 4, 5, 6]] * 2 + [[1, 2, 3, 4, 5, 6]]

FORMULAS = ["=1+1", "+a", "-b", "@SUM(1)", '=HYPERLINK("http://x.example","a")']
ODD_LABELS = [
    *FORMULAS,
    *[
        "a,b",
        "a; b",
        'say "hi"',
        "two\nlines",
        "cr\rlf",
        "caf\u00e9 \U0001f600",
        "007",
        "1e5",
        "-5",
    ],
    *["TRUE", "{=1+1}", "<r>x</r>", "a<&>b", "_x0041_", "\x1b[2J", "[b]x[/b]", "http://x.example"],
]


def parse_baskets(text):
    """Baskets of single letters: "ab c" is [["a", "b"], ["c"]]."""
    return [list(word) for word in text.split()]


def small_baskets(max_rows=8, max_items=6):
    return st.lists(st.frozensets(st.integers(0, max_items - 1)), max_size=max_rows)


def generate_baskets(seed, n_rows, n_items, density, repeats=1):
    """Items of varied frequency, in rows that each appear up to `repeats` times."""
    rng = np.random.default_rng(seed)
    matrix = rng.random((n_rows, n_items)) < density * rng.uniform(0.3, 1.7, n_items)
    matrix = rng.permutation(np.repeat(matrix, rng.integers(1, repeats + 1, n_rows), axis=0))
    return [frozenset(np.flatnonzero(row).tolist()) for row in matrix]


def tall_baskets(max_rows=300, max_items=9):
    """Enough rows to fill several words of a bitmap."""
    return st.builds(
        generate_baskets,
        seed=st.integers(0, 10**6),
        n_rows=st.integers(1, max_rows),
        n_items=st.integers(1, max_items),
        density=st.sampled_from([0.05, 0.2, 0.5, 0.8]),
        repeats=st.sampled_from([1, 1, 5]),
    )

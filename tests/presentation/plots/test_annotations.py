"""The matrix figure's margins, orientation and labels."""

import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from scipy import sparse

import tilework as tw
from tests.presentation.figures import draw_plot, get_pixel, get_strings
from tests.presentation.summaries import build_summary
from tilework.presentation.style import FALSE_NEGATIVE_COLOR, TILE_COLORS

MATRIX = np.array([[1, 1, 0, 0], [1, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]], bool)
WARDS = {"A": "east", "B": "west", "C": "east", "D": "west", "E": "west"}
SUMMARY = build_summary(MATRIX, [([0, 1, 2], [0, 1])], list(WARDS), list("abcd"))


@pytest.mark.parametrize("orientation", ["vertical", "horizontal"])
def test_cells_bars_and_strips_line_up_with_their_labels(orientation):
    summary = SUMMARY.with_attributes({name: {"ward": ward} for name, ward in WARDS.items()})
    ax, step = draw_plot(summary, orientation=orientation), 1 if orientation == "vertical" else -1
    items, rows = [get_strings(ax.get_xticklabels()), get_strings(ax.get_yticklabels())][::step]
    bars, strips = ax.child_axes
    for row, item in np.ndindex(MATRIX.shape):
        center = [items.index("abcd"[item]) + 0.15, rows.index("ABCDE"[row]) + 0.15][::step]
        color = TILE_COLORS[0] if row < 3 and item < 2 else FALSE_NEGATIVE_COLOR
        assert get_pixel(ax, *center) == pytest.approx(
            to_rgb(color if MATRIX[row, item] else "white"), abs=0.01
        )
    supports = [MATRIX[:, "abcd".index(item)].mean() for item in items]
    assert bars.containers[0].datavalues == pytest.approx(supports)
    colors = [tuple(get_pixel(strips, *[0.4, rank + 0.5][::step])) for rank in range(5)]
    assert len(set(colors)) == len(set(zip(colors, map(WARDS.get, rows), strict=True))) == 2


def test_tiles_only_leaves_out_the_other_rows_and_items():
    ax = draw_plot(SUMMARY, tiles_only=True, bars=False, nouns=("child/children", "toy"))
    assert sorted(get_strings([*ax.get_yticklabels(), *ax.get_xticklabels()])) == list("ABCab")
    assert (ax.get_ylabel(), ax.get_xlabel(), ax.child_axes) == (
        "3 of 5 children",
        "2 of 4 toys",
        [],
    )


def build_long_labeled_results():
    labels = [f"arn:aws:iam::123456789012:role/{'W' * 40}/{n}/{'M' * 30}" for n in range(8)]
    data = tw.Transactions(sparse.csr_array(np.ones((8, 8), bool)), labels, labels)
    sets = tw.mine(data, min_count=1, max_length=2)
    return {
        "summary": tw.hyper(data, [labels]),
        "sets": sets,
        "pairs": tw.score_pairs(data),
        "rules": tw.rules(sets),
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("summary", {}),
        ("summary", {"orientation": "horizontal"}),
        ("sets", {}),
        ("pairs", {}),
        ("rules", {"kind": "graph"}),
    ],
)
def test_long_labels_differ_and_take_at_most_a_quarter_of_the_figure(name, options):
    ax = draw_plot(build_long_labeled_results()[name], **options)
    width, height = ax.figure.bbox.size
    assert len(set(get_strings(ax.get_yticklabels()))) == len(ax.get_yticklabels()) > 1
    assert ax.bbox.x0 - ax.yaxis.get_tightbbox().x0 <= width / 4
    assert ax.bbox.y0 - (ax.xaxis.get_tightbbox() or ax.bbox).y0 <= height / 4


def test_vector_files_keep_text_as_text(tmp_path):
    figure = draw_plot(SUMMARY).figure
    for suffix in "svg", "pdf":
        figure.savefig(tmp_path / f"a.{suffix}")
    assert re.search(r"<text[^>]*>5 rows</text>", (tmp_path / "a.svg").read_text())
    assert b"/FontFile2" in (tmp_path / "a.pdf").read_bytes()  # An embedded TrueType font.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strips": ["ward"]}, "needs `attributes`"),
        ({"nouns": "user"}, "a noun for rows"),
        ({"orientation": "up"}, "horizontal"),
    ],
)
def test_errors(options, message):
    with pytest.raises(tw.InputError, match=message):
        draw_plot(SUMMARY, **options)

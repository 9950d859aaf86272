"""The matrix figure, compared with a cell-by-cell computation."""

import math
import tracemalloc
from itertools import product

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy import sparse

import tilework as tw
from tests.presentation.figures import draw_plot, get_pixel, get_strings
from tests.presentation.summaries import build_summary
from tilework.api.tile_sequence import get_tiling
from tilework.presentation.plots.raster import (
    _DENSITY_GAMMA,
    _MIN_OPACITY,
    lighten_color,
    rasterize_tiling,
)
from tilework.presentation.plots.saving import PLOT_SUFFIXES, save_plot
from tilework.presentation.scale import Scale
from tilework.presentation.style import (
    FALSE_NEGATIVE_COLOR,
    OTHER_TILES_COLOR,
    TILE_COLORS,
    UNKNOWN_COLOR,
)


def generate_case(seed, shape=(12, 9)):
    generator = np.random.default_rng(seed)
    tiles = [[generator.choice(n, n // 2, replace=False) for n in shape] for _ in range(4)]
    return generator.random(shape) < 0.6, tiles


def get_expected_color(matrix, tiles, n_highlighted, row, item):
    for tile_index, (rows, items) in enumerate(tiles):
        if row in rows and item in items:
            color = TILE_COLORS[tile_index] if tile_index < n_highlighted else OTHER_TILES_COLOR
            return to_rgb(color) if matrix[row, item] else lighten_color(color)
    return to_rgb(FALSE_NEGATIVE_COLOR if matrix[row, item] else "white")


def get_boxes(ax):
    return {patch.get_gid(): patch for patch in ax.patches}


@pytest.mark.parametrize("ordered", [True, False])
def test_cells_boxes_and_labels_match_the_tiles(ordered):
    matrix, tiles = generate_case(1)
    summary = build_summary(matrix, tiles, list("ABCDEFGHIJKL"), list("abcdefghi"))
    ax = draw_plot(summary, max_tiles=3, ordered=ordered)
    order = tw.arrange(summary, tiles=[0, 1, 2])
    rows, items = (list(order.rows), list(order.items)) if ordered else (range(12), range(9))
    assert get_strings(ax.get_yticklabels()) == [summary.data.row_labels[row] for row in rows]
    assert get_strings(ax.get_xticklabels()) == [summary.data.item_labels[item] for item in items]
    for y, x in np.ndindex(matrix.shape):
        expected = get_expected_color(matrix, tiles, 3, rows[y], items[x])
        assert get_pixel(ax, x + 0.2, y + 0.2) == pytest.approx(expected, abs=0.01)
    marked_cells = {(rows[int(y)], items[int(x)]) for x, y in ax.lines[0].get_xydata()}
    assert marked_cells == {cell for tile in tiles for cell in product(*tile) if not matrix[cell]}
    assert len(get_boxes(ax)) == 3
    for tile_index, (tile_rows, tile_items) in enumerate(tiles[:3]):
        ys, xs = list(map(rows.index, tile_rows)), list(map(items.index, tile_items))
        box = get_boxes(ax)[f"tile-{tile_index}"]
        assert list(box.get_bbox().extents) == [min(xs), min(ys), max(xs) + 1, max(ys) + 1]
        assert box.get_edgecolor()[:3] == to_rgb(TILE_COLORS[tile_index])
        x, y = next(text.xy for text in ax.texts if text.get_text() == str(tile_index))
        assert get_pixel(ax, int(x) + 0.2, int(y) + 0.2) == pytest.approx(
            to_rgb(TILE_COLORS[tile_index]), abs=0.01
        )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("unknown_fraction", [0, 0.4])
def test_a_bin_has_the_mean_color_of_its_cells(seed, unknown_fraction):
    matrix, tiles = generate_case(seed, (30, 20))
    generator = np.random.default_rng(seed)
    rows, items = (
        Scale.from_widths(generator.permutation(n), generator.choice([1, 0.25], n), 5)
        for n in matrix.shape
    )
    unknown = ~matrix & (generator.random(matrix.shape) < unknown_fraction)
    tiling = get_tiling(build_summary(matrix, tiles, unknown=unknown))
    colors = rasterize_tiling(tiling, np.arange(2), rows, items).colors
    color_sums, filled_area, area = np.zeros(colors.shape), *np.zeros((2, *colors.shape[:2], 1))
    for row, item in np.ndindex(matrix.shape):
        bin_index, size = (rows.bins[row], items.bins[item]), rows.widths[row] * items.widths[item]
        area[bin_index] += size
        color = get_expected_color(matrix, tiles, 2, row, item)
        color = to_rgb(UNKNOWN_COLOR) if unknown[row, item] else color
        if color != (1, 1, 1):
            color_sums[bin_index] += size * (1 - np.array(color))
            filled_area[bin_index] += size
    opacity = _MIN_OPACITY + (1 - _MIN_OPACITY) * (filled_area / area) ** _DENSITY_GAMMA
    assert rows.is_binned
    assert colors == pytest.approx(1 - opacity * color_sums / np.maximum(filled_area, 1e-9))


def test_legend_lists_distinctive_items_first_and_omits_absent_cell_types():
    matrix = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 1, 0]], bool)
    tiles, labels = [([0, 1], [0, 1]), ([2, 3], [0, 2])], ["email", "git", "crm", "bank"]
    ax = draw_plot(build_summary(matrix, tiles, None, labels))
    assert ax.get_title("left") == "2 tiles cover 8 ones exactly"
    assert get_strings(ax.get_legend().get_texts()) == [
        "0: git + email\n2 rows × 2 items\ngit, email",
        "1: crm + email\n2 rows × 2 items\ncrm, email",
    ]
    matrix[0, [0, 3]] = False, True
    ax = draw_plot(build_summary(matrix, tiles, None, labels), max_tiles=1)
    assert ax.get_title("left") == "2 tiles cover 87.5% of 8 ones, with 1 false positive"
    assert "Cost 8. The 1 in colour covers 37.5%." in get_strings(ax.texts)
    assert get_strings(ax.get_legend().get_texts())[1:] == [
        "ones in 1 other tile (50.0%)",
        "uncovered ones (12.5%)",
        "false positives (crossed)",
    ]


@pytest.mark.parametrize("ordered", [True, False])
def test_a_tile_stays_visible_in_a_large_sparse_matrix(ordered):
    shape, rows, items = (50_000, 20_000), range(700, 900), [5000, 5001]
    matrix = sparse.random_array(shape, density=2e-5, rng=0, format="lil", dtype=bool)
    matrix[np.ix_(rows, items)] = True
    ax = draw_plot(build_summary(matrix, [(rows, items)]), ordered=ordered)
    box = get_boxes(ax)["tile-0"].get_bbox()
    assert box.size / (ax.get_xlim()[1], ax.get_ylim()[0]) == pytest.approx([0.8, 0.8])
    assert get_pixel(ax, box.x0 + 0.3, box.y0 + 30) == pytest.approx(
        to_rgb(TILE_COLORS[0]), abs=0.01
    )
    assert get_strings(ax.get_xticklabels()) == ["5000", "5001"]
    assert ax.get_xlabel() == "20,000 items (dotted: 19,998 squeezed 39,996×)"
    assert ax.get_ylabel() == "50,000 rows (dotted: 49,800 squeezed 996×)"


def test_a_billion_false_positives_are_not_materialized():
    shape = 50_000, 20_000
    matrix = sparse.random_array(shape, density=1e-5, rng=0, dtype=bool)
    summary = build_summary(matrix, [(range(9), range(9)), map(range, shape)])
    tracemalloc.start()
    ax = summary.plot(Figure().add_subplot(), max_tiles=1, squeeze=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    FigureCanvasAgg(ax.figure).draw()
    assert peak < 200e6
    assert (ax.get_xlim(), ax.get_xlabel()) == ((0, 20_000), "20,000 items")
    assert get_pixel(ax, 9000, 20_000) == pytest.approx(lighten_color(OTHER_TILES_COLOR), abs=0.01)


@pytest.mark.parametrize("suffix", PLOT_SUFFIXES)
def test_labels_are_drawn_verbatim_and_files_are_reproducible(suffix, tmp_path, caplog):
    labels = [
        "$x$",
        r"$\nonsense{$",
        "_hidden",
        "a\nb\x00",
        "w" * 3000,
        "\U00013000日本",
        "",
        (1, 2),
    ]
    summary = build_summary(np.ones((8, 8), bool), [(range(8), range(8))], labels, labels)
    paths = [tmp_path / f"{name}{suffix}" for name in "ab"]
    for path in paths:
        save_plot(lambda: summary.plot(ordered=False), path)
    ax = draw_plot(summary, ordered=False)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert not caplog.records
    for texts in ax.get_xticklabels(), ax.get_yticklabels():
        assert get_strings(texts)[:4] == [*labels[:3], r"a\nb\x00"]
        assert max(map(len, get_strings(texts))) <= 44
    assert ax.get_legend().get_texts()[0].get_text().splitlines()[2].startswith("$x$, $\\nonsense")


@pytest.mark.parametrize(
    ("shape", "tiles"),
    [((0, 0), []), ((3, 0), []), ((3, 2), []), ((1, 1), [([0], [0])]), ((1, 3), [([0], [0, 2])])],
)
def test_empty_and_minimal_matrices_are_drawn(shape, tiles):
    ax = draw_plot(build_summary(np.ones(shape, bool), tiles))
    if math.prod(shape):
        expected = to_rgb(TILE_COLORS[0] if tiles else FALSE_NEGATIVE_COLOR)
        assert any(
            np.allclose(get_pixel(ax, x, 0.2), expected, atol=0.01) for x in (0.2, shape[1] - 0.2)
        )


def test_many_tiles_fit_the_figure():
    tiles = [([2 * n, 2 * n + 1],) * 2 for n in range(45)]
    ax = draw_plot(build_summary(np.kron(np.eye(45), np.ones((2, 2))) > 0, tiles), max_tiles=45)
    assert len(get_boxes(ax)) == 45
    assert get_strings(ax.get_legend().get_texts())[-1].endswith("more in colour")
    assert ax.get_legend().get_window_extent().y0 >= 0


def test_plot_takes_and_returns_axes():
    summary = build_summary(*generate_case(0))
    left, right = Figure().subplots(1, 2)
    assert summary.plot(right, legend=False) is right
    assert (len(left.patches), len(right.patches), right.get_legend()) == (0, 4, None)
    with pytest.raises(tw.InputError, match="`ax` must be one") as error:
        summary.plot(5)
    assert (error.value.parameter, error.value.value) == ("ax", 5)
    with pytest.raises(tw.InputError, match="`max_tiles` must be"):
        summary.plot(left, max_tiles=0)


def test_a_create_figure_is_registered_with_pyplot():
    matplotlib.use("agg")
    from matplotlib import pyplot

    figure = build_summary(*generate_case(0)).plot().figure
    assert figure is pyplot.gcf()
    pyplot.close(figure)


def test_unknown_cells_have_their_own_color_and_no_marker():
    matrix, tiles = generate_case(2)
    unknown = ~matrix & (np.random.default_rng(0).random(matrix.shape) < 0.5)
    ax = draw_plot(build_summary(matrix, tiles, unknown=unknown), max_tiles=3, ordered=False)
    colors = ax.collections[-1].get_array()
    assert (np.isclose(colors, to_rgb(UNKNOWN_COLOR)).all(axis=2) == unknown).all()
    marked_cells = {(int(y), int(x)) for x, y in ax.lines[0].get_xydata()}
    is_zero = ~matrix & ~unknown
    assert marked_cells == {cell for tile in tiles for cell in product(*tile) if is_zero[cell]}
    assert get_strings(ax.get_legend().get_texts())[-1] == f"{unknown.sum()} unknown cells"


@pytest.mark.parametrize("other_count", [0, 1, 4])
def test_a_tile_without_rows_changes_no_cell(other_count):
    matrix, tiles = generate_case(3)
    expected, ax = (
        draw_plot(build_summary(matrix, [*empty_tiles, *tiles[:other_count]]))
        for empty_tiles in ([], [([], [0, 1])])
    )
    assert (ax.collections[-1].get_array() == expected.collections[-1].get_array()).all()
    assert list(get_boxes(ax)) == [f"tile-{index + 1}" for index in range(other_count)]

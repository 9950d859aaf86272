import dataclasses
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import tilework as tw

BLOCKS = [list("abc")] * 4 + [list("xy")] * 3


def generate_planted_data(n_tiles, noise):
    return tw.datasets.planted_tiles(300, 80, n_tiles, removed=noise, strays=noise, seed=3).data


@pytest.fixture(scope="module")
def block_curve():
    return tw.tradeoff(BLOCKS, max_tiles=4, effort=0.1)


@pytest.mark.property
@pytest.mark.parametrize("budget", ["auto", math.inf, 0, 0.05])
def test_each_record_matches_its_summary_and_is_close_to_summarize(budget):
    data, options = generate_planted_data(5, 0.1), {"max_false_positives": budget, "effort": 0.1}
    curve, matrix = tw.tradeoff(data, max_tiles=7, **options), data.matrix.toarray()
    for record in curve.to_pandas().itertuples():
        summary = curve.summary(record.max_tiles)
        rows, items = summary.row_matrix.toarray(), summary.item_matrix.toarray()
        cells = rows @ items
        assert record.n_tiles == len(items) <= record.max_tiles == summary.options["max_tiles"]
        assert record.cost == rows.sum() + items.sum()
        assert (
            record.coverage
            == record.covered / matrix.sum()
            == (cells & matrix).sum() / matrix.sum()
        )
        assert (record.false_positives, record.errors) == (
            (cells > matrix).sum(),
            (cells != matrix).sum(),
        )
    if budget == math.inf:
        assert (curve.coverage == 1).all()
    elif budget != "auto":
        assert curve.false_positives.max() <= budget * matrix.sum()
    losses = curve.losses()[1]
    assert (np.diff(losses) <= 0).all()
    reference = tw.summarize(data, max_tiles=4, **options)
    reference_loss = (
        data.n_ones - reference.covered + (budget in ("auto", math.inf)) * reference.false_positives
    )
    assert losses[3] <= 1.1 * reference_loss


@pytest.mark.parametrize(
    ("n_tiles", "noise", "budget"),
    [(3, 0.2, "auto"), (8, 0.1, "auto"), (6, 0, math.inf), (6, 0, 0)],
)
def test_the_knee_is_the_number_of_planted_tiles(n_tiles, noise, budget):
    curve = tw.tradeoff(
        generate_planted_data(n_tiles, noise), max_tiles=12, max_false_positives=budget, effort=0.1
    )
    assert curve.knee == len(curve.summary()) == n_tiles
    assert f"The knee is at {n_tiles} tiles" in repr(curve)


def test_noise_has_no_knee():
    matrix = np.random.default_rng(0).random((200, 60)) < 0.15
    curve = tw.tradeoff(matrix, max_tiles=8, effort=0.05)
    assert curve.knee is None
    assert "No clear knee up to 8 tiles" in repr(curve)
    with pytest.raises(tw.InputError, match="no clear knee"):
        curve.summary()


def test_result_is_independent_of_threads_and_progress_is_monotonic():
    data, fractions = generate_planted_data(4, 0.1), []
    serial = tw.tradeoff(
        data,
        max_tiles=4,
        effort=0.03,
        threads=1,
        progress=lambda fraction, _: fractions.append(fraction),
    )
    assert serial.to_polars().equals(tw.tradeoff(data, max_tiles=4, effort=0.03).to_polars())
    assert (np.diff(fractions) > -1e-9).all()
    assert 0.8 < fractions[-1] <= 1


@pytest.mark.parametrize("budget", ["auto", math.inf, 0.5])
@pytest.mark.parametrize("data", [[[], []], [["a"]], [["a"], ["b"]], [["a", "b"]] * 2])
def test_tiny_data(data, budget):
    curve = tw.tradeoff(data, max_tiles=10**9, max_false_positives=budget, effort=0.1)
    assert 1 <= len(curve) <= 2
    assert curve.summary(1).cost == curve.cost[0]
    assert "knee" in repr(curve)


def test_printout_marks_the_knee(block_curve):
    assert repr(block_curve).splitlines()[1:7] == [
        "The knee is at 2 tiles.",
        "No errors are left.",
        "",
        "tiles  coverage  cost  false positives  errors",
        "    1     66.7%     7                0       6",
        "    2      100%    12                0       0  <- knee",
    ]
    assert [line.split()[0] for line in block_curve.describe(2).splitlines()[5:]] == ["1", "2", "4"]


def test_result_is_immutable_and_save_returns_the_files(block_curve, tmp_path):
    with pytest.raises(dataclasses.FrozenInstanceError):
        block_curve.cost = None
    with pytest.raises(ValueError, match="read-only"):
        block_curve.cost[0] = 0
    assert block_curve.save(tmp_path / "table.csv") == [tmp_path / "table.csv"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "table.csv"), block_curve.to_pandas())
    assert block_curve.save(tmp_path / "table.xlsx") == [tmp_path / "table.xlsx"]
    sheet = pd.read_excel(tmp_path / "table.xlsx", engine="openpyxl")
    assert sheet["errors"].tolist() == [6, 0, 0, 0]
    assert block_curve.save(str(tmp_path / "plot.svg")) == [tmp_path / "plot.svg"]
    block_curve.summary(1).save(tmp_path / "one.json")
    assert tw.load(tmp_path / "one.json")[0].items == tuple("abc")


def test_plot_shows_the_metrics(block_curve):
    coverage, errors, cost = block_curve.plot(Figure().subplots(1, 3))
    assert coverage.lines[0].get_ydata().tolist() == [12 / 18, 1, 1, 1]
    assert errors.lines[0].get_ydata().tolist() == [6 / 18, 0, 0, 0]
    assert cost.lines[0].get_xydata().tolist() == [[1, 7], [2, 12], [3, 12], [4, 12]]
    assert cost.lines[-1].get_xdata() == [2, 2]
    with pytest.raises(tw.InputError, match="three Matplotlib axes"):
        block_curve.plot(cost)


def test_saving_a_plot_does_not_import_pyplot(tmp_path):
    code = (
        "import sys, tilework as tw; curve = tw.tradeoff([[]]); "
        "assert 'matplotlib' not in sys.modules; curve.save(sys.argv[1]); "
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "plot.pdf"], check=True)
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "option", [{"max_tiles": None}, {"max_false_positives": -1}, {"effort": 0}, {"seed": -1}]
)
def test_invalid_options_are_rejected(option):
    with pytest.raises(tw.InputError, match=f"`{next(iter(option))}` must be"):
        tw.tradeoff(BLOCKS, **option)


def test_summary_rejects_max_tiles_above_the_last_limit(block_curve):
    with pytest.raises(tw.InputError, match="from 1 to 4, not 5") as error:
        block_curve.summary(5)
    assert (error.value.parameter, error.value.value) == ("max_tiles", 5)

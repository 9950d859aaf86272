import pickle

import pytest

import tilework as tw
from tests.examples import parse_baskets
from tilework.api.tile_sequence import get_tiling
from tilework.core.parallel import resolve_threads
from tilework.stats.null_model import NullModel
from tilework.tiling.model.measured_tiling import MeasuredTiling


@pytest.fixture
def summary():
    return tw.hyper(parse_baskets("abc abc abc abd"), [list("abc")])


def test_tiles_are_a_sequence(summary):
    assert (summary[0].rows, summary[0].items) == ((0, 1, 2), ("a", "b", "c"))
    assert summary[-1] == list(summary)[-1] == summary[1:][-1]
    assert summary.row_matrix.shape == (4, len(summary))
    assert summary.item_matrix.shape == (len(summary), 4)
    with pytest.raises(IndexError):
        summary[len(summary)]


def test_is_immutable_and_can_be_pickled(summary):
    with pytest.raises(AttributeError):
        summary.cost = 1
    with pytest.raises(ValueError, match="read-only"):
        summary.item_matrix.indices[0] = 3
    assert list(pickle.loads(pickle.dumps(summary))) == list(summary)


def test_tables(summary):
    metrics = {"n_rows": 3, "n_items": 3, "cost": 6, "density": 1.0, "added": 9, "count": 3}
    metrics |= {"expected": pytest.approx(3), "surprise": pytest.approx(0, abs=1e-4)}
    metrics["name"] = "c + a"
    assert summary.to_pandas().iloc[0].to_dict() == metrics | {
        "items": ("a", "b", "c"),
        "rows": (0, 1, 2),
    }
    assert summary.to_polars().row(0, named=True) == metrics | {
        "tile": 0,
        "items": ["a", "b", "c"],
        "rows": [0, 1, 2],
    }


def test_the_lazy_null_comparison_keeps_the_thread_limit(summary, monkeypatch):
    thread_counts, compare_counts = [], NullModel.compare_counts

    def record_thread_count(*arguments):
        thread_counts.append(resolve_threads(None))
        return compare_counts(*arguments)

    monkeypatch.setattr(NullModel, "compare_counts", record_thread_count)
    tiles = get_tiling(summary).copy_tiles()
    assert tw.Summary(MeasuredTiling(summary.data, tiles, {}, threads=1)).counts[0] == 3
    assert thread_counts == [1]


def test_printout(summary):
    lines = repr(summary).splitlines()
    assert lines[0] == "4 tiles for 4 rows × 4 items, 12 ones"
    assert "0 c + a 3 × 3 3 100% 75.0% 75.0% 0.0 a, b, c" in [
        " ".join(line.split()) for line in lines
    ]
    assert lines[-1] == "3 leftovers (one row or one item): 25.0% of the ones, 50.0% of the cost"


def test_control_characters_in_labels_are_escaped():
    items = ["\x1b[2J", "two\nlines"]
    assert "\\x1b[2J, two\\nlines" in repr(tw.hyper([items] * 3, [items]))


def test_data_without_nonzeros():
    summary = tw.hyper([[], []])
    assert (len(summary), summary.cost, summary.covered) == (0, 0, 0)
    assert len(summary.to_pandas()) == len(summary.to_polars()) == 0
    assert repr(summary) == "0 tiles for 2 rows × 0 items, 0 ones"

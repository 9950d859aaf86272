import pickle

import numpy as np
import pytest

import tilework as tw
from tests import naive

PLANTED = tw.datasets.planted_tiles(500, 90, 5, removed=0.1, strays=0.2, seed=3)


@pytest.fixture(scope="module")
def summary():
    return tw.discover_tiles(PLANTED.data)


def describe_tiles(summary):
    return [(set(tile.rows), set(tile.items), tile.evidence) for tile in summary]


def test_tiles_go_by_evidence(summary):
    expected = {frozenset(np.flatnonzero(items)) for items in PLANTED.item_matrix.toarray()}
    assert {frozenset(tile.items) for tile in summary} == expected
    assert [tile.evidence for tile in summary] == sorted(summary.evidence, reverse=True)
    assert tw.summarize([[1, 2]]).evidence is None


def test_the_most_characteristic_item_comes_first():
    rng = np.random.default_rng(0)
    probabilities = np.tile(np.r_[0.5, 0.2, 0.01, np.full(20, 0.05)], (1000, 1))
    probabilities[:200, :3] = 0.97
    summary = tw.discover_tiles(rng.random(probabilities.shape) < probabilities)
    assert summary[0].items[-1] == 0
    assert summary.to_pandas()["items"][0] == summary[0].items
    assert summary.to_polars()["items"][0].to_list() == list(summary[0].items)
    assert ", ".join(map(str, summary[0].items)) in repr(summary)
    # The prior shrinks the row rates, so the figure lies between equal rows and fixed lengths.
    low, high = summary.data.matrix[:, :3].mean(), summary.data.shuffled().matrix[:200, :3].mean()
    assert low < summary.figures()["background_density"][0] < high


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_neither_threads_nor_order_matter(threads):
    data = tw.datasets.skewed_baskets(9000, 300, seed=1).matrix.toarray()
    data[:500, :90] |= PLANTED.data.matrix.toarray()
    data[:, 299] = data[:, 0]  # Only labels can order identical items.
    rng, names = np.random.default_rng(threads), np.array([f"i{item}" for item in range(300)])
    results = []
    for count in 1, threads:
        rows, items = rng.permutation(len(data)), rng.permutation(300)
        matrix = tw.as_transactions(data[np.ix_(rows, items)]).matrix
        permuted = tw.Transactions(matrix, rows.tolist(), names[items].tolist())
        results.append(describe_tiles(tw.discover_tiles(permuted, threads=count)))
    assert results[0] == results[1] != []


def test_max_tiles_keeps_the_best(summary):
    best = tw.discover_tiles(PLANTED.data, max_tiles=2)
    assert describe_tiles(best) == describe_tiles(summary)[:2]
    assert "of 5 that were found" in repr(best)
    assert (best.assign(PLANTED.data).row_matrix != best.row_matrix).nnz == 0


def test_assign_uses_the_model_unless_given_a_budget(summary):
    items = summary[0].items
    rows = [[*items[1:], "new"], items[:1], []]
    assignment = summary.assign(rows)
    assert list(zip(*assignment.row_matrix.nonzero(), strict=True)) == [(0, 0)]
    assert (assignment.false_positives, assignment.covered) == (1, len(items) - 1)
    assert list(assignment.extra()) == [(0, items[0])]
    assert not summary.assign(rows, max_false_positives=0).row_matrix.nnz
    again = summary.assign(PLANTED.data)
    assert (again.row_matrix != summary.row_matrix).nnz == 0
    assert (again.covered, again.false_positives) == (summary.covered, summary.false_positives)


def test_a_saved_or_pickled_summary_keeps_its_model(summary, tmp_path):
    summary.save(tmp_path / "s.json")
    for copy in tw.load(tmp_path / "s.json"), pickle.loads(pickle.dumps(summary)):
        assert (repr(copy), list(copy)) == (repr(summary), list(summary))
        assert (copy.assign(PLANTED.data).row_matrix != summary.row_matrix).nnz == 0
        assert not copy.evidence.flags.writeable


def test_stability_is_high_for_strong_tiles_only():
    rows = [list(np.flatnonzero(row)) for row in PLANTED.data.matrix.toarray()]
    summary, calls = tw.discover_tiles([*rows, *[[90, 91, 92]] * 2, [90]]), []
    stability = summary.estimate_stability(20, progress=lambda *status: calls.append(status))
    assert stability[:5].tolist() == [1] * 5
    assert 0.3 < stability[5] < 0.9  # Both of its rows are in 64% of the samples.
    assert calls[-1] == (1, 20)
    with pytest.raises(tw.InputError, match="from discover_tiles"):
        tw.summarize([[1]]).estimate_stability()


def test_an_interrupt_keeps_the_tiles_so_far():
    def interrupt(fraction, tile_count):
        if tile_count:
            raise KeyboardInterrupt

    with pytest.raises(tw.Interrupted) as caught:
        tw.discover_tiles(PLANTED.data, progress=interrupt)
    assert len(caught.value.summary)
    assert "Cut short" in repr(caught.value.summary)


def test_a_search_that_reaches_its_limit_is_reported(summary):
    assert "work limit" in repr(tw.discover_tiles(PLANTED.data, effort=0.001))
    assert "work limit" not in repr(summary)


@pytest.mark.property
@pytest.mark.parametrize(
    "data",
    [
        [],
        [[], []],
        [[1, 2, 3]],
        [[1]] * 50,
        np.ones((2, 2), bool),
        np.ones((200, 30), bool),
        np.eye(40, dtype=bool),
        np.zeros((5, 5), bool),
    ],
)
def test_degenerate_data_has_no_structure(data, tmp_path):
    summary = tw.discover_tiles(data)
    assert naive.get_tiles(summary) == []
    assert "No structure found" in repr(summary)
    assert "No structure found" in summary.to_html()
    assert summary.assign(data).row_matrix.shape == (len(data), 0)
    assert summary.estimate_stability().tolist() == summary.to_polars()["evidence"].to_list() == []
    summary.save(tmp_path / "s.json")
    assert repr(tw.load(tmp_path / "s.json")) == repr(summary)


@pytest.mark.property
@pytest.mark.parametrize("seed", range(30))
def test_any_small_data_gives_a_valid_summary(seed, tmp_path):
    rng = np.random.default_rng(seed)
    patterns = rng.random((rng.integers(1, 6), rng.integers(2, 40))) < rng.random()
    cells = patterns[rng.integers(len(patterns), size=rng.integers(2, 300))]
    summary = tw.discover_tiles(cells ^ (rng.random(cells.shape) < rng.choice([0, 0.01, 0.2])))
    assert all(len(tile.rows) > 1 and len(tile.items) > 1 and tile.evidence > 0 for tile in summary)
    summary.save(tmp_path / "s.json")  # Loading validates every parameter's range.
    assert list(tw.load(tmp_path / "s.json")) == list(summary)


@pytest.mark.parametrize("options", [{"max_tiles": 0}, {"effort": -1}, {"seed": 0.5}])
def test_invalid_options_are_named(options):
    with pytest.raises(tw.InputError) as caught:
        tw.discover_tiles([[1]], **options)
    assert [caught.value.parameter] == list(options)


def test_an_exact_summary_of_noisy_data_suggests_discovery():
    assert "tilework discover" in repr(tw.summarize(PLANTED.data, effort=0.05))
    clean = tw.datasets.planted_tiles(500, 300, 25, seed=3).data
    assert "discover" not in repr(tw.summarize(clean, effort=0.05))


def test_equally_characteristic_items_go_by_label():
    rows = [list("abcd")] * 50 + [list("efgh")] * 40
    for data in rows, [row[::-1] for row in rows]:
        assert [tile.items for tile in tw.discover_tiles(data)] == [tuple("abcd"), tuple("efgh")]


def test_a_copy_with_stability_prints_and_saves_it(summary, tmp_path):
    stable = summary.with_stability(2)
    stable.save(tmp_path / "s.json")
    assert "stability" in repr(stable)
    assert "stability" not in repr(summary)
    saved = tw.load(tmp_path / "s.json").figures()["stability"]
    assert saved.tolist() == summary.estimate_stability(2).tolist()


def test_a_limited_search_does_not_deny_structure():
    assert "No structure" not in repr(tw.discover_tiles(PLANTED.data, effort=1e-9))


def test_universal_items_are_listed_without_any_tile():
    assert "in the background (8 items)" in repr(tw.discover_tiles(np.ones((50, 8), bool)))

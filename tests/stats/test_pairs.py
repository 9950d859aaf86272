"""`score_pairs`, against SciPy and against shuffles."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse, stats

import tilework as tw
from tests import shared
from tests.unknown_cells import build_masked_data, draw_unknown_mask
from tilework.stats.contingency import Tables
from tilework.stats.fisher import compute_fisher_p_values, compute_log_upper_tails


def draw_skewed_cells(rng, n_rows, n_items):
    return rng.random((n_rows, n_items)) < rng.gamma(2, 0.5, (n_rows, 1)) * np.linspace(
        0.05, 0.5, n_items
    )


@pytest.mark.property
@pytest.mark.interpreted
@pytest.mark.parametrize("max_cell", [2, 12, 3000])
def test_exact_tests_agree_with_scipy(max_cell):
    cells = np.random.default_rng(max_cell).integers(0, max_cell + 1, (60, 4))
    cells[::5, 2:] = cells[::5, 1::-1]  # Symmetric tables have ties.
    a, b, c, _ = cells.T
    tables = Tables.from_counts(a, a + b, a + c, cells.sum(axis=1))
    two_sided, greater = (
        np.array([stats.fisher_exact(each.reshape(2, 2), side).pvalue for each in cells])
        for side in ("two-sided", "greater")
    )
    assert compute_fisher_p_values(tables, 2) == pytest.approx(two_sided, rel=1e-7, abs=1e-300)
    tails = np.exp(compute_log_upper_tails(tables, np.full(60, -np.inf), np.zeros(60), 2))
    is_small = greater < 0.5
    assert tails[is_small] == pytest.approx(greater[is_small], rel=1e-4, abs=1e-300)
    assert tails[~is_small].min() >= 0.499


@pytest.mark.property
@pytest.mark.parametrize("unknown_fraction", [0, 0.3])
def test_fisher_pairs_match_a_recount_of_known_rows(unknown_fraction):
    rng = np.random.default_rng(0)
    ones = draw_skewed_cells(rng, 150, 9)
    ones[:, 1] &= ~ones[:, 8]
    mask = draw_unknown_mask("mixed", ones.shape, rng, unknown_fraction)
    pairs = tw.score_pairs(build_masked_data(ones, mask), method="fisher")
    assert {frozenset(pair[:2]) for pair in pairs} == set(map(frozenset, combinations(range(9), 2)))
    for pair in pairs:
        a, b = ones[~mask[:, pair[:2]].any(axis=1)][:, pair[:2]].T
        table = [[sum(a & b), sum(a & ~b)], [sum(~a & b), sum(~a & ~b)]]
        assert (pair.count, pair.expected) == pytest.approx(
            (table[0][0], sum(a) * sum(b) / max(len(a), 1))
        )
        assert (pair.odds_ratio, pair.p_value) == pytest.approx(
            tuple(stats.fisher_exact(table)), nan_ok=True
        )
    frame = pairs.to_pandas()
    assert frame["p_value"].is_monotonic_increasing
    assert frame["q_value"].to_numpy() == pytest.approx(
        stats.false_discovery_control(frame["p_value"])
    )


@pytest.mark.parametrize("unknown_fraction", [0, 0.25])
def test_default_p_values_agree_with_shuffles(unknown_fraction):
    rng = np.random.default_rng(3)
    ones = draw_skewed_cells(rng, 120, 12)
    data = build_masked_data(ones, draw_unknown_mask("blocks", ones.shape, rng, unknown_fraction))
    shuffles = [data.shuffled(seed).matrix.toarray().astype(int) for seed in range(1500)]
    counts, errors = np.array([each.T @ each for each in shuffles]), []
    for pair in tw.score_pairs(data):
        sample = counts[:, pair.item_a, pair.item_b]
        p_value = min(2 * min(np.mean(sample >= pair.count), np.mean(sample <= pair.count)), 1)
        errors.append(abs(np.sqrt(pair.p_value) - np.sqrt(p_value)))
        if not unknown_fraction:  # A shuffle does not keep the counts within a pair's known rows.
            assert pair.expected == pytest.approx(sample.mean(), abs=0.2 * sample.std())
    assert np.mean(errors) < (0.1 if unknown_fraction else 0.03)


@pytest.mark.interpreted
def test_long_rows_mislead_only_the_fisher_test():
    rng = np.random.default_rng(0)
    cells = rng.random((400, 12)) < np.where(rng.random((400, 1)) < 0.2, 0.8, 0.05)
    data = tw.as_transactions(cells).shuffled()
    assert all(pair.q_value < 0.05 for pair in tw.score_pairs(data, top=5, method="fisher"))
    assert tw.score_pairs(data, top=5)[0].q_value > 0.05


def test_items_that_never_meet_are_exclusive():
    cells = draw_skewed_cells(np.random.default_rng(1), 1000, 20)
    cells[:, 10] &= ~cells[:, 12]
    pairs = tw.score_pairs(cells)
    assert (pairs[0].item_a, pairs[0].item_b, pairs[0].count) == (12, 10, 0)
    assert (pairs[0].direction, pairs[0].odds_ratio) == ("exclusive", 0)
    selected = tw.score_pairs(cells, items=[10, 12])
    assert "0 together and 1 exclusive" in str(selected)
    assert selected[0].p_value == selected[0].q_value == pairs[0].p_value
    assert {item for pair in tw.score_pairs(cells, top=3) for item in pair[:2]} == set(
        np.argsort(-cells.sum(axis=0))[:3]
    )


@pytest.mark.parametrize("rows", [[["a", "b"]], [["a", "b"]] * 5, [["a"], ["b"], []]])
def test_degenerate_data_has_no_finding(rows):
    assert [pair.p_value for pair in tw.score_pairs(rows)] == [1]
    assert tw.score_pairs([["a", "b"]] * 3)[0].direction == "none"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "17,997,000 pairs.*top=100"),
        ({"top": 1}, "`top` gives 1 item"),
        ({"items": [1, -4]}, "-4"),
        ({"top": 3, "method": "chi"}, "method"),
    ],
)
def test_errors(options, message):
    with pytest.raises(tw.InputError, match=message):
        tw.score_pairs(sparse.eye_array(6000), **options)


@shared.requires_data
@pytest.mark.parametrize("method", ["margins", "fisher"])
def test_known_leukemia_pairs(method):
    data = tw.read(
        shared.get_path("real/tcga_laml.maf.gz"),
        row="Tumor_Sample_Barcode",
        item="Hugo_Symbol",
        where="Variant_Classification != 'Silent'",
    )
    top_pairs = {frozenset(pair[:2]) for pair in tw.score_pairs(data, top=25, method=method)[:10]}
    assert top_pairs >= {frozenset({"FLT3", "NPM1"}), frozenset({"ASXL1", "RUNX1"})}

"""Constraints and unknown cells on data with a known answer, and the forms of their options."""

import math
from pathlib import Path

import numpy as np
import pytest

import tilework as tw
from tests import shared

ROWS = [list("abcx")] * 6 + [list("dex")] * 5 + [list("adx"), list("ab")]
CALLS = [tw.summarize, tw.discover_tiles]


def list_itemsets(summary):
    return sorted("".join(sorted(tile.items)) for tile in summary)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"fixed_tiles": [list("abc")], "max_items": 2}, "fixed_tiles max_items"),
        ({"fixed_tiles": [list("abc")], "conflicts": list("ab")}, "fixed_tiles conflicts"),
        ({"fixed_tiles": [list("ax")], "common_support": 0.9}, "fixed_tiles common_support"),
        ({"fixed_tiles": [["a"], ["b"]], "max_tiles": 1}, "fixed_tiles max_tiles"),
        ({"common_support": 0.5, "max_items": 2}, "common_support max_items"),
        ({"protected_items": ["admin"]}, "protected_items"),
        ({"conflicts": [["a"], ["b", "c"]]}, "conflicts"),
        ({"conflicts": "ab"}, "conflicts"),
        ({"common_support": 0}, "common_support"),
        ({"max_tiles_per_row": 0}, "max_tiles_per_row"),
    ],
)
def test_constraints_that_cannot_hold_are_named(call, options, names):
    with pytest.raises(tw.InputError) as error:
        call(ROWS, **options)
    assert all(f"`{name}`" in str(error.value) for name in names.split())


def test_caps_that_leave_no_exact_cover_need_permission_to_miss():
    caps = {"max_tiles_per_row": 1, "max_items": 3}
    with pytest.raises(tw.InputError, match=r"`max_tiles_per_row`.*`max_items`: 6 rows .* 2 tiles"):
        tw.summarize(ROWS, **caps)
    assert len(tw.summarize(ROWS, **caps, min_coverage=1 - 6 / 44).missed()) == 6


def test_common_items_leave_the_other_patterns():
    assert list_itemsets(tw.summarize(ROWS, common_support=0.9, max_tiles=3)) == ["abc", "de", "x"]


def test_rows_with_a_conflict_are_listed(tmp_path):
    summary = tw.summarize(ROWS, conflicts=[("a", "d")])
    assert list(summary.find_violations()) == [(11, "a"), (11, "d")]
    assert "whole conflict in the data (1 row): 11" in repr(summary)
    assert tmp_path / "s.violations.csv" in summary.save(tmp_path / "s.csv")


def test_the_printout_shows_the_largest_row_and_tile():
    summary = tw.summarize(ROWS, max_tiles_per_row=1)
    assert "at most 1 tile, and a tile has at most 4 items" in repr(summary)
    with pytest.raises(tw.InputError, match="max_tiles_per_row"):
        tw.hyper_plus(summary, max_tiles=1)


def test_a_fixed_tile_that_suits_no_row_stays(tmp_path):
    summary = tw.summarize(ROWS, fixed_tiles={"Nobody": list("ce")})
    assert (summary[-1].rows, summary[-1].items) == ((), ("c", "e"))
    assert f"no row takes: {summary.tile_names[-1]}" in repr(summary)
    summary.save(tmp_path / "s.xlsx")
    assert summary.to_polars()["n_rows"][-1] == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.csv", "a,b\nd,e,x\n"),
        ("sets.txt", "a b\nd e x\n"),
        ("roles.csv", "Role;Permission\nClerk;a\nClerk;b\nBuyer;d\nBuyer;e\nBuyer;x\n"),
        ("wide.csv", "role,first,second,third\nClerk,a,b,\nBuyer,d,e,x\n"),
        ("header.csv", "item_a,item_b,item_c\na,b,\nd,e,x\n"),
        ("saved.json", None),
        ("export.xlsx", None),
        ("export.csv", None),
    ],
)
def test_fixed_tiles_come_from_a_file(name, text, tmp_path):
    path = tmp_path / name
    if text:
        path.write_text(text)
    else:
        path = tw.summarize([list("ab"), list("dex")]).save(path)[-1]
    fixed = tw.summarize(ROWS, fixed_tiles=path, effort=0.01).options["fixed_tiles"]
    assert sorted(map(sorted, fixed)) == [list("ab"), list("dex")]


def test_tile_cost_trades_cost_for_tiles():
    rows = [list("abcdefx"), list("abcdefy"), list("abcdefz")]
    assert [len(tw.summarize(rows, tile_cost=cost)) for cost in (1, 20)] == [4, 3]


@shared.requires_data
def test_fixed_roles_leave_the_minimum_unchanged():
    data = tw.read(shared.get_path("roles/americas_small.dat"))
    roles = tw.summarize(data, minimize="tiles", effort=0.05)
    fixed = [roles[int(k)].items for k in np.random.default_rng(0).permutation(178)[:100]]
    summary = tw.summarize(data, minimize="tiles", fixed_tiles=fixed, effort=0.05)
    assert (len(summary), summary.lower_bound, summary.covered) == (178, 178, data.n_ones)


@shared.requires_data
@pytest.mark.parametrize(
    ("cap", "published"), [({"max_items": 40}, 80), ({"max_tiles_per_row": 2}, 75)]
)
def test_caps_beat_the_published_figures(cap, published):
    data = tw.read(shared.get_path("roles/firewall1.dat"))
    assert len(tw.summarize(data, minimize="tiles", effort=0.05, **cap)) < published


def test_unknown_cells_are_covered_for_free():
    cells = np.ma.array(np.ones((6, 6), bool), mask=np.eye(6, dtype=bool))
    for options in {}, {"minimize": "tiles"}, {"max_tiles": 1}:
        summary = tw.summarize(cells, **options)
        assert (len(summary), summary.covered, summary.false_positives) == (1, 30, 0)
        assert summary[0].density == 1
    assert tw.tradeoff(cells, max_tiles=2).errors.tolist() == [0, 0]


def mask_panels(rng, cells):
    """Half of the rows lack the first half of the items, and a tenth of all cells is missing."""
    mask = rng.random(cells.shape) < 0.1
    mask[::2, : cells.shape[1] // 2] = True
    return np.ma.array(cells, mask=mask)


@pytest.mark.parametrize("seed", range(4))
def test_discovery_takes_no_unknown_cell_for_a_zero(seed):
    rng = np.random.default_rng(seed)
    cells = rng.random((1000, 40)) < rng.uniform(0.05, 0.5, 40)
    assert not len(tw.discover_tiles(mask_panels(rng, cells)))
    cells[:150, 16:28] = True
    (tile,) = tw.discover_tiles(mask_panels(rng, cells))
    assert sorted(tile.items) == list(range(16, 28))
    assert len(set(tile.rows) ^ set(range(150))) < 12


def test_discovery_drops_a_protected_item_that_many_rows_lack():
    rng = np.random.default_rng(0)
    cells = np.eye(8, dtype=bool)[rng.integers(8, size=800)].repeat(4, axis=1)
    cells[:, 0] &= rng.random(800) < 0.75
    cells[:, 4] &= rng.random(800) < 0.97
    summary = tw.discover_tiles(cells, protected_items=[0, 4])
    assert sorted(sorted(tile.items) for tile in summary)[:2] == [[1, 2, 3], [4, 5, 6, 7]]
    assert not summary.false_positives


def test_protected_items_come_from_a_file_that_lists_some(tmp_path):
    (path := tmp_path / "protected.csv").write_text("Permission\na\nx\n")
    assert tw.summarize(ROWS, protected_items=path).options["protected_items"] == ("a", "x")
    path.write_text("Permission\n")
    with pytest.raises(tw.InputError, match="lists no item"):
        tw.summarize(ROWS, protected_items=path)


@pytest.fixture(scope="module")
def staff():
    return tw.read(
        Path(__file__).parents[2] / "examples/staff_access.csv", row="user", item="permission"
    )


def test_a_row_limit_works_with_minimum_sizes(staff):
    few, many = (
        tw.summarize(staff, max_tiles_per_row=1, max_tiles=k, effort=0.1) for k in (10, 200)
    )
    assert many.covered > few.covered > staff.n_ones / 2


@pytest.mark.parametrize(
    "options",
    [
        {"max_false_positives": "auto", "max_tiles_per_row": 1, "min_rows": 5},
        {"max_false_positives": math.inf},
    ],
)
def test_fixing_a_result_and_allowing_another_tile_loses_little(staff, options):
    first = tw.summarize(staff, max_tiles=10, **options, effort=0.1)
    second = tw.summarize(staff, max_tiles=11, fixed_tiles=first, **options, effort=0.1)
    errors = [staff.n_ones - each.covered + each.false_positives for each in (first, second)]
    assert errors[1] < 1.05 * errors[0]


def test_a_protected_item_costs_a_full_cover_about_one_tile(staff):
    options = {"max_false_positives": math.inf, "effort": 0.2}
    protected = tw.summarize(staff, max_tiles=10, protected_items="prod:ssh", **options)
    assert protected.covered == staff.n_ones
    assert (
        protected.false_positives
        < 1.1 * tw.summarize(staff, max_tiles=9, **options).false_positives
    )

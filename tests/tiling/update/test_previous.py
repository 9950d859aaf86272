"""`previous` keeps tiles unless the data calls for a change, and never breaks a limit."""

import math
from importlib import import_module

import numpy as np
import pytest

import tilework as tw
from tests import shared, staff
from tests.tiling.naive_policy import check_policy, draw_data, draw_policy
from tests.tiling.test_policy_properties import draw_limits, run_or_refuse

SEARCHES = [
    pytest.param(tw.discover_tiles, id="discover"),
    pytest.param(lambda data, **options: tw.summarize(data, effort=0.1, **options), id="exact"),
    pytest.param(
        lambda data, **options: tw.summarize(
            data, max_tiles=6, max_false_positives="auto", effort=0.1, **options
        ),
        id="six-tiles",
    ),
]


def build_data(roles, row_count=30):
    return {
        f"{name}{row}": list(items) for name, items in roles.items() for row in range(row_count)
    }


@pytest.mark.parametrize("find_tiles", SEARCHES)
def test_tiles_are_kept_changed_retired_and_added(find_tiles, tmp_path):
    roles = {"same": "abcd", "other": "0123", "grows": "efgh", "shrinks": "ijkl", "ends": "mnop"}
    old = tw.Summary.from_tables(
        build_data(roles), {name: list(items) for name, items in roles.items()}
    )
    old.rename_tiles({"ends": "w + x"}).save(tmp_path / "old.json")
    del roles["ends"]
    roles |= {"grows": "efghq", "shrinks": "ijk", "new": "lwxy"}
    new = find_tiles(build_data(roles), previous=tmp_path / "old.json")
    found = staff.get_roles(new)
    (new_name,) = found.keys() - roles.keys()
    assert found == {
        new_name if name == "new" else name: set(items) for name, items in roles.items()
    }
    assert tw.diff_summaries(tw.load(tmp_path / "old.json"), new).retired == ("w + x",)


def test_a_retired_name_is_never_reused(tmp_path):
    def summarize_roles(*itemsets, **options):
        return tw.summarize(
            build_data(dict(zip(itemsets, itemsets, strict=True))), effort=0.1, **options
        )

    first = summarize_roles("ab", "cdef")
    summarize_roles("cdef", previous=first).save(tmp_path / "second.json")
    third = summarize_roles("ab", "cdef", previous=tmp_path / "second.json")
    assert set(first.tile_names) == {"a + b", "c + d"}
    assert set(third.tile_names) == {"a + b (2)", "c + d"}


@pytest.mark.parametrize("find_tiles", SEARCHES)
def test_the_same_data_changes_nothing(find_tiles):
    old = find_tiles(staff.read_grants())
    diff = tw.diff_summaries(old, find_tiles(staff.read_grants(), previous=old, seed=5))
    assert [len(diff.to_polars(name)) for name in ("rows", "tiles", "exceptions")] == [0, 0, 0]


@pytest.mark.parametrize("constraints", [{}, {"max_items": 4}, {"protected_items": ["vpn"]}])
def test_only_the_role_with_a_new_tool_changes(constraints):
    old = tw.discover_tiles(
        staff.read_grants(), common_support=0.9 if not constraints else None, **constraints
    )
    new_data = staff.read_grants(staff.NEXT_GRANTS)
    new = tw.discover_tiles(
        new_data, previous=old, common_support=old.options.get("common_support"), **constraints
    )
    before, after = staff.get_roles(old), staff.get_roles(new)
    assert before.keys() <= after.keys()
    for name, items in after.items():
        assert before.get(name, set()) <= items
        assert all(
            "helpdesk" in item or name not in before for item in items - before.get(name, set())
        )


def test_poor_tiles_are_replaced():
    data = build_data({"first": "abcdef", "second": "ghijkl"})
    singletons = tw.Summary.from_tables(data, {item: [item] for item in "abcdefghijkl"})
    assert tw.summarize(data, previous=singletons, effort=0.1).cost == 2 * (30 + 6)


@pytest.mark.property
@pytest.mark.parametrize("seed", range(25))
def test_random_constraints_hold(seed):
    rng = np.random.default_rng(seed)
    data = draw_data(rng)
    cells = data.matrix.toarray() ^ (rng.random(data.shape) < 0.05)
    previous = tw.summarize(cells, effort=0.02, max_false_positives=0.1 * (seed % 2))
    policy, limits = draw_policy(rng, data), draw_limits(rng)
    options = policy | limits | {"effort": 0.1, "previous": previous}
    if (summary := run_or_refuse(tw.summarize, data, options)) is not None:
        check_policy(summary, policy)
        assert len(summary) <= limits.get("max_tiles", math.inf)
        assert summary.cost <= limits.get("max_cost", math.inf)
        assert all(len(tile.rows) >= limits.get("min_rows", 0) for tile in summary)
        assert all(len(tile.items) >= limits.get("min_items", 0) for tile in summary)
        if limits["max_false_positives"] not in ("auto", math.inf):
            assert summary.false_positives <= limits["max_false_positives"] * data.n_ones
    if (
        summary := run_or_refuse(tw.discover_tiles, data, policy | {"previous": previous})
    ) is not None:
        check_policy(summary, policy)


def test_a_constraint_that_is_no_longer_given_gets_a_notice(caplog):
    new = tw.discover_tiles(staff.read_grants(), previous=staff.discover_roles())
    assert caplog.messages == ["The previous summary had `common_support`, which is not given now."]
    assert staff.get_roles(new) == staff.get_roles(staff.discover_roles())  # Also the common tile.


@pytest.mark.parametrize("find_tiles", SEARCHES[:2])
def test_errors(find_tiles):
    with pytest.raises(tw.InputError, match=r"`previous` is a summary of unrelated data.*'tea'"):
        find_tiles([["tea", "vpn"]] * 9, previous=staff.discover_roles())
    with pytest.raises(tw.InputError, match="`previous` must be a Summary or a file"):
        find_tiles([["tea"]], previous=[["tea"]])


@shared.requires_data
def test_shared_labels_do_not_make_data_related():
    previous = tw.Summary.from_tables(shared.read_dataset("fimi/chess.dat"), [["1", "3"]])
    with pytest.raises(tw.InputError, match="unrelated"):
        tw.summarize(shared.read_dataset("roles/americas_large.dat"), previous=previous)


@shared.requires_data
def test_two_quarters_of_the_organization(tmp_path):
    review = import_module("benchmarks.review")
    scores = review.score_quarters(tmp_path, seed=9)
    assert min(scores["exact roles"], scores["kept roles"]) >= 44
    assert scores["tiles"] <= 46
    assert scores["true conditions"] == scores["exact roles"]
    assert scores["privileged gains"] == scores["wrong joined or left"] == 0
    assert min(scores["strays on top"], scores["movers listed"]) >= 0.95
    assert min(scores["suggestion precision"], scores["suggestion recall"]) >= 0.99

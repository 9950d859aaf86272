"""`compare_groups`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tilework as tw
from tests.unknown_cells import build_masked_data, draw_unknown_mask


@pytest.mark.property
@pytest.mark.parametrize(("group_count", "unknown_fraction"), [(2, 0), (3, 0), (3, 0.2)])
def test_contrasts_match_scipy(group_count, unknown_fraction):
    rng = np.random.default_rng(group_count)
    groups = rng.integers(group_count, size=200)
    ones = rng.random((200, 5)) < rng.uniform(0.2, 0.8, (group_count, 5))[groups]
    mask = draw_unknown_mask("scattered", ones.shape, rng, unknown_fraction)
    sets = tw.mine(build_masked_data(ones, mask), min_count=5)
    contrasts = tw.compare_groups(sets, groups, significance_level=1)
    assert len(contrasts) == len(sets) * (1 if group_count == 2 else group_count)
    for contrast in contrasts:
        is_known = ~mask[:, contrast.items].any(axis=1)
        has, is_in = (
            ones[is_known][:, contrast.items].all(axis=1),
            groups[is_known] == int(contrast.group),
        )
        table = [[sum(has & is_in), sum(~has & is_in)], [sum(has & ~is_in), sum(~has & ~is_in)]]
        assert (contrast.odds_ratio, contrast.p_value) == pytest.approx(
            tuple(stats.fisher_exact(table))
        )
        assert contrast.difference == pytest.approx(has[is_in].mean() - has[~is_in].mean())
    frame = contrasts.to_pandas()
    assert frame["q_value"].to_numpy() == pytest.approx(
        stats.false_discovery_control(frame["p_value"])
    )


def test_supersets_stay_only_if_they_add_something():
    rng = np.random.default_rng(0)
    is_case, ones = np.arange(1000) < 500, rng.random((1000, 6)) < 0.5
    ones[is_case, 0] |= rng.random(500) < 0.7
    ones[is_case, 2] = ones[is_case, 1]  # The pair differs, and neither of its items does.
    contrasts = tw.compare_groups(tw.mine(ones, min_count=10), is_case, significance_level=0.01)
    assert sorted(contrast.items for contrast in contrasts) == [(0,), (1, 2)]


def test_groups_match_by_label(caplog):
    names = [f"p{index}" for index in range(40)]
    data = tw.as_transactions(
        {name: ["a", "b"] if i < 20 else ["b"] for i, name in enumerate(names)}
    )
    groups = pd.Series(["x"] * 20 + ["y"] * 20, names)[::-1]
    table = pd.DataFrame({"id": groups.index, "arm": groups.to_numpy(), "site": "s"})
    expected = list(tw.compare_groups(data, groups.to_list()[::-1]))
    assert [(each.items, each.group, each.support) for each in expected] == [(("a",), "x", 1)]
    assert list(tw.compare_groups(data, groups)) == expected
    assert list(tw.compare_groups(data, groups.to_dict())) == expected
    assert list(tw.compare_groups(data, table, by="Arm")) == expected
    assert tw.compare_groups(data, groups[:-3])[0].count == 17
    assert "3 " in caplog.text
    with pytest.raises(tw.InputError, match="must name the column"):
        tw.compare_groups(data, table)


def test_tiles_are_compared_by_their_rows():
    summary = tw.summarize([["a", "b", "c"]] * 15 + [["d", "e"]] * 15)
    contrasts = tw.compare_groups(summary, ["x"] * 15 + ["y"] * 15)
    assert {(each.items, each.group, each.tile_name) for each in contrasts} == {
        (tile.items, "x" if "a" in tile.items else "y", name)
        for tile, name in zip(summary, summary.tile_names, strict=True)
    }


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["x"] * 4, "needs 2 to 1,000 groups, not 1: x"),
        (["x", "x", "x", "y"], "at least 2 rows, but these have one: y"),
        (["x", "y"], "a value for each of the 4 rows"),
    ],
)
def test_errors(groups, message):
    with pytest.raises(tw.InputError, match=message):
        tw.compare_groups([["a"], ["b"], ["a"], ["b"]], groups)


def test_a_default_index_labels_a_slice_of_rows(caplog):
    data, groups = tw.as_transactions([["a"], ["b"]] * 20), pd.Series(["x", "y"] * 20)
    contrasts = tw.compare_groups(data.select_rows(slice(11, None)), groups)
    assert {(each.items, each.group) for each in contrasts} == {(("a",), "x"), (("b",), "y")}
    assert not caplog.text
    tw.compare_groups(data, groups[::-1].sample(frac=1, random_state=0))
    assert "taken as their positions" in caplog.text

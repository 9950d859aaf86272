"""`explain_tiles` finds planted conditions, counts them correctly, and finds none by chance."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tilework as tw
from tests import staff

N_ROWS = 600


def draw_people(seed):
    rng = np.random.default_rng(seed)
    columns = {
        "dept": rng.choice(list("ABCDEF"), N_ROWS),
        "title": rng.choice(["Lead", "Clerk", "Chief"], N_ROWS),
        "age": rng.integers(20, 66, N_ROWS),
        "pay": rng.random(N_ROWS),
        "code": rng.choice(["001", "002", "003", "004"], N_ROWS),
    }
    return pd.DataFrame(columns, index=[f"u{row}" for row in range(N_ROWS)])


def summarize_masks(*masks):
    return staff.build_summary([np.flatnonzero(mask) for mask in masks], N_ROWS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("dept == 'B'", "dept=B"),
        ("title == 'Lead' and dept == 'C'", "dept=C & title=Lead"),
        ("dept in ['A', 'E'] and title == 'Chief'", "dept=A|E & title=Chief"),
        ("age >= 50", "age>=50"),
        ("30 <= age <= 40", "age>=30 & age<=40"),
        ("dept == 'A' and age <= 45", "dept=A & age<=45"),
        ("code in ['003', '004']", "code=003|004"),
        ("age > 0", "all rows"),
    ],
)
def test_a_planted_condition_is_found(query, expected):
    people = draw_people(0)
    [record] = summarize_masks(people.eval(query)).explain_tiles(people)
    assert (record.condition, record.precision, record.recall) == (expected, 1, 1)


def test_the_figures_are_a_recount_and_a_corrected_fisher_test():
    people, rng = draw_people(1), np.random.default_rng(5)
    meets = (people.dept == "D").to_numpy()
    is_member = rng.random(N_ROWS) < np.where(meets, 0.7, 0.05)
    [record] = summarize_masks(is_member).explain_tiles(people)
    hits = (meets & is_member).sum()
    assert record.condition == "dept=D"
    assert (record.precision, record.recall) == (hits / meets.sum(), hits / is_member.sum())
    raw = stats.fisher_exact(pd.crosstab(meets, is_member), alternative="greater").pvalue
    assert record.p_value == pytest.approx(raw * 2 * 5 * 6, rel=1e-6, abs=0)  # 5 columns, 6 values.


def test_random_tiles_are_seldom_explained():
    explained_count = 0
    for seed in range(20):
        rng = np.random.default_rng(100 + seed)
        summary = summarize_masks(*(rng.random(N_ROWS) < share for share in (0.01, 0.1, 0.5)))
        explanations = summary.explain_tiles(draw_people(seed))
        explained_count += any(record.condition for record in explanations)
    assert explained_count <= 1
    assert "None describes these tiles: 0, 1, 2" in repr(explanations)
    assert np.isnan(explanations[0].precision)


def test_a_threshold_among_many_numbers_is_nearly_exact():
    values = np.random.default_rng(0).permutation(3000)
    people = {f"u{row}": {"pay": value} for row, value in enumerate(values.tolist())}
    [record] = staff.build_summary([np.flatnonzero(values >= 2000)], 3000).explain_tiles(people)
    assert abs(int(record.condition.removeprefix("pay>=")) - 2000) <= 3


def test_conditions_replace_only_default_names(tmp_path):
    summary = staff.discover_roles().rename_tiles({0: "Developer"})
    summary.save(tmp_path / "s.json")
    named = tw.load(tmp_path / "s.json").with_attributes(staff.PEOPLE)
    assert named.tile_names[:2] == ("Developer", "department=sales")
    assert "sql:query + dashboards:edit" in named.tile_names  # Its condition has a low precision.
    assert named.to_pandas()["condition"][0] == "department=engineering"
    assert "100%    100%  3.4e-105  department=engineering" in repr(named)
    named.save(tmp_path / "s.json")
    assert tw.load(tmp_path / "s.json").tile_names == named.tile_names
    assert "level=staff" not in (tmp_path / "s.json").read_text()


def test_the_attributes_are_required():
    with pytest.raises(tw.InputError, match="`attributes` is needed"):
        staff.discover_roles().explain_tiles()

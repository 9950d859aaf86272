"""`find_outliers` ranks every exception, with a reason that a recount confirms."""

import re

import numpy as np
import pandas as pd
import pytest

import tilework as tw
from tests import staff


def list_peers(summary, reason):
    if match := re.search("in the tile (.*) ha(s|ve) this", reason):
        return set(summary[summary.tile_names.index(match[1])].rows)
    people = pd.read_csv(staff.PEOPLE, index_col="user")
    for name, value in re.findall(r"(\w+)=(\w+)", reason):
        people = people[people[name] == value]
    return set(people.index)


@pytest.mark.parametrize("attributes", [None, staff.PEOPLE])
@pytest.mark.parametrize("kind", ["uncovered", "lacking"])
def test_each_reason_is_a_recount(kind, attributes):
    summary = staff.discover_roles()
    outliers, grants = summary.find_outliers(attributes, kind=kind), pd.read_csv(staff.GRANTS)
    cells = {(record.row_name, record.item) for record in outliers}
    assert cells == set(summary.missed()) if kind == "uncovered" else cells >= set(summary.extra())
    assert (np.diff(outliers.to_pandas().score) <= 0).all()
    for record in outliers[::9]:
        peers, item_rows = (
            list_peers(summary, record.reason),
            set(grants.user[grants.permission == record.item]),
        )
        assert record.row_name in peers
        assert (record.row_name in item_rows) == (kind == "uncovered")
        assert record.reason.startswith(f"{len(peers & item_rows)} of {len(peers)} rows")


def test_an_exception_that_is_typical_of_a_group_ranks_last():
    baskets = [["a", "b"] for _ in range(100)] + [["c", "d"] for _ in range(20)]
    for row in 0, *range(100, 112):
        baskets[row].append("admin")
    tiles = {"big": ["a", "b"], "leads": ["c", "d"]}
    first, *others = tw.Summary.from_tables(baskets, tiles).find_outliers()
    assert (first.row, first.reason) == (0, "1 of 100 rows in the tile big has this")
    assert {record.reason for record in others} == {"12 of 20 rows in the tile leads have this"}


def test_unknown_cells_are_no_peers():
    cells = np.ma.array(np.tile([1, 1, 0], (10, 1)), mask=np.zeros((10, 3)))
    cells[0, 2], cells[6:, 2] = 1, np.ma.masked
    [record] = tw.Summary.from_tables(cells, [[0, 1]]).find_outliers()
    assert (record.count, record.peer_count) == (1, 6)


def test_attributes_show_a_whole_tile_that_a_row_lacks():
    summary = staff.build_summary([range(1, 40)], 100)
    people = {f"u{row}": "Sales" if row < 40 else "Legal" for row in range(100)}
    assert len(summary.find_outliers(kind="lacking")) == 0
    outliers = summary.find_outliers(people, kind="lacking")
    assert [(record.row_name, record.item) for record in outliers] == [("u0", "a0"), ("u0", "b0")]


@pytest.mark.parametrize("data", [[], [[]], [["a"]], [["a", "b"]] * 3])
def test_every_review_of_a_trivial_summary(data, tmp_path):
    summary = tw.summarize(data, effort=0.1)
    for result in (
        summary.find_outliers(),
        summary.get_hierarchy(),
        tw.diff_summaries(summary, summary),
    ):
        assert (len(result), len(result.to_pandas()), len(result.to_polars())) == (0, 0, 0)
        assert result.save(tmp_path / "result.xlsx") == [tmp_path / "result.xlsx"]
        assert "<strong>" in result._repr_html_()
    assert len(tw.summarize(data, previous=summary, effort=0.1)) == len(summary)
    assert len(tw.discover_tiles(data, previous=summary)) == len(summary)

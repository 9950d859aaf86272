from pathlib import Path

import pytest

import tilework as tw


def test_describe(run_command):
    assert run_command("describe", "data.csv").out.splitlines()[:7] == [
        "4 rows × 4 items, 9 ones",
        "Density: 56.2%",
        "Items in a row: 1 to 3, median 2.5, mean 2.2",
        "",
        "count  support  item",
        "    3    75.0%  a",
        "    3    75.0%  b",
    ]


@pytest.mark.parametrize("n_rows", [30, 3000])
def test_suggested_support_gives_the_reported_itemset_count(n_rows):
    data = tw.datasets.skewed_baskets(n_rows, 60, seed=1)
    description = tw.describe(data)
    assert 0 < description.n_closed <= 1000
    assert len(tw.mine(data, "closed", min_support=description.min_support)) == description.n_closed
    assert "nothing to mine" in repr(tw.describe([["a"], ["b"]])) + repr(tw.describe([]))


def test_unknown_cells_are_refused_and_then_described(run_command):
    Path("m.csv").write_text("a,b,c\n1,NA,\n0,NA,1\n1,1,0\n")
    error = " ".join(run_command("describe", "m.csv", "--layout", "matrix", status=2).err.split())
    assert "--missing to skip it, or in --unknown" in error
    output = run_command("describe", "m.csv", "--unknown", "NA", "--unknown", "").out
    assert output.splitlines()[:3] == [
        "3 rows × 3 items, 4 ones, 3 unknown cells",
        "Density: 66.7% of the known cells",
        "Unknown: 33.3% of the cells, in 2 rows and 2 items",
    ]

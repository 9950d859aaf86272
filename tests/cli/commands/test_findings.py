"""`tilework pairs`, `compare` and `recommend`, and the flags for tests and bins."""

from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import tilework as tw

BASKETS = "a,b\n" * 20 + "c,d\n" * 20 + "e\n"


def test_pairs(run_command):
    Path("data.csv").write_text(BASKETS)
    arguments = (
        "pairs data.csv --layout baskets --method fisher --top 3 -o pairs.csv --plot pairs.svg"
    )
    assert "1 together and 2 exclusive" in run_command(*arguments.split()).out
    p_value = stats.fisher_exact([[20, 0], [0, 21]]).pvalue
    assert pd.read_csv("pairs.csv")["p_value"][0] == pytest.approx(p_value)
    assert "exclusive" in Path("pairs.svg").read_text().lower()


def test_significant_rules_and_itemsets(run_command):
    Path("data.csv").write_text(BASKETS + "a,c\n" * 3)
    options = [
        "data.csv",
        "--layout",
        "baskets",
        "--min-count",
        1,
        "--significance-level",
        0.05,
        "-o",
        "out.csv",
    ]
    run_command("rules", *options, "--any-antecedent", "a", "--any-antecedent", "c")
    assert sorted(pd.read_csv("out.csv")["consequents"]) == ["b", "d"]
    run_command("mine", *options)
    assert pd.read_csv("out.csv")["p_value"].lt(0.05).tolist() == [True, True]


def test_compare_by_a_column_of_the_file(run_command):
    records = [f"{'xy'[n % 2]},{n % 2 * 100 + n},{'uv'[n // 20]}" for n in range(40)]
    Path("data.csv").write_text("\n".join(["arm,age,site", *records]))
    arguments = ["compare", "data.csv", "--by", "arm", "--layout", "categories"]
    assert "--bins 4" in run_command(*arguments, status=2).err
    run_command(*arguments, "--bins", 2, "-o", "out.csv")
    assert pd.read_csv("out.csv")[["items", "group", "support"]].to_numpy().tolist() == [
        ["age=under 100", "x", 1],
        ["age=100 or more", "y", 1],
    ]


def test_compare_records_and_tiles(run_command):
    grants = [f"u{n},{'xy'[n % 2]},{item}" for n in range(30) for item in ("abc", "de")[n % 2]]
    Path("grants.csv").write_text("\n".join(["user,team,right", *grants]))
    Path("people.csv").write_text(
        "user,team\n" + "".join(f"u{n},{'xy'[n % 2]}\n" for n in range(30))
    )
    reading = ["grants.csv", "--row", "user", "--item", "right", "--by", "team"]
    out = run_command("compare", *reading).out
    assert "5 differences" in out
    assert run_command("compare", *reading, "--attributes", "people.csv").out == out
    assert "10 itemsets" in run_command("compare", *reading, "--min-support", 0.1).out
    tw.summarize(tw.read("grants.csv", row="user", item="right")).save("roles.json")
    arguments = "compare roles.json --tiles --attributes people.csv --by team"
    assert "2 tiles in 2 groups" in run_command(*arguments.split()).out


def test_recommend_cuts_new_rows_at_the_same_edges(run_command):
    Path("data.csv").write_text("age,plan\n" + "".join(f"{n},{'pq'[n >= 20]}\n" for n in range(40)))
    Path("new.csv").write_text("age,plan\n21,\n30,\n3,\n")
    arguments = "recommend data.csv new.csv --bins age=2 --min-count 2 --n-items 1 -o out.csv"
    run_command(*arguments.split())
    assert pd.read_csv("out.csv")["item"].tolist() == ["plan=q", "plan=q", "plan=p"]


def test_top_applies_to_the_significant_itemsets(run_command):
    Path("data.csv").write_text(BASKETS + "a,c\n" * 3)
    options = "--layout baskets --min-count 1 --significance-level 0.05 --top 1"
    assert "1 significant frequent itemset" in run_command("mine", "data.csv", *options.split()).out


def test_compare_reads_a_file_as_the_other_commands_do(run_command):
    records = [f"s{n},{'xy'[n % 2]},{'uv'[n // 20]}" for n in range(40)]
    Path("data.csv").write_text("\n".join(["id,arm,site", *records]))
    assert (
        "2 items in 2 groups"
        in run_command(*["compare", "data.csv", "--by", "arm", "--layout", "categories"]).out
    )
    assert "--row" in run_command(*["compare", "data.csv", "--by", "arm"], status=2).err
    assert "--by names" in run_command(*["compare", "data.csv", "--by", "armm"], status=2).err
    options = "--row id --item site --where arm=case"
    assert "single quotes" in run_command("describe", "data.csv", *options.split(), status=2).err

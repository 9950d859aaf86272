import csv
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import tilework as tw
from tests.cli.constants import EXAMPLE_PATH
from tests.examples import ODD_LABELS
from tilework.api.itemset_files import read_itemsets
from tilework.cli.options.reading import ReadingOptions
from tilework.mining.hybrid_miner import batches

PAIRS = "sales.csv", "--row", "invoice", "--item", "product"


def get_counts(output):
    return dict(pl.read_csv(output.out.encode()).select("itemsets", "count").rows())


@pytest.fixture(autouse=True)
def sales_files(run_command):
    Path("sales.csv").write_text("invoice,day,product\nB,1,tv\nA,2,gum\n")
    Path("sets.csv").write_text("tv\ngum\n")


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.txt"])
def test_streamed_itemsets_round_trip_through_count(run_command, name, monkeypatch):
    monkeypatch.setattr(batches, "_STREAM_CHUNK_ITEMS", 64)
    sets = tw.mine(tw.read(EXAMPLE_PATH), min_count=120)
    assert (
        f"{len(sets):,} itemsets"
        in run_command("mine", EXAMPLE_PATH, "--min-count", 120, "-o", name).err
    )
    table = pl.read_csv(run_command("count", EXAMPLE_PATH, name).out.encode())
    counted = [(tuple(text.split(", ")), count) for _, text, count, *_ in table.rows()]
    assert sorted(counted) == sorted(sets)


@pytest.mark.parametrize(
    "content",
    [
        'Sets of May\n\ncount,itemsets\n9,"a, b"\n,\n',
        '"Support"; "Itemsets" \r\n"0,5"; "a, b"\r\n',
        'sep=,\nsupport,itemsets\n1,"a,b"\nsupport,itemsets\n',
    ],
)
def test_itemsets_from_a_spreadsheet(run_command, content):
    Path("sets.csv").write_text(content)
    table = pl.read_csv(run_command("count", "data.csv", "sets.csv").out.encode())
    assert table[:, :3].rows() == [(0.75, "a, b", 3)]


def test_special_labels_round_trip_through_count(run_command):
    Path("odd.csv").write_text('=x,"two\nlines"\n=x\n=x,"a,b",-y\n')
    run_command("mine", "odd.csv", "--min-count", 1, "--threads", 1, "-o", "o.csv")
    assert run_command("count", "odd.csv", "o.csv").out == Path("o.csv").read_text()
    run_command("rules", "odd.csv", "--min-count", 1, "-o", "r.csv")
    assert "contains rules" in run_command("count", "odd.csv", "r.csv", status=2).err


@pytest.mark.parametrize(
    "content",
    [
        "A,1\nB,9\n",
        "invoice,pence\r\nA,1\r\nB,9\r\n",
        'Sales, in May\n\ninvoice;pence;\n"A";1;\nB; 9.0;\n;;\n',
        "A\t1\nB\t9\nC, filtered\t5",
        pd.Series({"A": 1, "B": 9}).to_csv(),
        'pence\n"9",\n1,\n',
    ],
)
def test_weights_file_formats(run_command, content):
    Path("w.csv").write_text(content)
    mined = run_command("mine", *PAIRS, "--min-count", 1, "--weights", "w.csv", "-o", "-")
    counted = run_command("count", *PAIRS, "sets.csv", "--weights", "w.csv")
    assert get_counts(mined) == get_counts(counted) == {"tv": 9, "gum": 1}
    for output in mined, counted:
        table = pl.read_csv(output.out.encode())
        assert table.select("row_count", "expected").rows() == [(1, 1.0)] * 2


def test_weights_of_rows_named_by_two_columns(run_command):
    Path("w.csv").write_text("invoice,day,pence\nA,2,1\nB,1,9\n")
    output = run_command("count", *PAIRS, "--row", "day", "sets.csv", "--weights", "w.csv")
    assert get_counts(output) == {"tv": 9, "gum": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A,1\nB,9\nA,2\n", "repeats the row label 'A'"),
        ("A,1\n", "no value for 1 row: 'B'"),
        ("A,1\nC,many\nB,9\n", "not 'C', 'many'"),
        ("", "has none"),
    ],
)
def test_invalid_weights_file(run_command, content, message):
    Path("w.csv").write_text(content)
    assert message in run_command("mine", *PAIRS, "--top", 1, "--weights", "w.csv", status=2).err


@pytest.mark.parametrize("name", ["sets.csv", "sets.txt", "sets.dat", "sets"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [("Jam (11)\nJam (12)\n", [2, 1]), ("Tea,Jam (11)\nTea,Jam (12)\n", [1, 0])],
)
def test_a_label_that_ends_like_a_fimi_count(run_command, name, content, expected):
    Path("jam.csv").write_text("Tea,Jam (11)\nJam (11),Jam (12)\nTea\n")
    Path(name).write_text(content)
    output = run_command("count", "jam.csv", name, "--layout", "baskets")
    assert list(get_counts(output).values()) == expected


def test_record_that_is_valid_as_fimi_and_as_csv(run_command):
    Path("jam.csv").write_text("Jam,Jam (11)\nJam,Tea\n")
    arguments = "count", "jam.csv", "--layout", "baskets"
    for name in "sets.txt", "sets.csv":
        Path(name).write_text("Jam (11)\n")
    assert "in a .csv file" in run_command(*arguments, "sets.txt", status=2).err
    assert get_counts(run_command(*arguments, "sets.csv")) == {"Jam (11)": 1}
    Path("sets.txt").write_text("Jam (2)\nJam Tea (1)\n")
    assert get_counts(run_command(*arguments, "sets.txt")) == {"Jam": 2, "Jam, Tea": 1}


def test_a_csv_file_is_never_fimi_text(run_command):
    Path("sets.csv").write_text("tv (11)\n")
    assert get_counts(run_command("count", *PAIRS, "sets.csv")) == {"tv (11)": 0}
    Path("sets.csv").write_text("tv gum\n")
    assert "with commas" in run_command("count", *PAIRS, "sets.csv", status=2).err


def test_the_command_names_tuple_items_by_their_text(run_command, monkeypatch):
    admin, other = ("Ledger", "admin"), ("Mail", "admin")
    data = tw.as_transactions([[admin, other], [admin], [other], [admin]])
    monkeypatch.setattr(ReadingOptions, "read_data", lambda self, file: data)
    expected = {"Ledger / admin": 3, "Mail / admin": 2, "Ledger / admin, Mail / admin": 1}
    for name in "o.csv", "o.parquet", "o.json", "o.xlsx":
        run_command("mine", "data.csv", "--min-count", 1, "-o", name)
        assert get_counts(run_command("count", "data.csv", name)) == expected
    Path("sets.txt").write_text("Ledger / admin\nMail / admin\n")
    assert list(get_counts(run_command("count", "data.csv", "sets.txt")).values()) == [3, 2]
    assert run_command("rows", "data.csv", "Mail / admin").out == "0\n2\n"
    output = run_command("mine", "data.csv", "--top", 9, "--without", "Mail / admin", "-o", "-")
    assert get_counts(output) == {"Ledger / admin": 3}


@pytest.mark.parametrize("name", ["o.json", "o.xlsx"])
def test_json_and_workbook_itemsets_round_trip_through_count(run_command, name, monkeypatch):
    monkeypatch.setattr(batches, "_STREAM_CHUNK_ITEMS", 16)
    run_command("mine", "data.csv", "--min-count", 1, "-o", name)
    run_command("count", "data.csv", name, "-o", "counts.json")
    records = json.loads(Path("counts.json").read_text())
    counts = sorted(f"{''.join(record['itemsets'])}:{record['count']}" for record in records)
    assert counts == ["a:3", "ab:3", "abc:2", "ac:2", "b:3", "bc:2", "c:2", "d:1"]
    run_command("mine", "data.csv", "--min-count", 9, "-o", name)
    assert list(csv.DictReader(run_command("count", "data.csv", name).out.splitlines())) == []
    run_command("rules", "data.csv", "--min-count", 1, "-o", name)
    assert "contains rules" in run_command("count", "data.csv", name, status=2).err
    Path(name).write_text('{"format": "other"}')
    cause = "not a workbook" if name == "o.xlsx" else "that mine -o wrote"
    assert cause in run_command("count", "data.csv", name, status=2).err


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.json", "o.xlsx"])
def test_special_labels_round_trip_through_itemset_files(tmp_path, name):
    tw.mine([ODD_LABELS], min_count=1, max_length=2).save(tmp_path / name)
    assert set(read_itemsets(tmp_path / name).item_labels) == set(ODD_LABELS)

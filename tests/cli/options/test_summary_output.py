from pathlib import Path

import openpyxl

import tilework as tw
from tests.cli.constants import HYPER_FLAGS
from tilework.io.writers import excel


def test_summary_is_saved_to_several_outputs(run_command):
    outputs = "-o s.json -o s.csv -o s.xlsx"
    err = run_command("summarize", "data.csv", *HYPER_FLAGS, *outputs.split()).err
    assert "Wrote s.row_tile.csv and s.tile_item.csv." in err
    records = [
        (i, item, tile.name) for i, tile in enumerate(tw.load("s.json")) for item in tile.items
    ]
    records.insert(0, ("tile", "item", "tile_name"))
    assert list(openpyxl.load_workbook("s.xlsx")["tile_item"].values) == records
    run_command("show", "s.json", "-o", "again.csv")
    lines = Path("again.tile_item.csv").read_text().splitlines()
    assert lines == [",".join(map(str, record)) for record in records]
    assert Path("again.row_tile.csv").read_text() == Path("s.row_tile.csv").read_text()


def test_a_derived_name_never_replaces_the_input(run_command):
    source = Path("data.csv").rename("s.tile_item.csv")
    assert "overwrite the input" in run_command("summarize", source, "-o", "s.csv", status=2).err
    assert list(Path().iterdir()) == [source]


def test_tables_that_exceed_the_sheet_limit(run_command, monkeypatch):
    monkeypatch.setattr(excel, "MAX_RECORD_COUNT", 3)
    outputs = "-o", "s.xlsx", "-o", "s.json"
    assert "at most 3 lines" in run_command("summarize", "data.csv", *outputs, status=2).err
    assert not Path("s.json").exists()  # Four rows need four records in any summary.
    monkeypatch.setattr(excel, "MAX_RECORD_COUNT", 4)
    run_command("summarize", "data.csv", "--method", "hyper", "--min-count", 9, *outputs, status=2)
    run_command("mine", "data.csv", "--min-count", 1, "-o", "s.xlsx", status=2)
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "s.json"]

"""An export has all the tables that rebuild its data, and no table of an earlier export."""

import math
from pathlib import Path

import pytest

import tilework as tw
from tests import naive
from tests.examples import generate_baskets
from tests.io.writers.output_files import read_named_table
from tilework.cli import main
from tilework.tiling.model import measured_tiling

ROWS = [[f"p{item}" for item in row] for row in generate_baskets(0, 30, 8, 0.5)]


def read_cells(path, name):
    if path.suffix != ".xlsx" and not path.with_suffix(f".{name}{path.suffix}").exists():
        return set()
    return {(int(record["row"]), record["item"]) for record in read_named_table(path, name)}


def read_tile_cells(path):
    tile_items = read_named_table(path, "tile_item")
    return {
        (int(row_tile["row"]), tile_item["item"])
        for row_tile in read_named_table(path, "row_tile")
        for tile_item in tile_items
        if row_tile["tile"] == tile_item["tile"]
    }


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture(scope="module")
def summaries():
    """Summaries, keyed by the names of their nonempty error tables."""
    budgets = {("missed", "extra"): 0.1, ("missed",): 0, ("extra",): math.inf}
    return {
        names: tw.summarize(ROWS, max_tiles=2, max_false_positives=budget, effort=0.1)
        for names, budget in budgets.items()
    } | {(): tw.hyper(ROWS)}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_each_export_replaces_the_previous_export(tmp_path, summaries, suffix):
    path = tmp_path / f"roles{suffix}"
    summaries[()].assign([["unknown"]]).save(path)
    for names, summary in summaries.items():
        expected = [tmp_path / f"roles.{n}{suffix}" for n in ("row_tile", "tile_item", *names)]
        assert summary.save(path) == expected
        assert sorted(tmp_path.iterdir()) == sorted(expected)
        cells = read_tile_cells(path)
        assert read_cells(path, "missed") == naive.get_nonzeros(ROWS) - cells
        assert read_cells(path, "extra") == cells - naive.get_nonzeros(ROWS)


def test_a_failed_export_changes_no_file(tmp_path, summaries, monkeypatch):
    summaries["missed", "extra"].save(tmp_path / "roles.csv")
    before, replace = read_directory(tmp_path), Path.replace

    def replace_unless_locked(source, target):
        if target.name == "roles.extra.csv":
            raise PermissionError("the file is open in another program")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(tw.InputError, match="another program"):
        summaries[()].save(tmp_path / "roles.csv")
    assert read_directory(tmp_path) == before


def test_too_many_false_positives_leave_only_the_saved_summary(tmp_path, summaries, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(measured_tiling, "MAX_RESULTS", 1)
    summaries["extra",].save("old.json")
    assert main(["show", "old.json", "-o", "new.csv", "-o", "new.json"]) == 2
    assert read_directory(tmp_path).keys() == {"old.json", "new.json"}


def test_the_input_is_never_removed_as_stale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("roles.extra.csv").write_text("a,b\na,b\nc\n")
    assert main(["summarize", "roles.extra.csv", "--layout", "baskets", "-o", "roles.csv"]) == 2
    assert read_directory(tmp_path) == {"roles.extra.csv": b"a,b\na,b\nc\n"}


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_an_assignment_lists_its_false_positives(tmp_path, summaries, suffix):
    summary, path = summaries["missed", "extra"], tmp_path / f"assigned{suffix}"
    summary.save(path)
    absent_item = summary[0].items[0]  # The new rows have no column for it, but can gain it.
    new_rows = [[*(item for item in row if item != absent_item), "new"] for row in ROWS]
    for budget in math.inf, "auto", 0:
        assignment = summary.assign(new_rows, max_false_positives=budget)
        written = assignment.save(path)
        assert sorted(written) == sorted(tmp_path.iterdir())
        cells = read_tile_cells(path)
        expected = cells - naive.get_nonzeros(new_rows)
        assert budget != math.inf or absent_item in {item for _, item in expected}
        assert set(assignment.extra()) == read_cells(path, "extra") == expected
        assert len(assignment.to_polars("extra")) == assignment.false_positives == len(expected)
        assert read_cells(path, "uncovered") == naive.get_nonzeros(new_rows) - cells

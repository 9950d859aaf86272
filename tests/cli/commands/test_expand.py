from pathlib import Path

import pytest

import tilework as tw
from tests.cli.constants import HYPER_FLAGS


@pytest.mark.parametrize("name", ["back.csv", "back.dat"])
def test_expand_restores_the_data(run_command, name):
    run_command("summarize", "data.csv", *HYPER_FLAGS, "--max-tiles", 1, "-o", "s.json")
    assert run_command("expand", "s.json").out == Path("data.csv").read_text()
    run_command("expand", "s.json", "-o", name)
    assert "Verified" in run_command("verify", "s.json", name).out


def test_expand_quotes_labels_and_escapes_formulas(run_command):
    tw.hyper([["a,b", 'say "hi"', "two\nlines", "=1+1", "-5"]]).save("s.json")
    run_command("expand", "s.json", "-o", "back.csv")
    assert set(tw.read("back.csv").item_labels) == {"a,b", 'say "hi"', "two\nlines", "=1+1", "-5"}
    assert "'=1+1" in Path("back.csv").read_text()
    assert "Verified" in run_command("verify", "s.json", "back.csv").out
    assert "has a space" in run_command("expand", "s.json", "-o", "back.dat", status=2).err


@pytest.mark.parametrize("name", ["back.csv", "back.dat"])
def test_expand_keeps_row_names_and_empty_rows(run_command, name):
    Path("m.csv").write_text("user,+44,#c,unused\nann lee,1,0,0\nbo,0,0,0\n=cy,1,1,0\n")
    run_command("summarize", "m.csv", "-o", "s.json")
    run_command("expand", "s.json", "-o", name)
    data = tw.read(name)
    assert (data.row_labels, data.shape, data.n_ones) == (("ann lee", "bo", "=cy"), (3, 3), 3)
    assert "Verified" in run_command("verify", "s.json", name).out
    Path(name).write_text(Path(name).read_text().replace("bo\n", ""))
    assert "DIFFERS" in run_command("verify", "s.json", name, status=1).out


def test_expand_overwrites_only_with_the_flag(run_command):
    run_command("summarize", "data.csv", "-o", "s.json")
    Path("old.csv").write_text("original")
    assert "--overwrite" in run_command("expand", "s.json", "-o", "old.csv", status=2).err
    assert Path("old.csv").read_text() == "original"
    run_command("expand", "s.json", "-o", "old.csv", "--overwrite")
    assert Path("old.csv").read_text() == Path("data.csv").read_text()


def test_expand_reports_the_unknown_cells_that_it_omits(run_command):
    tw.hyper(tw.as_transactions([[1, 0, "?"], [1, "?", 1]], unknown="?")).save("s.json")
    assert "2 unknown cells will read back as absent" in run_command("expand", "s.json").err
    assert "2 rows × 3 items, 3 ones.\n" in run_command("expand", "s.json", "-o", "back.csv").err

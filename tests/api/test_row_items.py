import csv
import math

import openpyxl
import pytest
from hypothesis import given, settings

import tilework as tw
from tests import naive
from tests.examples import parse_baskets, small_baskets
from tilework.io.writers import excel


@settings(max_examples=40)
@given(rows=small_baskets(9, 7))
def test_the_errors_are_listed(rows):
    summary = tw.summarize(rows, max_tiles=2, max_false_positives=0.2, effort=0.05)
    cells, nonzeros = naive.get_cells(naive.get_tiles(summary)), naive.get_nonzeros(rows)
    for errors, expected in (
        (summary.missed(), nonzeros - cells),
        (summary.extra(), cells - nonzeros),
    ):
        assert sorted(errors) == sorted(expected)
        assert len(errors) == len(expected)
        records = [(row, row, item) for row, item in errors]
        assert errors.to_polars().rows() == summary.to_polars(errors.name).rows() == records
        assert list(errors.to_pandas().itertuples(index=False, name=None)) == records


def test_a_table_prints_and_is_saved_as_one_file(tmp_path):
    missed = tw.summarize(parse_baskets("ab ab cdefghijklmn"), max_tiles=1, effort=0.05).missed()
    lines = repr(missed).splitlines()
    assert (lines[0], lines[-1]) == ("12 missed ones in 1 row", "and 2 more")
    assert missed.save(tmp_path / "m.csv") == [tmp_path / "m.csv"]
    with (tmp_path / "m.csv").open() as file:
        assert [record["item"] for record in csv.DictReader(file)] == list("cdefghijklmn")
    with pytest.raises(ValueError, match="read-only"):
        missed.matrix.indices[0] = 0


def test_too_many_false_positives_are_rejected_except_in_a_workbook(tmp_path, monkeypatch, caplog):
    rows = [[item] for item in range(7100)]
    summary = tw.summarize(rows, max_tiles=1, max_false_positives=math.inf, effort=0.001)
    with pytest.raises(tw.InputError, match="50,402,900 false positives") as error:
        summary.extra()
    assert error.value.parameter == "max_false_positives"
    monkeypatch.setattr(excel, "MAX_RECORD_COUNT", 7100)
    summary.save(tmp_path / "s.xlsx")
    header, (note,) = openpyxl.load_workbook(tmp_path / "s.xlsx")["extra"].values
    assert header == ("note",)
    assert "50,402,900 lines" in note
    assert note in caplog.text

"""One workbook hands a review over."""

import pandas as pd

import tilework as tw
from tests import staff


def test_the_overview_agrees_with_the_sheets(tmp_path):
    data, old = staff.read_grants(staff.NEXT_GRANTS), staff.discover_roles()
    people = pd.read_csv(staff.NEXT_PEOPLE)
    people.loc[len(people)] = "hire", "sales", "staff", "no"
    new = tw.discover_tiles(data, previous=old, common_support=0.9).with_attributes(people)
    new.save(tmp_path / "s.xlsx")
    sheets = pd.read_excel(tmp_path / "s.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets) == [
        *("overview", "tiles", "row_tile", "tile_item", "missed", "extra", "outliers", "lacking"),
        *("suggestions", "changed_rows", "changed_tiles", "changed_exceptions"),
    ]
    overview = sheets["overview"].groupby("topic").statement.agg(" ".join)
    missed, extra = sheets["missed"], sheets["extra"]
    assert f"give {data.n_ones - len(missed):,} of the {data.n_ones:,} pairs" in overview["Covers"]
    assert (
        f"{len(extra)} pairs that the data lacks, to {extra.row.nunique()} rows"
        in overview["Grants"]
    )
    assert f"{len(missed)} pairs, of {missed.row.nunique()} rows" in overview["Leaves out"]
    assert "12 joined, 12 left" in overview["Since the previous summary"]
    assert all(f"Sheet {name}" in overview for name in list(sheets)[1:])
    assert sheets["outliers"].reason.tolist() == [record.reason for record in new.find_outliers()]
    assert sheets["tiles"].condition[0] == "department=engineering"
    assert set(sheets["suggestions"].row_name) == {"hire"}


def test_an_exact_summary_with_a_hierarchy(tmp_path):
    summary = tw.Summary.from_tables([["a"], ["a", "b"]], {"junior": ["a"], "senior": ["a", "b"]})
    summary.save(tmp_path / "s.xlsx")
    sheets = pd.read_excel(tmp_path / "s.xlsx", sheet_name=None, engine="openpyxl")
    assert sheets["hierarchy"].to_numpy().tolist() == [[1, 0, "senior", "junior"]]
    assert ["Leaves out", "Nothing."] in sheets["overview"].to_numpy().tolist()

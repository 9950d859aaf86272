"""`Summary.from_tables` takes existing tiles in each form, and reads an edited workbook back."""

import openpyxl
import pandas as pd
import polars as pl
import pytest

import tilework as tw
from tests import staff

DATA = {"ann": ["a", "b", "c"], "bob": ["a", "b"], "cy": ["c", "d"], "di": ["c"]}
ROLES = {"AB": {"a", "b"}, "CD": {"c", "d"}}
RECORDS = [("AB", "a"), ("AB", "b"), ("CD", "c"), ("CD", "d")]


def get_rows(summary):
    return {tile.name: set(tile.rows) for tile in summary}


@pytest.mark.parametrize(
    "tiles",
    [
        ROLES,
        pd.DataFrame(RECORDS, columns=["tile", "item"]),
        pl.DataFrame(RECORDS, ["profile", "right"], orient="row"),
        pd.DataFrame(RECORDS, columns=["Role", "Permission"])[["Permission", "Role"]],
        "Role;Item;Note\nAB;a;x\n\nab;b;\nCD;c;\nCD;d;\n",
        "Permission,Role Name,Remarks\na,AB,x\nb,AB,y\nc,CD,z\nd,CD,\n",
        "role,a,b,c,d\nAB,1,1,0,0\nCD,0,0,1,1\n",
        "role,p1,p2\nAB,a,b\nCD,c,d\n",
    ],
)
def test_rows_take_the_tiles_that_they_contain(tiles, tmp_path):
    if isinstance(tiles, str):
        (tmp_path / "roles.csv").write_text(tiles)
        tiles = tmp_path / "roles.csv"
    summary = tw.Summary.from_tables(DATA, tiles)
    assert staff.get_roles(summary) == ROLES
    assert get_rows(summary) == {"AB": {"ann", "bob"}, "CD": {"cy"}}
    assert (summary.cost, summary.covered, summary.false_positives) == (7, 6, 0)


@pytest.mark.parametrize(
    "rows",
    [
        {"di": ["CD"], "zoe": "CD"},
        pd.DataFrame({"user": ["di", "zoe"], "role": ["cd", "CD"]}),
    ],
)
def test_given_rows_are_scored(rows, caplog, tmp_path):
    tw.Summary.from_tables(DATA, ROLES, rows).save(tmp_path / "s.json")
    summary = tw.load(tmp_path / "s.json")
    assert get_rows(summary) == {"AB": set(), "CD": {"di"}}
    assert list(summary.extra()) == [("di", "d")]
    assert "Skipped 1 row of row_tile that the data lacks: zoe" in caplog.text


@pytest.mark.parametrize(
    "data",
    [
        tw.as_transactions([[1, 2], [1, 2], [2, 3]]),
        tw.Transactions(
            tw.as_transactions(DATA).matrix,
            ["x", "x", "=y", "x"],
            ["-a", "b, c", "007", ("p", "q")],
        ),
    ],
)
def test_exports_read_back(data, tmp_path):
    summary = tw.summarize(data, effort=0.1)
    for suffix in "xlsx", "csv", "parquet":
        paths = summary.save(tmp_path / f"s.{suffix}")
        loaded = tw.Summary.from_tables(data, *paths[::-1])
        assert (loaded.tile_names, list(loaded)) == (summary.tile_names, list(summary))
    assert list(
        tw.Summary.from_tables(data, *map(summary.to_pandas, ["tile_item", "row_tile"]))
    ) == list(summary)


def edit_workbook(path, cells=(), appended=(), deleted=()):
    """Each cell is (sheet, the record's index, column, value)."""
    tw.Summary.from_tables(DATA, ROLES).save(path)
    workbook = openpyxl.load_workbook(path)
    for name, index, column, value in cells:
        header = [cell.value for cell in workbook[name][1]]
        workbook[name].cell(index + 2, header.index(column) + 1, value)
    for name, record in appended:
        workbook[name].append(record)
    for name, index in deleted:
        workbook[name].delete_rows(index + 2)
    workbook.save(path)
    return tw.Summary.from_tables(DATA, path)


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"cells": [("tiles", 0, "name", "New")]}, {"New": "ab", "CD": "cd"}),
        (
            {"cells": [("tile_item", line, "tile_name", "New") for line in (0, 1)]},
            {"New": "ab", "CD": "cd"},
        ),
        (
            {"cells": [("tiles", 0, "name", "CD"), ("tiles", 1, "name", "AB")]},
            {"CD": "ab", "AB": "cd"},
        ),
        (
            {"cells": [("tiles", 1, "name", "New"), ("row_tile", 2, "tile_name", "New")]},
            {"AB": "ab", "New": "cd"},
        ),
        (
            {"cells": [("tiles", 0, "items", "a"), ("tiles", 0, "n_items", "one")]},
            {"AB": "a", "CD": "cd"},
        ),
        ({"cells": [("tile_item", 1, "item", "c")]}, {"AB": "ac", "CD": "cd"}),
        ({"cells": [("tiles", 0, "items", "a, b,d")]}, {"AB": "abd", "CD": "cd"}),
        (
            {"appended": [("tile_item", [None, "d", "ab"]), ("tile_item", [1, "a"])]},
            {"AB": "abd", "CD": "acd"},
        ),
        ({"appended": [("tile_item", [None, "d", "D"])]}, {"AB": "ab", "CD": "cd", "D": "d"}),
        ({"deleted": [("tile_item", 3), ("tile_item", 2), ("tile_item", 1)]}, {"AB": "a"}),
    ],
)
def test_an_edited_workbook_reads_back(edits, expected, tmp_path):
    summary = edit_workbook(tmp_path / "s.xlsx", **edits)
    assert staff.get_roles(summary) == {name: set(items) for name, items in expected.items()}
    assert summary[0].rows == ("ann", "bob")


def test_a_row_is_added_by_names_alone(tmp_path):
    summary = edit_workbook(tmp_path / "s.xlsx", appended=[("row_tile", [None, "di", None, "CD"])])
    assert summary[1].rows == ("cy", "di")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"cells": [("tiles", 0, "name", "CD")]}, "two tiles have the name 'CD'"),
        (
            {
                "cells": [
                    ("tiles", 0, "name", "X"),
                    ("row_tile", 0, "tile_name", "Y"),
                    ("row_tile", 1, "tile_name", "Y"),
                ]
            },
            "several names: X, Y",
        ),
        ({"cells": [("row_tile", 0, "tile_name", "CD")]}, "several names for tile 0"),
        (
            {"cells": [("tiles", 0, "items", "d")], "deleted": [("tile_item", 0)]},
            "edit only one of the two",
        ),
        (
            {"cells": [("tiles", 0, "items", "d"), ("tile_item", 0, "item", "c")]},
            "only one of the two",
        ),
        (
            {"cells": [("tiles", 0, "items", "d"), ("tiles", 0, "checksum", "x")]},
            "only one of the two",
        ),
        ({"cells": [("tiles", 0, "items", " ")]}, "only its lines in tile_item"),
        ({"cells": [("row_tile", 2, "tile_name", "AB")]}, "two tiles have the name 'AB'"),
        ({"appended": [("tile_item", [1, "a", "New"])]}, "several names for tile 1: CD, New"),
        ({"appended": [("tile_item", [None, "d"])]}, "'d' with no tile"),
    ],
)
def test_an_ambiguous_edit_is_refused(edits, message, tmp_path):
    with pytest.raises(tw.InputError, match=message):
        edit_workbook(tmp_path / "s.xlsx", **edits)


@pytest.mark.parametrize(
    ("tiles", "rows", "message"),
    [
        ({"A": ["x", "y"]}, None, "items that the data lacks: 'x', 'y'"),
        ({"A": []}, None, "no item for the tile 'A'"),
        (ROLES, {"ann": ["XY"]}, "lacks these tiles of row_tile: XY"),
        (ROLES, {"zoe": ["AB"]}, "names no row of the data"),
        (pd.DataFrame({"x": [1], "y": [2], "z": [3]}), None, "name two of them tile and item"),
    ],
)
def test_errors(tiles, rows, message):
    with pytest.raises(tw.InputError, match=message):
        tw.Summary.from_tables(DATA, tiles, rows)


def test_an_item_that_no_row_has_is_a_false_positive(caplog):
    summary = tw.Summary.from_tables(DATA, {"101": ["a", "b", "pager"]}, {"bob": "101"})
    assert (summary.tile_names, list(summary.extra())) == (("101",), [("bob", "pager")])
    assert "No row has these items of tiles" in caplog.text


@pytest.mark.parametrize(("count", "is_read"), [(3, True), (200, False)])
def test_the_cell_of_items_may_have_commas_but_no_abbreviation(count, is_read, tmp_path):
    labels = [f"CN={number},OU=x" for number in range(count)]
    tw.Summary.from_tables([labels], [labels]).save(path := tmp_path / "s.xlsx")
    workbook = openpyxl.load_workbook(path)
    cell = list(workbook["tiles"].rows)[1][-2]
    cell.value = cell.value.partition(", ")[2]
    workbook.save(path)
    if is_read:
        assert tw.Summary.from_tables([labels], path)[0].items == tuple(labels[1:])
    else:
        with pytest.raises(tw.InputError, match="only its lines in tile_item"):
            tw.Summary.from_tables([labels], path)

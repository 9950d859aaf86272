"""The `unknown` option, compared with the cells that were written."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from scipy import io as scipy_io
from scipy import sparse

import tilework as tw
from tests import shared

# The first row and the second item are entirely unknown.
CELLS = ["????", "1?01", "0?1?", "??00", "1?11", "0?00"]
ITEMS, ROWS = list("abcd"), [f"s{index}" for index in range(6)]


def get_cells(data):
    """A string of 0, 1 and ? for each row."""
    codes = data.matrix.toarray() + 2 * data.unknown_matrix.toarray()
    return ["".join("01?"[code] for code in row) for row in codes]


def build_records(mark, cells=CELLS, zero=0, one=1):
    return [[{"0": zero, "1": one, "?": mark}[cell] for cell in row] for row in cells]


def format_csv(records, separator=","):
    return "".join(separator.join(map(str, record)) + "\n" for record in records)


def build_frame(mark):
    return pd.DataFrame(build_records(mark), pd.Index(ROWS, name="sample"), ITEMS)


@pytest.mark.parametrize("mark", ["?", "NA", "ND", "not tested", "#N/A", "-1", "9", "2", ""])
@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("has_row_names", [True, False])
@pytest.mark.parametrize("layout", [None, "matrix"])
def test_the_mark_misleads_no_inference(read_data, mark, has_header, has_row_names, layout):
    frame = build_frame(mark)
    content = frame.to_csv(header=has_header, index=has_row_names)
    data = read_data(content, unknown=mark, layout=layout)
    assert get_cells(data) == CELLS
    assert list(data.item_labels) == ITEMS or not has_header
    assert list(data.row_labels) == (ROWS if has_row_names else list(range(6)))


@pytest.mark.parametrize("mark", ["-", "9", ""])
@pytest.mark.parametrize(
    "cells", [["0???", "?1??", "?1?1"], ["0011", "????", "???1"], ["01", "?1"]]
)
def test_a_first_record_above_unknown_cells_is_data(read_data, mark, cells):
    assert get_cells(read_data(format_csv(build_records(mark, cells)), unknown=mark)) == cells


@pytest.mark.property
@given(
    cells=st.integers(3, 7).flatmap(
        lambda width: st.lists(st.text("01?", min_size=width, max_size=width), min_size=4)
    ),
    mark=st.sampled_from(["?", "ND", "-1", "9", ""]),
    has_header=st.booleans(),
)
def test_random_matrices_are_read_exactly_or_refused(tmp_path_factory, cells, mark, has_header):
    path = tmp_path_factory.mktemp("unknown") / "data.csv"
    header = [list("abcdefg"[: len(cells[0])])] * has_header
    path.write_text(format_csv(header + build_records(mark, cells)))
    try:
        outcome = get_cells(tw.read(path, unknown=mark))
    except tw.InputError as error:
        outcome = error.parameter
    assert outcome in (cells, "header")


@pytest.mark.parametrize("separator", [" ", "\t", ";"])
@pytest.mark.parametrize("name", ["data.txt", "data.dat"])
def test_separators(read_data, separator, name):
    assert get_cells(read_data(format_csv(build_records(-1), separator), name, unknown=-1)) == CELLS


@pytest.mark.parametrize("mark", ["NA", "#N/A", None])
def test_workbooks(tmp_path, mark):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ITEMS)
        for (row, column), value in np.ndenumerate(np.array(build_records(mark), object)):
            if value == "#N/A":
                sheet.write_formula(row + 1, column, "=NA()", None, value)
            else:
                sheet.write(row + 1, column, value)
    assert get_cells(tw.read(tmp_path / "data.xlsx", unknown=[mark])) == CELLS


@pytest.mark.parametrize(("mark", "option"), [(None, ""), (np.nan, np.nan), (-1, "-1.0")])
def test_parquet_and_json(tmp_path, mark, option):
    frame = build_frame(mark)
    frame.to_parquet(tmp_path / "data.parquet")
    frame.reset_index().to_json(tmp_path / "records.json", orient="records")
    frame.to_json(tmp_path / "arrays.json", orient="values")
    frame.to_json(tmp_path / "amounts.json", orient="index")
    for name in "data.parquet", "records.json", "arrays.json", "amounts.json":
        layout = "matrix" if name == "amounts.json" else None
        assert get_cells(tw.read(tmp_path / name, unknown=option, layout=layout)) == CELLS, name


def test_matrix_market_and_burmeister(read_data, tmp_path):
    scipy_io.mmwrite(tmp_path / "data.mtx", sparse.coo_array(build_records(-1)))
    assert get_cells(tw.read(tmp_path / "data.mtx", unknown=-1)) == CELLS
    lines = format_csv(build_records("?", zero=".", one="X"), "")
    context = "\n".join(["B", "", "6", "4", "", *ROWS, *ITEMS, lines])
    assert get_cells(read_data(context, "data.cxt", unknown="?")) == CELLS
    with pytest.raises(tw.InputError, match=r"`unknown='\?'`"):
        read_data(context, "data.cxt")


def test_arff(read_data):
    header = "@relation r\n@attribute a {x,y}\n@attribute b numeric\n@data\n"
    data = read_data(header + "x,1\n?,0\ny,?\n", "data.arff", unknown="?")
    assert (data.item_labels, get_cells(data)) == (("a=x", "a=y", "b"), ["101", "??0", "01?"])
    assert data.reading.options["unknown"] == ("?",)
    header = "@relation r\n@attribute a numeric\n@attribute b numeric\n@data\n"
    assert get_cells(read_data(header + "{0 ?}\n{1 2}\n", "data.arff", unknown="?")) == ["?0", "01"]


@pytest.mark.parametrize(
    ("data", "unknown"),
    [
        (np.array(build_records(-1)), -1),
        (np.array(build_records(255), np.uint8), [-1, 255]),
        (np.array(build_records(np.nan)), np.nan),
        (np.array(build_records(-999.9), np.float32), -999.9),
        (np.array(build_records("?")), "?"),
        (np.ma.masked_equal(build_records(7), 7), None),
        (np.ma.masked_equal(build_records(-7), -7), None),
        (np.ma.masked_invalid(build_records(np.nan)), None),
        (np.ma.masked_equal(np.array(build_records("x")), "x"), None),
        (sparse.csr_array(build_records(-1)), -1),
        (sparse.coo_array(np.array(build_records(2), np.uint8)), 2),
        (sparse.csc_array(np.array(build_records(0.7), np.float32)), 0.7),
        (sparse.csr_array(build_records(np.nan)), ""),
        (build_records(None), [None]),
        (build_records("?"), "?"),
        (build_frame("n/a"), "N/A"),
        (build_frame(None).astype("boolean"), pd.NA),
        (build_frame(np.nan).astype(pd.SparseDtype(float, 0)), np.nan),
        (build_frame(np.nan).astype(pd.SparseDtype(float)), np.nan),
        (pl.DataFrame(build_records(None), ITEMS, orient="row"), [None]),
        (build_frame("?").to_dict("index"), "?"),
        (build_frame("?").to_dict("records"), "?"),
    ],
)
def test_objects(data, unknown):
    assert get_cells(tw.as_transactions(data, unknown=unknown)) == CELLS


def test_a_mask_is_distinct_from_nan_and_adds_to_the_option():
    array = np.ma.array([[1, np.nan, 5], [9, 1, 0]], mask=[[0, 0, 1], [0, 0, 0]])
    for options in {}, {"row": False}:  # The second reads the array as a table.
        data = tw.as_transactions(array, layout="matrix", unknown=9, **options)
        assert get_cells(data) == ["10?", "?10"]
    records = np.ma.array([("x", 2), ("y", 3)], "U1, i4", mask=[(0, 1), (0, 0)])
    assert get_cells(tw.as_transactions(records, layout="categories")) == ["10?", "011"]


def test_the_option_combines_with_the_other_rules_for_cells(read_data):
    content = "id,a,b,c\np,MUT,na,WT\nq,-,MUT,\n"
    assert get_cells(read_data(content, present="MUT", unknown="NA")) == ["1?0", "010"]
    data = read_data(content, present="MUT", unknown=["NA", ""], missing="-")
    assert get_cells(data) == ["1?0", "01?"]
    assert get_cells(read_data("a,b\n5,99\n3,4\n", min_value=4, unknown=99)) == ["1?", "01"]
    assert get_cells(read_data("a,b\nx,?\n,x\n", layout="matrix", unknown="?")) == ["1?", "01"]


@pytest.mark.parametrize("content", ["a,b\nx,?\n?,x\n", "a,b,c\nhigh,?,?\nlow,high,?\n?,?,low\n"])
def test_unknown_cells_are_not_the_empty_cells_that_marks_need(read_data, content):
    with pytest.raises(tw.InputError, match="may or may not be a one"):
        read_data(content, layout="matrix", unknown="?", header=True, row=False)


@pytest.mark.parametrize("layout", [None, "categories"])
@pytest.mark.parametrize("options", [{}, {"row": "who"}])
@pytest.mark.parametrize(("mark", "prefix"), [("9", ""), ("s9", "s")])
def test_a_row_may_be_named_like_the_mark(read_data, layout, options, mark, prefix):
    names = [f"{prefix}{index}" for index in range(30)]
    cells = ["10?", "011", "?01"] * 10
    frame = pd.DataFrame(build_records(mark, cells), pd.Index(names, name="who"), list("abc"))
    data = read_data(frame.to_csv(), unknown=mark, layout=layout, **options)
    assert (list(data.row_labels), get_cells(data)) == (names, cells)


def test_a_blank_record_is_a_row_unless_rows_have_names(read_data, caplog):
    data = read_data("id,a,b\np,1,\n,,\nq,,\nr,0,1\n,,\n", unknown="")
    assert (data.row_labels, get_cells(data)) == (("p", "q", "r"), ["1?", "??", "01"])
    assert not caplog.text
    assert get_cells(read_data('a,b\n1,\n,\n\n"0",1\n', unknown="")) == ["1?", "??", "01"]
    assert "Kept 1 blank record" in caplog.text


@pytest.mark.parametrize("skipna", [True, False])
def test_totals_are_dropped_whether_or_not_they_skip_unknown_cells(read_data, skipna):
    cells = ["1?11", "1101", "0111", "111?", "1011"]
    frame = pd.DataFrame(build_records(np.nan, cells), list("pqrst"), ITEMS)
    frame["Total"] = frame.sum(axis=1, skipna=skipna)
    frame.loc["Total"] = frame.sum(skipna=skipna)
    assert get_cells(read_data(frame.to_csv(na_rep="NA"), unknown="NA")) == cells


def test_an_unknown_category_makes_all_items_of_its_column_unknown(read_data):
    content = "color,sick,tags\nred,true,x;y\n?,false,?\nblue,?,x;?\nred,true,\n"
    data = read_data(content, layout="categories", unknown="?", split={"tags": ";"}, header=True)
    assert data.item_labels == ("color=blue", "color=red", "sick", "tags=x", "tags=y")
    assert get_cells(data) == ["01111", "??0??", "10?1?", "01100"]


def test_items_that_differ_in_case_merge_their_unknown_cells():
    frame = pd.DataFrame(build_records(None, ["1?0", "0?1", "100", "?01"]), columns=list("aAb"))
    data = tw.as_transactions(frame, unknown="", ignore_case=True)
    assert (data.item_labels, get_cells(data)) == (("a", "b"), ["10", "?1", "10", "?1"])


@pytest.mark.parametrize(
    ("options", "rows", "items"),
    [
        ({"exclude": "a"}, range(6), "bcd"),
        ({"min_item_count": 2}, range(6), "acd"),
        ({"max_row_length": 2}, [0, 1, 2, 3, 5], "abcd"),
        ({"max_row_length": 1}, [0, 2, 3, 5], "bc"),
        ({"where": "sample != 's1'"}, [0, 2, 3, 4, 5], "abcd"),
        ({"where": "a = '?'"}, [0, 3], "b"),
        ({"where": "sample != 's0'", "exclude": "c", "max_row_length": 2}, range(1, 6), "abd"),
    ],
)
def test_filters_keep_the_cells_aligned(read_data, options, rows, items):
    data = read_data(build_frame("?").to_csv(), unknown="?", **options)
    assert (data.row_labels, data.item_labels) == (tuple(ROWS[i] for i in rows), tuple(items))
    expected = ["".join(CELLS[row][ITEMS.index(item)] for item in items) for row in rows]
    assert get_cells(data) == expected


def test_a_row_that_where_empties_has_no_cell(read_data):
    options = {"where": "sample != 's2'", "keep_empty_rows": True}
    data = read_data(build_frame("?").to_csv(), unknown="?", **options)
    assert get_cells(data) == [*CELLS[:2], "0000", *CELLS[3:]]


def test_the_saved_options_read_the_file_again(read_data, tmp_path):
    data = read_data(build_frame("").to_csv(), unknown=[np.nan, np.int64(9)])
    tw.hyper(data).save(tmp_path / "summary.json")
    options = tw.load(tmp_path / "summary.json").data.reading.options
    assert options == {"unknown": ("", 9)}
    assert get_cells(tw.read(tmp_path / "data.csv", **options)) == CELLS


def test_a_mark_that_the_parser_replaced_gets_a_notice(caplog):
    assert tw.as_transactions(build_frame(np.nan), unknown="NA").n_unknown == 0
    assert "`unknown` matches no cell" in caplog.text
    assert "`unknown=''`" in caplog.text


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ("a,b,c\nb\n?,c\n", "data.csv", {}, "does not apply to baskets"),
        ("1 2 3\n2 5\n7\n", "data.dat", {}, "does not apply to baskets"),
        ("a,b\nb,c\n", "data.csv", {"layout": "baskets"}, "does not apply to baskets"),
        ("r,i\n1,a\n", "data.csv", {"row": "r", "item": "i"}, "does not apply to pairs"),
        (json.dumps([["a"], ["b", "c"]]), "data.json", {}, "does not apply to baskets"),
        ("s\tna\tg\n", "data.gmt", {}, "does not apply to a GMT file"),
        ("a,b\n1,0\n", "data.csv", {"present": ["1", "?"]}, r"and `present` both name '\?'"),
        ("a,b\n1,0\n", "data.csv", {"missing": " ?"}, "and `missing` both name"),
    ],
)
def test_files_that_refuse_the_option(read_data, content, name, options, message):
    with pytest.raises(tw.InputError, match=f"`unknown` {message}"):
        read_data(content, name, unknown="?", **options)


@pytest.mark.parametrize(
    "data",
    [
        [["a"], ["b", "c"]],
        {"r": ["a"]},
        pl.Series([["a"], ["b"]]),
        nx.DiGraph([("r", "a")]),
        tw.as_transactions([["a"]]),
        sparse.eye_array(2),
    ],
)
def test_objects_that_refuse_the_option(data):
    with pytest.raises(tw.InputError) as error:
        tw.as_transactions(data, unknown=0)
    assert (error.value.parameter, error.value.value) == ("unknown", 0)


@pytest.mark.parametrize("options", [{}, {"layout": "matrix"}, {"min_value": 1}])
def test_the_error_for_a_mark_offers_both_options(read_data, options):
    with pytest.raises(tw.InputError, match=r"'NA'.* `missing` to skip it, or in `unknown`"):
        read_data(build_frame("NA").to_csv(), **options)


@shared.requires_data
def test_the_factorization_benchmarks():
    paths = sorted(shared.get_path("factorization").glob("*.csv"))
    assert paths
    for path in paths:
        assert get_cells(tw.read(path, unknown=["?"])) == path.read_text().replace(",", "").split()

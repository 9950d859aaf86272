"""Workbooks, Parquet, SPMF, ARFF, Matrix Market and Burmeister files."""

import datetime
import io
import uuid

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tilework as tw
from tests.naive import get_baskets

MATRIX_MARKET_HEADER = "%%MatrixMarket matrix coordinate real general\n"
ARFF_HEADER = (
    "% note\n@relation r\n@attribute 'a b' {x,y}\n@attribute n numeric\n@attribute t {0,1}\n@data\n"
)


def encode_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for name, records in sheets.items():
        sheet = workbook.create_sheet(name)
        for record in records:
            sheet.append(record)
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_excel(read_data):
    records = [["Sales"], [], ["No", "EAN"], [1, 4006381333931], [1.0, "007"], [], [2, 2.5]]
    data = read_data(encode_workbook(May=records), "a.xlsx", row="no", item="ean")
    assert data.row_labels == ("1", "2")
    assert get_baskets(data) == [{"4006381333931", "007"}, {"2.5"}]
    workbook = encode_workbook(
        grid=[["who", "a", "b"], ["ann", True, False]], lists=[["My list"], [], ["a", "b"], ["b"]]
    )
    assert get_baskets(read_data(workbook, "a.xlsx", sheet="GRID")) == [{"a"}]
    assert get_baskets(read_data(workbook, "a.xlsx", sheet=2)) == [{"a", "b"}, {"b"}]
    for options in {}, {"sheet": "other"}:
        with pytest.raises(tw.InputError, match=r"`sheet`.*grid, lists"):
            read_data(workbook, "a.xlsx", **options)
    with pytest.raises(tw.InputError, match="is empty"):
        read_data(encode_workbook(), "a.xlsx")


def test_parquet_labels_are_text(read_data):
    day = datetime.date(2024, 5, 1)
    frame = pl.DataFrame({"who": [7.0, None], "day": [day, day], "items": [[1, 2, None], [2]]})
    frame.write_parquet(buffer := io.BytesIO())
    data = read_data(buffer.getvalue(), "a.parquet", row=["who", "day"], item="items")
    assert (data.row_labels, data.item_labels) == ((("7", "2024-05-01"),), ("1", "2"))
    grid = pd.DataFrame({"a": [True, False], "b": [1, 1]}, index=[9, 4]).to_parquet()
    data = read_data(grid, "a.parquet")
    assert (data.row_labels, get_baskets(data)) == (("9", "4"), [{"a", "b"}, {"b"}])
    kinds = pd.DataFrame({"c": ["x", "y"]}, index=[3, 7]).to_parquet()
    assert read_data(kinds, "a.parquet", layout="categories").item_labels == ("c=x", "c=y")
    with pytest.raises(tw.InputError, match="not a whole Parquet file"):
        read_data(grid[:-20], "a.parquet")


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("content", "baskets"),
    [
        (
            "@ITEM=1=tea=hot\n@ITEM=2=jam\n@ITEM=3=jam\n1 2\n# note\n3 4\n",
            [{"tea=hot", "jam (2)"}, {"jam (3)", "4"}],
        ),
        (ARFF_HEADER + "x,2,1\n?,0,0\n", [{"a b=x", "n=2", "t"}, {"n=0"}]),
        (ARFF_HEADER + "{1 2, 2 1}\n{0 y}\n", [{"a b=x", "n=2", "t"}, {"a b=y", "n=0"}]),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n{1 3}\n{}\n", [{"b"}, set()]),
        ("@relation\tr\n@attribute\tdate\tdate 'yyyy-MM'\n@data\n2024-05\n", [{"date=2024-05"}]),
        (MATRIX_MARKET_HEADER + "2 3 3\n1 1 2.5\n1 2 0\n2 3 1\n", [{0}, {2}]),
        ("%%MatrixMarket matrix array integer general\n2 2\n2\n0\n3\n1\n", [{0, 1}, {1}]),
        ("B\n\n2\n2\n\n1\n2\na\nb\nX.\nxX\n", [{"a"}, {"a", "b"}]),
        ("B\nname\n1\n2\nrow\na\nb\n.X\n", [{"b"}]),
    ],
)
def test_format_is_detected_from_content(read_data, content, baskets, line_ending):
    assert get_baskets(read_data(content.replace("\n", line_ending), "data.txt")) == baskets


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MATRIX_MARKET_HEADER + f"{10**12} 2 1\n1 1 1\n", "exceeds the limit"),
        (MATRIX_MARKET_HEADER + f"{10**30} 2 1\n1 1 1\n", "cannot read the matrix"),
        (MATRIX_MARKET_HEADER + f"9 9 {10**9}\n1 1 1\n", "far fewer"),
        (MATRIX_MARKET_HEADER + "2 2 1\n3 1 1\n", "cannot read the matrix"),
        (MATRIX_MARKET_HEADER + "2 2 1\n1 1 -1\n", "`min_value`"),
        (MATRIX_MARKET_HEADER + "2 2 2\n1 1 1\n", "cannot read the matrix"),
        ("%%MatrixMarket matrix array real general\n40000 40000\n1\n", "far fewer"),
        (f"B\n\n{10**12}\n1\n\na\nb\nX\n", "not a Burmeister context"),
        ("B\n\n1\n2\n\nr\na\nb\nX\n", "not 2 of X"),
        (ARFF_HEADER + "z,1,1\n", "not valid ARFF"),
        (ARFF_HEADER + "{7 1}\n", "not valid ARFF"),
        ("@ITEM=1=a\n1 -1 2 -1 -2\n", "sequences"),
    ],
)
def test_invalid_file_errors(read_data, content, message):
    with pytest.raises(tw.InputError, match=message):
        read_data(content, "data.txt")


def test_a_wide_sparse_matrix_stays_sparse(read_data):
    data = read_data(MATRIX_MARKET_HEADER + "3000000 400000 1\n3000000 400000 1\n", "a.mtx")
    assert np.argwhere(data.matrix[[-1]].toarray()).tolist() == [[0, 399_999]]


def encode_parquet(table, **arguments):
    pq.write_table(table, buffer := io.BytesIO(), **arguments)
    return buffer.getvalue()


def test_a_parquet_range_index(read_data):
    frame = pd.DataFrame({"a": [1, 0], "b": [1, 1]}, pd.RangeIndex(10, 14, 2, name="bill"))
    for options in {}, {"row": "bill"}, {"where": "bill > 0"}:
        data = read_data(frame.to_parquet(), "a.parquet", **options)
        assert (data.row_labels, get_baskets(data)) == (("10", "12"), [{"a", "b"}, {"b"}])
    assert read_data(frame.reset_index(drop=True).to_parquet(), "a.parquet").row_labels == range(2)
    stale = encode_parquet(pa.Table.from_pandas(frame).slice(1))
    assert read_data(stale, "a.parquet").row_labels == range(1)


@pytest.mark.parametrize("store_schema", [True, False])
def test_parquet_bytes_and_uuids(read_data, store_schema):
    key = uuid.UUID(int=0xFF00AA)
    columns = {
        "key": pa.ExtensionArray.from_storage(pa.uuid(), pa.array([key.bytes], pa.binary(16))),
        "text": ["thé".encode()],
        "digest": pa.array([b"a\x00"], pa.binary(2)),
        "ratio": pa.array([0.1], pa.float32()),
    }
    content = encode_parquet(pa.table(columns), store_schema=store_schema)
    data = read_data(content, "a.parquet", row="key", item=["text", "digest", "ratio"])
    assert data.row_labels[0].replace("-", "") == key.hex
    assert data.row_labels == (str(key),) or not store_schema  # Old writers then lose the type.
    assert data.item_labels == (("thé", "6100", "0.1"),)


def test_where_on_dates_in_workbooks_and_parquet(read_data):
    times = [datetime.datetime(2024, 5, day, hour) for day, hour in [(30, 0), (31, 0), (31, 23)]]
    times.append(datetime.datetime(2024, 6, 1))
    frame = pd.DataFrame({"order": list("pqrs"), "item": "a", "day": times})
    zoned = frame.assign(day=frame["day"].dt.tz_localize("Asia/Tokyo"))
    workbook = encode_workbook(May=[list(frame), *frame.to_numpy().tolist()])
    for content in workbook, frame.to_parquet(), zoned.to_parquet():
        data = read_data(content, "a.bin", row="order", item="item", where="day <= '2024-05-31'")
        assert data.row_labels == ("p", "q", "r")


@pytest.mark.parametrize("value", ["#DIV/0!", "=1+1"])
def test_errors_and_uncalculated_formulas_are_not_zeros(read_data, value):
    content = encode_workbook(grid=[["id", "a", "b"], ["p", 1, value], ["q", 0, 1]])
    for options in {}, {"layout": "matrix"}, {"row": "id", "item": "b"}:
        with pytest.raises(tw.InputError, match=r"cell C2.*`missing`"):
            read_data(content, "a.xlsx", **options)
    assert get_baskets(read_data(content, "a.xlsx", missing=value)) == [{"a"}, {"b"}]
    assert read_data(content, "a.xlsx", row="id", item="a").n_ones == 2


def test_merged_cells_and_a_stray_cell(read_data):
    workbook = openpyxl.Workbook()
    for record in ["# by hand"], ["Rights"], ["user", "right"], ["ann", "a"], [None, "b"]:
        workbook.active.append(record)
    workbook.active.merge_cells("A2:B2")
    workbook.active.merge_cells("A4:A5")
    workbook.save(buffer := io.BytesIO())
    assert get_baskets(read_data(buffer.getvalue(), "a.xlsx", layout="pairs")) == [{"a", "b"}]
    workbook.active["XFD1048576"] = "x"
    workbook.save(buffer := io.BytesIO())
    with pytest.raises(tw.InputError, match="XFD1048576"):
        read_data(buffer.getvalue(), "a.xlsx", layout="pairs")


def test_arff_numbers_and_weights(read_data):
    header = "@relation r\n@attribute 'a b' INTEGER\n@attribute c integer\n@data\n"
    assert get_baskets(read_data(header + "{0 2}\n{1 1} % note\n", "a.arff")) == [{"a b"}, {"c"}]
    assert read_data(header + "2,5\n2.0\t5\n", "a.arff").item_labels == ("a b=2", "c=5")
    with pytest.raises(tw.InputError, match="weight"):
        read_data(header + "2,5,{3}\n", "a.arff")


def test_parquet_bytes_in_another_encoding(read_data):
    content = encode_parquet(pa.table({"user": ["a", "b"], "item": [b"tea", b"caf\xe9"]}))
    with pytest.raises(tw.InputError, match=r"'item'.*`encoding`"):
        read_data(content, layout="pairs")
    assert read_data(content, layout="pairs", encoding="latin-1").item_labels == ("café", "tea")


def test_the_first_attribute_of_sparse_arff_is_an_item(read_data):
    header = "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n@data\n"
    assert read_data(header + "{0 3,1 1}\n{0 1,1 1}\n{0 4,2 1}\n").item_labels == ("a", "b", "c")


def test_merged_row_below_the_header_is_not_a_title(read_data):
    workbook = openpyxl.Workbook()
    for record in ["a", "b", "c"], [1], [0, 1, 0]:
        workbook.active.append(record)
    workbook.active.merge_cells("A2:C2")
    workbook.save(buffer := io.BytesIO())
    assert get_baskets(read_data(buffer.getvalue())) == [{"a", "b", "c"}, {"b"}]

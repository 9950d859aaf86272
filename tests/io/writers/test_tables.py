"""Result tables as files and as data frames."""

import codecs
import math
import sys
from datetime import date

import numpy as np
import openpyxl
import pytest
from scipy import sparse

import tilework as tw
from tests.examples import FORMULAS, ODD_LABELS, parse_baskets
from tests.io.writers.output_files import parse_item_cell, read_named_table, read_records
from tilework.api import result_table
from tilework.io.writers import delimited, excel
from tilework.io.writers.named_tables import save_tables
from tilework.io.writers.streaming import open_table_writer
from tilework.io.writers.tables import (
    LabelColumn,
    LabelListColumn,
    attach_labels,
    convert_to_pandas,
    convert_to_polars,
)


def escape_label(label, suffix):
    return f"'{label}" if suffix == ".csv" and label in FORMULAS else label


def build_named_data(baskets, names):
    data = tw.as_transactions(baskets)
    return tw.Transactions(data.matrix, names, data.item_labels)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_summary_tables_join_to_the_data(tmp_path, suffix):
    names = [*ODD_LABELS, " spaced ", "duplicate", "duplicate"]
    baskets = [ODD_LABELS[row % 3 :: 2] for row in range(len(names))]
    path = tmp_path / f"roles{suffix}"
    written_paths = tw.hyper(build_named_data(baskets, names), baskets[:3]).save(path)
    assert sorted(written_paths) == sorted(tmp_path.iterdir())
    joined = {
        (int(row_tile["row"]), row_tile["row_name"], tile_item["item"])
        for row_tile in read_named_table(path, "row_tile")
        for tile_item in read_named_table(path, "tile_item")
        if row_tile["tile"] == tile_item["tile"]
    }
    assert joined == {
        (row, escape_label(name, suffix), escape_label(item, suffix))
        for row, name in enumerate(names)
        for item in baskets[row]
    }


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".json", ".xlsx"])
def test_itemsets_and_rules_round_trip(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(result_table, "_RESULTS_PER_CHUNK", 100)
    itemsets = tw.mine([ODD_LABELS, ODD_LABELS[::2]], min_count=1, max_length=2)
    rules, path = tw.rules(itemsets), tmp_path / f"out{suffix}"

    def escape_items(items):
        return tuple(escape_label(item, suffix) for item in items)

    itemsets.save(path)
    actual = [
        (parse_item_cell(record["itemsets"]), int(record["count"])) for record in read_records(path)
    ]
    assert actual == [(escape_items(items), count) for items, count in itemsets]
    rules.save(path)
    actual = [
        (
            parse_item_cell(record["antecedents"]),
            parse_item_cell(record["consequents"]),
            float(record["confidence"]),
        )
        for record in read_records(path)
    ]
    assert actual == [
        (escape_items(rule.antecedent), escape_items(rule.consequent), rule.confidence)
        for rule in rules
    ]
    itemsets[:0].save(path)
    assert read_records(path) == []


def test_no_cell_of_a_csv_file_starts_a_formula(tmp_path):
    tw.mine([ODD_LABELS], min_count=1, max_length=2).save(tmp_path / "sets.csv")
    cells = [record["itemsets"] for record in read_records(tmp_path / "sets.csv")]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-5"]


def test_labels_in_a_workbook_are_plain_text(tmp_path):
    tw.hyper(build_named_data([[label] for label in ODD_LABELS], ODD_LABELS)).save(
        tmp_path / "s.xlsx"
    )
    workbook = openpyxl.load_workbook(tmp_path / "s.xlsx")
    assert workbook.sheetnames == ["overview", "tiles", "row_tile", "tile_item", "missed", "extra"]
    cells = [
        *workbook["row_tile"]["B"],
        *workbook["tile_item"]["B"],
        *workbook["tiles"]["B"],
        *list(workbook["tiles"].columns)[-2],
    ]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize(
    ("suffix", "infinity"), [(".json", None), (".xlsx", "inf"), (".parquet", math.inf)]
)
def test_infinite_conviction(tmp_path, suffix, infinity):
    tw.rules(tw.mine(parse_baskets("ab c"), min_count=1)).save(tmp_path / f"r{suffix}")
    assert [record["conviction"] for record in read_records(tmp_path / f"r{suffix}")] == [
        infinity
    ] * 2


@pytest.mark.parametrize(("label", "has_bom"), [("tea", False), ("th\u00e9", True)])
def test_only_non_ascii_csv_has_a_byte_order_mark(tmp_path, label, has_bom):
    tw.mine([[label]], min_count=1).save(tmp_path / "sets.csv")
    tw.hyper(build_named_data([[label]], [label])).save(tmp_path / "s.csv")
    bom_flags = [path.read_bytes().startswith(codecs.BOM_UTF8) for path in tmp_path.iterdir()]
    assert bom_flags == [has_bom] * 3


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_rows_named_by_several_columns(tmp_path, suffix):
    summary = tw.hyper(build_named_data([["a"]], [("ann", date(2020, 1, 2))]))
    summary.save(tmp_path / f"s{suffix}")
    assert (
        read_named_table(tmp_path / f"s{suffix}", "row_tile")[0]["row_name"] == "ann / 2020-01-02"
    )
    assert summary.to_pandas("row_tile")["row_name"][0] == ("ann", date(2020, 1, 2))


@pytest.mark.parametrize(
    ("label", "expected"), [(7, 7), (b"x", "b'x'"), (date(2020, 1, 2), "2020-01-02")]
)
def test_labels_in_json(tmp_path, label, expected):
    tw.mine([[label]], min_count=1).save(tmp_path / "sets.json")
    assert read_records(tmp_path / "sets.json")[0]["itemsets"] == [expected]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("x" * 32_768, "32,767"),
        ("\U0001f600" * 16_384, "32,767"),
        ("_x0041_x0042_", "misread"),
        ("_x0041\x01", "misread"),
    ],
    ids=["long", "long in UTF-16", "two codes", "code and control"],
)
def test_unstorable_workbook_cell_is_rejected(tmp_path, label, message):
    for result in tw.hyper([[label]]), tw.mine([[label]], min_count=1):
        with pytest.raises(tw.InputError, match=message):
            result.save(tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_cell_and_sheet_at_their_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "MAX_RECORD_COUNT", 20)
    label, path = "\u00e9" * 32_767, tmp_path / "s.xlsx"
    tw.hyper([[label]] * 20, [[label]]).save(path)
    with pytest.raises(tw.InputError, match="at most 20 lines"):
        tw.hyper([["a"]] * 21).save(path)
    assert read_named_table(path, "tile_item")[0]["item"] == label


def test_item_list_is_truncated_only_on_the_sheet_of_tiles(tmp_path):
    tw.hyper([range(9000)] * 2, [range(9000)]).save(tmp_path / "s.xlsx")
    (tile,) = read_named_table(tmp_path / "s.xlsx", "tiles")
    preview, omitted_count = tile["items"].removesuffix(")").split(" (+")
    assert len(preview.split(", ")) + int(omitted_count.replace(",", "")) == tile["n_items"] == 9000
    assert len(read_named_table(tmp_path / "s.xlsx", "tile_item")) == 9000


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_summary_without_tiles(tmp_path, suffix):
    tw.hyper(tw.Transactions(sparse.csr_array((1, 1)), ["r"], ["i"])).save(tmp_path / f"s{suffix}")
    assert read_named_table(tmp_path / f"s{suffix}", "row_tile") == []


def test_summary_data_frames():
    summary = tw.hyper(build_named_data([[5, 9]] * 3, ["x", "y", "x"]), [[5, 9]])
    expected = {
        "row_tile": {"row": [0, 1, 2], "row_name": ["x", "y", "x"], "tile": [0, 0, 0]},
        "tile_item": {"tile": [0, 0], "item": [5, 9]},
    }
    for name, columns in expected.items():
        columns["tile_name"] = ["5 + 9"] * len(columns["tile"])
        assert summary.to_pandas(name).to_dict("list") == columns
        assert summary.to_polars(name).to_dict(as_series=False) == columns
    assert summary.to_pandas("tile_item")["item"].dtype == "int64"
    with pytest.raises(tw.InputError, match="tiles, row_tile, tile_item"):
        summary.to_polars("roles")


def test_import_error_names_the_missing_package(monkeypatch):
    itemsets, summary = tw.mine([["a", "b"]], min_count=1), tw.hyper([["a"]])
    for name in "pandas", "networkx", "sklearn.base":
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "tilework.sklearn", raising=False)
    for result in itemsets, tw.rules(itemsets), summary, summary.assign([["a"]]):
        with pytest.raises(ImportError, match=r"pip install pandas$"):
            result.to_pandas()
    with pytest.raises(ImportError, match=r"pip install networkx$"):
        summary.to_graph()
    with pytest.raises(ImportError, match=r"pip install scikit-learn$"):
        __import__("tilework.sklearn")


def test_each_column_type_in_both_data_frames():
    labels, matrix = ("a", "b"), sparse.csr_array(np.array([[1, 1], [0, 0], [0, 1]], bool))
    table = {
        "count": np.arange(3),
        "label": LabelColumn(labels, np.array([1, 1, 0])),
        "items": LabelListColumn(labels, matrix),
    }
    expected = {"count": [0, 1, 2], "label": ["b", "b", "a"], "items": [["a", "b"], [], ["b"]]}
    assert convert_to_polars(table).to_dict(as_series=False) == expected
    assert convert_to_pandas(table, list).to_dict("list") == expected


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_batches_equal_the_whole_table(tmp_path, suffix, monkeypatch, caplog):
    monkeypatch.setattr(delimited, "_RECORDS_PER_WRITE", 2)
    matrix = sparse.csr_array(np.tri(len(ODD_LABELS), dtype=bool))
    table = {
        "antecedents": matrix,
        "consequents": matrix[::-1],
        "count": np.arange(len(ODD_LABELS)),
    }
    whole_path, streamed_path = tmp_path / f"whole{suffix}", tmp_path / f"streamed{suffix}"

    def get_batch(start, stop):
        return {name: column[start:stop] for name, column in table.items()}

    save_tables(whole_path, {"rules": attach_labels(table, ODD_LABELS)})
    with open_table_writer(streamed_path, get_batch(0, 0), ODD_LABELS) as write_batch:
        for start in range(0, len(ODD_LABELS), 3):
            write_batch(get_batch(start, start + 3))
    assert read_records(streamed_path) == read_records(whole_path)
    assert len(read_records(whole_path)) == len(ODD_LABELS)
    assert len(caplog.messages) == (2 if suffix == ".csv" else 0)  # One notice for each file.

"""`where`, `exclude`, `min_item_count`, `max_row_length` and `item_name`."""

import pandas as pd
import pytest

import tilework as tw
from tests.naive import get_baskets

SALES = """No,Code,Name,Qty,Unit Price,Day,Date
1,10,Tea,2,1.5,2024-05-01,01/05/2024
1,11,Jam,10,,2024-05-01,01/05/2024
1,POST,Postage,1,9,2024-05-01,01/05/2024
2,10,damaged,-1,1.5,2024-05-02,02/05/2024
3,10,Tea,NA,1.5,2024-06-01,01/06/2024
3,12,Jam,3,2,2024-06-01,01/06/2024
4,13,,1,2,2024-06-01,01/06/2024
"""
PAIRS = {"row": "no", "item": "code"}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("qty > 2", [{"11"}, {"12"}]),
        (["Qty > 0", '"Unit Price" < 2'], [{"10"}]),
        ("No LIKE '3%' AND Qty > 0", [{"12"}]),
        ("No = '2' OR Name IS NULL", [{"10"}, {"13"}]),
        ("Code IN ('10', 'POST') AND Day < '2024-05-02'", [{"10", "POST"}]),
        ("Day = DATE '2024-05-02'", [{"10"}]),
        ("DATE(Date, '%d/%m/%Y') > DATE '2024-05-20'", [{"10", "12"}, {"13"}]),
    ],
)
def test_where(read_data, where, expected):
    assert get_baskets(read_data(SALES, **PAIRS, where=where)) == expected


def test_where_on_other_tables(read_data):
    assert get_baskets(read_data("r;i;q\n1;a;0,5\n2;b;10\n", row=0, item=1, where="q > 2")) == [
        {"b"}
    ]
    grid = read_data("a,b\n1,0\n0,1\n1,1\n", where="b = 1")
    assert (grid.row_labels, get_baskets(grid)) == ((1, 2), [{"b"}, {"a", "b"}])
    frame = pd.DataFrame({"a": [True, False], "b": [True, True]}, index=["x", "y"])
    assert tw.as_transactions(frame, where="NOT a").row_labels == ("y",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "Quantity > 0"}, "'Quantity'.*No, Code, Name, Qty"),
        ({"where": 'Name = "Tea"'}, "single quotes"),
        ({"where": "Qty > 0 0"}, "unexpected token '0'"),
        ({"where": "Qty > 0 nd"}, "ends in 'nd'"),
        ({"where": "Qty >> 1"}, ">>.*column 1"),
        ({"where": "Code > 10"}, "Code contains text, such as 'POST'"),
        ({"where": "Qty"}, "not true or false"),
        ({"where": "'Qty' = 'x'"}, "names no column"),
        ({"where": "Date > '01/05/2024'"}, "don't sort as text"),
        ({"where": "No IN (SELECT 1)"}, "leave out the query"),
        ({"where": "__import__('os')"}, "unsupported function"),
        ({"where": len}, "must be text"),
        ({"where": "Qty > 99"}, "removes all 7 records"),
        ({"min_item_count": 9}, "removes all 5 items; the highest item count is 3"),
        ({"max_row_length": 0}, "`max_row_length` must be"),
        ({"item_name": "Title"}, "'Title'.*No, Code"),
    ],
)
def test_errors(read_data, options, message):
    with pytest.raises(tw.InputError, match=message):
        read_data(SALES, **PAIRS, **options)


def test_ambiguous_numbers_are_not_guessed(read_data):
    with pytest.raises(tw.InputError, match="such as '1,200'"):
        read_data('r,i,q\n1,a,"1,200"\n2,b,3\n', row=0, item=1, where="q > 2")
    with pytest.raises(tw.InputError, match="no columns"):
        read_data("a,b\nb\n", where="a = 1")


def test_each_filter_reports_what_it_dropped(caplog):
    rows = [["a", "b", "post"], ["a", "b", "c", "d"], ["a", "c"], ["d"], ["b"]]
    data = tw.as_transactions(rows, exclude=["post", "pots"], max_row_length=2, min_item_count=2)
    assert (data.row_labels, data.item_labels) == ((0, 2, 3, 4), ("a", "b"))
    assert get_baskets(data) == [{"a", "b"}, {"a"}, set(), {"b"}]
    assert "finds no 'pots'" in caplog.messages[0]
    assert caplog.messages[1:] == [
        "`exclude` dropped 1 item with 1 one: post.",
        "`max_row_length` dropped 1 row with 4 ones: 1.",
        "`min_item_count` dropped 2 items with 2 ones: c, d; 1 row left empty.",
    ]


def test_item_names_are_labels_and_codes_are_keys(read_data, tmp_path):
    data = read_data(SALES, **PAIRS, item_name="Name", exclude="POST")
    assert data.item_labels == ("13", "Jam (11)", "Jam (12)", "Tea")
    assert data.item_codes == ("13", "11", "12", "10")
    assert read_data(SALES, **PAIRS, item_name="Name", exclude="Postage").n_ones == data.n_ones
    assert tw.rows_with(data, "10").tolist() == tw.rows_with(data, "Tea").tolist() == [0, 1, 2]
    sets = tw.mine(data, min_count=2, include="10")
    assert list(sets) == [(("Tea",), 3)]
    renamed = read_data("No,Code,Name\n1,10,Green tea\n2,99,Tea\n3,99,Tea\n", **PAIRS, item_name=2)
    assert tw.count(renamed, sets).tolist() == tw.count([["10"]], sets).tolist() == [1]
    tw.summarize(data).save(tmp_path / "s.json")
    summary = tw.load(tmp_path / "s.json")
    assert summary.data.item_codes == data.item_codes
    assert set(summary.to_polars("tile_item")["item_code"]) == set(data.item_codes)
    assert summary.assign(renamed).unknown_items == ("Tea",)


CALLS = "sample,gene,kind\ns1,KIT,stop\ns2,TTN,silent\ns3,,\ns4,KIT,stop\ns4,ALK,silent\n"


def test_rows_that_where_leaves_without_a_record(read_data, caplog):
    options = {"row": "sample", "item": "gene", "where": "kind = 'stop'"}
    data = read_data(CALLS, **options)
    assert (data.row_labels, data.item_labels) == (("s1", "s4"), ("KIT",))
    assert "Dropped 2 of 4 rows" in caplog.text
    assert "`keep_empty_rows=True`" in caplog.text
    kept = read_data(CALLS, **options, keep_empty_rows=True)
    assert kept.row_labels == ("s1", "s2", "s3", "s4")
    assert get_baskets(kept) == [{"KIT"}, set(), set(), {"KIT"}]
    assert len(read_data(CALLS, row="sample", item="gene", keep_empty_rows=True)) == 4


@pytest.mark.parametrize("layout", ["matrix", "categories"])
def test_keep_empty_rows_in_a_table_of_rows(read_data, layout):
    content = "id,a,b\np,1,1\nq,0,1\nr,1,0\n"
    data = read_data(content, layout=layout, row="id", where="a = 1", keep_empty_rows=True)
    assert (data.row_labels, get_baskets(data)) == (("p", "q", "r"), [{"a", "b"}, set(), {"a"}])


def test_item_of_only_dropped_rows_is_dropped(read_data):
    content = "id,a,b,secret,unused\np,1,0,0,0\nq,1,1,1,0\nr,0,1,0,0\n"
    for options in {"where": "id != 'q'"}, {"max_row_length": 2}:
        assert read_data(content, **options).item_labels == ("a", "b", "unused")
    assert tw.as_transactions([["a"], ["a", "b", "c"]], max_row_length=2).item_labels == ("a",)


def test_dropped_item_does_not_affect_name_disambiguation(read_data):
    data = read_data(SALES, **PAIRS, item_name="Name", exclude="12")
    assert data.item_labels == ("13", "Jam", "Postage", "Tea")


GRANTS = "user,app,right,title\nann,Mail,admin,Boss\nbo,Chat,admin,Boss\nbo,Chat,Read,\ncy,Chat,,\n"


def test_items_of_several_columns(read_data):
    columns = {"row": "user", "item": ["app", "right"]}
    data = read_data(GRANTS, **columns)
    assert get_baskets(data) == [{("Mail", "admin")}, {("Chat", "admin"), ("Chat", "Read")}]
    for excluded in ("Chat", "admin"), [("Chat", "admin")], "Chat / admin":
        assert read_data(GRANTS, **columns, exclude=excluded).n_ones == 2
    assert read_data(GRANTS + "cy,chat,read,\n", **columns, ignore_case=True).shape == (3, 3)
    named = read_data(GRANTS, **columns, item_name="title")
    assert set(named.item_labels) == {
        "Boss (Mail / admin)",
        "Boss (Chat / admin)",
        ("Chat", "Read"),
    }
    lists = read_data('user,app,right\nann,Mail,"a;b"\n', **columns, split={"right": ";"})
    assert lists.item_labels == (("Mail", "a"), ("Mail", "b"))


def test_where_on_an_index_level():
    frame = pd.DataFrame({"item": ["a", "b"]}, pd.Index([1, 2], name="order"))
    assert get_baskets(tw.as_transactions(frame, row="order", item="item", where="order > 1")) == [
        {"b"}
    ]


def test_boolean_category_of_only_dropped_rows_is_dropped(read_data):
    content = "id,dept,admin,unused\np,a,1,0\nq,b,0,0\n"
    data = read_data(content, layout="categories", row="id", where="dept = 'b'")
    assert data.item_labels == ("dept=b", "unused")

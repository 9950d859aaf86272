"""Lists that are written as text, and JSON files."""

import json

import numpy as np
import pandas as pd
import pytest

import tilework as tw
from tests.naive import get_baskets

BASKETS = [["oak", "elm"], ["ash"], ["elm", "fir", "oak"], ["oak", "ash"]]
AWKWARD = [["o'ak", 'say "elm"'], ["ash, white", "é"], ["a\\b", "[x]"]]
FORMATTERS = {
    "json": json.dumps,
    "list": repr,
    "tuple": lambda basket: repr(tuple(basket)),
    "set": lambda basket: repr(set(basket)),
    "frozenset": lambda basket: repr(frozenset(basket)),
    "array": lambda basket: str(np.array(basket)),
    "array repr": lambda basket: repr(np.array(basket, dtype=object)),
    "numpy scalars": lambda basket: repr(list(np.array(basket))),
    "r": lambda basket: f"c({json.dumps(basket)[1:-1]})",
}
UNQUOTED_FORMATTERS = {
    "arules": lambda basket: "{" + ",".join(basket) + "}",
    "spark": lambda basket: "[" + ", ".join(basket) + "]",
}


def build_frame(baskets, formatter):
    return pd.DataFrame({"order": range(len(baskets)), "things": list(map(formatter, baskets))})


@pytest.mark.parametrize(
    "formatter", (FORMATTERS | UNQUOTED_FORMATTERS).items(), ids=lambda x: x[0]
)
@pytest.mark.parametrize("separator", ",;\t")
def test_lists_in_a_column(read_data, formatter, separator):
    frame, expected = build_frame(BASKETS, formatter[1]), list(map(set, BASKETS))
    content = frame.to_csv(index=False, sep=separator)
    for options in {"row": "order", "item": "things"}, {"item": "things"}, {"row": "order"}, {}:
        assert get_baskets(read_data(content, **options)) == expected
        assert get_baskets(tw.as_transactions(frame, **options)) == expected
    assert get_baskets(read_data(content.replace("\n", f"{separator}\n"))) == expected
    for header in True, False:
        column = frame["things"].to_csv(index=False, header=header, sep=separator)
        assert get_baskets(read_data(column)) == expected


@pytest.mark.parametrize("formatter", FORMATTERS.items(), ids=lambda x: x[0])
def test_quotes_and_escapes_in_lists(read_data, formatter):
    content = build_frame(AWKWARD, formatter[1]).to_csv(index=False)
    assert get_baskets(read_data(content, row=0, item=1)) == list(map(set, AWKWARD))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["[1, 2]", "[]", "[-3, 2.0, null]"], [{"1", "2"}, set(), {"-3", "2"}]),
        (["[1 2]", "[ 3 10]"], [{"1", "2"}, {"3", "10"}]),
        (["['a', None, nan]", "NA", "b"], [{"a"}, set(), {"b"}]),
        (['{a,"b, c"}', '{"d e",a}', "{}"], [{"a", "b, c"}, {"d e", "a"}, set()]),
        (["{a}", "{b}"], [{"a"}, {"b"}]),
        (["{'a'}", "set()"], [{"a"}, set()]),
    ],
)
def test_other_list_cells(read_data, cells, expected):
    content = pd.DataFrame({"note": "x", "things": cells}).to_csv(index=False)
    assert get_baskets(read_data(content, item="things")) == expected


@pytest.mark.parametrize(
    "cells",
    [["[unknown]", "oak"], ["[a]", "[b]"], ["{0A1B2C3D-0000-1111-2222-333344445555}"], ["(0, 5]"]],
)
def test_brackets_that_are_not_lists(read_data, cells):
    content = pd.DataFrame({"user": "ann", "right": cells}).to_csv(index=False)
    assert get_baskets(read_data(content, row="user", item="right")) == [set(cells)]


def test_intervals_in_categories_stay_whole(read_data):
    data = read_data("age,tags\n\"[1, 5]\",\"['a', 'b']\"\n", layout="categories", header=True)
    assert data.item_labels == ("age=[1, 5]", "tags=a", "tags=b")


@pytest.mark.parametrize(
    "cell",
    ["['a', 'b'", "['a', ...]", "[['a'], ['b']]", '{"a": 1}', "['a', open('x')]", "['a' + 'b']"],
)
def test_malformed_lists_are_rejected_unless_split_is_false(read_data, cell):
    content = pd.DataFrame({"user": ["ann", "bo"], "right": ["['a', 'c']", cell]}).to_csv()
    with pytest.raises(tw.InputError, match=r"not a complete, flat list.*`split=False`"):
        read_data(content, row="user", item="right")
    assert cell in read_data(content, row="user", item="right", split=False).item_labels


def test_unquoted_lists_that_the_separator_cuts(read_data):
    with pytest.raises(tw.InputError, match="put quotes around each list"):
        read_data("1,{a,b}\n2,{b}\n3,{a,b,c}\n", row=0)


def test_whole_baskets_in_quotes(read_data):
    body = "".join(f'"{",".join(basket)}"\n' for basket in BASKETS)
    for content in body, f"products\n{body}", body.replace(",", ";"):
        assert get_baskets(read_data(content)) == list(map(set, BASKETS))
    names = '"Ng, A"\n"Ode, B"\n"Ng, B"\n'
    with pytest.raises(tw.InputError, match=r"'Ng, A'.*`split=False`"):
        read_data(names)
    assert get_baskets(read_data(names, split=False))[0] == {"Ng, A"}
    assert get_baskets(read_data(names, split=","))[0] == {"Ng", "A"}


def test_a_basket_in_each_item_cell_needs_split(read_data):
    content = build_frame(BASKETS, "|".join).to_csv(index=False)
    with pytest.raises(tw.InputError, match=r"`split='\|'`"):
        read_data(content, row="order", item="things")
    assert read_data(content, row="order", item="things", split="|").n_ones == 8


RECORDS = [{"id": number, "trees": basket} for number, basket in enumerate(BASKETS)]
PAIRS = pd.DataFrame(RECORDS).explode("trees", ignore_index=True)


@pytest.mark.parametrize("name", ["data.json", "data.txt"])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        (json.dumps(BASKETS), {}),
        (json.dumps(BASKETS, indent=2), {"layout": "baskets"}),
        (json.dumps({"version": 1, "baskets": BASKETS}), {}),
        (json.dumps(dict(zip("abcd", BASKETS, strict=True))), {}),
        (
            json.dumps({k: dict.fromkeys(b, 2) | {"z": 0} for k, b in enumerate(BASKETS)}),
            {"layout": "baskets"},
        ),
        (json.dumps(RECORDS), {}),
        ("\n".join(map(json.dumps, BASKETS)), {}),
        ("\r\n\r\n".join(map(json.dumps, RECORDS)), {"row": "id", "item": "trees"}),
        *(
            (PAIRS.to_json(orient=orient), {"row": "id", "item": "trees"})
            for orient in ("records", "columns", "split", "table")
        ),
        (PAIRS.to_json(orient="values"), {"layout": "pairs"}),
    ],
    ids=lambda _: "",
)
def test_json(read_data, content, options, name):
    assert get_baskets(read_data(content, name, **options)) == list(map(set, BASKETS))


def test_json_labels_are_text_and_empty_baskets_are_rows(read_data):
    data = read_data('[7, "007", 2.0]\n[]\n["7", null, " a "]\n', "a.jsonl")
    assert get_baskets(data) == [{"7", "007", "2"}, set(), {"7", "a"}]
    assert get_baskets(read_data("[[1, 0, 1], [0, 0, 1]]", "a.json")) == [{"0", "2"}, {"2"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[["a", "b"], ["c"', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"ann": ["a"], "ann": ["b"]}', "'ann' twice"),
        (PAIRS.to_json(), "rows or columns"),
        (json.dumps({"wer": ["ann", "ann"], "was": ["a", "b"]}), "rows or columns"),
        (json.dumps({"user": ["ann", "bo"], "item": ["a", "b"]}), "rows or columns"),
        (PAIRS.to_json(orient="values"), "looks like a table"),
        (PAIRS.to_json(orient="records"), "looks like a table"),
        ('[[{"sku": 1}]]', "hashable"),
        ("7", "array of baskets"),
    ],
    ids=lambda _: "",
)
def test_json_errors(read_data, content, message):
    with pytest.raises(tw.InputError, match=message):
        read_data(content, "a.json")


@pytest.mark.parametrize(
    "content",
    [
        'user,roles\nann,"[\\"a\\",\\"b\\"]"\nbo,"[\\"b\\"]"\n',
        'user,roles\nann,"WrappedArray(a, b)"\nbo,WrappedArray(b)\n',
        'user,roles\nann,"{a,b}"\nbo,b\n',
        '"roles" "user"\n"1" "{a,b}" "ann"\n"2" "{b}" "bo"\n',
        '{"0": {"user": "ann", "roles": ["a", "b"]}, "1": {"user": "bo", "roles": ["b"]}}',
    ],
)
def test_lists_from_spark_r_and_pandas(read_data, content):
    assert get_baskets(read_data(content, "a.txt", row="user", item="roles")) == [{"a", "b"}, {"b"}]


def test_a_backslash_before_a_closing_quote_is_text(read_data):
    assert read_data('user,dir\nann,"C:\\a\\"\n', row=0, item=1).item_labels == ("C:\\a\\",)


def test_baskets_as_text_without_recurring_items(read_data):
    with pytest.raises(tw.InputError, match="`split=False`"):
        read_data('id,items\n1,"a,b"\n2,"c,d"\n3,"e,f,g"\n', row="id", item="items")
    with pytest.raises(tw.InputError, match="`split=False`"):
        read_data('["a,b", "a"]', "a.json")
    assert get_baskets(read_data('["a,b", "a"]', "a.json", split=",")) == [{"a", "b"}, {"a"}]
    assert read_data('"a,b";\n"a";\n"b,c,a";\n').n_ones == 6


@pytest.mark.parametrize(
    "content",
    ['{"name": "x", "id": {"0": 1}, "items": {"0": ["a"]}}', '{"columns": ["id"], "data": [null]}'],
)
def test_json_objects_that_are_no_tables(read_data, content):
    with pytest.raises(tw.InputError):
        read_data(content, "a.json", row="id", item="items")


def test_pairs_of_ascending_numbers_may_be_intervals(read_data):
    content = 'user,age\nann,"[0, 10]"\nbo,"[10, 20]"\n'
    with pytest.raises(tw.InputError, match="intervals or lists"):
        read_data(content, layout="pairs")
    assert read_data(content, layout="pairs", split=False).item_labels == ("[0, 10]", "[10, 20]")
    assert read_data(content, layout="pairs", split=",").item_labels == ("0", "10", "20")


def test_one_json_record(read_data):
    assert read_data('{"id": 1, "tree": "oak"}', "part-0.json", row="id", item="tree").n_ones == 1

"""Errors and notices carry their parameters as parts, separate from the text."""

import pytest

import tilework as tw
from tilework.core.errors import Parameter, Suggestion

PAIRS = "user,item,amount\nann,tea,1\nann,jam,2\nbob,tea,3\n"
COLUMNS = {"row": "user", "item": "item"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("row", "usr"),
        ("row", [["user"]]),
        ("item", "amonut"),
        ("item_name", "title"),
        ("split", 5),
        ("split", {"itme": ";"}),
        ("where", "price > 1"),
        ("where", "amount > 9"),
        ("where", "item > 1"),
        ("where", 5),
        ("present", "x"),
        ("exclude", ("tea", "jam")),
        ("min_item_count", 9),
        ("header", "no"),
        ("separator", "::"),
        ("comment", " "),
        ("encoding", "unknown"),
        ("sheet", "May"),
    ],
)
def test_error_has_the_parameter_and_its_value(read_data, name, value):
    with pytest.raises(tw.InputError) as raised:
        read_data(PAIRS, **COLUMNS | {name: value})
    assert (raised.value.parameter, raised.value.value) == (name, value)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,1,2\n2,0,1\n", [("header", True), ("header", False)]),
        ("1 2 3\n2 3\n", [("separator", "space"), ("separator", "comma")]),
        ('"Ng, A"\n"Ode, B"\n', [("split", ","), ("split", False)]),
        ("#draft\na,b\na\n", [("comment", "#"), ("comment", False)]),
        ("2024-05-01,a,b\n2024-05-01,a\n2024-05-02,b,c,a\n", [("row", 0), ("row", False)]),
    ],
)
def test_each_suggestion_resolves_the_error(read_data, content, expected):
    with pytest.raises(tw.InputError) as raised:
        read_data(content)
    parts = raised.value.message.parts
    assert [(part.name, part.value) for part in parts if isinstance(part, Suggestion)] == expected
    for name, value in expected:
        if name == "header":  # This content is also ambiguous in its layout.
            assert read_data(content, layout="baskets", header=value).n_ones
        else:
            assert read_data(content, **{name: value}).n_ones


def test_notice_has_the_parameter_as_a_part(caplog):
    tw.as_transactions([["a", "`row`"], ["a"]], min_item_count=2)
    (record,) = caplog.records
    parameters = [part for part in record.msg.parts if isinstance(part, Parameter)]
    assert [(part.name, part.value) for part in parameters] == [("min_item_count", 2)]

"""Files of itemsets and of weights that the writers did not produce."""

import io

import polars as pl
import pytest

import tilework as tw
from tests.naive import get_baskets
from tilework.api.itemset_files import read_itemsets
from tilework.io.disk import STANDARD_STREAM
from tilework.io.readers.itemsets import parse_itemsets
from tilework.io.weights import read_weights


def encode_parquet(**columns):
    pl.DataFrame(columns).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", b'[{"itemsets": [7, 8]}, {"itemsets": null}]', [["7", "8"]]),
        ("a.json", b'{"itemsets": [4.0]}', [["4.0"]]),
        ("a.json", '[{"itemsets": ["thé"]}]'.encode("utf-16"), [["thé"]]),
        ("a.json", b"[]", []),
        ("a.parquet", encode_parquet(itemsets=[[4.0, 0.5], None]), [["4.0", "0.5"]]),
        ("a.csv", b'count,itemsets\n1,"' + b"x" * 200_000 + b', y"\n', [["x" * 200_000, "y"]]),
        ("a.csv", b"a,b\nb\n", None),
    ],
    ids=lambda _: "",
)
def test_itemset_cells(name, content, expected):
    assert parse_itemsets(content, name, ()) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b"", "no column itemsets"),
        ("a.json", b'[{"itemsets": "a, b"}]', "no column itemsets"),
        ("a.json", b'[["a"]]', "no column itemsets"),
        ("a.json", b'[{"itemsets": [["a"]]}]', "no column itemsets"),
        ("a.json", b'[{"itemsets": ', "not valid JSON"),
        ("a.parquet", encode_parquet(items=[["a"]]), "no column itemsets"),
        ("a.parquet", encode_parquet(itemsets=[["a"]])[:-9], "not a whole Parquet file"),
        ("a.csv", b'count,itemsets\n1,"a\nb"\n', "line break"),
        ("a.csv", b'count,itemsets\n1,"a\n2,b\n', "never closed"),
    ],
    ids=lambda _: "",
)
def test_invalid_itemset_files(name, content, message):
    with pytest.raises(tw.InputError, match=message):
        parse_itemsets(content, name, ())


def test_itemsets_as_baskets_on_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\nb\n")))
    assert get_baskets(read_itemsets(STANDARD_STREAM)) == [{"a", "b"}, {"b"}]


def test_quotes_in_a_weights_file(tmp_path):
    path = tmp_path / "weights.csv"
    path.write_text('"Ng, A", "2"\n5" nail,3\n')
    assert read_weights(path) == {"Ng, A": 2, '5" nail': 3}
    path.write_text('a,1\n"b,2\nc,3\n')
    with pytest.raises(tw.InputError, match="never closed"):
        read_weights(path)


@pytest.mark.parametrize("text", ["a;12\nb;1.000\n", "12\n3.500\n"])
def test_a_weight_with_a_possible_thousands_separator_is_refused(tmp_path, text):
    path = tmp_path / "weights.csv"
    path.write_text(text)
    with pytest.raises(tw.InputError, match="thousands or decimals"):
        read_weights(path)
    path.write_text(text.replace(".000", ".0").replace(".500", "500"))
    assert len(read_weights(path)) == 2

"""Wide tables, long cells and the limit on decompressed size."""

import csv
import gzip
import random

import numpy as np
import pyarrow as pa
import pytest

import tilework as tw
from tests.naive import get_baskets
from tilework.io import decompression
from tilework.io.columns import dictionary_encoding
from tilework.io.labels import argsort_naturally


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("shape", [(20, 12_000), (12_000, 20)])
def test_wide_and_tall_matrices(read_data, shape, quote):
    cells = np.random.default_rng(0).random(shape) < 0.1
    lines = [",".join(["sample", *(f"g{index}" for index in range(shape[1]))])]
    lines += [
        f"{quote}s{i}{quote}," + ",".join(np.where(row, "1", "0")) for i, row in enumerate(cells)
    ]
    data = read_data("\n".join(lines))
    assert np.array_equal(data.matrix.toarray(), cells)
    assert (data.row_labels[-1], data.item_labels[-1]) == (f"s{shape[0] - 1}", f"g{shape[1] - 1}")


def test_quoted_cells_of_any_length(read_data):
    label, limit = "a, " * 700_000 + "z", csv.field_size_limit()
    assert get_baskets(read_data(f'"{label}",b\nb\n')) == [{label, "b"}, {"b"}]
    pairs = read_data(f'user,item\nann,b\nann,"{label}"\n', row="user", item="item")
    assert get_baskets(pairs) == [{label, "b"}]
    assert csv.field_size_limit() == limit


def test_natural_order_of_long_numbers():
    expected = ["x", "x2", "x010", "x11", "x" + "9" * 20_000, "x1" + "0" * 20_000, "y1"]
    for ordered in expected, ["0", "9", "10", "100"], ["2", "010", "11"], ["a\0b", "c"]:
        labels = ordered[::-1]
        assert [labels[index] for index in argsort_naturally(labels)] == ordered


def test_decompressed_size_is_limited(read_data, monkeypatch):
    monkeypatch.setattr(decompression, "MAX_BYTES_AT_ANY_RATIO", 600_000)
    monkeypatch.setattr(decompression, "_CHUNK_BYTES", 1000)
    content = gzip.compress(b"a,b\na\n" * 50_000)
    assert len(read_data(content * 2)) == 200_000
    with pytest.raises(tw.InputError, match="limit of 600,000 bytes"):
        read_data(content * 3)


@pytest.mark.parametrize("string_type", [pa.string(), pa.large_string()])
@pytest.mark.parametrize(("distinct_count", "run_length"), [(3, 1), (900, 1), (50, 9)])
def test_fast_encodings_keep_the_order(monkeypatch, distinct_count, run_length, string_type):
    monkeypatch.setattr(dictionary_encoding, "_MIN_LONG_LENGTH", 1)
    monkeypatch.setattr(dictionary_encoding, "_MIN_PARTITIONED_DISTINCT_SHARE", 0)
    monkeypatch.setattr(dictionary_encoding, "_CHUNK_LENGTH", 700)
    rng = random.Random(0)
    values = [str(rng.randrange(distinct_count)) * rng.randrange(3) for _ in range(3000)]
    values = [value for value in values for _ in range(run_length)]
    strings = pa.array(values, string_type)
    chunks = pa.chunked_array([strings[:1], strings[:0], strings[1:]])
    encoded = dictionary_encoding.encode_strings(chunks)
    dictionary = encoded.dictionary.to_pylist()
    assert dictionary == list(dict.fromkeys(values))
    assert [dictionary[code] for code in encoded.codes] == values


@pytest.mark.parametrize("separator", ",;\t| ")
@pytest.mark.parametrize(
    "cell",
    ["5", "05", "+5", "-5", "-0", "-05", "0x5", "5.0", "1e3", "NA", '"05"', "9" * 18, "9" * 30],
)
def test_a_late_cell_in_a_column_of_integers_stays_as_written(read_data, cell, separator):
    pairs = [(str(number % 50), str(number % 7)) for number in range(400)]
    for pairs_with_cell in [*pairs, (cell, "1")], [*pairs, ("1", cell)], [(cell, "1"), *pairs]:
        content = "\n".join(map(separator.join, pairs_with_cell))
        data = read_data(content, row=0, item=1, header=False, separator=separator)
        expected = {}
        for row, item in pairs_with_cell:
            expected.setdefault(row.strip('"'), set()).add(item.strip('"'))
        assert list(zip(data.row_labels, get_baskets(data), strict=True)) == list(expected.items())

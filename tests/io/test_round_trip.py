"""Random data, written in each supported form by other libraries, reads back equal."""

import csv
import gzip
import io
import json
import random

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import tilework as tw
from tests.naive import get_baskets
from tilework.io.writers.baskets import write_baskets

WORDS = ["oak", "red elm", "ash, white", "crème", "o'ak", '5" fir', "007", "7", "a;b", "x|y", "NA2"]


def generate_rows(rng):
    """A dict from row names to baskets that are not empty."""
    items = rng.sample(WORDS, rng.randint(4, len(WORDS))) + [
        f"g{n}" for n in range(rng.randrange(9))
    ]
    row_count = rng.choice([4, 12, 40, 350])
    rows = {f"s{n}": rng.sample(items, rng.randint(1, len(items) - 1)) for n in range(row_count)}
    return rows | {"s_all": items, "s_one": items[:1]}


def write_csv(records, rng):
    dialect = {"delimiter": rng.choice(",;\t|"), "lineterminator": rng.choice(["\n", "\r\n"])}
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(file := io.StringIO(), quoting=quoting, **dialect).writerows(records)
    preamble = rng.choice(["", "# exported today\n#\n", "% one\n%% two\n"])
    content = (preamble + file.getvalue()).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return rng.choice([bytes, gzip.compress])(content), {"separator": dialect["delimiter"]}


def write_workbook(records, rng):
    book = openpyxl.Workbook()
    for record in records:
        book.active.append(record)
    book.save(file := io.BytesIO())
    return file.getvalue(), {}


def write_parquet(records, rng):
    return pd.DataFrame(records[1:], columns=records[0]).to_parquet(), {}


def write_json_lines(records, rng):
    objects = (dict(zip(records[0], record, strict=True)) for record in records[1:])
    return "\n".join(map(json.dumps, objects)), {}


def get_items(rows):
    return list(rows["s_all"])


def build_matrix(rows, one, zero):
    body = (
        [name, *(one if x in basket else zero for x in get_items(rows))]
        for name, basket in rows.items()
    )
    return [["sample", *get_items(rows)], *body]


def build_pairs(rows):
    return [["sample", "note", "gene"], *([k, "-", item] for k, v in rows.items() for item in v)]


def build_lists(rows, formatter):
    return [["sample", "genes"], *([name, formatter(basket)] for name, basket in rows.items())]


TABLES = {
    "pairs": (build_pairs, {"row": "sample", "item": "gene"}),
    "binary": (lambda rows: build_matrix(rows, 1, 0), {}),
    "boolean": (lambda rows: build_matrix(rows, True, False), {}),
    "words": (lambda rows: build_matrix(rows, "ja", "nein"), {"layout": "matrix"}),
    "marks": (lambda rows: build_matrix(rows, "x", None), {"layout": "matrix"}),
    "present": (lambda rows: build_matrix(rows, "MUT", "WT"), {"present": "MUT"}),
    "threshold": (lambda rows: build_matrix(rows, 4, -2), {"min_value": 3}),
    "json cells": (lambda rows: build_lists(rows, json.dumps), {"row": 0, "item": 1}),
    "python cells": (lambda rows: build_lists(rows, repr), {}),
    "split cells": (lambda rows: build_lists(rows, "/".join), {"row": 0, "item": 1, "split": "/"}),
}


def assert_equal_rows(data, rows, has_names=True):
    assert get_baskets(data) == list(map(set, rows.values()))
    assert list(data.row_labels) == list(rows if has_names else range(len(rows)))


@pytest.mark.parametrize("write", [write_csv, write_workbook, write_parquet, write_json_lines])
@pytest.mark.parametrize("table", TABLES)
def test_tables(read_data, table, write):
    build_records, options = TABLES[table]
    for seed in range(20 if write is write_csv else 4):
        rng = random.Random(seed)
        rows = generate_rows(rng)
        content, dialect = write(build_records(rows), rng)
        assert_equal_rows(read_data(content, "data.bin", **options, **dialect), rows)


def write_arff(rows):
    names = (item.replace("'", "\\'") for item in get_items(rows))
    header = ["@relation r", *(f"@attribute '{name}' numeric" for name in names), "@data"]
    indices = (sorted(map(get_items(rows).index, basket)) for basket in rows.values())
    return "\n".join([*header, *("{" + ",".join(f"{i} 1" for i in row) + "}" for row in indices)])


def write_spmf(rows):
    codes = {item: str(code) for code, item in enumerate(get_items(rows), 100)}
    header = [f"@ITEM={code}={item}" for item, code in codes.items()]
    return "\n".join([*header, *(" ".join(map(codes.get, basket)) for basket in rows.values())])


def write_burmeister(rows):
    marks = ["".join(record[1:]) for record in build_matrix(rows, "X", ".")[1:]]
    sizes = [str(len(rows)), str(len(get_items(rows)))]
    return "\n".join(["B", "", *sizes, "", *rows, *get_items(rows), *marks])


def write_padded_frame(rows):
    width = len(get_items(rows))
    padded = [[*basket, *[None] * width][:width] for basket in rows.values()]
    return pd.DataFrame(padded, list(rows)).to_csv()


TEXT_FORMS = {  # A writer, the file's name, and whether the rows keep their names.
    "arff": (write_arff, "a.txt", False),
    "spmf": (write_spmf, "a.txt", False),
    "burmeister": (write_burmeister, "a.txt", True),
    "gmt": (
        lambda rows: "\n".join("\t".join([k, "na", *v]) for k, v in rows.items()),
        "a.gmt",
        True,
    ),
    "json object": (json.dumps, "a.json", True),
    "json array": (lambda rows: json.dumps(list(rows.values()), indent=1), "a.json", False),
    "json lines": (lambda rows: "\n".join(map(json.dumps, rows.values())), "a.jsonl", False),
    "python lines": (lambda rows: "\n".join(map(repr, rows.values())), "a.txt", False),
    "padded frame": (write_padded_frame, "a.csv", True),
}


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_formats(read_data, form):
    write, name, has_names = TEXT_FORMS[form]
    for seed in range(20):
        rows = generate_rows(random.Random(seed))
        assert_equal_rows(read_data(write(rows), name), rows, has_names)


@pytest.mark.parametrize("write", [write_csv, write_workbook])
def test_baskets(read_data, write):
    for seed in range(40 if write is write_csv else 4):
        rng = random.Random(seed)
        rows = generate_rows(rng)
        content, dialect = write(list(rows.values()), rng)
        assert_equal_rows(read_data(content, layout="baskets", **dialect), rows, has_names=False)
        content, dialect = write([[name, *basket] for name, basket in rows.items()], rng)
        assert_equal_rows(read_data(content, layout="baskets", row=0, **dialect), rows)


def test_categories_and_matrix_market(read_data):
    for seed in range(10):
        rng = random.Random(seed)
        records = [rng.choices(WORDS, k=3) for _ in range(30)]
        content, dialect = write_csv([["p", "q", "r"], *records], rng)
        data = read_data(content, layout="categories", header=True, **dialect)
        assert get_baskets(data) == [set(map("{}={}".format, "pqr", r)) for r in records]
        matrix = sparse.random_array((9, 7), density=0.3, rng=seed)
        mmwrite(file := io.BytesIO(), matrix)
        assert np.array_equal(read_data(file.getvalue()).matrix.toarray(), matrix.toarray() > 0)


AWKWARD = [
    "+44",
    "# c",
    "#unused",
    "'q",
    "=1+1",
    "-5",
    "% d",
    "@e=1",
    "0",
    "1",
    "2",
    "Item 1",
    "sep=;",
]
AWKWARD += [
    "['a']",
    "{b}",
    " pad ",
    "a\nb",
    '"',
    "",
    "NA",
    "5.0",
    "B",
    "e\u0301",
    "-1",
    "-2",
    *WORDS,
]


@pytest.mark.parametrize("suffix", [".csv", ".dat"])
def test_expanded_baskets(tmp_path, suffix):
    for seed in range(300):
        rng = random.Random(seed)
        words = [x for x in AWKWARD if suffix == ".csv" or len(x.split()) == 1]
        items, row_count = rng.sample(words, rng.randint(1, 5)), rng.randint(1, 6)
        items = [("app", item) for item in items] if rng.random() < 0.2 else items
        names = rng.choices(AWKWARD, k=row_count)
        names = rng.choice([None, None, names, [(name, "x y") for name in names]])
        cells = np.random.default_rng(seed).random((row_count, len(items))) < rng.choice([0.5, 0.9])
        data = tw.Transactions(sparse.csr_array(cells), names, items)
        write_baskets(data, path := tmp_path / f"data{suffix}")
        copy = tw.read(path)
        assert (copy.row_labels, get_baskets(copy)) == (data.row_labels, get_baskets(data)), seed
        assert set(copy.item_labels) == set(items)

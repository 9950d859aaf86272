"""Pairs, matrices and categories in text files."""

import csv
import gzip
import io
import random

import pytest

import tilework as tw
from tests.naive import get_baskets
from tilework.io import disk
from tilework.io.readers import regular_csv, splitting

ORDERS = (
    'Invoice,Product,Qty\n007,bread,1\n007,"crème, épaisse",2\n7,bread,1\n8,NA,3\n007,bread,1\n'
)
BY_INVOICE = [("007", {"bread", "crème, épaisse"}), ("7", {"bread"}), ("8", {"NA"})]
GRANTS = "user,mail,chat,vpn\nann,1,1,0\nbob,0,1,0\ncy,0,0,0\nann,1,0,0\n"
BY_USER = [("ann", {"mail", "chat"}), ("bob", {"chat"}), ("cy", set()), ("ann", {"mail"})]


@pytest.fixture
def read_rows(read_data):
    def read_rows(*arguments, **options):
        data = read_data(*arguments, **options)
        return list(zip(data.row_labels, get_baskets(data), strict=True))

    return read_rows


def generate_variants(text):
    """The table in other encodings, CSV dialects and record endings, and below titles."""
    records = list(csv.reader(io.StringIO(text)))

    def format_csv(records, **dialect):
        csv.writer(buffer := io.StringIO(), **dialect).writerows(records)
        return buffer.getvalue()

    yield from (text, text.rstrip(), gzip.compress(text.encode()))
    yield from (text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252"))
    yield from (text.replace("\n", ending) for ending in ("\r", "\n\n", ",,\n", "\n,,\n", "\n \n"))
    yield from (format_csv(records, delimiter=separator) for separator in ",;\t|")
    yield format_csv(records, quoting=csv.QUOTE_ALL)
    yield format_csv(records, quoting=csv.QUOTE_ALL).replace('","', '", "')
    yield format_csv([f" {cell} " for cell in record] for record in records)
    yield format_csv(["", *record] for record in records)
    yield format_csv([records[0], *([*record, ""] for record in records[1:])])
    yield format_csv([*records[:3], records[0], *records[3:]])
    yield text.replace("è", "e\u0300")
    yield from (
        preamble + text
        for preamble in (
            "Export\n",
            "User, invoice and product list\n",
            "Invoice Product User\n\n",
            "May, 2024,,\n,,\n",
            "By:,Ann\nOn:,4 May\n\n",
        )
    )


@pytest.mark.parametrize("content", list(generate_variants(ORDERS)), ids=lambda _: "")
def test_pair_file_variants(read_rows, content):
    assert read_rows(content, row="invoice", item="PRODUCT") == BY_INVOICE
    assert read_rows(content, row=0, item=1) == BY_INVOICE
    with pytest.raises(tw.InputError, match=r"Invoice, Product, Qty.*`row` and `item`"):
        read_rows(content)


@pytest.mark.parametrize("content", list(generate_variants(GRANTS)), ids=lambda _: "")
def test_matrix_file_variants(read_rows, content):
    assert (
        read_rows(content)
        == read_rows(content, layout="matrix")
        == read_rows(content, row="USER")
        == BY_USER
    )


@pytest.mark.parametrize(
    ("one", "zero"),
    [("TRUE", "FALSE"), ("true", "False"), ("1.0", "0.0"), ("1", ""), ("1", "false")],
)
def test_spellings_of_one_and_zero(read_rows, read_data, one, zero):
    content = GRANTS.replace("0", "z").replace("1", one).replace("z", zero)
    assert read_rows(content) == read_rows(content, layout="categories", row="user") == BY_USER
    assert read_data(content).item_labels == ("mail", "chat", "vpn")


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("0,1,1\n1,0,1\n", "a.csv", [(0, {"1", "2"}), (1, {"0", "2"})]),
        ("0 1 1\n1 0 1\n", "a.dat", [(0, {"1", "2"}), (1, {"0", "2"})]),
        ("a,b\n1,0\n1,1\n", "a.csv", [(0, {"a"}), (1, {"a", "b"})]),
        ("x,1,0\ny,1,1\n", "a.csv", [("x", {"1"}), ("y", {"1", "2"})]),
        (",a,b\n0,1,0\n1,1,1\n", "pandas.csv", [("0", {"a"}), ("1", {"a", "b"})]),
        (",0,1\n0,1,0\n1,1,1\n", "pandas.csv", [("0", {"0"}), ("1", {"0", "1"})]),
        ("0,1,2\n1,0,0\n1,1,0\n0,0,1\n", "pandas.csv", [(0, {"0"}), (1, {"0", "1"}), (2, {"2"})]),
        ('"a" "b c"\n"x" 1 0\n"y" 1 1\n', "r.txt", [("x", {"a"}), ("y", {"a", "b c"})]),
        ("id,a,b\n0,1,0\n1,1,1\n", "a.csv", [("0", {"a"}), ("1", {"a", "b"})]),
        ("gene,1,2,3\nTP53,1,0,0\nSUM,0,1,0\n", "a.csv", [("TP53", {"1"}), ("SUM", {"2"})]),
        ("101,102,103\n1,0,0\n0,1,0\n", "a.csv", [(0, {"101"}), (1, {"102"})]),
        ("id,a,b\n17,1,0\n4,1,1\n", "a.csv", [("17", {"a"}), ("4", {"a", "b"})]),
        ("a,b,name\n1,0,x\n1,1,y\n", "a.csv", [("x", {"a"}), ("y", {"a", "b"})]),
    ],
)
def test_matrices_that_need_no_option(read_rows, content, name, expected):
    assert read_rows(content, name) == expected


def test_matrix_inference_checks_all_records(read_rows):
    with pytest.raises(tw.InputError, match="looks like a table"):
        read_rows("a,b\n" + "1,0\n0,1\n" * 2000 + "7,9\n")
    with pytest.raises(tw.InputError, match="looks like a table"):
        read_rows("hair,legs,eggs\n" + "1,4,0\n0,2,1\n" * 5)


def test_pivot_table_totals(read_rows):
    content = "Row Labels,a,b,Grand Total\nann,1,1,2\nbob,1,,1\nGrand Total,2,1,3\n"
    assert (
        read_rows(content)
        == read_rows(content, layout="matrix")
        == [("ann", {"a", "b"}), ("bob", {"a"})]
    )


def test_quantities_and_marks(read_rows):
    assert read_rows("a,b\n2,3\n0,1\n", layout="matrix") == [(0, {"a", "b"}), (1, {"b"})]
    assert read_rows("plot,a,b\n1,2,0\n2,0,3\n3,0%,$1\n", layout="matrix")[2] == ("3", {"b"})
    assert read_rows("host,80,443\na,2,0\nb,0,3\n", layout="matrix") == [
        ("a", {"80"}),
        ("b", {"443"}),
    ]
    assert read_rows("# user,a,b\nann,1,0\n", row="user") == [("ann", {"a"})]
    mixed = "who;a;b;c\nx1;1;no;0,5\nx2;;yes;0,0\n"
    assert read_rows(mixed, layout="matrix") == [("x1", {"a", "c"}), ("x2", {"b"})]
    assert read_rows("a,b\n1,NA\n0,1\n", missing="NA") == [(0, {"a"}), (1, {"b"})]


def test_categories(read_rows):
    content = "color,legs,wild\nred,4,1\n?,0,0\nred,,1\n"
    assert [items for _, items in read_rows(content, layout="categories", missing=["?"])] == [
        {"color=red", "legs=4", "wild"},
        {"legs=0"},
        {"color=red", "wild"},
    ]
    assert read_rows("y,a\ny,b\n", layout="categories") == [
        (0, {"0=y", "1=a"}),
        (1, {"0=y", "1=b"}),
    ]


def test_lists_in_cells(read_rows):
    papers = 'Title,Authors,Keywords\nP,Ann; Bo,"maps,,trees"\nQ,Bo;,maps\nR,,trees\n'
    by_title = [("P", {"Ann", "Bo"}), ("Q", {"Bo"})]
    assert read_rows(papers, row="Title", item="Authors", split=";") == by_title
    assert read_rows(papers, item="Authors", split=";") == [
        (0, {"Ann", "Bo"}),
        (1, {"Bo"}),
        (2, set()),
    ]
    split = {"authors": ";", "keywords": ","}
    assert read_rows(papers, row="Authors", item="Keywords", split=split) == [
        ("Ann", {"maps", "trees"}),
        ("Bo", {"maps", "trees"}),
    ]
    first = read_rows(papers, layout="categories", row="Title", split=split)[0]
    assert first == ("P", {"Authors=Ann", "Authors=Bo", "Keywords=maps", "Keywords=trees"})


def test_rows_named_by_several_columns(read_rows):
    content = "who,day,what\n1,mon,a\n1,tue,a\n1,mon,b\n2,,b\n"
    assert read_rows(content, row=["who", "day"], item="what") == [
        (("1", "mon"), {"a", "b"}),
        (("1", "tue"), {"a"}),
    ]


def test_named_baskets(read_rows):
    content = "ann,a,b\nbob\nann,b,?,ann\n"
    expected = [("ann", {"a", "b"}), ("bob", set()), ("ann", {"b", "ann"})]
    assert read_rows(content, layout="baskets", row=0, missing="?") == expected


@pytest.mark.parametrize("header", ["", "user perm\n", "# from to\n", "Grants\nuser_id perm_id\n"])
def test_two_columns_need_no_names(read_rows, header):
    expected = [("5", {"1", "2"}), ("1", {"1"})]
    assert read_rows(header + "  5   1\n  1 1\n  5   2 \n", "a.txt", layout="pairs") == expected


def test_notices(read_rows, caplog):
    content = "r,i\n1,Tp53\n1,TP53\n2,TP53\n,x\n3,\n"
    assert read_rows(content, row="r", item="i") == [("1", {"Tp53", "TP53"}), ("2", {"TP53"})]
    skipped, dropped, kept = caplog.messages
    assert "Skipped 2 records with an empty row or item" in skipped
    assert "Dropped 1 of 3 rows" in dropped
    assert "TP53/Tp53" in kept
    assert read_rows(content, row="r", item="i", ignore_case=True) == [
        ("1", {"TP53"}),
        ("2", {"TP53"}),
    ]


def test_quotes(read_rows):
    content = 'r,i\n1,5" nail\n2,6" nail\n3,"a,\nb"\n'
    with pytest.raises(tw.InputError, match="takes in the lines"):
        read_rows(
            content + '4,"x\n5,y\n6,"z" z\n'.replace("x", "x,"),
            "a.csv",
            row="r",
            item="i",
            separator=",",
        )
    assert read_rows(content[:-10], row="r", item="i") == [("1", {'5" nail'}), ("2", {'6" nail'})]
    assert read_rows('r,i\n3,"a,\nb"\n', row="r", item="i") == [("3", {"a,\nb"})]


LONG_PAIRS = "r,i\n" + "1,a\n" * 2000


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (ORDERS, {"row": "Invoice", "item": "Prodcut"}, "'Prodcut'.*Invoice, Product, Qty"),
        (ORDERS, {"row": "No", "item": "Such"}, "'No'.*Invoice, Product, Qty"),
        (ORDERS, {"item": "Product"}, "needs `row`"),
        (ORDERS, {"row": "Invoice"}, "looks like a table"),
        (ORDERS, {"layout": "pairs"}, "`row` and `item`"),
        (ORDERS, {"row": "Qty", "item": "qty"}, "both name"),
        (ORDERS, {"layout": "matrix", "item": "Qty"}, "drop it"),
        (ORDERS, {"row": 0, "item": 1, "split": 5}, "`split`"),
        (ORDERS, {"row": 0, "item": 1, "sheet": "A"}, "`sheet` does not apply"),
        ("r,i\n", {"row": "r", "item": "i"}, "no rows"),
        ("r,i\n1,\n", {"row": "r", "item": "i"}, "no rows"),
        ("r,i,i\n1,a,b\n", {"row": "r", "item": "i"}, "2 columns named"),
        ("a,b\n" + "1,0\n" * 20 + "1,n/a\n", {}, "b is 0/1 but for 'n/a'"),
        ("a,a\n1,0\n0,1\n", {}, "two columns named"),
        ("a,b\n1,NA\n0,1\n", {"layout": "matrix"}, "`missing`"),
        ("root,17\n1,22\n2,33\n", {"layout": "pairs"}, "`header=True`"),
        ("ann,tea\nbob,jam\n", {"layout": "pairs"}, "`header=True`"),
        (LONG_PAIRS + "2,milk, whole\n", {"row": "r", "item": "i"}, "more cells.*milk, whole"),
        (LONG_PAIRS + '2,"b\n3,c\n', {"row": "r", "item": "i"}, "never closed"),
        (LONG_PAIRS + '2,"b\n', {"row": "r", "item": "i"}, "never closed"),
        (gzip.compress(LONG_PAIRS.encode())[:-9], {}, "cut short"),
    ],
    ids=lambda _: "",
)
def test_errors(read_rows, content, options, message):
    with pytest.raises(tw.InputError, match=message):
        read_rows(content, **options)


@pytest.mark.property
@pytest.mark.parametrize("seed", range(12))
def test_random_files_match_naive_parsing(read_rows, seed, monkeypatch):
    monkeypatch.setattr(splitting, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(disk, "_MIN_MAPPED_SIZE", 0)
    monkeypatch.setattr(regular_csv, "_BLOCK_BYTES", 2000)
    rng, letters = random.Random(seed), "ab" + "é€" * (seed % 4 < 2) + ',"\n' * (seed % 2)
    words = ["".join(["x", *rng.choices(letters, k=rng.randrange(20)), "x"]) for _ in range(700)]
    records = [rng.choices(words, k=rng.randint(2, 3 if seed % 3 else 2)) for _ in range(1500)]
    csv.writer(buffer := io.StringIO()).writerows(
        [["r", "i", "more"][: 3 if seed % 3 else 2], *records]
    )
    expected = {}
    for row, item, *_ in records:
        expected.setdefault(row, set()).add(item)
    assert read_rows(buffer.getvalue(), row="r", item="i") == list(expected.items())
    baskets = read_rows(buffer.getvalue(), layout="baskets", header=True, separator=",")
    assert baskets == list(enumerate(map(set, records)))


@pytest.mark.parametrize("block_bytes", range(40, 56))
def test_quoted_line_breaks_at_block_boundaries(read_data, block_bytes, monkeypatch):
    monkeypatch.setattr(regular_csv, "_BLOCK_BYTES", block_bytes)
    items = [f"a{number}\nb,c" for number in range(30)]
    records = "".join(f'{row},"{item}"\n' for row, item in enumerate(items))
    data = read_data("user,right\n" + records, row="user", item="right")
    assert get_baskets(data) == [{item} for item in items]

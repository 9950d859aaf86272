"""Baskets in delimited text: separators, encodings, quotes and titles."""

import pytest

import tilework as tw
from tests import shared
from tests.naive import get_baskets

BASKET_TEXT = "bread,milk,crème\nmilk\n007,7,NA,bread\nbread,crème\n"
BASKETS = [{"bread", "milk", "crème"}, {"milk"}, {"007", "7", "NA", "bread"}, {"bread", "crème"}]
INVOICES = "Invoice,Product,Note\n1,bread,\n1,milk,cold\n2,bread,\n3,tea,\n"


@pytest.fixture
def read_baskets(read_data):
    return lambda *arguments, **options: get_baskets(read_data(*arguments, **options))


@pytest.mark.parametrize(
    "content",
    [
        BASKET_TEXT,
        BASKET_TEXT.rstrip(),
        *(
            preamble + BASKET_TEXT
            for preamble in ("sep=,\n", "# Exported: May; 4\n", "Sales in May,,\n,,\n")
        ),
        *(BASKET_TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(BASKET_TEXT.replace(",", separator) for separator in (";", "\t", "|", " , ", ",,")),
        *(BASKET_TEXT.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        BASKET_TEXT.replace("è", "e\u0300", 1),
        BASKET_TEXT.replace("milk", '"milk" '),
        BASKET_TEXT.replace("milk", "milk,milk"),
        "bread,milk,crème,\nmilk,,,\n007,7,NA,bread\nbread,crème,,\n",
    ],
)
def test_file_variants(read_baskets, content):
    assert read_baskets(content) == BASKETS


@pytest.mark.parametrize("separator", [" ", "  ", "\t", ",", ", "])
def test_dat_file_separators(read_baskets, separator):
    assert read_baskets(BASKET_TEXT.replace(",", separator), "DATA.DAT") == BASKETS


def test_quoted_cells(read_baskets):
    assert read_baskets('"a, b",c\n"x\ny"\nc,d,"5"" nail"\n') == [
        {"a, b", "c"},
        {"x\ny"},
        {"c", "d", '5" nail'},
    ]


@pytest.mark.parametrize(
    "content",
    [
        INVOICES,
        "Sales in May\n\n" + INVOICES,
        "Sales in May,,\n" + INVOICES,
        INVOICES + "4,tea,\nTotal,5\n",
        "1,bread\n1,milk\n2,bread\n",
        "1,0,2\n2,0,1\n",
        "ann,tea\nann,jam\nbob,\nbob,tea\n",
        "user,item\nann,tea\nann,jam, strawberry\nbob,tea\n",
        "".join(f"{n // 3},p{n % 7}{f',c{n // 9}' * (n % 2)}\n" for n in range(60)),
        "1,,x\n2,x,\n3,,x\n",
        "invoice,item,note\n1,a\n1,b,cold\n2,a\n3,c\n",
        "1,tea,2\n" * 30 + "2,jam,\n",
        "1,tea\n2,jam\n" * 15 + "3,milk, whole\n",
        INVOICES + "4,jam,\n5,jam,\n" * 10 + INVOICES,
    ],
)
def test_table_is_not_read_as_baskets(read_baskets, content):
    with pytest.raises(tw.InputError, match=r"looks like a table.*`layout`"):
        read_baskets(content)


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\n",
        "a,b\na,c\nc\n",
        "c\na,b\na,c\n",
        "a\nb\na\n",
        "milk\nbread,jam\nbread,tea\n",
        "a,b\nc,d,e\nf,g,h\n",
    ],
)
def test_tiny_baskets_need_no_option(read_baskets, content):
    assert read_baskets(content) == [set(line.split(",")) for line in content.split()]


@pytest.mark.parametrize("header", ["Items", "Item 1,Item 2,Item 3", "V1,V2,V3"])
def test_header_with_numbered_item_columns(read_baskets, header):
    assert read_baskets(f"{header}\n{BASKET_TEXT}") == BASKETS


def test_first_basket_is_not_a_title(read_baskets):
    assert read_baskets("whole milk\n\nwhole\xa0milk,tea\nwhole milk\n")[:2] == [
        {"whole milk"},
        {"whole milk", "tea"},
    ]
    assert read_baskets("#ai,#python\n#ai\n") == [{"#ai", "#python"}, {"#ai"}]
    assert read_baskets("green tea\n\na,b\nb\n", header=False)[0] == {"green tea"}


def test_separator_from_suffix_or_directive(read_baskets):
    assert read_baskets("Li, J\tDoe, A\nLi, J\n", "a.tsv") == [{"Li, J", "Doe, A"}, {"Li, J"}]
    assert read_baskets("1,5 a|b\n3,5\nnew\xa0york\n", "a.dat") == [
        {"1,5", "a|b"},
        {"3,5"},
        {"new york"},
    ]
    assert read_baskets("sep=;\nmilk, whole\nbread\n") == [{"milk, whole"}, {"bread"}]
    assert read_baskets("milk\n" * 5000 + "milk;tea\n")[-1] == {"milk", "tea"}


def test_other_separators_inside_items(read_baskets):
    assert read_baskets("a b\nb c d\n" * 3000 + "a 1,2-diol\n", "a.txt")[-1] == {"a", "1,2-diol"}
    assert read_baskets("a,b\tc\nd\te|f\tc\n" * 50, "a.txt")[:2] == [
        {"a,b", "c"},
        {"d", "e|f", "c"},
    ]
    assert read_baskets("milk 1,5%;bread\nbread;jam;tea\nmilk 1,5%\n")[2] == {"milk 1,5%"}
    assert read_baskets("whole milk,tea\ntea\n", "a.dat") == [{"whole milk", "tea"}, {"tea"}]
    assert read_baskets("1,a;b;c\n2,a;b;d\n", row=0, item=1, split=";")[1] == {"a", "b", "d"}
    assert read_baskets("TID,Items\n1,a,b\n2,b\n3,a,b,c\n", row=0)[0] == {"a", "b"}


@pytest.mark.parametrize("item", ["€5", "молоко", "α-actin", "™"])  # noqa: RUF001
def test_utf_8_is_always_detected(read_baskets, item):
    assert read_baskets(f"milk,bread\nmilk\n\ufeff{item},milk\n")[2] == {item, "milk"}


def test_options_resolve_ambiguity(read_baskets):
    assert read_baskets("x,y\na,b\n", layout="baskets", header=True) == [{"a", "b"}]
    assert read_baskets("a b\nc\n", separator="space") == [{"a", "b"}, {"c"}]
    assert read_baskets("a b\nc\n", separator=",") == [{"a b"}, {"c"}]
    assert read_baskets("чай,хлеб\n".encode("koi8-r"), encoding="koi8-r") == [{"чай", "хлеб"}]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (" \n,,\n", {}, "is empty"),
        (bytes(range(256)) * 9, {}, "not text"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08", {}, "not a workbook"),
        ('a,"b\nc\nd,e\n', {}, "never closed"),
        ('milk,"12 inch\nbread,eggs\ntea\nmilk,"big" box\n', {}, "takes in the lines"),
        ("invoice,item\n1,a\n1,b\n", {"name": "a.dat"}, "looks like a table"),
        ("userID\tweight\n1\t5\n1\t6\n", {"name": "a.dat"}, "looks like a table"),
        ("0,1,2\n2,0,1\n", {}, "may or may not name the columns"),
        (BASKET_TEXT, {"header": "no"}, "header"),
        (BASKET_TEXT, {"encoding": 5}, "encoding"),
        ("1 2 3\n2 3\n", {}, "separator"),
        (BASKET_TEXT, {"separator": "::"}, "separator"),
        (BASKET_TEXT, {"encoding": "nonsense"}, "encoding"),
        (BASKET_TEXT, {"layout": "nonsense"}, "layout"),
        (BASKET_TEXT, {"name": "data.arff"}, "not valid ARFF"),
    ],
)
def test_invalid_file_errors(read_baskets, content, options, message):
    with pytest.raises(tw.InputError, match=message):
        read_baskets(content, **options)


@shared.requires_data
@pytest.mark.parametrize("name", ["online_retail_2010-12-01", "vis_papers", "zoo"])
def test_real_tables_require_a_layout(name):
    with pytest.raises(tw.InputError, match="looks like a table"):
        shared.read_dataset(f"real/{name}.csv")

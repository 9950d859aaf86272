"""Comment and preamble records, and items that start as they do."""

import pytest

import tilework as tw
from tests.naive import get_baskets

PREAMBLES = [
    "# made by hand\n#\n# on 4 May, 2024; twice\n\n",
    "% bip unweighted\n%\n%% 3 2 2\n",
    '@SOURCE="a, b"\n@NOTE=x\n',
    "#version 2.4\n" + "".join(f"##contig=<ID={n},length=5>\n" for n in range(3000)),
    "#format=2\n#source: the user list\n",
    '"# Exported, in May",,\n#,,\n',
    '# an open " quote\n',
]


@pytest.mark.parametrize("preamble", PREAMBLES, ids=lambda _: "")
@pytest.mark.parametrize(
    ("body", "name", "options"),
    [
        ("1,2\n2\n1,2,3\n", "a.csv", {}),
        ("1 2\n2\n1 2 3\n", "a.dat", {}),
        ("u\t1\t2\nv\t2\nw\t1\t2\t3\n", "a.rmp", {"row": 0}),
        (
            "who\twhat\nu\t1\nu\t2\nv\t2\nw\t1\nw\t2\nw\t3\n",
            "a.maf",
            {"row": "who", "item": "what"},
        ),
        ("5 1 \n5 2 \n6 2 \n7 1 \n7 2 \n7 3 \n", "out.x", {"row": 0, "item": 1}),
        ("name;1;2;3\nu;1;1;0\nv;0;1;0\nw;1;1;1\n", "a.csv", {}),
    ],
)
def test_preambles(read_data, preamble, body, name, options):
    expected = [{"1", "2"}, {"2"}, {"1", "2", "3"}]
    assert get_baskets(read_data(preamble + body, name, **options)) == expected
    *head, last = body.splitlines(keepends=True)
    interleaved = "".join([preamble, *head, "# the last one\n", last, "% end\n"])
    assert get_baskets(read_data(interleaved.replace("\n", "\r\n"), name, **options)) == expected


@pytest.mark.parametrize(
    "content",
    [
        "#ai,#ml\n#ai\nnews,#ml\n",
        "#ai\n#ml,#ai\n#ml\n",
        "#ai,news\nnews\nsport,news,tv\n",
        "@ann,@bo\nnews,@ann\n@bo\n",
        "# c,d\nd,# c\nd\n",
        "pen\n#2 pencil\npen,ink\n%fat\n",
    ],
)
def test_items_that_start_with_a_marker(read_data, content):
    assert get_baskets(read_data(content)) == [set(x.split(",")) for x in content.splitlines()]


def test_order_numbers_and_quoted_lines_are_data(read_data):
    orders = "#1001,oak\n#1001,elm\n#1002,oak\n"
    for content in orders, f"order,item\n{orders}", f"# May\norder,item\n{orders}":
        assert read_data(content, row=0, item=1).row_labels == ("#1001", "#1002")
    data = read_data('user,item\nann,"a\n# b\nc"\n', row=0, item=1)
    assert data.item_labels == ("a\n# b\nc",)


@pytest.mark.parametrize("marker", ["#", "# ", "%"])
def test_a_commented_header(read_data, marker):
    matrix = read_data(f"# a note\n{marker}OTU ID\toak\telm\nu\t1\t0\nv\t1\t1\n", "a.tsv")
    assert (matrix.row_labels, matrix.item_labels) == (("u", "v"), ("oak", "elm"))
    pairs = f"{marker}who,what\nann,oak\nbo,oak\n"
    assert read_data(pairs, row="who", item="what").row_labels == ("ann", "bo")


def test_a_column_name_may_start_with_a_marker(read_data):
    assert len(read_data("##x=1\n#CHROM\tID\nc1\ta\nc2\ta\n", row="#CHROM", item="ID")) == 2
    assert len(read_data("#,user,item\n1,ann,a\n2,bo,a\n", row="user", item="item")) == 2


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("#draft\noak,elm\noak\n", {}),
        ("oak,elm\noak\n#end of list\n", {}),
        ("user,item\nann,oak\n# bo,oak\ncy,elm\n", {"row": "user", "item": "item"}),
    ],
)
def test_ambiguous_lines_are_resolved_by_comment(read_data, content, options):
    with pytest.raises(tw.InputError, match=r"may be a comment or a record.*`comment=False`"):
        read_data(content, **options)
    assert len(read_data(content, **options, comment="#")) == 2
    assert len(read_data(content, **options, comment=False)) == 3


def test_any_comment_prefix(read_data):
    assert get_baskets(read_data("// x\na,b\n// y\nb\n", comment="//")) == [{"a", "b"}, {"b"}]


@pytest.mark.parametrize("header", ["", "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n", '@FILETYPE="x"\n'])
@pytest.mark.parametrize("options", [{}, {"layout": "baskets"}])
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("1 -1 2 3 -1 -2\n4 -1 -2\n", "sequences"),
        ("<0> 1 -1 <1> 2 -1 -2\n<0> 3 -1 -2\n", "sequences"),
        ("1[5] -1 2[1] -1 -2 SUtility:6\n", "sequences"),
        ("3 5 1:30:1 3 26\n2 4:8:6 2\n", "utilities"),
        ("1 2 #SUP: 4\n2 #SUP: 5\n", "mined patterns"),
    ],
)
def test_other_spmf_files_are_rejected(read_data, header, options, body, kind):
    with pytest.raises(tw.InputError, match=f"contains {kind} in SPMF's format"):
        read_data(header + body, "a.txt", **options)


def test_a_word_among_numbers_is_a_comment(read_data):
    assert read_data("#part 1\n1 2\n#part2\n1\n2 3 4\n", "a.dat").n_ones == 6
    with pytest.raises(tw.InputError, match="sequences"):
        read_data("1 -1 2 -1 -2\n#c\n5 -1 -2\n4\n", "a.txt")


def test_prose_that_mentions_an_item_is_ambiguous(read_data):
    with pytest.raises(tw.InputError, match="`comment=False`"):
        read_data("#Baskets from the oak shop\noak elm\noak\n", "a.txt")


def test_a_directive_below_the_header(read_data):
    body = "\tsite\tage\n#q2:types\tcategorical\tnumeric\ns1\tgut\t3\ns2\tskin\t3\n"
    with pytest.raises(tw.InputError, match="`comment=False`"):
        read_data(f"sample-id{body}", layout="categories")
    for corner in "sample-id", "#SampleID":
        data = read_data(corner + body, layout="categories", comment="#")
        assert data.item_labels == ("site=gut", "site=skin", "age=3")


def test_marked_records_are_kept_below_a_marked_preamble(read_data):
    assert len(read_data("#ai\n@bo\n#ml\n@cy\n")) == 4
    data = read_data("#version 2\norder,item\n7,oak\n#8,elm\n9,oak\n", row="order", item="item")
    assert data.row_labels == ("7", "#8", "9")

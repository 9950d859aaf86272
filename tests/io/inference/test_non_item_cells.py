"""Headers, index columns and leading columns that are not items."""

import pandas as pd
import pytest

import tilework as tw
from tests.naive import get_baskets

BASKETS = [["oak", "elm"], ["ash"], ["elm", "fir", "oak"], ["fir"], ["oak", "ash"]] * 6
EXPECTED = list(map(set, BASKETS))
NUMBERS = [[5, 7], [9], [7, 11, 5], [11], [5, 9]]


def build_frame(baskets):
    return pd.DataFrame([[*basket, None, None][:3] for basket in baskets])


def join_records(records, separator=","):
    return "".join(separator.join(map(str, record)) + "\n" for record in records)


def prepend_cells(cells):
    return join_records([cell, *basket] for cell, basket in zip(cells, BASKETS, strict=True))


def write_like_r(separator, corner):
    header = [*corner, '"V1"', '"V2"', '"V3"']
    padded = ([*(f'"{item}"' for item in basket), "NA", "NA"][:3] for basket in BASKETS)
    body = ([f'"{number}"', *basket] for number, basket in enumerate(padded, 1))
    return join_records([header, *body], separator)


@pytest.mark.parametrize("options", [{}, {"layout": "baskets"}])
@pytest.mark.parametrize(
    "content",
    [
        build_frame(BASKETS).to_csv(),
        build_frame(BASKETS).to_csv(index=False),
        build_frame(BASKETS).to_csv(sep="\t", na_rep="NaN"),
        build_frame(BASKETS).set_axis(range(90, 0, -3)).to_csv(sep=";"),
        build_frame(BASKETS).to_csv(index_label="Unnamed: 0"),
        build_frame(BASKETS).reset_index(names="Unnamed: 0").to_csv(),
        build_frame(BASKETS).add_prefix("item_").to_csv(),
        pd.Series(BASKETS).to_csv(),
        pd.Series(BASKETS).to_csv(index=False),
        write_like_r(",", ['""']),
        write_like_r(";", ['""']),
        write_like_r("\t", []),
        ",itemList\n" + prepend_cells(range(1, 31)),
        "Kunde,Ware 1,Ware 2,Ware 3\n" + prepend_cells(["ann", "bo", "cy"] * 10),
        "Count,Item 1,Item 2,Item 3\n" + prepend_cells(map(len, BASKETS)),
        prepend_cells(map(len, BASKETS)),
        prepend_cells(range(1000, 1030)),
        prepend_cells(f"T-{number * 7}" for number in range(30)),
        join_records([number, number, len(b), *b] for number, b in enumerate(BASKETS)),
    ],
    ids=lambda _: "",
)
def test_baskets_beside_other_cells(read_data, content, options):
    assert get_baskets(read_data(content, **options)) == EXPECTED


@pytest.mark.parametrize("arguments", [{}, {"index": False}, {"index": False, "header": False}])
def test_numbers_that_pandas_padded(read_data, arguments):
    data = read_data(build_frame(NUMBERS).to_csv(**arguments), layout="baskets")
    assert get_baskets(data) == [set(map(str, basket)) for basket in NUMBERS]


def test_identifiers_name_the_rows_and_sizes_do_not(read_data):
    assert read_data(prepend_cells(range(1000, 1030))).row_labels[:2] == ("1000", "1001")
    assert read_data(prepend_cells(map(len, BASKETS))).row_labels == range(30)
    numbered = join_records([n, *basket] for n, basket in enumerate(NUMBERS * 6, 1))
    assert get_baskets(read_data(numbered, "a.dat"))[4] == {"5", "9"}


@pytest.mark.parametrize(
    "cells",
    [
        [f"2024-03-{1 + number // 4:02}" for number in range(30)],
        [f"{1 + number // 4}/3/2024 10:00" for number in range(30)],
        [f"C{number % 4}" for number in range(30)],
        [100 + number % 5 for number in range(30)],
    ],
)
@pytest.mark.parametrize("options", [{}, {"layout": "baskets"}])
def test_an_ambiguous_leading_column_is_resolved_by_row(read_data, cells, options):
    with pytest.raises(tw.InputError, match=rf"\[{cells[0]}, oak, elm\].*`row=False`"):
        read_data(prepend_cells(cells), **options)
    assert get_baskets(read_data(prepend_cells(cells), row=0, layout="baskets")) == EXPECTED
    as_items = read_data(prepend_cells(cells), row=False, layout="baskets")
    assert get_baskets(as_items)[0] == {str(cells[0]), "oak", "elm"}


def test_a_second_leading_column(read_data):
    content = join_records([f"T{n}", f"2024-03-{n % 9 + 1}", *b] for n, b in enumerate(BASKETS))
    with pytest.raises(tw.InputError, match=r"`row=\[0, 1\]`"):
        read_data(content, layout="baskets")
    data = read_data(content, layout="baskets", row=[0, 1])
    assert (data.row_labels[0], get_baskets(data)) == (("T0", "2024-03-1"), EXPECTED)


def test_a_few_names_are_ambiguous(read_data):
    content = "ann,oak,elm\nbo,oak\ncy,elm,oak,ash\ndee,ash,elm\neve,oak\n"
    with pytest.raises(tw.InputError, match="`row=0`"):
        read_data(content)
    assert read_data(content, row=0).row_labels == ("ann", "bo", "cy", "dee", "eve")


@pytest.mark.parametrize(
    "baskets",
    [
        [range(start, 30) for start in range(30)],
        [range(start, start + 2 + start % 3) for start in range(40)],
        [["mail", *basket] for basket in BASKETS],
        [[0, 1, 2], [3], [1, 2], [0, 4, 5, 6]],
        [["oak", "v1"], ["elm"], ["ash", "elm", "fir"]],
        [["p1", "p2", "p3"], ["p4"], ["p5", "p6"]],
    ],
)
def test_regular_baskets_keep_their_first_cells(read_data, baskets):
    expected = [set(map(str, basket)) for basket in baskets]
    assert get_baskets(read_data(join_records(baskets, " "), "a.dat")) == expected
    assert get_baskets(read_data(join_records(baskets), layout="baskets")) == expected


@pytest.mark.parametrize(("header", "options"), [("Einkauf", {}), ("Kunde,Waren", {"row": 0})])
def test_an_unknown_header_above_baskets(read_data, header, options):
    body = prepend_cells("abcdefghijklmnopqrstuvwxyzABCD") if options else join_records(BASKETS)
    with pytest.raises(tw.InputError, match=rf"{header[:5]}.*(`header=True`|`layout`)"):
        read_data(f"{header}\n{body}", **options)
    assert get_baskets(read_data(f"{header}\n{body}", **options, header=True)) == EXPECTED


def test_named_columns_above_ragged_baskets(read_data):
    data = read_data("TID,Items\n" + prepend_cells(range(30)), row="tid")
    assert (data.row_labels[1], get_baskets(data)) == ("1", EXPECTED)


@pytest.mark.parametrize("comma_share", [2, 3, 10])
@pytest.mark.parametrize("header", ["Bon,Ware,Zahl", "qui,quoi,combien"])
def test_a_table_with_unquoted_separators_is_not_baskets(read_data, header, comma_share):
    items = ["oak, red" if number % comma_share == 1 else "elm" for number in range(12)]
    content = header + "\n" + join_records([n // 2, x, n % 3] for n, x in enumerate(items))
    with pytest.raises(tw.InputError, match="looks like a table"):
        read_data(content)
    with pytest.raises(tw.InputError, match=r"more cells.*oak, red.*put quotes"):
        read_data(content, row=0, item=1)


def test_a_shifted_cell_is_noticed_before_an_empty_one(read_data):
    with pytest.raises(tw.InputError, match="more cells"):
        read_data("user,item,note\nann,elm,\nann,oak, red,\nbo,ash,x\n", row="user", item="item")


@pytest.mark.parametrize("first", ["u0,vpn", "zoe,vpn", "zoe@example.org,vpn"])
def test_a_first_record_with_new_values_is_not_taken_for_a_header(read_data, first):
    names = ["ann@example.org", "bo@example.org"] if "@" in first else ["ann", "bo"]
    names = ["u1", "u2"] if first.startswith("u0") else names
    content = f"{first}\n" + join_records([names[n % 2], "abc"[n % 3]] for n in range(200))
    if first.startswith("zoe,"):
        with pytest.raises(tw.InputError, match=r"\[zoe, vpn\].*`header=True`"):
            read_data(content, row=0, item=1)
    else:
        assert read_data(content, row=0, item=1).n_ones == 7
    assert read_data(content, row=0, item=1, header=False).n_ones == 7


@pytest.mark.parametrize("header", ["0,1", "V1,V2", "Kunde,Ware", "user,right"])
def test_headers_of_pairs_with_evidence(read_data, header):
    data = read_data(f"{header}\nann,oak\nann,elm\nbo,oak\n", layout="pairs")
    assert data.row_labels == ("ann", "bo")


def test_an_index_column_is_never_an_item(read_data):
    frame = pd.DataFrame({"who": ["ann", "ann", "bo"], "tree": ["oak", "elm", "oak"]})
    assert get_baskets(read_data(frame.to_csv(), layout="pairs")) == [{"oak", "elm"}, {"oak"}]
    assert get_baskets(read_data(frame.to_csv(), layout="categories"))[2] == {"who=bo", "tree=oak"}
    named = read_data(frame.to_csv(), layout="categories", row="who")
    assert (named.row_labels[2], named.item_labels) == ("bo", ("tree=elm", "tree=oak"))
    assert read_data(frame.to_csv(index_label="id"), layout="categories").shape == (3, 4)
    reloaded = build_frame(BASKETS).rename(columns=str).reset_index(names="Unnamed: 0")
    assert get_baskets(tw.as_transactions(reloaded)) == EXPECTED


def test_repeated_numbers_before_a_matrix_are_ambiguous(read_data):
    content = "Bon,oak,elm\n700,1,0\n700,0,1\n701,1,1\n"
    with pytest.raises(tw.InputError, match=r"'Bon'.*`row`"):
        read_data(content, layout="matrix")
    assert read_data(content, row="Bon").item_labels == ("oak", "elm")
    assert read_data(content, layout="matrix", row=False).n_ones == 7


@pytest.mark.parametrize("name", ["sets.gmt", "sets.txt"])
@pytest.mark.parametrize("description", ["na", "https://example.org/a,b", ""])
def test_gene_sets(read_data, name, description):
    sets = {"UP": ["KIT", "ALK"], "DOWN": ["ALK"], "BOTH": ["RET", "KIT", "ALK"]}
    data = read_data(join_records(([k, description, *v] for k, v in sets.items()), "\t"), name)
    assert (data.row_labels, get_baskets(data)) == (tuple(sets), list(map(set, sets.values())))


def test_gene_sets_with_any_description(read_data):
    data = read_data('UP\tthe 5" set\tKIT\t\nNONE\tempty\n', "a.gmt")
    assert get_baskets(data) == [{"KIT"}, set()]
    with pytest.raises(tw.InputError, match="not a GMT file"):
        read_data("UP,na,KIT\n", "a.gmt")


@pytest.mark.parametrize("options", [{}, {"layout": "baskets"}])
def test_an_index_beside_baskets_in_quotes(read_data, options):
    content = pd.DataFrame({"goods": list(map(",".join, BASKETS))}).to_csv()
    assert get_baskets(read_data(content, **options)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        "2024-03-01,oak,elm\n2024-03-01,ash\n2024-03-01,elm,fir,oak\n",
        "1001,10181,10212\n1002,11532\n1003,10529,11208,10181\n",
        "70153,1,2\n70153,2\n81002,3,1,4\n",
    ],
)
def test_more_leading_columns(read_data, content):
    with pytest.raises(tw.InputError, match="`row=0`"):
        read_data(content, layout="baskets")
    assert read_data(content, row=0).n_ones == 6


def test_sizes_before_a_few_baskets_of_words(read_data):
    assert read_data("2,oak,elm\n1,ash\n3,elm,fir,oak\n", layout="baskets").n_ones == 6


@pytest.mark.parametrize("prefix", ["u{}: ", "{} ", "{}:"])
@pytest.mark.parametrize("options", [{"layout": "baskets"}, {"row": 0}])
def test_a_name_in_the_cell_of_the_first_item(read_data, prefix, options):
    content = "".join(prefix.format(n) + ",".join(b) + "\n" for n, b in enumerate(BASKETS))
    with pytest.raises(tw.InputError, match="a name and an item in one cell"):
        read_data(content, **options)


@pytest.mark.parametrize(
    "content",
    [
        "items_bought\na,b\nc\nd,e,f\n",
        '"x"\n"a,b"\n"a"\n"b,c,a"\n',
        "Einkauf\n1,2\n3\n4,5,6\n",
        "Einkauf\noak,elm\nash\nfir,yew,box\n",
    ],
)
def test_a_first_record_that_is_unlike_the_baskets(read_data, content):
    with pytest.raises(tw.InputError, match="`header=True`"):
        read_data(content)
    assert read_data(content, header=True).n_ones == 6


def test_gene_sets_with_weights_in_a_download(read_data):
    data = read_data("UP\tKEGG\tKIT,1.0\tALK,0.5\n", "sets.gmt.txt")
    assert get_baskets(data) == [{"KIT", "ALK"}]


def test_repeated_names_before_unordered_items(read_data):
    shuffled = [basket[::-1] if index % 2 else basket for index, basket in enumerate(BASKETS)]
    for baskets in shuffled, NUMBERS * 6:
        content = join_records([["ann", "bo", "cy"][n % 3], *b] for n, b in enumerate(baskets))
        with pytest.raises(tw.InputError, match="`row=0`"):
            read_data(content)
    assert read_data("oak,elm,fir\nash\nyew,box\n" * 5).shape == (15, 6)


@pytest.mark.parametrize("baskets", [[[0, 1, 2], [3, 4, 5]], [[n, 100, 101] for n in range(30)]])
def test_ascending_numbers_in_a_dat_file_are_items(read_data, baskets):
    data = read_data(join_records(baskets, " "), "a.dat")
    assert get_baskets(data) == [set(map(str, basket)) for basket in baskets]


def test_one_missing_identifier_does_not_make_the_others_items(read_data):
    assert get_baskets(read_data(prepend_cells(["", *range(1001, 1030)]))) == EXPECTED

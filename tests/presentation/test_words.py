"""Nouns, abbreviations, strips, and tables in a notebook."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

import tilework as tw
from tilework.analysis.attributes.conditions import Attribute
from tilework.core.abbreviation import abbreviate_labels
from tilework.io.columns import Cells
from tilework.presentation.nouns import Nouns
from tilework.presentation.strips import Strip


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (("Tumor_Sample_Barcode", "Hugo_Symbol"), "A sample has genes"),
        (("InvoiceNo", "StockCode"), "An invoice has products"),
        (("user_id", "Policies"), "A user has policies"),
        (("Person", "access"), "A person has accesses"),
        (("Warehouses", "species"), "A warehouse has species"),
        (("id", "x1"), "A row has items"),
    ],
)
def test_nouns_come_from_the_column_names_and_are_saved(columns, expected, tmp_path):
    frame = pd.DataFrame([["p", "a"], ["q", "a"]], columns=columns)
    tw.hyper(tw.as_transactions(frame, row=0, item=1)).save(tmp_path / "s.json")
    nouns = Nouns.from_data(tw.load(tmp_path / "s.json").data, None)
    assert nouns.substitute_words("A row has items: row 1") == f"{expected}: row 1"


def test_abbreviations_keep_the_part_that_differs():
    addresses = [f"firstname.{name}@department.example.org" for name in ("lund", "berg")]
    assert abbreviate_labels([*addresses, "short"], 12) == ["…lund…", "…berg…", "short"]
    votes = [f"export-administration-act-south-africa={vote}" for vote in "yn"]
    assert abbreviate_labels(votes, 36)[0] == "export-administration-act-south…y"


@given(st.lists(st.text("ab1-@", min_size=4, max_size=30), unique=True), st.integers(5, 20))
def test_abbreviations_are_distinct(labels, max_length):
    short_labels = abbreviate_labels(labels, max_length)
    assert len(set(short_labels)) == len(labels)
    assert all(len(text) <= max_length for text in short_labels)


def test_abbreviations_of_resource_names_keep_their_numbers():
    labels = [
        f"arn:aws:s3:::company-{n // 3}-production/reports/{n % 3 + 7}/read" for n in range(9)
    ]
    assert abbreviate_labels(labels, 8) == [f"arn…{n // 3}…{n % 3 + 7}…" for n in range(9)]


def test_strips_have_few_classes():
    def build_strip(values):
        return Strip.from_attribute(Attribute.from_cells("x", Cells.from_values(values)))

    numbers = build_strip([*range(40), None])
    assert numbers.texts == ["0 to 9", "10 to 19", "20 to 29", "30 to 39"]
    assert numbers.codes.tolist() == [*(n // 10 for n in range(40)), -1]
    words = build_strip([*"abcdefghijklmno", "o"])
    assert (words.texts[-2:], words.codes[-3:].tolist()) == (["o", "3 more"], [12, 11, 11])


def test_every_result_shows_as_html_with_its_labels_as_text():
    label = "<b>&amp;"
    data = tw.as_transactions([[label, "x", "y"]] * 9 + [["z"]] * 8 + [["z", label]])
    summary, sets = tw.summarize(data, max_tiles=1, effort=0.01), tw.mine(data, min_count=1)
    tables = [
        data,
        tw.describe(data),
        summary,
        summary.missed(),
        summary.assign(data),
        sets,
        tw.rules(sets),
    ]
    tables += [
        tw.score_pairs(data),
        summary.find_outliers(),
        tw.tradeoff(data, max_tiles=2, effort=0.01),
    ]
    for result in [*tables, tw.arrange(summary)]:
        page = BeautifulSoup(result._repr_html_(), "html.parser")
        assert page.b is None
        assert (label in page.text) >= (label in repr(result))
        assert bool(page.td) == any(result is each for each in tables)

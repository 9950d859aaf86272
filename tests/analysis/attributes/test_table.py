"""A table of attributes, in each form that users have, is matched with the rows by label."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tilework as tw
from tests import staff

PEOPLE = pd.DataFrame(
    {
        "boss": [f"u{row // 4}" for row in range(80)],
        "dept": ["Sales"] * 30 + ["Légal"] * 50,
        "login": [f"u{row}" for row in range(80)],
        "pay": [900 + 50 * (row % 8) for row in range(80)],
    }
).sample(frac=1, random_state=0)
CSV = PEOPLE.to_csv(index=False)
EXPECTED = [("dept=Sales", 1, 1), ("pay>=1150", 1, 1)]


def explain(attributes):
    summary = staff.build_summary([range(30), [row for row in range(80) if row % 8 >= 5]], 80)
    return [(r.condition, r.precision, r.recall) for r in summary.explain_tiles(attributes)]


@pytest.mark.parametrize(
    "attributes",
    [
        PEOPLE,
        PEOPLE.reset_index(drop=True),
        PEOPLE.set_index("login"),
        pl.from_pandas(PEOPLE),
        pl.from_pandas(PEOPLE).to_arrow(),
        PEOPLE.set_index("login").to_dict("index"),
        PEOPLE.to_dict("list"),
        PEOPLE.to_dict("records"),
        pd.concat([PEOPLE, PEOPLE[:5]]),
    ],
)
def test_objects(attributes):
    assert explain(attributes) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        CSV.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CSV.replace(",", "\t").encode("utf-16"),
        f"Staff list\n\n{CSV}\n,,,\n".encode("utf-8-sig"),
        CSV.replace(",Sales,u1", ", SALES ,U1", 3).encode(),
        PEOPLE.to_csv().encode(),
    ],
)
def test_text_files(content, tmp_path):
    (tmp_path / "people.csv").write_bytes(content)
    assert explain(tmp_path / "people.csv") == EXPECTED


def test_workbooks_and_parquet(tmp_path):
    PEOPLE.to_excel(tmp_path / "people.xlsx", index=False)
    PEOPLE.set_index("login").to_parquet(tmp_path / "people.parquet")
    assert (
        explain(tmp_path / "people.xlsx") == explain(str(tmp_path / "people.parquet")) == EXPECTED
    )


def test_numbers_with_grouping_and_missing_marks():
    people = PEOPLE.assign(pay=["NA" if pay == 900 else f"{pay:,}" for pay in PEOPLE.pay])
    assert explain(people)[1] == ("pay>=1,150", 1, 1)


def test_a_word_among_numbers_is_missing(caplog):
    assert explain(PEOPLE.assign(pay=PEOPLE.pay.replace(900, "[Not Available]"))) == EXPECTED
    assert "among the numbers of 'pay': [Not Available]" in caplog.text


def test_a_series_and_a_mapping_of_values():
    series = PEOPLE.set_index("login").dept
    assert explain(series)[0] == EXPECTED[0]
    assert explain(series.to_dict())[0] == ("value=Sales", 1, 1)


def test_rows_without_attributes_are_counted_and_left_out(caplog):
    assert explain(PEOPLE[~PEOPLE.login.isin(["u3", "u47"])]) == EXPECTED
    assert caplog.messages == ["No attributes in attributes for 2 of 80 rows: u3, u47"]


def test_unnamed_rows_match_only_an_index_of_positions():
    summary = tw.Summary.from_tables(np.arange(80)[:, None] < [30, 30], [[0, 1]])
    people = PEOPLE.sort_index()
    assert summary.explain_tiles(people[["dept", "pay"]])[0].condition == "dept=Sales"
    assert summary.explain_tiles(PEOPLE[["dept"]])[0].condition == "dept=Sales"
    for attributes in people, pl.from_pandas(people[["dept"]].assign(id=range(1, 81))):
        with pytest.raises(tw.InputError, match="shares no label"):
            summary.explain_tiles(attributes)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        (PEOPLE.assign(login="x" + PEOPLE.login), "shares no label .* 'u0'.* boss, dept, login"),
        (pd.concat([PEOPLE, PEOPLE[:1].assign(dept="New")]), "several records .* 'dept'"),
        (PEOPLE[["login"]], "no attribute besides"),
        (PEOPLE[:0], "shares no label"),
        (PEOPLE.assign(tags=[["a"]] * 80), "'tags' of .* has lists"),
        (7, "must be a table"),
    ],
)
def test_errors(attributes, message):
    with pytest.raises(tw.InputError, match=message):
        explain(attributes)

"""`suggest_items` gives a new row what its peers have, within the constraints."""

import pandas as pd
import pytest

import tilework as tw
from tests import staff

PEOPLE = pd.DataFrame(
    {"dept": ["Sales", "Legal"] * 50, "age": [20 + row // 2 for row in range(100)]},
    index=[f"u{row}" for row in range(100)],
)
TILES = {"sell": ["crm", "pay"], "senior": ["approve", "desk"]}
HIRES = {
    "ann": {"dept": "SALES", "age": 61.5},
    "bob": {"dept": "Legal", "age": 99},
    "cy": {"age": 30},
}


def suggest(**constraints):
    baskets = {
        user: [*TILES["sell"] * (dept == "Sales"), *TILES["senior"] * (age >= 50), "mail"]
        for user, dept, age in PEOPLE.itertuples()
    }
    baskets["u0"].remove("crm")
    options = {"max_tiles": 2, "max_false_positives": "auto", "fixed_tiles": TILES}
    return tw.summarize(baskets, **options, **constraints).suggest_items(PEOPLE, HIRES)


def test_items_come_with_their_support_among_the_peers():
    suggestions = suggest()
    assert {(r.row_name, r.item): (r.tile_name, r.confidence, r.reason) for r in suggestions} == {
        ("ann", "crm"): ("sell", 0.98, "49 of 50 rows with dept=Sales have this"),
        ("ann", "pay"): ("sell", 1.0, "50 of 50 rows with dept=Sales have this"),
        **{
            (user, item): ("senior", 1.0, "40 of 40 rows with age>=50 have this")
            for user in ("ann", "bob")
            for item in TILES["senior"]
        },
    }
    assert suggestions.row_labels == ("ann", "bob", "cy")
    assert suggestions.row_matrix.sum(axis=1).tolist() == [2, 1, 0]
    assert len(suggestions.to_polars("tiles")) == 3


@pytest.mark.parametrize(
    ("constraints", "tile_counts"),
    [
        ({"protected_items": ["approve"]}, [1, 0, 0]),
        ({"conflicts": [("pay", "approve")]}, [1, 1, 0]),
    ],
)
def test_constraints_withhold_tiles(constraints, tile_counts):
    suggestions = suggest(**constraints)
    assert suggestions.row_matrix.sum(axis=1).tolist() == tile_counts
    assert "Withheld from some by a constraint" in repr(suggestions)


def test_a_row_gets_no_more_tiles_than_allowed():
    summary = tw.discover_tiles(staff.read_grants(), common_support=0.9, max_tiles_per_row=3)
    hire = [{"user": "ann", "department": "engineering", "level": "manager", "on_call": "yes"}]
    assert staff.discover_roles().suggest_items(staff.PEOPLE, hire).row_matrix.nnz == 4
    assert summary.suggest_items(staff.PEOPLE, hire, min_confidence=0).row_matrix.nnz == 3


def test_the_default_new_rows_are_those_that_the_data_lacks():
    suggestions = staff.discover_roles().suggest_items(staff.NEXT_PEOPLE)
    assert suggestions.row_labels == tuple(f"user{number}" for number in range(417, 429))
    assert "sql:query" not in {record.item for record in suggestions}  # Only 18% would have it.


def test_a_missing_attribute_is_named():
    with pytest.raises(tw.InputError, match="no column 'level'"):
        staff.discover_roles().suggest_items(
            staff.PEOPLE, {"a": {"department": "x", "on_call": "no"}}
        )


def test_one_department_does_not_stand_for_all_rows():
    people = pd.read_csv(staff.PEOPLE).query("department == 'finance'")
    hire = {"ann": {"department": "warehouse", "level": "staff", "on_call": "no"}}
    suggestions = staff.discover_roles().suggest_items(people, hire)
    assert {record.item for record in suggestions} == {
        "calendar",
        "chat",
        "email",
        "intranet",
        "payslips",
    }


def test_incomplete_new_rows(tmp_path, caplog):
    def suggest_tiles(records):
        (tmp_path / "new.csv").write_text(f"user,department,level,on_call\n{records}")
        return staff.discover_roles().suggest_items(staff.PEOPLE, tmp_path / "new.csv")

    assert len(suggest_tiles("")) == 0
    suggestions = suggest_tiles(",sales,,\ncy,salez,,\n")
    assert suggestions.row_labels == ("record 1", "cy")
    assert suggestions.row_matrix.sum(axis=1).tolist() == [2, 1]
    assert caplog.messages == ["No row of the data has this 'department': salez"]

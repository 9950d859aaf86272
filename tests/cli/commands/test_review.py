"""The options of a review, and the commands `from-tables`, `assign` and `diff`."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tilework as tw
from tests import staff

READING = "--row", "user", "--item", "permission"


@pytest.fixture
def run(run_command):
    staff.discover_roles().save("q1.json")
    shutil.copy(staff.PEOPLE, "people.csv")
    return run_command


def test_show_names_and_reviews(run):
    options = (
        "--attributes",
        "people.csv",
        "--rename",
        "department=sales=a=b",
        "--outliers",
        "--hierarchy",
    )
    printed = run("show", "q1.json", *options, "-o", "named.json").out
    assert tw.load("named.json").tile_names[:2] == ("department=engineering", "a=b")
    for text in "precision", "307 uncovered ones", "lacking items", "0 pairs of a parent":
        assert text in printed


@pytest.mark.parametrize(
    "command",
    [
        ["discover"],
        ["summarize", "--max-tiles", 12, "--max-false-positives", "auto", "--effort", 0.1],
    ],
)
def test_the_next_quarter(run, command):
    run(
        *command,
        staff.NEXT_GRANTS,
        *READING,
        "--common-support",
        0.9,
        "--previous",
        "q1.json",
        "-o",
        "q2.json",
    )
    printed = run("diff", "q1.json", "q2.json", "-o", "changes.csv").out
    assert "Rows: 12 joined, 12 left" in printed
    assert staff.discover_roles().tile_names[0] in tw.load("q2.json").tile_names
    assert (pd.read_csv("changes.rows.csv").change == "joined").sum() == 12


def test_assign_reads_items_as_the_summary_did(run):
    Path("new.csv").write_text(
        "User;Permission\nann;git:read\nann;git:write\nann;ci:run\nann;vpn\nann;tracker\n"
    )
    assert "ann  git:read + git:write" in run("assign", "q1.json", "new.csv", "-o", "a.csv").out
    assert pd.read_csv("a.row_tile.csv").tile.tolist() == [0]
    assert "0 of 12 tiles" in run("assign", "q1.json", "new.csv", "--max-false-positives", 0).out


def test_assign_suggests_from_attributes(run):
    Path("hires.csv").write_text("user,department,level,on_call\nann,Sales,staff,no\n")
    run("assign", "q1.json", "hires.csv", "--attributes", "people.csv", "-o", "s.csv")
    assert {"crm:write", "email"} <= set(pd.read_csv("s.items.csv").item)
    assert "for 12 new rows" in run("assign", "q1.json", "--attributes", staff.NEXT_PEOPLE).out


def test_from_tables_scores_existing_roles(run):
    Path("roles.csv").write_text("role,item\nAB,a\nAB,b\n")
    assert "Covers 6 ones" in run("from-tables", "data.csv", "roles.csv", "-o", "s.json").out
    assert "Verified" in run("verify", "s.json", "data.csv").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "q1.json", "--rename", "Clerk"], "--rename takes a tile and its new name"),
        (["discover", "data.csv", "--attributes", "people.csv"], "people.csv shares no label"),
        (
            ["summarize", "data.csv", "--previous", "q1.json"],
            "--previous is a summary of unrelated",
        ),
        (["discover", "data.csv", "--previous", "q1.json", "-o", "q1.json"], "overwrite the input"),
        (["show", "q1.json", "--attributes", "p.xlsx", "-o", "p.xlsx"], "overwrite the input"),
        (["from-tables", "data.csv", "p.xlsx", "-o", "p.xlsx"], "overwrite the input"),
        (["assign", "q1.json", "--attributes", "p.xlsx", "-o", "p.xlsx"], "overwrite the input"),
        (["assign", "q1.json"], "give a file of new rows, or --attributes"),
        (["assign", "q1.json", "data.csv", "--min-confidence", 1], "needs --attributes"),
        (
            ["assign", "q1.json", "--attributes", "people.csv", "--row", 0],
            "--row does not work with",
        ),
    ],
)
def test_errors(run, arguments, message):
    Path("p.xlsx").touch()
    assert message in run(*arguments, status=2).err

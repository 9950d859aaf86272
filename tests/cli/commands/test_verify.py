from pathlib import Path

import pytest

import tilework as tw
from tests.cli.constants import HYPER_FLAGS


@pytest.mark.parametrize(
    "other_content",
    [
        "a,b,c\na,b,c\na,b\nd,a\n",
        "a,b,c\na,b,c\na,b\ne\n",
        "a,b,c\na,b,c\na,b\n",
        "a,b,c\na,b,c\na,b\nd\nd\n",
        "a,b,c\na,b,c\na,d\nb\n",  # The same metrics, from other cells.
    ],
)
def test_verify_fails_on_other_data(run_command, other_content):
    run_command("summarize", "data.csv", *HYPER_FLAGS, "--max-tiles", 1, "-o", "s.json")
    Path("other.csv").write_text(other_content)
    assert "DIFFERS" in run_command("verify", "s.json", "other.csv", status=1).out


def test_verify_uses_the_saved_layout_and_header(run_command):
    Path("t.csv").write_text("x,y\na,b\na,c\n")
    run_command(
        "summarize", "t.csv", *HYPER_FLAGS, "--layout", "baskets", "--header", "-o", "s.json"
    )
    assert "Verified" in run_command("verify", "s.json", "t.csv").out
    run_command("expand", "s.json", "-o", "back.csv")
    assert "Verified" in run_command("verify", "s.json", "back.csv").out


def test_verify_accepts_a_summary_of_in_memory_data(run_command):
    tw.hyper([[1, 2], [], [10, 2]]).save("s.json")
    Path("t.dat").write_text("1 2\n\n10 2\n")
    assert "Verified" in run_command("verify", "s.json", "t.dat").out


def test_verify_uses_the_saved_pair_options(run_command):
    Path("long.csv").write_text("who,day,what\n1,mon,a;b\n1,tue,a\n2,mon,?\n2,mon,b\n")
    flags = "--row who --row day --item what --split what=; --missing ?"
    run_command("summarize", "long.csv", *flags.split(), "-o", "s.json")
    assert "Verified" in run_command("verify", "s.json", "long.csv").out
    run_command("expand", "s.json", "-o", "baskets.csv")
    assert "Verified" in run_command("verify", "s.json", "baskets.csv").out
    Path("long.csv").write_text("who,day,what\n1,mon,a;b\n1,wed,a\n2,mon,b\n")
    assert "DIFFERS" in run_command("verify", "s.json", "long.csv", status=1).out


@pytest.mark.parametrize("status", ["active", "revoked"])
def test_verify_does_not_pass_by_dropping_a_saved_filter(run_command, status):
    grants = "user,right,status\nann,a,{}\nbo,a,{}\n"
    columns = "--row", "user", "--item", "right"
    Path("g.csv").write_text(grants.format("active", "active"))
    run_command("summarize", "g.csv", *columns, "--where", "status = 'active'", "-o", "s.json")
    Path("g.csv").write_text(grants.format(status, "revoked"))
    run_command("verify", "s.json", "g.csv", *columns, status=1 if status == "active" else 2)

from pathlib import Path

import pytest

import tilework as tw
from tilework.core.text import format_label

GRANTS = "user,app,right\n" + "".join(
    f"u{user},{grant}\n"
    for user in range(12)
    for grant in ["Mail,use", *(["Pay,send", "Pay,view"], ["Pay,sign", "Lab,use"])[user % 2]]
)
COLUMNS = "--row", "user", "--item", "app", "--item", "right"


@pytest.mark.parametrize("command", ["summarize", "discover"])
def test_flags_and_files_reach_the_summary_and_verify(run_command, command):
    Path("grants.csv").write_text(GRANTS)
    Path("roles.csv").write_text("role,app,right\nPayer,Pay,send\nPayer,Pay,view\n")
    Path("protected.csv").write_text("app,right\nMail,use\nPay,sign\n")
    send, sign = map(format_label, [("Pay", "send"), ("Pay", "sign")])
    flags = ["--fixed-tiles", "roles.csv", "--protected-items", "protected.csv"]
    flags += ["--conflicts", f"{send},{sign}", "--common-support", 0.9, "--max-items", 2]
    output = run_command(command, "grants.csv", *COLUMNS, *flags, "-o", "s.json").out
    assert "max_items 2, 2 protected items, 1 conflict, common_support 0.9, 1 fixed tile" in output
    assert tw.load("s.json").options["conflicts"] == ((("Pay", "send"), ("Pay", "sign")),)
    assert run_command("verify", "s.json", "grants.csv").out.count("breaches of") == 5


def test_verify_finds_a_breach_in_other_data(run_command):
    run_command("summarize", "data.csv", "--protected-items", "c", "-o", "s.json")
    Path("other.csv").write_text("a,b,c\na,b\na,b\nd\n")
    lines = run_command("verify", "s.json", "other.csv", status=1).out.splitlines()
    assert [line.split()[-2:] for line in lines if "protected_items" in line] == [["1", "DIFFERS"]]


def test_verify_compares_unknown_cells(run_command):
    Path("m.csv").write_text("a,b\n1,1\n1,?\n1,1\n")
    run_command("summarize", "m.csv", "--unknown", "?", "-o", "s.json")
    run_command("expand", "s.json", "-o", "back.csv")
    for name in "m.csv", "back.csv":
        assert "Verified" in run_command("verify", "s.json", name).out
    Path("m.csv").write_text("a,b\n1,1\n1,0\n1,1\n")
    assert "DIFFERS" in run_command("verify", "s.json", "m.csv", status=1).out


def test_hyper_refuses_a_constraint_by_name(run_command):
    result = run_command("summarize", "data.csv", "--max-items", 2, "--method", "hyper", status=2)
    assert "--max-items" in result.err

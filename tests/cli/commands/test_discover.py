from pathlib import Path

import tilework as tw
from examples.make_staff_permissions import DEPARTMENTS, DUTIES
from tests.cli.constants import EXAMPLE_PATH

ARGUMENTS = EXAMPLE_PATH.with_name("staff_access.csv"), "--row", "user", "--item", "permission"


def test_the_demo_finds_every_department_and_duty(run_command):
    printout = run_command("discover", *ARGUMENTS, "-o", "s.json", "--stability", "--report").out
    roles = [role[-1] for role in (*DEPARTMENTS.values(), *DUTIES)]
    summary = tw.load("s.json")
    assert sorted(sorted(tile.items) for tile in summary) == sorted(
        sorted(r.split()) for r in roles
    )
    assert summary.figures()["stability"].tolist() == summary.estimate_stability().tolist()
    assert "evidence  density  background  stability" in printout
    assert run_command("show", "s.json").out == printout
    assert Path("report.html").exists()
    run_command("verify", "s.json", ARGUMENTS[0])


def test_no_structure_is_not_an_error(run_command):
    assert "No structure found" in run_command("discover", "data.csv", "--stability").out


def test_options_are_validated_before_reading(run_command):
    assert "--max-tiles" in run_command("discover", "absent.csv", "--max-tiles", 0, status=2).err


def test_an_interrupt_during_the_refits_keeps_the_tiles(run_command, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(tw.Summary, "estimate_stability", interrupt)
    run_command("discover", *ARGUMENTS, "-o", "s.json", "--stability", status=130)
    assert len(tw.load("s.json")) == len(DEPARTMENTS) + len(DUTIES)

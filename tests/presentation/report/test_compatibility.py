"""Accessibility, Firefox, and reports inside a notebook."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tilework as tw
from tests.presentation.report.pages import LAPTOP, PHONE, require_tool

ROOT = Path(__file__).parents[3]
AXE_PATH = ROOT / ".venv/node/node_modules/axe-core/axe.min.js"  # From `make .venv/node`.


@pytest.fixture(scope="module")
def rules(reviewed_summary):
    return tw.rules(tw.mine(reviewed_summary.data, min_support=0.3, max_length=2))


def list_violations(page):
    page.evaluate(require_tool(AXE_PATH.exists() and AXE_PATH, "axe-core").read_text("utf-8"))
    violations = page.evaluate("axe.run({resultTypes: ['violations']}).then((x) => x.violations)")
    return [(each["id"], each["nodes"][0]["html"][:200]) for each in violations]


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_reports_pass_the_accessibility_check(open_report, reviewed_summary, rules, size):
    page = open_report(reviewed_summary, size)
    for name in "About", "Attributes", "Outliers", "Tiles":
        page.get_by_role("tab", name=name).click()
        assert list_violations(page) == []
    for fragment in "tile=0", "row=5":
        page.evaluate("fragment => { location.hash = fragment }", fragment)
        assert list_violations(page) == []
    assert list_violations(open_report(rules, size)) == []


def test_reports_work_in_a_notebook_frame(open_report, reviewed_summary, rules):
    page = open_report(rules)
    for result, selector in (reviewed_summary, "#detail h2"), (rules, "#explanation"):
        page.goto("about:blank")
        page.set_content(result.explore(title='"<b>')._repr_html_())
        frame = page.frame_locator("iframe")
        frame.locator("tbody tr").first.click()
        expect(frame.locator("h1")).to_have_text('"<b>')
        expect(frame.locator(selector)).to_contain_text(
            "Of the users" if result is rules else "Tile 0"
        )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # The driver leaves files open.
def test_reports_open_in_firefox(reviewed_summary, rules, tmp_path):
    from marionette_driver import By
    from marionette_driver.marionette import Marionette

    executable = require_tool(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    preferences = {"network.dns.disabled": True}  # So that it contacts no update service.
    firefox = Marionette(
        bin=executable, headless=True, prefs=preferences, gecko_log=str(tmp_path / "log")
    )
    try:
        firefox.start_session()
        firefox.timeout.implicit = 20
        for result, name, text in (
            (reviewed_summary, "detail", "Tile 0"),
            (rules, "explanation", "Of the users"),
        ):
            result.to_html(path := tmp_path / f"{name}.html")
            firefox.navigate(path.as_uri())
            firefox.find_element(By.CSS_SELECTOR, "body[aria-busy=false] tbody button").click()
            assert text in firefox.find_element(By.ID, name).text
    finally:
        firefox.quit()
        firefox.cleanup()

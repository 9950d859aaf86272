import shutil
from pathlib import Path

import pytest

import tilework as tw
from tests.presentation.report.pages import LAPTOP, PHONE, require_tool

_CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
_EXAMPLES = Path(__file__).parents[3] / "examples"
_LOCAL_SCHEMES = "file:", "data:", "blob:"


@pytest.fixture(scope="module")
def browser():
    executable = require_tool(
        shutil.which("chromium") or shutil.which("chromium-browser"), "chromium"
    )
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=_CHROMIUM_FLAGS)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a report offline. A console message, error, dialog or request fails the test."""
    contexts, unexpected_events = [], []

    def open_report(result, size=LAPTOP, **options):
        viewport = dict(zip(("width", "height"), size, strict=True))
        is_phone = size == PHONE
        contexts.append(
            browser.new_context(
                viewport=viewport, offline=True, has_touch=is_phone, is_mobile=is_phone
            )
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("console", lambda message: unexpected_events.append(message.text))
        page.on("pageerror", unexpected_events.append)
        page.on("dialog", unexpected_events.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith(_LOCAL_SCHEMES) or unexpected_events.append(request)
            ),
        )
        result.to_html(tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert not unexpected_events


@pytest.fixture(scope="session")
def reviewed_summary():
    """The second quarter of the bundled example, with attributes and its previous summary."""

    def read_grants(name):
        return tw.read(_EXAMPLES / name, row="user", item="permission")

    previous = tw.discover_tiles(read_grants("staff_access.csv"))
    summary = tw.discover_tiles(read_grants("staff_access_next.csv"), previous=previous)
    return summary.with_attributes(_EXAMPLES / "staff_people_next.csv")

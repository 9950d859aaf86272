"""Hypothesis settings, the automatic `slow` marker, and skips for missing public data."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import shared

# No deadline, since the first example includes the compile time.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

CLUSTER_DIRECTORY = Path(__file__).parent / "cluster"


@pytest.fixture(autouse=True, scope="session")
def ignore_terminal_width():
    """Printouts wrap at the width that parallel workers inherit from a terminal."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("COLUMNS", raising=False)
        yield


def pytest_addoption(parser):
    parser.addoption(
        "--skip-report", type=Path, help="also write the notice of missing public data to this file"
    )


@pytest.hookimpl(tryfirst=True)  # Before `-m` deselects.
def pytest_collection_modifyitems(items):
    for item in items:
        needs_data = item.get_closest_marker("public_data")
        needs_browser = "browser" in getattr(item, "fixturenames", ())
        if needs_data or needs_browser or CLUSTER_DIRECTORY in item.path.parents:
            item.add_marker(pytest.mark.slow)
        if needs_data and not shared.IS_PRESENT:
            item.add_marker(pytest.mark.skip(reason="there is no ../shared directory"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With ../shared present, a test of public data must run. An empty table would skip it."""
    report = yield
    is_skipped = report.skipped and not hasattr(report, "wasxfail")
    if is_skipped and shared.IS_PRESENT and item.get_closest_marker("public_data"):
        report.outcome = "failed"
        report.longrepr = f"../shared exists, so this test must not skip. {report.longrepr[-1]}"
    return report


def pytest_terminal_summary(terminalreporter, config):
    skipped_ids = [
        report.nodeid
        for report in terminalreporter.stats.get("skipped", ())
        if "public_data" in report.keywords
    ]
    notice = shared.describe_skipped_tests(skipped_ids) if skipped_ids else ""
    terminalreporter.write(notice and f"\n{notice}")
    if path := config.getoption("skip_report"):
        path.write_text(notice, "utf-8")

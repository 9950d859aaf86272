"""Tests of public data skip without ../shared, and must not skip with it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLE_TESTS = """
import pytest
from tests import shared

@shared.requires_data
@pytest.mark.parametrize("record", shared.load_targets("table"))
def test_table(record): pass

@shared.requires_data
def test_file(): shared.get_path("file.dat").read_text()

def test_unrelated_skip(): pytest.skip()
"""


@pytest.fixture
def run_pytest(tmp_path):
    """Runs the sample tests with this project's configuration, in a clone under `tmp_path`."""
    root, clone = Path(__file__).parents[1], tmp_path / "clone"
    (clone / "tests").mkdir(parents=True)
    for name in "pyproject.toml", "tests/conftest.py", "tests/shared.py":
        shutil.copy(root / name, clone / name)
    (clone / "tests/test_sample.py").write_text(SAMPLE_TESTS)

    def run_pytest(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "tests", *arguments],
            cwd=clone,
            env=os.environ | {"CI": "true"},
            capture_output=True,
            text=True,
            check=False,
        )

    return run_pytest


def test_missing_directory_skips_and_reports(run_pytest, tmp_path):
    process = run_pytest(f"--skip-report={tmp_path / 'report.txt'}")
    report = (tmp_path / "report.txt").read_text()
    assert process.returncode == 0
    assert report in process.stdout
    assert all(text in report for text in ("is missing: 2.", "counts 1 of them", "FIMI"))


def test_missing_file_and_empty_table_fail(run_pytest, tmp_path):
    (tmp_path / "shared/targets").mkdir(parents=True)
    (tmp_path / "shared/targets/table.tsv").write_text("file\n")
    process = run_pytest()
    assert "1 failed, 1 skipped, 1 error" in process.stdout
    assert "must not skip" in process.stdout


def test_tests_of_public_data_are_slow(run_pytest):
    assert "1 skipped, 2 deselected" in run_pytest("-m", "not slow").stdout

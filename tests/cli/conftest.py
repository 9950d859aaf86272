from pathlib import Path

import pytest

from tilework.cli import main


@pytest.fixture
def run_command(capfd, tmp_path, monkeypatch):
    """Runs the command in a directory with data.csv, checks its status and returns its output."""
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("a,b,c\na,b,c\na,b\nd\n")

    def run_and_capture(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capfd.readouterr()

    return run_and_capture

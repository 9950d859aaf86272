from pathlib import Path

import pandas as pd
import pytest


def test_tradeoff_prints_the_table_and_writes_both_files(run_command):
    output = run_command(
        "tradeoff", "data.csv", "--max-false-positives", "inf", "-o", "t.csv", "--plot", "t.svg"
    )
    assert "Full cover with the fewest false positives" in output.out
    assert pd.read_csv("t.csv")["false_positives"].tolist() == [7, 1, 0, 0]
    assert "<svg" in Path("t.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "t.csv"], ".png"),
        (["-o", "t.png"], ".parquet"),
        (["-o", "data.csv"], "would overwrite the input"),
        (["--max-tiles", "0"], "--max-tiles must be"),
        (["--max-false-positives", "few"], "--max-false-positives must be"),
    ],
)
def test_invalid_options_are_rejected_before_reading(run_command, arguments, message):
    (line,) = run_command("tradeoff", "data.csv", *arguments, status=2).err.splitlines()
    assert message in line

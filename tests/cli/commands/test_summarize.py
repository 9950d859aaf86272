import csv
import math
from contextlib import contextmanager

import pytest

import tilework as tw
from examples.make_staff_permissions import make_staff
from tests import shared
from tests.cli.constants import EXAMPLE_PATH
from tilework.cli.commands import summarize


@shared.requires_data
def test_groceries_from_file_to_verified_summary(run_command):
    file = shared.get_path("real/groceries.csv")
    options = "--method hyper --candidates closed --min-support 0.001 --max-false-positives 0.1"
    out, err = run_command("summarize", file, *options.split(), "-o", "groceries.json")
    summary = tw.load("groceries.json")
    assert "baskets separated by commas" in err
    assert "43,367 ones" in out
    assert f"Cost {summary.cost:,}: {1 - summary.cost / 43367:.1%} saved" in out
    assert "whole milk" in out
    assert 0 < summary.false_positives <= 4336
    assert run_command("show", "groceries.json").out == out
    assert "Verified" in run_command("verify", "groceries.json", file).out


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--max-tiles 3 --max-false-positives auto",
            {"max_tiles": 3, "max_false_positives": "auto"},
        ),
        (
            "--max-tiles 3 --max-false-positives inf",
            {"max_tiles": 3, "max_false_positives": math.inf},
        ),
        ("--max-cost 99 --min-items 6 --seed 2", {"max_cost": 99, "min_items": 6, "seed": 2}),
    ],
)
def test_local_search_is_the_default_method(run_command, flags, options):
    out = run_command(
        "summarize", EXAMPLE_PATH, "--effort", 0.1, *flags.split(), "-o", "s.json"
    ).out
    summary = tw.summarize(tw.read(EXAMPLE_PATH), effort=0.1, **options)
    assert list(tw.load("s.json")) == list(summary)
    assert out == f"{summary!r}\n"
    assert "little structure" not in out


def test_interrupt_saves_the_incumbent(run_command, monkeypatch):
    @contextmanager
    def show_interrupting_bar():
        def update_bar(fraction, caption):
            if fraction > 0.1:
                raise KeyboardInterrupt

        yield update_bar

    monkeypatch.setattr(summarize, "show_progress_bar", show_interrupting_bar)
    assert "Cut short" in run_command("summarize", EXAMPLE_PATH, "-o", "s.json", status=130).out
    assert "Cut short" in run_command("show", "s.json").out
    assert "Verified" in run_command("verify", "s.json", EXAMPLE_PATH).out


def test_example_file_matches_its_generator():
    assert list(csv.reader(EXAMPLE_PATH.read_text().splitlines())) == make_staff()


def test_baseline_summarizes_shuffled_data(run_command):
    out = run_command(
        "summarize", EXAMPLE_PATH, "--max-tiles", 5, "--effort", 0.1, "--baseline"
    ).out
    data = tw.read(EXAMPLE_PATH)
    real, shuffled = (
        tw.summarize(source, max_tiles=5, effort=0.1) for source in (data, data.shuffled(0))
    )
    for text, summary in zip(out.splitlines()[-2:], (real, shuffled), strict=True):
        assert text.replace(",", "").split()[:4] == [
            "5",
            str(summary.cost),
            str(summary.covered),
            "0",
        ]
    assert real.covered > 1.2 * shuffled.covered

import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

import tilework as tw


def test_summarize_and_show_draw_the_same_plot(run_command):
    assert (
        "Wrote a.svg."
        in run_command("summarize", "data.csv", "-o", "s.json", "--plot", "a.svg").err
    )
    run_command("show", "s.json", "--plot", "b.SVG")
    assert Path("a.svg").read_bytes() == Path("b.SVG").read_bytes()
    assert Path("a.svg").read_text().count('id="tile-') > 1
    run_command("show", "s.json", "--plot", "c.svg", "--plot-tiles", 1, "--original-order")
    assert Path("c.svg").read_text().count('id="tile-') == 1
    assert "In the original order." in Path("c.svg").read_text()


@pytest.mark.parametrize("command", ["summarize", "show"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plot", "a.jpg"], "end its name in .png or .svg or .pdf"),
        (["--plot", "nowhere/a.png"], "there is no directory nowhere"),
        (["--plot", "input.svg"], "--plot would overwrite the input"),
        (["--plot", "a.png", "--plot-tiles", 0], "--plot-tiles must be an integer"),
        (["--plot", "a.png", "--plot-dpi", 9000], "--plot-dpi must be a number from 30 to 600"),
        (["--plot-tiles", 3], "--plot-tiles needs --plot"),
        (["--original-order"], "--original-order needs --plot"),
    ],
)
def test_invalid_options_are_rejected_before_reading(run_command, command, options, message):
    Path("input.svg").write_text("a,b\n")
    (line,) = run_command(command, "input.svg", *options, status=2).err.splitlines()
    assert message in line


def test_matplotlib_loads_only_to_draw_and_pyplot_never(run_command):
    code = """
import sys
from tilework.cli import main
assert main(["show", "s.json"]) == 0 and "matplotlib" not in sys.modules
assert main(["show", "s.json", "--plot", "a.png", "--plot-dpi", "40"]) == 0
assert "matplotlib.pyplot" not in sys.modules
"""
    run_command("summarize", "data.csv", "-o", "s.json")
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert imread("a.png").shape[0] > 6.75 * 40


def test_report(run_command):
    err = run_command("summarize", "data.csv", "-o", "s.json", "--report", "a.html").err
    assert err.endswith(f"Wrote {Path('a.html').absolute()}\n")
    run_command("show", "s.json", "--report")
    assert Path("report.html").read_text("utf-8") == tw.load("s.json").to_html(title="s.json")
    assert (
        "end its name in .html" in run_command("show", "s.json", "--report", "a.txt", status=2).err
    )


def test_report_is_written_despite_a_closed_pipe(run_command):
    command = [sys.executable, "-m", "tilework", "summarize", "data.csv", "--report"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert "4 rows" in Path("report.html").read_text()


@pytest.mark.parametrize("command", ["mine", "rules"])
def test_itemsets_and_rules_are_drawn_and_reported(run_command, command):
    options = "--min-count 2 --plot a.svg --plot-top 2 --nouns cart,product --sort count"
    run_command(command, "data.csv", *options.split(), "-o", "a.csv", "--report")
    assert "The top 2 " in Path("a.svg").read_text()
    assert "4 carts" in Path("report.html").read_text()
    assert Path("a.csv").exists()


def test_figure_options_and_the_report_of_a_diff(run_command):
    Path("data.csv").write_text("patient_id,gene\nann,a\nann,b\nbob,a\nbob,b\ncy,c\n")
    Path("people.csv").write_text("patient_id,ward\nann,east\nbob,east\ncy,west\n")
    run_command("summarize", "data.csv", "--layout", "pairs", "--max-tiles", 1, "-o", "s.json")
    options = (
        "--attributes people.csv --strips Ward --tiles-only --orientation horizontal --no-bars"
    )
    run_command("show", "s.json", "--plot", "a.svg", *options.split())
    assert all(
        text in Path("a.svg").read_text()
        for text in [">2 of 3 patients<", ">2 of 3 genes<", ">west<"]
    )
    assert (
        "--strips needs --attributes"
        in run_command("show", "s.json", "--report", "--strips", "ward", status=2).err
    )
    run_command("diff", "s.json", "s.json", "--report")
    assert "3 patients" in Path("report.html").read_text()

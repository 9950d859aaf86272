"""Every page's Python blocks, and the `tilework` lines of its shell blocks, run in page order."""

import gzip
import json
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import matplotlib
import polars as pl
import pytest

import tilework as tw
from tilework.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
SCHEDULER = "tcp://host:8786"

pytestmark = pytest.mark.slow


def parse_blocks(text):
    """The language and the code of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def parse_commands(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tilework ")]


def run_page(text):
    namespace = {}
    for language, code in parse_blocks(text):
        assert language not in ("py", "bash", "shell"), "write python or sh, so that it is tested"
        if language == "python":
            exec(code, namespace)
        for command in parse_commands(code) if language == "sh" else []:
            assert main(command) == 0, command
    return namespace


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    """A directory with a small file for each name that the pages use."""
    directory = tmp_path_factory.mktemp("named")
    shutil.copytree(ROOT / "examples", directory / "examples")
    (directory / "docs").mkdir()
    data = tw.datasets.planted_tiles(60, 20, 4, items_per_tile=3, strays=0.05).data
    rows, items = data.matrix.nonzero()
    labels = ["POST", "DOT", *(f"item{number}" for number in range(18))]
    pairs = pl.DataFrame({"row": rows, "item": [labels[item] for item in items]})

    def rename_columns(row, item):
        return pairs.rename({"row": row, "item": item})

    baskets = pairs.group_by("row", maintain_order=True).agg(pl.col("item").str.join(","))
    for name in "FILE", "baskets.csv", "grants.csv":
        (directory / name).write_text("\n".join(baskets["item"]))
    rename_columns("user", "permission").write_csv(directory / "access.csv")
    rename_columns("invoice", "product").write_excel(directory / "orders.xlsx")
    (directory / "orders").mkdir()
    for part in range(2):
        rename_columns("invoice", "product")[part::2].write_parquet(
            directory / f"orders/{part}.parquet"
        )
    rename_columns("InvoiceNo", "StockCode").with_columns(
        Description="The " + pairs["item"], Quantity=pairs["row"] % 9
    ).write_csv(directory / "invoices.csv")
    mutations = rename_columns("Tumor_Sample_Barcode", "Hugo_Symbol")
    mutations = mutations.with_columns(Variant_Classification=pl.lit("Missense")).write_csv(
        separator="\t"
    )
    (directory / "laml.maf.gz").write_bytes(gzip.compress(mutations.encode()))
    tw.summarize(data, effort=0.1).save(directory / "summary.json")
    return directory


@pytest.fixture
def page_directory(named_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "page"))
    matplotlib.use("agg")  # Open no windows.


@pytest.mark.usefixtures("page_directory")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_code_runs(page):
    text = page.read_text(encoding="utf-8")
    with ExitStack() as stack:
        if SCHEDULER in text:
            local = tw.cluster.connect("local", n_workers=1, threads_per_worker=2)
            text = text.replace(SCHEDULER, stack.enter_context(local).scheduler.address)
        assert set(re.findall(r"tcp://([\w.]+)", text)) <= {"127.0.0.1"}
        run_page(text)


def test_commands_are_found_and_a_wrong_one_fails():
    assert parse_commands("make demo\ntilework mine 'a b' \\\n  --top 3  # why\n") == [
        ["mine", "a b", "--top", "3"]
    ]
    with pytest.raises(AssertionError, match="no-such-option"):
        run_page("```sh\ntilework mine FILE --no-such-option\n```\n")


def test_the_documented_checksum_is_the_real_one():
    content = json.loads((ROOT / "tests/tiling/serialization/version_1.json").read_text())
    checksum = run_page((ROOT / "docs/format.md").read_text(encoding="utf-8"))["checksum"]
    assert checksum(content) == content["sha256"]

"""No report, figure or workbook contains a label that a filter removed."""

import base64
import re
import zipfile
import zlib

import matplotlib
import pytest

import tilework as tw
from tilework.cli import main

GRANTS = """user,permission,status
ann,mail,active
ann,chat,active
ann,SECRET_excluded,active
bob,mail,active
bob,chat,active
bob,SECRET_rare,active
bob,SECRET_excluded,active
cy,vpn,active
cy,pay,active
dee,vpn,active
dee,pay,active
SECRET_leaver,SECRET_revoked,SECRET_status
SECRET_long,mail,active
SECRET_long,chat,active
SECRET_long,vpn,active
SECRET_long,pay,active
"""
FILTERS = (
    *("--where", "status <> 'SECRET_status'", "--exclude", "SECRET_excluded"),
    *("--min-item-count", "2", "--max-row-length", "3"),
)


def decode_report(page):
    blocks = re.findall(r'<script type="text/plain" id="\w+">(.*?)</script>', page)
    assert len(blocks) == 2
    decoded = b"".join(zlib.decompress(base64.b64decode(block)) for block in blocks)
    return page + decoded.decode("latin-1")


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("filtered")
    (source := directory / "grants.csv").write_text(GRANTS)
    outputs = (
        "-o",
        directory / "s.json",
        "-o",
        directory / "s.xlsx",
        "--report",
        directory / "s.html",
    )
    arguments = "summarize", source, "--row", "user", "--item", "permission", *FILTERS, *outputs
    assert main(list(map(str, arguments))) == 0
    return directory


def assert_no_filtered_labels(text):
    assert "chat" in text
    assert "SECRET" not in text


def test_report_and_printouts_omit_filtered_labels(output_directory):
    summary = tw.load(output_directory / "s.json")
    assert "SECRET" in str(summary.data.reading.options)
    assert_no_filtered_labels(decode_report((output_directory / "s.html").read_text("utf-8")))
    assert_no_filtered_labels(summary._repr_html_())
    assert_no_filtered_labels(repr(summary))


def test_workbook_omits_filtered_labels(output_directory):
    with zipfile.ZipFile(output_directory / "s.xlsx") as archive:
        assert_no_filtered_labels(
            "".join(archive.read(name).decode() for name in archive.namelist())
        )


@pytest.mark.parametrize("name", ["s.svg", "s.pdf"])
def test_figure_and_its_metadata_omit_filtered_labels(output_directory, name):
    path = output_directory / name
    with matplotlib.rc_context({"pdf.compression": 0}):
        assert main(["show", str(output_directory / "s.json"), "--plot", str(path)]) == 0
    # A PDF's characters have two bytes, and kerning splits its strings, as in (c) 17.5 (hat).
    text = path.read_text("latin-1").replace("\0", "")
    assert_no_filtered_labels(re.sub(r"\)\s+-?[\d.]+\s+\(", "", text))

"""Summaries for the report's tests, and ways to read a page."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

import tilework as tw
from tests.presentation.summaries import build_summary

LAPTOP, PHONE = (1366, 680), (390, 750)

GRANTS = {
    "ann": ["mail", "chat", "vpn"],
    "bob": ["mail", "chat", "vpn", "pay"],
    "cy": ["mail", "chat"],
    "=dee": ["vpn", "pay", "root"],
}


def build_labeled_summary(baskets, *tiles, unknown_cells=()):
    """Each tile is a pair of row labels and item labels."""
    data = tw.as_transactions(baskets)
    index_tiles = [
        (map(data.row_labels.index, rows), map(data.item_labels.index, items))
        for rows, items in tiles
    ]
    unknown = np.zeros(data.shape, bool)
    for row, item in unknown_cells:
        unknown[data.row_labels.index(row), data.item_labels.index(item)] = True
    return build_summary(data.matrix, index_tiles, data.row_labels, data.item_labels, unknown)


def get_chip_texts(page, title):
    return page.locator(
        f'#detail [role=group][aria-label="{title}"] > * button:not(h3 *)'
    ).all_inner_texts()


def get_screen_colors(page, points):
    page.evaluate("new Promise(requestAnimationFrame)")
    pixels = imread(io.BytesIO(page.screenshot()))
    return [to_hex(pixels[int(y), int(x)]).upper() for x, y in points]


def download_records(page, button):
    """The file's name and its records."""
    with page.expect_download() as download:
        button.click()
    text = Path(download.value.path()).read_text("utf-8-sig")
    return download.value.suggested_filename, list(csv.reader(io.StringIO(text)))


def require_tool(path, name):
    """Outside CI, a missing tool skips the test."""
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def get_section_button(page, title):
    return page.get_by_role("group", name=title, exact=True).get_by_role("button", name="Download")

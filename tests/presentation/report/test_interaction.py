"""Hover, zoom, search, history and touch in a summary's report."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import tilework as tw
from tests.presentation.report.pages import (
    LAPTOP,
    PHONE,
    build_labeled_summary,
    download_records,
    get_screen_colors,
    get_section_button,
)
from tests.presentation.summaries import build_summary

BOTH_SIZES = pytest.mark.parametrize("size", [LAPTOP, PHONE])


@pytest.fixture(scope="module")
def sparse_summary():
    """Tile 0 is tall and narrow, and tile 1 scattered. Most items are in neither."""
    matrix = np.random.default_rng(0).random((600, 3000)) < 0.001
    tiles = [(range(0, 600, 2), range(4)), (range(1, 600, 40), range(10, 3000, 300))]
    for tile in tiles:
        matrix[np.ix_(*tile)] = True
    return build_summary(matrix, tiles)


def find_by_search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.locator("#matches button").first.click()


def get_zooms(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    numbers = [
        float(x.replace(",", ""))
        for x in re.findall(r"[\d.,]+", page.locator("#zoom").inner_text())
    ]
    return numbers[0], numbers[-1]


def assert_on_screen(page, selector):
    box, size = page.locator(selector).bounding_box(), page.viewport_size
    for start, length in ("x", "width"), ("y", "height"):
        assert 0 <= box[start] < box[start] + box[length] <= size[length] + 1


def test_hovering_a_mark_in_a_squeezed_strip_names_a_present_cell(open_report, sparse_summary):
    page = open_report(sparse_summary)
    box = page.locator("#matrix").bounding_box()
    xs = range(int(box["x"] + 0.83 * box["width"]), int(box["x"] + 0.95 * box["width"]))
    points = [(x + 0.5, int(box["y"]) + y + 0.5) for x in xs for y in range(150, 400, 7)]
    marks = [
        point
        for point, color in zip(points, get_screen_colors(page, points), strict=True)
        if color != "#FFFFFF"
    ]
    assert len(marks) > 12
    for point in marks[:: len(marks) // 12]:
        page.mouse.move(*point)
        row, item, text = page.locator("#tooltip").inner_text().splitlines()
        assert text.startswith("Present")
        assert sparse_summary.data.matrix[int(row.split()[1]), int(item.split()[1])]


@BOTH_SIZES
def test_each_kind_of_selection_zooms_and_stays_on_screen(open_report, sparse_summary, size):
    page = open_report(sparse_summary, size, max_tiles=1)
    for fragment in "tile=0", "tile=1", "row=300", "item=2000":
        page.get_by_role("button", name="Fit").click()
        page.evaluate("fragment => { location.hash = fragment }", fragment)
        page.get_by_role("button", name="Zoom to it").click()
        assert max(get_zooms(page)) > (1 if fragment == "tile=0" else 5)
        for selector in "#matrix", "#detail":
            assert_on_screen(page, selector)
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_a_found_row_keeps_its_mark_and_shows_its_numbering(open_report, sparse_summary):
    page = open_report(sparse_summary)
    box = page.locator("#matrix").bounding_box()
    column = [(box["x"] + 0.9 * box["width"], box["y"] + y) for y in range(int(box["height"]))]
    before = get_screen_colors(page, column)
    page.get_by_role("searchbox").fill("96")
    page.locator("#matches button", has_text="row").first.click()
    expect(page.locator("#detail h2")).to_have_text("Row 96 (the 97th in the data)")
    expect(page.locator("#detail")).to_contain_text("numbered from 0")
    marked = get_screen_colors(page, column)
    page.mouse.move(300, 300)
    page.mouse.move(0, 0)
    assert get_screen_colors(page, column) == marked != before


def test_sorting_scrolls_to_the_top(open_report):
    tiles = [([2 * n, 2 * n + 1],) * 2 for n in range(45)]
    page = open_report(build_summary(np.kron(np.eye(45), np.ones((2, 2))) > 0, tiles))
    page.locator("#tiles tbody tr").nth(20).click()
    page.get_by_role("button", name="Tile", exact=False).filter(
        has_text=re.compile("^Tile$")
    ).click()
    expect(page.locator("#tiles tbody tr").first).to_be_in_viewport()
    expect(page.locator("#tiles tbody td").first).to_have_text("44")


def test_keys_history_and_search(open_report):
    tile = ["Søren", "Łucja"], ["mail", "chat"]
    page = open_report(
        build_labeled_summary(dict.fromkeys(tile[0], tile[1]) | {"x": map(str, range(99))}, tile)
    )
    find_by_search(page, "soren")
    expect(page.locator("#detail h2")).to_have_text("Row Søren")
    page.keyboard.press("/")
    page.keyboard.type("lucja\n")
    expect(page.locator("#detail h2")).to_have_text("Row Łucja")
    page.keyboard.press("+")
    assert get_zooms(page)[1] == 2
    page.go_back()
    page.reload()
    expect(page.locator("#detail h2")).to_have_text("Row Søren")
    find_by_search(page, "mail")
    assert download_records(page, get_section_button(page, "Rows"))[0] == "Summary-mail-rows.csv"
    page.keyboard.press("Escape")
    page.locator("#matrix").click(button="right")
    expect(page.locator("#detail")).to_be_hidden()


def test_tap_pinch_and_swipe(open_report, sparse_summary):
    page = open_report(sparse_summary, PHONE)
    box, session = page.locator("#matrix").bounding_box(), page.context.new_cdp_session(page)
    y = box["y"] + box["height"] / 2

    def move_fingers(*paths):
        for step, kind in enumerate(["touchStart", *["touchMove"] * 4]):
            points = [
                {"x": x + step * (end - x) / 4, "y": y, "id": n} for n, (x, end) in enumerate(paths)
            ]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def tap_item(x):
        page.touchscreen.tap(x, y)
        assert_on_screen(page, "#tooltip")
        return page.locator("#tooltip").inner_text().splitlines()[1]

    assert tap_item(60) != tap_item(350)
    move_fingers((280, 220), (320, 380))
    assert get_zooms(page) == pytest.approx((4, 4), abs=0.3)
    before = tap_item(330)
    move_fingers((100, 300))
    assert tap_item(330) != before


def test_a_report_without_tiles_gives_the_reason(open_report):
    page = open_report(tw.discover_tiles(np.random.default_rng(0).random((100, 20)) < 0.2))
    expect(page.get_by_text("No structure found")).to_be_visible()


def test_long_names_stay_distinct(open_report):
    names = [f"arn:aws:iam::123456789012:role/service-{n}/production-readonly" for n in range(4)]
    page = open_report(build_labeled_summary(dict.fromkeys(names, names), (names, names)))
    texts = page.evaluate("""async () => {
        const texts = [];
        CanvasRenderingContext2D.prototype.fillText = (text) => texts.push(text);
        document.getElementById("zoom-reset").click();
        await new Promise(requestAnimationFrame);
        return texts;
    }""")
    assert len(texts) == 9
    assert all(sum(f"{n}" in str(text) for text in texts[1:]) == 2 for n in range(4))

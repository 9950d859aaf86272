"""A summary's report, driven in a browser."""

import re

import pytest
from playwright.sync_api import expect

import tilework as tw
from tests.naive import get_baskets
from tests.presentation.report.pages import (
    GRANTS,
    build_labeled_summary,
    download_records,
    get_chip_texts,
    get_screen_colors,
    get_section_button,
)
from tilework.presentation.style import TILE_COLORS, UNKNOWN_COLOR


@pytest.fixture
def page(open_report):
    """(cy, vpn) is a false positive, (=dee, root) a false negative, and (bob, vpn) in 2 tiles."""
    first_tile = ["ann", "bob", "cy"], ["mail", "chat", "vpn"]
    return open_report(build_labeled_summary(GRANTS, first_tile, (["bob", "=dee"], ["vpn", "pay"])))


def test_a_discovered_summary_shows_its_evidence(open_report):
    planted = tw.datasets.planted_tiles(300, 60, 3, removed=0.1, strays=0.1, seed=1)
    summary = tw.discover_tiles(planted.data)
    page = open_report(summary)
    expect(page.locator("#tiles thead")).to_contain_text("DensityEvidence")
    record = page.locator("#tiles tbody tr").first
    expect(record).to_contain_text(", ".join(map(str, summary[0].items)))
    record.click()
    expect(page.locator("#detail")).to_contain_text(f"evidence is {summary.evidence[0]:,.1f} bits")


def hover_over_cells(page):
    """Map each (row, item) to the last line of its tooltip, and a point in the cell."""
    box, cells = page.locator("#matrix").bounding_box(), {}
    for x_fraction in 0.17, 0.35, 0.53, 0.71, 0.89:
        for y_fraction in 0.22, 0.45, 0.68, 0.91:
            point = box["x"] + x_fraction * box["width"], box["y"] + y_fraction * box["height"]
            page.mouse.move(*point)
            row, item, cell_text = page.locator("#tooltip").inner_text().splitlines()
            cells[row.split()[1], item.split()[1]] = cell_text, point
    page.mouse.move(0, 0)
    return cells


def test_tooltips_and_colors_match_the_cells(page):
    figures = [
        "4 rows",
        "5 items",
        "2 tiles",
        "91.7% of 12 covered",
        "1 in no tile",
        "1 added by tiles",
    ]
    expect(page.locator("#figures li")).to_have_text(figures)
    cells = hover_over_cells(page)
    assert len(cells) == 20
    present = {cell for cell, (cell_text, _) in cells.items() if cell_text.startswith("Present")}
    assert present == {(row, item) for row, items in GRANTS.items() for item in items}
    sample_cells = [
        ("ann", "mail"),
        ("=dee", "pay"),
        ("bob", "vpn"),
        ("cy", "vpn"),
        ("=dee", "root"),
    ]
    assert [cells[cell][0] for cell in sample_cells] == [
        "Present, in tile 0: chat + mail",
        "Present, in tile 1: pay + vpn",
        "Present, in tiles 0, 1",
        "Absent, and added by tile 0: chat + mail",
        "Present, in no tile",
    ]
    colors = get_screen_colors(page, [cells[cell][1] for cell in [*sample_cells, ("ann", "root")]])
    assert colors[:2] == list(TILE_COLORS[:2])
    assert (len(set(colors)), colors[-1]) == (5, "#FFFFFF")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_selecting_a_tile_shows_its_details(page):
    cells = hover_over_cells(page)
    page.mouse.click(*cells["ann", "mail"][1])
    expect(page.locator("#detail h2")).to_have_text("Tile 0: chat + mail")
    expect(page.locator("#detail")).to_contain_text("2 rows hold all of its items, where chance")
    assert get_chip_texts(page, "Rows in the tile") == ["ann", "bob", "cy"]
    assert get_chip_texts(page, "Rows with all of its items") == ["ann", "bob"]
    assert sorted(get_chip_texts(page, "Items")) == ["chat", "mail", "vpn"]
    assert get_chip_texts(page, "Added by the tile") == ["cy: vpn"]
    assert get_chip_texts(page, "Overlapping tiles") == ["1: pay + vpn · 1 cell"]
    page.get_by_role("button", name="1: pay + vpn · 1 cell").click()
    selected_color, faded_color = get_screen_colors(
        page, [cells["bob", "vpn"][1], cells["ann", "mail"][1]]
    )
    assert selected_color == TILE_COLORS[1]
    assert faded_color not in (TILE_COLORS[0], "#FFFFFF")
    assert download_records(page, get_section_button(page, "Rows in the tile")) == (
        "Summary-tile-1-pay-vpn-rows-in-the-tile.csv",
        [["row", "row_name"], ["1", "bob"], ["3", "'=dee"]],
    )


def test_keyboard_navigation(page):
    page.keyboard.press("/")
    page.keyboard.type("DEE\n")
    expect(page.locator("#detail h2")).to_have_text("Row =dee")
    assert (get_chip_texts(page, "Tiles"), get_chip_texts(page, "Items in no tile")) == (
        ["1: pay + vpn"],
        ["root"],
    )
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.locator("#matrix")).to_be_focused()
    visited_rows = set()
    for key in ["ArrowUp"] * 4 + ["ArrowDown"] * 3:
        page.keyboard.press(key)
        visited_rows.add(page.locator("#status").inner_text().split()[1].rstrip("."))
    assert visited_rows == set(GRANTS)
    for key in (
        "/",
        *["Tab"] * 10,
        "ArrowDown",
        "Enter",
    ):  # Skips the match, the tab and the headers.
        page.keyboard.press(key)
    expect(page.locator("#detail h2")).to_have_text("Tile 1: pay + vpn")


def test_sorting_searching_and_zooming(open_report):
    data = tw.datasets.planted_tiles(3000, 200, 15, strays=0.02, seed=1).data
    summary = tw.summarize(data, effort=0.1)
    page = open_report(summary)
    page.get_by_label("Also list").check()
    page.get_by_role("button", name="Rows", exact=True).click()
    cell_texts = page.locator("#tiles tbody td:nth-child(3)").all_inner_texts()
    sizes = sorted((len(tile.rows) for tile in summary), reverse=True)
    assert cell_texts == [f"{size:,}" for size in sizes[:100]]

    page.get_by_role("searchbox").fill("2999")
    page.locator("#matches button").first.click()
    expected_tiles = [index for index, tile in enumerate(summary) if 2999 in tile.rows]
    assert [
        int(chip.split()[0].rstrip(":")) for chip in get_chip_texts(page, "Tiles")
    ] == expected_tiles
    page.get_by_role("button", name=re.compile("more…")).last.click()
    assert set(map(int, get_chip_texts(page, "Items"))) == get_baskets(data)[2999]
    page.get_by_role("searchbox").fill("nobody")
    expect(page.locator("#matches")).to_have_text("No row, item or tile has that name")

    def get_row_at(y):
        page.mouse.move(400, y)
        return re.match(r"Row (\d+)", page.locator("#tooltip").inner_text())[1]

    assert len({get_row_at(y) for y in range(400, 408)}) >= 4  # The cursor snaps to marks.
    unzoomed_row = get_row_at(400)
    page.mouse.wheel(0, -1500)
    expect(page.locator("#zoom")).to_contain_text("64×")
    row = get_row_at(400)
    page.mouse.wheel(0, -750)
    expect(page.locator("#zoom")).to_have_text(re.compile(r"↕ \d\d\d"))
    assert get_row_at(400) == row
    assert len({get_row_at(y) for y in range(400, 408)}) <= 2
    get_row_at(400)
    page.mouse.down()
    page.mouse.move(400, 300)
    page.mouse.up()
    assert get_row_at(300) == row != get_row_at(400)
    page.get_by_role("button", name="Fit").click()
    expect(page.locator("#zoom")).to_have_text("1×")
    assert get_row_at(400) == unzoomed_row


def test_markup_in_labels_is_escaped(open_report):
    labels = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "{{ 1 }} & 雪"]
    summary = build_labeled_summary(dict.fromkeys(labels, labels), (labels, labels))
    page = open_report(summary)
    page.locator("#tiles tbody tr").click()
    assert (
        sorted(get_chip_texts(page, "Items"))
        == sorted(get_chip_texts(page, "Rows in the tile"))
        == sorted(labels)
    )
    assert "<script>alert" not in summary.to_html(title=labels[0]) + summary._repr_html_()
    page.goto("about:blank")
    page.set_content(summary._repr_html_())
    expect(page.locator("td").last).to_contain_text(labels[0])


@pytest.mark.parametrize("baskets", [[], [[]], [["a"]]])
def test_empty_and_single_cell_data(open_report, baskets):
    page = open_report(tw.summarize(baskets, effort=0.01))
    page.locator("#matrix").click()
    page.keyboard.press("+")
    expect(page.locator("#tiles tbody tr")).to_have_count(sum(map(len, baskets)))


def test_report_of_a_million_nonzeros_is_under_10_megabytes():
    data = tw.datasets.skewed_baskets(110_000, 20_000, items_per_row=10, seed=1)
    assert data.n_ones > 1_000_000
    assert len(tw.hyper(data).to_html()) < 10_000_000


def test_unknown_cells_are_neither_absent_nor_false_positives(open_report):
    tile = ["ann", "bob", "cy"], ["mail", "chat", "vpn", "pay"]
    unknown_cells = ("cy", "vpn"), ("cy", "root")
    page = open_report(build_labeled_summary(GRANTS, tile, unknown_cells=unknown_cells))
    expect(page.locator("#legend-unknown")).to_be_visible()
    cells = hover_over_cells(page)
    assert {cell: text for cell, (text, _) in cells.items() if "Unknown" in text} == {
        ("cy", "vpn"): "Unknown, in tile 0: pay + chat",
        ("cy", "root"): "Unknown, in no tile",
    }
    colors = get_screen_colors(page, [point for _, point in cells.values()])
    yellow_cells = {
        cell for cell, color in zip(cells, colors, strict=True) if color == UNKNOWN_COLOR
    }
    assert yellow_cells == set(unknown_cells)
    expect(page.locator("#tiles tbody tr")).to_contain_text("81.8%")  # 9 of 11 known cells.
    page.locator("#tiles tbody tr").click()
    expect(page.locator("#detail")).to_contain_text("1 unknown cell and 81.8% of the others")
    assert sorted(get_chip_texts(page, "Added by the tile")) == ["ann: pay", "cy: pay"]
    page.get_by_role("button", name="cy", exact=True).click()
    assert get_chip_texts(page, "Items that its tiles add") == ["pay"]
    assert sorted(get_chip_texts(page, "Unknown items")) == ["root", "vpn"]
    page.get_by_role("button", name="root", exact=True).click()
    expect(page.locator("#detail")).to_contain_text("It is unknown in 1 row.")


def test_a_tile_without_rows_is_listed_and_selectable(open_report):
    tiles = ([], ["root", "mail"]), (["ann", "cy"], ["mail", "vpn"])
    page = open_report(build_labeled_summary(GRANTS, *tiles))
    expect(page.locator("#legend-unknown")).to_be_hidden()
    page.locator("#tiles tbody tr").first.click()
    expect(page.locator("#detail")).to_contain_text("0 rows × 2 items. It adds 0% of the ones.")
    expect(page.get_by_role("button", name="Zoom to it")).to_have_count(0)
    assert sorted(get_chip_texts(page, "Items")) == ["mail", "root"]
    assert len(hover_over_cells(page)) == 20
    assert "NaN" not in page.locator("main").inner_text()

"""Conditions, outliers, the hierarchy and changes in a summary's report."""

from playwright.sync_api import expect

import tilework as tw
from tests.presentation.report.pages import download_records, get_chip_texts


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def test_it_uses_the_column_names_or_the_given_nouns(open_report, reviewed_summary):
    page = open_report(reviewed_summary)
    expect(page.get_by_role("searchbox")).to_have_attribute(
        "placeholder", "Find a user, a permission or a tile"
    )
    expect(page.locator("#figures li").first).to_have_text(f"{len(reviewed_summary.data)} users")
    page = open_report(reviewed_summary, nouns=["employee", "right"])
    page.locator("#tiles tbody tr").first.click()
    expect(page.locator("#detail")).to_contain_text("Employees with all of its rights")


def test_outliers_lead_to_a_row_and_the_reasons_for_its_tiles(open_report, reviewed_summary):
    page, outliers = open_report(reviewed_summary), reviewed_summary.find_outliers()
    panel = open_tab(page, "Outliers")
    _, (_, *records) = download_records(page, panel.get_by_role("button", name="Download"))
    assert [record[:3] for record in records] == [
        [each.row_name, each.item, each.reason.replace("rows", "users", 1)] for each in outliers
    ]
    panel.locator("tbody tr").first.click()
    detail, row = page.locator("#detail"), outliers[0].row
    expect(detail).to_contain_text(records[0][2])
    expect(detail).to_contain_text("department: ")
    tile = int(reviewed_summary.row_matrix[[row]].indices[0])
    items = reviewed_summary.item_matrix[[tile]]
    count = reviewed_summary.data.matrix[[row]].multiply(items).nnz
    condition = reviewed_summary.explain_tiles()[tile].condition
    reason = detail.locator(".reasons p").first
    expect(reason).to_contain_text(
        f"Has {'all' if count == items.nnz else count} of its {items.nnz} permissions"
    )
    expect(reason).to_contain_text(f"Meets its condition, {condition}.")
    detail.locator(".reasons button").first.click()
    expect(detail).to_contain_text(f"Condition: {condition}.")
    expect(open_tab(page, "Attributes")).to_contain_text("sales")


def test_the_hierarchy_and_the_changes(open_report):
    old = tw.Summary.from_tables({"ann": ["a"], "bob": ["a", "b"]}, {"Base": ["a"]})
    tiles = {"Base": ["a"], "Lead": ["a", "b"]}
    new = tw.Summary.from_tables({"bob": ["a", "b"], "cy": ["a"]}, tiles)
    page = open_report(tw.diff_summaries(old, new))
    open_tab(page, "Hierarchy").locator(".tree .tree button").click()
    expect(page.locator("#detail h2")).to_have_text("Tile 1: Lead")
    assert get_chip_texts(page, "Has all items of") == ["0: Base · 1 × 1"]
    panel = open_tab(page, "Changes")
    expect(panel).to_contain_text("Rows: 1 joined, 1 left, 1 moved.")
    expect(panel.locator("#changed-tiles tbody td")).to_have_text(["Lead", "added", "a, b"])
    panel.get_by_role("button", name="cy").click()
    expect(page.locator("#detail h2")).to_have_text("Row cy")

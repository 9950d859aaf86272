"""The report of rules and of itemsets."""

import csv

import pytest
from playwright.sync_api import expect

import tilework as tw
from tests.examples import generate_baskets
from tests.presentation.report.pages import download_records

LABELS = ["søda", "=1+1", "salt, coarse", "<img src=x onerror=alert(1)>", "tea", "green tea"]
SETS = tw.mine(
    [[LABELS[item] for item in row] for row in generate_baskets(0, 100, 6, 0.5)], min_count=5
)


def download_rules(page):
    _, (header, *records) = download_records(page, page.locator("#download"))
    return [dict(zip(header, record, strict=True)) for record in records]


def get_sides(record):
    texts = (record[name].removeprefix("'") for name in ("antecedents", "consequents"))
    return tuple(tuple(next(csv.reader([text]))) for text in texts)


def test_the_download_has_the_filtered_rules_in_the_table_order(open_report):
    rules = tw.rules(SETS)
    page = open_report(rules)
    page.get_by_role("searchbox").fill('SODA, "tea"')
    page.get_by_label("Confidence %").fill("50")
    page.get_by_role("button", name="Lift").click()
    expected = {
        rule[:2]: rule
        for rule in rules
        if {"søda", "tea"} <= {*rule[0], *rule[1]} and rule.confidence >= 0.5
    }
    records = download_rules(page)
    assert set(map(get_sides, records)) == expected.keys() != set()
    for name in "count", "confidence", "lift", "surprise":
        assert [float(x[name]) for x in records] == pytest.approx(
            [getattr(expected[get_sides(x)], name) for x in records]
        )
    lifts = [float(record["lift"]) for record in records]
    assert lifts == sorted(lifts, reverse=True)
    expect(page.locator("#match-count")).to_have_text(f"{len(expected)} of {len(rules)} rules")
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_role("searchbox").fill("=1")
    page.get_by_label("Where").select_option("1")
    records = download_rules(page)
    assert len(records) == len(rules.filter(consequent="=1+1"))
    assert not any(record["consequents"].startswith("=") for record in records)


def test_the_table_the_scatter_plot_and_the_graph_are_linked(open_report):
    rules = tw.rules(SETS)
    page = open_report(rules)
    page.locator("#graph circle").nth(2).click()
    expect(page.locator("#patterns tbody tr").nth(2)).to_have_attribute("aria-current", "true")
    rule = rules[int(page.url.rpartition("=")[2])]
    expect(page.locator("#explanation")).to_contain_text(f"That is {rule.count} rows")
    box = page.locator("#scatter").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] / 2)
    page.mouse.up()
    confidences = [float(record["confidence"]) for record in download_rules(page)]
    assert (
        len(rules) > len(confidences) == len(rules.filter(min_confidence=min(confidences) - 1e-6))
    )
    page.get_by_role("button", name="Clear filters").click()
    page.locator("#graph > text").first.click()
    expect(page.get_by_role("searchbox")).not_to_have_value("")
    expect(page.locator("#match-count")).to_contain_text(" of ")


@pytest.mark.parametrize("count", [0, 1, 20])
def test_itemsets_keep_their_order(open_report, count):
    sets = SETS.sort("length")[:count]
    page = open_report(sets)
    expect(page.locator("#patterns tbody td:nth-child(3)")).to_have_text(
        [str(n) for n in sets.counts]
    )


def test_100_000_rules_open_and_far_more_are_refused(open_report):
    sets = tw.mine(generate_baskets(0, 300, 12, 0.7), min_count=1, max_length=7)
    rules = tw.rules(sets)
    assert len(rules) > 100_000
    assert len(rules.to_html()) < 10_000_000
    expect(open_report(rules).locator("#match-count")).to_have_text(f"{len(rules):,} rules")
    with pytest.raises(tw.InputError, match="up to 250,000 results"):
        rules[[*range(len(rules))] * 3].to_html()

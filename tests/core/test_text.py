import pytest

import tilework as tw

LABELS = [f"a long label with the number {number}" for number in range(6)]


@pytest.mark.parametrize("width", [60, 100])
def test_rules_wrap_at_the_terminal_width_and_lose_no_item(monkeypatch, width):
    rules = tw.rules(tw.mine([LABELS] * 3, "closed", min_count=1), max_consequent_length=1)
    monkeypatch.setenv("COLUMNS", str(width))
    text = str(rules)
    assert max(map(len, text.splitlines())) <= width
    assert [text.count(label) for label in LABELS] == [6] * 6


def test_labels_with_commas_are_quoted_and_never_split(monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    assert '"salt, coarse",\n' in str(tw.mine([["salt, coarse", "tea"]], "closed", min_count=1))
    monkeypatch.delenv("COLUMNS")
    assert '"salt, coarse", tea' in str(tw.mine([["salt, coarse", "tea"]], "closed", min_count=1))


def test_a_tile_shows_the_rows_that_have_all_of_its_items():
    rows = [list("abcdef")] * 9 + [list("ab")] * 5
    summary = tw.Summary.from_tables(rows, {"all": list("abcdef"), "pair": list("ab")})
    line = next(line for line in str(summary).splitlines() if "pair" in line)
    assert "5 × 2 14 " in " ".join(line.split())

"""Items whose labels are tuples, as when they are read from several columns."""

import pytest

import tilework as tw
from tests.io.writers.output_files import parse_item_cell, read_named_table, read_records
from tests.presentation.test_filtered_labels import decode_report

ADMIN, READ, MAIL = ("Ledger", "admin"), ("Ledger", "read"), ("Mail", "admin")
TEXTS = {"Ledger / admin", "Ledger / read", "Mail / admin"}
GRANTS = {"ann": [ADMIN, READ], "bob": [ADMIN, READ], "cy": [ADMIN, READ, MAIL], "dee": [MAIL]}
DATA = tw.as_transactions(GRANTS)


@pytest.mark.parametrize("item", [MAIL, [MAIL], (MAIL,), "Mail / admin", ["Mail / admin"]])
def test_an_item_is_selected_by_its_tuple_or_its_text(item):
    sets = tw.mine(DATA, min_count=1)
    with_item = {items: count for items, count in sets if MAIL in items}
    assert len(with_item) == 4
    assert dict(iter(tw.mine(DATA, min_count=1, include=item))) == with_item
    assert dict(iter(sets.filter(include=item))) == with_item
    assert tw.count_itemsets(DATA, min_count=1, exclude=item) == 3
    rules = tw.rules(sets)
    for side in "antecedent", "consequent":
        expected = {rule for rule in rules if MAIL in getattr(rule, side)}
        assert set(tw.rules(sets, **{side: item})) == set(rules.filter(**{side: item})) == expected
    assert tw.rows_with(DATA, item).tolist() == [2, 3]


def test_counting():
    assert tw.count(DATA, [[ADMIN], ["Ledger / admin", MAIL], (ADMIN, READ)]).tolist() == [3, 1, 3]
    sets = tw.mine(DATA, min_count=1)
    exported = [[" / ".join(item) for item in items] for items in GRANTS.values()]
    for data in DATA, exported:
        assert tw.count(data, list(sets)).tolist() == sets.counts.tolist()
    with pytest.raises(tw.InputError, match="lists of items"):
        tw.count(DATA, [ADMIN, MAIL])
    with pytest.raises(tw.InputError, match=r"similar items are \('Ledger', 'admin'\)"):
        sets.filter(include="ledger / adm")


def test_different_tuples_have_different_texts():
    first, second = ("a / b", "c"), ("a", "b / c")
    rows = [[first], [second], [second]]
    texts = tw.mine(rows, min_count=1).sort().to_polars()["itemsets"].to_list()
    assert texts == [['a / "b / c"'], ['"a / b" / c']]
    assert tw.count(rows, texts).tolist() == [2, 1]


def test_a_text_that_two_items_share_selects_neither():
    with pytest.raises(tw.InputError, match="lacks"):
        tw.mine([[("a", 1), ("a", "1")]], min_count=1, include="a / 1")


def test_printouts_and_pictures():
    summary, sets = tw.hyper(DATA, [[ADMIN, READ]]), tw.mine(DATA, min_count=1)
    results = DATA, tw.describe(DATA), sets, tw.rules(sets), summary, summary[0]
    for result in *results, tw.arrange(summary), summary.assign([[ADMIN]]).uncovered:
        assert "Ledger / admin" in repr(result)
    assert "Ledger / admin" in summary._repr_html_()
    assert "Ledger / admin" in decode_report(summary.to_html())
    assert set(summary.to_pandas("tile_item")["item"]) == {ADMIN, READ, MAIL}
    assert set(summary.to_polars()["items"].explode()) == TEXTS
    assert frozenset([ADMIN, READ]) in set(sets.to_pandas()["itemsets"])
    assert summary.to_graph().has_edge(("tile", 0), ("item", ADMIN))


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_exports(tmp_path, suffix):
    tw.hyper(DATA).save(path := tmp_path / f"roles{suffix}")
    assert {record["item"] for record in read_named_table(path, "tile_item")} == TEXTS
    tw.rules(tw.mine(DATA, min_count=1)).save(path)
    assert {
        item for record in read_records(path) for item in parse_item_cell(record["antecedents"])
    } == TEXTS


def test_a_saved_summary_assigns_by_tuple_or_text(tmp_path):
    tw.hyper(DATA, [[ADMIN, READ]]).save(tmp_path / "roles.json")
    summary = tw.load(tmp_path / "roles.json")
    assert summary[0].items == (ADMIN, READ)
    assignment = summary.assign([[ADMIN, READ], ["Ledger / admin", "Ledger / read"]])
    assert (assignment.covered, assignment.unknown_items) == (4, ())
    assert list(summary.assign([[ADMIN]], max_false_positives=float("inf")).extra()) == [(0, READ)]

"""`diff_summaries` matches rows, items and tiles by label, and lists what differs."""

import pytest

import tilework as tw


def build_summary(baskets, tiles):
    data, itemsets = ({key: list(text) for key, text in each.items()} for each in (baskets, tiles))
    return tw.Summary.from_tables(data, itemsets, max_false_positives="auto")


def test_every_kind_of_change(tmp_path):
    old = build_summary(
        {"ann": "ab", "bob": "abx", "cy": "cd", "di": "ef", "ed": "g"},
        {"AB": "ab", "CD": "cd", "EF": "ef", "G": "g"},
    )
    new = build_summary(
        {"fay": "hi", "ed": "gy", "cy": "cz", "bob": "ab", "ann": "abcdz"},
        {"HI": "hi", "Golf": "g", "CD": "cdz", "AB": "ab"},
    )
    diff = tw.diff_summaries(old, new)
    assert list(diff) == [
        ("fay", "joined", ("HI",), ()),
        ("di", "left", (), ("EF",)),
        ("ann", "moved", ("CD",), ()),
    ]
    assert diff.to_polars("tiles").rows() == [
        ("HI", "added", ["h", "i"], [], ""),
        ("EF", "retired", [], ["e", "f"], "EF"),
        ("CD", "changed", ["z"], [], "CD"),
        ("Golf", "renamed", [], [], "G"),
    ]
    assert diff.to_polars("exceptions").rows() == [
        ("ed", "y", "missed", "new"),
        ("cy", "d", "extra", "new"),
        ("bob", "x", "missed", "resolved"),
    ]
    assert (diff.joined, diff.left, diff.moved) == (("fay",), ("di",), ("ann",))
    assert (diff.added, diff.retired, diff.changed) == (("HI",), ("EF",), ("CD",))
    assert repr(diff).startswith("Tiles: 1 added, 1 retired, 1 changed, 1 renamed.")
    assert [path.name for path in diff.save(tmp_path / "d.csv")] == [
        f"d.{name}.csv" for name in ("rows", "tiles", "exceptions")
    ]


def test_unnamed_rows_get_a_notice(caplog):
    old, new = (tw.Summary.from_tables([["a", "b"]] * count, [["a", "b"]]) for count in (2, 3))
    assert tw.diff_summaries(old, new).joined == (2,)
    assert "compared by position" in caplog.text


def test_errors():
    old, new = build_summary({"ann": "ab"}, {"T": "ab"}), build_summary({"ann": "xy"}, {"T": "xy"})
    with pytest.raises(tw.InputError, match="`old` is a summary of unrelated data"):
        tw.diff_summaries(old, new)
    with pytest.raises(tw.InputError, match="`new` must be a Summary"):
        tw.diff_summaries(old, "new.json")


def test_the_letter_case_of_a_row_label_is_no_change():
    old, new = (build_summary({name: "ab"}, {"T": "ab"}) for name in ("ann", "ANN"))
    assert len(tw.diff_summaries(old, new)) == 0

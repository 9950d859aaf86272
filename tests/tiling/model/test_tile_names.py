"""Every tile has a unique name, which is saved and shown."""

import pytest
from matplotlib.figure import Figure

import tilework as tw
from tests import staff

DATA = {"ann": ["mail", "crm", "pay"], "bob": ["mail", "git"], "cy": ["mail", "git"]}


def test_a_default_is_the_rarest_items_and_is_unique():
    summary = tw.Summary.from_tables(
        DATA, [["mail", "pay", "crm"], ["git", "mail"], ["crm", "pay"]]
    )
    assert summary.tile_names == ("crm + pay", "git + mail", "crm + pay (2)")


def test_a_long_label_keeps_the_part_that_differs():
    labels = [f"arn:aws:iam::123456789012:policy/{name}" for name in ("read", "write")]
    summary = tw.Summary.from_tables([labels], [labels[:1], labels[1:]])
    assert summary.tile_names == (
        "arn:aws:iam::123456789012…read",
        "arn:aws:iam::123456789012…write",
    )


def test_names_show_everywhere_and_are_saved(tmp_path):
    original = staff.discover_roles()
    original.rename_tiles({0: " <Dev> ", original.tile_names[1].upper(): "=Sales"}).save(
        tmp_path / "s.json"
    )
    summary = tw.load(tmp_path / "s.json")
    assert summary.tile_names == ("<Dev>", "=Sales", *original.tile_names[2:])
    assert (
        summary[0].name
        == summary.to_pandas()["name"][0]
        == summary.to_polars()["name"][0]
        == "<Dev>"
    )
    assert summary.to_polars("tile_item")["tile_name"][0] == "<Dev>"
    assert "0  <Dev>  " in repr(summary)
    assert "&lt;Dev&gt;" in summary._repr_html_()
    assert summary.to_graph().nodes["tile", 0]["name"] == "<Dev>"
    legend = summary.plot(Figure().add_subplot()).get_legend()
    assert legend.get_texts()[0].get_text().startswith("0: <Dev>")
    summary.save(tmp_path / "s.csv")
    assert (
        tw.Summary.from_tables(summary.data, tmp_path / "s.tile_item.csv").tile_names
        == summary.tile_names
    )


def test_names_can_be_swapped():
    summary = tw.Summary.from_tables(DATA, {"A": ["git"], "B": ["crm"]})
    assert summary.rename_tiles({"A": "B", "B": "A"}).tile_names == ("B", "A")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({0: "X", 1: "x"}, "two tiles have the name 'x'"),
        ({0: "crm"}, "two tiles have the name 'crm'"),
        ({2: "X"}, "no tile 2 among 2"),
        ({"nope": "X"}, "no tile 'nope' among 2: git, crm"),
        ({0: " "}, "must not be empty"),
        (["X", "Y"], "`names` must map"),
    ],
)
def test_errors(names, message):
    with pytest.raises(tw.InputError, match=message):
        tw.Summary.from_tables(DATA, [["git"], ["crm"]]).rename_tiles(names)


@pytest.mark.parametrize("find_tiles", [tw.summarize, tw.discover_tiles])
def test_fixed_tiles_keep_their_names(find_tiles, tmp_path):
    (tmp_path / "roles.csv").write_text("role,permission\nCoder,git\nCoder,mail\n")
    tiles = {"Coder": ["git", "mail"]}
    for fixed in tiles, tw.Summary.from_tables(DATA, tiles), tmp_path / "roles.csv":
        assert staff.get_roles(find_tiles(DATA, fixed_tiles=fixed))["Coder"] == {"git", "mail"}

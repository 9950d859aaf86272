"""Each example finds what its generated data contains, and reads a file with other column names."""

import csv
import importlib
from pathlib import Path

import pytest

import tilework as tw

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module


def write_csv(header, records):
    with Path("own.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *records])


def test_baskets_give_the_planted_bundles(example, capsys):
    baskets = example("market_baskets")
    rules, bundles = baskets.main([])
    assert sorted(sorted(tile.items) for tile in bundles) == sorted(baskets.BUNDLES)
    for rule in rules[:50]:
        assert any({*rule.antecedent, *rule.consequent} <= set(b) for b in baskets.BUNDLES)
        assert rule.lift > 5
    assert "basil, parmesan, pasta, tomatoes" in capsys.readouterr().out


def test_baskets_from_a_file(example):
    sold = [(1, "tea"), (2, "jam")]
    records = [(bill, *product, 1) for bill in range(6) for product in sold]
    returned = [(bill, *product, -1) for bill in range(6, 9) for product in sold]
    write_csv(["Bill", "Code", "Text", "Units"], [*records, *returned, (9, 3, "soap", 1)])
    columns = ["--invoice", "Bill", "--product", "Code", "--name", "Text"]
    rules, [bundle] = example("market_baskets").main(["own.csv", *columns, "--where", "Units > 0"])
    assert {rule[:3] for rule in rules} == {(("tea",), ("jam",), 6), (("jam",), ("tea",), 6)}
    assert (set(bundle.items), len(bundle.rows)) == ({"tea", "jam"}, 6)


def test_roles_follow_two_quarters_to_a_workbook(example, capsys):
    roles, staff = (
        example("roles").main(["--workbook", "roles.xlsx"]),
        example("make_staff_permissions"),
    )
    found = {tile.name: set(tile.items) for tile in roles}
    for department, (_, permissions) in staff.DEPARTMENTS.items():
        new_tool = example("make_staff_access").NEW_TOOL if department == "support" else set()
        assert found[f"department={department}"] == set(permissions.split()) | new_tool
    assert "Tiles: 0 added, 0 retired, 1 changed" in capsys.readouterr().out
    assert list(tw.Summary.from_tables(roles.data, "roles.xlsx").missed()) == list(roles.missed())


def test_the_bundled_exports_are_what_their_script_writes(example):
    script = example("make_staff_access")
    for name, records in script.make_tables():
        lines = Path(script.__file__).with_name(name).read_text().splitlines()
        assert lines == list(map(",".join, records))


def test_roles_from_a_file(example):
    grants = [
        (f"u{user}", permission) for user in range(5) for permission in ("read", "write", "print")
    ]
    write_csv(["login", "right"], [*grants, ("u2", "root")])
    options = ["--user", "login", "--permission", "1", "--output", "review.csv"]
    [role] = example("roles").main(["own.csv", *options])
    assert (set(role.items), len(role.rows)) == ({"read", "write", "print"}, 5)
    [record] = Path("review.csv").read_text().splitlines()[1:]
    assert record.startswith("2,u2,root,")


def test_authors_are_grouped_by_their_topics(example):
    authors = example("authors_by_keywords")
    groups = authors.main([])
    assert len(groups) == len(authors.TOPICS)
    for group in groups:
        first = 20 * authors.TOPICS.index(sorted(group.items))
        assert set(group.rows) == {f"author {first + member}" for member in range(20)}
    assert 0 < groups.false_positives <= 0.1 * groups.data.n_ones


def test_authors_from_a_file(example, capsys):
    team = [f"author {number}" for number in range(14)]
    papers = [("|".join(team), "maps; Trees; flow"), ("|".join(team[1:]), "trees; text")]
    write_csv(["Who", "What"], [*papers, (team[0], "rare")])
    columns = ["--authors", "Who", "--keywords", "What"]
    separators = ["--author-separator", "|", "--keyword-separator", ";"]
    groups = example("authors_by_keywords").main(["own.csv", *columns, *separators])
    assert (len(groups), len(groups[0].rows), len(groups[0].items)) == (1, 14, 4)
    assert list(groups.extra()) == [("author 0", "text")]
    assert "and 2 more" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["market_baskets", "roles", "authors_by_keywords"])
def test_other_columns_are_named_in_the_error(example, name, capsys):
    write_csv(["left", "right"], [("a", "b"), ("a", "c")])
    with pytest.raises(SystemExit, match="2"):
        example(name).main(["own.csv"])
    assert "left, right" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::DeprecationWarning:jupyter")
def test_the_notebook_shows_tables_figures_and_reports(monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    nbclient.execute(notebook, cwd=EXAMPLES)
    outputs = [each.get("data", {}) for cell in notebook.cells for each in cell.get("outputs", [])]
    pages = [output.get("text/html", "") for output in outputs]
    assert sum("image/png" in output for output in outputs) == 2
    assert [sum(page.startswith(tag) for page in pages) for tag in ("<div", "<iframe")] == [4, 2]

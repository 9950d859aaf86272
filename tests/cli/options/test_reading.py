import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest

import tilework as tw
from tests import shared


def format_flags(options):
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        values = value if isinstance(value, list) else [value]
        yield from (flag if entry is True else f"{flag}={entry}" for entry in values)


@shared.requires_data
@pytest.mark.parametrize("case", shared.load_targets("expected", "data/real"))
def test_real_files(run_command, case):
    path, options = shared.get_path(f"real/{case['file']}"), json.loads(case["options"])
    data = tw.read(path, **options)
    counts = len(data), len(np.unique(data.matrix.indices)), data.n_ones
    assert counts == (int(case["rows"]), int(case["items_present"]), int(case["ones"]))
    out, err = run_command("describe", path, *format_flags(options))
    assert f"Read {path.name} as {data.reading.description}" in err
    assert out.startswith(data.describe_size())


def test_standard_input(run_command, monkeypatch):
    content = gzip.compress(b"Title,Who\nP,a;b\nQ,B\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    out, err = run_command("rows", "-", "b", "--row", "title", "--item", "1", "--split", "who=;")
    assert out == "P\n"
    assert "Read standard input as pairs" in err
    assert "B/b. --ignore-case joins them" in err


@shared.requires_data
@pytest.mark.parametrize("case", shared.load_targets("expected", "cases"))
def test_shared_cases(run_command, case):
    path, options = shared.DIRECTORY / "cases" / case["file"], json.loads(case["options"])
    try:
        data = tw.read(path, **options)
    except tw.InputError:
        assert case["refusal_allowed"] == "yes"
        assert run_command("describe", path, *format_flags(options), status=2).err.count("\n") == 1
        return
    counts = len(data), len(np.unique(data.matrix.indices)), data.n_ones
    assert " ".join(map(str, counts)) == case["rows items ones"]
    assert run_command("describe", path, *format_flags(options)).out.startswith(
        data.describe_size()
    )


def test_several_item_columns(run_command):
    Path("g.csv").write_text("user,app,right\nann,Mail,admin\nbo,Chat,admin\nbo,Mail,admin\n")
    flags = "--row", "user", "--item", "app", "--item", "right"
    assert run_command("rows", "g.csv", "Chat / admin", *flags).out == "bo\n"
    run_command("mine", "g.csv", *flags, "--min-count", 1, "-o", "sets.csv")
    assert run_command("count", "g.csv", "sets.csv", *flags).out.count("\n") == 4
    run_command("summarize", "g.csv", *flags, "-o", "s.json")
    assert "Verified" in run_command("verify", "s.json", "g.csv").out


@pytest.mark.parametrize(
    ("content", "flag", "size"),
    [
        ("2024-05-01,a,b\n2024-05-01,a\n2024-05-02,b,c,a\n", "--no-row", "3 rows × 5 items"),
        ('"Ng, A"\n"Ode, B"\n', "--no-split", "2 rows × 2 items"),
        ("#draft\na,b\na\n", "--no-comment", "3 rows × 3 items"),
    ],
)
def test_ambiguity_error_names_the_flag_that_resolves_it(run_command, content, flag, size):
    Path("a.csv").write_text(content)
    assert flag in run_command("describe", "a.csv", status=2).err
    assert run_command("describe", "a.csv", flag).out.startswith(size)
    run_command("summarize", "a.csv", flag, "-o", "s.json")
    assert "Trying again" not in run_command("verify", "s.json", "a.csv").err

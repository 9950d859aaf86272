"""What holds for the whole public API: its types, its errors and its use of threads."""

import ast
import inspect
import re
import threading
from pathlib import Path

import pytest

import tilework as tw
from tilework.core import coordinates

SOURCES = sorted(Path(tw.__file__).parent.rglob("*.py"))
KERNEL_TYPES = re.compile(r"\b(RaggedArray|Tiles|MeasuredTiling|NullModel|MiningJob)\b")


def list_public_members():
    """Each public function, and each public member of a public class, with its annotations."""
    for name in tw.__all__:
        value = getattr(tw, name)
        if inspect.isfunction(value):
            yield name, value.__annotations__
        for cls in value.__mro__ if inspect.isclass(value) else ():
            members = {key: {"field": hint} for key, hint in inspect.get_annotations(cls).items()}
            for key, member in vars(cls).items():
                function = getattr(member, "fget", None) or getattr(member, "func", member)
                if inspect.isfunction(function):
                    members[key] = function.__annotations__
            yield from ((f"{name}.{key}", hints) for key, hints in members.items() if key[0] != "_")


@pytest.mark.parametrize(("name", "annotations"), list(list_public_members()))
def test_annotations_help_in_an_editor(name, annotations):
    hints = {key: str(hint) for key, hint in annotations.items()}
    assert not KERNEL_TYPES.search(" ".join(hints.values()))
    for key in hints.keys() & {"data", "new_data"}:
        assert hints[key] != "typing.Any"
    for key in hints.keys() & {"kind", "by", "minimize", "layout", "table"}:
        is_column_name = (name, key) == ("compare_groups", "by")
        assert is_column_name or re.search("Literal|SortKey|TableName", hints[key])
    if "progress" in hints:
        assert re.search(r"Callable\[\[float, [\w.]+\], object\]", hints["progress"])
    if name.endswith(".save"):
        assert re.fullmatch(r"list\[pathlib[\w.]*Path\]", hints["return"])


def test_no_message_spells_a_parameter_as_text():
    """The command could not turn it into a flag. Messages use `Parameter` parts."""
    offenders = []
    for path in SOURCES:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (
            node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        )
        offenders += [
            f"{path.name}:{node.lineno}"
            for node in texts
            if re.search("`[a-z_]+`", str(node.value))
        ]
    assert offenders == []


@pytest.mark.parametrize(
    "call",
    [
        lambda rows, **limit: repr(tw.rules(tw.mine(rows, min_count=3, **limit), **limit)),
        lambda rows, **limit: tw.count(rows, rows, **limit),
        lambda rows, **limit: tw.count_itemsets(rows, min_count=3, **limit),
        lambda rows, **limit: repr(tw.summarize(rows, max_tiles=3, effort=0.01, **limit)),
        lambda rows, **limit: repr(tw.discover_tiles(rows * 200 + [[20, 21, 22]] * 50, **limit)),
        lambda rows, **limit: tw.hyper(rows, **limit).assign(rows, **limit),
        lambda rows, **limit: repr(tw.tradeoff(rows, max_tiles=2, effort=0.01, **limit).summary(2)),
    ],
)
def test_one_thread_means_that_no_other_starts(call, monkeypatch):
    monkeypatch.setattr(coordinates, "_MIN_PARALLEL_CELL_COUNT", 1)
    rows = [[row % 7, 7 + row % 5, 12 + row % 3] for row in range(200)]
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: (started.append(self), start(self)))
    call(rows, threads=1)
    assert not started
    call(rows, threads=2)
    assert started

"""The cache key of a kernel covers the modules that its import graph reaches."""

import ast
import os
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import tilework as tw
from tilework.core.jit.import_graph import get_source_hashes, hash_reachable_sources

HEADER = "from tilework.core.jit import kernel, subroutine\n"
PACKAGE_SOURCES = {
    "__init__.py": "",
    "constants.py": "OFFSET = 100",
    "structures.py": "from typing import NamedTuple\nclass Pair(NamedTuple): a: int; b: int",
    "entry/__init__.py": "",
    "entry/unreachable.py": "VALUE = 1",
    "entry/main.py": f"""{HEADER}
from typing import TYPE_CHECKING
from package.sibling.outer import add_offset
if TYPE_CHECKING:
    from package.structures import Pair
@kernel
def compute_total(pair: "Pair"): return add_offset(pair.a)
""",
    "sibling/__init__.py": "",
    "sibling/inner.py": f"{HEADER}@subroutine\ndef scale_value(value): return 10 * value",
    "sibling/outer.py": f"""{HEADER}
from package.constants import OFFSET
from package.sibling.inner import scale_value
@subroutine
def add_offset(value): return scale_value(value) + OFFSET
""",
}


def write_package(root, sources):
    for name, source in sources.items():
        path = root / "package" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    return root / "package"


def run_kernel(root, first_import="package", hash_seed=0):
    """Return the kernel's result in a new process, and whether that process compiled it."""
    code = f"""import {first_import}
from package.entry.main import compute_total
from package.structures import Pair
print(compute_total(Pair(a=1, b=2)))"""
    process = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=root,
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed), "NUMBA_CACHE_DIR": str(root / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(process.stdout), "compiling" in process.stderr


@pytest.mark.slow
def test_recompiles_only_when_a_reachable_module_changes(tmp_path):
    package = write_package(tmp_path, PACKAGE_SOURCES)

    def run_after_edit(name, old, new, **options):
        (package / name).write_text(PACKAGE_SOURCES[name].replace(old, new))
        return run_kernel(tmp_path, **options)

    assert run_kernel(tmp_path) == (110, True)
    assert run_kernel(tmp_path, "package.sibling.inner", hash_seed=1) == (110, False)
    imported_first = {"first_import": "package.entry.unreachable"}
    assert run_after_edit("entry/unreachable.py", "1", "2", **imported_first) == (110, False)
    assert run_after_edit("sibling/inner.py", "10", "20") == (120, True)
    assert run_after_edit("constants.py", "100", "300") == (320, True)
    assert run_after_edit("structures.py", "a: int; b: int", "b: int; a: int") == (320, True)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("from package.sub.a import value", {"sub.a"}),
        ("from package.sub import a as alias, value", {"sub", "sub.a"}),
        ("from package.sub import (\n    a,  # (comment)\n    b,\n)", {"sub", "sub.a", "sub.b"}),
        ("import package.sub.a", {"", "sub", "sub.a"}),
        ("from . import sub", {"", "sub"}),
        ("from .sub.b import value", {"sub.b"}),
        ("from package.exports import value", {"exports", "sub.a"}),
        ("from package.namespace import c", {"namespace.c"}),
        ("def load():\n    from package.sub.a import value", {"sub.a"}),
        ("from package.cycle import value", {"cycle"}),
        ("# from package.sub.a import value", set()),
        ("import third_party\nfrom third_party import value", set()),
    ],
)
def test_follows_each_form_of_import(tmp_path, statement, expected):
    sources = dict.fromkeys(["__init__.py", "sub/__init__.py", "sub/a.py", "sub/b.py"], "")
    sources |= {
        "main.py": statement,
        "cycle.py": "from package.main import value",
        "exports/__init__.py": "from ..sub.a import value",
        "namespace/c.py": "",
        "../third_party.py": "",
    }
    reached = get_source_hashes("package.main", write_package(tmp_path, sources) / "main.py")
    assert set(reached) == {f"package.{name}".rstrip(".") for name in {"main", *expected}}


def test_source_hash_is_independent_of_the_install_directory(tmp_path):
    original = write_package(tmp_path, PACKAGE_SOURCES)
    copy = shutil.copytree(original, tmp_path / "copy" / "package")
    expected = hash_reachable_sources("package.entry.main", original / "entry/main.py")
    assert hash_reachable_sources("package.entry.main", copy / "entry/main.py") == expected


def test_finds_every_import_that_the_python_parser_finds_in_tilework():
    root = Path(tw.__file__).parents[1]
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.glob("tilework/**/*.py")
    }
    assert "tilework.core.jit" in paths
    for module_name, path in paths.items():
        package = ".".join(path.parent.relative_to(root).parts)
        imported = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                imported |= {origin, *(f"{origin}.{alias.name}" for alias in node.names)}
        assert imported & paths.keys() <= get_source_hashes(module_name, path).keys(), module_name

"""The modules that a module imports from its top-level package, directly or transitively.

Imports are read from the source text, so the result does not depend on which modules are loaded.
Those in functions and under `TYPE_CHECKING` count too: a kernel is compiled against the fields of a
NamedTuple that its module may import only for an annotation.
"""

import functools
import hashlib
import re
from collections.abc import Iterator
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

# `ast.parse` is too slow for start-up. The pattern relies on the layout that `ruff format` writes.
_IMPORT_STATEMENT = re.compile(r"\n *(?:from ([\w.]+) import|import) (\([^)]*|.*)")
_COMMENT = re.compile(r"#.*")
_DOTTED_NAME = re.compile(r"[\w.]+")


class _Module(NamedTuple):
    source_hash: str
    imports: dict[str, Path]  # Module name to source file.


@functools.cache
def hash_reachable_sources(module_name: str, path: Path) -> str:
    """Return one hash of the sources that `module_name`, defined in `path`, can reach."""
    source_hashes = sorted(get_source_hashes(module_name, path).items())
    return hashlib.sha256(repr(source_hashes).encode()).hexdigest()


def get_source_hashes(module_name: str, path: Path) -> dict[str, str]:
    """Map `module_name`, and each module that it can reach, to the hash of its source."""
    root = path.parents[module_name.count(".") + _is_package(path)]
    source_hashes = {}
    pending = [(module_name, path)]
    while pending:
        name, source_path = pending.pop()
        if name not in source_hashes:
            source_hashes[name], imports = _read_module(root, name, source_path)
            pending.extend(imports.items())
    return source_hashes


@functools.cache
def _read_module(root: Path, module_name: str, path: Path) -> _Module:
    source = path.read_bytes()
    package = module_name if _is_package(path) else module_name.rpartition(".")[0]
    names = _parse_imports(root, package, source.decode())
    imports = {name: imported for name in names if (imported := _find_source(root, name))}
    return _Module(hashlib.sha256(source).hexdigest(), imports)


def _parse_imports(root: Path, package: str, source: str) -> Iterator[str]:
    """Yield the absolute names, within the top-level package, that may be imported modules."""
    top_level = package.partition(".")[0]
    for origin, targets in _IMPORT_STATEMENT.findall("\n" + _COMMENT.sub("", source)):
        if not origin:  # `import a.b` binds `a`, so both modules are reachable.
            for name in _DOTTED_NAME.findall(targets):
                if name.partition(".")[0] == top_level:
                    yield from accumulate(name.split("."), "{}.{}".format)
        elif origin.partition(".")[0] in (top_level, ""):
            origin = resolve_name(origin, package)
            yield origin
            origin_path = _find_source(root, origin)
            if origin_path is None or _is_package(origin_path):  # Targets may be submodules.
                yield from (f"{origin}.{name}" for name in _DOTTED_NAME.findall(targets))


@functools.cache
def _find_source(root: Path, module_name: str) -> Path | None:
    stem = module_name.replace(".", "/")
    candidates = (root / f"{stem}{suffix}" for suffix in (".py", "/__init__.py"))
    return next(filter(Path.is_file, candidates), None)


def _is_package(path: Path) -> bool:
    return path.name == "__init__.py"

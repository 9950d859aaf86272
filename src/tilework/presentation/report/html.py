"""Writes a report as one self-contained HTML file, from the templates and scripts in `assets/`."""

import base64
import json
import zlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader

from tilework.core.abbreviation import abbreviate_labels
from tilework.core.arrays import Array, Matrix
from tilework.core.text import format_label
from tilework.core.transactions import Labels
from tilework.core.types import FilePath
from tilework.io.disk import as_path, replace_atomically, validate_output_path
from tilework.presentation.nouns import Nouns
from tilework.presentation.plots.saving import REPORT_SUFFIXES

_PACKAGE = "tilework.presentation.report"
_COMPRESSION_LEVEL = 5


class Page(NamedTuple):
    kind: str  # The directory of its assets.
    nouns: Nouns
    fields: dict[str, Any]  # For its template.
    metadata: dict[str, Any]  # For its scripts, as JSON.
    arrays: list[Array]  # Likewise, as int32. `assets/common/payload.js` decodes both.


def write_page(build_page: Callable[[], Page], title: str, path: FilePath | None) -> str | None:
    """Write the report to `path`, or return it if `path` is `None`."""
    if path is not None:
        validate_output_path(as_path(path), REPORT_SUFFIXES)
    html = _render_page(build_page(), title)
    if path is None:
        return html
    with replace_atomically(as_path(path)) as file:
        file.write(html.encode(errors="xmlcharrefreplace"))
    return None


def _render_page(page: Page, title: str) -> str:
    assets = {
        f"{directory}/{file.name}": file
        for directory in ("common", page.kind)
        for file in sorted((files(_PACKAGE) / "assets" / directory).iterdir(), key=str)
    }
    # An import map of data URLs lets the scripts remain ES modules, with no bundler.
    imports = {
        name: f"data:text/javascript;base64,{base64.b64encode(file.read_bytes()).decode()}"
        for name, file in assets.items()
        if name.endswith(".js")
    }
    metadata = json.dumps(
        page.metadata | {"nouns": page.nouns}, separators=(",", ":"), allow_nan=False
    )
    values = np.concatenate(page.arrays, dtype="<i4", casting="unsafe")
    environment = Environment(loader=PackageLoader(_PACKAGE, "assets"), autoescape=True)
    environment.filters["substitute_words"] = page.nouns.substitute_words
    return environment.get_template(f"{page.kind}/page.html").render(
        page.fields,
        kind=page.kind,
        title=title,
        styles=[file.read_text("utf-8") for name, file in assets.items() if name.endswith(".css")],
        imports=imports,
        metadata=_encode_payload(metadata.encode()),
        # Byte shuffle: four planes of bytes of equal significance compress much better.
        arrays=_encode_payload(values.view(np.uint8).reshape(-1, 4).T.tobytes()),
    )


def encode_labels(labels: Labels, short_length: int) -> list[str | tuple[str, str]] | None:
    """Each text, with its abbreviation if it is long. `None` stands for 0, 1, 2 and so on."""
    if labels == range(len(labels)):
        return None
    texts = list(map(format_label, labels))
    # Next to its text, an abbreviation compresses to a few bytes.
    pairs = zip(texts, abbreviate_labels(texts, short_length), strict=True)
    return [pair[0] if pair[0] == pair[1] else pair for pair in pairs]


def encode_lists(matrix: Matrix) -> list[Array]:
    """The row lengths of a canonical matrix, and its column indices, delta-encoded by row."""
    lengths, deltas = np.diff(matrix.indptr), np.diff(matrix.indices, prepend=np.int32(0))
    row_offsets = matrix.indptr[:-1][lengths > 0]
    deltas[row_offsets] = matrix.indices[row_offsets]
    return [lengths, deltas]


def _encode_payload(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, _COMPRESSION_LEVEL)).decode()

"""The manual as a searchable site. `make docs` builds it from the Markdown pages."""

import re
import shutil
from pathlib import Path

project = "Tilework"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/site/*.rst", "examples/README.md"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
default_role = "literal"
napoleon_use_ivar = True
suppress_warnings = ["ref.python"]  # Several results have an attribute of one name.
html_theme = "furo"
html_title = "Tilework"
html_copy_source = False


def add_navigation(app, page_name, source):
    """The README's links give the order of the pages."""
    if page_name == root_doc:
        table = source[0].partition("## Manual")[2]
        pages = [*re.findall(r"\]\((\S+)\.md\)", table), "docs/site/api", "examples/README"]
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", *pages, "```"])


def copy_home_page(app, error):
    if not error:
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("build-finished", copy_home_page)

"""The interactive reports: `html.write_page` writes the page of `tiles` or of `patterns`.

`assets/` has the templates, the style sheet and the scripts: the shared ones in `common/`, and each
report's own in a directory with a `main.js`.
"""

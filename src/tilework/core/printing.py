"""A result's printout, as plain text or as HTML for a notebook."""

from collections.abc import Collection, Sequence
from html import escape
from typing import NamedTuple, TypeAlias

from tilework.core.text import format_table


class TextTable(NamedTuple):
    """Columns align right, except `text_columns` and the last."""

    header: Sequence[str]
    records: Sequence[Sequence[str]]
    text_columns: Collection[str] = ()


Printout: TypeAlias = list[str | TextTable]  # A string is a line.


class Printable:
    """Base of the result classes."""

    def _build_printout(self) -> Printout:
        raise NotImplementedError

    def __repr__(self) -> str:
        return format_printout(self._build_printout())

    def _repr_html_(self) -> str:
        headline, *parts = self._build_printout()
        blocks = [f"<div><strong>{escape(str(headline))}</strong></div>"]
        blocks += (
            f"<div>{escape(part)}</div>" if isinstance(part, str) else _render_table(part)
            for part in parts
        )
        # These classes keep MathJax from reading a label with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def format_printout(parts: Printout) -> str:
    return "\n".join(part if isinstance(part, str) else format_table(*part) for part in parts)


def _render_table(table: TextTable) -> str:
    sides = ["left" if name in table.text_columns else "right" for name in table.header[:-1]]

    def render_record(tag: str, cells: Sequence[str]) -> str:
        pairs = zip([*sides, "left"], cells, strict=True)
        html = (f'<{tag} style="text-align: {side}">{escape(x)}</{tag}>' for side, x in pairs)
        return f"<tr>{''.join(html)}</tr>"

    body = "".join(render_record("td", record) for record in table.records)
    return f"<table><thead>{render_record('th', table.header)}</thead><tbody>{body}</tbody></table>"

"""`explore`: a result's interactive report, inside a notebook."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

from tilework.core.validation import validate_integer


@dataclass(frozen=True, repr=False)
class InlineReport:
    """A notebook shows it as a frame, whose scripts cannot reach the notebook."""

    page: str
    height: int

    def __repr__(self) -> str:
        return "An interactive report. Outside a notebook, write it with to_html(path)."

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {self.height}px; border: 1px solid #dde2e8" '
            f'srcdoc="{escape(self.page)}"></iframe>'
        )


class Explorable:
    """Base of the results that have a report."""

    to_html: Callable[..., str | None]

    def explore(self, height: int = 680, **options: Any) -> InlineReport:
        """Show the report in a notebook, `height` pixels high, with the options of `to_html`."""
        height = validate_integer("height", height)
        return InlineReport(str(self.to_html(None, **options)), height)

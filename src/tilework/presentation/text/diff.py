"""The totals of a comparison of two summaries."""

from collections import Counter
from collections.abc import Mapping

from tilework.io.writers.tables import Table, list_cells

_CHANGES = {
    "tiles": ("added", "retired", "changed", "renamed"),
    "rows": ("joined", "left", "moved"),
    "exceptions": ("new", "resolved"),
}


def format_diff_totals(tables: Mapping[str, Table]) -> list[str]:
    """A line for each table of `diff_tilings`."""
    lines = []
    for name, changes in _CHANGES.items():
        counts = Counter(list_cells(tables[name]["change"]))
        totals = ", ".join(f"{counts[change]:,} {change}" for change in changes)
        lines.append(f"{name.capitalize()}: {totals}.")
    return lines

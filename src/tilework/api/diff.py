"""`diff_summaries`: what changed between two summaries."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from tilework.analysis.diff import diff_tilings
from tilework.api.explorable import Explorable
from tilework.api.summary import Summary
from tilework.api.table_result import TableResult
from tilework.api.tile_sequence import get_tiling
from tilework.core.errors import InputError, Parameter
from tilework.core.types import FilePath
from tilework.io.writers.tables import list_cells
from tilework.presentation.text.diff import format_diff_totals
from tilework.tiling.update.alignment import validate_related


@dataclass(frozen=True, eq=False, repr=False)
class SummaryDiff(TableResult[Literal["rows", "tiles", "exceptions"]], Explorable):
    """Three tables, each with a column `change`.

    "rows" has those that joined, left or moved, with their `gained_tiles` and `lost_tiles`.
    "tiles" has those that were added, retired, changed or only renamed, with their `added_items`
    and `removed_items`. "exceptions" has the missed and extra cells that are new or resolved.
    """

    _summary: Summary  # The new one, with the old one as its previous.
    _PRINTED_COLUMNS: ClassVar = {
        "tiles": ("tile_name", "change", "removed_items", "added_items"),
        "rows": ("row_name", "change", "lost_tiles", "gained_tiles"),
        "exceptions": ("row_name", "item", "kind", "change"),
    }

    @property
    def joined(self) -> tuple[Hashable, ...]:
        """The labels of the rows that only the new data has."""
        return self._list_labels("rows", "joined")

    @property
    def left(self) -> tuple[Hashable, ...]:
        """The labels of the rows that only the old data has."""
        return self._list_labels("rows", "left")

    @property
    def moved(self) -> tuple[Hashable, ...]:
        """The labels of the rows of both that gained or lost a tile."""
        return self._list_labels("rows", "moved")

    @property
    def added(self) -> tuple[Hashable, ...]:
        """The names of the tiles that only the new summary has."""
        return self._list_labels("tiles", "added")

    @property
    def retired(self) -> tuple[Hashable, ...]:
        """The names of the tiles that only the old summary has."""
        return self._list_labels("tiles", "retired")

    @property
    def changed(self) -> tuple[Hashable, ...]:
        """The names of the tiles of both whose items differ."""
        return self._list_labels("tiles", "changed")

    def to_html(self, path: FilePath | None = None, **options: Any) -> str | None:
        """The new summary's report, with the changes. It takes the options of `Summary.to_html`."""
        return self._summary.to_html(path, **options)

    def _list_labels(self, name: str, change: str) -> tuple[Hashable, ...]:
        labels, changes, *_ = self._tables[name].values()
        pairs = zip(list_cells(labels), list_cells(changes), strict=True)
        return tuple(label for label, kind in pairs if kind == change)


def diff_summaries(old: Summary, new: Summary) -> SummaryDiff:
    """List the rows, tiles and exceptions that differ.

    Rows and items are matched by label. A tile is matched by its items, or else by its name.
    """
    for name, value in ("old", old), ("new", new):
        if not isinstance(value, Summary):
            raise InputError(
                Parameter(name, value), f" must be a Summary, not a {type(value).__name__}"
            )
    validate_related(old.data, new.data, Parameter("old", old))
    tables = diff_tilings(get_tiling(old), get_tiling(new))
    return SummaryDiff(
        format_diff_totals(tables),
        tables,
        Summary(get_tiling(new), new._explanations, get_tiling(old)),
    )

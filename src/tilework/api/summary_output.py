"""`SummaryOutput`: the part of `Summary` that prints, converts, draws and saves it."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np

from tilework.api.explorable import Explorable
from tilework.api.tile_sequence import TileSequence
from tilework.core.arrays import Matrix
from tilework.core.printing import Printable, Printout, format_printout
from tilework.core.transactions import Labels, iter_label_tuples
from tilework.core.types import FilePath
from tilework.core.validation import validate_choice
from tilework.io.disk import as_path
from tilework.presentation.text.summary import PatternSelection, PatternSortKey, describe_summary

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    import polars as pl
    from matplotlib.axes import Axes

    from tilework.io.writers.tables import Table

SummaryTableName: TypeAlias = Literal["tiles", "row_tile", "tile_item", "missed", "extra"]
Orientation: TypeAlias = Literal["vertical", "horizontal"]


class SummaryOutput(TileSequence, Printable, Explorable):
    def to_pandas(self, table: SummaryTableName = "tiles") -> "pd.DataFrame":
        """One of the summary's tables.

        Args:
            table: "tiles" has a record for each tile: `figures`, `count`, `expected`, `surprise`,
                `items`, `rows` and `name`. "row_tile" has the columns `row` (an index), `row_name`
                and `tile`, and "tile_item" has `tile` and `item`. Both end with `tile_name`.
                "missed" and "extra" are the tables of those methods.
        """
        from tilework.io.writers.tables import convert_to_pandas
        from tilework.tiling.serialization.tables import TABLE_BUILDERS

        name = validate_choice("table", table, get_args(SummaryTableName))
        if name != "tiles":
            return convert_to_pandas(TABLE_BUILDERS[name](self._tiling))
        frame = convert_to_pandas(self._tiling.build_tile_table()).rename_axis("tile")
        for column, (matrix, labels) in self._get_list_columns().items():
            frame[column] = np.fromiter(iter_label_tuples(matrix, labels), object, len(self))
        return frame.join(convert_to_pandas(self._build_name_columns()))

    def to_polars(self, table: SummaryTableName = "tiles") -> "pl.DataFrame":
        """As `to_pandas`, with lists of labels instead of tuples."""
        from tilework.io.writers.tables import build_label_lists, convert_to_polars
        from tilework.tiling.serialization.tables import TABLE_BUILDERS

        name = validate_choice("table", table, get_args(SummaryTableName))
        if name != "tiles":
            return convert_to_polars(TABLE_BUILDERS[name](self._tiling))
        frame = convert_to_polars(self._tiling.build_tile_table())
        list_columns = {
            column: build_label_lists(matrix, labels)
            for column, (matrix, labels) in self._get_list_columns().items()
        }
        frame = frame.with_columns(**list_columns).with_row_index("tile")
        return frame.hstack(convert_to_polars(self._build_name_columns()))

    def _build_name_columns(self) -> "Table":
        from tilework.io.writers.tables import LabelColumn

        conditions = {} if self._explanations is None else self._explanations.build_columns()
        return {"name": LabelColumn(self.tile_names, np.arange(len(self))), **conditions}

    def _get_list_columns(self) -> dict[str, tuple[Matrix, Labels]]:
        """The list-valued columns of "tiles", each as a matrix with a row per tile and labels."""
        return {
            "items": (self._tiling.ranked_item_matrix, self.data.item_labels),
            "rows": (self._tiling.rows_by_tile, self.data.row_labels),
        }

    def to_graph(self, *, hierarchy: bool = False) -> "nx.DiGraph[tuple[str, Hashable]]":
        """A NetworkX graph with few edges, in which each row reaches exactly its items.

        A tile that saves edges is a hub between its rows and its items, without the rows that it
        would give a false positive. Every other nonzero is a direct edge. The nodes are
        ("row", index), ("tile", index) and ("item", label), with attributes `kind` and `label`.
        A tile also has its `name`.

        Args:
            hierarchy: Make every tile a node, with edges to its children and its own items.
        """
        from tilework.analysis.graph import build_compact_graph

        return build_compact_graph(self._tiling, bool(hierarchy))

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        max_tiles: int = 12,
        ordered: bool = True,
        squeeze: bool = True,
        legend: bool = True,
        bars: bool = True,
        strips: Sequence[str] | None = None,
        tiles_only: bool = False,
        orientation: Orientation = "vertical",
        nouns: Sequence[str] | None = None,
    ) -> "Axes":
        """Draw the matrix, with each tile's cells and bounding box in its own color.

        Args:
            ax: The Matplotlib axes to draw on, which are returned. By default, a new figure's.
            max_tiles: How many tiles get a color. The nonzeros of the other tiles are gray.
            ordered: Whether to make each tile's rows and items adjacent, as `arrange` does.
            squeeze: Whether to compress rows or items that would leave those tiles little space.
            legend: Whether to name the tiles, to the right of the axes.
            bars: Whether to draw each item's support as a bar.
            strips: The attributes, from `with_attributes`, to draw beside the rows. By default, up
                to four: those in the tiles' conditions, and then those with at most 12 values.
            tiles_only: Whether to leave out the rows and the items outside the colored tiles.
            orientation: With "horizontal", rows run across and items down, as in an oncoplot.
            nouns: What a row and an item are, as in ("sample", "gene"). By default, from the names
                of the data's columns.
        """
        from tilework.presentation.nouns import Nouns
        from tilework.presentation.plots.summary import FigureOptions, plot_summary
        from tilework.presentation.strips import build_strips

        options = FigureOptions(
            max_tiles,
            ordered,
            squeeze,
            legend,
            bars,
            tiles_only,
            is_transposed=validate_choice("orientation", orientation, get_args(Orientation))
            == "horizontal",
            strips=build_strips(self._explanations, strips),
            nouns=Nouns.from_data(self.data, nouns),
        )
        return plot_summary(self._tiling, ax, options)

    def save(self, path: FilePath) -> list[Path]:
        """Write the summary in the format that the suffix names. Return the files written.

        A .json file is enough to rebuild the data, and is what `load` opens. A .xlsx file has
        an overview, and a sheet for each table, for the outliers and for the hierarchy.

        With .csv or .parquet each table is a file: roles.csv stands for
        roles.row_tile.csv and roles.tile_item.csv, and for roles.missed.csv and roles.extra.csv
        unless those are empty. An earlier export's files with that stem are replaced or removed.
        """
        from tilework.io.writers.named_tables import is_workbook
        from tilework.tiling.serialization.export import save_tiling

        if not is_workbook(path := as_path(path)):
            return save_tiling(self._tiling, path)
        from tilework.presentation.workbook.sheets import save_workbook

        return save_workbook(self._tiling, self._explanations, self._previous, path)

    def describe(
        self, limit: int = 10, by: PatternSortKey = "added", min_surprise: float | None = None
    ) -> str:
        """The metrics as text, and a table of `limit` patterns, by "added" or by "surprise"."""
        selection = PatternSelection.from_options(limit, by, min_surprise)
        return format_printout(describe_summary(self._tiling, selection, self._explanations))

    def _build_printout(self) -> Printout:
        selection = PatternSelection.from_options(10, "added", None)
        return describe_summary(self._tiling, selection, self._explanations)

    def to_html(
        self,
        path: FilePath | None = None,
        *,
        max_tiles: int = 12,
        title: str = "Summary",
        strips: Sequence[str] | None = None,
        nouns: Sequence[str] | None = None,
    ) -> str | None:
        """Write an interactive report, as one file with all the data. With no path, return it.

        `max_tiles` is how many tiles get a color, and determine the order of the rows and items.
        `strips` and `nouns` are as in `plot`.
        """
        from tilework.presentation.nouns import Nouns
        from tilework.presentation.report.html import write_page
        from tilework.presentation.report.tiles import TileReport
        from tilework.presentation.strips import build_strips

        context = build_strips(self._explanations, strips), Nouns.from_data(self.data, nouns)
        report = TileReport(self._tiling, self._explanations, self._previous, max_tiles, *context)
        return write_page(report.build_page, title, path)

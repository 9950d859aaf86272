"""The options that write a result's plot and its HTML report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from typer import Option

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.flags import rename_parameters
from tilework.cli.options.common import RepeatedText
from tilework.cli.options.output import resolve_output_path
from tilework.core.errors import InputError, Parameter
from tilework.core.validation import validate_choice, validate_integer, validate_range
from tilework.io.disk import get_source_name
from tilework.presentation.plots.saving import PLOT_SUFFIXES, REPORT_SUFFIXES, save_plot

_MIN_DPI, _MAX_DPI = 30, 600


def _build_plot_option(help_text: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=help_text, metavar=metavar, rich_help_panel="Plot and report")


@dataclass(frozen=True)
class _PictureOptions:
    """Where to write the plot and the report."""

    report: Annotated[
        Path | None,
        _build_plot_option("Write an interactive page: by default, report.html.", metavar="FILE"),
    ] = None
    plot: Annotated[
        Path | None, _build_plot_option("Draw a figure: .png, .svg or .pdf.", metavar="FILE")
    ] = None
    plot_dpi: Annotated[
        int | None, _build_plot_option("Dots per inch: 150 by default.", metavar="N")
    ] = None
    nouns: Annotated[
        str | None,
        _build_plot_option("What a row and an item are: sample,gene.", metavar="ROW,ITEM"),
    ] = None
    _REPORT_OPTIONS: ClassVar = "report", "nouns", "plot_tiles", "strips"

    def validate_options(self, source: Path) -> Self:
        """Return a copy with validated paths. Call it before the work that an error would lose."""
        for name, value in vars(self).items():
            has_effect = self.plot or (self.report and name in self._REPORT_OPTIONS)
            if not has_effect and value is not getattr(type(self), name):
                raise InputError(
                    Parameter(name, value), " needs ", Parameter("plot"), ", with the output file"
                )
        if self.plot_dpi is not None:
            validate_range("plot_dpi", self.plot_dpi, _MIN_DPI, _MAX_DPI)
        if self.nouns is not None:
            from tilework.presentation.nouns import validate_nouns

            validate_nouns(self.nouns.split(","))
        plot = resolve_output_path(self.plot, PLOT_SUFFIXES, source, "plot")
        report = resolve_output_path(self.report, REPORT_SUFFIXES, source, "report")
        return replace(self, plot=plot, report=report)

    def _write_pictures(
        self,
        write_report: Callable[..., object],
        draw_plot: Callable[..., Any],
        source: Path,
        **options: Any,
    ) -> None:
        options["nouns"] = self.nouns and self.nouns.split(",")
        if self.report is not None:
            write_report(self.report, title=get_source_name(source), **options)
            print_message(f"Wrote {self.report.absolute()}")
        if self.plot is not None:
            save_plot(partial(draw_plot, **options), self.plot, self.plot_dpi)
            print_message(f"Wrote {self.plot}.")


@dataclass(frozen=True)
class PlotOptions(_PictureOptions):
    """For a summary."""

    plot_tiles: Annotated[
        int | None,
        _build_plot_option("How many tiles to draw in color: 12 by default.", metavar="N"),
    ] = None
    strips: Annotated[
        RepeatedText,
        _build_plot_option("An attribute to draw beside the rows. Repeatable.", metavar="COLUMN"),
    ] = None
    original_order: Annotated[
        bool, _build_plot_option("Draw rows and items in the data's own order.", "--original-order")
    ] = False
    tiles_only: Annotated[
        bool, _build_plot_option("Draw only the rows and items of the tiles.", "--tiles-only")
    ] = False
    orientation: Annotated[
        str | None, _build_plot_option("vertical, or horizontal for rows that run across.")
    ] = None
    no_bars: Annotated[
        bool, _build_plot_option("Draw no bars for the items' supports.", "--no-bars")
    ] = False

    def validate_options(self, source: Path) -> Self:
        if self.plot_tiles is not None:
            validate_integer("plot_tiles", self.plot_tiles)
        if self.orientation is not None:
            validate_choice("orientation", self.orientation, ["vertical", "horizontal"])
        return super().validate_options(source)

    def write_files(self, summary: "tw.Summary", source: Path) -> None:
        options: dict[str, Any] = {"max_tiles": self.plot_tiles} if self.plot_tiles else {}
        orientation: Any = self.orientation or "vertical"
        draw_plot = partial(
            summary.plot,
            ordered=not self.original_order,
            tiles_only=self.tiles_only,
            orientation=orientation,
            bars=not self.no_bars,
        )
        self._write_pictures(summary.to_html, draw_plot, source, strips=self.strips, **options)


@dataclass(frozen=True)
class PatternPlotOptions(_PictureOptions):
    """For itemsets or rules."""

    plot_top: Annotated[
        int | None, _build_plot_option("How many of the best to draw: 20 by default.", metavar="N")
    ] = None

    def write_files(self, results: "tw.Itemsets | tw.Rules", source: Path, sort: Any) -> None:
        options: dict[str, Any] = {} if self.plot_top is None else {"top": self.plot_top}

        def write_report(*arguments: Any, **keywords: Any) -> None:
            (results.sort(sort) if sort else results).to_html(*arguments, **keywords)

        with rename_parameters(top="plot_top"):
            self._write_pictures(write_report, partial(results.plot, by=sort, **options), source)

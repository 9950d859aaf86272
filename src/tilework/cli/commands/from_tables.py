"""`tilework from-tables`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tilework as tw
from tilework.cli.options.common import DataFile, Threads, parse_number_option
from tilework.cli.options.plotting import PlotOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.review import ReviewOptions
from tilework.cli.options.summary_output import (
    PrintOptions,
    SummaryOutputs,
    validate_summary_outputs,
)
from tilework.cli.summary_run import output_summary


def run_from_tables(
    file: DataFile,
    tile_item: Annotated[
        Path, Argument(metavar="TILE_ITEM", help="Tiles and their items, or an exported workbook.")
    ],
    row_tile: Annotated[
        Path | None,
        Argument(metavar="[ROW_TILE]", help="Rows and their tiles, if those are known."),
    ] = None,
    output: SummaryOutputs = None,
    max_false_positives: Annotated[
        str, Option(metavar="BUDGET", help="How rows choose tiles otherwise: 0, auto or inf.")
    ] = "0",
    threads: Threads = None,
    *,
    review: ReviewOptions,
    printing: PrintOptions,
    plotting: PlotOptions,
    reading: ReadingOptions,
) -> None:
    """Make a summary from tiles that already exist, to score, draw or improve them."""
    paths, plotting = [], plotting.validate_options(file)
    for source in filter(None, [file, tile_item, row_tile]):
        paths = validate_summary_outputs(output, source)
    review.validate_options(paths)
    summary = tw.Summary.from_tables(
        reading.read_data(file),
        tile_item,
        row_tile,
        max_false_positives=parse_number_option(max_false_positives),
        threads=threads,
    )
    output_summary(summary, file, paths, printing, plotting, review)

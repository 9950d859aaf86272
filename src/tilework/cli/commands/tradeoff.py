"""`tilework tradeoff`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.console import print_message, show_progress_bar
from tilework.cli.options.common import DataFile, Limit, Threads, parse_number_option
from tilework.cli.options.output import build_output_option, resolve_output_path
from tilework.cli.options.reading import ReadingOptions

_BUDGET_HELP = (
    "auto makes the fewest errors, and inf covers everything. A fraction of the ones covers the "
    "most within it."
)


def run_tradeoff(
    file: DataFile,
    output: Annotated[
        Path | None, build_output_option("Write the table: .csv, .parquet or .xlsx.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")
    ] = None,
    max_tiles: Annotated[int, Option(help="The most tiles to try.")] = 30,
    max_false_positives: Annotated[str, Option(help=_BUDGET_HELP, metavar="BUDGET")] = "auto",
    min_rows: Annotated[int | None, Option(help="The fewest in a tile: 2, or 1 with inf.")] = None,
    min_items: Annotated[int | None, Option(help="The fewest in a tile, likewise.")] = None,
    effort: Annotated[float, Option(help="2 works twice as long as the default.")] = 1,
    seed: Annotated[int, Option(help="The same seed gives the same table.")] = 0,
    limit: Limit = 30,
    threads: Threads = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Show how many tiles are needed: coverage, cost and false positives for each number."""
    from tilework.io.writers.named_tables import NAMED_TABLE_SUFFIXES
    from tilework.presentation.plots.saving import PLOT_SUFFIXES
    from tilework.tiling.model.limits import Limits

    limits: dict[str, Any] = {"max_tiles": max_tiles, "min_rows": min_rows, "min_items": min_items}
    limits["max_false_positives"] = parse_number_option(max_false_positives)
    Limits.from_options(**limits)  # Validates them before a long read.
    output = resolve_output_path(output, NAMED_TABLE_SUFFIXES, file)
    plot = resolve_output_path(plot, PLOT_SUFFIXES, file, "plot")
    data = reading.read_data(file)
    with show_progress_bar() as update_bar:
        curve = tw.tradeoff(
            data,
            **limits,
            effort=effort,
            seed=seed,
            threads=threads,
            progress=lambda fraction, metrics: update_bar(fraction, f"1 to {max_tiles:,} tiles"),
        )
    for path in filter(None, [output, plot]):
        curve.save(path)
        print_message(f"Wrote {path}.")
    print(curve.describe(limit))

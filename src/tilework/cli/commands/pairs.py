"""`tilework pairs`."""

from pathlib import Path
from typing import Annotated, Any, cast

from typer import Option

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.flags import rename_parameters
from tilework.cli.options.common import DataFile, Limit, RepeatedText, Threads
from tilework.cli.options.mining import normalize_item_labels
from tilework.cli.options.output import resolve_output_path
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.summary_output import TableOutputs, output_table, validate_table_outputs
from tilework.presentation.plots.saving import PLOT_SUFFIXES, save_plot


def run_pairs(
    file: DataFile,
    output: TableOutputs = None,
    top: Annotated[int | None, Option(metavar="N", help="Test only the N commonest items.")] = None,
    items: Annotated[
        RepeatedText, Option(metavar="ITEM", help="Test only these. Repeatable.")
    ] = None,
    method: Annotated[
        str, Option(help="margins allows for row lengths; fisher is Fisher's exact test.")
    ] = "margins",
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw a heat map: .png, .svg or .pdf.")
    ] = None,
    plot_items: Annotated[int, Option(min=2, metavar="N", help="How many items to draw.")] = 30,
    limit: Limit = 20,
    threads: Threads = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Test which items occur together, and which exclude each other."""
    paths = validate_table_outputs(output, ["pairs"], file)
    plot = resolve_output_path(plot, PLOT_SUFFIXES, file, "plot")
    pairs = tw.score_pairs(
        reading.read_data(file),
        top=top,
        items=normalize_item_labels(items) or None,
        method=cast(Any, method),
        threads=threads,
    )
    if plot:
        with rename_parameters(max_items="plot_items"):
            save_plot(lambda: pairs.plot(max_items=plot_items), plot)
        print_message(f"Wrote {plot}.")
    output_table(pairs, paths, limit)

"""`tilework discover`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.console import show_progress_bar
from tilework.cli.options.common import DataLocation, Threads
from tilework.cli.options.plotting import PlotOptions
from tilework.cli.options.policy import PolicyOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.review import ReviewOptions
from tilework.cli.options.scheduler import Scheduler, reject_local_options
from tilework.cli.options.summary_output import (
    PrintOptions,
    SummaryOutputs,
    validate_summary_outputs,
)
from tilework.cli.summary_run import (
    exit_if_interrupted,
    output_summary,
    run_on_cluster,
    run_until_interrupted,
)
from tilework.core.text import format_count


def run_discover(
    location: DataLocation,
    output: SummaryOutputs = None,
    max_tiles: Annotated[
        int | None, Option(help="Keep only this many, with the most evidence.")
    ] = None,
    stability: Annotated[
        bool,
        Option("--stability", help="Refit on subsamples, and show how often each tile recurs."),
    ] = False,
    effort: Annotated[float, Option(help="2 doubles the limit on the work.")] = 1,
    seed: Annotated[int, Option(help="The same seed gives the same tiles.")] = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    *,
    policy: PolicyOptions,
    review: ReviewOptions,
    printing: PrintOptions,
    plotting: PlotOptions,
    reading: ReadingOptions,
) -> None:
    """Find the tiles that are really in noisy data, and choose their number.

    Data without structure gives none. Ctrl-C stops the search, and keeps the best so far.
    """
    file = Path(location)
    options: dict[str, Any] = {"max_tiles": max_tiles, "effort": effort, "seed": seed}
    tw.discover_tiles([], **options)  # Validates the options before the file is read.
    if scheduler is not None:
        reject_local_options(
            {"stability": stability, "threads": threads} | policy.get_set_options()
        )
        run_on_cluster(
            lambda source: tw.cluster.discover_tiles(**source, **options),
            scheduler,
            location,
            output or [],
            printing,
            plotting,
            review,
            reading,
        )
        return
    paths = validate_summary_outputs(output, file)
    plotting = plotting.validate_options(file)
    review.validate_options(paths, policy.previous)
    data = reading.read_data(file)
    review.validate_attributes(data)
    options |= policy.load_arguments(data)
    with show_progress_bar() as update_bar:

        def report_progress(fraction: float, tile_count: int) -> None:
            update_bar(fraction, format_count(tile_count, "tile"))

        summary = run_until_interrupted(
            lambda: tw.discover_tiles(data, **options, threads=threads, progress=report_progress)
        )
    try:
        if stability and not summary.options.get("cut_short"):
            summary = _add_stability(summary, threads)
    finally:  # Ctrl-C during the refits keeps the tiles.
        output_summary(summary, file, paths, printing, plotting, review)
    exit_if_interrupted(summary)


def _add_stability(summary: "tw.Summary", threads: int | None) -> "tw.Summary":
    with show_progress_bar() as update_bar:
        return summary.with_stability(
            threads=threads,
            progress=lambda fraction, count: update_bar(fraction, format_count(count, "refit")),
        )

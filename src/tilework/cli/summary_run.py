"""What the commands that give a summary share: Ctrl-C, the outputs, and a run on a cluster."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.options.plotting import PlotOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.review import ReviewOptions
from tilework.cli.options.scheduler import open_cluster_input
from tilework.cli.options.summary_output import (
    PrintOptions,
    save_result,
    validate_summary_outputs,
)

_INTERRUPTED_STATUS = 130


def run_until_interrupted(find_tiles: Callable[[], "tw.Summary"]) -> "tw.Summary":
    """On Ctrl-C, return the best summary so far."""
    try:
        return find_tiles()
    except tw.Interrupted as interruption:
        if not len(interruption.summary):  # It must not replace an earlier output file.
            raise
        return interruption.summary


def exit_if_interrupted(summary: "tw.Summary") -> None:
    if summary.options.get("cut_short"):
        raise typer.Exit(_INTERRUPTED_STATUS)


def output_summary(
    summary: "tw.Summary",
    source: Path,
    paths: list[Path],
    printing: PrintOptions,
    plotting: PlotOptions,
    review: ReviewOptions,
) -> None:
    summary = review.annotate_summary(summary)
    save_result(summary, paths)
    plotting.write_files(summary, source)
    printing.print_summary(summary)  # Last, since a closed pipe (`| head`) ends the process.
    review.print_reviews(summary, printing.limit)


def run_on_cluster(
    find_tiles: Callable[[dict[str, Any]], "tw.cluster.PartitionedSummary"],
    scheduler: str,
    location: str,
    outputs: list[Path],
    printing: PrintOptions,
    plotting: PlotOptions,
    review: ReviewOptions,
    reading: ReadingOptions,
) -> None:
    """The workers write each .parquet output as a directory. Other outputs fetch all the rows."""
    source = Path(location)
    directories = [path for path in outputs if path.suffix.lower() == ".parquet"]
    paths = validate_summary_outputs([path for path in outputs if path not in directories], source)
    plotting = plotting.validate_options(source)
    review.validate_options(paths)
    with open_cluster_input(scheduler, location, reading) as cluster_input:
        from tilework.cluster.partitioned_summary import validate_output_directory

        directories = list(map(validate_output_directory, dict.fromkeys(directories)))
        partitioned_summary = find_tiles(cluster_input)
        for directory in directories:
            partitioned_summary.to_parquet(directory)
            print_message(f"Wrote the directory {directory}.")
        needs_rows = paths or plotting != PlotOptions() or printing != PrintOptions(printing.limit)
        summary = partitioned_summary.compute() if needs_rows or review != ReviewOptions() else None
    if summary is None:
        print(partitioned_summary.describe(printing.limit))
    else:
        output_summary(summary, source, paths, printing, plotting, review)

"""`tilework verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.options.common import DataFile, SummaryFile
from tilework.cli.options.reading import ReadingOptions, report_reading
from tilework.core.errors import InputError, NoRowsError
from tilework.core.text import format_table
from tilework.io.disk import as_path, get_source_name, read_content

if TYPE_CHECKING:
    from tilework.tiling.serialization.verification import Comparison


def run_verify(summary_file: SummaryFile, file: DataFile, *, reading: ReadingOptions) -> None:
    """Recount a saved summary against a data file. Exit with 1 if they differ."""
    comparisons = _compare_with_file(tw.load(summary_file), file, reading.to_arguments())
    table_rows = [
        (name, f"{saved:,}", f"{recounted:,}", "ok" if saved == recounted else "DIFFERS")
        for name, saved, recounted in comparisons
    ]
    print(format_table(("", "saved", "recounted", ""), table_rows))
    if not all(comparison.agrees for comparison in comparisons):
        print("Failed: the summary is not of this data.")
        raise typer.Exit(1)
    print("Verified: the summary rebuilds this data exactly.")


def _compare_with_file(
    summary: "tw.Summary", file: Path, user_arguments: dict[str, Any]
) -> list["Comparison"]:
    """Read the file with the saved options, then without them, until all metrics agree.

    If no attempt agrees, the first one's comparisons are returned, or its error is raised.
    """
    from tilework.api.tile_sequence import get_tiling
    from tilework.io.options import ReadOptions
    from tilework.io.reading import parse_content
    from tilework.tiling.serialization.verification import recount_metrics

    content, source_name = read_content(as_path(file)), get_source_name(file)
    # The file may be the original, the output of `expand`, or baskets of in-memory data.
    saved_arguments = dict(summary.data.reading.options)
    if summary.data.reading.description.startswith("categories"):
        saved_arguments.setdefault("bins", False)  # Every column that was cut is listed.
    attempts = [saved_arguments | user_arguments, user_arguments]
    if not user_arguments.keys() & {"layout", "item"}:
        attempts.append({"layout": "baskets", "header": False} | user_arguments)
    outcomes: list[list[Comparison] | InputError] = []
    for index, arguments in enumerate(attempts):
        if arguments in attempts[:index]:
            continue
        if len(outcomes) == 1:
            print_message(
                "Trying again without the reading options that the summary was made with."
            )
        try:
            data = parse_content(content, source_name, ReadOptions.from_arguments(**arguments))
        except InputError as error:
            outcomes.append(error)
            continue
        # A table that the saved options can parse must not pass by dropping `where` or `min_value`.
        saved_options_apply = bool(outcomes) and isinstance(outcomes[0], list | NoRowsError)
        if saved_options_apply and not data.reading.description.startswith("baskets"):
            continue
        report_reading(data, source_name)
        outcomes.append(comparisons := recount_metrics(get_tiling(summary), data))
        if all(comparison.agrees for comparison in comparisons):
            return comparisons
    if isinstance(outcomes[0], InputError):
        raise outcomes[0]
    return outcomes[0]

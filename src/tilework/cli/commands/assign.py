"""`tilework assign`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tilework as tw
from tilework.cli.options.common import Limit, SummaryFile, Threads, parse_number_option
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.summary_output import TableOutputs, output_table, validate_table_outputs
from tilework.core.errors import InputError, Parameter


def run_assign(
    summary_file: SummaryFile,
    file: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]",
            help="The new rows: their items or, with --attributes, their attributes.",
        ),
    ] = None,
    output: TableOutputs = None,
    attributes: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Those of the summary's rows. Without FILE, its other records are the new rows.",
        ),
    ] = None,
    min_confidence: Annotated[
        float | None, Option(help="With --attributes: the least precision, 0.8 by default.")
    ] = None,
    max_false_positives: Annotated[
        str | None, Option(metavar="BUDGET", help="Without --attributes: 0, auto or inf.")
    ] = None,
    limit: Limit = 10,
    threads: Threads = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Give new rows the tiles of a saved summary, by their items or by their attributes alone."""
    from tilework.tiling.serialization.export import OPTIONAL_TABLE_NAMES

    names = ["items", "tiles"] if attributes else ["row_tile", "tile_item", *OPTIONAL_TABLE_NAMES]
    paths = validate_table_outputs(output, names, summary_file, file, attributes)
    arguments, budget = reading.to_arguments(), parse_number_option(max_false_positives)
    if attributes:
        for name in [*arguments, *["max_false_positives"] * (budget is not None)]:
            raise InputError(Parameter(name), " does not work with ", Parameter("attributes"))
        suggestions = tw.load(summary_file).suggest_items(
            attributes, file, min_confidence=min_confidence
        )
        output_table(suggestions, paths, limit)
        return
    if min_confidence is not None:
        raise InputError(Parameter("min_confidence"), " needs ", Parameter("attributes"))
    if file is None:
        raise InputError("give a file of new rows, or ", Parameter("attributes"))
    summary = tw.load(summary_file)
    data = reading.read_like(file, summary.data)
    assignment = summary.assign(data, max_false_positives=budget, threads=threads)
    output_table(assignment, paths, limit)

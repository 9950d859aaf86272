"""`tilework diff`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import tilework as tw
from tilework.cli.options.common import Limit
from tilework.cli.options.plotting import PlotOptions
from tilework.cli.options.summary_output import TableOutputs, output_table, validate_table_outputs


def run_diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A saved summary (.json).")],
    new: Annotated[Path, Argument(metavar="NEW", help="That of the next export.")],
    output: TableOutputs = None,
    limit: Limit = 10,
    *,
    plotting: PlotOptions,
) -> None:
    """List the rows, tiles and exceptions that differ between two saved summaries."""
    paths = validate_table_outputs(output, ["rows", "tiles", "exceptions"], old, new)
    plotting = plotting.validate_options(old).validate_options(new)
    diff = tw.diff_summaries(tw.load(old), tw.load(new))
    plotting.write_files(diff._summary, new)
    output_table(diff, paths, limit)

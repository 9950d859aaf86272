"""`tilework expand`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.options.common import SummaryFile
from tilework.cli.options.output import build_output_option, resolve_output_path
from tilework.core.errors import InputError, Suggestion


def run_expand(
    summary_file: SummaryFile,
    output: Annotated[
        Path | None, build_output_option("A .csv or .dat file. By default, print CSV.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the output file if it exists.")
    ] = False,
) -> None:
    """Write out the data that a saved summary was made from, as baskets."""
    from tilework.io.writers.baskets import BASKET_SUFFIXES, write_baskets

    output = resolve_output_path(output, BASKET_SUFFIXES, summary_file)
    if output and output.exists() and not overwrite:  # It may be the original data file.
        raise InputError(
            f"{output} exists; choose another name, or give ",
            Suggestion("overwrite", True),
            " to replace it",
        )
    data = tw.load(summary_file).data
    write_baskets(data, output or sys.stdout.buffer)
    if output:
        written = data.with_matrix(data.matrix) if data.n_unknown else data
        print_message(f"Wrote {output}: {written.describe_size()}.")

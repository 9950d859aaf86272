"""`tilework show`."""

import tilework as tw
from tilework.cli.options.common import SummaryFile
from tilework.cli.options.plotting import PlotOptions
from tilework.cli.options.review import ReviewOptions
from tilework.cli.options.summary_output import (
    PrintOptions,
    SummaryOutputs,
    validate_summary_outputs,
)
from tilework.cli.summary_run import output_summary


def run_show(
    summary_file: SummaryFile,
    output: SummaryOutputs = None,
    *,
    review: ReviewOptions,
    printing: PrintOptions,
    plotting: PlotOptions,
) -> None:
    """Print a saved summary, and write its tables or draw it if asked."""
    paths = validate_summary_outputs(output, summary_file)
    plotting = plotting.validate_options(summary_file)
    review.validate_options(paths)
    output_summary(tw.load(summary_file), summary_file, paths, printing, plotting, review)

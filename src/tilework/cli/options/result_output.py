"""The output of the itemset commands: the --output option, the progress bar and the results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tilework as tw
from tilework.cli.console import print_message, show_progress_bar
from tilework.cli.options.output import build_output_option, resolve_output_path
from tilework.core.text import format_count
from tilework.core.types import ProgressCallback
from tilework.io.disk import STANDARD_STREAM

TABLE_FORMATS = ".csv, .parquet, .json, .xlsx"
ITEMSET_FORMATS = f"{TABLE_FORMATS}, FIMI text in .txt"
_MAX_SHOWN_COUNT = 10**18  # --count-only can reach thousands of digits.


def build_results_option(formats: str) -> Any:
    return build_output_option(f"Write them all: {formats}, or - to print CSV.")


def validate_results_path(
    output: Path | None, *sources: Path | None, are_itemsets: bool
) -> Path | None:
    """`resolve_output_path` against each input file. Only itemsets can be FIMI text."""
    if output is None:
        return None
    from tilework.io.writers.streaming import ITEMSET_SUFFIXES, TABLE_SUFFIXES

    suffixes = ITEMSET_SUFFIXES if are_itemsets else TABLE_SUFFIXES
    for source in filter(None, sources):
        output = resolve_output_path(output, suffixes, source)
    return output


@contextmanager
def show_result_count(noun: str, is_enabled: bool = True) -> Iterator[ProgressCallback[int] | None]:
    """Yield a `progress` callback whose caption is the number of results so far."""
    if not is_enabled:
        yield None
        return
    with show_progress_bar() as update_bar:
        yield lambda fraction, count: update_bar(
            fraction, format_count(min(count, _MAX_SHOWN_COUNT), noun)
        )


def save_or_print_results(
    results: "tw.Itemsets | tw.Rules",
    noun: str,
    output: Path | None,
    limit: int,
    sort: Any,
    write_pictures: Callable[[], None],
) -> None:
    """Save all results to `output` if it is given, and otherwise print the first `limit`."""
    if output:
        (results.sort(sort) if sort else results).save(output)
        report_written(len(results), noun, output)
    write_pictures()  # Before printing, since a closed pipe ends the process.
    if not output:
        print(results.describe(limit, sort))
        if len(results) > limit:
            print_message("To get them all, add -o FILE, or -o - to print them.")


def report_written(count: int, noun: str, output: Path) -> None:
    if output != STANDARD_STREAM:
        print_message(f"Wrote {format_count(count, noun)} to {output}.")

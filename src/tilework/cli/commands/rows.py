"""`tilework rows`."""

from typing import Annotated

from typer import Argument

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.options.common import DataFile
from tilework.cli.options.mining import normalize_item_labels
from tilework.cli.options.reading import ReadingOptions
from tilework.core.text import escape_unprintable, format_count, format_percent


def run_rows(
    file: DataFile,
    items: Annotated[list[str], Argument(metavar="ITEM...", help="The items of one itemset.")],
    *,
    reading: ReadingOptions,
) -> None:
    """List the rows that contain all of the given items."""
    data = reading.read_data(file)
    rows = tw.rows_with(data, normalize_item_labels(items)).tolist()
    print("".join(f"{escape_unprintable(data.row_labels[row])}\n" for row in rows), end="")
    percentage = format_percent(len(rows), len(data))
    print_message(f"Found {format_count(len(rows), 'row')} ({percentage}).")

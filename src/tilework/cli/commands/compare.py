"""`tilework compare`."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import tilework as tw
from tilework.cli.flags import rename_parameters
from tilework.cli.options.common import DataFile, Limit, Threads
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.summary_output import TableOutputs, output_table, validate_table_outputs
from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.text import format_label
from tilework.io.disk import get_source_name


def run_compare(
    file: DataFile,
    by: Annotated[
        str, Option(metavar="COLUMN", help="The column of groups, in FILE or in --attributes.")
    ],
    output: TableOutputs = None,
    attributes: Annotated[
        Path | None, Option(metavar="FILE", help="A table with a record for each row.")
    ] = None,
    min_support: Annotated[
        float | None,
        Option(help="Compare the itemsets of this support, and not only single items."),
    ] = None,
    max_length: Annotated[int, Option(help="With --min-support: the most items in a set.")] = 3,
    tiles: Annotated[
        bool, Option("--tiles", help="Compare the tiles of FILE, a saved summary.")
    ] = False,
    significance_level: Annotated[float, Option(help="The highest q-value to list.")] = 0.05,
    limit: Limit = 20,
    threads: Threads = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Find the items, itemsets or tiles whose support differs between groups of rows."""
    paths = validate_table_outputs(output, ["contrasts"], file, attributes)
    if tiles and (not attributes or min_support is not None or reading.to_arguments()):
        raise InputError(
            Parameter("tiles"),
            " needs ",
            Parameter("attributes"),
            ", and no ",
            Parameter("min_support"),
            " or reading option",
        )
    groups: Path | list[Hashable]
    if attributes:
        data, groups = tw.load(file) if tiles else reading.read_data(file), attributes
    else:
        data, groups = _read_with_groups(file, by, reading)
    patterns: tw.Summary | tw.Transactions | tw.Itemsets = data
    if min_support is not None and isinstance(data, tw.Transactions):
        patterns = tw.mine(data, min_support=min_support, max_length=max_length)
    contrasts = tw.compare_groups(
        patterns,
        groups,
        by=by if attributes else None,
        significance_level=significance_level,
        threads=threads,
    )
    output_table(contrasts, paths, limit)


def _read_with_groups(
    file: Path, by: str, reading: ReadingOptions
) -> tuple["tw.Transactions", list[Hashable]]:
    """The column is read as one more that names the rows, so it gives no item."""
    if reading.item and not reading.row:
        raise InputError(Parameter("item"), " needs ", Parameter("row"))
    row_columns = reading.row or []
    if not (row_columns or reading.no_row) and (reading.layout == "categories" or reading.bins):
        identifier = tw.read(file, **reading.to_arguments()).reading.column_names[0]
        row_columns = [identifier] if identifier.casefold() not in ("", by.casefold()) else []
    try:
        data = replace(reading, row=[*row_columns, by], no_row=False).read_data(file)
    except InputError as error:
        is_about_by = error.parameter == "row" and error.value is not None and not reading.row
        with rename_parameters(row="by" if is_about_by else "row"):
            raise
    if data.reading.description.startswith("baskets") and not (reading.layout or row_columns):
        raise InputError(
            f"each record of {get_source_name(file)} would be a basket; if that is right, pass ",
            Suggestion("layout", "baskets"),
            ", and for a record per row and item name their columns with ",
            Parameter("row"),
            " and ",
            Parameter("item"),
        )
    if not row_columns:
        return data, list(data.row_labels)
    labels = [label for label in data.row_labels if isinstance(label, tuple)]
    groups: dict[Hashable, Hashable] = {}
    for label in labels:
        if groups.setdefault(label[:-1], label[-1]) != label[-1]:
            raise InputError(
                Parameter("by", by),
                f" puts the row {format_label(label[:-1])} in both "
                f"{groups[label[:-1]]} and {label[-1]}",
            )
    return data, [label[-1] for label in labels]

"""`tilework count`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from tilework.cli.options.common import DataFile, Threads
from tilework.cli.options.mining import WeightsFile, read_weights_file
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.result_output import (
    ITEMSET_FORMATS,
    build_results_option,
    report_written,
    validate_results_path,
)
from tilework.io.disk import STANDARD_STREAM


def run_count(
    file: DataFile,
    itemset_file: Annotated[
        Path, Argument(metavar="ITEMSETS", help="An itemset on each line, or what mine -o wrote.")
    ],
    output: Annotated[Path, build_results_option(ITEMSET_FORMATS)] = STANDARD_STREAM,
    weights: WeightsFile = None,
    threads: Threads = None,
    *,
    reading: ReadingOptions,
) -> None:
    """Count the rows that contain each of the given itemsets."""
    from tilework.api.itemset_files import build_count_table, read_itemsets
    from tilework.io.writers.streaming import open_table_writer

    output = validate_results_path(output, file, itemset_file, weights, are_itemsets=True) or output
    row_weights, data = read_weights_file(weights), reading.read_data(file)
    itemsets = read_itemsets(itemset_file, data.item_index)
    columns: Mapping[str, Any] = build_count_table(data, itemsets, row_weights, threads)
    schema = {name: column[:0] for name, column in columns.items()}
    with open_table_writer(output, schema, itemsets.item_labels) as write_batch:
        write_batch(columns)
    report_written(len(itemsets), "itemset", output)

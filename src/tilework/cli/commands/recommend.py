"""`tilework recommend`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tilework.cli.options.common import DataFile, Limit
from tilework.cli.options.mining import MiningOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.rules import RuleOptions
from tilework.cli.options.summary_output import TableOutputs, output_table, validate_table_outputs


def run_recommend(
    file: DataFile,
    baskets: Annotated[
        Path, Argument(metavar="BASKETS", help="The rows to recommend for, laid out like FILE.")
    ],
    output: TableOutputs = None,
    n_items: Annotated[int, Option(min=1, help="How many for each basket.")] = 5,
    limit: Limit = 20,
    *,
    selection: RuleOptions,
    mining: MiningOptions,
    reading: ReadingOptions,
) -> None:
    """Make rules from FILE, and list the items that each basket is likeliest to add."""
    paths = validate_table_outputs(output, ["recommendations"], file, baskets, mining.weights)
    rules = selection.mine_rules(file, mining, reading)
    output_table(
        rules.recommend_items(
            ReadingOptions(separator=reading.separator).read_like(baskets, rules.data), n_items
        ),
        paths,
        limit,
    )

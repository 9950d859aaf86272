"""`tilework rules`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.options.common import DataLocation, Limit
from tilework.cli.options.mining import MiningOptions, normalize_item_labels
from tilework.cli.options.plotting import PatternPlotOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.result_output import (
    TABLE_FORMATS,
    build_results_option,
    save_or_print_results,
    validate_results_path,
)
from tilework.cli.options.rules import RuleOptions
from tilework.cli.options.scheduler import Scheduler, mine_on_cluster, reject_local_options
from tilework.core.validation import MAX_RESULTS, validate_choice

_SIDES = "antecedent", "consequent"


def run_rules(
    location: DataLocation,
    output: Annotated[Path | None, build_results_option(TABLE_FORMATS)] = None,
    sort: Annotated[
        str | None, Option(help="Any measure, such as lift or surprise. By default, confidence.")
    ] = None,
    limit: Limit = 20,
    scheduler: Scheduler = None,
    *,
    selection: RuleOptions,
    mining: MiningOptions,
    plotting: PatternPlotOptions,
    reading: ReadingOptions,
) -> None:
    """Find rules: rows with the items on the left tend to have those on the right."""
    from tilework.mining.rules.measures import SORT_KEYS

    file = Path(location)
    validate_choice("sort", sort or "confidence", SORT_KEYS)
    output = validate_results_path(output, file, mining.weights, are_itemsets=False)
    plotting = plotting.validate_options(file)
    if scheduler is None:
        rules = selection.mine_rules(file, mining, reading)
    else:
        reject_local_options({"significance_level": selection.significance_level})
        if mining.top:  # Single items give no rules, so they must not count towards `top`.
            mining = replace(mining, min_length=max(mining.min_length, 2))
        options: dict[str, Any] = {
            name: normalize_item_labels(value) if name.endswith(_SIDES) else value
            for name, value in vars(selection).items()
            if value is not None
        }
        max_itemsets = max(selection.max_results, MAX_RESULTS)
        with mine_on_cluster(scheduler, location, mining, reading, output, max_itemsets) as sets:
            rules = tw.rules(sets, **options)
    save_or_print_results(
        rules,
        "rule",
        output,
        limit,
        sort or "confidence",
        lambda: plotting.write_files(rules, file, sort),
    )

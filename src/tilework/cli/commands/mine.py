"""`tilework mine`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.options.common import DataLocation, Limit
from tilework.cli.options.mining import MaxResults, MiningOptions, MinSurprise, SignificanceLevel
from tilework.cli.options.plotting import PatternPlotOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.result_output import (
    ITEMSET_FORMATS,
    build_results_option,
    report_written,
    save_or_print_results,
    show_result_count,
    validate_results_path,
)
from tilework.cli.options.scheduler import Scheduler, mine_on_cluster, reject_local_options
from tilework.core.errors import InputError, Parameter
from tilework.core.validation import MAX_RESULTS, validate_choice
from tilework.io.disk import STANDARD_STREAM


def run_mine(
    location: DataLocation,
    output: Annotated[Path | None, build_results_option(ITEMSET_FORMATS)] = None,
    count_only: Annotated[bool, Option("--count-only", help="Only count the itemsets.")] = False,
    sort: Annotated[str | None, Option(help="count, length, expected or surprise.")] = None,
    min_surprise: MinSurprise = None,
    significance_level: SignificanceLevel = None,
    limit: Limit = 20,
    max_results: MaxResults = MAX_RESULTS,
    scheduler: Scheduler = None,
    *,
    mining: MiningOptions,
    plotting: PatternPlotOptions,
    reading: ReadingOptions,
) -> None:
    """Find the itemsets that many rows contain."""
    file = Path(location)
    is_filtered = min_surprise is not None or significance_level is not None
    plotting = plotting.validate_options(file)
    is_drawn = bool(plotting.plot or plotting.report)
    needs_all_in_memory = mining.top is not None or sort is not None or is_filtered or is_drawn
    if count_only and (output or needs_all_in_memory or not mining.has_threshold):
        raise InputError(
            Parameter("count_only", True),
            " needs ",
            Parameter("min_support"),
            " or ",
            Parameter("min_count"),
            ", and no ",
            Parameter("output"),
            " or option that ranks, tests or draws the itemsets",
        )
    if sort is not None:
        from tilework.api.itemsets import SORT_KEYS

        validate_choice("sort", sort, SORT_KEYS)
    output = validate_results_path(output, file, mining.weights, are_itemsets=True)
    # With a threshold, `top` applies to the itemsets that pass the filter.
    search = replace(mining, top=None) if is_filtered and mining.has_threshold else mining
    if scheduler is not None:
        reject_local_options({"count_only": count_only, "significance_level": significance_level})
        with mine_on_cluster(scheduler, location, search, reading, output, max_results) as itemsets:
            pass
    else:
        with search.load_arguments(file, reading) as arguments:
            if not needs_all_in_memory and (count_only or output):
                del arguments["top"]
                if output:
                    _stream_itemsets(arguments, output, max_results)
                else:
                    _print_itemset_count(arguments)
                return
            with show_result_count("itemset") as progress:
                itemsets = tw.mine(**arguments, max_results=max_results, progress=progress)
    if is_filtered:
        itemsets = itemsets.filter(min_surprise=min_surprise, significance_level=significance_level)
        itemsets = itemsets if mining.top is None else itemsets.top(mining.top)
    save_or_print_results(
        itemsets, "itemset", output, limit, sort, lambda: plotting.write_files(itemsets, file, sort)
    )


def _stream_itemsets(arguments: dict[str, Any], output: Path, max_results: float) -> None:
    """Write each batch of itemsets as it is mined, so that they need not fit in memory."""
    from tilework.api.itemset_stream import stream_itemsets
    from tilework.mining.job import MiningJob

    with show_result_count("itemset", is_enabled=output != STANDARD_STREAM) as progress:
        job = MiningJob.from_options(**arguments, max_results=max_results, progress=progress)
        itemset_count = stream_itemsets(job, output)
    report_written(itemset_count, "itemset", output)


def _print_itemset_count(arguments: dict[str, Any]) -> None:
    from decimal import Decimal

    with show_result_count("itemset") as progress:
        itemset_count = tw.count_itemsets(**arguments, progress=progress)
    print(Decimal(itemset_count))  # Python cannot print an int of over 4,300 digits.

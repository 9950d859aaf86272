"""`tilework summarize`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

import tilework as tw
from tilework.cli.console import show_progress_bar
from tilework.cli.flags import rename_parameters
from tilework.cli.options.common import DataLocation, Threads, parse_number_option
from tilework.cli.options.plotting import PlotOptions
from tilework.cli.options.policy import PolicyOptions
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.review import ReviewOptions
from tilework.cli.options.scheduler import Scheduler, reject_local_options
from tilework.cli.options.summary_output import (
    PrintOptions,
    SummaryOutputs,
    validate_summary_outputs,
)
from tilework.cli.summary_run import (
    exit_if_interrupted,
    output_summary,
    run_on_cluster,
    run_until_interrupted,
)
from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.core.text import format_count, format_percent
from tilework.core.validation import (
    resolve_min_count,
    validate_choice,
    validate_integer,
    validate_non_negative,
)

if TYPE_CHECKING:
    from tilework.tiling.model.metrics import Metrics

Summarizer = Callable[["tw.Transactions"], "tw.Summary"]
_BUDGET_HELP = (
    "A fraction of the ones; 0 by default. With one of the limits above: inf covers everything, "
    "and auto makes the fewest errors."
)


def _build_limit_option(help_text: str, metavar: str | None = None) -> Any:
    return Option(help=help_text, metavar=metavar, rich_help_panel="Limits")


def _build_hyper_option(help_text: str) -> Any:
    return Option(help=help_text, rich_help_panel="With --method hyper")


def run_summarize(
    location: DataLocation,
    output: SummaryOutputs = None,
    minimize: Annotated[str | None, Option(help="cost (the default), or tiles.")] = None,
    min_coverage: Annotated[
        float | None, _build_limit_option("The fraction of ones to cover.")
    ] = None,
    max_tiles: Annotated[int | None, _build_limit_option("The most tiles.")] = None,
    max_cost: Annotated[
        int | None, _build_limit_option("The most rows plus items, over all tiles.")
    ] = None,
    max_false_positives: Annotated[str | None, _build_limit_option(_BUDGET_HELP, "BUDGET")] = None,
    min_rows: Annotated[
        int | None, _build_limit_option("The fewest rows in a tile: 2 with a limit.")
    ] = None,
    min_items: Annotated[
        int | None, _build_limit_option("The fewest items in a tile, likewise.")
    ] = None,
    tile_cost: Annotated[
        float | None, Option(help="What each tile adds to the cost that is minimized.")
    ] = None,
    effort: Annotated[float | None, Option(help="A budget of work; 1 by default.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same summary.")] = 0,
    method: Annotated[str, Option(help="search, or hyper for the paper's algorithms.")] = "search",
    candidates: Annotated[
        str | None, _build_hyper_option("all, closed (the default) or maximal.")
    ] = None,
    min_support: Annotated[
        float | None, _build_hyper_option("Of a candidate, as a fraction.")
    ] = None,
    min_count: Annotated[int | None, _build_hyper_option("Of a candidate, in rows.")] = None,
    baseline: Annotated[
        bool, Option("--baseline", help="Also print what shuffled data would give.")
    ] = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
    *,
    policy: PolicyOptions,
    review: ReviewOptions,
    printing: PrintOptions,
    plotting: PlotOptions,
    reading: ReadingOptions,
) -> None:
    """Rewrite the data as a short list of overlapping tiles.

    With no limit the summary is exact. Ctrl-C stops the search, and keeps the best so far.
    """
    file = Path(location)
    common_options = _drop_unset(
        max_tiles=max_tiles, max_false_positives=parse_number_option(max_false_positives), seed=seed
    )
    search_options = _drop_unset(
        max_cost=max_cost,
        min_rows=min_rows,
        min_items=min_items,
        effort=effort,
        minimize=minimize,
        min_coverage=min_coverage,
        tile_cost=tile_cost,
    )
    hyper_options = _drop_unset(candidates=candidates, min_support=min_support, min_count=min_count)
    if scheduler is not None:
        common_options |= _drop_unset(effort=search_options.pop("effort", None))
        others = {"method": method.lower() != "search", "baseline": baseline, "threads": threads}
        reject_local_options(search_options | policy.get_set_options() | hyper_options | others)
        run_on_cluster(
            lambda source: tw.cluster.summarize(**source, **common_options),
            scheduler,
            location,
            output or [],
            printing,
            plotting,
            review,
            reading,
        )
        return
    if validate_choice("method", method, ["search", "hyper"]) == "search":
        for name, value in hyper_options.items():
            raise InputError(Parameter(name, value), " needs ", Suggestion("method", "hyper"))
        summarize_data = _build_search_summarizer(common_options | search_options, policy, threads)
    else:
        for name, value in (search_options | policy.get_set_options()).items():
            raise InputError(
                Parameter(name, value), " does not work with ", Suggestion("method", "hyper")
            )
        summarize_data = _build_hyper_summarizer(common_options, threads, **hyper_options)
    paths = validate_summary_outputs(output, file)
    plotting = plotting.validate_options(file)
    review.validate_options(paths, policy.previous)
    data = reading.read_data(file)
    review.validate_attributes(data)
    is_full_cover = max_tiles is max_cost is min_rows is min_items is min_coverage is None
    if paths and is_full_cover:
        from tilework.tiling.serialization.export import validate_full_cover_size

        for path in paths:
            validate_full_cover_size(data, path)
    summary = summarize_data(data)
    output_summary(summary, file, paths, printing, plotting, review)
    exit_if_interrupted(summary)
    if baseline:
        from tilework.api.tile_sequence import get_tiling
        from tilework.presentation.text.summary import describe_baseline

        shuffled_summary = summarize_data(data.shuffled(seed))
        exit_if_interrupted(shuffled_summary)
        print(f"\n{describe_baseline(get_tiling(summary), get_tiling(shuffled_summary))}")


def _drop_unset(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _build_search_summarizer(
    options: dict[str, Any], policy: PolicyOptions, threads: int | None
) -> Summarizer:
    """Validate the limits now. On Ctrl-C the returned function gives the best summary so far."""
    from tilework.tiling.model.limits import Limits

    Limits.from_options(**{name: options[name] for name in options.keys() - {"effort", "seed"}})

    def summarize_data(data: "tw.Transactions") -> "tw.Summary":
        arguments = options | policy.load_arguments(data)
        with show_progress_bar() as update_bar:

            def report_progress(fraction: float, best: "Metrics") -> None:
                tiles = format_count(best.n_tiles, "tile")
                coverage = format_percent(best.covered, data.n_ones)
                update_bar(fraction, f"best cost {best.cost:,}, {tiles}, {coverage} covered")

            return run_until_interrupted(
                lambda: tw.summarize(data, **arguments, threads=threads, progress=report_progress)
            )

    return summarize_data


def _build_hyper_summarizer(
    options: dict[str, Any],
    threads: int | None,
    candidates: str = "closed",
    min_support: float | None = None,
    min_count: int | None = None,
) -> Summarizer:
    """Validate the options now. The returned function runs HYPER, then HYPER+ if given a limit."""
    from tilework.mining.job import ItemsetKind

    kind: Any = validate_choice("candidates", candidates, get_args(ItemsetKind))
    resolve_min_count(min_support, min_count, 1)
    validate_integer("max_tiles", options.get("max_tiles", 1))
    validate_non_negative("max_false_positives", options.get("max_false_positives", 0))

    def summarize_data(data: "tw.Transactions") -> "tw.Summary":
        with rename_parameters(kind="candidates"):
            itemsets = tw.mine(
                data, kind, min_support=min_support, min_count=min_count, threads=threads
            )
        summary = tw.hyper(data, itemsets, threads=threads)
        return summary if options.keys() == {"seed"} else tw.hyper_plus(summary, **options)

    return summarize_data

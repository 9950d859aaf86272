"""The options of the commands that make rules."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.options.common import RepeatedText
from tilework.cli.options.mining import (
    MaxResults,
    MiningOptions,
    MinSurprise,
    SignificanceLevel,
    normalize_item_labels,
)
from tilework.cli.options.reading import ReadingOptions
from tilework.cli.options.result_output import show_result_count
from tilework.core.validation import MAX_RESULTS, MAX_RULES, validate_significance_level


def _build_rule_option(help_text: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=help_text, metavar=metavar, rich_help_panel="Which rules")


@dataclass(frozen=True)
class RuleOptions:
    """The options of `tw.rules`. They are validated on construction, before any work."""

    min_confidence: Annotated[
        float, _build_rule_option("Minimum fraction of the left side's rows.")
    ] = 0
    min_lift: Annotated[float, _build_rule_option("1 means independence.")] = 0
    min_leverage: Annotated[float, _build_rule_option("0 means independence.")] = -1
    min_conviction: Annotated[float, _build_rule_option("1 means independence.")] = 0
    min_surprise: MinSurprise = None
    antecedent: Annotated[
        RepeatedText, _build_rule_option("An item on the left. Repeatable.", metavar="ITEM")
    ] = None
    consequent: Annotated[
        RepeatedText, _build_rule_option("An item on the right. Repeatable.", metavar="ITEM")
    ] = None
    any_antecedent: Annotated[
        RepeatedText,
        _build_rule_option("At least one of these is on the left. Repeatable.", metavar="ITEM"),
    ] = None
    any_consequent: Annotated[
        RepeatedText,
        _build_rule_option("At least one of these is on the right. Repeatable.", metavar="ITEM"),
    ] = None
    significance_level: SignificanceLevel = None
    max_consequent_length: Annotated[
        int | None, _build_rule_option("The most items on the right.")
    ] = None
    drop_redundant: Annotated[
        bool,
        _build_rule_option(
            "Drop a rule if one with less on the left is as confident.", "--drop-redundant"
        ),
    ] = False
    max_results: MaxResults = MAX_RULES

    def __post_init__(self) -> None:
        from tilework.mining.rules.measures import validate_thresholds

        validate_thresholds(
            self.min_confidence, self.min_lift, self.min_leverage, self.min_conviction
        )
        if self.significance_level is not None:
            validate_significance_level(self.significance_level)

    def mine_rules(self, file: Path, mining: MiningOptions, reading: ReadingOptions) -> "tw.Rules":
        with (
            mining.load_arguments(file, reading) as arguments,
            show_result_count("itemset") as progress,
        ):
            if mining.top:  # Single items give no rules, so they must not count towards `top`.
                arguments["min_length"] = max(mining.min_length, 2)
            itemsets = tw.mine(
                **arguments, max_results=max(self.max_results, MAX_RESULTS), progress=progress
            )
        sides = "antecedent", "consequent", "any_antecedent", "any_consequent"
        options: dict[str, Any] = vars(self) | {
            name: normalize_item_labels(getattr(self, name)) for name in sides
        }
        with show_result_count("rule") as progress:
            return tw.rules(itemsets, **options, threads=mining.threads, progress=progress)

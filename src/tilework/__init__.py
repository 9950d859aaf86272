"""Find the structure in 0/1 data: overlapping tiles and frequent itemsets."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names are imported lazily, so that `import tilework` and `tilework --help` do not import Numba.
_MODULES = {
    "Assignment": "api.assignment",
    "Contrasts": "api.contrasts",
    "Explanations": "api.review_results",
    "Hierarchy": "api.review_results",
    "InputError": "core.errors",
    "Interrupted": "api.summarize",
    "Itemsets": "api.itemsets",
    "Order": "api.order",
    "Outliers": "api.review_results",
    "Pairs": "api.pairs",
    "Recommendations": "api.recommendations",
    "RowItems": "api.row_items",
    "Rule": "api.rules",
    "Rules": "api.rules",
    "Suggestions": "api.review_results",
    "Summary": "api.summary",
    "SummaryDiff": "api.diff",
    "Tile": "api.tile",
    "Tradeoff": "api.tradeoff",
    "Transactions": "core.transactions",
    "arrange": "api.order",
    "as_transactions": "io.conversion",
    "compare_groups": "api.contrasts",
    "count": "api.counting",
    "count_itemsets": "api.mining",
    "describe": "api.description",
    "diff_summaries": "api.diff",
    "discover_tiles": "api.discovery",
    "hyper": "api.hyper",
    "hyper_plus": "api.hyper_plus",
    "load": "api.loading",
    "mine": "api.mining",
    "read": "io.reading",
    "rows_with": "api.counting",
    "rules": "api.rule_mining",
    "score_pairs": "api.pairs",
    "summarize": "api.summarize",
    "tradeoff": "api.tradeoff",
}

if TYPE_CHECKING:
    from tilework import cluster as cluster
    from tilework import datasets as datasets
    from tilework.api.assignment import Assignment as Assignment
    from tilework.api.contrasts import Contrasts as Contrasts
    from tilework.api.contrasts import compare_groups as compare_groups
    from tilework.api.counting import count as count
    from tilework.api.counting import rows_with as rows_with
    from tilework.api.description import describe as describe
    from tilework.api.diff import SummaryDiff as SummaryDiff
    from tilework.api.diff import diff_summaries as diff_summaries
    from tilework.api.discovery import discover_tiles as discover_tiles
    from tilework.api.hyper import hyper as hyper
    from tilework.api.hyper_plus import hyper_plus as hyper_plus
    from tilework.api.itemsets import Itemsets as Itemsets
    from tilework.api.loading import load as load
    from tilework.api.mining import count_itemsets as count_itemsets
    from tilework.api.mining import mine as mine
    from tilework.api.order import Order as Order
    from tilework.api.order import arrange as arrange
    from tilework.api.pairs import Pairs as Pairs
    from tilework.api.pairs import score_pairs as score_pairs
    from tilework.api.recommendations import Recommendations as Recommendations
    from tilework.api.review_results import Explanations as Explanations
    from tilework.api.review_results import Hierarchy as Hierarchy
    from tilework.api.review_results import Outliers as Outliers
    from tilework.api.review_results import Suggestions as Suggestions
    from tilework.api.row_items import RowItems as RowItems
    from tilework.api.rule_mining import rules as rules
    from tilework.api.rules import Rule as Rule
    from tilework.api.rules import Rules as Rules
    from tilework.api.summarize import Interrupted as Interrupted
    from tilework.api.summarize import summarize as summarize
    from tilework.api.summary import Summary as Summary
    from tilework.api.tile import Tile as Tile
    from tilework.api.tradeoff import Tradeoff as Tradeoff
    from tilework.api.tradeoff import tradeoff as tradeoff
    from tilework.core.errors import InputError as InputError
    from tilework.core.transactions import Transactions as Transactions
    from tilework.io.conversion import as_transactions as as_transactions
    from tilework.io.reading import read as read

    __version__: str
else:
    __all__ = [*_MODULES, "datasets"]

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("tilework")
        if name in ("cluster", "datasets", "sklearn"):
            return import_module(f"tilework.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module 'tilework' has no attribute {name!r}")
        return getattr(import_module(f"tilework.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__

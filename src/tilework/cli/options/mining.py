"""The options of the itemset commands: thresholds, constraints and row weights."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tilework.cli.flags import rename_parameters
from tilework.cli.options.common import RepeatedText, Threads
from tilework.cli.options.reading import ReadingOptions
from tilework.core.errors import InputError, Parameter
from tilework.core.validation import resolve_min_count

WeightsFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="A line for each row: an integer, alone or after its label."),
]
MinSurprise = Annotated[float | None, Option(help="How far above chance, in standard deviations.")]
SignificanceLevel = Annotated[
    float | None, Option(help="Keep only the significant ones, corrected for the search: 0.05.")
]
MaxResults = Annotated[
    float, Option(metavar="N", help="Fail if there are more results. inf removes the limit.")
]


def _build_itemset_option(help_text: str, metavar: str | None = None) -> Any:
    return Option(help=help_text, metavar=metavar, rich_help_panel="Which itemsets")


@dataclass(frozen=True)
class MiningOptions:
    """The options of `tw.mine`. Its `exclude` is `without`, since --exclude is the reader's."""

    kind: Annotated[str, _build_itemset_option("all, closed or maximal.")] = "all"
    min_support: Annotated[
        float | None, _build_itemset_option("Minimum fraction of the rows, such as 0.01.")
    ] = None
    min_count: Annotated[int | None, _build_itemset_option("Minimum number of rows.")] = None
    top: Annotated[
        int | None, _build_itemset_option("The N most frequent sets, with no threshold.", "N")
    ] = None
    min_length: Annotated[int, _build_itemset_option("The fewest items in a set.")] = 1
    max_length: Annotated[int | None, _build_itemset_option("The most items in a set.")] = None
    include: Annotated[
        RepeatedText, _build_itemset_option("Every set has this item. Repeatable.", "ITEM")
    ] = None
    without: Annotated[
        RepeatedText, _build_itemset_option("No set has this item. Repeatable.", "ITEM")
    ] = None
    weights: WeightsFile = None
    threads: Threads = None

    @property
    def has_threshold(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    def validate_threshold(self) -> None:
        """Check `min_support` and `min_count` before a long read."""
        resolve_min_count(self.min_support, self.min_count, 1)

    @contextmanager
    def load_arguments(self, file: Path, reading: ReadingOptions) -> Iterator[dict[str, Any]]:
        """Read the input files, and yield the arguments of `tw.mine`, including `data`.

        Errors from the block name the miner's `exclude` as `without`; the reader's do not.
        """
        if self.top is None:
            if not self.has_threshold:
                raise InputError(
                    "give ",
                    Parameter("top"),
                    " for the most frequent itemsets, or a threshold: ",
                    Parameter("min_support"),
                    " (a fraction of the rows, such as 0.01) or ",
                    Parameter("min_count"),
                    " (a number of rows)",
                )
            self.validate_threshold()
        arguments = vars(self) | {
            "data": reading.read_data(file),
            "include": normalize_item_labels(self.include),
            "exclude": normalize_item_labels(self.without),
            "weights": read_weights_file(self.weights),
        }
        del arguments["without"]
        with rename_parameters(exclude="without"):
            yield arguments


def normalize_item_labels(items: RepeatedText) -> list[str | None]:
    """Normalize labels from the command line as the reader normalizes those in a file."""
    from tilework.io.labels import normalize_text_label

    labels = list(map(normalize_text_label, items or ()))
    if None in labels:
        raise InputError("an item's name is empty; give it as it is in the file")
    return labels


def read_weights_file(path: Path | None) -> list[float] | dict[Hashable, float] | None:
    from tilework.io.weights import read_weights

    return None if path is None else read_weights(path)

"""The constraints that `summarize` and `discover` share."""

from dataclasses import dataclass
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tilework.cli.options.common import RepeatedText
from tilework.cli.options.mining import normalize_item_labels

if TYPE_CHECKING:
    from tilework.api.tile_tables import TileDefinition
    from tilework.core.transactions import Transactions


def _build_policy_option(help_text: str, metavar: str | None = None) -> Any:
    return Option(help=help_text, metavar=metavar, rich_help_panel="Constraints")


@dataclass(frozen=True)
class PolicyOptions:
    max_tiles_per_row: Annotated[
        int | None, _build_policy_option("The most tiles that a row is in.")
    ] = None
    max_items: Annotated[int | None, _build_policy_option("The most items in a tile.")] = None
    protected_items: Annotated[
        RepeatedText,
        _build_policy_option("No row gains these: a,b or a file. Repeatable.", "ITEMS"),
    ] = None
    conflicts: Annotated[
        RepeatedText,
        _build_policy_option(
            "No tile has all of these, and no row gains them all: a,b or a file with a set on each "
            "line. Repeatable.",
            "ITEMS",
        ),
    ] = None
    common_support: Annotated[
        float | None, _build_policy_option("Items in this fraction of the rows form one tile.")
    ] = None
    fixed_tiles: Annotated[
        RepeatedText,
        _build_policy_option(
            "A tile that stays as it is: a,b or a file, such as a saved summary. Repeatable.",
            "ITEMS",
        ),
    ] = None
    previous: Annotated[
        Path | None,
        _build_policy_option(
            "A saved summary, whose tiles and names change as little as the data allows.", "SUMMARY"
        ),
    ] = None

    def get_set_options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def load_arguments(self, data: "Transactions") -> dict[str, Any]:
        """The arguments of the library, with the files read."""
        arguments = self.get_set_options()
        for name in arguments.keys() & {"protected_items", "conflicts", "fixed_tiles"}:
            groups = [group for text in arguments[name] for group in _parse_groups(text, data)]
            arguments[name] = {
                "protected_items": [item for group in groups for item in group.items],
                "conflicts": [list(group.items) for group in groups],
                "fixed_tiles": groups,
            }[name]
        return arguments


def _parse_groups(text: str, data: "Transactions") -> list["TileDefinition"]:
    """One item's label, or else a file, or else labels with commas, quoted as in CSV."""
    from tilework.api.policy_files import read_definitions
    from tilework.api.tile_tables import TileDefinition
    from tilework.io.readers.splitting import parse_lines

    if normalize_item_labels([text])[0] in data.item_index:
        return [TileDefinition(normalize_item_labels([text]))]
    if isfile(text):  # noqa: PTH113 (`Path.is_file` raises on a long text.)
        return read_definitions(text, data)
    return [
        TileDefinition(normalize_item_labels(cells)) for cells in parse_lines([text], ",", text)
    ]

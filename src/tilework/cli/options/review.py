"""The options that name a summary's tiles, explain them and rank its exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tilework as tw
from tilework.cli.options.common import RepeatedText
from tilework.cli.options.output import reject_input_overwrite
from tilework.core.errors import InputError, Parameter
from tilework.io.disk import as_path


def _build_review_option(help_text: str, *flags: str, metavar: str | None = None) -> Any:
    return Option(*flags, help=help_text, metavar=metavar, rich_help_panel="Review")


@dataclass(frozen=True)
class ReviewOptions:
    attributes: Annotated[
        Path | None,
        _build_review_option(
            "A table with a record for each row. It explains and names the tiles.", metavar="FILE"
        ),
    ] = None
    rename: Annotated[
        RepeatedText,
        _build_review_option(
            "By its number or its name: 3=Clerk. Repeatable.", metavar="TILE=NAME"
        ),
    ] = None
    outliers: Annotated[
        bool, _build_review_option("Also print the least expected exceptions.", "--outliers")
    ] = False
    hierarchy: Annotated[
        bool, _build_review_option("Also print which tiles contain others.", "--hierarchy")
    ] = False

    def validate_options(self, outputs: Sequence[Path], *sources: Path | None) -> None:
        """Before the work that an error would lose. No output may replace one of `sources`."""
        for text in self.rename or []:
            _parse_rename(text, [])
        for source in filter(None, [self.attributes, *sources]):
            for output in outputs:
                reject_input_overwrite(output, as_path(source))

    @cached_property
    def _attribute_table(self) -> Any:
        from tilework.io.plain_table import load_plain_table

        return load_plain_table(self.attributes, "attributes")

    def validate_attributes(self, data: "tw.Transactions") -> None:
        """Before a search."""
        if self.attributes:
            from tilework.analysis.attributes.table import read_records

            read_records(self._attribute_table, data)

    def annotate_summary(self, summary: "tw.Summary") -> "tw.Summary":
        summary = summary.with_attributes(self._attribute_table) if self.attributes else summary
        if not self.rename:
            return summary
        return summary.rename_tiles(dict(_parse_rename(x, summary.tile_names) for x in self.rename))

    def print_reviews(self, summary: "tw.Summary", limit: int) -> None:
        if self.outliers:
            print(f"\n{summary.find_outliers().describe(limit)}")
            print(f"\n{summary.find_outliers(kind='lacking').describe(limit)}")
        if self.hierarchy:
            print(f"\n{summary.get_hierarchy().describe(limit)}")


def _parse_rename(text: str, tile_names: Sequence[str]) -> tuple[int | str, str]:
    """A current name may contain "=" too, so the longest that fits is taken."""
    tile, _, name = text.partition("=")
    if not (tile.strip() and name.strip()):
        raise InputError(
            Parameter("rename", text),
            f" takes a tile and its new name, as in 3=Clerk, not {text!r}",
        )
    tile = max((old for old in tile_names if text.startswith(f"{old}=")), key=len, default=tile)
    is_number = tile.strip().isdecimal() and tile not in tile_names
    return int(tile) if is_number else tile, text[len(tile) + 1 :]

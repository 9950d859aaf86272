"""The options that print a summary and save it."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

import tilework as tw
from tilework.cli.console import print_message
from tilework.cli.flags import rename_parameters
from tilework.cli.options.common import Limit
from tilework.cli.options.output import build_output_option, resolve_output_path
from tilework.io.disk import as_path

if TYPE_CHECKING:
    from tilework.api.table_result import TableResult

TableOutputs = Annotated[
    list[Path] | None,
    build_output_option(
        "Write its tables: as sheets (.xlsx), or as a file each (.csv, .parquet). Repeatable."
    ),
]
SummaryOutputs = Annotated[
    list[Path] | None,
    build_output_option(
        "Save it (.json), or write its tables: as sheets (.xlsx), or as a file each (.csv, "
        ".parquet), such as NAME.row_tile.csv and NAME.tile_item.csv, with NAME.missed.csv "
        "and NAME.extra.csv unless those are empty. Repeatable."
    ),
]


@dataclass(frozen=True)
class PrintOptions:
    """The options of `Summary.describe`. They are validated on construction, before any work."""

    limit: Limit = 10
    sort: Annotated[
        str, Option(help="Print the patterns by: added (the summary's order) or surprise.")
    ] = "added"
    min_surprise: Annotated[
        float | None, Option(help="Print only those this far above chance.")
    ] = None

    def __post_init__(self) -> None:
        from tilework.presentation.text.summary import PatternSelection

        with rename_parameters(by="sort"):
            PatternSelection.from_options(self.limit, self.sort, self.min_surprise)

    def print_summary(self, summary: "tw.Summary") -> None:
        print(summary.describe(self.limit, cast(Any, self.sort), self.min_surprise))


def validate_summary_outputs(outputs: list[Path] | None, source: Path) -> list[Path]:
    """Return the distinct paths in writing order: .json first, as a table may exceed a limit."""
    if not outputs:
        return []
    from tilework.io.writers.named_tables import is_workbook
    from tilework.tiling.serialization.export import SUMMARY_SUFFIXES, list_summary_files

    paths = [resolve_output_path(path, SUMMARY_SUFFIXES, source) or path for path in outputs]
    for path in paths:
        for file in list_summary_files(path):
            resolve_output_path(file, SUMMARY_SUFFIXES, source)
    return sorted(
        dict.fromkeys(paths), key=lambda path: (is_workbook(path), path.suffix.lower() != ".json")
    )


def validate_table_outputs(
    outputs: list[Path] | None, table_names: Collection[str], *sources: Path | None
) -> list[Path]:
    """Return the distinct paths. No file that they stand for may be one of `sources`."""
    from tilework.io.writers.named_tables import NAMED_TABLE_SUFFIXES, list_table_files

    paths = list(dict.fromkeys(map(as_path, outputs or [])))
    for path, source in product(paths, filter(None, sources)):
        for file in list_table_files(path, table_names):
            resolve_output_path(file, NAMED_TABLE_SUFFIXES, source)
    return paths


def save_result(result: "tw.Summary | tw.Assignment | TableResult[Any]", paths: list[Path]) -> None:
    for path in paths:
        print_message(f"Wrote {' and '.join(map(str, result.save(path)))}.")


def output_table(result: "tw.Assignment | TableResult[Any]", paths: list[Path], limit: int) -> None:
    save_result(result, paths)
    print(result.describe(limit))

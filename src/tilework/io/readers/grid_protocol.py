"""What delimited text and sheets have in common."""

from itertools import chain
from typing import Protocol

from tilework.core.errors import InputError, Suggestion, logger
from tilework.core.text import format_label_list
from tilework.io.columns import Cells, Records
from tilework.io.inference.sample import Sample, describe_records


class Grid(Protocol):
    """Records of text cells. `skip_count` counts records of the sample.

    Attributes:
        source: The input's name in messages.
        separator: The character between cells. Empty for a sheet.
        sample: The first records that are not blank.
        isolated_title: The first record's text, if it is one cell above a blank record.
    """

    source: str
    separator: str
    sample: Sample
    isolated_title: str | None

    def load_records(self, skip_count: int, keep_blank: bool = False) -> Records:
        """All records that are not blank and, with `keep_blank`, those of only empty cells."""

    def load_regular_columns(self, skip_count: int, indices: list[int]) -> list[Cells] | None:
        """Only these columns, or `None` if there is no faster way to them than `load_records`.

        Records are then as long as the sample's usual record, and may be blank.
        """


def report_titles(grid: Grid, title_count: int) -> None:
    if title_count:
        cells = list(filter(None, chain.from_iterable(grid.sample[:title_count])))
        logger.warning(f"Skipped the top of {grid.source}: {format_label_list(cells)}")


def build_header_error(grid: Grid, title_count: int) -> InputError:
    return InputError(
        f"the first record of {grid.source} may or may not name the columns: "
        f"{describe_records(grid.sample[title_count:])}; pass ",
        Suggestion("header", True),
        " or ",
        Suggestion("header", False),
    )

"""What a format's scanner reports about a sheet, and the limits on the sheet's bounding box."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from tilework.core.errors import InputError
from tilework.core.text import escape_unprintable

# Calamine allocates 32 bytes for each cell of the bounding box, filled or not.
MAX_UNCHECKED_CELLS = 10_000_000
MAX_CELLS = 100_000_000
# Largest ratio of the bounding box to the product of the nonempty row and column counts.
MAX_PADDING_RATIO = 4

Position = tuple[int, int]  # Row index and column index, from 0.
CellRange = tuple[Position, Position]  # Both corners are inclusive.


class InvalidValue(NamedTuple):
    """A cell that has no usable value. `cause` completes "cell B3 contains"."""

    text: str
    cause: str


@dataclass
class SheetScan:
    """The properties of a sheet that are read from the file directly."""

    is_empty: bool = True
    # One filled cell for each nonempty row and column. Omitted if the box is known to be small.
    column_by_row: dict[int, int] = field(default_factory=dict)
    row_by_column: dict[int, int] = field(default_factory=dict)
    uncalculated_formulas: dict[Position, InvalidValue] = field(default_factory=dict)
    merged_ranges: list[CellRange] | None = None  # None: calamine reads them.
    # Lazy, because only a sheet in which calamine reports times of day needs it.
    find_negative_dates: Callable[[], dict[Position, object]] = dict

    def add_cell(self, row: int, column: int) -> None:
        self.is_empty = False
        self.column_by_row[row] = column
        self.row_by_column[column] = row

    def validate_extent(self, sheet_name: str, source: str) -> None:
        """Raise `InputError` if the bounding box is too large to allocate."""
        if not self.column_by_row:
            return
        rows, columns = sorted(self.column_by_row), sorted(self.row_by_column)
        height, width = rows[-1] - rows[0] + 1, columns[-1] - columns[0] + 1
        subject = f"the sheet {escape_unprintable(sheet_name)} of {source}"
        size = f"{height:,} × {width:,} cells"
        if height * width > max(MAX_UNCHECKED_CELLS, MAX_PADDING_RATIO * len(rows) * len(columns)):
            if height / len(rows) >= width / len(columns):
                row = _find_outlier(rows)
                column = self.column_by_row[row]
            else:
                column = _find_outlier(columns)
                row = self.row_by_column[column]
            raise InputError(
                f"in {subject}, cell {format_position(row, column)} is far from the other cells "
                f"and extends the sheet to {size}; delete it, or move it next to the data"
            )
        if height * width > MAX_CELLS:
            raise InputError(
                f"{subject} spans {size}, and the limit is {MAX_CELLS:,}; save it as CSV"
            )


def _find_outlier(indices: list[int]) -> int:
    """The extreme of the sorted `indices` on the smaller side of their largest gap."""
    gaps = [second - first for first, second in pairwise(indices)]
    count_before_gap = gaps.index(max(gaps)) + 1
    return indices[-1] if 2 * count_before_gap >= len(indices) else indices[0]


def describe_formula(formula: str, is_placeholder: bool = False) -> InvalidValue:
    """The replacement for a formula that has no stored value, or only a writer's placeholder."""
    # LibreOffice keeps a stored 0 unless it is told to recalculate.
    cause = (
        "a formula whose stored 0 is a placeholder; recalculate all formulas"
        if is_placeholder
        else "a formula with no stored value; open"
    )
    return InvalidValue(f"={formula}", f"{cause} and save the workbook in a spreadsheet program")


def format_column(column: int) -> str:
    """The letters of a column index.

    >>> format_column(0), format_column(26), format_column(16_383)
    ('A', 'AA', 'XFD')
    """
    quotient, remainder = divmod(column, 26)
    return (format_column(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def format_position(row: int, column: int) -> str:
    return f"{format_column(column)}{row + 1}"

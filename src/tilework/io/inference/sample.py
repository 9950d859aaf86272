"""The first records of a file or a sheet, from which its structure is inferred."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TypeAlias

from tilework.core.text import format_label_list

Record: TypeAlias = list[str]  # Normalized cells, with "" for an empty one. Not all are empty.
Sample: TypeAlias = list[Record]

MIN_EVIDENCE_RECORD_COUNT = 20  # With fewer records, values are often unique by chance.
_MAX_RECORD_COUNT, _MIN_RECORD_COUNT, _MAX_CELL_COUNT = 300, 30, 3000
_PREVIEW_RECORD_COUNT, _PREVIEW_WIDTH = 3, 50


def is_sample_complete(record_count: int, cell_count: int) -> bool:
    has_enough_cells = cell_count >= _MAX_CELL_COUNT and record_count >= _MIN_RECORD_COUNT
    return has_enough_cells or record_count >= _MAX_RECORD_COUNT


def get_filled_width(record: Record) -> int:
    """The number of cells, without the empty ones at the end."""
    width = len(record)
    while width and not record[width - 1]:
        width -= 1
    return width


def format_record(record: Sequence[Any]) -> str:
    cells = ["" if value is None else value for value in record]
    return f"[{format_label_list(cells, _PREVIEW_WIDTH)}]"


def describe_records(records: Iterable[Sequence[Any]]) -> str:
    """The first records on one line, for an error message."""
    previews = map(format_record, islice(records, _PREVIEW_RECORD_COUNT))
    return f"its first records are {' '.join(previews)}"

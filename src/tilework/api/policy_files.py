"""Read sets of items and their names from a file, for constraints and `Summary.from_tables`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tilework.api.itemset_files import read_itemsets
from tilework.api.tile_tables import (
    ITEM_HEADING,
    NAME_COLUMNS,
    TileDefinition,
    create_label_matcher,
    find_item_columns,
    list_tile_definitions,
    parse_definitions,
)
from tilework.api.workbook_edits import merge_edits
from tilework.core.errors import InputError
from tilework.core.text import format_label
from tilework.core.transactions import Transactions, iter_label_tuples
from tilework.core.types import FilePath
from tilework.io.conversion import as_transactions
from tilework.io.disk import as_path, get_source_name, read_content
from tilework.io.options import ReadOptions
from tilework.io.plain_table import PlainTable, load_plain_table
from tilework.io.reading import parse_content
from tilework.tiling.serialization.container import is_summary_content
from tilework.tiling.serialization.json_file import load_json

_KEY_COLUMNS = "tile", *NAME_COLUMNS


def read_definitions(
    path: FilePath, data: Transactions, row_sheet: PlainTable | None = None
) -> list[TileDefinition]:
    """The tiles of a saved summary, the groups of a table of names and items, or a set per line.

    `row_sheet` is a workbook's sheet row_tile, if the caller has already loaded it.
    """
    path = as_path(path)
    if is_summary_content(read_content(path)):
        definitions = list_tile_definitions(load_json(path))
    elif table := load_sheet(path, "tile_item"):
        row_sheet = row_sheet or load_sheet(path, "row_tile")
        return merge_edits(table, load_sheet(path, "tiles"), row_sheet, data)
    elif table := _load_item_table(path, data):
        definitions = list(parse_definitions(table, data).values())
    else:
        definitions = _read_groups(path, data)
    if not definitions:
        raise InputError(f"{path} lists no item")
    match_label = create_label_matcher(data)
    return [each._replace(items=list(map(match_label, each.items))) for each in definitions]


def load_sheet(path: FilePath, sheet: str) -> PlainTable | None:
    """`None` unless the file is a workbook that has this sheet."""
    from tilework.io.readers.files import is_workbook_content

    try:
        is_workbook = is_workbook_content(read_content(as_path(path)))
        return load_plain_table(path, sheet, sheet) if is_workbook else None
    except InputError as error:
        if error.parameter != "sheet":
            raise
        return None


def _load_item_table(path: Path, data: Transactions) -> PlainTable | None:
    """A table whose header names both the tiles and their items. The file may be no table."""
    with suppress(InputError):
        table = load_plain_table(path, "path", reports_titles=False)
        if table.find_column(*_KEY_COLUMNS) and find_item_columns(table, data):
            return table
    return None


def _read_groups(path: Path, data: Transactions) -> list[TileDefinition]:
    labels = set(map(format_label, data.item_labels))
    table = _read_table(path, data) or read_itemsets(path, labels)
    is_named = not isinstance(table.row_labels, range)
    itemsets = iter_label_tuples(table.matrix, table.item_labels)
    groups = [
        TileDefinition(items, name, None)
        if is_named and not name.isdecimal()
        else TileDefinition(items, None, name)
        for items, name in zip(itemsets, map(format_label, table.row_labels), strict=True)
        if items
    ]
    # Only these words are taken for a header, since any other could be a misspelt item.
    if groups and all(x not in labels and ITEM_HEADING.fullmatch(str(x)) for x in groups[0].items):
        del groups[0]
    return groups


def _read_table(path: Path, data: Transactions) -> Transactions | None:
    """A table with one of `_KEY_COLUMNS`, or with just the columns that make up a tuple label."""
    content, source = read_content(path), get_source_name(path)

    def try_reading(**options: Any) -> Transactions | None:
        with suppress(InputError):
            return parse_content(content, source, ReadOptions.from_arguments(**options))
        return None

    label = data.item_labels[0] if data.item_labels else None
    width = len(label) if isinstance(label, tuple) else 1
    for name in _KEY_COLUMNS:
        matrix = try_reading(row=name, layout="matrix", header=True)
        if matrix and all(label in data.item_index for label in matrix.item_labels):
            return matrix
        if try_reading(row=name, item=width + 1):  # There is more than one item on a line.
            return try_reading(row=name, layout="baskets", header=True)
        if table := try_reading(row=name, item=list(range(1, width + 1)) if width > 1 else 1):
            return table
    columns = data.reading.options.get("item")
    table = (
        try_reading(row=columns, layout="baskets", header=True) if width > 1 and columns else None
    )
    if table and not table.n_ones:  # Each record is one item.
        return as_transactions([[item] for item in table.row_labels], layout="baskets")
    return None

"""A tiling from tiles that already exist: the work of `Summary.from_tables`."""

import os
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from tilework.api.policy_files import load_sheet, read_definitions
from tilework.api.policy_options import list_definitions
from tilework.api.tile_tables import (
    TileDefinition,
    TileReference,
    collect_names,
    list_labels,
    list_references,
)
from tilework.core.arrays import Array, build_bool_matrix
from tilework.core.coordinates import build_from_coordinates
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.structures.ragged_array import RaggedArray
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Transactions
from tilework.io.formulas import unescape_formula
from tilework.io.labels import fold_name, format_value
from tilework.io.options import to_tuple
from tilework.io.plain_table import PlainTable, load_plain_table
from tilework.mining.constraints import resolve_columns
from tilework.tiling.assignment.given_rows import cover_with_itemsets
from tilework.tiling.model.measured_tiling import MeasuredTiling
from tilework.tiling.model.policy import NO_POLICY, pack_itemsets
from tilework.tiling.model.tile_names import TileNames
from tilework.tiling.model.tiles import Tiles


def build_given_tiling(
    data: Transactions, tile_item: Any, row_tile: Any, max_false_positives: object, threads: int
) -> MeasuredTiling:
    if isinstance(tile_item, str | os.PathLike):
        sheet = load_sheet(tile_item, "row_tile")
        definitions = read_definitions(tile_item, data, sheet)
    else:
        sheet, definitions = None, list_definitions(tile_item, data, "tile_item")
    data = _add_absent_items(data, definitions)
    itemsets = [
        tuple(sorted(resolve_columns("tile_item", list(each.items), data))) for each in definitions
    ]
    for each in (each for each in definitions if not each.items):
        raise InputError(Parameter("tile_item"), f" has no item for the tile {each.name!r}")
    items = pack_itemsets(itemsets)
    if row_tile is not None:
        rows = _parse_rows(_load_row_table(row_tile), definitions, data, is_export=False)
    elif sheet:
        rows = _parse_rows(sheet, definitions, data, is_export=True)
    else:
        capacities = NO_POLICY.get_capacities(len(data))
        cover = cover_with_itemsets(
            data, items, max_false_positives, NO_POLICY, capacities, threads
        )
        rows = cover.tiles.transpose(len(definitions))
    tiling = MeasuredTiling(data, Tiles(rows, items), {"method": "tables"}, threads=threads)
    names = [each.name for each in definitions]
    return tiling.with_names(TileNames.from_given(names, tiling.names.texts))


def _add_absent_items(data: Transactions, definitions: list[TileDefinition]) -> Transactions:
    """A tile may have an item that no row has. If most are such, the labels are refused later."""
    items = dict.fromkeys(item for each in definitions for item in each.items)
    absent = [item for item in items if item not in data.item_index]
    if not 0 < 2 * len(absent) < len(items):
        return data
    logger.warning(
        f"No row has these items of tiles, so they are false positives: {format_label_list(absent)}"
    )
    matrix, unknown = (
        build_bool_matrix(cells.indptr, cells.indices, data.shape[1] + len(absent))
        for cells in (data.matrix, data.unknown_matrix)
    )
    labels, codes = [*data.item_labels, *absent], [*data.item_codes, *absent]
    return Transactions(matrix, data.row_labels, labels, data.reading, codes).with_unknown(unknown)


def _load_row_table(source: Any) -> PlainTable:
    """A mapping has the tiles of each row."""
    if isinstance(source, Mapping):
        pairs = [
            (row, tile) for row, tiles in source.items() for tile in to_tuple("row_tile", tiles)
        ]
        source = {"row_name": [row for row, _ in pairs], "tile": [tile for _, tile in pairs]}
    sheet = load_sheet(source, "row_tile") if isinstance(source, str | os.PathLike) else None
    return sheet or load_plain_table(source, "row_tile")


def _parse_rows(
    table: PlainTable, definitions: list[TileDefinition], data: Transactions, is_export: bool
) -> RaggedArray:
    """Each tile's rows. In an export, a tile whose items were all deleted is gone."""
    if len(table.columns) < 2:
        raise InputError(f"{table.describe_columns()}; it needs one for rows and one for tiles")
    references, other_names = list_references(table, list(table.columns)[-1])
    indices = _match_references(set(references), definitions, table.source)
    tiles = np.array([indices[reference] for reference in references], np.int64)
    rows, labels = _match_rows(table, other_names, data)
    if unknown := sorted(
        {name or number or "" for (number, name), t in indices.items() if t < 0} - {""}
    ):
        text = f" lacks these tiles of {table.source}: {format_label_list(unknown)}"
        if not is_export:
            raise InputError(Parameter("tile_item"), text)
        logger.warning(f"Skipped some rows, since the sheet tile_item{text}")
    if len(rows) and (rows < 0).all():
        raise InputError(
            f"{table.source} names no row of the data: it has {format_label_list(labels)}"
        )
    if absent := list(
        dict.fromkeys(labels[index] for index in np.flatnonzero((rows < 0) & (tiles >= 0)))
    ):
        count = format_count(len(absent), "row")
        logger.warning(
            f"Skipped {count} of {table.source} that the data lacks: {format_label_list(absent)}"
        )
    is_kept = (rows >= 0) & (tiles >= 0)
    shape = len(definitions), len(data)
    return RaggedArray.from_matrix(build_from_coordinates(tiles[is_kept], rows[is_kept], shape))


def _match_references(
    references: set[TileReference], definitions: list[TileDefinition], source: str
) -> dict[TileReference, int]:
    """Each one's tile, or -1. The number decides, since a name may have been edited elsewhere."""
    collect_names(sorted(references, key=str), source)
    by_name = {fold_name(each.name): tile for tile, each in enumerate(definitions) if each.name}
    by_number = {each.number: tile for tile, each in enumerate(definitions) if each.number}
    old_names = {fold_name(name): by_number[n] for n, name in references if name and n in by_number}

    def find_tile(reference: TileReference) -> int:
        number, name = reference
        if number and by_number:
            return by_number.get(number, -1)
        return (old_names | by_name).get(fold_name(name or number), -1)

    return {reference: find_tile(reference) for reference in references}


def _match_rows(
    table: PlainTable, names: list[str], data: Transactions
) -> tuple[Array, list[Hashable]]:
    """Each record's row or -1, and its label. The column `row` tells rows of one name apart."""
    choices = ["row_name"], to_tuple("row", data.reading.options.get("row")), names[:1]
    matches = ([table.find_column(name) for name in choice] for choice in choices if choice)
    key_names = next((list(filter(None, each)) for each in matches if all(each)), None)
    if key_names is None:
        raise InputError(f"{table.describe_columns()}; name the column of rows row_name")
    labels, indices = list_labels(table, key_names), defaultdict(list)
    for index, label in enumerate(data.row_labels):
        indices[format_value(label).strip()].append(index)
    positions = table.columns["row"].to_list() if "row" in table.columns else [None] * len(labels)

    def find_row(label: Hashable, position: Hashable) -> int:
        text = format_value(label).strip()
        rows = indices.get(text) or indices.get(unescape_formula(text)) or [-1]
        if (
            len(rows) > 1
            and (rows := [row for row in rows if str(row) == format_value(position)]) == []
        ):
            raise InputError(
                f"several rows are named {label!r}; give {table.source} a column row with indices"
            )
        return rows[0]

    return np.array(list(map(find_row, labels, positions)), np.int64), labels

"""Read an exported workbook's tiles back. Its checksums tell which of its sheets was edited."""

import csv
from collections.abc import Hashable, Sequence

from tilework.api.tile_tables import (
    TileDefinition,
    collect_names,
    create_label_matcher,
    list_references,
    parse_definitions,
)
from tilework.core.errors import InputError, logger
from tilework.core.text import format_label_list
from tilework.core.transactions import Transactions
from tilework.io.plain_table import PlainTable
from tilework.tiling.serialization.tile_checksum import TileChecksum, is_abbreviated


def merge_edits(
    tile_item: PlainTable, tiles: PlainTable | None, row_tile: PlainTable | None, data: Transactions
) -> list[TileDefinition]:
    """The definitions of the sheet tile_item, with the edits of the other two sheets."""
    references = list_references(tiles, "")[0] if tiles else []
    definitions = parse_definitions(tile_item, data, references)
    if not tiles:
        return list(definitions.values())
    row_names = collect_names(list_references(row_tile, "")[0], tiles.source) if row_tile else {}
    if unlisted := (definitions.keys() & row_names.keys()) - {each.key for each in references}:
        names = format_label_list(sorted(row_names[key] for key in unlisted))
        logger.warning(f"Kept these, which the sheet tiles lacks but tile_item has: {names}")
    texts, checksums = (
        tiles.columns[name].to_list() if name in tiles.columns else [None] * len(references)
        for name in ("items", "checksum")
    )
    match_label = create_label_matcher(data)
    for (number, name), key, text, checksum in zip(
        references,
        (each.key for each in references),
        texts,
        map(TileChecksum.parse, checksums),
        strict=True,
    ):
        items, old_name, _ = definitions.get(key, TileDefinition([]))
        subject = f"{tiles.source} has, for the tile {name or number!r},"
        if "items" in tiles.columns and (
            labels := _parse_item_edit(items, text, checksum, subject)
        ):
            items = list(map(match_label, labels))
        if key and items:
            name = _choose_name([name, old_name, row_names.get(key)], checksum, subject)
            definitions[key] = TileDefinition(items, name, number)
    return list(definitions.values())


def _parse_item_edit(
    items: Sequence[Hashable], text: str | None, checksum: TileChecksum | None, subject: str
) -> list[str]:
    """The labels in the cell `text`, if that was edited and the tile's records `items` were not."""
    labels = [label for label in next(csv.reader([text or ""], skipinitialspace=True)) if label]
    records, cell = (TileChecksum.compute("", each, text or "") for each in (items, labels))
    is_edited = checksum is None or checksum.cell != cell.cell
    if not is_edited or records.items == cell.items or (checksum is None and is_abbreviated(items)):
        return []
    if (checksum.items != records.items) if checksum else items:
        raise InputError(
            f"{subject} other items in the sheet tiles than in tile_item; edit only one of the two"
        )
    if not labels or is_abbreviated(items):
        raise InputError(
            f"{subject} an edit in the sheet tiles that only its lines in tile_item can make"
        )
    return labels


def _choose_name(
    names: list[str | None], checksum: TileChecksum | None, subject: str
) -> str | None:
    """The edited one, if there is one."""
    distinct = list(dict.fromkeys(filter(None, names)))
    edited = [
        x for x in distinct if not checksum or TileChecksum.compute(x, [], "").name != checksum.name
    ]
    if len(edited) > 1:
        raise InputError(f"{subject} several names: {format_label_list(edited, 200)}; keep one")
    return next(iter(edited or distinct), None)

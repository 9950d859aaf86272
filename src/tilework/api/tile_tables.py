"""Tiles from tables: an export that may have been edited, or the user's own definitions."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tilework.core.errors import InputError
from tilework.core.transactions import Transactions, iter_label_tuples
from tilework.io.columns import combine_row_labels
from tilework.io.formulas import unescape_formula
from tilework.io.labels import fold_name, format_value, normalize_text_label
from tilework.io.options import to_tuple
from tilework.io.plain_table import PlainTable
from tilework.tiling.model.measured_tiling import MeasuredTiling

NAME_COLUMNS = "tile_name", "role", "role_name", "role name", "conflict", "name"
ITEM_HEADING = re.compile(r"(item|permission|entitlement|product|gene)s?([ _]?[a-z0-9])?", re.I)


class TileDefinition(NamedTuple):
    items: Sequence[Hashable]
    name: str | None = None
    number: str | None = None  # By which other tables refer to it.


class TileReference(NamedTuple):
    """What one record has in the columns `tile` and `tile_name`. At least one is set."""

    number: str | None
    name: str | None

    @property
    def key(self) -> str:
        return self.number or fold_name(self.name)


def list_tile_definitions(tiling: MeasuredTiling) -> list[TileDefinition]:
    itemsets = iter_label_tuples(tiling.item_matrix, tiling.data.item_labels)
    return [
        TileDefinition(list(items), name, str(tile))
        for tile, (items, name) in enumerate(zip(itemsets, tiling.names.texts, strict=True))
    ]


def create_label_matcher(data: Transactions) -> Callable[[Hashable], Hashable]:
    """A file has no label types, so a value that is no item is matched with one by its text."""
    labels = {normalize_text_label(format_value(label)): label for label in data.item_labels}

    @cache
    def match_label(value: Hashable) -> Hashable:
        text = normalize_text_label(format_value(value))
        fallback = labels.get(unescape_formula(text or ""), value)
        return value if value in data.item_index else labels.get(text, fallback)

    return match_label


def list_references(
    table: PlainTable, default_column: str
) -> tuple[list[TileReference], list[str]]:
    """Each record's tile, and the other columns. A column `tile` with words in it has names."""
    number_column, name_column = table.find_column("tile"), table.find_column(*NAME_COLUMNS)
    if number_column and not name_column:
        values = table.columns[number_column].get_distinct_values()
        if not all(format_value(value).isdecimal() for value in values):
            number_column, name_column = None, number_column
    keys = number_column, name_column or (None if number_column else default_column)

    def parse_cell(value: Hashable) -> str | None:
        return normalize_text_label(unescape_formula(format_value(value)))

    columns = (
        table.columns[key].map_labels(parse_cell).to_list() if key else [None] * table.record_count
        for key in keys
    )
    return list(map(TileReference, *columns)), [key for key in table.columns if key not in keys]


def list_labels(table: PlainTable, names: Sequence[str]) -> list[Hashable]:
    """The values of one column, or tuples from several. `None` if the cells are empty."""
    columns = [table.columns[name] for name in names]
    labels = combine_row_labels(columns, is_text=True)
    return [None if label in ("", ("",) * len(names)) else label for label in labels]


def find_item_columns(table: PlainTable, data: Transactions) -> list[str]:
    """`item`, or the columns that the data was read from, or the only one with such a heading."""
    for requested in ["item"], to_tuple("item", data.reading.options.get("item")):
        if requested and all(matches := list(map(table.find_column, requested))):
            return list(filter(None, matches))
    headings = list(filter(ITEM_HEADING.fullmatch, table.columns))
    return headings if len(headings) == 1 == _get_label_width(data) else []


def parse_definitions(
    table: PlainTable, data: Transactions, others: Sequence[TileReference] = ()
) -> dict[str, TileDefinition]:
    """From a record for each tile and item, by key. A name may refer to one of `others` too."""
    references, other_names = list_references(table, next(iter(table.columns), ""))
    item_names = find_item_columns(table, data) or other_names
    if len(item_names) not in (1, _get_label_width(data)):
        raise InputError(f"{table.describe_columns()}; name two of them tile and item")
    names = collect_names(references, table.source)
    numbers = {
        fold_name(name): number for number, name in [*references, *others] if number and name
    }
    itemsets: dict[str, list[Hashable]] = {}
    match_label = create_label_matcher(data)
    for reference, item in zip(references, list_labels(table, item_names), strict=True):
        if item is not None and not reference.key:
            raise InputError(f"{table.source} lists the item {item!r} with no tile")
        if item is not None:
            key = reference.number or numbers.get(reference.key, reference.key)
            itemsets.setdefault(key, []).append(match_label(item))
    known_numbers = {reference.number for reference in [*references, *others]}
    definitions = {
        key: TileDefinition(items, names.get(key), key if key in known_numbers else None)
        for key, items in itemsets.items()
    }
    return dict(sorted(definitions.items(), key=lambda pair: _get_sort_key(pair[1])))


def collect_names(references: Iterable[TileReference], source: str) -> dict[str, str]:
    """Each tile's name, by key. All records with its number must agree."""
    names: dict[str, str] = {}
    for reference in dict.fromkeys(references):
        number, name = reference
        if name and names.setdefault(reference.key, name) != name and number:
            raise InputError(
                f"{source} has several names for tile {number}: {names[number]}, {name}; "
                "correct one, or clear its number"
            )
    return names


def _get_label_width(data: Transactions) -> int:
    return max((len(x) for x in data.item_labels[:1] if isinstance(x, tuple)), default=1)


def _get_sort_key(definition: TileDefinition) -> float:
    """Numbered tiles keep their order, however the sheet was sorted."""
    return int(number) if (number := definition.number or "").isdecimal() else float("inf")

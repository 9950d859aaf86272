"""Column names that people and programs commonly write."""

import re
from collections.abc import Hashable

_ITEM_NOUNS = "item|product|article|sku|gene|permission|perm|right|entitlement|privilege|role|tag"
_ROW_NOUNS = (
    "user|login|account|employee|member|customer|patient|sample|invoice|order|transaction|basket"
    "|row|source|target|name|id|tid|index"
)
_COLUMN_NAME = re.compile(
    rf"({_ITEM_NOUNS}|{_ROW_NOUNS})s?[\W_]*(id|no|nr|number|name|code|list)?|.*[ _]id",
    re.IGNORECASE,
)
_ITEM_COLUMN_NAME = re.compile(rf"({_ITEM_NOUNS}|basket)(s|\(s\))?[\W_]*(list)?", re.IGNORECASE)
_NUMBERED_NAME = re.compile(
    r"(item|product|article|basket|transaction|col|v)[\W_]*(s|umn|id)?[\W_]*\d*",
    re.IGNORECASE,
)
# What pandas, Arrow and readr call an index column that has no name.
_INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.\d+", re.IGNORECASE)


def is_column_name(name: Hashable) -> bool:
    """Whether this is a usual name for a column of rows or of items, such as user_id."""
    return bool(_COLUMN_NAME.fullmatch(str(name)) or _INDEX_NAME.fullmatch(str(name)))


def is_item_column_name(name: Hashable) -> bool:
    """Whether this is a usual name for a column of items, such as "products"."""
    return bool(_ITEM_COLUMN_NAME.fullmatch(str(name)))


def mentions_items(name: str) -> bool:
    """Whether this has a word such as "items", as "items_bought" does."""
    return any(map(is_item_column_name, re.split(r"[\W_]+", name)))


def is_numbered_name(name: Hashable) -> bool:
    """Whether this is a name such as "Item 2" or "V2", which says nothing about its column."""
    return bool(_NUMBERED_NAME.fullmatch(str(name)))


def is_index_name(name: Hashable | None) -> bool:
    """Whether this is blank, or the placeholder for a blank name."""
    return name is None or name == "" or bool(_INDEX_NAME.fullmatch(str(name)))


def is_range(names: list[str], start: int) -> bool:
    """Whether the names are consecutive integers from `start`, as pandas numbers columns."""
    return all(name == str(number) for number, name in enumerate(names, start))

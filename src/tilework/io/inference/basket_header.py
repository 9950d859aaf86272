"""The title and the header above baskets."""

import re
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from tilework.io.columns import Cells
from tilework.io.inference.column_names import (
    is_column_name,
    is_index_name,
    is_item_column_name,
    is_numbered_name,
    is_range,
    mentions_items,
)
from tilework.io.inference.header import HeaderEvidence, get_pattern, get_style, pad_short_header
from tilework.io.inference.sample import Record, Sample, get_filled_width
from tilework.io.options import ReadOptions
from tilework.io.values import is_missing_mark, parse_number

_TITLE = re.compile(r"[^\W\d]\S* .+")
_NUMBER_SUFFIX = re.compile(r"(\D+)(\d+)")
_MIN_BASKET_COUNT = 10


class BasketHeader(NamedTuple):
    """A header above baskets.

    Attributes:
        names: Its cells.
        name_column_count: How many leading columns it sets apart from the items.
        is_numbered: Whether it numbers the item columns, as in "Item 1, Item 2" or "0, 1".
        is_ambiguous: Whether it may also be the first basket.
    """

    names: Record
    name_column_count: int = 0
    is_numbered: bool = False
    is_ambiguous: bool = False


def has_basket_title(sample: Sample, isolated_title: str | None) -> bool:
    """Only several words that occur nowhere else can be told from a basket with one item."""
    if not (isolated_title and _TITLE.fullmatch(isolated_title) and sample[1:]):
        return False
    return (set(sample[0]) - {""}).isdisjoint(chain.from_iterable(sample[1:]))


def find_basket_header(sample: Sample, options: ReadOptions) -> BasketHeader | None:
    """The header, if the records are baskets and the first one names their columns."""
    if options.header is False or len(sample) < 2:
        return None
    body = sample[1:]
    padded_names = pad_short_header(sample[0], body)
    header = _find_numbered_header(padded_names, body) or _find_named_header(sample, options)
    header = header or _find_unlike_header(sample[0], body)
    if options.header:
        return (header or BasketHeader(sample[0]))._replace(is_ambiguous=False)
    return header


def may_be_unknown_header(baskets: Cells) -> bool:
    """Whether the first basket alone consists of words that no other basket contains."""
    if baskets.record_count < _MIN_BASKET_COUNT or 4 * len(baskets.labels) > len(baskets.codes):
        return False
    records = baskets.get_record_indices()
    first_codes = baskets.codes[: records.searchsorted(1)]
    if not len(first_codes) or any(get_pattern(baskets.labels[code]) for code in first_codes):
        return False
    is_shared = np.bincount(baskets.codes) > 1
    if is_shared[first_codes].any():
        return False
    has_shared_item = np.bincount(records[is_shared[baskets.codes]], minlength=records[-1] + 1) > 0
    is_filled = baskets.count_cells_per_record()[: len(has_shared_item)] > 0
    return int(np.count_nonzero(is_filled & ~has_shared_item)) == 1


def _find_numbered_header(names: Record, body: Sample) -> BasketHeader | None:
    """A header whose last cells count up: "0, 1" from pandas, "V1, V2" from R, "Item 1, Item 2"."""
    filled = names[: get_filled_width(names)]
    index_count = len(list(takewhile(is_index_name, filled)))
    if index_count == len(filled):
        return None
    body_cells = set(filter(None, chain.from_iterable(record[index_count:] for record in body)))
    if filled == names and is_range(names[index_count:], 0):
        is_header = _is_pandas_header(names, body, body_cells, index_count)
        header = BasketHeader(names, index_count, True, is_ambiguous=is_header is None)
        return None if is_header is False else header
    last = _NUMBER_SUFFIX.fullmatch(filled[-1])
    if not last or len(last[2]) > 9:
        return None
    stem, last_number = last[1], int(last[2])
    first_number = int(f"{stem}0" not in filled)
    start = len(filled) - (last_number + 1 - first_number)
    is_series = start >= 0 and all(
        name == f"{stem}{number}" for number, name in enumerate(filled[start:], first_number)
    )
    is_item_pattern = get_pattern(filled[-1]) in map(get_pattern, body_cells)
    is_known = is_numbered_name(filled[-1]) and start == index_count  # Not "milk, v1".
    if not is_series or is_item_pattern or not body_cells.isdisjoint(filled):
        return None
    return BasketHeader(names, start, True) if is_known or last_number > first_number else None


def _is_pandas_header(
    names: Record, body: Sample, cells: set[str], index_count: int
) -> bool | None:
    """Whether "0, 1, 2" is a header, or `None` if it may also be a basket of three items."""
    values = [cell for cell in cells if not is_missing_mark(cell)]
    if index_count or all(parse_number(value) is None for value in values):
        return True
    if any(len(record) != len(names) for record in body):  # pandas pads all records.
        return False
    if any(value.endswith(".0") for value in values):  # Padding turns a column into floats.
        return True
    is_padded = any("" in record for record in body)
    if is_padded and (len(names) > 3 or "0" not in cells):
        return True
    recurs = any(cell == name for record in body for cell, name in zip(record, names, strict=True))
    return None if is_padded or (len(names) > 2 and not recurs) else False


def _find_named_header(sample: Sample, options: ReadOptions) -> BasketHeader | None:
    """A header such as "Items" or, if the records are known to be baskets, "TID, Items"."""
    names, body = sample[0][: get_filled_width(sample[0])], sample[1:]
    body_cells = set(filter(None, chain.from_iterable(body)))
    is_above_lists = all(get_pattern(r[get_filled_width(r) - 1]) == "list" for r in body)
    if len(names) == 1 and is_above_lists and get_pattern(names[0]) != "list":
        return BasketHeader(names)
    are_baskets = bool(options.layout or options.row)

    def is_name(cell: str) -> bool:
        is_item_name = is_numbered_name(cell) or is_item_column_name(cell)
        return is_item_name or (are_baskets and is_column_name(cell))

    requested_names = {name.casefold() for name in options.get_header_names()}
    other_names = [name for name in names if name and name.casefold() not in requested_names]
    if not all(map(is_name, other_names)) or not body_cells.isdisjoint(names):
        return None
    if any(is_numbered_name(cell) or is_item_column_name(cell) for cell in body_cells):
        return None
    has_name_columns = is_item_column_name(names[-1]) and not is_item_column_name(names[0])
    if has_name_columns and names[0] and not are_baskets:
        return None
    return BasketHeader(names, len(names) - 1 if has_name_columns else 0)


def _find_unlike_header(names: Record, body: Sample) -> BasketHeader | None:
    """A first record of unknown words that is unlike the others. Only an index makes it certain."""
    body_cells, filled = set(chain.from_iterable(body)) - {""}, list(filter(None, names))
    if len(body) < 2 or not body_cells.isdisjoint(filled) or any(map(get_pattern, filled)):
        return None
    first_cells, padded_names = [record[0] for record in body], pad_short_header(names, body)
    is_index = all(first_cells) and len(set(first_cells)) == len(body)
    is_r_index = padded_names != names and all(map(str.isdecimal, first_cells))
    if is_index and (is_index_name(names[0]) or is_r_index):
        return BasketHeader(padded_names, name_column_count=1)
    body_styles = set(map(get_style, body_cells))
    differs_in_style = len(body) > 2 and body_styles.isdisjoint(map(get_style, filled))
    if len(filled) > 1:
        has_names = HeaderEvidence.collect(names, body).is_conclusive
    else:  # R calls a vector's column "x".
        has_names = mentions_items(filled[0]) or (filled == ["x"] and "," in "".join(body_cells))
    if differs_in_style or has_names:
        name_column_count = len(filled) - 1 if is_item_column_name(filled[-1]) else 0
        return BasketHeader(names, name_column_count, is_ambiguous=True)
    return None

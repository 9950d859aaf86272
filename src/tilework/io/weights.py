"""Read a file of row weights."""

import re
from collections.abc import Hashable
from itertools import dropwhile

from tilework.core.errors import InputError
from tilework.core.text import format_label_list
from tilework.core.types import FilePath
from tilework.io.decoding import decode_text
from tilework.io.disk import as_path, get_source_name, read_content
from tilework.io.readers.splitting import parse_records

_SEPARATORS = "\t;,|"  # The first is the default.
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def read_weights(path: FilePath) -> list[float] | dict[Hashable, float]:
    """The last cell of each record, keyed by row label if other cells precede it.

    Records before the first weight, such as a title and a header, are skipped.
    """
    path = as_path(path)
    source = get_source_name(path)
    text = decode_text(read_content(path), source).strip()
    padded_records = parse_records(text, _find_separator(text), source)
    records = list(filter(None, map(_strip_padding, padded_records)))
    column_count = len(records[-1]) if records else 0

    def is_invalid(record: list[str]) -> bool:
        # pandas writes the header ",0" for a Series without names.
        has_empty_label = column_count > 1 and not any(record[:-1])
        return len(record) != column_count or has_empty_label or not _is_number(record[-1])

    records = list(dropwhile(is_invalid, records))
    requirement = f"{path} must have one number on each line, alone or after the row's label"
    if not records:
        raise InputError(f"{requirement}, and has none")
    for record in filter(is_invalid, records):
        raise InputError(f"{requirement}, not {format_label_list(list(map(repr, record)))}")
    for ambiguous in filter(_DOTTED_THOUSANDS.fullmatch, (record[-1] for record in records)):
        raise InputError(
            f"{path} has the weight {ambiguous}, whose dot may separate thousands or decimals; "
            "write the weights without a dot"
        )
    if column_count == 1:
        return [float(weight) for (weight,) in records]
    weights: dict[Hashable, float] = {}
    for *label_parts, weight in records:
        label = tuple(label_parts) if len(label_parts) > 1 else label_parts[0]
        if label in weights:
            raise InputError(f"{path} repeats the row label {label!r}; give each row one weight")
        weights[label] = float(weight)
    return weights


def _find_separator(text: str) -> str:
    """The last separator of the last record. It adjoins a weight, so it is not part of a label."""
    last_record = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
    return max(_SEPARATORS, key=last_record.rfind)


def _strip_padding(cells: list[str]) -> list[str]:
    """Remove the whitespace around cells, and the trailing empty cells that spreadsheets add."""
    record = [cell.strip() for cell in cells]
    while record and not record[-1]:
        record.pop()
    return record


def _is_number(cell: str) -> bool:
    """Stricter than `parse_number` about commas: "1,000" must not become the weight 1."""
    try:
        float(cell)
    except ValueError:
        return False
    return True

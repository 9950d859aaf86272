"""Python's lists and dicts, from memory or from JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, filterfalse, zip_longest
from typing import Any

from tilework.core.errors import InputError, Suggestion
from tilework.io.assembly import ParsedInput
from tilework.io.columns import Records, Table
from tilework.io.labels import normalize_object_label, normalize_text_label
from tilework.io.layouts import parse_named_baskets, parse_table
from tilework.io.layouts.presence import PresenceRule
from tilework.io.options import ReadOptions
from tilework.io.readers.frames import build_column_table


def parse_container(
    data: Iterable[Any], options: ReadOptions, source: str, is_text: bool
) -> ParsedInput:
    if isinstance(data, Mapping):
        return _parse_mapping(data, options, source, is_text)
    rows = list(data)
    if rows and (options.layout not in (None, "baskets") or isinstance(rows[0], Mapping)):
        return parse_table(_build_record_table(rows, options, source, is_text), options)
    records = _encode_baskets(rows, options, is_text)
    if not (options.layout or options.row) and _is_binary_table(records, options):
        column_count = int(records.lengths[0])
        table = Table(source, range(column_count), lambda _: records, is_text)
        return parse_table(table, replace(options, layout="matrix"))
    return parse_named_baskets(records, options, is_text)


def _parse_mapping(
    data: Mapping[Any, Any], options: ReadOptions, source: str, is_text: bool
) -> ParsedInput:
    """Rows and their baskets or, if the options refer to columns, names and their columns."""
    has_amounts = any(isinstance(value, Mapping) for value in data.values())
    has_rows = options.layout in (None, "baskets") or (has_amounts and options.layout == "matrix")
    if options.row or not has_rows:
        if any(isinstance(x, str | Mapping) or not hasattr(x, "__len__") for x in data.values()):
            raise InputError("with these options, the dict must contain a list for each column")
        table = build_column_table(list(data), list(data.values()), source, is_text)
        return parse_table(table, options)
    baskets, unknown = list(data.values()), None
    if has_amounts:
        baskets, unknown_baskets = _split_by_amount(baskets, options, source)
        options = replace(options, unknown=())
        if unknown_baskets:
            unknown_records = _encode_baskets(unknown_baskets, options, is_text)
            unknown = parse_named_baskets(unknown_records, options, is_text).nonzeros
    records = _encode_baskets(baskets, options, is_text)
    if not options.layout and _is_binary_table(records, options):
        raise InputError(
            "the dict contains lists of 0 and 1; if those are columns, pass ",
            Suggestion("layout", "matrix"),
        )
    row_labels = [normalize_text_label(key) or "" for key in data] if is_text else list(data)
    return parse_named_baskets(records, options, is_text)._replace(
        row_labels=row_labels, unknown=unknown
    )


def _split_by_amount(
    baskets: list[Any], options: ReadOptions, source: str
) -> tuple[list[Any], list[Any] | None]:
    """Each row's items, and its unknown ones. An item's amount is a cell of a sparse matrix."""
    rule, missing = PresenceRule(options), options.get_missing_labels(is_text=False)
    mappings = [basket for basket in baskets if isinstance(basket, Mapping)]
    try:
        amounts = {x: normalize_object_label(x) for mapping in mappings for x in mapping.values()}
    except TypeError:
        raise InputError(f"each item in {source} must map to a number or a truth value") from None
    unknown = {x for x, value in amounts.items() if options.is_unknown(value)}
    values = {value for x, value in amounts.items() if x not in unknown} - missing - {None}
    rule.validate_values(values | {None}, lambda _: source)
    present = {x for x, value in amounts.items() if value in values and rule.is_present(value)}

    def select_items(selected_amounts: set[Any], keeps_lists: bool) -> list[Any]:
        return [
            [item for item, amount in basket.items() if amount in selected_amounts]
            if isinstance(basket, Mapping)
            else (basket if keeps_lists else ())
            for basket in baskets
        ]

    unknown_baskets = select_items(unknown, keeps_lists=False) if unknown else None
    return select_items(present, keeps_lists=True), unknown_baskets


def _build_record_table(
    records: list[Any], options: ReadOptions, source: str, is_text: bool
) -> Table:
    """A table from a list of dicts, of named tuples, or of plain lists."""
    if all(isinstance(record, Mapping) for record in records):
        names = list(dict.fromkeys(chain.from_iterable(records)))
        columns = [[record.get(name) for record in records] for name in names]
        return build_column_table(names, columns, source, is_text)
    if any(isinstance(x, str | bytes | Mapping) or not hasattr(x, "__len__") for x in records):
        raise InputError(
            f"each record of {options.layout or 'a table'} must be a list of its cells"
        )
    transposed = list(zip_longest(*records))
    fields = getattr(records[0], "_fields", range(len(transposed)))
    return build_column_table(fields, transposed, source, is_text)


def _encode_baskets(baskets: list[Any], options: ReadOptions, is_text: bool) -> Records:
    if options.get_basket_split():
        baskets = [[basket] if isinstance(basket, str) else basket for basket in baskets]
    return Records.from_collections(baskets, is_text)


def _is_binary_table(records: Records, options: ReadOptions) -> bool:
    """Baskets that all have the same number of 0s and 1s, three or more, are a matrix's rows."""
    labels, lengths = records.cells.labels, records.lengths
    if options.unknown:
        labels = list(filterfalse(options.is_unknown, labels)) or [0]
    if records.record_count < 2 or len(labels) not in (1, 2):
        return False
    min_length = 2 if str(labels[0]) in ("True", "False") else 3
    is_binary = set(labels) <= {0, 1, "0", "1", "True", "False"}
    return is_binary and bool(lengths.min() == lengths.max() >= min_length)

"""Drop items and rows from `Transactions`, and report what was dropped."""

from collections.abc import Hashable

import numpy as np

from tilework.core.arrays import Array
from tilework.core.errors import Message, NoRowsError, Parameter, logger
from tilework.core.text import format_count, format_label, format_label_list
from tilework.core.transactions import Labels, Transactions, describe_similar_items
from tilework.io.assembly import build_display_names
from tilework.io.labels import normalize_text_label
from tilework.io.options import ReadOptions


def apply_filters(data: Transactions, options: ReadOptions) -> Transactions:
    """Row lengths are measured after `exclude`, and item counts after `max_row_length`."""
    if options.exclude:
        parameter = options.get_parameter("exclude")
        is_excluded = _find_excluded_items(data, options.exclude)
        cause = f" removes all items of {data.describe_size()}"
        data = _drop_items(data, is_excluded, parameter, cause)
    if options.max_row_length is not None:
        data = _drop_long_rows(data, options.max_row_length)
    if options.min_item_count is not None:
        counts = _count_items(data)
        cause = (
            f" {options.min_item_count:,} removes all {format_count(len(counts), 'item')}; "
            f"the highest item count is {counts.max(initial=0):,}"
        )
        parameter = options.get_parameter("min_item_count")
        data = _drop_items(data, counts < options.min_item_count, parameter, cause)
    return data


def _find_excluded_items(data: Transactions, items: tuple[Hashable, ...]) -> Array:
    """An absent item is no error, since the next export may well lack it."""
    is_excluded = np.zeros(data.shape[1], np.bool_)
    for item in [items] if items in data.item_index else items:  # One tuple may be one item.
        column = data.item_index.get(item)
        if column is None and data.reading.description:
            column = data.item_index.get(normalize_text_label(item))
        if column is None:
            suggestion = describe_similar_items(item, data.item_labels)
            logger.warning(
                Message(Parameter("exclude", item), f" finds no {item!r}; {suggestion}.")
            )
        else:
            is_excluded[column] = True
    return is_excluded


def _drop_items(
    data: Transactions, is_dropped: Array, parameter: Parameter, cause: str
) -> Transactions:
    """`cause` follows `parameter` in the error if no nonzero remains."""
    remainder = _select_items(data, ~is_dropped)
    if data.n_ones and not remainder.n_ones:
        raise NoRowsError(parameter, cause)
    dropped = _take_labels(data.item_labels, is_dropped)
    report = _describe_dropped("item", dropped, data.n_ones - remainder.n_ones)
    if emptied_count := _count_filled_rows(data) - _count_filled_rows(remainder):
        report += f"; {format_count(emptied_count, 'row')} left empty"
    logger.warning(Message(parameter, f" {report}."))
    return remainder


def _drop_long_rows(data: Transactions, max_row_length: int) -> Transactions:
    parameter = Parameter("max_row_length", max_row_length)
    lengths = np.diff(data.matrix.indptr)
    is_dropped = lengths > max_row_length
    dropped_nonzero_count = int(lengths[is_dropped].sum())
    if dropped_nonzero_count == data.n_ones > 0:
        raise NoRowsError(
            parameter,
            f" {max_row_length:,} removes all rows that have items; the shortest "
            f"has {lengths[is_dropped].min():,}",
        )
    dropped = _take_labels(data.row_labels, is_dropped)
    report = _describe_dropped("row", dropped, dropped_nonzero_count)
    if dropped:
        had_nonzeros = _count_items(data) > 0
        row_labels = _take_labels(data.row_labels, ~is_dropped)
        data = data._take_cells(
            ~is_dropped, row_labels, data.item_labels, data.item_codes, data.reading
        )
        is_orphaned = had_nonzeros & (_count_items(data) == 0)
        if is_orphaned.any():
            data = _select_items(data, ~is_orphaned)
            report += (
                f"; also {format_count(int(is_orphaned.sum()), 'item')} that no other row contains"
            )
    logger.warning(Message(parameter, f" {report}."))
    return data


def _select_items(data: Transactions, is_kept: Array) -> Transactions:
    labels, codes = _take_labels(data.item_labels, is_kept), _take_labels(data.item_codes, is_kept)
    if data.has_item_names:
        labels = _shorten_display_names(data, is_kept)
    return data._take_cells(
        np.s_[:, np.flatnonzero(is_kept)], data.row_labels, labels, codes, data.reading
    )


def _shorten_display_names(data: Transactions, is_kept: Array) -> Labels:
    """The label "Jam (11)" becomes "Jam" again once the other item of that name is dropped."""
    pairs = list(zip(data.item_codes, data.item_labels, strict=True))
    bare_names = [str(label).removesuffix(f" ({format_label(code)})") for code, label in pairs]
    dropped = {*_take_labels(bare_names, ~is_kept), *_take_labels(data.item_codes, ~is_kept)}
    names = {
        code: bare_name if bare_name in dropped else label
        for (code, label), bare_name in zip(pairs, bare_names, strict=True)
    }
    return build_display_names(list(_take_labels(data.item_codes, is_kept)), names)


def _describe_dropped(noun: str, dropped: Labels, nonzero_count: int) -> str:
    if not dropped:
        return "dropped nothing"
    ones = format_count(nonzero_count, "one")
    labels = format_label_list(dropped, 50)
    return f"dropped {format_count(len(dropped), noun)} with {ones}: {labels}"


def _count_items(data: Transactions) -> Array:
    return np.bincount(data.matrix.indices, minlength=data.shape[1])


def _count_filled_rows(data: Transactions) -> int:
    return int(np.count_nonzero(np.diff(data.matrix.indptr)))


def _take_labels(labels: Labels, is_selected: Array) -> Labels:
    return list(map(labels.__getitem__, np.flatnonzero(is_selected).tolist()))

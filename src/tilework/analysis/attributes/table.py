"""Match a table of attributes with the rows of the data, by label."""

from typing import NamedTuple, Self

import numpy as np

from tilework.analysis.attributes.conditions import Attribute
from tilework.core.arrays import Array
from tilework.core.errors import InputError, Parameter, logger
from tilework.core.text import format_count, format_label_list
from tilework.core.transactions import Labels, Transactions
from tilework.io.columns import Cells, combine_row_labels
from tilework.io.labels import fold_name, format_value, match_texts
from tilework.io.options import to_tuple
from tilework.io.plain_table import PlainTable

_EXAMPLE_LABEL_COUNT = 3


class _Key(NamedTuple):
    """A candidate for what labels the records."""

    names: tuple[str, ...]  # Its columns. None for the index.
    cells: Cells


class RowAttributes(NamedTuple):
    labels: Labels
    attributes: dict[str, Attribute]  # By `fold_name`. Each has a code for each label.
    described_rows: Array  # The indices of the labels that have a record.
    key_names: tuple[str, ...]  # The columns that had the labels.

    @classmethod
    def from_table(cls, table: PlainTable, key: _Key) -> Self:
        """A repeated record counts once. One with no label, as a new hire may be, is numbered."""
        attributes = {
            fold_name(name): Attribute.from_cells(name, cells)
            for name, cells in table.columns.items()
            if name not in key.names
        }
        if not attributes:
            raise InputError(f"{table.source} has no attribute besides the rows' labels")
        labels = [
            f"record {n}" if label is None else label
            for n, label in enumerate(key.cells.to_list(), 1)
        ]
        _, firsts, inverse = np.unique(
            Cells.from_values(labels).codes, return_index=True, return_inverse=True
        )
        for attribute in attributes.values():
            differs = attribute.codes != attribute.codes[firsts[inverse]]
            for record in np.flatnonzero(differs)[:1]:
                raise InputError(
                    f"{table.source} has several records for {labels[record]!r}, which differ in "
                    f"{attribute.name!r}; give one record for each row"
                )
        every_record = cls(labels, attributes, np.arange(len(labels)), key.names)
        return every_record.take_rows(np.sort(firsts))

    def take_rows(self, rows: Array, labels: Labels | None = None) -> Self:
        """The index -1 gives a row with no attributes."""
        attributes = {
            key: attribute._replace(codes=np.append(attribute.codes, -1)[rows])
            for key, attribute in self.attributes.items()
        }
        labels = [self.labels[row] for row in rows.tolist()] if labels is None else labels
        return self._replace(
            labels=labels, attributes=attributes, described_rows=np.flatnonzero(rows >= 0)
        )


def read_records(table: PlainTable, data: Transactions) -> RowAttributes:
    """All records of the table, labeled by its column or index that names the rows of `data`."""
    return RowAttributes.from_table(table, _choose_key(table, data))


def match_attributes(table: PlainTable, data: Transactions) -> tuple[RowAttributes, RowAttributes]:
    """Return the attributes of the rows of `data`, and those of the table's other rows."""
    records, row_texts = read_records(table, data), list(map(format_value, data.row_labels))
    indices = match_texts(row_texts, list(map(format_value, records.labels)))
    if len(absent := np.flatnonzero(indices < 0)):
        labels = format_label_list([data.row_labels[row] for row in absent.tolist()])
        count = f"{len(absent):,} of {format_count(len(data), 'row')}"
        logger.warning(f"No attributes in {table.source} for {count}: {labels}")
    others = np.setdiff1d(records.described_rows, indices)
    return records.take_rows(indices, data.row_labels), records.take_rows(others)


def label_new_rows(table: PlainTable, known: RowAttributes) -> RowAttributes:
    """By the columns that label `known`, an index, another unique column, or positions."""
    key = _build_named_key(table, known.key_names)
    other_names = [
        name
        for name, cells in table.columns.items()
        if fold_name(name) not in known.attributes and len(cells.labels) == table.record_count
    ]
    if (
        key is None
        and other_names
        and (table.row_labels is None or isinstance(table.row_labels, range))
    ):
        key = _build_named_key(table, other_names[:1])
    positions = range(table.record_count)
    return RowAttributes.from_table(
        table, key or _Key((), Cells.from_values(table.row_labels or positions))
    )


def _choose_key(table: PlainTable, data: Transactions) -> _Key:
    """The columns that named the rows of `data`, or else the column with most of their labels."""
    folded_texts = {format_value(label).casefold() for label in data.row_labels}

    def count_matches(key: _Key) -> int:
        labels = key.cells.get_distinct_values()
        return len(folded_texts.intersection(format_value(label).casefold() for label in labels))

    named = _build_named_key(table, to_tuple("row", data.reading.options.get("row")))
    if named and count_matches(named):
        return named
    keys = [_Key((name,), cells) for name, cells in table.columns.items()]
    if table.row_labels is not None and not isinstance(table.row_labels, range):
        keys.insert(0, _Key((), Cells.from_values(table.row_labels)))
    # A column that mostly repeats is an attribute, even if its values happen to be labels.
    keys = [key for key in keys if 2 * len(key.cells.labels) > table.record_count] or keys[:1]
    if isinstance(data.row_labels, range):
        return _choose_position_key(
            table, data, [k for k in keys if count_matches(k) == table.record_count]
        )
    best = max(keys, key=count_matches, default=None)
    if not (best and count_matches(best)) and table.row_labels is not None:
        best = _Key((), Cells.from_values(table.row_labels))  # A default index.
    if not (best and count_matches(best)):
        examples = format_label_list(list(map(repr, data.row_labels[:_EXAMPLE_LABEL_COUNT])))
        raise InputError(
            f"{table.source} shares no label with the data, whose rows have labels such as "
            f"{examples}; give it a column with those. {table.describe_columns()}"
        )
    return best


def _choose_position_key(table: PlainTable, data: Transactions, exact_keys: list[_Key]) -> _Key:
    """Unnamed rows have their positions as labels. A partial match with those is an accident."""
    if exact_keys and table.record_count:
        if not exact_keys[0].names and list(table.row_labels or ()) != sorted(
            table.row_labels or (), key=hash
        ):
            logger.warning(
                f"The rows have no names, so the index of {table.source} is taken as their "
                "positions. If its records are in the rows' order, reset that index."
            )
        return exact_keys[0]
    if table.row_labels == data.row_labels and not any(
        map(_is_unique_text, table.columns.values())
    ):
        return _Key((), Cells.from_values(data.row_labels))
    raise InputError(
        f"{table.source} shares no label with the data, whose rows have no names; name them with ",
        Parameter("row"),
        ", or give the table a column of their positions, from 0",
    )


def _build_named_key(table: PlainTable, names: Labels) -> _Key | None:
    found_names = tuple(filter(None, map(table.find_column, names)))
    if not found_names or len(found_names) < len(names):
        return None
    columns = [table.columns[name] for name in found_names]
    if len(columns) == 1:
        return _Key(found_names, columns[0])
    return _Key(found_names, Cells.from_values(combine_row_labels(columns, is_text=True)))


def _is_unique_text(cells: Cells) -> bool:
    return len(cells.labels) == cells.record_count and all(isinstance(x, str) for x in cells.labels)

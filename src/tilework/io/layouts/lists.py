"""Turn the lists inside cells into a cell for each element."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from tilework.core.errors import InputError, Parameter, Suggestion
from tilework.io.columns import Cells, Table
from tilework.io.inference.list_cells import find_interval, has_list_literals
from tilework.io.inference.list_literals import is_list_literal, parse_list_literal
from tilework.io.options import ReadOptions
from tilework.io.values import is_missing_mark


def get_column_splits(
    table: Table, item_columns: Sequence[int], options: ReadOptions
) -> dict[int, str | Literal[False]]:
    """The `split` of each column that has one. A single value applies to the item columns."""
    if isinstance(options.split, tuple):
        parameter = Parameter("split", dict(options.split))
        return {table.find_column(key, parameter): separator for key, separator in options.split}
    return dict.fromkeys(item_columns, options.split)


def explode_lists(
    cells: Cells,
    split: str | Literal[False] | None,
    options: ReadOptions,
    is_text: bool,
    needs_quotes: bool = False,
) -> Cells:
    """Explode tuples, list literals, and text that contains the separator `split`.

    If `split` is False, text stays as it is. `needs_quotes` ignores unquoted list literals.
    """
    separator = split or ","
    has_literals = split is not False and has_list_literals(cells, separator, needs_quotes)
    if has_literals and not split and (interval := find_interval(cells)):
        raise InputError(
            f"cells such as {interval!r} may be intervals or lists of two items; pass ",
            Suggestion("split", False),
            " if they are intervals, or ",
            Suggestion("split", ","),
            " if they are lists",
        )
    has_tuples = cells.contains_lists() and not cells.is_multivalued
    if not (split or has_literals or has_tuples):
        return cells

    def get_elements(label: Any) -> Iterable[Any]:
        if not isinstance(label, str):
            return label if isinstance(label, tuple | frozenset) else [label]
        if has_literals and is_list_literal(label):
            elements = parse_list_literal(label, separator)
            return [x.strip() if isinstance(x, str) else x for x in elements]
        if has_literals and is_missing_mark(label):  # R writes NA for a missing list.
            return []
        return map(str.strip, label.split(split)) if split else [label]

    elements = cells.explode_labels(get_elements).normalize_labels(is_text)
    return elements.clear_values(options.get_missing_labels(is_text))

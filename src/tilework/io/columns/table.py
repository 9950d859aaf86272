"""A table from any source, whose columns are loaded only when needed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import numpy as np

from tilework.core.arrays import Matrix
from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_label_list
from tilework.core.transactions import Labels
from tilework.io.columns.cells import Cells
from tilework.io.columns.column_set import ColumnList, ColumnSet
from tilework.io.labels import fold_name


@dataclass(frozen=True)
class Table:
    """Named columns of equal length.

    Attributes:
        source: The input's name in messages.
        names: Each column's name or `None`; a `range` if there is no header.
        load_columns: Returns at least the columns at the given indices, with normalized labels.
        is_text: Whether the labels are text, as in a file.
        row_labels: The records' labels, if the source has an index.
        index_names: Further columns after `names`, such as index levels. Options can name them,
            but they are never items by default.
        masked_cells: Records × columns, if the source is a masked array.
        has_blank_records: Whether blank records were kept. Unless the rows have names, they are
            rows of unknown cells.
    """

    source: str
    names: Labels
    load_columns: Callable[[Sequence[int]], ColumnSet]
    is_text: bool
    row_labels: Labels | None = None
    index_names: Labels = ()
    masked_cells: Matrix | None = None
    has_blank_records: bool = False

    @property
    def has_header(self) -> bool:
        return not isinstance(self.names, range)

    def find_column(self, key: Hashable, parameter: Parameter) -> int:
        """The index of the column that `key` names, in any letter case, or gives by position.

        `parameter` is the option that contains `key`, for errors.
        """
        is_position = isinstance(key, Integral) and key in range(len(self.names))
        if is_position and (self.is_text or key not in self.names):
            return int(key)  # type: ignore[call-overload, no-any-return]
        matches = (
            _find_name(self.names, key)
            or [len(self.names) + index for index in _find_name(self.index_names, key)]
        )  # fmt: skip
        if len(matches) > 1:
            raise InputError(
                f"{self.source} has {len(matches)} columns named {key!r}; give ",
                parameter,
                f" the position of one: {format_label_list(matches)}",
            )
        if not matches:
            hint = "; for several, give each on its own" if "," in str(key) else ""
            hint = "; text goes in 'single quotes'" if parameter.name == "where" else hint
            raise InputError(
                parameter, f" names {key!r}, but {self.source} has {self.describe_columns()}{hint}"
            )
        return matches[0]

    def get_all_names(self) -> list[Hashable]:
        return [name for name in (*self.names, *self.index_names) if name is not None]

    def describe_columns(self) -> str:
        if not self.has_header:
            return f"no header, so its columns are 0 to {len(self.names) - 1}"
        return f"the columns {format_label_list(self.get_all_names(), 400)}"

    def get_name(self, index: int) -> Hashable:
        """The column's name, or its index if it has none."""
        column_count = len(self.names)
        name = self.names[index] if index < column_count else self.index_names[index - column_count]
        name = index if name is None else name
        return str(name) if self.is_text else name

    def add_constant_columns(self, constants: Sequence[tuple[str, str | None]]) -> Self:
        """With a column for each (name, value), after the index levels."""
        if not constants:
            return self
        stored_count = len(self.names) + len(self.index_names)

        def load_columns(indices: Sequence[int]) -> ColumnSet:
            stored = self.load_columns([i for i in indices if i < stored_count] or [0])
            codes = np.zeros(stored.record_count, np.int32)
            columns = {
                index: stored.get_column(index)
                if index < stored_count
                else Cells(codes, [constants[index - stored_count][1]], len(codes))
                for index in indices
            }
            return ColumnList(columns, len(codes))

        index_names = [*self.index_names, *(name for name, _ in constants)]
        return replace(self, load_columns=load_columns, index_names=index_names)


def _find_name(names: Labels, key: Hashable) -> list[int]:
    """The indices of exact matches or, if there are none, of matches in any letter case."""
    folded_key = fold_name(key)
    exact = [index for index, name in enumerate(names) if name == key]
    return exact or [index for index, name in enumerate(names) if fold_name(name) == folded_key]

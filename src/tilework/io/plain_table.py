"""A table that is not 0/1 data, such as row attributes or role definitions: just its columns."""

import os
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

from tilework.core.errors import InputError, Parameter
from tilework.core.text import format_label, format_label_list
from tilework.core.transactions import Labels
from tilework.io.columns import Cells, Table
from tilework.io.decompression import decompress
from tilework.io.disk import as_path, get_source_name, read_content
from tilework.io.labels import fold_name
from tilework.io.options import ReadOptions
from tilework.io.readers.frames import build_column_table, build_frame_table, is_instance

_UNNAMED_COLUMN = "value"


class PlainTable(NamedTuple):
    source: str  # Its name in messages.
    columns: dict[str, Cells]  # Each has one cell for each record.
    row_labels: Labels | None  # From a pandas index or the keys of a mapping.
    record_count: int

    def find_column(self, *names: Hashable) -> str | None:
        """The first of these names that a column has, in any letter case."""
        columns = {fold_name(name): name for name in self.columns}
        return next((columns[key] for key in map(fold_name, names) if key in columns), None)

    def describe_columns(self) -> str:
        return f"{self.source} has the columns {format_label_list(list(self.columns), 200)}"


def load_plain_table(
    source: Any, name: str, sheet: str | None = None, reports_titles: bool = True
) -> PlainTable:
    """From a file, a frame, a list of records or a mapping. `name` is the parameter that has it."""
    if isinstance(source, PlainTable):
        return source
    if isinstance(source, str | os.PathLike):
        file_table = _read_file_table(source, name, sheet, reports_titles)
        return _convert_table(file_table, file_table.row_labels)
    table, index = build_frame_table(source), None
    if table is None:
        table, index = _build_container_table(source, name)
    elif is_instance(source, "pandas", "DataFrame", "Series"):
        index = table.row_labels or range(len(source))
    return _convert_table(table, index)._replace(source=name)


def _read_file_table(path: Any, name: str, sheet: str | None, reports_titles: bool) -> Table:
    from tilework.io.readers.files import open_file_table

    path, options = as_path(path), ReadOptions(layout="categories", sheet=sheet)
    source = get_source_name(path)
    try:
        return open_file_table(
            decompress(read_content(path), source), source, options, reports_titles
        )
    except InputError as error:
        if error.parameter != "sheet" or options.sheet:
            raise
        raise InputError(
            Parameter(name, path), f" needs a file with one table, but {source} has several sheets"
        ) from None


def _build_container_table(source: Any, name: str) -> tuple[Table, Labels | None]:
    """A mapping has a list for each column, or else a record or a value for each row."""
    index = list(source) if isinstance(source, Mapping) else None
    values = source.values() if isinstance(source, Mapping) else source
    records = list(values) if isinstance(values, Iterable) else [values]
    if all(isinstance(record, Mapping) for record in records):
        names = list(dict.fromkeys(chain.from_iterable(records)))
        columns = [[record.get(key) for record in records] for key in names]
        return build_column_table(names, columns, name), index
    if index is None:
        raise InputError(
            Parameter(name, source),
            f" must be a table, a mapping or the path of a file, not a {type(source).__name__}",
        )
    if all(isinstance(record, Iterable) and not isinstance(record, str) for record in records):
        return build_column_table(index, records, name), None
    return build_column_table([_UNNAMED_COLUMN], [records], name), index


def _convert_table(table: Table, index: Labels | None) -> PlainTable:
    indices = range(len(table.names))
    loaded, columns = table.load_columns(indices), {}
    for position in indices:
        name, cells = format_label(table.get_name(position)), loaded.get_column(position)
        name = _UNNAMED_COLUMN if table.names == range(1) else name
        if name in columns:
            raise InputError(f"{table.source} has two columns named {name!r}; rename one")
        if cells.is_multivalued:
            raise InputError(
                f"the column {name!r} of {table.source} has lists; give one value each"
            )
        columns[name] = cells.densify()
    return PlainTable(table.source, columns, index, loaded.record_count)
